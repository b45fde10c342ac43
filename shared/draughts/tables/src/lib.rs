//! Endgame tables for every variant of draughts, with the distance to the end of the game.
//!
//! A [`Slice`] is the positions with given material. [`build`] solves one together with its mirror image, by
//! retrograde analysis, and gives their table as a file. [`Tables`] probes such files, which know no draw rule;
//! [`Tables::rule`] says what a position is worth under the rules in force. A slice of six pieces is cut into parts by
//! its hindmost men, and each part is a table of its own.

mod allowance;
mod band;
mod board;
mod codes;
mod file;
mod index;
mod outcome;
mod probe;
mod retrograde;
mod ruling;
mod slice;
mod win_search;

use plygrid_files::FileError;

pub use file::{Counts, summary};
pub use outcome::Outcome;
pub use probe::Tables;
pub use retrograde::{build, bytes_to_build};
pub use ruling::Ruling;
pub use slice::{FILE_PREFIX, Slice, stages};
pub use win_search::{Attempt, WinSearch};

/// The most pieces of a slice that is always one table.
pub const MAX_PIECES: u32 = 5;
/// The most pieces of a slice that is built in parts.
pub const MAX_PIECES_IN_PARTS: u32 = 6;
/// Tables of up to this many pieces take seconds, and so are built unasked.
pub const QUICK_PIECES: u32 = 4;

/// Takes the positions visited since its last call, and says whether to stop.
pub type Poll<'a> = &'a mut dyn FnMut(u64) -> bool;

/// Why a table cannot be built or used. The text is for the user.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TableError {
    /// Its file cannot be read.
    #[error("{0}{remedy}", remedy = remedy(.0))]
    File(#[from] FileError),
    /// Its distances do not fit a score.
    #[error("the table {0} has a game too long to store")]
    TooLong(String),
    /// A [`Poll`] said so.
    #[error("stopped")]
    Stopped,
}

fn remedy(error: &FileError) -> &'static str {
    match error {
        FileError::Missing(_) | FileError::Damaged { .. } => "; `plygrid tables build` makes a new one",
        _ => "",
    }
}
