//! Which figures a report has, and which runs each shows.

use itertools::Itertools;

use super::{Results, Run, bandwidth_name, depth_name, latency_name};
use crate::plot::{self, Axis, Series};

/// A timeline with more rows than this cannot be read.
const TIMELINE_WORKERS: usize = 64;

pub(super) struct Figure {
    pub(super) file: &'static str,
    pub(super) heading: &'static str,
    pub(super) caption: &'static str,
    pub(super) svg: String,
}

/// Something that a sweep can vary.
#[derive(Clone, Copy, PartialEq)]
enum Factor {
    Scheduler,
    Store,
    Depth,
    Latency,
    Bandwidth,
    Threads,
    Cores,
}
use Factor::*;

const FACTORS: [Factor; 7] = [Scheduler, Store, Depth, Latency, Bandwidth, Threads, Cores];

impl Factor {
    fn level(self, run: &Run) -> u64 {
        match self {
            Scheduler | Store => 0,
            Depth => run.depth.into(),
            Latency => run.latency_us,
            Bandwidth => run.bandwidth.unwrap_or(0),
            Threads => run.threads as u64,
            Cores => run.cores as u64,
        }
    }

    fn name(self, run: &Run) -> String {
        match self {
            Scheduler => run.scheduler.into(),
            Store => run.store.into(),
            Depth => depth_name(run.depth),
            Latency => latency_name(run.latency_us),
            Bandwidth => run.bandwidth.map(bandwidth_name).unwrap_or_default(),
            Threads => format!("{} a worker", run.threads),
            Cores => format!("{} {}", run.cores, if run.threads == 1 { "workers" } else { "cores" }),
        }
    }

    fn varies(self, runs: &[&Run]) -> bool {
        !runs.iter().map(|run| self.name(run)).all_equal()
    }

    /// An axis, and where each run is on it.
    fn axis(self, runs: &[&Run]) -> (Axis, impl Fn(&Run) -> f64 + use<>) {
        let from_one = (self == Cores).then_some(1);
        let levels = Vec::from_iter(runs.iter().map(|run| self.level(run)).chain(from_one).sorted().dedup());
        let (label, tick): (_, fn(u64) -> String) = match self {
            Latency => ("one-way latency of each hop", latency_name),
            Bandwidth => ("bandwidth of each link", bandwidth_name),
            Depth => ("depth", |level| level.to_string()),
            _ if runs.iter().all(|run| run.threads == 1) => ("workers", |level| level.to_string()),
            _ => ("cores", |level| level.to_string()),
        };
        // Zero has no logarithm, so with it the levels are spaced evenly.
        let is_even = levels.first() == Some(&0);
        let spaced = levels.clone();
        let place =
            move |level| if is_even { spaced.partition_point(|&other| other < level) as f64 } else { level as f64 };
        let ticks = levels.iter().map(|&level| (place(level), tick(level))).collect();
        (Axis { label: label.into(), ticks, is_logarithmic: !is_even && self != Depth }, move |run| {
            place(self.level(run))
        })
    }
}

/// A run's figure, and the ends of its interval.
type Reading = (f64, Option<(f64, f64)>);

/// The speedup and its interval, through a function that rises or falls.
fn from_speedup(run: &Run, convert: impl Fn(f64) -> f64) -> Option<Reading> {
    Some((convert(run.speedup), run.speedup_low.zip(run.speedup_high).map(|(low, high)| (convert(low), convert(high)))))
}

fn speedup(run: &Run) -> Option<Reading> {
    from_speedup(run, |speedup| speedup)
}

impl Results {
    pub(super) fn label(&self) -> &'static str {
        if self.mode == "sim" { "simulated" } else { self.mode }
    }

    /// The runs with each `held` factor at its usual level, and those levels in words. The usual latency is the middle
    /// one, the usual scheduler and store the first, and anything else the greatest.
    fn holding(&self, held: &[Factor]) -> (Vec<&Run>, String) {
        let (mut runs, mut names) = (Vec::from_iter(&self.runs), Vec::new());
        for &factor in held {
            let levels =
                Vec::from_iter(runs.iter().unique_by(|run| factor.name(run)).sorted_by_key(|run| factor.level(run)));
            let place = match factor {
                Scheduler | Store => 0,
                Latency => (levels.len() - 1) / 2,
                _ => levels.len() - 1,
            };
            let name = factor.name(levels[place]);
            let is_news = levels.len() > 1 || matches!(factor, Depth | Latency | Cores);
            runs.retain(|run| factor.name(run) == name);
            names.extend(is_news.then_some(name));
        }
        (runs, format!("{} ({})", String::from_iter(names.iter().map(|name| format!(", {name}"))), self.label()))
    }

    /// A line for each combination of the factors that are neither `across` nor `held`. `None` if there is no reading.
    fn chart(
        &self,
        title: &str,
        (across, held): (Factor, &[Factor]),
        read: impl Fn(&Run) -> Option<Reading>,
        up: impl Fn(&[Series]) -> Axis,
        guides: &[(&str, f64)],
    ) -> Option<String> {
        let (runs, conditions) = self.holding(held);
        let (x, place) = across.axis(&runs);
        let naming = Vec::from_iter(FACTORS.into_iter().filter(|&factor| factor != across && factor.varies(&runs)));
        let mut series: Vec<Series> = Vec::new();
        for (run, (figure, interval)) in runs.iter().filter_map(|&run| Some((run, read(run)?))) {
            let name = naming.iter().map(|factor| factor.name(run)).join(", ");
            let name = if name.is_empty() { run.scheduler.into() } else { name };
            let number = series.iter().position(|one| one.name == name).unwrap_or(series.len());
            series.extend((number == series.len()).then(|| Series { name, ..Series::default() }));
            series[number].points.push((place(run), figure));
            series[number].intervals.extend(interval);
        }
        series.first()?;
        for &(name, q) in guides {
            let points = x.ticks.iter().map(|&(cores, _)| (cores, cores.powf(q))).collect();
            series.push(Series { name: name.into(), points, is_guide: true, ..Series::default() });
        }
        Some(plot::lines(&format!("{title}{conditions}"), &x, &up(&series), &series))
    }

    pub(super) fn figures(&self) -> Vec<Figure> {
        let all = Vec::from_iter(&self.runs);
        let doubling = |series: &[Series]| Axis::doubling("speedup over the sequential search", plot::heights(series));
        let against = |across: Factor, held: &[Factor]| {
            let even = |series: &[Series]| Axis::even("speedup over the sequential search", plot::heights(series));
            across.varies(&all).then(|| self.chart("Speedup", (across, held), speedup, even, &[]))?
        };
        let crowded = all.iter().map(|run| (run.scheduler, run.store, run.threads)).unique().count() > 2;
        let by_cores: &[Factor] = if crowded { &[Depth, Bandwidth, Latency] } else { &[Depth, Bandwidth] };
        let by_size: &[Factor] = if crowded { &[Depth, Bandwidth, Cores] } else { &[Depth, Bandwidth] };
        let guides = [("perfect (q = 1)", 1.0), ("q = 0.7", 0.7)];
        let efficiency = |run: &Run| from_speedup(run, |speedup| run.efficiency * speedup / run.speedup);
        let seconds = |run: &Run| from_speedup(run, |speedup| run.seconds * run.speedup / speedup);
        let exponent =
            |run: &Run| self.fits.iter().find(|fit| fit.covers(run)).map(|fit| (fit.q, fit.q_low.zip(fit.q_high)));
        let even = |label| move |series: &[Series]| Axis::even(label, plot::heights(series).chain([1.0]));
        let figures = [
            (
                ("latency.svg", "Speedup against latency"),
                "Speedup is the sequential search's time divided by the cluster's, each summed over the positions. Bars are 95% \
                 intervals, from resampling the positions.",
                against(Latency, by_size),
            ),
            (
                ("speedup.svg", "Speedup against cores"),
                "Both axes are logarithmic, so speedup = cores^q is a straight line of slope q.",
                self.chart("Speedup", (Cores, by_cores), speedup, doubling, &guides),
            ),
            (
                ("efficiency.svg", "Efficiency"),
                "Speedup over the number of cores, each counted at its speed.",
                self.chart("Efficiency", (Cores, by_cores), efficiency, even("efficiency"), &[]),
            ),
            (
                ("depth.svg", "Speedup against depth"),
                "Deeper searches usually scale better, because each task outlasts more round trips.",
                against(Depth, if crowded { &[Latency, Bandwidth, Cores] } else { &[Latency, Bandwidth] }),
            ),
            (
                ("bandwidth.svg", "Speedup against bandwidth"),
                "Every shared result crosses the coordinator's link once for each worker, so a slower link shares fewer.",
                against(Bandwidth, if crowded { &[Depth, Latency, Cores] } else { &[Depth, Latency] }),
            ),
            (
                ("time.svg", "Time against cores"),
                "The time to finish every position. Its bars are those of the speedup.",
                self.chart(
                    "Time",
                    (Cores, &[Latency, Bandwidth]),
                    seconds,
                    |series| Axis::doubling("seconds", plot::heights(series)),
                    &[],
                ),
            ),
            (
                ("exponent.svg", "The exponent q against latency"),
                "q is fitted to speedup = cores^q: 1 is perfect, 0.5 means that four times the cores halve the time, and 0 is no gain.",
                self.chart("q", (Latency, &[Bandwidth, Threads, Cores]), exponent, even("q"), &[]),
            ),
            (("spread.svg", "The spread over positions"), "Each dot is one position's speedup.", self.spread()),
            (
                ("losses.svg", "Where the workers' time goes"),
                "Useful is the work that the sequential search also does, so speedup is about cores × that share. Extra nodes were \
                 searched only because a result or a cut-off came too late; in a simulation they include what a worker's node costs \
                 over the baseline's. Messages includes applying other workers' results. Idle is waiting for a task, a blocking store \
                 or a CPU.",
                Some(self.losses()),
            ),
            (
                ("timeline.svg", "One job, worker by worker"),
                "Each row is a worker, blue while it searches. One worker does the first small depths alone. Gaps across all rows are \
                 the ends of passes and depths, when the coordinator waits for the last results.",
                self.timeline(),
            ),
        ];
        let figure = |((file, heading), caption, svg): (_, _, Option<String>)| {
            Some(Figure { file, heading, caption, svg: svg? })
        };
        figures.into_iter().filter_map(figure).collect()
    }

    /// The runs of a figure with a row for each, with their names.
    fn rows(&self) -> (Vec<(String, &Run)>, String) {
        let compares = Scheduler.varies(&Vec::from_iter(&self.runs));
        let (runs, conditions) =
            self.holding(if compares { &[Depth, Bandwidth, Store, Cores] } else { &[Depth, Bandwidth, Store] });
        let naming = Vec::from_iter(FACTORS.into_iter().filter(|factor| factor.varies(&runs)));
        (
            runs.into_iter().map(|run| (naming.iter().map(|factor| factor.name(run)).join(", "), run)).collect(),
            conditions,
        )
    }

    fn spread(&self) -> Option<String> {
        let (rows, conditions) = self.rows();
        let rows = Vec::from_iter(rows.into_iter().map(|(name, run)| (name, &run.spread[..])));
        (self.positions.len() > 1)
            .then(|| plot::dots(&format!("Speedup of each position{conditions}"), "speedup", &rows))
    }

    fn losses(&self) -> String {
        let (rows, conditions) = self.rows();
        let row = |(name, run): (_, &Run)| {
            (name, [run.useful_share, run.extra_nodes_share, run.messages_share, run.idle_share])
        };
        let parts = ["useful", "extra nodes", "messages", "idle"];
        plot::shares(&format!("Workers' time{conditions}"), parts, &Vec::from_iter(rows.into_iter().map(row)))
    }

    fn timeline(&self) -> Option<String> {
        let (runs, conditions) = self.holding(&[Depth, Bandwidth, Latency, Scheduler, Store]);
        let run = runs.into_iter().rfind(|run| (1..=TIMELINE_WORKERS).contains(&run.timeline.len()))?;
        Some(plot::timeline(&format!("The first position, {} workers{conditions}", run.workers), &run.timeline))
    }
}
