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

pub(crate) struct Grid {
    rows: Vec<Cells>,
    columns: Vec<Cells>,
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
    fn beside(&self, cells: Cells) -> Cells {
        let (width, first) = (self.columns.len() as u32, self.columns[0]);
        cells.unbounded_shl(width) | cells.unbounded_shr(width) | (cells & !first) >> 1 | cells << 1 & !first
    }

    /// The connected regions of a set.
    pub(crate) fn regions(&self, mut cells: Cells) -> Vec<Cells> {
        let mut regions = Vec::new();
        while cells != 0 {
            let (mut region, mut fringe) = (0, 1 << cells.trailing_zeros());
            while fringe != 0 {
                (region, cells) = (region | fringe, cells ^ fringe);
                fringe = self.beside(fringe) & cells;
            }
            regions.push(region);
        }
        regions
    }

    /// The position in the top left corner: as it is, upside down, mirrored, and turned half round.
    fn images(&self, position: &Position) -> [Position; 4] {
        let arrange = |position: &Position, lines: &[Cells], stride: usize| {
            let is_used = |line: &Cells| line & position.cells() != 0;
            let (first, last) = (lines.iter().position(is_used), lines.iter().rposition(is_used));
            let (first, last) = (first.unwrap_or(0), last.unwrap_or(0));
            let reverse = |set: Cells| -> Cells {
                (first..=last).map(|line| (set & lines[line]) >> (line * stride) << ((last - line) * stride)).sum()
            };
            [map(position, |set| set >> (first * stride)), map(position, reverse)]
        };
        let [upright, flipped] = arrange(position, &self.rows, self.columns.len());
        let ([upright, mirrored], [flipped, turned]) =
            (arrange(&upright, &self.columns, 1), arrange(&flipped, &self.columns, 1));
        [upright, flipped, mirrored, turned]
    }

    /// The least of its images.
    pub(crate) fn standard(&self, position: &Position) -> Position {
        self.images(position).into_iter().min().unwrap_or(*position)
    }

    /// Whether a half turn exchanges the colours, and takes no cell on to or beside itself.
    pub(crate) fn can_be_mirrored(&self, position: &Position) -> bool {
        let [upright, _, _, turned] = self.images(position);
        let used = upright.cells();
        let count = used.count_ones() as usize;
        // A half turn reverses the order of the cells.
        let are_apart = || {
            let order = Vec::from_iter(BitIter::from(used).map(|number| -> Cells { 1 << number }));
            (0..count).all(|place| (order[place] | self.beside(order[place])) & order[count - 1 - place] == 0)
        };
        upright == with_colours_exchanged(&turned) && are_apart()
    }
}

fn map(position: &Position, change: impl Fn(Cells) -> Cells) -> Position {
    let [left, right, empty] = [position.left, position.right, position.empty].map(|set| match set {
        0 => 0,
        set => change(set),
    });
    Position { left, right, empty, extra: 0 }
}
