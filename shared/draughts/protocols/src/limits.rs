//! What a player may spend on a move.

use std::time::Duration;

/// A player's clock at the start of a move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clock {
    /// The time in which the move must be made, with any increment already added.
    pub left: Duration,
    /// What each later move adds.
    pub increment: Duration,
    /// The moves to make in that time, this one included, if it is not for the whole game.
    pub moves: Option<u32>,
}

/// A search ends at the first limit that it meets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    /// In plies.
    pub depth: Option<u32>,
    /// Over all threads and workers.
    pub nodes: Option<u64>,
    /// A fixed time for this move.
    pub move_time: Option<Duration>,
    /// A clock, of which the player chooses how much to use.
    pub clock: Option<Clock>,
}

impl Limits {
    /// The longest that the move may take.
    pub fn longest(&self) -> Option<Duration> {
        self.move_time.into_iter().chain(self.clock.map(|clock| clock.left)).min()
    }
}
