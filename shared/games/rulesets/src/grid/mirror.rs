//! Tweedledum-Tweedledee: the second player wins by answering each move with its mirror image, if no move can spoil
//! its own image.

use super::Grid;
use crate::Position;
use crate::position::Cells;

/// A position in the corner of its board, and its image in a half turn or a reflection of its bounding box.
pub(crate) struct Mirror {
    pub(crate) position: Position,
    pub(crate) image: Position,
    /// The cells that are their own images.
    pub(crate) fixed: Cells,
    /// Those, and the cells that are beside their images.
    pub(crate) axis: Cells,
}

/// Whether `one` could be `other` turned half round. It is a quick first test.
#[inline]
fn is_reversal(one: Cells, other: Cells) -> bool {
    one.unbounded_shr(one.trailing_zeros()) == other.reverse_bits().unbounded_shr(other.leading_zeros())
}

impl Grid {
    /// The half turn, then the two reflections. The position must have a cell.
    pub(crate) fn mirrors(&self, position: &Position) -> [Mirror; 3] {
        let ((position, height, width), [_, turned, flipped, mirrored]) =
            (self.to_corner(position), self.mirror_images(position));
        let mirror = |image: Position, (turns_rows, turns_columns): (bool, bool)| {
            let distance = |(row, column): (usize, usize)| {
                usize::from(turns_rows) * row.abs_diff(height - 1 - row)
                    + usize::from(turns_columns) * column.abs_diff(width - 1 - column)
            };
            let within = |most: usize| {
                let near = self.places(position.cells()).filter(|&place| distance(place) <= most);
                near.map(|(row, column)| self.cell(row, column)).sum()
            };
            Mirror { position, image, fixed: within(0), axis: within(1) }
        };
        [mirror(turned, (true, true)), mirror(flipped, (true, false)), mirror(mirrored, (false, true))]
    }

    /// Whether a half turn exchanges the pieces and keeps the empty cells, with no cell on or beside its image.
    ///
    /// A connected shape always has such cells in a reflection.
    #[inline]
    pub(crate) fn is_own_negative(&self, position: &Position) -> bool {
        is_reversal(position.left, position.right) && is_reversal(position.empty, position.empty) && {
            let [Mirror { position, image, axis, .. }, ..] = self.mirrors(position);
            axis == 0 && (position.left, position.empty) == (image.right, image.empty)
        }
    }
}
