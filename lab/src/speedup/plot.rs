//! The report's figures, as SVG that needs no script, font or style sheet.

use plygrid_run::text::escape;

/// Okabe and Ito's colours, which readers with any colour vision can tell apart.
const COLOURS: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const WIDTH: f64 = 760.0;
const LEFT: f64 = 64.0;
const TOP: f64 = 44.0;
const PLOT_WIDTH: f64 = 480.0;
const PLOT_HEIGHT: f64 = 300.0;

struct Canvas(String);

impl Canvas {
    fn new(title: &str, height: f64) -> Canvas {
        let title = escape(title);
        Canvas(format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {WIDTH} {height}\" role=\"img\" font-family=\"sans-serif\" \
             font-size=\"13\"><title>{title}</title><rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\
             <text x=\"12\" y=\"22\" font-size=\"15\" font-weight=\"bold\">{title}</text>\n"
        ))
    }

    fn text(&mut self, (x, y): (f64, f64), anchor: &str, text: &str) {
        self.0 += &format!(
            "<text x=\"{x:.1}\" y=\"{:.1}\" text-anchor=\"{anchor}\" fill=\"#222\">{}</text>\n",
            y + 4.5,
            escape(text)
        );
    }

    fn line(&mut self, points: &[(f64, f64)], colour: &str, width: f64, dashes: &str) {
        let points: Vec<_> = points.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
        let style = format!("fill=\"none\" stroke=\"{colour}\" stroke-width=\"{width}\" stroke-dasharray=\"{dashes}\"");
        self.0 += &format!("<polyline points=\"{}\" {style}/>\n", points.join(" "));
    }

    fn rect(&mut self, (x, y): (f64, f64), (width, height): (f64, f64), colour: &str) {
        self.0 += &format!(
            "<rect x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\" fill=\"{colour}\"/>\n"
        );
    }

    fn finish(self) -> String {
        self.0 + "</svg>\n"
    }
}

/// An axis from its first tick to its last.
pub(super) struct Axis {
    pub(super) label: String,
    pub(super) ticks: Vec<(f64, String)>,
    pub(super) is_logarithmic: bool,
}

impl Axis {
    /// Ticks at powers of two that enclose the values.
    pub(super) fn doubling(label: &str, values: impl Iterator<Item = f64>) -> Axis {
        let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
        let (low, high) = (low.max(1e-9).log2().floor() as i32, high.max(1e-9).log2().ceil() as i32);
        let tick = |power: i32| {
            (2f64.powi(power), format!("{:.*}", (-power).min(2 - power / 3).max(0) as usize, 2f64.powi(power)))
        };
        Axis { label: label.into(), ticks: (low..=high.max(low + 1)).map(tick).collect(), is_logarithmic: true }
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
pub(super) struct Series {
    pub(super) name: String,
    pub(super) points: Vec<(f64, f64)>,
    /// An interval around each point, or none.
    pub(super) intervals: Vec<(f64, f64)>,
    /// Drawn grey and dashed, as something to compare with.
    pub(super) is_guide: bool,
}

pub(super) fn lines(title: &str, x: &Axis, y: &Axis, series: &[Series]) -> String {
    let (right, bottom) = (LEFT + PLOT_WIDTH, TOP + PLOT_HEIGHT);
    let mut canvas = Canvas::new(title, (bottom + 52.0).max(TOP + 20.0 * series.len() as f64 + 20.0));
    let at = |(across, up): (f64, f64)| {
        (LEFT + 12.0 + x.place(across) * (PLOT_WIDTH - 24.0), bottom - y.place(up) * PLOT_HEIGHT)
    };
    for (value, label) in &x.ticks {
        let across = at((*value, y.ticks[0].0)).0;
        canvas.line(&[(across, TOP), (across, bottom)], "#e6e6e6", 1.0, "none");
        canvas.text((across, bottom + 14.0), "middle", label);
    }
    for (value, label) in &y.ticks {
        let up = at((x.ticks[0].0, *value)).1;
        canvas.line(&[(LEFT, up), (right, up)], "#e6e6e6", 1.0, "none");
        canvas.text((LEFT - 6.0, up), "end", label);
    }
    canvas.text((LEFT + PLOT_WIDTH / 2.0, bottom + 36.0), "middle", &x.label);
    canvas.0 += &format!("<g transform=\"translate(14 {}) rotate(-90)\">", TOP + PLOT_HEIGHT / 2.0);
    canvas.text((0.0, 0.0), "middle", &y.label);
    canvas.0 += "</g>";

    for (number, one) in series.iter().enumerate() {
        let (colour, width, dashes) = match (one.is_guide, number) {
            (true, _) => ("#888", 1.2, ["6 4", "2 3", "10 3 2 3"][number % 3]),
            _ => (COLOURS[number % COLOURS.len()], 2.2, if number < COLOURS.len() { "none" } else { "8 3" }),
        };
        let points: Vec<_> = one.points.iter().copied().map(at).collect();
        canvas.line(&points, colour, width, dashes);
        for (&(across, _), &(low, high)) in one.points.iter().zip(&one.intervals) {
            canvas.line(&[at((across, low)), at((across, high))], colour, 1.2, "none");
        }
        for (across, up) in points.iter().filter(|_| !one.is_guide) {
            canvas.0 += &format!("<circle cx=\"{across:.1}\" cy=\"{up:.1}\" r=\"3.5\" fill=\"{colour}\"/>");
        }
        let row = TOP + 8.0 + 20.0 * number as f64;
        canvas.line(&[(right + 10.0, row), (right + 34.0, row)], colour, width, dashes);
        canvas.text((right + 40.0, row), "start", &one.name);
    }
    canvas.finish()
}

/// A bar for each row, split into shares that add up to 1.
pub(super) fn shares(title: &str, parts: [&str; 4], rows: &[(String, [f64; 4])]) -> String {
    const FILLS: [&str; 4] = ["#7fc9b5", "#f2c879", "#e6b3d1", "#dddddd"];
    let (left, width, top) = (190.0, 550.0, TOP + 22.0);
    let mut canvas = Canvas::new(title, top + 22.0 * rows.len() as f64 + 10.0);
    for (number, part) in parts.iter().enumerate() {
        canvas.rect((left + 140.0 * number as f64, TOP - 6.0), (12.0, 12.0), FILLS[number]);
        canvas.text((left + 140.0 * number as f64 + 17.0, TOP), "start", part);
    }
    for (number, (name, shares)) in rows.iter().enumerate() {
        let (mut x, y) = (left, top + 22.0 * number as f64);
        canvas.text((left - 8.0, y + 9.0), "end", name);
        for (share, fill) in shares.iter().zip(FILLS) {
            canvas.rect((x, y), (share * width, 18.0), fill);
            if *share >= 0.06 {
                canvas.text((x + share * width / 2.0, y + 9.0), "middle", &format!("{:.0}%", share * 100.0));
            }
            x += share * width;
        }
    }
    canvas.finish()
}

/// A row for each worker, coloured where it had a task. `spans` alternate starts and ends, in seconds.
pub(super) fn timeline(title: &str, workers: &[Vec<f32>]) -> String {
    let (width, row) = (WIDTH - LEFT - 36.0, (PLOT_HEIGHT / workers.len() as f64).clamp(4.0, 18.0));
    let bottom = TOP + row * workers.len() as f64;
    let end = f64::from(workers.iter().filter_map(|spans| spans.last().copied()).fold(1e-6, f32::max));
    let mut canvas = Canvas::new(title, bottom + 50.0);
    for (number, spans) in workers.iter().enumerate() {
        let y = TOP + row * number as f64;
        canvas.rect((LEFT, y), (width, row - 1.0), "#e6e6e6");
        for &[from, to] in spans.as_chunks().0 {
            canvas.rect(
                (LEFT + f64::from(from) / end * width, y),
                (f64::from(to - from) / end * width, row - 1.0),
                COLOURS[0],
            );
        }
        if row >= 14.0 || number % 8 == 0 {
            canvas.text((LEFT - 6.0, y + row / 2.0), "end", &(number + 1).to_string());
        }
    }
    for tick in 0..=4 {
        let part = f64::from(tick) / 4.0;
        canvas.text((LEFT + width * part, bottom + 12.0), "middle", &format!("{:.1}", end * part * 1e3));
    }
    canvas.text((LEFT + width / 2.0, bottom + 34.0), "middle", "milliseconds from the start of the job");
    canvas.finish()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_doubling_axis_names_small_and_large_ticks() {
        let ticks = super::Axis::doubling("", [0.1, 1024.0].into_iter()).ticks;
        assert_eq!((&*ticks[0].1, &*ticks[ticks.len() - 1].1), ("0.062", "1024"));
    }
}
