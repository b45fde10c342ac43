//! Rectangular boards.

mod mirror;
mod remap;
mod symmetry;
mod text;

use std::sync::OnceLock;

use crate::bits::{Bits, Cells, each, first_cells, index, union};
pub(crate) use mirror::Mirror;
pub(crate) use remap::Remap;
pub(crate) use symmetry::Cornered;
pub(crate) use text::column_name;

/// The most cells in a game that has only the usual width.
pub(crate) const MAX_CELLS: usize = Cells::WIDTH;

/// A way across a grid, as it is printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Direction {
    Up,
    Down,
    Left,
    Right,
}

impl Direction {
    /// All four.
    pub const ALL: [Direction; 4] = [Direction::Up, Direction::Down, Direction::Left, Direction::Right];
}

/// A rectangular board. Cells count along the rows from the top left, which is `a1`.
#[derive(Clone, Debug)]
pub struct Grid<C = Cells> {
    /// Its height.
    pub rows: usize,
    /// Its width.
    pub columns: usize,
    /// Every cell.
    pub all: C,
    /// By [`Direction`]: the cells that have a neighbour that way.
    inner: [C; 4],
    /// The rows above the middle, each with how far its mirror image lies below it.
    upper_rows: Vec<(C, u32)>,
    /// The middle row, if there is one.
    middle: C,
    /// Exchanges rows and columns, within the square in the corner.
    transposition: OnceLock<Remap<C>>,
    /// Each cell's row and column.
    places: Vec<(u8, u8)>,
}

impl<C: Bits> Grid<C> {
    /// A grid of at least one cell, which fits its width.
    pub(crate) fn new(rows: usize, columns: usize) -> Grid<C> {
        let all: C = first_cells(rows * columns);
        let row = |number: usize| first_cells::<C>(columns) << (number * columns);
        let column = |number: usize| union((0..rows).map(|row| C::FIRST << (row * columns + number)));
        let inner = [row(0), row(rows - 1), column(0), column(columns - 1)].map(|edge| all & !edge);
        let places = (0..rows * columns).map(|cell| ((cell / columns) as u8, (cell % columns) as u8)).collect();
        let upper_row = |number: usize| (row(number), ((rows - 1 - 2 * number) * columns) as u32);
        let upper_rows = (0..rows / 2).map(upper_row).collect();
        let middle = if rows % 2 == 1 { row(rows / 2) } else { C::NONE };
        Grid { rows, columns, all, inner, upper_rows, middle, transposition: OnceLock::new(), places }
    }

    /// One cell, from row and column 0.
    pub fn cell(&self, row: usize, column: usize) -> C {
        C::FIRST << (row * self.columns + column)
    }

    /// The row and column of a cell's number.
    #[inline]
    pub(crate) fn place(&self, cell: usize) -> (usize, usize) {
        let (row, column) = self.places[cell];
        (row.into(), column.into())
    }

    /// The row and column of each of `cells`.
    #[inline]
    pub(crate) fn places(&self, cells: C) -> impl Iterator<Item = (usize, usize)> {
        each(cells).map(|cell| self.place(index(cell)))
    }

    /// Moves every cell one step. Those that would leave the board vanish.
    #[inline(always)]
    pub fn step(&self, cells: C, direction: Direction) -> C {
        // A single row of the full width has no cell that could move vertically, so the wrapped shift does no harm.
        let (cells, stride) = (cells & self.inner[direction as usize], self.columns as u32);
        match direction {
            Direction::Up => cells.wrapping_shr(stride),
            Direction::Down => cells.wrapping_shl(stride),
            Direction::Left => cells >> 1,
            Direction::Right => cells << 1,
        }
    }

    /// The cells that share a side with one of `cells`.
    #[inline(always)]
    pub fn around(&self, cells: C) -> C {
        let step = |direction| self.step(cells, direction);
        step(Direction::Up) | step(Direction::Down) | step(Direction::Left) | step(Direction::Right)
    }

    /// How many cells of `later` lie just below or just right of one of `earlier`, each way counted once.
    #[inline]
    pub(crate) fn links(&self, earlier: C, later: C) -> i32 {
        let count = |direction| (self.step(earlier, direction) & later).count_ones() as i32;
        count(Direction::Down) + count(Direction::Right)
    }

    /// The cells of the top left one's colour on a checkerboard.
    pub(crate) fn checkerboard(&self) -> C {
        let alike = self.places(self.all).filter(|(row, column)| (row + column) % 2 == 0);
        union(alike.map(|(row, column)| self.cell(row, column)))
    }
}
