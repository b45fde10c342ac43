//! What a sweep can vary, and how that gives a figure its axis and its lines.

use itertools::Itertools;

use super::{Run, bandwidth_name, depth_name, latency_name};
use crate::plot::{Axis, Scale, Series};
use plygrid_run::describe::counted;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Factor {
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

/// A run's figure, and the ends of its interval.
pub(super) type Reading = (f64, Option<(f64, f64)>);

impl Factor {
    pub(super) fn level(self, run: &Run) -> u64 {
        match self {
            Scheduler | Store => 0,
            Depth => run.depth.into(),
            Latency => run.latency_us,
            Bandwidth => run.bandwidth.unwrap_or(0),
            Threads => run.threads as u64,
            Cores => run.cores as u64,
        }
    }

    pub(super) fn name(self, run: &Run) -> String {
        match self {
            Scheduler => run.scheduler.into(),
            Store => run.store.into(),
            Depth => depth_name(run.depth),
            Latency => latency_name(run.latency_us),
            Bandwidth => run.bandwidth.map(bandwidth_name).unwrap_or_default(),
            Threads => format!("{} a worker", run.threads),
            Cores => counted(run.cores, if run.threads == 1 { "worker" } else { "core" }),
        }
    }

    pub(super) fn varies(self, runs: &[&Run]) -> bool {
        !runs.iter().map(|run| self.name(run)).all_equal()
    }

    pub(super) fn axis(self, runs: &[&Run]) -> Axis {
        let from_one = (self == Cores).then_some(1);
        let levels = runs.iter().map(|run| self.level(run)).chain(from_one).sorted().dedup();
        let label = match self {
            Latency => return Axis::latency("latency added to each hop, one way", levels.map(|level| level as f64)),
            Bandwidth => "bandwidth of each link",
            Depth => "depth",
            _ if runs.iter().all(|run| run.threads == 1) => "workers",
            _ => "cores",
        };
        let name = |level: u64| if self == Bandwidth { bandwidth_name(level) } else { level.to_string() };
        let ticks = levels.map(|level| (level as f64, name(level))).collect();
        Axis { label: label.into(), ticks, scale: if self == Depth { Scale::Linear } else { Scale::Logarithmic } }
    }

    /// A line across this factor, for each name that runs with a reading have.
    pub(super) fn series(
        self,
        runs: &[&Run],
        name: impl Fn(&Run) -> String,
        read: impl Fn(&Run) -> Option<Reading>,
    ) -> Vec<Series> {
        let line = |wanted: String| {
            let own = runs.iter().filter(|run| name(run) == wanted).sorted_by_key(|run| self.level(run));
            let readings = Vec::from_iter(own.filter_map(|run| Some((self.level(run) as f64, read(run)?))));
            let points = readings.iter().map(|&(at, (figure, _))| (at, figure)).collect();
            let intervals = readings.iter().filter_map(|&(_, (_, interval))| interval).collect();
            Series { name: wanted, points, intervals, ..Series::default() }
        };
        runs.iter().map(|run| name(run)).unique().map(line).filter(|line| !line.points.is_empty()).collect()
    }
}

/// Names a run by the factors that vary among these, except one. If none does, the name is its size or its latency.
pub(super) fn namer(runs: &[&Run], except: Option<Factor>) -> impl Fn(&Run) -> String + use<> {
    let mut naming =
        Vec::from_iter(FACTORS.into_iter().filter(|&factor| Some(factor) != except && factor.varies(runs)));
    if naming.is_empty() {
        naming.push(if except == Some(Cores) { Latency } else { Cores });
    }
    move |run| naming.iter().map(|factor| factor.name(run)).filter(|name| !name.is_empty()).join(", ")
}
