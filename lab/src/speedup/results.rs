//! What a sweep found. `docs/lab.md` defines each field.

use serde::{Deserialize, Serialize};

use super::{Machine, Worker};
use crate::sim::{Layout, Profile};

/// A sweep's results. Figures are totals over the positions, and means over the repeats.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Results {
    /// `real`, `paced` or `sim`.
    pub mode: &'static str,
    /// The command that repeats it, if it came from one.
    pub command: String,
    /// plygrid's.
    pub version: &'static str,
    /// What it was built from, if that is known.
    pub commit: Option<&'static str>,
    /// Where and when it was made.
    pub machine: Machine,
    /// Those of a running cluster.
    pub workers: Vec<Worker>,
    /// The seed of the order of its runs.
    pub order_seed: u64,
    /// The seed of the positions, if they are random.
    pub seed: Option<u64>,
    /// The positions that every setting has finished.
    pub positions: Vec<String>,
    /// Whether that is all of them.
    pub complete: bool,
    /// The sequential search at the greatest depth.
    pub baseline: Sequential,
    /// The sequential search at each depth.
    pub baselines: Vec<Sequential>,
    /// One for each setting.
    pub runs: Vec<Run>,
    /// One for each setting but the numbers of workers and threads.
    pub fits: Vec<Curve>,
    /// The costs that a simulated or paced sweep charged.
    pub profile: Option<Profile>,
    /// How simulated workers differed.
    pub layout: Layout,
    /// What a reader should know.
    pub warnings: Vec<String>,
}

/// The sequential search at one depth.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Sequential {
    pub depth: u32,
    pub nodes: u64,
    pub seconds: f64,
    /// The largest that any position had.
    pub table_bytes: u64,
    pub cpu_seconds: Option<f64>,
    /// The most entries that any position wrote for each slot of its table.
    pub table_load: f64,
}

/// One setting.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[allow(missing_docs)]
pub struct Run {
    pub mode: &'static str,
    pub depth: u32,
    pub scheduler: &'static str,
    pub store: &'static str,
    pub latency_us: u64,
    pub workers: usize,
    pub nodes: u64,
    pub seconds: f64,
    pub speedup: f64,
    pub speedup_over_one_worker: Option<f64>,
    pub node_ratio: f64,
    pub useful_share: f64,
    pub extra_nodes_share: f64,
    pub messages_share: f64,
    pub idle_share: f64,
    pub scheduler_load: Option<f64>,
    pub link_load: Option<f64>,
    pub tasks: u64,
    pub messages: u64,
    pub hits_per_node: f64,
    pub remote_hit_share: f64,
    pub shared_per_node: f64,
    pub achieved_latency_us: Option<f64>,
    pub smallest_table_bytes: u64,
    pub runs_off_pace: usize,
    pub threads: usize,
    pub cores: usize,
    pub bandwidth: Option<u64>,
    pub speedup_low: Option<f64>,
    pub speedup_high: Option<f64>,
    pub efficiency: f64,
    pub least_speedup: f64,
    pub median_speedup: f64,
    pub greatest_speedup: f64,
    pub work_seconds: f64,
    pub critical_path_seconds: Option<f64>,
    pub cpu_seconds: Option<f64>,
    pub starved_share: f64,
    pub workers_used: usize,
    pub round_trip_us: Option<f64>,
    pub total_latency_us: Option<f64>,
    /// Each position's speedup.
    #[serde(skip)]
    pub(super) spread: Vec<f64>,
    #[serde(skip)]
    pub(super) timeline: Vec<Vec<f32>>,
}

/// Speedup as a power of the cores.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Curve {
    pub mode: &'static str,
    pub depth: u32,
    pub scheduler: &'static str,
    pub store: &'static str,
    pub latency_us: u64,
    /// The exponent in speedup = cores^q.
    pub q: f64,
    /// A 95% bootstrap interval over the positions, if there are several.
    pub q_low: Option<f64>,
    pub q_high: Option<f64>,
    /// The same against one worker at the same latency, as the paper measures it.
    pub q_over_one_worker: Option<f64>,
    pub bandwidth: Option<u64>,
    /// In ln speedup = intercept + slope · ln cores, which needs two sizes of cluster.
    pub slope: Option<f64>,
    pub intercept: Option<f64>,
    /// The goodness of that fit, which needs three.
    pub r_squared: Option<f64>,
}

impl Curve {
    /// Whether it was fitted to this run.
    pub fn covers(&self, run: &Run) -> bool {
        (self.depth, self.scheduler, self.store, self.latency_us, self.bandwidth)
            == (run.depth, run.scheduler, run.store, run.latency_us, run.bandwidth)
    }
}
