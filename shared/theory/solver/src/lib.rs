//! Solves sums of combinatorial games, as a [`plygrid_search::Problem`] that any cluster can split.
//!
//! A [`Puzzle`] turns what its user wants to know into questions of who wins. Each is searched to the end of the game
//! in a simpler form than the rules have it: independent components in a standard form, with the small ones replaced
//! by their values. A [`GeneralGame`] is written in GDL, and uses the same search where minimax applies.

mod agenda;
mod arena;
mod evaluator;
mod exchange;
mod features;
mod general;
mod judge;
mod loopy;
mod names;
mod points;
mod puzzle;
mod search;
mod strategy;
mod sums;
mod valuation;

pub use general::{Approach, GeneralGame};
pub use judge::Judge;
pub use puzzle::{Puzzle, Request};
pub use strategy::Strategist;
pub use valuation::Valuation;

/// Changes whenever a stored result or a task's path would come to mean something else.
pub const VERSION: &str = "solver-2";

fn out_of_memory(shortage: plygrid_memory::Shortage) -> plygrid_search::SearchError {
    plygrid_search::SearchError::Failed(shortage.to_string())
}
