//! The facts about a ruleset from which a proof may argue.

use crate::Cells;

/// What holds of every position of a game. A proof's checker draws its own conclusions from it.
///
/// On a grid, cells count along the rows from the top left, and no shift or mirror changes the rules.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Law {
    /// A move takes two free cells that share a side. In a partisan game Left's are in a column, and Right's in a row.
    Dominoes {
        /// Of the board.
        rows: usize,
        /// Of the board.
        columns: usize,
    },
    /// A move needs and changes only two pieces that share a side. Exchanging the colours exchanges the players.
    Captures {
        /// Of the board.
        rows: usize,
        /// Of the board.
        columns: usize,
    },
    /// A move fills one free cell, and affects only the moves on the cells beside it. Colours are as for captures.
    Placements {
        /// Of the board.
        rows: usize,
        /// Of the board.
        columns: usize,
    },
    /// A move fills any free cell. A chain that touches all its player's borders stops the opponent, who has none.
    Chains {
        /// By cell.
        neighbours: Vec<Cells>,
        /// Left's, and Right's.
        borders: [Vec<Cells>; 2],
    },
}
