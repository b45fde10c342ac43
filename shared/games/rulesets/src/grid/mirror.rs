//! Tweedledum-Tweedledee: the second player wins by answering each move with its mirror image, if no move can spoil
//! its own image.

use super::Grid;
use super::symmetry::Cornered;
use crate::Position;
use crate::bits::{Bits, union};

/// A position in the corner of its board, and its image in a half turn or a reflection of its bounding box.
pub(crate) struct Mirror<C> {
    pub(crate) position: Position<C>,
    pub(crate) image: Position<C>,
    /// The cells that are their own images.
    pub(crate) fixed: C,
    /// Those, and the cells that are beside their images.
    pub(crate) axis: C,
}

/// Whether `one` could be `other` turned half round. It is a quick first test.
#[inline]
fn is_reversal<C: Bits>(one: C, other: C) -> bool {
    one.wrapping_shr(one.trailing_zeros()) == other.reverse_bits().wrapping_shr(other.leading_zeros())
}

impl<C: Bits> Grid<C> {
    /// The half turn, then the two reflections. The position must have a cell.
    pub(crate) fn mirrors(&self, position: &Position<C>) -> [Mirror<C>; 3] {
        let shape @ Cornered { position, height, width } = self.to_corner(position);
        let [_, turned, flipped, mirrored] = self.mirror_images(&shape);
        let mirror = |image: Position<C>, (turns_rows, turns_columns): (bool, bool)| {
            let distance = |(row, column): (usize, usize)| {
                usize::from(turns_rows) * row.abs_diff(height - 1 - row)
                    + usize::from(turns_columns) * column.abs_diff(width - 1 - column)
            };
            let within = |most: usize| {
                let near = self.places(position.cells()).filter(|&place| distance(place) <= most);
                union(near.map(|(row, column)| self.cell(row, column)))
            };
            Mirror { position, image, fixed: within(0), axis: within(1) }
        };
        [mirror(turned, (true, true)), mirror(flipped, (true, false)), mirror(mirrored, (false, true))]
    }

    /// Whether some mirror image of `inner` lies within `outer`, where both are cells of the position. It is a quick
    /// first test for a strategy by [`Grid::mirrors`].
    #[inline]
    pub(crate) fn may_mirror_into(&self, position: &Position<C>, inner: C, outer: C) -> bool {
        let shape = self.to_corner(&Position { left: inner, right: outer, empty: position.cells(), extra: 0 });
        let [_, images @ ..] = self.images(shape.position.left, shape.height, shape.width);
        images.iter().any(|image| !image.meets(!shape.position.right))
    }

    /// Whether a half turn exchanges the pieces and keeps the empty cells, with no cell on or beside its image.
    ///
    /// A connected shape always has such cells in a reflection.
    #[inline]
    pub(crate) fn is_own_negative(&self, position: &Position<C>) -> bool {
        is_reversal(position.left, position.right) && is_reversal(position.empty, position.empty) && {
            let [Mirror { position, image, axis, .. }, ..] = self.mirrors(position);
            axis.is_empty() && (position.left, position.empty) == (image.right, image.empty)
        }
    }
}
