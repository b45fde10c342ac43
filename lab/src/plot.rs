//! The report's figures, as SVG that needs no script, font or style sheet.

mod axis;

pub(crate) use axis::{Axis, Scale};
use plygrid_svg::{Point, Svg};

/// Okabe and Ito's colours, which readers with any colour vision can tell apart.
const COLOURS: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
/// Outlines around a point, which tell lines apart in black and white. The first is a circle.
const MARKERS: [&str; 5] = [
    "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "m-3.7-3.7h7.4v7.4h-7.4z",
    "m0-5.3l4.8 8.4h-9.6z",
    "m0-5.2l5.2 5.2-5.2 5.2-5.2-5.2z",
    "m0 5.3l4.8-8.4h-9.6z",
];
/// The most that a letter of a name, and of a title, usually takes.
const LETTER_WIDTH: f64 = 7.5;
const TITLE_LETTER_WIDTH: f64 = 9.2;
const WIDTH: f64 = 760.0;
const LEFT: f64 = 64.0;
const TOP: f64 = 44.0;
const PLOT_WIDTH: f64 = 480.0;
const PLOT_HEIGHT: f64 = 300.0;
/// Where rows begin, after their names, and their width.
const ROW_LEFT: f64 = 190.0;
const ROW_WIDTH: f64 = 550.0;

fn figure(title: &str, (width, height): Point) -> Svg {
    let width = width.max(WIDTH).max(24.0 + TITLE_LETTER_WIDTH * title.chars().count() as f64);
    let attributes = format!(r##"width="{width:.0}" height="{height:.0}" font-size="13" fill="#222""##);
    let mut svg = Svg::document(title, (width, height), &attributes);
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

/// A line with its name.
#[derive(Default)]
pub(crate) struct Series {
    pub(crate) name: String,
    pub(crate) points: Vec<(f64, f64)>,
    /// An interval around each point, or none.
    pub(crate) intervals: Vec<(f64, f64)>,
    /// Drawn dashed, with hollow markers, as the second of two sweeps is.
    pub(crate) is_hollow: bool,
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
    let longest_name = series.iter().map(|one| one.name.chars().count()).max().unwrap_or(0);
    let height = (bottom + 52.0).max(TOP + 20.0 * series.len() as f64 + 20.0);
    let mut svg = figure(title, (right + 52.0 + LETTER_WIDTH * longest_name as f64, height));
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
    svg.line(&[(LEFT, TOP), (LEFT, bottom), (right, bottom)], "#222", 1.0, "");
    if let Some(gap) = x.gap() {
        let across = at((gap, y.ticks[0].0)).0;
        svg.rect((across - 3.0, bottom - 2.0), (6.0, 4.0), &fill("#fff"));
        for edge in [across - 3.0, across + 3.0] {
            svg.line(&[(edge - 2.5, bottom + 5.0), (edge + 2.5, bottom - 5.0)], "#222", 1.0, "");
        }
    }
    label(&mut svg, (LEFT + PLOT_WIDTH / 2.0, bottom + 36.0), "middle", &x.label);
    let upright = format!(r#"transform="translate(14 {}) rotate(-90)""#, TOP + PLOT_HEIGHT / 2.0);
    svg.nest("g", &upright, |svg| label(svg, (0.0, 0.0), "middle", &y.label));

    for (number, one) in series.iter().enumerate() {
        let (colour, width, dashes) = match (one.is_guide, number) {
            (true, _) => ("#888", 1.2, ["6 4", "2 3", "10 3 2 3"][number % 3]),
            _ => (COLOURS[number % COLOURS.len()], 1.8, if one.is_hollow { "7 3" } else { "none" }),
        };
        let dashes = &format!(r#"stroke-dasharray="{dashes}""#);
        let points: Vec<_> = one.points.iter().copied().map(at).collect();
        svg.line(&points, colour, width, dashes);
        for (&(across, _), &(low, high)) in one.points.iter().zip(&one.intervals) {
            let [(across, low), (_, high)] = [low, high].map(|end| at((across, end)));
            let bar = format!("M{across:.1} {low:.1}h-3h6h-3V{high:.1}h-3h6");
            svg.element("path", &format!(r#"d="{bar}" fill="none" stroke="{colour}""#));
        }
        let row = TOP + 8.0 + 20.0 * number as f64;
        svg.line(&[(right + 10.0, row), (right + 34.0, row)], colour, width, dashes);
        if !one.is_guide {
            let marker = MARKERS[number % MARKERS.len()];
            let inside = fill(if one.is_hollow { "#fff" } else { colour });
            for (across, up) in points.into_iter().chain([(right + 22.0, row)]) {
                svg.element("path", &format!(r#"d="M{across:.1} {up:.1}{marker}" {inside} stroke="{colour}""#));
            }
        }
        label(&mut svg, (right + 40.0, row), "start", &one.name);
    }
    svg.finish()
}

/// A bar for each row, split into shares that add up to 1.
pub(crate) fn shares(title: &str, parts: [&str; 4], rows: &[(String, [f64; 4])]) -> String {
    const FILLS: [&str; 4] = ["#7fc9b5", "#f2c879", "#e6b3d1", "#dddddd"];
    let (left, width, top) = (ROW_LEFT, ROW_WIDTH, TOP + 22.0);
    let mut svg = figure(title, (WIDTH, top + 22.0 * rows.len() as f64 + 10.0));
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
    let mut svg = figure(title, (WIDTH, bottom + 50.0));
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
    let milliseconds = |seconds: f32| 1e3 * f64::from(seconds);
    let ends = workers.iter().filter_map(|spans| spans.last().copied()).map(milliseconds);
    let end = ends.fold(1e-3, f64::max);
    let x = Axis::even("milliseconds from the start of the job", [end].into_iter());
    let across = |value| LEFT + x.place(value) * width;
    let mut svg = figure(title, (WIDTH, bottom + 50.0));
    for (number, spans) in workers.iter().enumerate() {
        let y = TOP + row * number as f64;
        svg.rect((LEFT, y), (across(end) - LEFT, row - 1.0), &fill("#e6e6e6"));
        for &[from, to] in spans.as_chunks().0 {
            let [from, to] = [from.max(0.0), to].map(milliseconds).map(across);
            svg.rect((from, y), (to - from, row - 1.0), &fill(COLOURS[0]));
        }
        if row >= 14.0 || number % 8 == 0 {
            label(&mut svg, (LEFT - 6.0, y + row / 2.0), "end", &(number + 1).to_string());
        }
    }
    for (value, name) in &x.ticks {
        label(&mut svg, (across(*value), bottom + 12.0), "middle", name);
    }
    label(&mut svg, (LEFT + width / 2.0, bottom + 34.0), "middle", &x.label);
    svg.finish()
}
