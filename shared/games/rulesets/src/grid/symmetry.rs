//! A standard form for a shape on a grid, the same however it is shifted or mirrored.

use super::Grid;
use crate::position::{Cells, first_cells, index};
use crate::{Component, Position, Sign};

impl Grid {
    /// The position shifted to the top left corner, with its height and width. It must have a cell.
    #[inline]
    pub(crate) fn to_corner(&self, position: &Position) -> (Position, usize, usize) {
        let cells = position.cells();
        let (top, mut left) = self.place(index(cells));
        let (bottom, mut right) = self.place(cells.ilog2() as usize);
        while cells & self.left_of[left] != 0 {
            left -= 1;
        }
        while cells & !self.left_of[right + 1] != 0 {
            right += 1;
        }
        (position.map(|cells| cells >> (top * self.columns + left)), bottom - top + 1, right - left + 1)
    }

    /// A set in the corner as it is, turned half round, upside down, and mirrored left to right.
    #[inline(always)]
    fn images(&self, cells: Cells, height: usize, width: usize) -> [Cells; 4] {
        if cells == 0 {
            return [0; 4];
        }
        let turn = |cells: Cells| cells.reverse_bits() >> (128 - (height - 1) * self.columns - width);
        let turned = turn(cells);
        if height == 1 {
            return [cells, turned, cells, turned];
        }
        // With two rows or more, a row has at most 64 cells.
        let (row, stride) = (first_cells(width), self.columns as u32 & 127);
        let (mut flipped, mut rest) = (cells & row, cells);
        for _ in 1..height {
            rest >>= stride;
            flipped = flipped << stride | rest & row;
        }
        [cells, turned, flipped, turn(flipped)]
    }

    #[inline(always)]
    pub(super) fn mirror_images(&self, position: &Position) -> [Position; 4] {
        let (Position { left, right, empty, extra }, height, width) = self.to_corner(position);
        let (left, right) = (self.images(left, height, width), self.images(right, height, width));
        let empty = self.images(empty, height, width);
        std::array::from_fn(|image| Position { left: left[image], right: right[image], empty: empty[image], extra })
    }

    /// For rules that mirrors and shifts do not change. The position must have a cell.
    #[inline]
    pub fn standard(&self, position: &Position) -> Position {
        let [first, second, third, fourth] = self.mirror_images(position);
        first.min(second).min(third.min(fourth))
    }

    /// For such rules in which exchanging the pieces also exchanges the players' roles.
    #[inline]
    pub fn standard_with_colours(&self, position: &Position) -> Component {
        let images = self.mirror_images(position);
        let least = |[first, second, third, fourth]: [Position; 4]| first.min(second).min(third.min(fourth));
        let exchanged = images.map(|image| Position { left: image.right, right: image.left, ..image });
        Component::of_pair(least(images), least(exchanged))
    }

    /// The position with its rows as columns, if that fits on the board. It must have a cell.
    pub(crate) fn transposed(&self, position: &Position) -> Option<Position> {
        let (cornered, height, width) = self.to_corner(position);
        let transpose = |cells| self.places(cells).map(|(row, column)| self.cell(column, row)).sum();
        (height <= self.columns && width <= self.rows).then(|| cornered.map(transpose))
    }
}

impl Component {
    /// Chooses between the standard forms of a position and of its negative.
    #[inline]
    pub(crate) fn of_pair(plus: Position, minus: Position) -> Component {
        match plus.cmp(&minus) {
            std::cmp::Ordering::Less => Component { position: plus, sign: Sign::Plus },
            std::cmp::Ordering::Equal => Component { position: plus, sign: Sign::Either },
            std::cmp::Ordering::Greater => Component { position: minus, sign: Sign::Minus },
        }
    }
}
