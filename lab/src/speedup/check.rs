//! Refusing a sweep that could not be finished, before any run starts.

use std::ops::RangeInclusive;

use plygrid_jobs::Load;
use plygrid_proto::{JobSpec, Latency, MAX_THREADS};
use plygrid_run::RunError;

use super::{Mode, Sweep, Trial, bandwidth_name};
use crate::sim::Layout;

/// The most workers in the simulator, and the most processes that the lab will start.
const MAX_SIMULATED: usize = 1024;
const MAX_STARTED: usize = 256;
const MAX_CORES: usize = 4096;
const MAX_RUNS: usize = 1_000_000;
const LEAST_BANDWIDTH: u64 = 1_000_000;
const SPEEDS: RangeInclusive<f64> = 0.01..=100.0;

#[derive(Debug, thiserror::Error)]
enum SweepError {
    #[error("cannot run {workers} workers: {mode} mode takes 1 to {most}")]
    Workers { workers: usize, mode: &'static str, most: usize },
    #[error("a worker cannot have {0} threads, only 1 to {MAX_THREADS}")]
    Threads(usize),
    #[error("workers times threads is {0}, and the limit is {MAX_CORES}")]
    Cores(usize),
    #[error("a link needs at least {}", bandwidth_name(LEAST_BANDWIDTH))]
    Bandwidth,
    #[error("a speed of {0} is outside {least} to {most}", least = SPEEDS.start(), most = SPEEDS.end())]
    Speed(f64),
    #[error("only the simulator can set bandwidths, speeds and racks")]
    NotSimulated,
    #[error("one run takes {} MiB, and --memory leaves {} MiB; use a smaller --table or fewer workers", needed >> 20, room >> 20)]
    Tables { needed: u64, room: u64 },
    #[error("{0} and {1} do not have the same rules file")]
    MixedRules(String, String),
    #[error("{0} is solved to its end, and cannot share a sweep with depths")]
    MixedDepths(String),
    #[error("a depth of 0 leaves nothing to measure in {0}")]
    NoDepth(String),
    #[error("the sweep has {0} runs, and must have 1 to {MAX_RUNS}")]
    Runs(usize),
    #[error("a sweep cannot change a running cluster's tables; leave out --table and --baseline-table")]
    ClusterTables,
    #[error("the sweep needs {needs} workers, and the cluster has {has}")]
    ClusterWorkers { needs: usize, has: usize },
    #[error("worker {0} has {1} threads, and a sweep cannot change that; leave out --threads")]
    ClusterThreads(String, u32),
}

impl From<SweepError> for RunError {
    fn from(error: SweepError) -> RunError {
        RunError::BadInput(error.to_string())
    }
}

impl Sweep {
    pub(super) fn check(&self) -> Result<(), RunError> {
        self.check_machines()?;
        Latency { delay_us: self.layout.rack_latency_us, ..Latency::default() }.check()?;
        for position in &self.positions {
            let spec = JobSpec { position: position.clone(), ..self.template.clone() };
            self.check_position(position, spec.load()?.has_depths())?;
        }
        let runs = self.settings().len() * self.positions.len() * self.repeats as usize;
        if !(1..=MAX_RUNS).contains(&runs) {
            return Err(SweepError::Runs(runs).into());
        }
        for setting in self.settings() {
            let trial = Trial { position: self.positions[0].clone(), repeat: 0, setting };
            self.spec(&trial).load()?;
        }
        self.check_cluster()
    }

    fn check_machines(&self) -> Result<(), SweepError> {
        let most = if matches!(self.mode, Mode::Real | Mode::Paced) { MAX_STARTED } else { MAX_SIMULATED };
        let needs_simulator = !self.bandwidths.is_empty() || self.layout != Layout::default();
        let needed = self.least_bytes();
        let names_tables = self.table_bytes.is_some() || self.baseline_table_bytes > 0;
        let room = plygrid_memory::room() as u64;
        if let Some(&workers) = self.workers.iter().find(|&&workers| workers == 0 || workers > most) {
            Err(SweepError::Workers { workers, mode: self.mode.name(), most })
        } else if let Some(&threads) = self.threads.iter().find(|&&count| count == 0 || count > MAX_THREADS as usize) {
            Err(SweepError::Threads(threads))
        } else if self.most_cores() > MAX_CORES {
            Err(SweepError::Cores(self.most_cores()))
        } else if self.bandwidths.iter().any(|&bandwidth| bandwidth < LEAST_BANDWIDTH) {
            Err(SweepError::Bandwidth)
        } else if let Some(&speed) = self.layout.speeds.iter().find(|speed| !SPEEDS.contains(speed)) {
            Err(SweepError::Speed(speed))
        } else if needs_simulator && !matches!(self.mode, Mode::Sim) {
            Err(SweepError::NotSimulated)
        } else if names_tables && matches!(self.mode, Mode::Cluster(..)) {
            Err(SweepError::ClusterTables)
        } else if needed > room {
            Err(SweepError::Tables { needed, room })
        } else {
            Ok(())
        }
    }

    fn check_position(&self, position: &str, has_depths: bool) -> Result<(), SweepError> {
        if plygrid_catalog::rules_file(position) != plygrid_catalog::rules_file(&self.positions[0]) {
            Err(SweepError::MixedRules(position.into(), self.positions[0].clone()))
        } else if !has_depths && self.depths != [0] {
            Err(SweepError::MixedDepths(position.into()))
        } else if has_depths && self.depths.contains(&0) {
            Err(SweepError::NoDepth(position.into()))
        } else {
            Ok(())
        }
    }

    fn check_cluster(&self) -> Result<(), RunError> {
        let Some(workers) = self.cluster()?.map(|cluster| cluster.workers) else { return Ok(()) };
        let needs = self.most_workers();
        let used = workers.get(..needs).ok_or(SweepError::ClusterWorkers { needs, has: workers.len() })?;
        let odd = used.iter().find(|worker| self.threads.iter().any(|&asked| asked != worker.threads as usize));
        odd.map_or(Ok(()), |worker| Err(SweepError::ClusterThreads(worker.id.clone(), worker.threads).into()))
    }
}
