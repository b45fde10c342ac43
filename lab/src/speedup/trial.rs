//! One run of a sweep, and what it measured, as `runs.jsonl` has them.

use plygrid_proto::{StoreMode, TracedTask};
use serde::{Deserialize, Serialize};

/// One way of running a position. No workers means the sequential baseline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) struct Setting {
    pub(super) depth: u32,
    pub(super) scheduler: &'static str,
    pub(super) store: i32,
    /// In bits a second, or 0 for what the machines have.
    pub(super) bandwidth: u64,
    pub(super) latency_us: u64,
    /// Of each worker, or 0 for one, or for what a running cluster has.
    pub(super) threads: usize,
    pub(super) workers: usize,
}

impl Setting {
    pub(super) fn baseline(depth: u32) -> Setting {
        Setting { depth, scheduler: "sequential", store: StoreMode::Off.into(), ..Setting::default() }
    }

    /// Those that the lab gives it.
    pub(super) fn cores(self) -> usize {
        self.workers * self.threads.max(1)
    }

    /// The same on one worker of the usual size.
    pub(super) fn on_one_worker(self) -> Setting {
        Setting { workers: 1, threads: 0, ..self }
    }

    pub(super) fn store_name(self) -> &'static str {
        match StoreMode::try_from(self.store).unwrap_or_default() {
            StoreMode::Replicated => "replicated",
            StoreMode::Blocking => "blocking",
            StoreMode::Off => "off",
        }
    }
}

/// One run to be made.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) struct Trial {
    pub(super) position: String,
    pub(super) repeat: u32,
    #[serde(flatten)]
    pub(super) setting: Setting,
}

/// What a run measured.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Measurement {
    pub(super) score: i32,
    pub(super) nodes: u64,
    pub(super) seconds: f64,
    /// Workers' time on tasks and messages, and the part of it known to be searching.
    pub(super) busy_seconds: f64,
    pub(super) search_seconds: Option<f64>,
    /// The CPU time that they really had meanwhile.
    pub(super) cpu_seconds: Option<f64>,
    pub(super) critical_path_seconds: Option<f64>,
    pub(super) scheduler_seconds: Option<f64>,
    pub(super) link_seconds: Option<f64>,
    pub(super) tasks: u64,
    pub(super) messages: u64,
    pub(super) hits: u64,
    pub(super) remote_hits: u64,
    pub(super) writes: u64,
    pub(super) shared: u64,
    pub(super) table_bytes: u64,
    /// Each worker's.
    #[serde(default)]
    pub(super) threads: Vec<u32>,
    /// Those that searched any node.
    #[serde(default)]
    pub(super) workers_used: usize,
    /// The workers' mean, without the injected latency.
    pub(super) round_trip_us: Option<f64>,
    pub(super) achieved_latency_us: Option<f64>,
    pub(super) lost_pace: bool,
    /// Each worker's busy stretches, for the first position only.
    pub(super) timeline: Vec<Vec<f32>>,
    #[serde(skip)]
    pub(super) trace: Vec<TracedTask>,
}
