//! A scatter plot of nim values.

use plygrid_svg::Svg;

use super::NimSequence;

const WIDTH: usize = 800;
const HEIGHT: usize = 400;
const MAX_COLUMNS: usize = WIDTH / 2;
const MAX_ROWS: usize = HEIGHT / 2;

impl NimSequence {
    /// An SVG plot of value against heap size. A cell of the plot is filled if any heap falls in it, so its size is
    /// bounded and no outlier is lost.
    pub fn plot_svg(&self) -> String {
        let (heaps, levels) = (self.values.len(), usize::from(self.largest) + 1);
        let (columns, rows) = (heaps.min(MAX_COLUMNS), levels.min(MAX_ROWS));
        let column = |heap: usize| (heap as u64 * columns as u64 / heaps as u64) as usize;
        let mut filled = vec![false; columns * rows];
        for (heap, &value) in self.values.iter().enumerate() {
            filled[(rows - 1 - usize::from(value) * rows / levels) * columns + column(heap)] = true;
        }
        let mut cells = String::new();
        for (y, row) in filled.chunks(columns).enumerate() {
            let mut x = 0;
            for run in row.chunk_by(bool::eq) {
                if run[0] {
                    cells += &format!("M{x} {y}.5h{}", run.len());
                }
                x += run.len();
            }
        }
        let verdict = self.period.map(|proved| format!("period {} from heap {}", proved.period, proved.preperiod));
        let title = format!("Nim values of {}: {}", self.code, verdict.as_deref().unwrap_or("no period proved"));
        let (width, height) = (WIDTH as f64, HEIGHT as f64);
        let mut svg = Svg::document(&title, (890.0, 490.0), r#"font-size="14""#);
        svg.nest("g", r#"transform="translate(70 40)""#, |svg| {
            svg.text((0.0, -14.0), r#"font-size="16""#, &title);
            let scale = format!("scale({:.4} {:.4})", width / columns as f64, height / rows as f64);
            svg.element("path", &format!(r##"transform="{scale}" stroke="#1f5fa8" stroke-width="0.8" d="{cells}""##));
            svg.rect((0.0, 0.0), (width, height), r##"fill="none" stroke="#444""##);
            if let Some(x) = self.period.map(|proved| (column(proved.preperiod) * WIDTH / columns) as f64) {
                svg.line(&[(x, 0.0), (x, height)], "#c0392b", 1.0, "");
            }
            let end = r#"text-anchor="end""#;
            svg.text((-6.0, 12.0), end, &self.largest.to_string());
            svg.text((-6.0, height), end, "0");
            svg.text((-6.0, 205.0), end, "value");
            svg.text((0.0, 420.0), "", "0");
            svg.text((width, 420.0), end, &(heaps - 1).to_string());
            svg.text((width / 2.0, 432.0), r#"text-anchor="middle""#, "heap");
        });
        svg.finish()
    }
}
