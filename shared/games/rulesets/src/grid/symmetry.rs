//! A standard form for a shape on a grid, the same however it is shifted or mirrored.
//!
//! Which image is the standard one cannot be predicted, so nothing here branches on it.

use std::hint::select_unpredictable;

use super::{Grid, Remap};
use crate::bits::{Bits, first_cells, index};
use crate::{Component, Position, Sign};

/// A position in the top left corner of its board.
#[derive(Clone, Copy)]
pub(crate) struct Cornered<C> {
    pub(crate) position: Position<C>,
    pub(crate) height: usize,
    pub(crate) width: usize,
}

#[inline(always)]
fn last_index<C: Bits>(cells: C) -> usize {
    C::WIDTH - 1 - cells.leading_zeros() as usize
}

/// The order of [`Position`], for two with the same `extra`.
#[inline(always)]
fn precedes<C: Bits>(one: &Position<C>, other: &Position<C>) -> bool {
    let by_right = (one.right < other.right) | (one.right == other.right) & (one.empty < other.empty);
    (one.left < other.left) | (one.left == other.left) & by_right
}

#[inline(always)]
fn lesser<C: Bits>(one: Position<C>, other: Position<C>) -> Position<C> {
    let choose = |ones, others| select_unpredictable(precedes(&other, &one), others, ones);
    let (left, right) = (choose(one.left, other.left), choose(one.right, other.right));
    Position { left, right, empty: choose(one.empty, other.empty), ..one }
}

#[inline(always)]
fn least<C: Bits>([first, second, third, fourth]: [Position<C>; 4]) -> Position<C> {
    lesser(lesser(first, second), lesser(third, fourth))
}

impl<C: Bits> Grid<C> {
    /// The position must have a cell.
    #[inline(always)]
    pub(crate) fn to_corner(&self, position: &Position<C>) -> Cornered<C> {
        let cells = position.cells();
        let (top, _) = self.place(index(cells));
        let (bottom, _) = self.place(last_index(cells));
        let (mut columns, mut folded) = (cells, 1);
        while folded < self.rows {
            columns |= columns.wrapping_shr((folded * self.columns) as u32);
            folded *= 2;
        }
        columns &= first_cells(self.columns);
        let left = index(columns);
        let position = position.map(|cells| cells.wrapping_shr((top * self.columns + left) as u32));
        Cornered { position, height: bottom - top + 1, width: last_index(columns) - left + 1 }
    }

    /// A set in the corner as it is, turned half round, upside down, and mirrored left to right.
    #[inline(always)]
    pub(super) fn images(&self, cells: C, height: usize, width: usize) -> [C; 4] {
        if cells.is_empty() {
            return [cells; 4];
        }
        let mut flipped = cells & self.middle;
        for &(row, distance) in &self.upper_rows {
            flipped |= (cells & row).wrapping_shl(distance) | cells.wrapping_shr(distance) & row;
        }
        let flipped = flipped.wrapping_shr(((self.rows - height) * self.columns) as u32);
        let turn =
            |cells: C| cells.reverse_bits().wrapping_shr((C::WIDTH - (height - 1) * self.columns - width) as u32);
        [cells, turn(cells), flipped, turn(flipped)]
    }

    #[inline(always)]
    pub(super) fn mirror_images(&self, &Cornered { position, height, width }: &Cornered<C>) -> [Position<C>; 4] {
        let left = self.images(position.left, height, width);
        let right = self.images(position.right, height, width);
        let empty = self.images(position.empty, height, width);
        std::array::from_fn(|image| Position {
            left: left[image],
            right: right[image],
            empty: empty[image],
            ..position
        })
    }

    /// For rules that mirrors and shifts do not change. The position must have a cell.
    #[inline]
    pub fn standard(&self, position: &Position<C>) -> Position<C> {
        least(self.mirror_images(&self.to_corner(position)))
    }

    /// For such rules in which exchanging the pieces also exchanges the players' roles.
    #[inline]
    pub fn standard_with_colours(&self, position: &Position<C>) -> Component<C> {
        let images = self.mirror_images(&self.to_corner(position));
        Component::of_pair(least(images), least(images.map(Position::exchanged)))
    }

    /// As [`Grid::standard`], for rules that a quarter turn does not change either.
    #[inline]
    pub(crate) fn standard_turning(&self, position: &Position<C>) -> Position<C> {
        let (images, turned) = self.turned_images(position);
        turned.map_or(least(images), |turned| lesser(least(images), least(turned)))
    }

    /// As [`Grid::standard_with_colours`], likewise.
    #[inline]
    pub(crate) fn standard_turning_with_colours(&self, position: &Position<C>) -> Component<C> {
        let (images, turned) = self.turned_images(position);
        let both = |images: [Position<C>; 4]| [least(images), least(images.map(Position::exchanged))];
        let [mut plus, mut minus] = both(images);
        if let Some([turned_plus, turned_minus]) = turned.map(both) {
            plus = lesser(plus, turned_plus);
            minus = lesser(minus, turned_minus);
        }
        Component::of_pair(plus, minus)
    }

    /// The images that lie the way that the board does, and those after a quarter turn if they do too.
    #[inline(always)]
    fn turned_images(&self, position: &Position<C>) -> ([Position<C>; 4], Option<[Position<C>; 4]>) {
        let mut shape = self.to_corner(position);
        let is_across = if self.rows > self.columns { shape.height < shape.width } else { shape.height > shape.width };
        if is_across {
            shape = self.transposed(&shape);
        }
        let is_square = shape.height == shape.width;
        (self.mirror_images(&shape), is_square.then(|| self.mirror_images(&self.transposed(&shape))))
    }

    /// The shape with its rows as columns, which must fit on the board.
    #[inline]
    pub(crate) fn transposed(&self, shape: &Cornered<C>) -> Cornered<C> {
        let image =
            |row, column| if row < self.columns && column < self.rows { self.cell(column, row) } else { C::NONE };
        let remap = self.transposition.get_or_init(|| Remap::new(self, image));
        let position = shape.position.map(|cells| if cells.is_empty() { cells } else { remap.apply(cells) });
        Cornered { position, height: shape.width, width: shape.height }
    }
}

impl<C: Bits> Component<C> {
    /// Chooses between the standard forms of a position and of its negative.
    #[inline(always)]
    pub(crate) fn of_pair(plus: Position<C>, minus: Position<C>) -> Component<C> {
        let sign = select_unpredictable(precedes(&minus, &plus), Sign::Minus, Sign::Plus);
        Component { position: lesser(plus, minus), sign: if plus == minus { Sign::Either } else { sign } }
    }
}
