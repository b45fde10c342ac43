//! The machines of a sweep: what a running cluster consists of, and what a report says of them.

use std::collections::HashMap;
use std::time::SystemTime;

use itertools::Itertools;
use plygrid_proto::{Client, ClusterStatus, WorkerStatus};
use plygrid_run::{RunError, block_on};
use serde::Serialize;

use super::{Mode, Sweep};
use crate::this_machine;

/// The most workers that a sweep uses unless it is told otherwise.
const MOST_USUAL_WORKERS: usize = 16;

/// Where and when a sweep was made.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Machine {
    /// The processor's model.
    pub cpu: String,
    /// Those that the sweep may use.
    pub cores: usize,
    /// The system's name and release.
    pub kernel: String,
    /// The day of the results, in UTC.
    pub date: String,
}

/// A running cluster's worker, as the sweep found it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Worker {
    pub id: String,
    pub threads: u32,
    pub table_bytes: u64,
    /// Without the injected latency.
    pub round_trip_us: Option<f64>,
    /// Workers with the same number share these cores.
    pub host: usize,
    pub cpu: String,
    pub cores: u32,
    pub kernel: String,
    pub commit: String,
}

/// What a sweep runs on.
pub(super) struct Hosts {
    pub(super) machine: Machine,
    /// Those of a running cluster that it uses.
    pub(super) workers: Vec<WorkerStatus>,
    coordinator: Option<plygrid_proto::Machine>,
}

/// All of a machine that affects its speed and outlasts a restart.
fn kind_of_machine(machine: Option<&plygrid_proto::Machine>) -> plygrid_proto::Machine {
    plygrid_proto::Machine { host: String::new(), ..machine.cloned().unwrap_or_default() }
}

/// The same for a worker, so that one of the same kind may replace it.
pub(super) fn kind_of_worker(worker: &WorkerStatus) -> (u32, u64, plygrid_proto::Machine) {
    (worker.threads, worker.table_bytes, kind_of_machine(worker.machine.as_ref()))
}

/// How many of the first workers have a core for each of their threads.
pub(super) fn uncrowded(workers: &[WorkerStatus]) -> usize {
    let mut threads: HashMap<&str, u32> = HashMap::new();
    let fits = workers.iter().map(|worker| {
        let Some(machine) = worker.machine.as_ref().filter(|machine| machine.cores > 0) else { return true };
        let on_host = threads.entry(&machine.host).or_default();
        *on_host += worker.threads;
        *on_host <= machine.cores
    });
    fits.take_while(|&fits| fits).count()
}

impl Hosts {
    pub(super) fn of(sweep: &Sweep) -> Result<Hosts, RunError> {
        let plygrid_proto::Machine { cpu, kernel, .. } = this_machine(None);
        let mut date = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        date.truncate("YYYY-MM-DD".len());
        let ClusterStatus { mut workers, machine: coordinator, .. } = sweep.cluster()?.unwrap_or_default();
        workers.truncate(sweep.most_workers());
        Ok(Hosts { machine: Machine { cpu, cores: sweep.cores, kernel, date }, workers, coordinator })
    }

    /// What a measurement in this mode depends on.
    pub(super) fn conditions(&self, mode: &Mode) -> String {
        let Machine { cpu, cores, kernel, .. } = &self.machine;
        match mode {
            Mode::Sim => String::new(),
            Mode::Real | Mode::Paced => format!("{:?}", (cpu, cores, kernel)),
            Mode::Cluster(..) => {
                let mut kinds = Vec::from_iter(self.workers.iter().map(kind_of_worker));
                // A sweep may go on to more workers of the same kind.
                if kinds.iter().all_equal() {
                    kinds.truncate(1);
                }
                format!("{:?}", (kind_of_machine(self.coordinator.as_ref()), kinds))
            }
        }
    }

    pub(super) fn described(&self) -> Vec<Worker> {
        let machines = Vec::from_iter(self.workers.iter().map(|worker| worker.machine.clone().unwrap_or_default()));
        let hosts = Vec::from_iter(machines.iter().map(|machine| &machine.host).unique());
        let describe = |(worker, machine): (&WorkerStatus, &plygrid_proto::Machine)| Worker {
            id: worker.id.clone(),
            threads: worker.threads,
            table_bytes: worker.table_bytes,
            round_trip_us: worker.round_trip_us,
            host: 1 + hosts.iter().take_while(|&&host| *host != machine.host).count(),
            cpu: machine.cpu.clone(),
            cores: machine.cores,
            kernel: machine.kernel.clone(),
            commit: machine.commit.clone(),
        };
        self.workers.iter().zip(&machines).map(describe).collect()
    }
}

impl Sweep {
    /// The status of its running cluster, if it has one.
    pub(super) fn cluster(&self) -> Result<Option<ClusterStatus>, RunError> {
        let Mode::Cluster(url, credentials) = &self.mode else { return Ok(None) };
        block_on(async { Ok(Some(Client::dial(url, credentials)?.status().await?)) })
    }

    /// 2, 4, 8 and 16 workers, or by the wall clock as many of those as have cores of their own.
    pub fn usual_workers(&self) -> Result<Vec<usize>, RunError> {
        let fitting = match (&self.mode, self.cluster()?) {
            (_, Some(cluster)) => uncrowded(&cluster.workers),
            (Mode::Real, _) => self.cores / self.threads.iter().copied().fold(1, usize::max),
            _ => MOST_USUAL_WORKERS,
        };
        let most = fitting.clamp(1, MOST_USUAL_WORKERS);
        Ok((1..).map(|power| 1 << power).take_while(|&workers| workers < most).chain([most]).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_workers_of_one_host_crowd_each_other() {
        let worker = |host: &str| {
            let machine = plygrid_proto::Machine { host: host.into(), cores: 4, ..Default::default() };
            WorkerStatus { threads: 2, machine: Some(machine), ..WorkerStatus::default() }
        };
        assert_eq!(uncrowded(&["a", "b", "a", "b", "a", "c"].map(worker)), 4);
    }

    #[test]
    fn a_real_sweep_has_no_more_workers_than_cores() {
        let usual = |mode, cores| Sweep { mode, cores, ..Sweep::simulated(Vec::new(), 1) }.usual_workers().unwrap();
        assert_eq!([1, 2, 6].map(|cores| usual(Mode::Real, cores)), [vec![1], vec![2], vec![2, 4, 6]]);
        assert_eq!(usual(Mode::Sim, 2), [2, 4, 8, 16]);
    }
}
