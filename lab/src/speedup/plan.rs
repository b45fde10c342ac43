//! Which runs a sweep consists of, and making them.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use itertools::{Itertools, iproduct};
use plygrid_proto::{JobSpec, Latency};
use plygrid_run::describe::counted;
use plygrid_run::{Interrupt, RunError, trace};

use super::hosts::Hosts;
use super::notebook::Notebook;
use super::{DEFAULT_SCHEDULER, Mode, Results, Setting, Sweep, SweepProgress, Trial};
use super::{bandwidth_name, baseline, depth_name, latency_name, measure, report};

impl Sweep {
    /// The settings that were asked for, in the order of the results.
    pub(super) fn asked(&self) -> Vec<Setting> {
        // The default scheduler leads, and the others follow as they were asked for.
        let rank = |name| [DEFAULT_SCHEDULER].iter().chain(&self.schedulers).position(|&other| other == name);
        let bandwidths = self.bandwidths.iter().copied().pad_using(1, |_| 0);
        let threads = self.threads.iter().map(|&count| if count == 1 { 0 } else { count }).pad_using(1, |_| 0);
        iproduct!(&self.depths, &self.schedulers, &self.stores, bandwidths, &self.latencies_us, threads, &self.workers)
            .map(|(&depth, &scheduler, &store, bandwidth, &latency_us, threads, &workers)| Setting {
                depth,
                scheduler,
                store: store.into(),
                bandwidth,
                latency_us,
                threads,
                workers,
            })
            .sorted_by_key(|setting| (setting.depth, rank(setting.scheduler), *setting))
            .dedup()
            .collect()
    }

    /// Those, and the ones on one worker that they are compared with.
    pub(super) fn settings(&self) -> Vec<Setting> {
        let with_lone = |setting: Setting| [Some(setting), self.with_one_worker.then(|| setting.on_one_worker())];
        self.asked().into_iter().flat_map(with_lone).flatten().sorted().dedup().collect()
    }

    /// A run in words.
    pub(super) fn describe(&self, Trial { position, repeat, setting }: &Trial) -> String {
        let number = 1 + self.positions.iter().take_while(|other| *other != position).count();
        let mut parts = vec![format!("position {number}"), depth_name(setting.depth), setting.scheduler.into()];
        if setting.workers > 0 {
            parts.push(counted(setting.workers, "worker"));
            parts.extend((setting.threads > 1).then(|| format!("{} threads each", setting.threads)));
            parts.extend([latency_name(setting.latency_us), format!("store {}", setting.store_name())]);
            parts.extend((setting.bandwidth > 0).then(|| bandwidth_name(setting.bandwidth)));
        }
        parts.extend((*repeat > 0).then(|| format!("repeat {}", repeat + 1)));
        parts.join(", ")
    }

    /// Whether it is one of the runs whose every task is recorded.
    fn is_shown(&self, trial: &Trial) -> bool {
        trial.position == self.positions[0] && trial.repeat == 0
    }

    fn is_traced(&self, trial: &Trial) -> bool {
        self.trace.is_some() && self.is_shown(trial) && trial.setting.workers > 0
    }

    pub(super) fn spec(&self, trial: &Trial) -> JobSpec {
        let setting = trial.setting;
        let jitter_us = (setting.latency_us as f64 * self.jitter) as u64;
        JobSpec {
            name: format!("sweep: {}", self.describe(trial)),
            position: trial.position.clone(),
            depth: Some(setting.depth),
            store: setting.store,
            latency: Some(Latency { delay_us: setting.latency_us, jitter_us, on: self.latency_on.into() }),
            max_workers: setting.workers.max(1) as u32,
            timeline: self.is_shown(trial),
            trace: self.is_traced(trial),
            ..self.template.clone().with_scheduler(setting.scheduler)
        }
    }

    pub(super) fn most_workers(&self) -> usize {
        self.workers.iter().copied().max().unwrap_or(0)
    }

    pub(super) fn most_cores(&self) -> usize {
        self.most_workers() * self.threads.iter().max().unwrap_or(&1)
    }

    /// About how long it will take, judged from shallow searches of its positions.
    pub fn estimate(&self, interrupt: &Interrupt) -> Result<Duration, RunError> {
        self.check()?;
        let mut seconds = 0.0;
        for settings in self.settings().chunk_by(|one, other| one.depth == other.depth) {
            let searches: f64 = settings.iter().map(|&setting| measure::relative_time(self, setting)).sum();
            seconds += (1.0 + searches) * baseline::estimate(self, settings[0].depth, interrupt)?;
        }
        Ok(Duration::from_secs_f64(seconds * f64::from(self.repeats) / self.runs_at_once() as f64))
    }

    /// For one position, each depth's baseline with the runs that are measured against it.
    fn groups_of(&self, position: &str, repeat: u32) -> Vec<Vec<Trial>> {
        let group = |settings: &[Setting]| {
            let all = std::iter::once(Setting::baseline(settings[0].depth)).chain(settings.iter().copied());
            all.map(|setting| Trial { position: position.into(), repeat, setting }).collect()
        };
        self.settings().chunk_by(|one, other| one.depth == other.depth).map(group).collect()
    }

    /// Every run, in the order of the results.
    pub(super) fn trials(&self) -> Vec<Trial> {
        let groups = iproduct!(0..self.repeats, &self.positions).flat_map(|(repeat, one)| self.groups_of(one, repeat));
        groups.flatten().collect()
    }

    /// The order in which they are made. A position's runs stay together, so that a drift in the machine's speed
    /// cancels out of its ratios, and are shuffled, so that what is left of it favours no setting.
    fn shuffled_groups(&self) -> Vec<Vec<Trial>> {
        let mut random = fastrand::Rng::with_seed(self.order_seed);
        let mut positions = Vec::from_iter(&self.positions);
        let mut groups = Vec::new();
        for repeat in 0..self.repeats {
            random.shuffle(&mut positions);
            groups.extend(positions.iter().flat_map(|position| self.groups_of(position, repeat)));
        }
        // The simulator sizes its tables from the baseline.
        let fixed = usize::from(matches!(self.mode, Mode::Sim));
        groups.iter_mut().for_each(|group| random.shuffle(&mut group[fixed..]));
        groups
    }

    /// Makes the runs that `folder` does not already hold, and writes the results there. After an interrupt or a
    /// failure, they are those of the positions finished so far.
    pub fn run(
        &self,
        folder: &Path,
        resume: bool,
        interrupt: &Interrupt,
        mut progress: impl FnMut(SweepProgress),
    ) -> Result<Results, RunError> {
        self.run_watched(folder, resume, interrupt, |state, _| progress(state))
    }

    /// The same, where `progress` can ask for the results so far.
    pub fn run_watched(
        &self,
        folder: &Path,
        resume: bool,
        interrupt: &Interrupt,
        mut progress: impl FnMut(SweepProgress, &dyn Fn() -> Option<Results>),
    ) -> Result<Results, RunError> {
        self.check()?;
        let hosts = &Hosts::of(self)?;
        let mut notebook = Notebook::open(folder, self, hosts, resume)?;
        let groups = self.shuffled_groups();
        // The notebook keeps no traces.
        let untraced = groups.iter().flatten().filter(|trial| !self.is_traced(trial));
        let earlier = BTreeMap::from_iter(untraced.filter_map(|trial| Some((trial, notebook.get(trial)?.clone()))));
        let reused = groups.iter().flatten().filter(|trial| earlier.contains_key(trial)).count();
        let mut state = SweepProgress { reused, made: 0, total: groups.iter().flatten().count() };
        progress(state, &|| Results::of(self, hosts, &notebook));

        let next = AtomicUsize::new(0);
        let (sender, measured) = mpsc::channel();
        let mut failure = None;
        std::thread::scope(|scope| {
            for sender in vec![sender; self.runs_at_once()] {
                let (groups, next, earlier) = (&groups, &next, &earlier);
                scope.spawn(move || {
                    while let Some(group) = groups.get(next.fetch_add(1, Ordering::Relaxed)) {
                        let made = |trial: &Trial, found| drop(sender.send(Ok((trial.clone(), found))));
                        if let Err(error) = measure::group(self, hosts, group, earlier, interrupt, made) {
                            return drop(sender.send(Err(error)));
                        }
                    }
                });
            }
            for result in measured {
                match result.and_then(|(trial, measurement)| notebook.record(trial, measurement)) {
                    Ok(()) => {
                        state.made += 1;
                        progress(state, &|| Results::of(self, hosts, &notebook));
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
        let Some(mut results) = Results::of(self, hosts, &notebook) else {
            return Err(failure.unwrap_or(RunError::Interrupted));
        };
        let cause = failure.as_ref().unwrap_or(&RunError::Interrupted);
        let (done, all) = (results.positions.len(), self.positions.len());
        let covered = format!("{done} of {all} positions; the same command resumes");
        if !results.complete {
            results.warnings.push(format!("{cause}: these figures cover {covered}"));
        }
        let written = report::write(folder, self, &notebook, &results);
        if let Some(failure) = failure {
            let report = folder.join("report.html");
            let explained = RunError::Failed(format!("{failure}; {} has {covered}", report.display()));
            return Err(if written.is_ok() { explained } else { failure });
        }
        written?;
        self.trace.iter().try_for_each(|path| self.write_trace(path, &notebook))?;
        Ok(results)
    }

    fn write_trace(&self, path: &Path, notebook: &Notebook) -> Result<(), RunError> {
        let traced = self.trials().into_iter().filter(|trial| self.is_traced(trial));
        let runs = traced.filter_map(|trial| Some((self.describe(&trial), &notebook.get(&trial)?.trace[..])));
        report::save(path, &trace::to_json(runs))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_are_shuffled_by_the_seed_and_a_position_s_stay_together() {
        let sweep = Sweep { mode: Mode::Real, ..Sweep::simulated(Vec::from_iter(('a'..='h').map(String::from)), 8) };
        let groups = sweep.shuffled_groups();
        assert_eq!(groups, sweep.shuffled_groups());
        assert_ne!(groups, Sweep { order_seed: 2, ..sweep.clone() }.shuffled_groups());
        assert!(groups.concat().into_iter().sorted().eq(sweep.trials().into_iter().sorted()));
        assert!(groups.iter().all(|group| group.iter().map(|trial| &trial.position).all_equal()));
        assert!(!groups.iter().map(|group| &group[0].position).is_sorted());
        assert!(!groups.iter().map(|group| group[0].setting).all_equal());
    }
}
