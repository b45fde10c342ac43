//! Jobs that choose a move, and jobs that play whole games between two settings.

use std::collections::BTreeSet;
use std::time::Duration;

use plygrid_files::Shelf;
use plygrid_play::{Board, Player, Sparrer, Terms, Thought, spar};
use plygrid_proto::{Contestant, Games, GamesRequest, Job, JobSpec, Simulation};
use plygrid_protocols::{Clock, Limits};
use plygrid_search::{Calculated, SetupError};

use crate::request::{Loaded, Request};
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

/// One calculation, which plays one or two games between two settings.
pub(crate) struct Match {
    opening: Board,
    games: usize,
    players: [Contestant; 2],
    terms: Terms,
    simulation: Option<Simulation>,
}

fn require(is_sound: bool, cause: impl ToString) -> Result<(), SetupError> {
    SetupError::unless(is_sound, "games", cause)
}

impl Match {
    pub(crate) fn parse(spec: &JobSpec, request: &GamesRequest) -> Result<Match, SetupError> {
        let GamesRequest { players, games, margin_us, most_moves, adjudicate, simulation } = request.clone();
        let mut players =
            <[Contestant; 2]>::try_from(players).map_err(|_| SetupError::new("games", "a game has two players"))?;
        let is_short = (1..=2).contains(&games) && (1..=MAX_MOVES).contains(&most_moves);
        require(is_short, format_args!("a job plays 1 or 2 games, of 1 to {MAX_MOVES} moves at most"))?;
        require(!spec.has_limit(), "a job that plays games has no limit of its own")?;
        for player in &mut players {
            player.search.get_or_insert_default().file_digests.clone_from(&spec.file_digests);
            check(player)?;
        }
        let margin = Duration::from_micros(margin_us);
        let terms = Terms { limits: players.each_ref().map(limits), margin, most_moves, adjudicates: adjudicate };
        Ok(Match { opening: spec.board()?, games: games as usize, players, terms, simulation })
    }

    /// Each player's search of the opening.
    fn searches(&self) -> impl Iterator<Item = JobSpec> {
        self.players.iter().filter_map(|player| Some(player.search.as_ref()?.for_move(&self.opening, &limits(player))))
    }

    pub(crate) fn files(&self) -> Vec<String> {
        Vec::from_iter(BTreeSet::from_iter(self.searches().flat_map(|search| search.setup().files())))
    }

    pub(crate) fn load(self, catalog: Catalog) -> Loaded {
        for search in self.searches() {
            catalog.load(&search)?;
        }
        Ok(Calculated::of(format!("games from {}", self.opening.fen()), move |host| {
            let simulation = self.simulation.as_ref();
            let [first, second] = self.players.each_ref().map(|player| Side { catalog: &catalog, player, simulation });
            let played = spar((&self.opening, self.games), [&first, &second], &self.terms, host)?;
            Ok(serde_json::json!({ "games": played, "simulated": simulation.is_some() }).to_string())
        }))
    }
}

fn limits(player: &Contestant) -> Limits {
    let increment = Duration::from_micros(player.increment_us);
    let clock = player.clock_us.map(|left| Clock { left: Duration::from_micros(left), increment, moves: None });
    Limits { clock, ..player.search.as_ref().map(JobSpec::limits).unwrap_or_default() }
}

fn check(player: &Contestant) -> Result<(), SetupError> {
    let is_plain =
        |search: &JobSpec| matches!(Request::parse(search), Ok(Request::Problem(setup)) if setup.calculation.is_none());
    player.search.iter().try_for_each(JobSpec::check)?;
    require(player.search.as_ref().is_none_or(is_plain), "a player's search can have no games, engine or calculation")?;
    require(limits(player) != Limits::default(), "a player needs a depth, a time, a number of nodes or a clock")?;
    let cause = format_args!("a player's table on a worker is at most {} MiB", MAX_TABLE_BYTES >> 20);
    require(player.table_bytes <= MAX_TABLE_BYTES, cause)?;
    let cores = u64::from(player.workers) * u64::from(player.threads.max(1));
    require(
        cores <= MOST_SIMULATED_CORES as u64,
        format_args!("a simulated player has at most {MOST_SIMULATED_CORES} cores"),
    )
}

/// One side of the games, on the simulator's clock if there is a simulation.
struct Side<'a> {
    catalog: &'a Catalog,
    player: &'a Contestant,
    simulation: Option<&'a Simulation>,
}

impl Sparrer for Side<'_> {
    fn search(&self, game: u64, board: &Board, limits: &Limits) -> Loaded {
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
