//! A sweep with its machines: which runs it consists of, and making them.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use itertools::{Itertools, iproduct};
use plygrid_jobs::Load;
use plygrid_proto::{JobSpec, Latency, MAX_THREADS, Scheduler};
use plygrid_run::{Interrupt, RunError, trace};

use super::notebook::Notebook;
use super::{Mode, Results, Setting, Sweep, SweepProgress, Trial};
use super::{bandwidth_name, baseline, depth_name, latency_name, measure, report};
use crate::sim::{Calibration, Layout};

/// The most workers in the simulator, and the most processes that the lab will start.
const MAX_SIMULATED: usize = 1024;
const MAX_STARTED: usize = 256;
const MAX_CORES: usize = 4096;
const MAX_RUNS: usize = 1_000_000;
const LEAST_BANDWIDTH: u64 = 1_000_000;
/// Each needs gigabytes of tables.
const MOST_SIMULATORS: usize = 8;

/// A [`Sweep`], the machines that it runs on, and what its report says of it. Make one with `Study::from(sweep)`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Study {
    /// What to measure.
    pub sweep: Sweep,
    /// Numbers of cores for each worker. With none, it has one, or on a running cluster what it has.
    pub threads: Vec<usize>,
    /// Speeds of the simulated links, in bits a second. With none, they are the profile's.
    pub bandwidths: Vec<u64>,
    /// How the simulated workers differ.
    pub layout: Layout,
    /// The costs of a simulated or paced run.
    pub calibration: Calibration,
    /// The most that the sequential search's table may be sized to.
    pub most_baseline_bytes: u64,
    /// Where to write a trace of the first position's runs.
    pub trace: Option<PathBuf>,
    /// The command that repeats it.
    pub command: String,
    /// The seed of its positions, if they are random.
    pub seed: Option<u64>,
}

impl From<Sweep> for Study {
    fn from(sweep: Sweep) -> Study {
        let calibration =
            if let Mode::Sim(profile) = &sweep.mode { profile.clone().into() } else { Calibration::default() };
        let (threads, bandwidths, layout, trace, command, seed) = Default::default();
        let most_baseline_bytes = baseline::LARGEST_TABLE_BYTES;
        Study { sweep, threads, bandwidths, layout, calibration, most_baseline_bytes, trace, command, seed }
    }
}

impl Study {
    /// The settings that were asked for, in the order of the results.
    pub(super) fn asked(&self) -> Vec<Setting> {
        let sweep = &self.sweep;
        let schedulers = Vec::from_iter(sweep.numbered_schedulers().map(|(number, _)| number));
        let bandwidths = self.bandwidths.iter().copied().pad_using(1, |_| 0);
        let threads = self.threads.iter().map(|&count| if count == 1 { 0 } else { count }).pad_using(1, |_| 0);
        iproduct!(&sweep.depths, schedulers, &sweep.stores, bandwidths, &sweep.latencies_us, threads, &sweep.workers)
            .map(|(&depth, scheduler, &store, bandwidth, &latency_us, threads, &workers)| Setting {
                depth,
                scheduler,
                store: store.into(),
                bandwidth,
                latency_us,
                threads,
                workers,
            })
            // The default scheduler leads, and the others follow as they were asked for.
            .sorted_by_key(|setting| (setting.depth, setting.scheduler < 0, setting.scheduler.abs(), *setting))
            .dedup()
            .collect()
    }

    /// Those, and the ones on one worker that they are compared with.
    pub(super) fn settings(&self) -> Vec<Setting> {
        // One worker shows how much work a selective depth is.
        let needs_lone = self.sweep.with_one_worker || !self.sweep.template.exact;
        let with_lone = |setting: Setting| [Some(setting), needs_lone.then(|| setting.on_one_worker())];
        self.asked().into_iter().flat_map(with_lone).flatten().sorted().dedup().collect()
    }

    pub(super) fn scheduler_name(&self, setting: Setting) -> &'static str {
        let policy = self.sweep.policy(setting).into();
        let spec = JobSpec { scheduler: setting.scheduler, policy, ..JobSpec::default() };
        let name = plygrid_run::scheduler_names().into_iter().find(|&name| name == spec.policy_name());
        name.filter(|_| spec.scheduler() != Scheduler::Sequential).unwrap_or("sequential")
    }

    /// A run in words.
    pub(super) fn describe(&self, Trial { position, repeat, setting }: &Trial) -> String {
        let number = 1 + self.sweep.positions.iter().take_while(|other| *other != position).count();
        let mut parts =
            vec![format!("position {number}"), depth_name(setting.depth), self.scheduler_name(*setting).into()];
        if setting.workers > 0 {
            parts.push(format!("{} worker{}", setting.workers, if setting.workers == 1 { "" } else { "s" }));
            parts.extend((setting.threads > 1).then(|| format!("{} threads each", setting.threads)));
            parts.extend([latency_name(setting.latency_us), format!("store {}", setting.store_name())]);
            parts.extend((setting.bandwidth > 0).then(|| bandwidth_name(setting.bandwidth)));
        }
        parts.extend((*repeat > 0).then(|| format!("repeat {}", repeat + 1)));
        parts.join(", ")
    }

    /// Whether it is one of the runs whose every task is recorded.
    fn is_shown(&self, trial: &Trial) -> bool {
        trial.position == self.sweep.positions[0] && trial.repeat == 0
    }

    pub(super) fn spec(&self, trial: &Trial) -> JobSpec {
        let (sweep, setting) = (&self.sweep, trial.setting);
        let jitter_us = (setting.latency_us as f64 * sweep.jitter) as u64;
        JobSpec {
            name: format!("sweep: {}", self.describe(trial)),
            position: trial.position.clone(),
            depth: Some(setting.depth),
            scheduler: setting.scheduler.max(0),
            policy: sweep.policy(setting).into(),
            store: setting.store,
            latency: Some(Latency { delay_us: setting.latency_us, jitter_us, on: sweep.latency_on.into() }),
            max_workers: setting.workers.max(1) as u32,
            timeline: self.is_shown(trial),
            trace: self.is_shown(trial) && self.trace.is_some(),
            ..sweep.template.clone()
        }
    }

    /// How many runs are made at once. Simulated ones do not disturb each other.
    pub(super) fn runs_at_once(&self) -> usize {
        let fitting = plygrid_memory::room() as u64 / self.named_table_bytes().max(1);
        let simulators = self.sweep.cores.min(fitting as usize).clamp(1, MOST_SIMULATORS);
        if matches!(self.sweep.mode, Mode::Sim(_)) { simulators } else { 1 }
    }

    /// The most that one run takes for tables whose size is named.
    fn named_table_bytes(&self) -> u64 {
        let workers = self.sweep.workers.iter().copied().max().unwrap_or(0);
        self.sweep.table_bytes.unwrap_or(0).saturating_mul(workers as u64).max(self.sweep.baseline_table_bytes)
    }

    /// The error is for the user.
    fn check_machines(&self) -> Result<(), String> {
        let Sweep { mode, workers, .. } = &self.sweep;
        let most = if matches!(mode, Mode::Real | Mode::Paced) { MAX_STARTED } else { MAX_SIMULATED };
        if let Some(workers) = workers.iter().find(|&&workers| workers == 0 || workers > most) {
            return Err(format!("cannot run {workers} workers: {} mode takes 1 to {most}", mode.name()));
        }
        if let Some(threads) = self.threads.iter().find(|&&threads| threads == 0 || threads > MAX_THREADS as usize) {
            return Err(format!("a worker cannot have {threads} threads, only 1 to {MAX_THREADS}"));
        }
        if self.most_cores() > MAX_CORES {
            return Err(format!("workers times threads is {}, and the limit is {MAX_CORES}", self.most_cores()));
        }
        if self.bandwidths.iter().any(|&bandwidth| bandwidth < LEAST_BANDWIDTH) {
            return Err(format!("a link needs at least {}", bandwidth_name(LEAST_BANDWIDTH)));
        }
        if !matches!(mode, Mode::Sim(_)) && (!self.bandwidths.is_empty() || self.layout != Layout::default()) {
            return Err("only the simulator can set bandwidths, speeds and racks".into());
        }
        let needed = self.named_table_bytes();
        let room = plygrid_memory::room() as u64;
        if matches!(mode, Mode::Cluster(..)) && needed > 0 {
            return Err(
                "a sweep cannot change a running cluster's tables; leave out --table and --baseline-table".into()
            );
        }
        if needed > room {
            let [needed, room] = [needed, room].map(|bytes| bytes >> 20);
            return Err(format!(
                "the tables of one run take {needed} MiB, and --memory leaves {room} MiB; use a smaller --table or fewer workers"
            ));
        }
        self.layout.check()
    }

    pub(super) fn most_cores(&self) -> usize {
        self.sweep.workers.iter().max().unwrap_or(&0) * self.threads.iter().max().unwrap_or(&1)
    }

    /// Refuses a sweep that could not be finished, before any run starts.
    fn check(&self) -> Result<(), RunError> {
        let (bad, Sweep { positions, depths, template, .. }) = (|cause| Err(RunError::BadInput(cause)), &self.sweep);
        self.check_machines().map_err(RunError::BadInput)?;
        for position in positions {
            let problem =
                JobSpec { position: position.clone(), ..template.clone() }.load().map_err(RunError::BadInput)?;
            if plygrid_catalog::rules_file(position) != plygrid_catalog::rules_file(&positions[0]) {
                return bad(format!("{position} and {} do not have the same rules file", positions[0]));
            } else if !problem.has_depths() && depths[..] != [0] {
                return bad(format!("{position} is solved to its end, and cannot share a sweep with depths"));
            } else if problem.has_depths() && depths.contains(&0) {
                return bad(format!("a depth of 0 leaves nothing to measure in {position}"));
            }
        }
        let runs = self.settings().len() * positions.len() * self.sweep.repeats as usize;
        if !(1..=MAX_RUNS).contains(&runs) {
            return bad(format!("the sweep has {runs} runs, and must have 1 to {MAX_RUNS}"));
        }
        for setting in self.settings() {
            self.spec(&Trial { position: positions[0].clone(), repeat: 0, setting })
                .load()
                .map_err(RunError::BadInput)?;
        }
        measure::check_cluster(self)
    }

    /// About how long it will take, judged from shallow searches of its positions.
    pub fn estimate(&self, interrupt: &Interrupt) -> Result<Duration, RunError> {
        self.check()?;
        let mut seconds = 0.0;
        for settings in self.settings().chunk_by(|one, other| one.depth == other.depth) {
            let searches: f64 = settings.iter().map(|&setting| measure::relative_time(self, setting)).sum();
            seconds += (1.0 + searches) * baseline::estimate(self, settings[0].depth, interrupt)?;
        }
        Ok(Duration::from_secs_f64(seconds * f64::from(self.sweep.repeats) / self.runs_at_once() as f64))
    }

    /// Each baseline, with the runs that are measured against it. A position's runs stay together, so that a drift in
    /// the machine's speed cancels out of its ratios.
    pub(super) fn groups(&self) -> Vec<Vec<Trial>> {
        let (mut groups, settings) = (Vec::new(), self.settings());
        for (repeat, position) in iproduct!(0..self.sweep.repeats, &self.sweep.positions) {
            for settings in settings.chunk_by(|one, other| one.depth == other.depth) {
                let all = std::iter::once(Setting::baseline(settings[0].depth)).chain(settings.iter().copied());
                groups.push(all.map(|setting| Trial { position: position.clone(), repeat, setting }).collect());
            }
        }
        groups
    }

    /// Makes the runs that `folder` does not already hold, and writes the results there. `progress` can ask for those
    /// of the positions finished so far, which are also what an interrupt leaves.
    pub fn run(
        &self,
        folder: &Path,
        resume: bool,
        interrupt: &Interrupt,
        mut progress: impl FnMut(SweepProgress, &dyn Fn() -> Option<Results>),
    ) -> Result<Results, RunError> {
        self.check()?;
        let (mut notebook, groups) = (Notebook::open(folder, self, resume)?, self.groups());
        let mut earlier = notebook.measurements();
        // The notebook keeps no traces.
        earlier.retain(|trial, _| self.trace.is_none() || !self.is_shown(trial) || trial.setting.workers == 0);
        let reused = groups.iter().flatten().filter(|trial| earlier.contains_key(trial)).count();
        let mut state = SweepProgress { reused, made: 0, total: groups.iter().flatten().count() };
        progress(state, &|| Results::of(self, &notebook));

        let (next, (sender, measured), mut failure) = (AtomicUsize::new(0), mpsc::channel(), None);
        std::thread::scope(|scope| {
            for sender in vec![sender; self.runs_at_once()] {
                let (groups, next, earlier) = (&groups, &next, &earlier);
                scope.spawn(move || {
                    while let Some(group) = groups.get(next.fetch_add(1, Ordering::Relaxed)) {
                        let made = |trial: &Trial, found| drop(sender.send(Ok((trial.clone(), found))));
                        if let Err(error) = measure::group(self, group, earlier, interrupt, made) {
                            return drop(sender.send(Err(error)));
                        }
                    }
                });
            }
            for result in measured {
                match result.and_then(|(trial, measurement)| notebook.record(trial, measurement)) {
                    Ok(()) => {
                        state.made += 1;
                        progress(state, &|| Results::of(self, &notebook));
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
        let results = Results::of(self, &notebook).ok_or(RunError::Interrupted)?;
        report::write(folder, self, &notebook, &results)?;
        self.trace.iter().try_for_each(|path| self.write_trace(path, &notebook))?;
        Ok(results)
    }

    fn write_trace(&self, path: &Path, notebook: &Notebook) -> Result<(), RunError> {
        let shown =
            self.groups().into_iter().flatten().filter(|trial| self.is_shown(trial) && trial.setting.workers > 0);
        let runs = shown.filter_map(|trial| Some((self.describe(&trial), &notebook.get(&trial)?.trace[..])));
        report::save(path, &trace::to_json(runs))
    }
}
