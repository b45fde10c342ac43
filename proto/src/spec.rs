//! Reading a job's specification.

use std::time::Duration;

use plygrid_game::{Depth, MAX_DEPTH, MoveStyle};
use plygrid_search::SetupError;

use crate::{JobSpec, Latency, MoveNotation, Player, Scheduler, StoreMode, Traffic};

/// The longest delay that a job may inject.
pub const MAX_LATENCY: Duration = Duration::from_secs(10);

const MAX_KEY_BYTES: usize = 200;
const MAX_NAME_BYTES: usize = 200;
const DEFAULT_BLOCKING_DEPTH: Depth = 9;

fn check_known<Enum: TryFrom<i32>>(field: &'static str, number: i32) -> Result<(), SetupError> {
    SetupError::unless(Enum::try_from(number).is_ok(), field, format_args!("unknown {field} {number}"))
}

impl JobSpec {
    /// Checks the fields that mean the same in every game.
    pub fn check(&self) -> Result<(), SetupError> {
        for (field, depth) in [("depth", self.depth()), ("blocking_depth", self.blocking_depth)] {
            let cause = format_args!("depth {depth} is beyond the limit of {MAX_DEPTH}");
            SetupError::unless(depth <= MAX_DEPTH.into(), field, cause)?;
        }
        check_known::<StoreMode>("store", self.store)?;
        check_known::<Scheduler>("scheduler", self.scheduler)?;
        check_known::<MoveNotation>("notation", self.notation)?;
        check_known::<Player>("first", self.first.unwrap_or_default())?;
        let JobSpec { key, name, priority, audit, .. } = self;
        let cause = format_args!("the key is {} bytes long; the limit is {MAX_KEY_BYTES}", key.len());
        SetupError::unless(key.len() <= MAX_KEY_BYTES, "key", cause)?;
        let cause = format_args!("a job's name is at most {MAX_NAME_BYTES} bytes of plain text");
        SetupError::unless(name.len() <= MAX_NAME_BYTES && !name.contains(char::is_control), "name", cause)?;
        SetupError::unless(*priority <= 100, "priority", format_args!("the priority ({priority}) must be 1 to 100"))?;
        SetupError::unless((0.0..=1.0).contains(audit), "audit", format_args!("the audit ({audit}) must be 0 to 1"))?;
        self.latency.as_ref().map_or(Ok(()), Latency::check)
    }

    /// What its injected latency adds to a task and its answer.
    pub fn injected_round_trip(&self) -> Duration {
        self.latency.unwrap_or_default().round_trip()
    }

    /// The name of the scheduling policy. A sequential search never consults its own.
    pub fn policy_name(&self) -> &str {
        match self.scheduler() {
            _ if !self.policy.is_empty() => &self.policy,
            Scheduler::Adaptive => "adaptive",
            Scheduler::Static | Scheduler::Sequential => "static",
        }
    }

    /// The job with the scheduler of this name, built in or added.
    pub fn with_scheduler(self, name: &str) -> JobSpec {
        match Scheduler::from_str_name(&format!("SCHEDULER_{}", name.to_ascii_uppercase())) {
            Some(built_in) => JobSpec { scheduler: built_in.into(), policy: String::new(), ..self },
            None => JobSpec { scheduler: Scheduler::default().into(), policy: name.into(), ..self },
        }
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

    /// Whether it has a limit of depth, time or nodes.
    pub fn has_limit(&self) -> bool {
        self.depth.is_some() || self.time_us.is_some() || self.nodes.is_some()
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
    /// Checks the limits.
    pub fn check(&self) -> Result<(), SetupError> {
        let Latency { delay_us, jitter_us, on } = *self;
        check_known::<Traffic>("latency_on", on)?;
        let cause = format_args!("a latency of {delay_us}us is beyond the limit of {MAX_LATENCY:?}");
        SetupError::unless(Duration::from_micros(delay_us) <= MAX_LATENCY, "latency", cause)?;
        let cause = format_args!("the jitter ({jitter_us}us) is larger than the latency ({delay_us}us)");
        SetupError::unless(jitter_us <= delay_us, "jitter", cause)
    }

    /// What it adds to a task and its answer.
    pub fn round_trip(&self) -> Duration {
        2 * self.delay_for(Traffic::Tasks)
    }

    /// The mean delay of one kind of traffic.
    pub fn delay_for(&self, traffic: Traffic) -> Duration {
        Duration::from_micros(if [Traffic::Both, traffic].contains(&self.on()) { self.delay_us } else { 0 })
    }
}
