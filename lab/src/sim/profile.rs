//! What things cost in the simulator.

use std::path::Path;

use plygrid_run::RunError;
use plygrid_run::text::read_text;
use serde::{Deserialize, Serialize};

use super::Nanos;

const FORMAT: u32 = 1;

/// The costs of a machine, in nanoseconds of one core, and the shape of the cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    /// The version of this format.
    pub format: u32,
    /// One node of the sequential search.
    pub baseline_node_ns: f64,
    /// One node of a worker's search.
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
        Profile {
            format: FORMAT,
            baseline_node_ns: 55.95,
            node_ns: 60.27,
            task_ns: 497.35,
            worker_write_ns: 18228.75,
            coordinator_write_ns: 19670.33,
            message_ns: 364.88,
            byte_ns: 0.28,
            entry_ns: 24.0,
            event_ns: 976.06,
            step_ns: 13.01,
            relay_entry_ns: 13.01,
            relay_byte_ns: 0.24,
            hop_ns: 4800.29,
            coordinator_cores: 4,
            link_bits_per_second: 10e9,
        }
    }
}

impl Profile {
    /// Reads a saved profile. The error is for the user.
    pub fn read(path: &Path) -> Result<Profile, RunError> {
        let bad = |cause: String| RunError::BadInput(format!("bad profile {}: {cause}", path.display()));
        let profile: Profile = serde_json::from_str(&read_text(path)?).map_err(|error| bad(error.to_string()))?;
        if profile.format != FORMAT {
            return Err(bad(format!("it is in format {}, and this release reads format {FORMAT}", profile.format)));
        }
        let fields = serde_json::to_value(&profile).map_err(RunError::failed)?;
        for (name, value) in fields.as_object().into_iter().flatten() {
            let range = match name.as_str() {
                "link_bits_per_second" => 1e3..=1e15,
                "coordinator_cores" => 1.0..=1024.0,
                "node_ns" | "baseline_node_ns" => 0.01..=1e9,
                _ => 0.0..=1e9,
            };
            if !value.as_f64().is_some_and(|number| range.contains(&number)) {
                return Err(bad(format!("{name} is {value}, outside {} to {}", range.start(), range.end())));
            }
        }
        Ok(profile)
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
