//! How simulated workers differ from each other.

use serde::Serialize;

use super::Nanos;

const SLOWEST: f64 = 0.01;
const FASTEST: f64 = 100.0;

/// Workers' speeds and places. By default they are all alike, and beside the coordinator.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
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

    /// The error is for the user.
    pub(crate) fn check(&self) -> Result<(), String> {
        if let Some(speed) = self.speeds.iter().find(|speed| !(SLOWEST..=FASTEST).contains(*speed)) {
            return Err(format!("a speed of {speed} is outside {SLOWEST} to {FASTEST}"));
        }
        plygrid_proto::Latency { delay_us: self.rack_latency_us, ..Default::default() }.check()
    }
}
