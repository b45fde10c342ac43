//! Games between two of plygrid's own settings, on one thread.

use std::sync::Arc;
use std::time::{Duration, Instant};

use plygrid_game::Side;
use plygrid_protocols::{Fault, Limits};
use plygrid_search::{Host, Memory, Problem, SearchError, SetupError, Tally};

use crate::own_tables::reserve_tables;
use crate::{Board, Played, Player, Poll, Reply, Terms, Thinking, play_pair};

/// One side of such games.
pub trait Sparrer {
    /// The search for a move in its `game`, counted from 1. The error is for the user.
    fn search(&self, game: u64, board: &Board, limits: &Limits) -> Result<Arc<dyn Problem>, SetupError>;

    /// The size of its table, and the time that it keeps back from its clock.
    fn resources(&self) -> (u64, Duration);

    /// Who plays for it, with this much memory for tables, unless one thread does, on the wall clock. The error is
    /// for the user.
    fn player(&self, table_bytes: u64) -> Result<Option<Box<dyn Player>>, String>;
}

/// Plays one game from the opening, or two with the colours exchanged.
pub fn spar(
    (opening, games): (&Board, usize),
    sides: [&dyn Sparrer; 2],
    terms: &Terms,
    host: &mut dyn Host,
) -> Result<Vec<Played>, SearchError> {
    let (tables, _claim) = reserve_tables(sides.map(|side| side.resources().0), host)?;
    let player = |place: usize| player_of(sides[place], tables[place]).map_err(SearchError::Failed);
    let mut played = Vec::new();
    let mut is_stopped = |nodes| host.poll(Tally { nodes, ..Tally::default() }).stop;
    match play_pair((opening, games), [&mut *player(0)?, &mut *player(1)?], terms, &mut played, &mut is_stopped) {
        Ok(()) => Ok(played),
        Err(Fault::Stopped) => Err(SearchError::Stopped),
        Err(fault) => Err(SearchError::Failed(fault.to_string())),
    }
}

fn player_of(side: &dyn Sparrer, table_bytes: u64) -> Result<Box<dyn Player + '_>, String> {
    match side.player(table_bytes)? {
        Some(player) => Ok(player),
        None => Ok(Box::new(OneThread {
            side,
            memory: Memory::new(table_bytes).map_err(|error| error.to_string())?,
            game: 0,
        })),
    }
}

/// A player with a table of its own, so that neither side profits from the other's searches.
struct OneThread<'a> {
    side: &'a dyn Sparrer,
    memory: Memory,
    game: u64,
}

impl Player for OneThread<'_> {
    fn begin(&mut self, _: &Board, _: Side, _: Poll) -> Result<(), Fault> {
        self.game += 1;
        self.memory.forget_ordering();
        Ok(())
    }

    fn choose(&mut self, board: &Board, limits: &Limits, _: Option<Duration>, mut poll: Poll) -> Result<Reply, Fault> {
        let mut thinking = Thinking::new(board, *limits, (Instant::now(), self.side.resources().1), &mut poll);
        let problem = self.side.search(self.game, board, limits).map_err(|error| Fault::Broken(error.cause))?;
        let searched = thinking.search(&problem, &mut self.memory, limits.depth);
        searched.and_then(|()| thinking.conclude()).map(Reply::from).map_err(Fault::Broken)
    }
}
