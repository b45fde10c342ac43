//! Steps beyond a grid's four, and sliding along them.
//!
//! As hexagons, each row lies half a cell to the right of the one above, so the top right corner is obtuse.

use crate::bits::{Cells, flood};
use crate::grid::Direction::{self, Down, Left, Right, Up};
use crate::grid::Grid;

/// A step of one cell, and for a diagonal a second one across it.
pub(crate) type Heading = (Direction, Option<Direction>);

pub(crate) const ROOK: [Heading; 4] = [(Up, None), (Down, None), (Left, None), (Right, None)];

pub(crate) const HEXAGON: [Heading; 6] = [ROOK[0], ROOK[1], ROOK[2], ROOK[3], (Up, Some(Right)), (Down, Some(Left))];

pub(crate) const QUEEN: [Heading; 8] =
    [ROOK[0], ROOK[1], ROOK[2], ROOK[3], HEXAGON[4], HEXAGON[5], (Up, Some(Left)), (Down, Some(Right))];

impl Grid {
    #[inline(always)]
    fn advance(&self, cells: Cells, (first, second): Heading) -> Cells {
        let cells = self.step(cells, first);
        second.map_or(cells, |second| self.step(cells, second))
    }

    /// The cells one step from one of `cells`.
    #[inline(always)]
    pub(crate) fn beside<const N: usize>(&self, cells: Cells, headings: [Heading; N]) -> Cells {
        headings.into_iter().fold(0, |all, heading| all | self.advance(cells, heading))
    }

    /// What `pieces` see: the `empty` cells in line with one, and the first cell in each line that is not empty.
    #[inline(always)]
    pub(crate) fn sight<const N: usize>(&self, pieces: Cells, empty: Cells, headings: [Heading; N]) -> Cells {
        headings.into_iter().fold(0, |all, heading| {
            let advance = |cells| self.advance(cells, heading);
            all | advance(flood(pieces, empty, advance))
        })
    }

    /// `a1-a4`, for the one piece that differs between two sets.
    pub(crate) fn name_slide(&self, before: Cells, after: Cells) -> String {
        format!("{}-{}", self.name(before & !after), self.name(after & !before))
    }
}
