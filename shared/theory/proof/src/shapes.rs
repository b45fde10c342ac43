//! Geometry on a grid. It is written apart from the solver's, so that one mistake cannot be in both.

use bit_iter::BitIter;
use plygrid_game::Side;
use plygrid_rulesets::{Cells, LEFT, Position};

pub(crate) fn within(position: &Position, cells: Cells) -> Position {
    Position { left: position.left & cells, right: position.right & cells, empty: position.empty & cells, extra: 0 }
}

pub(crate) fn with_colours_exchanged(position: &Position) -> Position {
    Position { left: position.right, right: position.left, ..*position }
}

/// The first of some cells, or none.
pub(crate) fn first(cells: Cells) -> Cells {
    cells & cells.wrapping_neg()
}

pub(crate) fn each(cells: Cells) -> impl Iterator<Item = Cells> {
    BitIter::from(cells).map(|number| 1 << number)
}

/// The regions of a set, where `linked` gives the cells that some others are joined to.
pub(crate) fn regions(mut cells: Cells, linked: impl Fn(Cells) -> Cells) -> impl Iterator<Item = Cells> {
    std::iter::from_fn(move || {
        let (mut region, mut fringe) = (0, first(cells));
        while fringe != 0 {
            (region, cells) = (region | fringe, cells ^ fringe);
            fringe = linked(fringe) & cells;
        }
        (region != 0).then_some(region)
    })
}

pub(crate) struct Grid {
    rows: Vec<Cells>,
    columns: Vec<Cells>,
}

/// The least rectangle around some cells.
#[derive(Clone, Copy)]
pub(crate) struct Outline {
    /// The number of its top left cell.
    corner: u32,
    /// What is added to that for the cell at the bottom left, and for the one at the top right.
    down: u32,
    across: u32,
}

impl Grid {
    pub(crate) fn new(rows: usize, columns: usize) -> Grid {
        let cell = |row: usize, column: usize| -> Cells { 1 << (row * columns + column) };
        Grid {
            rows: Vec::from_iter((0..rows).map(|row| (0..columns).map(|column| cell(row, column)).sum())),
            columns: Vec::from_iter((0..columns).map(|column| (0..rows).map(|row| cell(row, column)).sum())),
        }
    }

    /// The lines that a side's dominoes cross, and those that they lie along.
    pub(crate) fn lines(&self, side: Side) -> (&[Cells], &[Cells]) {
        if side == LEFT { (&self.rows, &self.columns) } else { (&self.columns, &self.rows) }
    }

    /// It may include cells beyond the board.
    pub(crate) fn beside(&self, cells: Cells) -> Cells {
        let (width, first) = (self.columns.len() as u32, self.columns[0]);
        cells.unbounded_shl(width) | cells.unbounded_shr(width) | (cells & !first) >> 1 | cells << 1 & !first
    }

    pub(crate) fn outline(&self, cells: Cells) -> Outline {
        let width = self.columns.len() as u32;
        let cells = cells.max(1);
        let [top, bottom] = [cells.trailing_zeros(), cells.ilog2()].map(|cell| cell / width);
        let shadow = (top..=bottom).fold(0, |shadow, row| shadow | cells >> (row * width)) & self.rows[0];
        let left = shadow.trailing_zeros();
        Outline { corner: top * width + left, down: (bottom - top) * width, across: shadow.ilog2() - left }
    }

    /// Cells of an outline, with that in the top left corner: as they are, upside down, mirrored, and turned half round.
    #[inline]
    pub(crate) fn images(&self, Outline { corner, down, across }: Outline, cells: Cells) -> [Cells; 4] {
        if cells == 0 {
            return [0; 4];
        }
        let upright = cells >> corner;
        let (mut flipped, mut rest) = (0, upright);
        for _ in 0..=down / self.columns.len() as u32 {
            flipped = Cells::unbounded_shl(flipped, self.columns.len() as u32) | rest & self.rows[0];
            rest = rest.unbounded_shr(self.columns.len() as u32);
        }
        let turn = |cells: Cells| cells.reverse_bits() >> (Cells::BITS - 1 - down - across);
        [upright, flipped, turn(flipped), turn(upright)]
    }

    /// The least of its images.
    pub(crate) fn standard(&self, position: &Position) -> Position {
        let outline = self.outline(position.cells());
        let [left, right, empty] = [position.left, position.right, position.empty].map(|set| self.images(outline, set));
        let least = (0..4).min_by_key(|&way| (left[way], right[way], empty[way])).unwrap_or(0);
        Position { left: left[least], right: right[least], empty: empty[least], extra: position.extra }
    }

    /// Whether a half turn exchanges the colours, and takes no cell on to or beside itself.
    pub(crate) fn can_be_mirrored(&self, position: &Position) -> bool {
        if position.left.count_ones() != position.right.count_ones() {
            return false;
        }
        let outline = self.outline(position.cells());
        let images = |cells| self.images(outline, cells);
        let turns_into = |cells, other| images(cells)[3] == images(other)[0];
        let is_apart = |[cell, .., image]: [Cells; 4]| (cell | self.beside(cell)) & image == 0;
        turns_into(position.left, position.right)
            && turns_into(position.empty, position.empty)
            && each(position.cells()).map(images).all(is_apart)
    }

    /// The cells with rows and columns exchanged, if the board is square.
    pub(crate) fn transposed(&self, cells: Cells) -> Option<Cells> {
        let side = self.rows.len();
        let image = |number: usize| self.rows[number % side] & self.columns[number / side];
        (side == self.columns.len()).then(|| BitIter::from(cells).map(image).sum())
    }
}
