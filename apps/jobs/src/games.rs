//! Jobs that choose a move, and jobs that play whole games between two settings.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use plygrid_files::Shelf;
use plygrid_play::{Board, Player, Sparrer, Terms, Thought, spar};
use plygrid_proto::{Contestant, Games, GamesRequest, Job, JobSpec, Simulation};
use plygrid_protocols::{Clock, Limits};
use plygrid_search::{Calculated, Problem};

use crate::{Catalog, Load};

/// Every thread of a worker may hold two such tables.
const MAX_TABLE_BYTES: u64 = 1 << 30;
const MAX_MOVES: u32 = 999;

/// The most cores of a simulated player. Each is a coroutine with a stack of its own.
pub const MOST_SIMULATED_CORES: usize = 1024;

/// Makes a contestant's player on the simulator's clock. The error is for the user.
pub type Simulator = fn(&Shelf, &Contestant, &Simulation) -> Result<Box<dyn Player>, String>;

/// What the search for a move has found so far.
pub fn thought(job: &Job) -> Option<Thought> {
    let (found, statistics) = job.evaluation.as_ref().zip(job.statistics.as_ref())?;
    let (line, workers) = (found.pv.clone(), statistics.workers.len());
    Some(Thought { depth: found.depth, score: found.score, line, workers, ..Thought::default() })
}

/// If the job plays games, the files that its players need.
pub(crate) fn files(spec: &JobSpec) -> Option<Vec<String>> {
    let (players, opening) = (&spec.games.as_ref()?.players, spec.board().ok()?);
    let files = |player: &Contestant| Some(player.search.as_ref()?.for_move(&opening, &limits(player)).setup().files());
    Some(Vec::from_iter(BTreeSet::from_iter(players.iter().filter_map(files).flatten())))
}

/// The job as a calculation that plays its games.
pub(crate) fn load(catalog: &Catalog, spec: &JobSpec, request: &GamesRequest) -> Result<Arc<dyn Problem>, String> {
    let (opening, games, most_moves) = (spec.board()?, request.games, request.most_moves);
    let mut players: [Contestant; 2] = request.players.clone().try_into().map_err(|_| "a game has two players")?;
    if !(1..=2).contains(&games) || !(1..=MAX_MOVES).contains(&most_moves) {
        return Err(format!("a job plays 1 or 2 games, of 1 to {MAX_MOVES} moves at most"));
    } else if spec.limits() != Limits::default() || !spec.engine.is_empty() || spec.calculation.is_some() {
        return Err("a job that plays games has no limit, engine or calculation of its own".into());
    }
    for player in &mut players {
        player.search.get_or_insert_default().file_digests.clone_from(&spec.file_digests);
        check(catalog, player, &opening)?;
    }
    let catalog = catalog.clone();
    let (limits, margin) = (players.each_ref().map(limits), Duration::from_micros(request.margin_us));
    let terms = Terms { limits, margin, most_moves, adjudicates: request.adjudicate };
    let simulation = request.simulation.clone();
    Ok(Calculated::of(format!("games from {}", opening.fen()), move |host| {
        let [first, second] =
            players.each_ref().map(|player| Side { catalog: &catalog, player, simulation: simulation.as_ref() });
        let played = spar((&opening, games as usize), [&first, &second], &terms, host);
        Ok(serde_json::json!({ "games": played?, "simulated": simulation.is_some() }).to_string())
    }))
}

fn limits(player: &Contestant) -> Limits {
    let increment = Duration::from_micros(player.increment_us);
    let clock = player.clock_us.map(|left| Clock { left: Duration::from_micros(left), increment, moves: None });
    Limits { clock, ..player.search.as_ref().map(JobSpec::limits).unwrap_or_default() }
}

fn check(catalog: &Catalog, player: &Contestant, opening: &Board) -> Result<(), String> {
    let search = player.search.clone().unwrap_or_default();
    if search.games.is_some() || search.calculation.is_some() || !search.engine.is_empty() {
        Err("a player's search can have no games, engine or calculation".into())
    } else if limits(player) == Limits::default() {
        Err("a player needs a depth, a time, a number of nodes or a clock".into())
    } else if player.table_bytes > MAX_TABLE_BYTES {
        Err(format!("a player's table on a worker is at most {} MiB", MAX_TABLE_BYTES >> 20))
    } else if u64::from(player.workers) * u64::from(player.threads.max(1)) > MOST_SIMULATED_CORES as u64 {
        Err(format!("a simulated player has at most {MOST_SIMULATED_CORES} cores"))
    } else {
        catalog.load(&search.for_move(opening, &limits(player))).map(drop)
    }
}

/// One side of the games, on the simulator's clock if there is a simulation.
struct Side<'a> {
    catalog: &'a Catalog,
    player: &'a Contestant,
    simulation: Option<&'a Simulation>,
}

impl Sparrer for Side<'_> {
    fn search(&self, game: u64, board: &Board, limits: &Limits) -> Result<Arc<dyn Problem>, String> {
        let search = self.player.search.clone().unwrap_or_default();
        self.catalog.load(&JobSpec { salt: search.salt.wrapping_add(game), ..search }.for_move(board, limits))
    }

    fn resources(&self) -> (u64, Duration) {
        (self.player.table_bytes, Duration::from_micros(self.player.overhead_us))
    }

    fn player(&self, table_bytes: u64) -> Result<Option<Box<dyn Player>>, String> {
        let Some(simulation) = self.simulation else { return Ok(None) };
        // Smaller tables would play other moves, and a simulation is the same on every machine.
        if table_bytes < self.player.table_bytes {
            return Err("the simulated players' tables do not fit in this worker's memory".into());
        }
        self.catalog.simulator.ok_or("this worker's program has no simulator")?(
            &self.catalog.shelf,
            self.player,
            simulation,
        )
        .map(Some)
    }
}
