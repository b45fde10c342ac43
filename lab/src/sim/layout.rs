//! How simulated workers differ from each other.

use serde::Serialize;

use super::Nanos;

/// Workers' speeds and places. By default they are all alike, and beside the coordinator.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Layout {
    /// Against the baseline's core. The workers take them in turn.
    pub speeds: Vec<f64>,
    /// The workers in each rack, or 0 for all in one. The coordinator is in the first.
    pub rack_size: usize,
    /// What a hop between racks takes beyond one within a rack.
    pub rack_latency_us: u64,
}

impl Layout {
    pub(crate) fn speed(&self, worker: usize) -> f64 {
        self.speeds.iter().cycle().nth(worker).copied().unwrap_or(1.0)
    }

    /// What a worker's hop to the coordinator takes beyond the usual.
    pub(super) fn distance(&self, worker: usize) -> Nanos {
        self.between(0, worker)
    }

    /// The same for a hop between two workers.
    pub(super) fn between(&self, one: usize, other: usize) -> Nanos {
        let [one, other] = [one, other].map(|worker| worker.checked_div(self.rack_size));
        if one == other { 0 } else { 1000 * self.rack_latency_us }
    }
}
