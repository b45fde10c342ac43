//! Jobs that choose a move, and jobs that play whole games between two settings on one thread.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use plygrid_game::Side;
use plygrid_play::{Board, Memory, Player, Reply, Terms, Thinking, play_pair};
use plygrid_protocols::{Clock, Fault, Limits};
use plygrid_search::{Calculated, History, Problem, SearchError, Tally};

use crate::analysis::reserve_tables;
use crate::{Contestant, GamesRequest, JobSpec, MoveNotation};

/// Every thread of a worker may hold two such tables.
const MAX_TABLE_BYTES: u64 = 1 << 30;
const MAX_MOVES: u32 = 999;
const ROUGH_MOVES: u32 = 30;
const ROUGH_TIME: Duration = Duration::from_secs(1);

impl JobSpec {
    /// The search for a move, with these settings. Its player keeps the time. The rough limit here makes the search
    /// selective, and bounds an answer from endgame tables, which cannot be cut short.
    pub fn for_move(&self, board: &Board, limits: &Limits) -> JobSpec {
        let ((position, moves), Limits { depth, nodes, .. }) = (board.for_job(), *limits);
        let depth = depth.map(|depth| depth.clamp(1, plygrid_game::MAX_DEPTH.into()));
        let rough = [limits.move_time, limits.clock.map(|clock| clock.left / ROUGH_MOVES)].into_iter().flatten();
        let time_us = Some(rough.fold(ROUGH_TIME, Duration::min).as_micros() as u64);
        JobSpec { position, moves, depth, nodes, time_us, notation: MoveNotation::Hub.into(), ..self.clone() }
    }

    /// If the job plays games, the files that its players need.
    pub(crate) fn files_of_players(&self) -> Option<Vec<String>> {
        let (players, opening) = (&self.games.as_ref()?.players, self.board().ok()?);
        let files =
            |player: &Contestant| Some(player.search.as_ref()?.for_move(&opening, &player.limits()).setup().files());
        Some(Vec::from_iter(BTreeSet::from_iter(players.iter().filter_map(files).flatten())))
    }

    /// The job as a calculation that plays its games.
    pub(crate) fn load_games(&self, request: &GamesRequest) -> Result<Arc<dyn Problem>, String> {
        let (opening, games, most_moves) = (self.board()?, request.games, request.most_moves);
        let players: [Contestant; 2] = request.players.clone().try_into().map_err(|_| "a game has two players")?;
        if !(1..=2).contains(&games) || !(1..=MAX_MOVES).contains(&most_moves) {
            return Err(format!("a job plays 1 or 2 games, of 1 to {MAX_MOVES} moves at most"));
        } else if self.limits() != Limits::default() || !self.engine.is_empty() || self.calculation.is_some() {
            return Err("a job that plays games has no limit, engine or calculation of its own".into());
        }
        players.iter().try_for_each(|player| player.check(&opening))?;
        let (limits, margin) = (players.each_ref().map(Contestant::limits), Duration::from_micros(request.margin_us));
        let terms = Terms { limits, margin, most_moves, adjudicates: request.adjudicate };
        Ok(Calculated::of(format!("games from {}", opening.fen()), move |host| {
            let (tables, _claim) = reserve_tables(players.each_ref().map(|player| player.table_bytes), host)?;
            let (mut played, mut history) = (Vec::new(), History::default());
            let mut is_stopped = |nodes| host.poll(Tally { nodes, ..Tally::default() }, &mut history).stop;
            let (first, second) =
                (&mut OneThread::new(&players[0], tables[0])?, &mut OneThread::new(&players[1], tables[1])?);
            match play_pair((&opening, games as usize), [first, second], &terms, &mut played, &mut is_stopped) {
                Ok(()) => Ok(serde_json::json!({ "games": played }).to_string()),
                Err(Fault::Stopped) => Err(SearchError::Stopped),
                Err(fault) => Err(SearchError::Failed(fault.to_string())),
            }
        }))
    }
}

impl Contestant {
    fn limits(&self) -> Limits {
        let increment = Duration::from_micros(self.increment_us);
        let clock = self.clock_us.map(|left| Clock { left: Duration::from_micros(left), increment, moves: None });
        Limits { clock, ..self.search.as_ref().map(JobSpec::limits).unwrap_or_default() }
    }

    fn check(&self, opening: &Board) -> Result<(), String> {
        let search = self.search.clone().unwrap_or_default();
        if search.games.is_some() || search.calculation.is_some() || !search.engine.is_empty() {
            Err("a player's search can have no games, engine or calculation".into())
        } else if self.limits() == Limits::default() {
            Err("a player needs a depth, a time, a number of nodes or a clock".into())
        } else if self.table_bytes > MAX_TABLE_BYTES {
            Err(format!("a player's table on a worker is at most {} MiB", MAX_TABLE_BYTES >> 20))
        } else {
            search.for_move(opening, &self.limits()).load().map(drop)
        }
    }
}

/// A player with a table of its own, so that neither side profits from the other's searches.
struct OneThread {
    search: JobSpec,
    memory: Memory,
    overhead: Duration,
}

impl OneThread {
    fn new(player: &Contestant, table_bytes: u64) -> Result<OneThread, SearchError> {
        let memory = Memory::new(table_bytes).map_err(SearchError::Failed)?;
        let (search, overhead) = (player.search.clone().unwrap_or_default(), Duration::from_micros(player.overhead_us));
        Ok(OneThread { search, memory, overhead })
    }
}

impl Player for OneThread {
    fn begin(&mut self, _: &Board, _: Side, _: &mut dyn FnMut(u64) -> bool) -> Result<(), Fault> {
        self.search.salt = self.search.salt.wrapping_add(1);
        self.memory.forget_ordering();
        Ok(())
    }

    fn choose(
        &mut self,
        board: &Board,
        limits: &Limits,
        _: Option<Duration>,
        mut is_stopped: &mut dyn FnMut(u64) -> bool,
    ) -> Result<Reply, Fault> {
        let mut thinking = Thinking::new(board, *limits, (Instant::now(), self.overhead), &mut is_stopped);
        let problem = self.search.for_move(board, limits).load().map_err(Fault::Broken)?;
        let searched = thinking.search(&problem, &mut self.memory, limits.depth);
        searched.and_then(|()| thinking.conclude()).map(Reply::from).map_err(Fault::Broken)
    }
}
