//! The speedup experiment: every setting on every position, from cold stores, checked against the sequential value.

pub(crate) mod baseline;
mod figures;
mod measure;
mod notebook;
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

use plygrid_proto::{Credentials, JobSpec, Scheduler, StoreMode, Traffic};

use crate::sim::Profile;
pub use results::{Curve, Results, Run, Sequential};
pub use study::Study;
use trial::{Measurement, Setting, Trial};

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
    Sim(Profile),
}

impl Mode {
    /// The label that every figure carries.
    pub fn name(&self) -> &'static str {
        match self {
            Mode::Real | Mode::Cluster(..) => "real",
            Mode::Paced => "paced",
            Mode::Sim(_) => "sim",
        }
    }
}

/// What to measure. A [`Study`] adds the machines.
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
    /// `adaptive` and `static`. Any others are in the template's `policy`: use [`Sweep::with_schedulers`].
    pub schedulers: Vec<Scheduler>,
    /// How often each run is made.
    pub repeats: u32,
    /// Each worker's table. With `None` it is 256 MiB for each thread, or in the simulator as much of that as a run can use.
    pub table_bytes: Option<u64>,
    /// The sequential search's table. With 0 it is sized for each search.
    pub baseline_table_bytes: u64,
    /// Whether to run one worker too, to report speedup against it.
    pub with_one_worker: bool,
    /// The `plygrid` binary, for the processes that the lab starts.
    pub program: PathBuf,
    /// This machine's cores.
    pub cores: usize,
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
    /// [`Study::run`], on workers of one core each.
    pub fn run(
        &self,
        folder: &std::path::Path,
        resume: bool,
        interrupt: &plygrid_run::Interrupt,
        mut progress: impl FnMut(SweepProgress),
    ) -> Result<Results, plygrid_run::RunError> {
        Study::from(self.clone()).run(folder, resume, interrupt, |state, _| progress(state))
    }

    /// A simulated sweep of exact searches at one depth, on 2 to 16 workers at 100 µs. Change any field before it runs.
    pub fn simulated(positions: Vec<String>, depth: u32) -> Sweep {
        Sweep {
            mode: Mode::Sim(Profile::default()),
            positions,
            template: JobSpec { eval: "placement".into(), exact: true, ..JobSpec::default() },
            workers: vec![2, 4, 8, 16],
            latencies_us: vec![100],
            jitter: 0.0,
            latency_on: Traffic::Both,
            depths: vec![depth],
            stores: vec![StoreMode::Replicated],
            schedulers: vec![Scheduler::Adaptive],
            repeats: 1,
            table_bytes: None,
            baseline_table_bytes: 0,
            with_one_worker: true,
            program: std::env::current_exe().unwrap_or_default(),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
        }
    }

    /// The sweep over these schedulers, built in or registered.
    pub fn with_schedulers<'a>(mut self, names: impl IntoIterator<Item = &'a str>) -> Sweep {
        let chosen = names.into_iter().map(|name| JobSpec::default().with_scheduler(name));
        let (built_in, added): (Vec<_>, Vec<_>) = chosen.partition(|spec| spec.policy.is_empty());
        self.schedulers = built_in.iter().map(JobSpec::scheduler).collect();
        self.template.policy = Vec::from_iter(added.into_iter().map(|spec| spec.policy)).join(",");
        self
    }

    /// Each scheduler's number in a [`Setting`], and its name if that number is not a [`Scheduler`].
    fn numbered_schedulers(&self) -> impl Iterator<Item = (i32, &str)> {
        let added = (1..).map(|number: i32| -number).zip(self.template.policy.split_terminator(','));
        self.schedulers.iter().map(|&scheduler| (scheduler.into(), "")).chain(added)
    }

    fn policy(&self, setting: Setting) -> &str {
        self.numbered_schedulers().find(|&(number, _)| number == setting.scheduler).map_or("", |(_, name)| name)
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
