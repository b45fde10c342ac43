//! Which figures a report has, and which runs each shows.

use itertools::Itertools;

use super::factors::Factor::{self, *};
use super::factors::{Reading, namer};
use super::{Results, Run};
use crate::plot::{self, Axis, Series};
use plygrid_run::describe::counted;

/// A timeline with more rows than this cannot be read.
const TIMELINE_WORKERS: usize = 64;

pub(super) struct Figure {
    pub(super) file: &'static str,
    pub(super) heading: &'static str,
    pub(super) caption: &'static str,
    /// `None` if this sweep has no such figure.
    pub(super) svg: Option<String>,
}

pub(super) const SPEEDUP_LABEL: &str = "speedup over the sequential search";

/// A mode in words.
pub(super) fn label(mode: &str) -> &str {
    if mode == "sim" { "simulated" } else { mode }
}

/// Lines of speedup = cores^q, across an axis of cores.
pub(super) fn guides(cores: &Axis, exponents: &[(&str, f64)]) -> Vec<Series> {
    let guide = |&(name, q): &(&str, f64)| {
        let points = cores.ticks.iter().map(|&(cores, _)| (cores, cores.powf(q))).collect();
        Series { name: name.into(), points, is_guide: true, ..Series::default() }
    };
    exponents.iter().map(guide).collect()
}

/// The speedup and its interval, through a function that rises or falls.
fn from_speedup(run: &Run, convert: impl Fn(f64) -> f64) -> Option<Reading> {
    Some((convert(run.speedup), run.speedup_low.zip(run.speedup_high).map(|(low, high)| (convert(low), convert(high)))))
}

pub(super) fn speedup(run: &Run) -> Option<Reading> {
    from_speedup(run, |speedup| speedup)
}

impl Results {
    pub(super) fn label(&self) -> &'static str {
        label(self.mode)
    }

    /// What a hop takes with nothing added, where that was measured.
    pub fn own_latency_us(&self) -> Option<u64> {
        let round_trips = Vec::from_iter(self.runs.iter().filter_map(|run| run.round_trip_us));
        let mean = round_trips.iter().sum::<f64>() / round_trips.len() as f64;
        (!round_trips.is_empty()).then(|| (mean / 2.0).round() as u64)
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
        exponents: &[(&str, f64)],
    ) -> Option<String> {
        let (runs, conditions) = self.holding(held);
        let mut x = across.axis(&runs);
        if let (Latency, Some(own)) = (across, self.own_latency_us()) {
            x.label += &format!(" (the network's own: {})", super::latency_name(own));
        }
        let mut series = across.series(&runs, namer(&runs, Some(across)), read);
        series.first()?;
        series.extend(guides(&x, exponents));
        Some(plot::lines(&format!("{title}{conditions}"), &x, &up(&series), &series))
    }

    pub(super) fn figures(&self) -> Vec<Figure> {
        let all = Vec::from_iter(&self.runs);
        let doubling = |series: &[Series]| Axis::doubling(SPEEDUP_LABEL, plot::heights(series));
        let against = |across: Factor, held: &[Factor]| {
            let even = |series: &[Series]| Axis::even(SPEEDUP_LABEL, plot::heights(series));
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
                 intervals, from resampling the positions. The latency axis is logarithmic, with 0 set apart.",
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
                    |series| Axis::decades("seconds", plot::heights(series), |tick| tick.to_string()),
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
                "Useful is the work that the sequential search also does, so on a quiet machine speedup is about cores × that share. Extra nodes were \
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
        figures.map(|((file, heading), caption, svg)| Figure { file, heading, caption, svg }).into()
    }

    /// The runs of a figure with a row for each, with their names.
    fn rows(&self) -> (Vec<(String, &Run)>, String) {
        let compares = Scheduler.varies(&Vec::from_iter(&self.runs));
        let (runs, conditions) =
            self.holding(if compares { &[Depth, Bandwidth, Store, Cores] } else { &[Depth, Bandwidth, Store] });
        let name = namer(&runs, None);
        (runs.into_iter().map(|run| (name(run), run)).collect(), conditions)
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
        Some(plot::timeline(
            &format!("The first position, {}{conditions}", counted(run.workers, "worker")),
            &run.timeline,
        ))
    }
}
