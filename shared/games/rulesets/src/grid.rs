//! Rectangular boards.

mod mirror;
mod symmetry;
mod text;

use crate::position::{Cells, each, first_cells, index};
pub(crate) use mirror::Mirror;
pub(crate) use text::column_name;

/// The most cells that a board may have.
pub(crate) const MAX_CELLS: usize = Cells::BITS as usize;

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
pub struct Grid {
    /// Its height.
    pub rows: usize,
    /// Its width.
    pub columns: usize,
    /// Every cell.
    pub all: Cells,
    /// By [`Direction`]: the cells that have a neighbour that way.
    inner: [Cells; 4],
    /// The cells to the left of each column.
    left_of: Vec<Cells>,
    /// Each cell's row and column.
    places: Vec<(u8, u8)>,
}

impl Grid {
    /// A grid of 1 to [`MAX_CELLS`] cells.
    pub(crate) fn new(rows: usize, columns: usize) -> Grid {
        let all = first_cells(rows * columns);
        let left_of: Vec<_> = (0..=columns)
            .map(|column| (0..rows).fold(0, |cells, row| cells | first_cells(column) << (row * columns)))
            .collect();
        let inner =
            [all & !first_cells(columns), first_cells((rows - 1) * columns), all & !left_of[1], left_of[columns - 1]];
        let places = (0..rows * columns).map(|cell| ((cell / columns) as u8, (cell % columns) as u8)).collect();
        Grid { rows, columns, all, inner, left_of, places }
    }

    /// One cell, from row and column 0.
    pub fn cell(&self, row: usize, column: usize) -> Cells {
        1 << (row * self.columns + column)
    }

    /// The row and column of a cell's number.
    #[inline]
    pub(crate) fn place(&self, cell: usize) -> (usize, usize) {
        let (row, column) = self.places[cell];
        (row.into(), column.into())
    }

    /// The row and column of each of `cells`.
    #[inline]
    pub(crate) fn places(&self, cells: Cells) -> impl Iterator<Item = (usize, usize)> {
        each(cells).map(|cell| self.place(index(cell)))
    }

    /// Moves every cell one step. Those that would leave the board vanish.
    #[inline(always)]
    pub fn step(&self, cells: Cells, direction: Direction) -> Cells {
        // A single row of 128 has no cell that could move vertically, so the wrapped shift does no harm.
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
    pub fn around(&self, cells: Cells) -> Cells {
        let step = |direction| self.step(cells, direction);
        step(Direction::Up) | step(Direction::Down) | step(Direction::Left) | step(Direction::Right)
    }

    /// How many cells of `later` lie just below or just right of one of `earlier`, each way counted once.
    #[inline]
    pub(crate) fn links(&self, earlier: Cells, later: Cells) -> i32 {
        let count = |direction| (self.step(earlier, direction) & later).count_ones() as i32;
        count(Direction::Down) + count(Direction::Right)
    }

    /// The cells of the top left one's colour on a checkerboard.
    pub(crate) fn checkerboard(&self) -> Cells {
        let alike = self.places(self.all).filter(|(row, column)| (row + column) % 2 == 0);
        alike.map(|(row, column)| self.cell(row, column)).sum()
    }
}
