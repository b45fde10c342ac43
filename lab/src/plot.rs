//! The report's figures, as SVG that needs no script, font or style sheet.

use plygrid_svg::{Point, Svg};

/// Okabe and Ito's colours, which readers with any colour vision can tell apart.
const COLOURS: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const WIDTH: f64 = 760.0;
const LEFT: f64 = 64.0;
const TOP: f64 = 44.0;
const PLOT_WIDTH: f64 = 480.0;
const PLOT_HEIGHT: f64 = 300.0;
const MOST_TICKS: f64 = 8.0;
/// Where rows begin, after their names, and their width.
const ROW_LEFT: f64 = 190.0;
const ROW_WIDTH: f64 = 550.0;

fn figure(title: &str, height: f64) -> Svg {
    let mut svg = Svg::document(title, (WIDTH, height), r##"font-size="13" fill="#222""##);
    svg.text((12.0, 22.0), r#"font-size="15" font-weight="bold""#, title);
    svg
}

/// Text that is level with a point.
fn label(svg: &mut Svg, (x, y): Point, anchor: &str, text: &str) {
    svg.text((x, y + 4.5), &format!(r#"text-anchor="{anchor}""#), text);
}

fn fill(colour: &str) -> String {
    format!(r#"fill="{colour}""#)
}

/// An axis from its first tick to its last.
pub(crate) struct Axis {
    pub(crate) label: String,
    pub(crate) ticks: Vec<(f64, String)>,
    pub(crate) is_logarithmic: bool,
}

impl Axis {
    /// Ticks at powers of two that enclose the values.
    pub(crate) fn doubling(label: &str, values: impl Iterator<Item = f64>) -> Axis {
        let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
        let (low, high) = (low.max(1e-9).log2().floor() as i32, high.max(1e-9).log2().ceil() as i32);
        let tick = |power: i32| {
            (2f64.powi(power), format!("{:.*}", (-power).min(2 - power / 3).max(0) as usize, 2f64.powi(power)))
        };
        Axis { label: label.into(), ticks: (low..=high.max(low + 1)).map(tick).collect(), is_logarithmic: true }
    }

    /// Round, evenly spaced ticks that enclose zero and the values.
    pub(crate) fn even(label: &str, values: impl Iterator<Item = f64>) -> Axis {
        let (low, high) = values.fold((0.0, 1e-9), |(low, high), value| (value.min(low), value.max(high)));
        let rough = (high - low) / MOST_TICKS;
        let power = rough.log10().floor();
        let step = [1.0, 2.0, 5.0, 10.0].map(|digit| digit * 10f64.powf(power)).into_iter().find(|&step| step >= rough);
        let step = step.unwrap_or(rough);
        let decimals = -step.log10().floor().min(0.0) as usize;
        let values = ((low / step).floor() as i32..=(high / step).ceil() as i32).map(|count| f64::from(count) * step);
        let ticks = values.map(|value| (value, format!("{value:.decimals$}"))).collect();
        Axis { label: label.into(), ticks, is_logarithmic: false }
    }

    /// From 0 at the first tick to 1 at the last.
    fn place(&self, value: f64) -> f64 {
        let scale = |value: f64| if self.is_logarithmic { value.ln() } else { value };
        let (low, high) = (scale(self.ticks[0].0), scale(self.ticks[self.ticks.len() - 1].0));
        if high > low { (scale(value) - low) / (high - low) } else { 0.5 }
    }
}

/// A line with its name.
#[derive(Default)]
pub(crate) struct Series {
    pub(crate) name: String,
    pub(crate) points: Vec<(f64, f64)>,
    /// An interval around each point, or none.
    pub(crate) intervals: Vec<(f64, f64)>,
    /// Drawn grey and dashed, as something to compare with.
    pub(crate) is_guide: bool,
}

/// All that an upright axis must enclose.
pub(crate) fn heights(series: &[Series]) -> impl Iterator<Item = f64> {
    let ends = series.iter().flat_map(|one| &one.intervals).flat_map(|&(low, high)| [low, high]);
    series.iter().flat_map(|one| &one.points).map(|point| point.1).chain(ends)
}

pub(crate) fn lines(title: &str, x: &Axis, y: &Axis, series: &[Series]) -> String {
    let (right, bottom) = (LEFT + PLOT_WIDTH, TOP + PLOT_HEIGHT);
    let mut svg = figure(title, (bottom + 52.0).max(TOP + 20.0 * series.len() as f64 + 20.0));
    let at = |(across, up): (f64, f64)| {
        (LEFT + 12.0 + x.place(across) * (PLOT_WIDTH - 24.0), bottom - y.place(up) * PLOT_HEIGHT)
    };
    for (value, name) in &x.ticks {
        let across = at((*value, y.ticks[0].0)).0;
        svg.line(&[(across, TOP), (across, bottom)], "#e6e6e6", 1.0, "");
        label(&mut svg, (across, bottom + 14.0), "middle", name);
    }
    for (value, name) in &y.ticks {
        let up = at((x.ticks[0].0, *value)).1;
        svg.line(&[(LEFT, up), (right, up)], "#e6e6e6", 1.0, "");
        label(&mut svg, (LEFT - 6.0, up), "end", name);
    }
    label(&mut svg, (LEFT + PLOT_WIDTH / 2.0, bottom + 36.0), "middle", &x.label);
    let upright = format!(r#"transform="translate(14 {}) rotate(-90)""#, TOP + PLOT_HEIGHT / 2.0);
    svg.nest("g", &upright, |svg| label(svg, (0.0, 0.0), "middle", &y.label));

    for (number, one) in series.iter().enumerate() {
        let (colour, width, dashes) = match (one.is_guide, number) {
            (true, _) => ("#888", 1.2, ["6 4", "2 3", "10 3 2 3"][number % 3]),
            _ => (COLOURS[number % COLOURS.len()], 2.2, if number < COLOURS.len() { "none" } else { "8 3" }),
        };
        let dashes = &format!(r#"stroke-dasharray="{dashes}""#);
        let points: Vec<_> = one.points.iter().copied().map(at).collect();
        svg.line(&points, colour, width, dashes);
        for (&(across, _), &(low, high)) in one.points.iter().zip(&one.intervals) {
            svg.line(&[at((across, low)), at((across, high))], colour, 1.2, "");
        }
        for (across, up) in points.iter().filter(|_| !one.is_guide) {
            svg.element("circle", &format!(r#"cx="{across:.1}" cy="{up:.1}" r="3.5" fill="{colour}""#));
        }
        let row = TOP + 8.0 + 20.0 * number as f64;
        svg.line(&[(right + 10.0, row), (right + 34.0, row)], colour, width, dashes);
        label(&mut svg, (right + 40.0, row), "start", &one.name);
    }
    svg.finish()
}

/// A bar for each row, split into shares that add up to 1.
pub(crate) fn shares(title: &str, parts: [&str; 4], rows: &[(String, [f64; 4])]) -> String {
    const FILLS: [&str; 4] = ["#7fc9b5", "#f2c879", "#e6b3d1", "#dddddd"];
    let (left, width, top) = (ROW_LEFT, ROW_WIDTH, TOP + 22.0);
    let mut svg = figure(title, top + 22.0 * rows.len() as f64 + 10.0);
    for (number, part) in parts.iter().enumerate() {
        svg.rect((left + 140.0 * number as f64, TOP - 6.0), (12.0, 12.0), &fill(FILLS[number]));
        label(&mut svg, (left + 140.0 * number as f64 + 17.0, TOP), "start", part);
    }
    for (number, (name, shares)) in rows.iter().enumerate() {
        let (mut x, y) = (left, top + 22.0 * number as f64);
        label(&mut svg, (left - 8.0, y + 9.0), "end", name);
        for (share, colour) in shares.iter().zip(FILLS) {
            svg.rect((x, y), (share * width, 18.0), &fill(colour));
            if *share >= 0.06 {
                label(&mut svg, (x + share * width / 2.0, y + 9.0), "middle", &format!("{:.0}%", share * 100.0));
            }
            x += share * width;
        }
    }
    svg.finish()
}

/// A row of dots for each list of figures.
pub(crate) fn dots(title: &str, unit: &str, rows: &[(String, &[f64])]) -> String {
    let x = Axis::even(unit, rows.iter().flat_map(|row| row.1).copied());
    let (across, bottom) = (|value| ROW_LEFT + x.place(value) * ROW_WIDTH, TOP + 22.0 * rows.len() as f64);
    let mut svg = figure(title, bottom + 50.0);
    for (value, name) in &x.ticks {
        svg.line(&[(across(*value), TOP), (across(*value), bottom)], "#e6e6e6", 1.0, "");
        label(&mut svg, (across(*value), bottom + 14.0), "middle", name);
    }
    label(&mut svg, (ROW_LEFT + ROW_WIDTH / 2.0, bottom + 36.0), "middle", &x.label);
    for (number, (name, values)) in rows.iter().enumerate() {
        let y = TOP + 11.0 + 22.0 * number as f64;
        label(&mut svg, (ROW_LEFT - 8.0, y), "end", name);
        for &value in *values {
            svg.element(
                "circle",
                &format!(r#"cx="{:.1}" cy="{y:.1}" r="4" {} opacity="0.45""#, across(value), fill(COLOURS[0])),
            );
        }
    }
    svg.finish()
}

/// A row for each worker, coloured where it had a task. `spans` alternate starts and ends, in seconds.
pub(crate) fn timeline(title: &str, workers: &[Vec<f32>]) -> String {
    let (width, row) = (WIDTH - LEFT - 36.0, (PLOT_HEIGHT / workers.len() as f64).clamp(4.0, 18.0));
    let bottom = TOP + row * workers.len() as f64;
    let end = f64::from(workers.iter().filter_map(|spans| spans.last().copied()).fold(1e-6, f32::max));
    let mut svg = figure(title, bottom + 50.0);
    for (number, spans) in workers.iter().enumerate() {
        let y = TOP + row * number as f64;
        svg.rect((LEFT, y), (width, row - 1.0), &fill("#e6e6e6"));
        for &[from, to] in spans.as_chunks().0 {
            svg.rect(
                (LEFT + f64::from(from) / end * width, y),
                (f64::from(to - from) / end * width, row - 1.0),
                &fill(COLOURS[0]),
            );
        }
        if row >= 14.0 || number % 8 == 0 {
            label(&mut svg, (LEFT - 6.0, y + row / 2.0), "end", &(number + 1).to_string());
        }
    }
    for tick in 0..=4 {
        let part = f64::from(tick) / 4.0;
        label(&mut svg, (LEFT + width * part, bottom + 12.0), "middle", &format!("{:.1}", end * part * 1e3));
    }
    label(&mut svg, (LEFT + width / 2.0, bottom + 34.0), "middle", "milliseconds from the start of the job");
    svg.finish()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_doubling_axis_names_small_and_large_ticks() {
        let ticks = super::Axis::doubling("", [0.1, 1024.0].into_iter()).ticks;
        assert_eq!((&*ticks[0].1, &*ticks[ticks.len() - 1].1), ("0.062", "1024"));
    }
}
