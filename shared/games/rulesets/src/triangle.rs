//! Triangles of hexagons. Cells count along the rows from the apex, which is `a1`; row 2 is `a2` and `b2`.

use crate::bits::{Cells, each, first_cells, index};
use crate::grid::{Grid, column_name};
use crate::text::quote;
use crate::{Fault, Parsed, fail_if};

/// The longest side within 128 cells.
pub(crate) const MAX_SIDE: usize = 15;

pub(crate) struct Triangle {
    rows: Vec<Cells>,
    pub(crate) all: Cells,
}

fn cells_above(row: usize) -> usize {
    row * (row + 1) / 2
}

impl Triangle {
    /// A triangle with 1 to [`MAX_SIDE`] rows.
    pub(crate) fn new(side: usize) -> Triangle {
        let rows = (0..side).map(|row| first_cells::<Cells>(row + 1) << cells_above(row)).collect();
        Triangle { rows, all: first_cells(cells_above(side)) }
    }

    pub(crate) fn side(&self) -> usize {
        self.rows.len()
    }

    pub(crate) fn cell(&self, row: usize, column: usize) -> Cells {
        1 << (cells_above(row) + column)
    }

    /// The row and column of a set's lowest cell.
    pub(crate) fn place(&self, cell: Cells) -> (usize, usize) {
        let row = ((8 * index(cell) + 1).isqrt() - 1) / 2;
        (row, index(cell) - cells_above(row))
    }

    /// The cells that share a side with one of `cells`.
    pub(crate) fn around(&self, cells: Cells) -> Cells {
        let mut around = 0;
        for (upper, pair) in self.rows.windows(2).enumerate() {
            let (down, lower) = ((cells & pair[0]) << (upper + 1), cells & pair[1]);
            let up = lower >> (upper + 1);
            around |= (up | up >> 1) & pair[0] | (down | down << 1 | lower << 1 | lower >> 1) & pair[1];
        }
        around
    }

    /// Reads rows of `symbols` that grow by one, in either case, and gives the cells that hold each.
    pub(crate) fn read_symbols<const N: usize>(text: &str, symbols: [char; N]) -> Parsed<(Triangle, [Cells; N])> {
        let (mut sets, mut side) = ([0; N], 0);
        for row in text.split(['|', '\n']).map(str::trim).filter(|row| !row.is_empty()) {
            let (line, in_row) = <Grid>::read_symbols(row, symbols)?;
            fail_if!(side == MAX_SIDE, row, "the triangle has more than {MAX_SIDE} rows");
            fail_if!(line.columns != side + 1, row, "row {0} must have {0} cells, not {1}", side + 1, line.columns);
            sets = std::array::from_fn(|set| sets[set] | in_row[set] << cells_above(side));
            side += 1;
        }
        if side == 0 { Err(Fault::at(text, "the board has no cells")) } else { Ok((Triangle::new(side), sets)) }
    }

    /// The reverse of [`Triangle::read_symbols`].
    pub(crate) fn write_symbols<const N: usize>(&self, sets: [Cells; N], symbols: [char; N]) -> String {
        let symbol = |cell| sets.iter().position(|set| set & cell != 0).map(|set| symbols[set]);
        Vec::from_iter(self.rows.iter().map(|&row| String::from_iter(each(row).filter_map(symbol)))).join("|")
    }

    /// Rows joined by `|` as a picture, with each column's letter at its upper end.
    pub(crate) fn draw(&self, rows: &str) -> String {
        let lines = rows.split('|').enumerate().map(|(row, symbols)| {
            let cells = String::from_iter(symbols.chars().flat_map(|symbol| [' ', symbol]));
            let letter = if row + 1 < self.side() { format!(" {}", column_name(row + 1)) } else { String::new() };
            format!("\n{:>indent$}{cells}{letter}", row + 1, indent = self.side() + 1 - row)
        });
        format!("{:>indent$}{}", 'a', String::from_iter(lines), indent = self.side() + 4)
    }

    /// The name of a set's lowest cell.
    pub(crate) fn name(&self, cell: Cells) -> String {
        let (row, column) = self.place(cell);
        format!("{}{}", column_name(column), row + 1)
    }

    /// The reverse of [`Triangle::name`].
    pub(crate) fn read_cell(&self, text: &str) -> Parsed<Cells> {
        let named = each(self.all).find(|&cell| self.name(cell).eq_ignore_ascii_case(text));
        named.ok_or_else(|| Fault::at(text, format!("{} is not a cell of the triangle", quote(text))))
    }
}
