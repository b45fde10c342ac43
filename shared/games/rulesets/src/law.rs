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
    /// A move fills one free cell, and affects only the moves on the cells beside it. Colours are as for captures. In
    /// an impartial game, only the free cells matter.
    Placements {
        /// Of the board.
        rows: usize,
        /// Of the board.
        columns: usize,
    },
    /// A move fills a free cell that is open to its player, and closes those beside it to one side. Colours are as for
    /// captures. The rules also take a position in the form that [`Law::TINTED`] marks.
    Tints {
        /// Of the board.
        rows: usize,
        /// Of the board.
        columns: usize,
        /// Whether that side is the player's own, as in Col, or the opponent's, as in Snort.
        bars_own: bool,
    },
    /// A move fills any free cell, as long as every group then touches a free cell. Colours are as for captures.
    Liberties {
        /// Of the board.
        rows: usize,
        /// Of the board.
        columns: usize,
    },
    /// A move takes a piece, and needs and changes only a line of unblocked cells. Colours are as for captures.
    Jumps {
        /// Of the board.
        rows: usize,
        /// Of the board.
        columns: usize,
    },
    /// The game is impartial, a position is a heap whose size is its `extra`, and a move leaves smaller heaps.
    Heaps,
    /// A move fills any free cell. A chain that touches all its player's borders stops the opponent, who has none.
    Chains {
        /// By cell.
        neighbours: Vec<Cells>,
        /// Left's, and Right's.
        borders: [Vec<Cells>; 2],
    },
}

impl Law {
    /// In `extra`, marks a position without pieces, whose `left` and `right` are the free cells open to each side.
    pub const TINTED: u64 = 1;
}
