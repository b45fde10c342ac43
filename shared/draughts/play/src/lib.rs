//! Playing whole games of draughts: the clock, the referee, openings and the statistics of a match.

mod adjudication;
mod board;
mod openings;
mod referee;
mod statistics;
mod thinking;
mod timekeeper;

pub use board::{Board, hub_variant};
pub use openings::{Balance, Openings};
pub use referee::{Effort, Played, Player, Reply, Termination, Terms, play_pair};
pub use statistics::{Estimate, Sprt, Standing};
pub use thinking::{Listener, Memory, Order, Thinking, Thought};
pub use timekeeper::Timekeeper;
