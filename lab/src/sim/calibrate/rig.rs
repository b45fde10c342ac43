//! A coordinator and two workers in this process, on loopback, so that each thread's CPU time in a real search is known.

use std::sync::Arc;
use std::time::Duration;

use plygrid_coordinator::{Server, ServerOptions};
use plygrid_jobs::Catalog;
use plygrid_proto::{Client, Credentials, JobSpec, dial};
use plygrid_run::{Interrupt, RunError, block_on, fresh_salt, repertoire};
use plygrid_store::{Disk, Replica};
use plygrid_time::{Clock, process_time, thread_time};
use plygrid_worker::Worker;
use tempfile::TempDir;
use tokio::runtime::{Builder, Runtime};
use tonic::transport::server::TcpIncoming;

use crate::sim::profile::WORKER_TABLE_BYTES;
use crate::{outcome, solve_on};

pub(super) const WORKERS: usize = 2;
const COORDINATOR_TABLE_BYTES: u64 = 16 << 20;
const DISK_BYTES: u64 = 1 << 30;

/// What some jobs took, with times in seconds of CPU.
#[derive(Clone, Copy, Default, derive_more::AddAssign)]
pub(super) struct Usage {
    pub(super) nodes: f64,
    pub(super) messages: f64,
    pub(super) coordinator: f64,
    /// The workers' threads that send, receive and apply entries.
    pub(super) links: f64,
    /// All other threads: the search, and the journals.
    pub(super) search: f64,
}

pub(super) struct Rig {
    url: String,
    /// Of one thread each: the coordinator's, and then each worker's.
    runtimes: Vec<Runtime>,
    _folder: TempDir,
}

fn runtime() -> Result<Runtime, RunError> {
    Builder::new_multi_thread().worker_threads(1).enable_all().build().map_err(RunError::failed)
}

impl Rig {
    pub(super) fn start() -> Result<Rig, RunError> {
        let folder = TempDir::with_prefix("plygrid-lab-").map_err(RunError::failed)?;
        let disk = |name: &str| Disk { folder: folder.path().join(name), cap: DISK_BYTES };
        let coordinator = runtime()?;
        let url = coordinator.block_on(async {
            let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.map_err(RunError::failed)?;
            let url = listener.local_addr().map_err(RunError::failed)?.to_string();
            let options = ServerOptions {
                disk: Some(disk("coordinator")),
                table_bytes: COORDINATOR_TABLE_BYTES,
                ..ServerOptions::default()
            };
            let server = Server::open(options, repertoire(Catalog::default())).map_err(RunError::failed)?;
            tokio::spawn(server.serve(TcpIncoming::from(listener).with_nodelay(Some(true)), None));
            Ok::<_, RunError>(url)
        })?;
        let mut runtimes = vec![coordinator];
        for name in (1..=WORKERS).map(|number| format!("worker-{number}")) {
            let replica = Replica::open(WORKER_TABLE_BYTES, Some(&disk(&name))).map_err(RunError::failed)?;
            let worker = Worker::new(name, 1, replica, Clock::default(), Arc::new(Catalog::default()));
            let (worker, link) = (worker.map_err(RunError::failed)?, runtime()?);
            let connection = link.block_on(async { dial(&url, &Credentials::default()) })?;
            link.spawn(async move { worker.serve(connection).await });
            runtimes.push(link);
        }
        Ok(Rig { url, runtimes, _folder: folder })
    }

    fn times(&self) -> Result<Usage, RunError> {
        let read = |runtime: &Runtime| runtime.block_on(runtime.spawn(async { thread_time().as_secs_f64() }));
        let times: Vec<f64> = self.runtimes.iter().map(read).collect::<Result<_, _>>().map_err(RunError::failed)?;
        let (coordinator, links) = (times[0], times[1..].iter().sum());
        let search = (process_time() - thread_time()).as_secs_f64() - coordinator - links;
        Ok(Usage { coordinator, links, search, ..Usage::default() })
    }

    /// Runs a job from a cold store.
    pub(super) fn run(&self, spec: &JobSpec, interrupt: &Interrupt) -> Result<Usage, RunError> {
        block_on(async {
            let client = Client::dial(&self.url, &Credentials::default())?;
            while client.status().await?.workers.len() < WORKERS {
                interrupt.check()?;
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
            Ok(())
        })?;
        let (spec, before) = (JobSpec { salt: fresh_salt(), ..spec.clone() }, self.times()?);
        let job =
            block_on(async { solve_on(&Client::dial(&self.url, &Credentials::default())?, spec, interrupt).await });
        let (after, (_, statistics)) = (self.times()?, outcome(job?, interrupt)?);
        Ok(Usage {
            nodes: statistics.nodes as f64,
            messages: statistics.messages as f64,
            coordinator: after.coordinator - before.coordinator,
            links: after.links - before.links,
            search: after.search - before.search,
        })
    }
}

#[cfg(all(test, unix))]
mod tests {
    #[test]
    fn every_part_of_a_real_search_is_timed() {
        let spec = super::JobSpec { position: "start".into(), depth: Some(11), exact: true, ..Default::default() };
        let used = super::Rig::start().unwrap().run(&spec, &Default::default()).unwrap();
        assert!(used.nodes > 1e4 && used.messages > 4.0 && used.coordinator > 0.0 && used.links > 0.0);
    }
}
