//! The speedup experiment: every setting on every position, from cold stores, checked against the sequential value.

pub(crate) mod baseline;
mod check;
mod comparison;
mod factors;
mod figures;
mod hosts;
mod measure;
mod memory;
mod notebook;
mod plan;
mod processes;
mod report;
mod results;
mod statistics;
mod study;
mod summary;
mod tables;
mod trial;
mod warnings;

use std::path::PathBuf;

use plygrid_proto::{Credentials, JobSpec, StoreMode, Traffic};

use crate::sim::{Layout, Profile};
pub use comparison::{Against, compare};
pub use hosts::{Machine, Worker};
pub use results::{Curve, Results, Run, Sequential};
pub use study::Study;
use trial::{Measurement, Setting, Trial};

const DEFAULT_SCHEDULER: &str = "adaptive";

/// How a run's time is obtained.
#[derive(Clone, Debug)]
pub enum Mode {
    /// By the wall clock, on processes that the lab starts.
    Real,
    /// By the wall clock, on the first workers of the cluster at this URL.
    Cluster(String, Credentials),
    /// On processes that are each held to a fraction of a core.
    Paced,
    /// By the simulator's clock.
    Sim,
}

impl Mode {
    /// The label that every figure carries.
    pub fn name(&self) -> &'static str {
        match self {
            Mode::Real | Mode::Cluster(..) => "real",
            Mode::Paced => "paced",
            Mode::Sim => "sim",
        }
    }
}

/// What to measure, and on which machines.
#[derive(Clone, Debug)]
pub struct Sweep {
    /// How.
    pub mode: Mode,
    /// The positions, over which times are summed.
    pub positions: Vec<String>,
    /// The evaluation, the draw rules, the blocking depth and whether the search is exact.
    pub template: JobSpec,
    /// Numbers of workers.
    pub workers: Vec<usize>,
    /// Numbers of cores for each worker. With none, it has one, or on a running cluster what it has.
    pub threads: Vec<usize>,
    /// Speeds of the simulated links, in bits a second. With none, they are the profile's.
    pub bandwidths: Vec<u64>,
    /// How the simulated workers differ.
    pub layout: Layout,
    /// The costs of a simulated or paced run.
    pub profile: Profile,
    /// One-way delays per hop.
    pub latencies_us: Vec<u64>,
    /// The jitter, as a share of each delay.
    pub jitter: f64,
    /// The traffic that is delayed.
    pub latency_on: Traffic,
    /// Search depths, or just 0 for games that are solved to their end.
    pub depths: Vec<u32>,
    /// Store modes.
    pub stores: Vec<StoreMode>,
    /// The names of schedulers, built in or registered.
    pub schedulers: Vec<&'static str>,
    /// How often each run is made.
    pub repeats: u32,
    /// Each worker's table. With `None` it is 256 MiB for each thread, or in the simulator as much of that as a run can use.
    pub table_bytes: Option<u64>,
    /// The sequential search's table. With 0 it is sized for each search.
    pub baseline_table_bytes: u64,
    /// The most that it may be sized to.
    pub most_baseline_bytes: u64,
    /// Whether to run one worker too, to report speedup against it.
    pub with_one_worker: bool,
    /// The `plygrid` binary, for the processes that the lab starts.
    pub program: PathBuf,
    /// This machine's cores.
    pub cores: usize,
    /// Where to write a trace of the first position's runs.
    pub trace: Option<PathBuf>,
    /// The command that repeats it, for its report.
    pub command: String,
    /// The seed of its positions, if they are random.
    pub seed: Option<u64>,
    /// The seed of the order in which its runs are made.
    pub order_seed: u64,
    /// What its program was built from, for its report.
    pub commit: Option<&'static str>,
}

/// How far a sweep has come.
#[derive(Clone, Copy, Debug)]
pub struct SweepProgress {
    /// Runs that were kept from an earlier, interrupted sweep.
    pub reused: usize,
    /// Runs made by this one.
    pub made: usize,
    /// Runs in all.
    pub total: usize,
}

impl Sweep {
    /// A simulated sweep of exact searches at one depth, on 2 to 16 workers at 100 µs. Change any field before it runs.
    pub fn simulated(positions: Vec<String>, depth: u32) -> Sweep {
        Sweep {
            mode: Mode::Sim,
            positions,
            template: JobSpec { eval: "placement".into(), exact: true, ..JobSpec::default() },
            workers: vec![2, 4, 8, 16],
            threads: Vec::new(),
            bandwidths: Vec::new(),
            layout: Layout::default(),
            profile: Profile::default(),
            latencies_us: vec![100],
            jitter: 0.0,
            latency_on: Traffic::Both,
            depths: vec![depth],
            stores: vec![StoreMode::Replicated],
            schedulers: vec![DEFAULT_SCHEDULER],
            repeats: 1,
            table_bytes: None,
            baseline_table_bytes: 0,
            most_baseline_bytes: baseline::LARGEST_TABLE_BYTES,
            with_one_worker: true,
            program: std::env::current_exe().unwrap_or_default(),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            trace: None,
            command: String::new(),
            seed: None,
            order_seed: 1,
            commit: None,
        }
    }
}

/// `depth 16`, or what stands for it in a sweep of games that are solved to their end.
pub fn depth_name(depth: u32) -> String {
    if depth == 0 { "full depth".into() } else { format!("depth {depth}") }
}

/// `100 µs` or `1.5 ms`.
pub fn latency_name(micros: u64) -> String {
    if micros >= 1000 { format!("{} ms", micros as f64 / 1e3) } else { format!("{micros} µs") }
}

/// `100 Mbit/s` or `10 Gbit/s`.
pub fn bandwidth_name(bits_per_second: u64) -> String {
    let (unit, name) = if bits_per_second >= 1_000_000_000 { (1e9, "G") } else { (1e6, "M") };
    format!("{} {name}bit/s", bits_per_second as f64 / unit)
}
