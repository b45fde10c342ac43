//! Our player: threads with a table that lasts, and perhaps a cluster behind them.

use std::time::{Duration, Instant};

use plygrid_draughts::Variant;
use plygrid_game::{MoveStyle, Side};
use plygrid_jobs::{Load, UseTables};
use plygrid_memory::Claim;
use plygrid_play::{Board, Listener, Player, Poll, Reply, SCOUTING_TABLE_BYTES, Thinking, Thought};
use plygrid_proto::{Credentials, JobSpec};
use plygrid_protocols::{Fault, Limits};
use plygrid_run::{EmbeddedPlan, Files, RunError, fresh_salt};
use plygrid_search::{Mates, Memory};

use super::OwnBook;
use super::backing::Backing;

/// How a player searches.
#[derive(Clone)]
pub struct Settings {
    /// All but the position and the limits.
    pub search: JobSpec,
    /// Its own limits.
    pub limits: Limits,
    /// With more than one, it has an embedded cluster.
    pub workers: usize,
    /// Its own, or those of each embedded worker.
    pub threads: usize,
    /// For all workers together.
    pub table_bytes: u64,
    /// Kept back from a clock, for a move's way to its arbiter.
    pub overhead: Duration,
    /// A running coordinator to use instead.
    pub cluster: Option<String>,
    /// What to show it.
    pub credentials: Credentials,
    /// Its opening book, if it has one.
    pub book: OwnBook,
    /// Its endgame tables and weights.
    pub files: Files,
}

impl Default for Settings {
    fn default() -> Settings {
        let (search, limits, cluster, credentials, book, files) = Default::default();
        let overhead = Duration::from_millis(30);
        Settings {
            search,
            limits,
            workers: 1,
            threads: 1,
            table_bytes: 64 << 20,
            overhead,
            cluster,
            credentials,
            book,
            files,
        }
    }
}

impl Settings {
    /// Whether it searches on one thread.
    pub fn is_sequential(&self) -> bool {
        self.cluster.is_none() && self.workers * self.threads == 1 && self.search.grain == 0
    }

    /// Only a selective search can use the player's own threads, and only a cluster has latency.
    fn needs_embedded_cluster(&self) -> bool {
        let suits_own_threads = self.threads == 1 || (!self.search.exact && self.search.latency.is_none());
        self.cluster.is_none() && (self.workers > 1 || self.search.grain > 0 || !suits_own_threads)
    }

    /// Refuses settings that cannot search this position.
    pub fn check(&self, board: &Board) -> Result<(), RunError> {
        self.files.load(&self.search.for_move(board, &self.limits)).map(drop)
    }

    /// The limits that someone else gives, tightened by its own.
    pub(super) fn restrict(&self, given: Limits) -> Limits {
        let own = self.limits;
        Limits {
            depth: given.depth.into_iter().chain(own.depth).min(),
            nodes: given.nodes.into_iter().chain(own.nodes).min(),
            move_time: given.move_time.into_iter().chain(own.move_time).min(),
            clock: given.clock,
        }
    }
}

/// The most pieces, up to `most`, for which there is every endgame table of a variant.
pub fn built_tables(variant: Variant, most: u32, files: &Files) -> u32 {
    let start = JobSpec { position: variant.qualify("start"), ..JobSpec::default() };
    start.with_tables(most, &files.shelf()).tables()
}

pub(super) struct Thinker {
    pub(super) search: JobSpec,
    pub(super) overhead: Duration,
    pub(super) book: OwnBook,
    /// By variant, since a client may change it.
    tables: [u32; Variant::ALL.len()],
    files: Files,
    memory: Memory,
    backing: Option<Backing>,
    _claim: Claim,
}

impl Thinker {
    /// Does all that takes time, so that no move has to.
    pub(super) fn new(settings: &Settings) -> Result<Thinker, RunError> {
        let Settings { workers, threads, table_bytes, overhead, .. } = *settings;
        let files = settings.files.clone();
        let mut claim = Claim::lasting();
        let refuse = |shortage| RunError::Failed(format!("a player's table does not fit: {shortage}"));
        claim.cover(usize::try_from(table_bytes).unwrap_or(usize::MAX)).map_err(refuse)?;
        let (backing, mut memory);
        if settings.needs_embedded_cluster() {
            backing = Some(Backing::embedded(EmbeddedPlan::new(workers, threads, table_bytes), &files)?);
            // With a latency, it may search whole moves itself.
            let own_bytes = if settings.search.latency.is_some() { table_bytes } else { SCOUTING_TABLE_BYTES };
            memory = Memory::new(own_bytes).map_err(RunError::failed)?;
        } else {
            let remote = |url: &String| Backing::remote(url, &settings.credentials, &files, threads);
            backing = settings.cluster.as_ref().map(remote).transpose()?;
            memory = Memory::new(table_bytes).map_err(RunError::failed)?;
            memory.mates = (threads > 1).then(|| Mates::new(threads - 1)).transpose().map_err(RunError::failed)?;
        }
        let tables = Variant::ALL.map(|variant| built_tables(variant, settings.search.tables(), &files));
        let (search, book) = (settings.search.clone(), settings.book.clone());
        Ok(Thinker { search, overhead, book, tables, files, memory, backing, _claim: claim })
    }

    /// Whether its cluster, if it has one, answers and has more threads than it has itself.
    pub(super) fn is_whole(&self) -> bool {
        self.backing.as_ref().is_none_or(|backing| backing.round_trip(&self.search).is_some())
    }

    /// Forgets its searches, at no cost.
    pub(super) fn forget(&mut self) {
        self.search.salt = fresh_salt();
        self.memory.forget_ordering();
    }

    /// Chooses a move in a position that has one.
    pub(super) fn think(
        &mut self,
        board: &Board,
        limits: Limits,
        started: Instant,
        listener: &mut dyn Listener,
    ) -> Result<Thought, RunError> {
        let Some(chosen) = self.book.choose(board) else { return self.analyse(board, limits, started, listener) };
        let line = vec![board.spell(chosen.played, MoveStyle::Hub)];
        Ok(Thought { depth: chosen.depth, score: chosen.score, line, elapsed: started.elapsed(), ..Thought::default() })
    }

    /// The same without its book.
    pub(super) fn analyse(
        &mut self,
        board: &Board,
        limits: Limits,
        started: Instant,
        listener: &mut dyn Listener,
    ) -> Result<Thought, RunError> {
        let spec =
            JobSpec { tables: Some(self.tables[board.variant() as usize]), ..self.search.for_move(board, &limits) };
        let problem = self.files.load(&spec)?;
        let mut thinking = Thinking::new(board, limits, (started, self.overhead), listener);
        if let Some(backing) = &self.backing
            && let Some(round_trip) = backing.round_trip(&spec)
            && thinking.scout(&problem, &mut self.memory, limits.depth, round_trip).map_err(RunError::failed)?
            && backing.consult(&spec, &limits, &mut thinking)
        {
            return thinking.conclude().map_err(RunError::failed);
        }
        thinking.search(&problem, &mut self.memory, limits.depth).map_err(RunError::failed)?;
        thinking.conclude().map_err(RunError::failed)
    }
}

impl Player for Thinker {
    fn begin(&mut self, _: &Board, _: Side, _: Poll) -> Result<(), Fault> {
        self.forget();
        Ok(())
    }

    fn choose(&mut self, board: &Board, limits: &Limits, _: Option<Duration>, mut poll: Poll) -> Result<Reply, Fault> {
        self.think(board, *limits, Instant::now(), &mut poll)
            .map(Reply::from)
            .map_err(|error| Fault::Broken(error.to_string()))
    }
}
