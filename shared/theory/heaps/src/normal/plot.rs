//! A scatter plot of nim values.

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
        let (verdict, marker) = match self.period {
            Some(proved) => (
                format!("period {} from heap {}", proved.period, proved.preperiod),
                format!(r##"<path d="M{} 0v{HEIGHT}" stroke="#c0392b"/>"##, column(proved.preperiod) * WIDTH / columns),
            ),
            None => ("no period proved".into(), String::new()),
        };
        let title = format!("Nim values of {}: {verdict}", self.code);
        let (scale_x, scale_y) = (WIDTH as f64 / columns as f64, HEIGHT as f64 / rows as f64);
        let (last, largest) = (heaps - 1, self.largest);
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 890 490" font-family="sans-serif" font-size="14">
<title>{title}</title>
<rect width="890" height="490" fill="white"/>
<g transform="translate(70 40)">
<text y="-14" font-size="16">{title}</text>
<path transform="scale({scale_x:.4} {scale_y:.4})" stroke="#1f5fa8" stroke-width="0.8" d="{cells}"/>
<rect width="{WIDTH}" height="{HEIGHT}" fill="none" stroke="#444"/>{marker}
<g text-anchor="end"><text x="-6" y="12">{largest}</text><text x="-6" y="{HEIGHT}">0</text>
<text x="-6" y="205">value</text><text x="{WIDTH}" y="420">{last}</text></g>
<text y="420">0</text><text x="400" y="432" text-anchor="middle">heap</text>
</g>
</svg>
"##
        )
    }
}
