//! Elo against workers and against latency, as figures.

use itertools::Itertools;
use plygrid_play::Standing;
use plygrid_run::describe::counted;
use serde::Serialize;

use crate::plot::{self, Axis, Series};
use crate::speedup::latency_name;

const ELO_LABEL: &str = "Elo against the sequential search";

/// A simulated cluster's match against the sequential search.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Rating {
    pub workers: usize,
    pub threads: usize,
    pub latency_us: u64,
    pub wins: u64,
    pub draws: u64,
    pub losses: u64,
    /// With its 95% interval. Any of the three may be infinite.
    pub elo: f64,
    pub elo_low: f64,
    pub elo_high: f64,
}

impl Rating {
    /// `None` before the first game.
    pub fn new((workers, threads): (usize, usize), latency_us: u64, standing: &Standing) -> Option<Rating> {
        let (estimate, [losses, draws, wins]) = (standing.elo()?, standing.games);
        let (elo, elo_low, elo_high) = (estimate.value, estimate.low, estimate.high);
        Some(Rating { workers, threads, latency_us, wins, draws, losses, elo, elo_low, elo_high })
    }

    fn cores(&self) -> f64 {
        (self.workers * self.threads) as f64
    }
}

/// A rating with an infinite end cannot be drawn.
fn series<'a>(name: String, ratings: impl Iterator<Item = (f64, &'a Rating)>) -> Series {
    let finite = ratings.filter(|(_, rating)| rating.elo_low.is_finite() && rating.elo_high.is_finite());
    let in_order = finite.sorted_by(|one, other| one.0.total_cmp(&other.0));
    let (points, intervals) =
        in_order.map(|(at, rating)| ((at, rating.elo), (rating.elo_low, rating.elo_high))).unzip();
    Series { name, points, intervals, ..Series::default() }
}

fn lines(title: &str, across: &Axis, series: &[Series]) -> String {
    plot::lines(title, across, &Axis::even(ELO_LABEL, plot::heights(series)), series)
}

/// The SVG of the ratings at one latency, with a line for each size of worker.
pub fn against_cores(ratings: &[Rating], latency_us: u64) -> String {
    let shown = || ratings.iter().filter(|rating| rating.latency_us == latency_us);
    let line = |threads| {
        let name = format!("workers of {}", counted(threads, "core"));
        series(name, shown().filter(|rating| rating.threads == threads).map(|rating| (rating.cores(), rating)))
    };
    let all = Vec::from_iter(shown().map(|rating| rating.threads).sorted().dedup().map(line));
    let across = Axis::doubling("cores", shown().map(Rating::cores).chain([1.0]));
    lines(&format!("Strength against cores at {} a hop (simulated)", latency_name(latency_us)), &across, &all)
}

/// The SVG of one cluster's ratings.
pub fn against_latency(ratings: &[Rating], (workers, threads): (usize, usize)) -> String {
    let shown = ratings.iter().filter(|rating| (rating.workers, rating.threads) == (workers, threads));
    let placed = shown.map(|rating| (rating.latency_us as f64, rating));
    let across = Axis::latency("one-way latency of each hop", placed.clone().map(|(at, _)| at).chain([0.0]));
    let line = series(format!("{workers} × {threads} cores"), placed);
    lines("Strength against latency (simulated)", &across, &[line])
}
