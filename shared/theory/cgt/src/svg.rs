//! Drawing a thermograph.

use plygrid_svg::Svg;

use crate::dyadic::ONE;
use crate::{Dyadic, Thermograph, Value, Values};

const WIDTH: f64 = 640.0;
const HEIGHT: f64 = 480.0;
/// The edges of the plot within the picture.
const PLOT_LEFT: f64 = 80.0;
const PLOT_RIGHT: f64 = 610.0;
const PLOT_TOP: f64 = 76.0;
const PLOT_BOTTOM: f64 = 416.0;
const MOST_TICKS: i64 = 8;
const LONGEST_TITLE: usize = 56;

impl Values {
    /// The thermograph as an SVG document, with values rising to the left as is customary.
    pub fn thermograph_svg(&mut self, value: Value, title: &str) -> String {
        let Thermograph { left, right } = self.thermograph(value);
        let (mean, temperature, (left_stop, right_stop)) =
            (self.mean(value), self.temperature(value), self.stops(value));
        let foot = temperature.max(Dyadic::ZERO);
        let (across, up) = (Axis::over(right_stop, left_stop, 1), Axis::over(Dyadic::ZERO, foot, 0));
        let x = |value: Dyadic| PLOT_RIGHT - across.share(value) * (PLOT_RIGHT - PLOT_LEFT);
        let y = |heat: Dyadic| PLOT_BOTTOM - up.share(heat) * (PLOT_BOTTOM - PLOT_TOP);
        let wall = |corners: &[(Dyadic, Dyadic)]| Vec::from_iter(corners.iter().map(|&(heat, at)| (x(at), y(heat))));
        let (centre, middle) = ((PLOT_LEFT + PLOT_RIGHT) / 2.0, (PLOT_TOP + PLOT_BOTTOM) / 2.0);

        let style = format!(r#"width="{WIDTH}" height="{HEIGHT}" font-size="13" text-anchor="middle""#);
        let mut svg = Svg::document(title, (WIDTH, HEIGHT), &style);
        svg.text((centre, 28.0), r#"font-size="16""#, &shorten(title));
        let figures = format!("mean {mean}, temperature {temperature}, stops {left_stop} and {right_stop}");
        svg.text((centre, 52.0), "", &figures);
        svg.text((centre, HEIGHT - 16.0), "", "value (better for Left ← → better for Right)");
        svg.text((-middle, 22.0), r#"transform="rotate(-90)""#, "temperature");
        for tick in across.ticks() {
            svg.line(&[(x(tick), PLOT_TOP), (x(tick), PLOT_BOTTOM)], "#e2e2e2", 1.0, "");
            svg.text((x(tick), PLOT_BOTTOM + 20.0), "", &tick.to_string());
        }
        for tick in up.ticks() {
            svg.line(&[(PLOT_LEFT, y(tick)), (PLOT_RIGHT, y(tick))], "#e2e2e2", 1.0, "");
            svg.text((PLOT_LEFT - 8.0, y(tick) + 4.0), r#"text-anchor="end""#, &tick.to_string());
        }
        svg.line(&[(PLOT_LEFT, PLOT_TOP), (PLOT_LEFT, PLOT_BOTTOM), (PLOT_RIGHT, PLOT_BOTTOM)], "#555555", 1.0, "");
        svg.line(&wall(&left), "#1f5fbf", 2.5, "");
        svg.line(&wall(&right), "#c8322b", 2.5, "");
        svg.line(&[(x(mean), y(foot)), (x(mean), PLOT_TOP)], "black", 2.5, "");
        svg.finish()
    }
}

/// A range of ticks, in raw units.
struct Axis {
    first: i64,
    last: i64,
    step: i64,
}

impl Axis {
    /// Covers a range with `spare_below` ticks to spare below it and one above.
    fn over(low: Dyadic, high: Dyadic, spare_below: i64) -> Axis {
        let span = if low == high { ONE * MOST_TICKS } else { high.0 - low.0 };
        let step = ((span / MOST_TICKS).unsigned_abs().next_power_of_two()) as i64;
        Axis { first: low.0.div_euclid(step) - spare_below, last: 1 - (-high.0).div_euclid(step), step }
    }

    fn ticks(&self) -> impl Iterator<Item = Dyadic> {
        (self.first..=self.last).map(|tick| Dyadic(tick * self.step))
    }

    /// How far along the axis a number lies, from 0 to 1.
    fn share(&self, number: Dyadic) -> f64 {
        (number.0 - self.first * self.step) as f64 / ((self.last - self.first) * self.step) as f64
    }
}

fn shorten(title: &str) -> String {
    title.char_indices().nth(LONGEST_TITLE).map_or(title.into(), |(end, _)| format!("{}…", &title[..end]))
}
