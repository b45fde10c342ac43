//! Jobs that choose a move, and jobs that play whole games between two settings.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use plygrid_play::{Board, Player, Sparrer, Terms, Thought, spar};
use plygrid_protocols::{Clock, Limits};
use plygrid_search::{Calculated, Problem};

use crate::{Contestant, GamesRequest, Job, JobSpec, MoveNotation, Simulation};

/// Every thread of a worker may hold two such tables.
const MAX_TABLE_BYTES: u64 = 1 << 30;
const MAX_MOVES: u32 = 999;
const ROUGH_MOVES: u32 = 30;
const ROUGH_TIME: Duration = Duration::from_secs(1);

/// The most cores of a simulated player. Each is a coroutine with a stack of its own.
pub const MOST_SIMULATED_CORES: usize = 1024;

/// Makes a contestant's player on the simulator's clock. The error is for the user.
pub type Simulator = fn(&Contestant, &Simulation) -> Result<Box<dyn Player>, String>;

static SIMULATOR: OnceLock<Simulator> = OnceLock::new();

/// Lets this process's workers play simulated games. The simulator is built on the workers, so they cannot name it.
pub fn register_simulator(simulator: Simulator) {
    SIMULATOR.get_or_init(|| simulator);
}

impl Job {
    /// What the search for a move has found so far.
    pub fn thought(&self) -> Option<Thought> {
        let (found, statistics) = self.evaluation.as_ref().zip(self.statistics.as_ref())?;
        let (line, workers) = (found.pv.clone(), statistics.workers.len());
        Some(Thought { depth: found.depth, score: found.score, line, workers, ..Thought::default() })
    }
}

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
    pub(super) fn files_of_players(&self) -> Option<Vec<String>> {
        let (players, opening) = (&self.games.as_ref()?.players, self.board().ok()?);
        let files =
            |player: &Contestant| Some(player.search.as_ref()?.for_move(&opening, &player.limits()).setup().files());
        Some(Vec::from_iter(BTreeSet::from_iter(players.iter().filter_map(files).flatten())))
    }

    /// The job as a calculation that plays its games.
    pub(super) fn load_games(&self, request: &GamesRequest) -> Result<Arc<dyn Problem>, String> {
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
        let simulation = request.simulation.clone();
        Ok(Calculated::of(format!("games from {}", opening.fen()), move |host| {
            let mut play = |sides: [&dyn Sparrer; 2]| spar((&opening, games as usize), sides, &terms, host);
            let played = match &simulation {
                None => play([&players[0], &players[1]]),
                Some(costs) => play([&Simulated(&players[0], costs), &Simulated(&players[1], costs)]),
            };
            Ok(serde_json::json!({ "games": played?, "simulated": simulation.is_some() }).to_string())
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
        } else if u64::from(self.workers) * u64::from(self.threads.max(1)) > MOST_SIMULATED_CORES as u64 {
            Err(format!("a simulated player has at most {MOST_SIMULATED_CORES} cores"))
        } else {
            search.for_move(opening, &self.limits()).load().map(drop)
        }
    }
}

impl Sparrer for Contestant {
    fn search(&self, game: u64, board: &Board, limits: &Limits) -> Result<Arc<dyn Problem>, String> {
        let search = self.search.clone().unwrap_or_default();
        JobSpec { salt: search.salt.wrapping_add(game), ..search }.for_move(board, limits).load()
    }

    fn resources(&self) -> (u64, Duration) {
        (self.table_bytes, Duration::from_micros(self.overhead_us))
    }
}

struct Simulated<'a>(&'a Contestant, &'a Simulation);

impl Sparrer for Simulated<'_> {
    fn search(&self, game: u64, board: &Board, limits: &Limits) -> Result<Arc<dyn Problem>, String> {
        Sparrer::search(self.0, game, board, limits)
    }

    fn resources(&self) -> (u64, Duration) {
        self.0.resources()
    }

    fn player(&self, table_bytes: u64) -> Result<Box<dyn Player + '_>, String> {
        // Smaller tables would play other moves, and a simulation is the same on every machine.
        if table_bytes < self.0.table_bytes {
            return Err("the simulated players' tables do not fit in this worker's memory".into());
        }
        SIMULATOR.get().ok_or("this worker's program has no simulator")?(self.0, self.1)
    }
}
