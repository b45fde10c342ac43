//! Self-play games of draughts, and the fit of the learned evaluation to them.

mod lessons;
mod selfplay;

pub use lessons::{LEAST_GAMES, Lessons, Loss};
pub use selfplay::{PlayedGame, Player, SelfPlay};
