//! The speedup experiment: every setting on every position, from cold stores, checked against the sequential value.

mod measure;
mod notebook;
mod plot;
mod processes;
mod report;
mod summary;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use itertools::iproduct;
use plygrid_proto::{Credentials, JobSpec, Latency, Scheduler, StoreMode, Traffic};
use plygrid_run::{Interrupt, RunError};
use serde::{Deserialize, Serialize};

use crate::sim::Profile;
use notebook::Notebook;
pub use summary::{Baseline, Fit, Run, Summary};

/// The most workers in the simulator, and the most processes that the lab will start.
const MAX_SIMULATED: usize = 1024;
const MAX_STARTED: usize = 256;
const MAX_RUNS: usize = 1_000_000;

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

/// What to measure.
#[derive(Clone, Debug)]
pub struct Sweep {
    /// How.
    pub mode: Mode,
    /// The positions, over which times are summed.
    pub positions: Vec<String>,
    /// The evaluation, the draw rules, the blocking depth and whether the search is exact.
    pub template: JobSpec,
    /// Numbers of one-thread workers.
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
    /// The built-in schedulers. Registered ones are in the template's `policy`: use [`Sweep::with_schedulers`].
    pub schedulers: Vec<Scheduler>,
    /// How often each run is made.
    pub repeats: u32,
    /// Each worker's table. With `None` it is 256 MiB, or in the simulator as much of that as a run can use.
    pub table_bytes: Option<u64>,
    /// The sequential search's table.
    pub baseline_table_bytes: u64,
    /// Whether to run one worker too, to report speedup against it.
    pub with_one_worker: bool,
    /// The `plygrid` binary, for the processes that the lab starts.
    pub program: PathBuf,
    /// This machine's cores.
    pub cores: usize,
}

/// One way of running a position. No workers means the sequential baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Setting {
    depth: u32,
    /// A [`Scheduler`], or from -1 downwards the registered ones.
    scheduler: i32,
    store: i32,
    latency_us: u64,
    workers: usize,
}

impl Setting {
    fn baseline(depth: u32) -> Setting {
        Setting {
            depth,
            scheduler: Scheduler::Sequential.into(),
            store: StoreMode::Off.into(),
            latency_us: 0,
            workers: 0,
        }
    }
}

/// One run to be made.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Trial {
    position: String,
    repeat: u32,
    #[serde(flatten)]
    setting: Setting,
}

/// What a run measured.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Measurement {
    score: i32,
    nodes: u64,
    seconds: f64,
    /// Workers' time on tasks and messages, and the part of it known to be searching.
    busy_seconds: f64,
    search_seconds: Option<f64>,
    scheduler_seconds: Option<f64>,
    link_seconds: Option<f64>,
    tasks: u64,
    messages: u64,
    hits: u64,
    remote_hits: u64,
    writes: u64,
    shared: u64,
    table_bytes: u64,
    achieved_latency_us: Option<f64>,
    lost_pace: bool,
    /// Each worker's busy stretches, for the first position only.
    timeline: Vec<Vec<f32>>,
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
            baseline_table_bytes: 64 << 20,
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

    /// Each scheduler's number in a [`Setting`], and its name if it is a registered one.
    fn numbered_schedulers(&self) -> impl Iterator<Item = (i32, &str)> {
        let added = (1..).map(|number: i32| -number).zip(self.template.policy.split_terminator(','));
        self.schedulers.iter().map(|&scheduler| (scheduler.into(), "")).chain(added)
    }

    fn policy(&self, setting: Setting) -> &str {
        self.numbered_schedulers().find(|&(number, _)| number == setting.scheduler).map_or("", |(_, name)| name)
    }

    fn settings(&self) -> Vec<Setting> {
        let mut workers = self.workers.clone();
        workers.extend(self.with_one_worker.then_some(1));
        let mut settings = Vec::new();
        let schedulers = Vec::from_iter(self.numbered_schedulers().map(|(number, _)| number));
        let axes = iproduct!(&self.depths, schedulers, &self.stores, &self.latencies_us, workers);
        for (&depth, scheduler, &store, &latency_us, workers) in axes {
            settings.push(Setting { depth, scheduler, store: store.into(), latency_us, workers });
        }
        settings.sort();
        settings.dedup();
        settings
    }

    fn spec(&self, Trial { position, repeat, setting }: &Trial) -> JobSpec {
        let jitter_us = (setting.latency_us as f64 * self.jitter) as u64;
        JobSpec {
            position: position.clone(),
            depth: Some(setting.depth),
            scheduler: setting.scheduler.max(0),
            policy: self.policy(*setting).into(),
            store: setting.store,
            latency: Some(Latency { delay_us: setting.latency_us, jitter_us, on: self.latency_on.into() }),
            max_workers: setting.workers.max(1) as u32,
            timeline: *position == self.positions[0] && *repeat == 0,
            ..self.template.clone()
        }
    }

    /// Refuses a sweep that could not be finished, before any run starts.
    fn check(&self) -> Result<(), RunError> {
        let bad = |cause: String| Err(RunError::BadInput(cause));
        let most = if matches!(self.mode, Mode::Real | Mode::Paced) { MAX_STARTED } else { MAX_SIMULATED };
        if let Some(workers) = self.workers.iter().find(|&&workers| workers == 0 || workers > most) {
            return bad(format!("cannot run {workers} workers: {} mode takes 1 to {most}", self.mode.name()));
        }
        for position in &self.positions {
            let problem =
                JobSpec { position: position.clone(), ..self.template.clone() }.load().map_err(RunError::BadInput)?;
            if plygrid_catalog::rules_file(position) != plygrid_catalog::rules_file(&self.positions[0]) {
                return bad(format!("{position} and {} do not have the same rules file", self.positions[0]));
            }
            match (!problem.has_depths(), &self.depths[..]) {
                (true, [0]) => {}
                (true, _) => {
                    return bad(format!("{position} is solved to its end, and cannot share a sweep with depths"));
                }
                (false, depths) if depths.contains(&0) => {
                    return bad(format!("a depth of 0 leaves nothing to measure in {position}"));
                }
                (false, _) => {}
            }
        }
        let runs = self.settings().len() * self.positions.len() * self.repeats as usize;
        if !(1..=MAX_RUNS).contains(&runs) {
            return bad(format!("the sweep has {runs} runs, and must have 1 to {MAX_RUNS}"));
        }
        for setting in self.settings() {
            self.spec(&Trial { position: self.positions[0].clone(), repeat: 0, setting })
                .load()
                .map_err(RunError::BadInput)?;
        }
        measure::check_cluster(self)
    }

    /// What a reader of the results should know.
    pub fn warnings(&self) -> Vec<String> {
        let most = self.workers.iter().max().copied().unwrap_or(0);
        let (cores, is_crowded) = (self.cores, most > self.cores);
        Vec::from_iter(match self.mode {
            Mode::Real if is_crowded => Some(format!(
                "{most} workers outnumber this machine's {cores} cores, so their speedup is understated; try --mode paced or sim"
            )),
            Mode::Cluster(..) if is_crowded => Some(format!(
                "if the cluster runs on this machine, {most} workers outnumber its {cores} cores, and their speedup is understated"
            )),
            _ => None,
        })
    }

    /// Makes the runs that `folder` does not already hold, and writes the results there. After an interrupt, the
    /// summary covers the positions that were finished.
    pub fn run(
        &self,
        folder: &Path,
        resume: bool,
        interrupt: &Interrupt,
        mut progress: impl FnMut(SweepProgress),
    ) -> Result<Summary, RunError> {
        self.run_watched(folder, resume, interrupt, |state, _| progress(state))
    }

    /// The same, where `progress` can also ask for a summary of the positions finished so far.
    pub fn run_watched(
        &self,
        folder: &Path,
        resume: bool,
        interrupt: &Interrupt,
        mut progress: impl FnMut(SweepProgress, &dyn Fn() -> Option<Summary>),
    ) -> Result<Summary, RunError> {
        self.check()?;
        let mut notebook = Notebook::open(folder, self, resume)?;
        // A position's runs stay together, so that a drift in the machine's speed cancels out of its ratios.
        let mut groups: Vec<Vec<Trial>> = Vec::new();
        for (repeat, position) in iproduct!(0..self.repeats, &self.positions) {
            for settings in self.settings().chunk_by(|one, other| one.depth == other.depth) {
                let all = std::iter::once(Setting::baseline(settings[0].depth)).chain(settings.iter().copied());
                groups.push(all.map(|setting| Trial { position: position.clone(), repeat, setting }).collect());
            }
        }
        let total = groups.iter().flatten().count();
        let reused = groups.iter().flatten().filter(|trial| notebook.get(trial).is_some()).count();
        let mut state = SweepProgress { reused, made: 0, total };
        progress(state, &|| Summary::of(self, &notebook));

        let (earlier, next, (sender, results)) = (notebook.measurements(), AtomicUsize::new(0), mpsc::channel());
        // Simulated runs do not disturb each other.
        let threads = if matches!(self.mode, Mode::Sim(_)) { self.cores.min(8) } else { 1 };
        let mut failure = None;
        std::thread::scope(|scope| {
            for sender in vec![sender; threads] {
                let (groups, next, earlier) = (&groups, &next, &earlier);
                scope.spawn(move || {
                    while let Some(group) = groups.get(next.fetch_add(1, Ordering::Relaxed)) {
                        let done = measure::group(self, group, earlier, interrupt, |trial, found| {
                            drop(sender.send(Ok((trial.clone(), found))))
                        });
                        if let Err(error) = done {
                            return drop(sender.send(Err(error)));
                        }
                    }
                });
            }
            for result in results {
                match result.and_then(|(trial, measurement)| notebook.record(trial, measurement)) {
                    Ok(()) => {
                        state.made += 1;
                        progress(state, &|| Summary::of(self, &notebook));
                    }
                    // Ctrl-C also reaches the lab's own processes, whose failure is then no news.
                    Err(_) if interrupt.is_raised() => {}
                    Err(error) => {
                        failure = Some(error);
                        interrupt.raise();
                    }
                }
            }
        });
        failure.map_or(Ok(()), Err)?;
        let summary = Summary::of(self, &notebook).ok_or(RunError::Interrupted)?;
        report::write(folder, self, &summary)?;
        Ok(summary)
    }
}

/// `depth 16`, or what stands for it in a sweep of games that are solved to their end.
pub fn depth_name(depth: u32) -> String {
    if depth == 0 { "full depth".into() } else { format!("depth {depth}") }
}
