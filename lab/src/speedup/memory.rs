//! Fitting a sweep's runs into `--memory`. The processes that it starts count too, since a container limits them all.

use plygrid_memory::{Claim, room};
use plygrid_run::{Interrupt, RunError};

use super::baseline::SMALLEST_TABLE_BYTES;
use super::{Mode, Setting, Sweep};

/// Each needs gigabytes of tables.
const MOST_SIMULATORS: usize = 8;
/// What a run takes beside its tables: for each simulated core, and for each process.
const CORE_BYTES: u64 = 384 << 10;
const PROCESS_BYTES: u64 = 24 << 20;
/// The least to which a worker's table is cut.
const LEAST_TABLE_BYTES: u64 = 64 << 10;
/// The part of the room that is left to the runs' split trees, and to a coordinator's own jobs.
const SPARE_PART: u64 = 4;

fn usable() -> u64 {
    room() as u64 - room() as u64 / SPARE_PART
}

impl Sweep {
    /// The memory of a run in which each worker has such a table. Its coordinator counts as one more worker.
    pub(super) fn run_bytes(&self, setting: Setting, table_bytes: u64) -> u64 {
        let hosts = setting.workers as u64 + 1;
        let tables = table_bytes.saturating_mul(hosts);
        match self.mode {
            Mode::Sim => tables.saturating_add(CORE_BYTES * setting.cores() as u64),
            Mode::Real | Mode::Paced => tables.saturating_add(PROCESS_BYTES * hosts),
            Mode::Cluster(..) => 0,
        }
    }

    /// What the largest run takes with the smallest tables that it may have.
    pub(super) fn least_bytes(&self) -> u64 {
        let threads = self.threads.iter().copied().max().unwrap_or(0);
        let largest = Setting { workers: self.most_workers(), threads, ..Setting::default() };
        let baseline = self.baseline_table_bytes.max(SMALLEST_TABLE_BYTES);
        self.run_bytes(largest, self.table_bytes.unwrap_or(LEAST_TABLE_BYTES)).max(baseline)
    }

    /// How many runs are made at once. Simulated ones do not disturb each other.
    pub(super) fn runs_at_once(&self) -> usize {
        let simulators = self.cores.min((usable() / self.least_bytes()) as usize).clamp(1, MOST_SIMULATORS);
        if matches!(self.mode, Mode::Sim) { simulators } else { 1 }
    }

    /// What each of them may take.
    pub(super) fn bytes_for_a_run(&self) -> u64 {
        usable() / self.runs_at_once() as u64
    }

    /// The largest table that fits for each worker.
    pub(super) fn fitting_table_bytes(&self, setting: Setting) -> u64 {
        let for_tables = self.bytes_for_a_run().saturating_sub(self.run_bytes(setting, 0));
        (for_tables / (setting.workers as u64 + 1)).max(LEAST_TABLE_BYTES)
    }
}

/// Waits until a run's memory is free.
pub(super) fn reserve(bytes: u64, interrupt: &Interrupt) -> Result<Claim, RunError> {
    Claim::reserve(bytes as usize, || interrupt.is_raised()).map_err(RunError::failed)?.ok_or(RunError::Interrupted)
}
