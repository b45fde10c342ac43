//! What things cost in the simulator.

use std::path::Path;

use plygrid_run::RunError;
use plygrid_time::Tariff;
use serde::{Deserialize, Serialize};

use super::{Calibration, Nanos};

/// The costs of a machine, in nanoseconds of one core, and the shape of the cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    /// The version of the format that has just these fields.
    pub format: u32,
    /// One node of the sequential search, with a table of 64 MiB.
    pub baseline_node_ns: f64,
    /// One node of a worker's search, with a table of 256 MiB.
    pub node_ns: f64,
    /// Beginning and ending a task on a worker.
    pub task_ns: f64,
    /// A worker sending or receiving one write: the system call, HTTP/2, gRPC and waking a thread.
    pub worker_write_ns: f64,
    /// The same for the coordinator.
    pub coordinator_write_ns: f64,
    /// Encoding or decoding each message in a write.
    pub message_ns: f64,
    /// Each byte sent or received.
    pub byte_ns: f64,
    /// Applying one replicated entry to a table.
    pub entry_ns: f64,
    /// The scheduler's work for each message that it takes or gives.
    pub event_ns: f64,
    /// The scheduler's work for each visit to a node of its tree.
    pub step_ns: f64,
    /// The coordinator's work for each entry that it is sent.
    pub relay_entry_ns: f64,
    /// The coordinator's work for each byte that it relays.
    pub relay_byte_ns: f64,
    /// The delay of a hop with no latency injected, beyond the work at its ends.
    pub hop_ns: f64,
    /// The coordinator's cores. The scheduler uses one, and messages the rest.
    pub coordinator_cores: usize,
    /// Each host's full-duplex link.
    pub link_bits_per_second: f64,
}

impl Default for Profile {
    fn default() -> Profile {
        Calibration::default().profile
    }
}

impl Profile {
    /// Reads a saved profile. The error is for the user.
    pub fn read(path: &Path) -> Result<Profile, RunError> {
        Calibration::read(path).map(|calibration| calibration.profile)
    }

    /// The error is for the user.
    pub(super) fn check(&self) -> Result<(), String> {
        let fields = serde_json::to_value(self).map_err(|error| error.to_string())?;
        for (name, value) in fields.as_object().into_iter().flatten() {
            let range = match name.as_str() {
                "link_bits_per_second" => 1e3..=1e15,
                "coordinator_cores" => 1.0..=1024.0,
                "node_ns" | "baseline_node_ns" => 0.01..=1e9,
                _ => 0.0..=1e9,
            };
            if !value.as_f64().is_some_and(|number| range.contains(&number)) {
                return Err(format!("{name} is {value}, outside {} to {}", range.start(), range.end()));
            }
        }
        Ok(())
    }

    /// The costs of a worker whose cores are `speed` times as fast.
    pub(super) fn with_workers_at(&self, speed: f64) -> Profile {
        Profile {
            node_ns: self.node_ns / speed,
            task_ns: self.task_ns / speed,
            worker_write_ns: self.worker_write_ns / speed,
            message_ns: self.message_ns / speed,
            byte_ns: self.byte_ns / speed,
            entry_ns: self.entry_ns / speed,
            ..*self
        }
    }

    pub(crate) fn worker_tariff(&self) -> Tariff {
        Tariff::new(self.node_ns, self.worker_write_ns, self.message_ns, self.byte_ns, self.entry_ns)
    }

    pub(crate) fn coordinator_tariff(&self) -> Tariff {
        let (message, byte) = (self.message_ns + self.event_ns, self.byte_ns + self.relay_byte_ns);
        Tariff::new(self.step_ns, self.coordinator_write_ns, message, byte, self.relay_entry_ns)
    }

    pub(super) fn wire_time(&self, bytes: usize) -> Nanos {
        (8e9 * bytes as f64 / self.link_bits_per_second) as Nanos
    }

    pub(super) fn worker_write_time(&self, messages: usize, bytes: usize) -> Nanos {
        (self.worker_write_ns + self.message_ns * messages as f64 + self.byte_ns * bytes as f64) as Nanos
    }

    pub(super) fn coordinator_write_time(&self, messages: usize, bytes: usize) -> Nanos {
        (self.coordinator_write_ns + self.message_ns * messages as f64 + self.byte_ns * bytes as f64) as Nanos
    }

    pub(super) fn scheduler_time(&self, messages: usize, steps: u64, entries: usize, bytes: usize) -> Nanos {
        let relaying = self.relay_entry_ns * entries as f64 + self.relay_byte_ns * bytes as f64;
        (self.event_ns * messages as f64 + self.step_ns * steps as f64 + relaying) as Nanos
    }
}
