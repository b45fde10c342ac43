//! From runs to speedups, exponents and losses.

use itertools::Itertools;

use super::hosts::Hosts;
use super::notebook::Notebook;
use super::statistics::{Bootstrap, Sum, exponent, power_law};
use super::{Curve, Measurement, Mode, Results, Run, Sequential, Setting, Sweep, Trial, baseline};

/// The finished part of a sweep.
struct Data<'a> {
    sweep: &'a Sweep,
    notebook: &'a Notebook,
    /// Each position with the number of its repeats that every setting has finished.
    positions: Vec<(&'a String, u32)>,
    bootstrap: Bootstrap,
}

impl Data<'_> {
    fn of_position(&self, place: usize, setting: Setting) -> impl Iterator<Item = &Measurement> {
        let (position, repeats) = self.positions[place];
        (0..repeats).filter_map(move |repeat| self.notebook.get(&Trial { position: position.clone(), repeat, setting }))
    }

    fn all(&self, setting: Setting) -> impl Iterator<Item = &Measurement> {
        (0..self.positions.len()).flat_map(move |place| self.of_position(place, setting))
    }

    fn by_position(&self, setting: Setting, figure: impl Fn(&Measurement) -> f64) -> Vec<f64> {
        let mean =
            |place| self.of_position(place, setting).map(&figure).sum::<f64>() / f64::from(self.positions[place].1);
        (0..self.positions.len()).map(mean).collect()
    }

    fn total(&self, setting: Setting, figure: impl Fn(&Measurement) -> f64) -> f64 {
        self.by_position(setting, figure).iter().sum()
    }

    /// The total, if every run has the figure.
    fn known(&self, setting: Setting, figure: fn(&Measurement) -> Option<f64>) -> Option<f64> {
        let is_known = self.all(setting).all(|run| figure(run).is_some());
        is_known.then(|| self.total(setting, |run| figure(run).unwrap_or(0.0)))
    }

    fn seconds(&self, setting: Setting) -> Vec<f64> {
        self.by_position(setting, |run| run.seconds)
    }

    /// Of each worker. One that the job left unused counts too, and is taken to be like the first.
    fn threads(&self, setting: Setting) -> Vec<usize> {
        let used = self.all(setting).take(1).flat_map(|run| &run.threads).map(|&threads| threads.max(1) as usize);
        let mut threads = Vec::from_iter(used);
        threads.resize(threads.len().max(setting.workers), threads.first().copied().unwrap_or(1));
        threads
    }

    fn baseline(&self, depth: u32) -> Sequential {
        let setting = Setting::baseline(depth);
        let sized = self.all(setting).filter(|run| run.table_bytes > 0);
        Sequential {
            depth,
            nodes: self.total(setting, |run| run.nodes as f64) as u64,
            seconds: self.total(setting, |run| run.seconds),
            table_bytes: self.all(setting).map(|run| run.table_bytes).max().unwrap_or(0),
            cpu_seconds: self.known(setting, |run| run.cpu_seconds),
            table_load: sized.map(|run| baseline::load(run.writes, run.table_bytes)).fold(0.0, f64::max),
        }
    }

    fn run(&self, setting: Setting) -> Run {
        let total = |figure: fn(&Measurement) -> f64| self.total(setting, figure);
        let known = |figure| self.known(setting, figure);
        let (baseline, threads) = (self.baseline(setting.depth), self.threads(setting));
        let (nodes, seconds, hits) =
            (total(|run| run.nodes as f64), total(|run| run.seconds), total(|run| run.hits as f64));
        let (alone, together) = (self.seconds(Setting::baseline(setting.depth)), self.seconds(setting));
        let (cores, speedup) = (threads.iter().sum::<usize>(), alone.iter().sum::<f64>() / seconds);
        let (capacity, node_ratio) = (seconds * cores as f64, nodes / baseline.nodes as f64);
        // The cores, counted in the baseline's.
        let power: f64 =
            threads.iter().enumerate().map(|(worker, &count)| count as f64 * self.sweep.layout.speed(worker)).sum();

        // Where CPU time is known, all work is counted in it, so that waiting for a core is idleness and nothing else.
        let held = total(|run| run.busy_seconds);
        let cpu_seconds = known(|run| run.cpu_seconds);
        let busy = cpu_seconds.unwrap_or(held).min(capacity);
        let sequential_work = cpu_seconds.and(baseline.cpu_seconds).unwrap_or(baseline.seconds);
        // A real worker cannot tell searching from being interrupted, so its nodes are priced at the baseline's rate.
        let searching = known(|run| run.search_seconds).unwrap_or(sequential_work * node_ratio).min(busy);
        let useful = (sequential_work * cores as f64 / power).min(searching / node_ratio.max(1.0));
        let served = if held > busy { busy / held } else { 1.0 };

        let mean = |figure| known(figure).map(|sum| sum / self.positions.len() as f64);
        let achieved_latency_us = mean(|run| run.achieved_latency_us);
        let round_trip_us = mean(|run| run.round_trip_us);
        let added_us = achieved_latency_us.unwrap_or(setting.latency_us as f64);
        let used = Vec::from_iter(self.all(setting).map(|run| run.workers_used).sorted());

        let (speedup_low, speedup_high) = self.bootstrap.interval(|sum| sum(&alone) / sum(&together)).unzip();
        let spread = Vec::from_iter(alone.iter().zip(&together).map(|(one, all)| one / all).sorted_by(f64::total_cmp));
        let one_worker = self.total(setting.on_one_worker(), |run| run.seconds);
        Run {
            mode: self.sweep.mode.name(),
            depth: setting.depth,
            scheduler: setting.scheduler,
            store: setting.store_name(),
            latency_us: setting.latency_us,
            workers: setting.workers,
            nodes: nodes as u64,
            seconds,
            speedup,
            speedup_over_one_worker: self.sweep.with_one_worker.then_some(one_worker / seconds),
            node_ratio,
            useful_share: useful / capacity,
            extra_nodes_share: (searching - useful) / capacity,
            messages_share: (busy - searching) / capacity,
            idle_share: (capacity - busy) / capacity,
            scheduler_load: known(|run| run.scheduler_seconds).map(|busy| busy / seconds),
            link_load: known(|run| run.link_seconds).map(|busy| busy / seconds),
            tasks: total(|run| run.tasks as f64) as u64,
            messages: total(|run| run.messages as f64) as u64,
            hits_per_node: hits / nodes,
            remote_hit_share: total(|run| run.remote_hits as f64) / hits.max(1.0),
            shared_per_node: total(|run| run.shared as f64) / nodes,
            achieved_latency_us,
            smallest_table_bytes: self.all(setting).map(|run| run.table_bytes).min().unwrap_or(0),
            runs_off_pace: self.all(setting).filter(|run| run.lost_pace).count(),
            threads: threads.iter().copied().max().unwrap_or(1),
            cores,
            bandwidth: (setting.bandwidth > 0).then_some(setting.bandwidth),
            speedup_low,
            speedup_high,
            efficiency: speedup / power,
            least_speedup: spread[0],
            median_speedup: spread[(spread.len() - 1) / 2].midpoint(spread[spread.len() / 2]),
            greatest_speedup: spread[spread.len() - 1],
            work_seconds: busy,
            critical_path_seconds: known(|run| run.critical_path_seconds).map(|path| path * served),
            cpu_seconds,
            starved_share: (held.min(capacity) - busy).max(0.0) / capacity,
            workers_used: used[(used.len() - 1) / 2],
            round_trip_us,
            total_latency_us: round_trip_us.map(|round_trip| added_us + round_trip / 2.0),
            spread,
            timeline: self.all(setting).next().map(|run| run.timeline.clone()).unwrap_or_default(),
        }
    }

    /// Fits settings that differ only in their workers and threads. One core says nothing about q.
    fn fit(&self, settings: &[Setting], runs: &[Run]) -> Option<Curve> {
        let Run { mode, depth, scheduler, store, latency_us, bandwidth, .. } =
            *runs.iter().find(|run| run.cores > 1)?;
        let times = Vec::from_iter(
            settings.iter().map(|&setting| (self.seconds(Setting::baseline(setting.depth)), self.seconds(setting))),
        );
        let points = |sum: Sum| {
            let speedups = times.iter().map(|(alone, together)| sum(alone) / sum(together));
            Vec::from_iter(runs.iter().map(|run| run.cores as f64).zip(speedups))
        };
        let whole = points(&|seconds| seconds.iter().sum());
        let (q_low, q_high) = self.bootstrap.interval(|sum| exponent(&points(sum))).unzip();
        let lone_cores = self.threads(settings[0].on_one_worker()).iter().sum::<usize>() as f64;
        let over_one: Option<Vec<_>> =
            runs.iter().map(|run| Some((run.cores as f64 / lone_cores, run.speedup_over_one_worker?))).collect();
        let line = power_law(&whole);
        Some(Curve {
            mode,
            depth,
            scheduler,
            store,
            latency_us,
            q: exponent(&whole),
            q_low,
            q_high,
            q_over_one_worker: over_one.map(|points| exponent(&points)).filter(|q| q.is_finite()),
            bandwidth,
            slope: line.as_ref().map(|line| line.slope),
            intercept: line.as_ref().map(|line| line.intercept),
            r_squared: line.and_then(|line| line.r_squared),
        })
    }
}

impl Results {
    /// `None` if no position has been finished.
    pub(super) fn of(sweep: &Sweep, hosts: &Hosts, notebook: &Notebook) -> Option<Results> {
        let settings = sweep.settings();
        let finished_repeats = |position: &String| {
            let has = |repeat, setting| notebook.get(&Trial { position: position.clone(), repeat, setting }).is_some();
            let has_both =
                |repeat, &setting: &Setting| has(repeat, setting) && has(repeat, Setting::baseline(setting.depth));
            (0..sweep.repeats).take_while(|&repeat| settings.iter().all(|setting| has_both(repeat, setting))).count()
                as u32
        };
        let mut positions =
            Vec::from_iter(sweep.positions.iter().map(|position| (position, finished_repeats(position))));
        let complete = positions.iter().all(|&(_, repeats)| repeats == sweep.repeats);
        positions.retain(|&(_, repeats)| repeats > 0);
        positions.first()?;
        let data = Data { sweep, notebook, bootstrap: Bootstrap::new(positions.len()), positions };

        let (mut runs, mut fits) = (Vec::new(), Vec::new());
        for series in sweep.asked().chunk_by(|one, other| one.on_one_worker() == other.on_one_worker()) {
            let points: Vec<Run> = series.iter().map(|&setting| data.run(setting)).collect();
            fits.extend(data.fit(series, &points));
            runs.extend(points);
        }
        let baselines =
            Vec::from_iter(settings.iter().map(|setting| setting.depth).dedup().map(|depth| data.baseline(depth)));
        let results = Results {
            mode: sweep.mode.name(),
            command: sweep.command.clone(),
            version: env!("CARGO_PKG_VERSION"),
            commit: sweep.commit,
            machine: hosts.machine.clone(),
            workers: hosts.described(),
            order_seed: sweep.order_seed,
            seed: sweep.seed,
            positions: data.positions.iter().map(|(position, _)| (*position).clone()).collect(),
            complete,
            baseline: baselines.last()?.clone(),
            baselines,
            runs,
            fits,
            profile: matches!(sweep.mode, Mode::Sim | Mode::Paced).then(|| sweep.profile.clone()),
            layout: sweep.layout.clone(),
            warnings: Vec::new(),
        };
        Some(Results { warnings: sweep.warnings().into_iter().chain(results.doubts(hosts)).collect(), ..results })
    }
}
