//! What things cost in the simulator.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::LazyLock;

use plygrid_run::{Files, RunError};
use plygrid_time::Tariff;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Nanos;

const FORMAT: u32 = 3;
const FACTORS: RangeInclusive<f64> = 0.01..=100.0;
/// The tables for which a profile gives the costs of a node.
pub(super) const BASELINE_TABLE_BYTES: u64 = 64 << 20;
pub(crate) const WORKER_TABLE_BYTES: u64 = 256 << 20;

static REFERENCE: LazyLock<Profile> =
    LazyLock::new(|| Profile::parse(include_str!("reference.json")).expect("the reference profile is tested"));

#[derive(Debug, thiserror::Error)]
pub(super) enum ProfileError {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("it is in format {0}, and this release reads 1 to {FORMAT}")]
    Format(u64),
    #[error("{name} is {number}, outside {} to {}", range.start(), range.end())]
    OutOfRange { name: String, number: f64, range: RangeInclusive<f64> },
    #[error("table_factors must pair rising sizes in bytes with factors from 0.01 to 100")]
    TableFactors,
}

/// The costs of a machine, in nanoseconds of one core, and the shape of the cluster. `lab calibrate` measures them,
/// and the default is the reference cluster's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    /// The version of its file.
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
    /// A worker sending or receiving one packet over a link. Without it, workers have no links.
    pub packet_ns: Option<f64>,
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
    /// The identity of the game and evaluation that were measured, if it is known.
    pub game: Option<String>,
    /// Table sizes in rising order, each with what a node then costs beside one with 64 MiB.
    #[serde(default = "reference_table_factors")]
    pub table_factors: Vec<(u64, f64)>,
    /// What a node costs while the machine's other cores are busy, beside what it costs alone.
    #[serde(default = "no_crowding")]
    pub crowding: f64,
}

fn reference_table_factors() -> Vec<(u64, f64)> {
    REFERENCE.table_factors.iter().copied().filter(|&(bytes, _)| bytes >= BASELINE_TABLE_BYTES).collect()
}

fn no_crowding() -> f64 {
    1.0
}

impl Default for Profile {
    fn default() -> Profile {
        REFERENCE.clone()
    }
}

impl Profile {
    /// Reads a saved profile, in any format.
    pub fn read(path: &Path) -> Result<Profile, RunError> {
        let bad = |cause| RunError::BadInput(format!("bad profile {}: {cause}", path.display()));
        Profile::parse(&Files::default().read_text(path)?).map_err(bad)
    }

    pub(super) fn parse(text: &str) -> Result<Profile, ProfileError> {
        let fields: Value = serde_json::from_str(text)?;
        if let Some(format) = fields["format"].as_u64().filter(|format| !(1..=FORMAT.into()).contains(format)) {
            return Err(ProfileError::Format(format));
        }
        let mut profile: Profile = serde_json::from_str(text)?;
        if std::mem::replace(&mut profile.format, FORMAT) < 3 {
            // It was measured when a packet was a write like any other.
            profile.packet_ns = Some(profile.worker_write_ns);
        }
        for (name, value) in json!(profile).as_object().into_iter().flatten() {
            let range = match name.as_str() {
                "link_bits_per_second" => 1e3..=1e15,
                "coordinator_cores" => 1.0..=1024.0,
                "node_ns" | "baseline_node_ns" => 0.01..=1e9,
                "crowding" => FACTORS,
                _ => 0.0..=1e9,
            };
            if let Some(number) = value.as_f64().filter(|number| !range.contains(number)) {
                return Err(ProfileError::OutOfRange { name: name.clone(), number, range });
            }
        }
        let factors = &profile.table_factors;
        let is_sound = factors.is_sorted_by(|one, next| one.0 < next.0)
            && factors.iter().all(|&(bytes, factor)| bytes > 0 && FACTORS.contains(&factor));
        if is_sound { Ok(profile) } else { Err(ProfileError::TableFactors) }
    }

    /// Linear in the size's logarithm between those measured, and level beyond them.
    fn table_factor(&self, bytes: u64) -> f64 {
        let (below, above) = self.table_factors.split_at(self.table_factors.partition_point(|known| known.0 < bytes));
        match (below.last(), above.first()) {
            (Some(&(small, from)), Some(&(large, to))) => {
                from + (to - from) * (bytes as f64 / small as f64).log(large as f64 / small as f64)
            }
            (Some(nearest), None) | (None, Some(nearest)) => nearest.1,
            (None, None) => 1.0,
        }
    }

    /// A node of the sequential search, with a table of this size.
    pub(crate) fn baseline_node_ns_with(&self, table_bytes: u64) -> f64 {
        self.baseline_node_ns * self.table_factor(table_bytes)
    }

    /// The same for a worker, in a cluster of so many cores.
    pub(crate) fn node_ns_with(&self, table_bytes: u64, cores: usize) -> f64 {
        let crowding = if cores > 1 { self.crowding } else { 1.0 };
        crowding * self.node_ns * self.table_factor(table_bytes) / self.table_factor(WORKER_TABLE_BYTES)
    }

    /// The costs of a worker whose cores are `speed` times as fast.
    pub(super) fn with_workers_at(&self, speed: f64) -> Profile {
        Profile {
            node_ns: self.node_ns / speed,
            task_ns: self.task_ns / speed,
            worker_write_ns: self.worker_write_ns / speed,
            packet_ns: self.packet_ns.map(|packet_ns| packet_ns / speed),
            message_ns: self.message_ns / speed,
            byte_ns: self.byte_ns / speed,
            entry_ns: self.entry_ns / speed,
            ..self.clone()
        }
    }

    pub(crate) fn worker_tariff(&self) -> Tariff {
        Tariff::new(
            self.node_ns,
            self.worker_write_ns,
            self.message_ns,
            self.byte_ns,
            self.entry_ns,
            self.packet_ns.unwrap_or(0.0),
        )
    }

    pub(crate) fn coordinator_tariff(&self) -> Tariff {
        let (message, byte) = (self.message_ns + self.event_ns, self.byte_ns + self.relay_byte_ns);
        Tariff::new(self.step_ns, self.coordinator_write_ns, message, byte, self.relay_entry_ns, 0.0)
    }

    pub(super) fn wire_time(&self, bytes: usize) -> Nanos {
        (8e9 * bytes as f64 / self.link_bits_per_second) as Nanos
    }

    pub(super) fn worker_write_time(&self, messages: usize, bytes: usize) -> Nanos {
        (self.worker_write_ns + self.message_ns * messages as f64 + self.byte_ns * bytes as f64) as Nanos
    }

    pub(super) fn packet_time(&self, bytes: usize) -> Nanos {
        (self.packet_ns.unwrap_or(0.0) + self.byte_ns * bytes as f64) as Nanos
    }

    pub(super) fn coordinator_write_time(&self, messages: usize, bytes: usize) -> Nanos {
        (self.coordinator_write_ns + self.message_ns * messages as f64 + self.byte_ns * bytes as f64) as Nanos
    }

    pub(super) fn scheduler_time(&self, messages: usize, steps: u64, entries: usize, bytes: usize) -> Nanos {
        let relaying = self.relay_entry_ns * entries as f64 + self.relay_byte_ns * bytes as f64;
        (self.event_ns * messages as f64 + self.step_ns * steps as f64 + relaying) as Nanos
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_2_is_read_whole_and_prices_a_packet_as_a_write() {
        let text = include_str!("../../tests/golden/profile-2.json");
        let mut expected: Value = serde_json::from_str(text).unwrap();
        expected["format"] = FORMAT.into();
        expected["packet_ns"] = expected["worker_write_ns"].clone();
        assert_eq!(json!(Profile::parse(text).unwrap()), expected);
    }

    #[test]
    fn format_3_reads_and_is_written_back() {
        let text = include_str!("../../tests/golden/profile-3.json");
        assert_eq!(json!(Profile::parse(text).unwrap()), serde_json::from_str::<Value>(text).unwrap());
        let with = |right, wrong| Profile::parse(&text.replace(right, wrong));
        assert!(matches!(with("\"format\": 3", "\"format\": 4"), Err(ProfileError::Format(4))));
        assert!(matches!(with("4194304", "0"), Err(ProfileError::TableFactors)));
        assert!(matches!(with("\"byte_ns\": ", "\"byte_ns\": -"), Err(ProfileError::OutOfRange { .. })));
    }

    #[test]
    fn a_larger_table_has_dearer_nodes() {
        let known = Profile { table_factors: vec![(64 << 20, 1.0), (1 << 30, 1.2)], ..Profile::default() };
        let factors = [1 << 20, 256 << 20, 4 << 30].map(|bytes| (known.table_factor(bytes) * 100.0).round());
        assert_eq!(factors, [100.0, 110.0, 120.0]);
        assert!(known.node_ns_with(4 << 30, 16) > known.node_ns);
    }
}
