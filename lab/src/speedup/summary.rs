//! From runs to speedups, exponents and losses.

use plygrid_proto::{JobSpec, Scheduler, StoreMode};
use serde::Serialize;

use super::notebook::Notebook;
use super::{Measurement, Mode, Setting, Sweep, Trial};
use crate::sim::Profile;

const RESAMPLES: usize = 2000;

/// A sweep's results. Figures are totals over the positions, and means over the repeats.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// `real`, `paced` or `sim`.
    pub mode: &'static str,
    /// The positions that every setting has finished.
    pub positions: Vec<String>,
    /// Whether that is all of them.
    pub complete: bool,
    /// The sequential search at the greatest depth.
    pub baseline: Baseline,
    /// The sequential search at each depth.
    pub baselines: Vec<Baseline>,
    /// One for each setting.
    pub runs: Vec<Run>,
    /// One for each setting but the number of workers.
    pub fits: Vec<Fit>,
    /// The simulator's costs.
    pub profile: Option<Profile>,
    /// What a reader should know.
    pub warnings: Vec<String>,
}

/// The sequential search.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Baseline {
    pub depth: u32,
    pub nodes: u64,
    pub seconds: f64,
}

/// One setting. `docs/speedup.md` defines each field.
#[derive(Clone, Debug, Serialize)]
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
    #[serde(skip)]
    pub(super) timeline: Vec<Vec<f32>>,
}

/// The exponent in speedup = workers^q, with a 95% bootstrap interval over the positions.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Fit {
    pub mode: &'static str,
    pub depth: u32,
    pub scheduler: &'static str,
    pub store: &'static str,
    pub latency_us: u64,
    pub q: f64,
    pub q_low: f64,
    pub q_high: f64,
    /// The same against one worker at the same latency, as the paper measures it.
    pub q_over_one_worker: Option<f64>,
}

fn names(sweep: &Sweep, setting: Setting) -> (&'static str, &'static str) {
    let spec = JobSpec { scheduler: setting.scheduler, policy: sweep.policy(setting).into(), ..JobSpec::default() };
    let scheduler = plygrid_run::scheduler_names().into_iter().find(|&name| name == spec.policy_name());
    let store = match StoreMode::try_from(setting.store).unwrap_or_default() {
        StoreMode::Replicated => "replicated",
        StoreMode::Blocking => "blocking",
        StoreMode::Off => "off",
    };
    (scheduler.filter(|_| spec.scheduler() != Scheduler::Sequential).unwrap_or("sequential"), store)
}

/// The least-squares slope of log speedup on log workers, through the origin.
fn exponent(points: impl Iterator<Item = (usize, f64)>) -> f64 {
    let logs = points.map(|(workers, speedup)| ((workers as f64).ln(), speedup.ln()));
    let (products, squares) = logs.fold((0.0, 0.0), |sums, (x, y)| (sums.0 + x * y, sums.1 + x * x));
    products / squares
}

/// The finished part of a sweep.
struct Data<'a> {
    sweep: &'a Sweep,
    notebook: &'a Notebook,
    /// Each position with the number of its repeats that every setting has finished.
    positions: Vec<(&'a String, u32)>,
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

    fn baseline(&self, depth: u32) -> Baseline {
        let setting = Setting::baseline(depth);
        Baseline {
            depth,
            nodes: self.total(setting, |run| run.nodes as f64) as u64,
            seconds: self.total(setting, |run| run.seconds),
        }
    }

    fn run(&self, setting: Setting) -> Run {
        let total = |figure: fn(&Measurement) -> f64| self.total(setting, figure);
        let known = |figure: fn(&Measurement) -> Option<f64>| {
            self.all(setting)
                .all(|run| figure(run).is_some())
                .then(|| self.total(setting, |run| figure(run).unwrap_or(0.0)))
        };
        let (baseline, (scheduler, store)) = (self.baseline(setting.depth), names(self.sweep, setting));
        let (nodes, seconds, hits) =
            (total(|run| run.nodes as f64), total(|run| run.seconds), total(|run| run.hits as f64));
        let (capacity, node_ratio) = (seconds * setting.workers as f64, nodes / baseline.nodes as f64);
        let busy = total(|run| run.busy_seconds).min(capacity);
        // A real worker cannot tell searching from being interrupted, so its nodes are priced at the baseline's rate.
        let searching = known(|run| run.search_seconds).unwrap_or(baseline.seconds * node_ratio).min(busy);
        let useful = baseline.seconds.min(searching);
        let one_worker = self.total(Setting { workers: 1, ..setting }, |run| run.seconds);
        Run {
            mode: self.sweep.mode.name(),
            depth: setting.depth,
            scheduler,
            store,
            latency_us: setting.latency_us,
            workers: setting.workers,
            nodes: nodes as u64,
            seconds,
            speedup: baseline.seconds / seconds,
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
            achieved_latency_us: known(|run| run.achieved_latency_us).map(|sum| sum / self.positions.len() as f64),
            smallest_table_bytes: self.all(setting).map(|run| run.table_bytes).min().unwrap_or(0),
            runs_off_pace: self.all(setting).filter(|run| run.lost_pace).count(),
            timeline: self.all(setting).next().map(|run| run.timeline.clone()).unwrap_or_default(),
        }
    }

    /// Fits settings that differ only in their workers. One worker says nothing about q.
    fn fit(&self, settings: &[Setting], runs: &[Run]) -> Option<Fit> {
        let Run { mode, depth, scheduler, store, latency_us, .. } = *runs.iter().find(|run| run.workers > 1)?;
        let baseline = self.by_position(Setting::baseline(depth), |run| run.seconds);
        let times: Vec<_> =
            settings.iter().map(|&setting| (setting.workers, self.by_position(setting, |run| run.seconds))).collect();
        let mut random = fastrand::Rng::with_seed(0);
        let mut resample = || {
            let drawn: Vec<usize> = baseline.iter().map(|_| random.usize(..baseline.len())).collect();
            let sum = |seconds: &[f64]| drawn.iter().map(|&place| seconds[place]).sum::<f64>();
            exponent(times.iter().map(|(workers, seconds)| (*workers, sum(&baseline) / sum(seconds))))
        };
        let mut samples: Vec<f64> = (0..RESAMPLES).map(|_| resample()).collect();
        samples.sort_by(f64::total_cmp);
        let q = exponent(runs.iter().map(|run| (run.workers, run.speedup)));
        let over_one: Option<Vec<_>> =
            runs.iter().map(|run| Some((run.workers, run.speedup_over_one_worker?))).collect();
        let (q_low, q_high) = (samples[RESAMPLES / 40].min(q), samples[RESAMPLES - RESAMPLES / 40].max(q));
        let q_over_one_worker = over_one.map(|points| exponent(points.into_iter()));
        Some(Fit { mode, depth, scheduler, store, latency_us, q, q_low, q_high, q_over_one_worker })
    }
}

impl Summary {
    /// `None` if no position has been finished.
    pub(super) fn of(sweep: &Sweep, notebook: &Notebook) -> Option<Summary> {
        let mut settings = sweep.settings();
        let finished_repeats = |position: &String| {
            let has = |repeat, &setting| notebook.get(&Trial { position: position.clone(), repeat, setting }).is_some();
            (0..sweep.repeats).take_while(|&repeat| settings.iter().all(|setting| has(repeat, setting))).count() as u32
        };
        let mut positions: Vec<_> =
            sweep.positions.iter().map(|position| (position, finished_repeats(position))).collect();
        let complete = positions.iter().all(|&(_, repeats)| repeats == sweep.repeats);
        positions.retain(|&(_, repeats)| repeats > 0);
        positions.first()?;
        let data = Data { sweep, notebook, positions };

        settings.retain(|setting| sweep.workers.contains(&setting.workers));
        let (mut runs, mut fits) = (Vec::new(), Vec::new());
        for series in settings.chunk_by(|one, other| Setting { workers: other.workers, ..*one } == *other) {
            let points: Vec<Run> = series.iter().map(|&setting| data.run(setting)).collect();
            fits.extend(data.fit(series, &points));
            runs.extend(points);
        }
        let baselines: Vec<_> =
            settings.chunk_by(|one, other| one.depth == other.depth).map(|same| data.baseline(same[0].depth)).collect();

        let mut warnings = sweep.warnings();
        let off_pace: usize = runs.iter().map(|run| run.runs_off_pace).sum();
        if off_pace > 0 {
            warnings.push(format!(
                "pacing could not be kept in {off_pace} runs, whose speedup is understated; is the machine busy?"
            ));
        }
        if !complete {
            warnings.push(format!(
                "interrupted: these figures cover {} of {} positions; the same command resumes",
                data.positions.len(),
                sweep.positions.len()
            ));
        }
        Some(Summary {
            mode: sweep.mode.name(),
            positions: data.positions.iter().map(|(position, _)| (*position).clone()).collect(),
            complete,
            baseline: baselines.last()?.clone(),
            baselines,
            runs,
            fits,
            profile: if let Mode::Sim(profile) = &sweep.mode { Some(profile.clone()) } else { None },
            warnings,
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_exponent_is_fitted_through_the_origin() {
        let law = [2, 4, 8, 16].map(|workers| (workers, (workers as f64).powf(0.8)));
        assert!((super::exponent(law.into_iter()) - 0.8).abs() < 1e-12);
        // A flat line has slope 0 with an intercept, but not through the origin.
        assert!((super::exponent([(2, 2.0), (4, 2.0)].into_iter()) - 0.6).abs() < 1e-12);
    }
}
