//! Playing whole games of draughts: the clock, the referee, openings, books and the statistics of a match. Also what a worker
//! does for a player: sparring, appraising a game's positions and running outside engines.

mod adjudication;
mod appraisal;
mod board;
pub mod book;
mod engines;
mod openings;
mod own_tables;
mod referee;
mod sparring;
mod spsa;
mod statistics;
mod thinking;
mod timekeeper;

pub use adjudication::bears_out;
pub use appraisal::{Appraisal, appraise, one_ply_earlier};
pub use board::{Board, hub_variant};
pub use engines::Engines;
pub use openings::{Balance, Openings};
pub use referee::{Effort, Played, Player, Poll, Reply, Termination, Terms, play_pair};
pub use sparring::{Sparrer, spar};
pub use spsa::{Spsa, Trial};
pub use statistics::{Estimate, Sprt, Standing};
pub use thinking::{Listener, Order, SCOUTING_TABLE_BYTES, Thinking, Thought};
pub use timekeeper::Timekeeper;
