//! Reading a job's specification.

use std::sync::Arc;
use std::time::Duration;

use plygrid_catalog::{Calculation, Setup, TableUse};
use plygrid_game::{Depth, MAX_DEPTH, MoveStyle};
use plygrid_search::Problem;

use crate::{
    JobSpec, Latency, MoveNotation, Player, Scheduler, SelfPlayRequest, StoreMode, Traffic, ValueRequest, job_spec,
};

/// The longest delay that a job may inject.
pub const MAX_LATENCY: Duration = Duration::from_secs(10);

const MAX_KEY_BYTES: usize = 200;
const MAX_NAME_BYTES: usize = 200;
const DEFAULT_BLOCKING_DEPTH: Depth = 9;

impl JobSpec {
    /// Checks every field, and builds the problem. The error is for the user.
    pub fn load(&self) -> Result<Arc<dyn Problem>, String> {
        for depth in [self.depth(), self.blocking_depth] {
            if depth > u32::from(MAX_DEPTH) {
                return Err(format!("depth {depth} is beyond the limit of {MAX_DEPTH}"));
            }
        }
        StoreMode::try_from(self.store).map_err(|_| format!("unknown store mode {}", self.store))?;
        Scheduler::try_from(self.scheduler).map_err(|_| format!("unknown scheduler {}", self.scheduler))?;
        MoveNotation::try_from(self.notation).map_err(|_| format!("unknown notation {}", self.notation))?;
        if self.key.len() > MAX_KEY_BYTES {
            return Err(format!("the key is {} bytes long; the limit is {MAX_KEY_BYTES}", self.key.len()));
        }
        if self.name.len() > MAX_NAME_BYTES || self.name.contains(char::is_control) {
            return Err(format!("a job's name is at most {MAX_NAME_BYTES} bytes of plain text"));
        }
        if self.priority > 100 || !(0.0..=1.0).contains(&self.audit) {
            return Err(format!(
                "the priority ({}) must be 1 to 100, and the audit ({}) 0 to 1",
                self.priority, self.audit
            ));
        }
        self.latency.as_ref().map_or(Ok(()), Latency::check)?;
        if let Some(first) = self.first.filter(|&first| Player::try_from(first).is_err()) {
            return Err(format!("unknown player {first}"));
        }
        if let Some(games) = &self.games {
            return self.load_games(games);
        }
        self.for_engine(self.for_analysis(plygrid_catalog::load(&self.setup()).map_err(|error| error.to_string())?)?)
    }

    /// The fields that state the problem.
    pub fn setup(&self) -> Setup<'_> {
        let JobSpec { position, moves, eval, draw_rules, .. } = self;
        let first = self.first.map(|_| self.first().into());
        let calculation = self.calculation.as_ref().map(|calculation| match calculation {
            job_spec::Calculation::Value(ValueRequest { compared_with, thermograph, memory_bytes }) => {
                Calculation::Value { compared_with, thermograph: *thermograph, memory_bytes: *memory_bytes }
            }
            &job_spec::Calculation::SelfPlay(SelfPlayRequest { seed, games, nodes }) => {
                Calculation::SelfPlay { seed, games, nodes }
            }
            job_spec::Calculation::Octal(octal) => Calculation::Octal { heaps: octal.heaps },
            job_spec::Calculation::Table(_) => Calculation::Table,
            job_spec::Calculation::Oracle(oracle) => {
                Calculation::Oracle { counters: oracle.counters, share: (oracle.share, oracle.shares) }
            }
        });
        let has_limit = self.depth.is_some() || self.time_us.is_some() || self.nodes.is_some();
        let is_exact = self.exact || self.audit > 0.0;
        Setup {
            position,
            moves,
            eval,
            draw_rules,
            first,
            calculation,
            rules: &self.rules,
            enumerate: self.enumerate,
            misere: self.misere,
            all_moves: self.all_moves,
            salt: self.salt,
            tables: TableUse { pieces: if is_exact { 0 } else { self.tables }, time_limit: self.time_limit() },
            selective: has_limit && !is_exact,
            without: &self.without,
            weights: &self.weights,
        }
    }

    /// The files that the job needs. Its client supplies them, and its workers fetch them, from shelf to shelf.
    pub fn files(&self) -> Vec<String> {
        self.files_of_players().unwrap_or_else(|| self.setup().files())
    }

    /// The depth limit.
    pub fn depth_limit(&self) -> Option<Depth> {
        self.depth.map(|depth| depth.min(u32::from(MAX_DEPTH)) as Depth)
    }

    /// The priority of a job that names none.
    pub const DEFAULT_PRIORITY: u32 = 10;

    /// The priority, from 1 to 100.
    pub fn weight(&self) -> u32 {
        if self.priority == 0 { JobSpec::DEFAULT_PRIORITY } else { self.priority }
    }

    /// The time limit.
    pub fn time_limit(&self) -> Option<Duration> {
        self.time_us.map(Duration::from_micros)
    }

    /// Whether the time or the nodes have run out.
    pub fn is_spent(&self, elapsed: Duration, nodes: u64) -> bool {
        self.time_limit().is_some_and(|limit| elapsed >= limit) || self.nodes.is_some_and(|limit| nodes >= limit)
    }

    /// The least depth at which a search waits for the store, if it ever does.
    pub fn blocks_from(&self) -> Option<Depth> {
        let depth = if self.blocking_depth == 0 { DEFAULT_BLOCKING_DEPTH } else { self.blocking_depth as Depth };
        (self.store() == StoreMode::Blocking).then_some(depth)
    }

    /// How to spell moves.
    pub fn move_style(&self) -> MoveStyle {
        match self.notation() {
            MoveNotation::Standard => MoveStyle::Standard,
            MoveNotation::Hub => MoveStyle::Hub,
        }
    }
}

impl Latency {
    /// Checks the limits. The error is for the user.
    pub fn check(&self) -> Result<(), String> {
        Traffic::try_from(self.on).map_err(|_| format!("unknown kind of traffic {}", self.on))?;
        if Duration::from_micros(self.delay_us) > MAX_LATENCY {
            return Err(format!("a latency of {}us is beyond the limit of {MAX_LATENCY:?}", self.delay_us));
        }
        if self.jitter_us > self.delay_us {
            return Err(format!("the jitter ({}us) is larger than the latency ({}us)", self.jitter_us, self.delay_us));
        }
        Ok(())
    }

    /// The mean delay of one kind of traffic.
    pub fn delay_for(&self, traffic: Traffic) -> Duration {
        Duration::from_micros(if [Traffic::Both, traffic].contains(&self.on()) { self.delay_us } else { 0 })
    }
}
