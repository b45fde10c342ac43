//! A whole cluster in this process. It speaks gRPC like any other, over pipes in memory, and opens no port.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use hyper_util::rt::TokioIo;
use plygrid_coordinator::{Console, Pages, Server, ServerOptions};
use plygrid_memory::{Claim, room};
use plygrid_proto::{Client, Connection, Credentials, Latency, Token};
use plygrid_protocols::hub::EngineCommand;
use plygrid_store::{Disk, Replica};
use plygrid_time::Clock;
use plygrid_worker::Worker;
use tokio::io::DuplexStream;
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::transport::Endpoint;

use crate::memory::LEAST_ROOM;
use crate::{Files, RunError, repertoire, rescue};

const PIPE_BYTES: usize = 1 << 20;
/// The coordinator keeps only costly entries, so this part of the table memory is enough for it.
const COORDINATOR_PART: u64 = 32;
/// What a search thread takes beside its table, with its share of a worker and its connection.
const THREAD_BYTES: usize = 2 << 20;
/// The memory that the program keeps for itself has room for so many.
const FREE_THREADS: usize = 4;

/// A thread for each core, or fewer if they would take much of the jobs' memory.
pub fn usual_threads() -> usize {
    crate::cores().min(FREE_THREADS + room().saturating_sub(LEAST_ROOM as usize) / 2 / THREAD_BYTES)
}

/// The shape of an embedded cluster.
#[derive(Default)]
pub struct EmbeddedPlan {
    /// Workers, each with its own replica.
    pub workers: usize,
    /// Search threads in each.
    pub threads: usize,
    /// Table memory for all the replicas together.
    pub table_bytes: u64,
    /// Whether the workers take that memory only as they write to it.
    pub tables_grow: bool,
    /// Where to keep the store and the jobs, with the cap of each replica.
    pub disk: Option<Disk>,
    /// In place of that, where to keep the work of its first job, which is a solve, if that runs long.
    pub rescue: Option<Disk>,
    /// The Hub engines that its workers offer.
    pub engines: Vec<(String, EngineCommand)>,
    /// Set if it has other clients than its owner.
    pub service: Option<Service>,
}

impl EmbeddedPlan {
    /// A cluster that keeps nothing, and serves only its owner.
    pub fn new(workers: usize, threads: usize, table_bytes: u64) -> EmbeddedPlan {
        EmbeddedPlan { workers, threads, table_bytes, ..EmbeddedPlan::default() }
    }
}

/// What an embedded cluster offers over HTTP.
pub struct Service {
    /// What clients must show.
    pub token: Option<Token>,
    /// For jobs that name none. With `None`, it is the last that was set.
    pub latency: Option<Latency>,
    /// Makes the pages.
    pub pages: Box<dyn FnOnce(Console) -> io::Result<Pages> + Send>,
}

/// A running embedded cluster.
pub struct Embedded {
    client: Client,
    parts: JoinSet<String>,
    workers: Vec<AbortHandle>,
    /// The task that waits to keep a solve's work, if any.
    keeper: JoinSet<()>,
    _claim: Claim,
}

impl Embedded {
    /// Starts the cluster, and returns when every worker has joined.
    pub async fn start(plan: EmbeddedPlan, files: &Files) -> Result<Embedded, RunError> {
        let threads = plan.workers * plan.threads;
        let most = FREE_THREADS + room().saturating_sub(LEAST_ROOM as usize) / THREAD_BYTES;
        if threads > most {
            let cause = format!("--memory has room for {most} at most");
            return Err(RunError::BadInput(format!("{threads} workers or threads do not fit: {cause}")));
        }
        let mut claim = Claim::lasting();
        claim.cover(threads.saturating_sub(FREE_THREADS) * THREAD_BYTES).map_err(RunError::failed)?;
        let disk = |name: &str| plan.disk.as_ref().map(|disk| Disk { folder: disk.folder.join(name), cap: disk.cap });
        let coordinator_bytes = plan.table_bytes / COORDINATOR_PART;
        let token = plan.service.as_ref().and_then(|service| service.token.clone());
        let rescue = plan.rescue.filter(rescue::is_usable);
        let options = ServerOptions {
            rescue: rescue.as_ref().map(|disk| disk.folder.clone()),
            disk: disk("coordinator"),
            client_token: token.clone(),
            latency: plan.service.as_ref().and_then(|service| service.latency).unwrap_or_default(),
            recalls_latency: plan.service.as_ref().is_some_and(|service| service.latency.is_none()),
            suspends_unfinished: plan.service.is_none(),
            is_in_process: true,
            table_bytes: coordinator_bytes,
            ..ServerOptions::default()
        };
        let server = Server::open(options, repertoire(files.catalog.clone())).map_err(RunError::failed)?;
        let pages =
            plan.service.map(|service| (service.pages)(server.console())).transpose().map_err(RunError::failed)?;
        let (pipes, incoming) = mpsc::unbounded_channel();
        let mut parts = JoinSet::new();
        parts.spawn(async { cause_of(server.serve(UnboundedReceiverStream::new(incoming), pages).await) });

        let open = |number: usize| {
            let name = format!("worker-{number}");
            let open = if plan.tables_grow { Replica::growing } else { Replica::open };
            let replica = open((plan.table_bytes - coordinator_bytes) / plan.workers as u64, disk(&name).as_ref());
            Ok((name, Arc::new(replica.map_err(RunError::failed)?)))
        };
        let replicas = (1..=plan.workers).map(open).collect::<Result<Vec<_>, RunError>>()?;
        let mut keeper = JoinSet::new();
        match rescue {
            Some(disk) if disk.folder.exists() => {
                tracing::warn!("going on from what an earlier run left in {}", disk.folder.display());
                rescue::attach(&disk, &replicas);
            }
            Some(disk) => drop(keeper.spawn(rescue::attach_later(disk, replicas.clone()))),
            None => {}
        }

        let mut workers = Vec::new();
        for (name, replica) in replicas {
            let games = Arc::new(files.catalog.clone().offering(&plan.engines));
            let worker = Worker::new(name, plan.threads, replica, Clock::default(), games);
            let (worker, channel) = (worker.map_err(RunError::failed)?, connect(pipes.clone(), None));
            workers.push(parts.spawn(async move { cause_of(worker.serve(channel).await) }));
        }

        let client = Client::new(connect(pipes, token), "the embedded cluster");
        while client.status().await?.workers.len() < plan.workers {
            if let Some(ended) = parts.try_join_next() {
                return Err(ended.map_or_else(RunError::failed, RunError::Failed));
            }
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        Ok(Embedded { client, parts, workers, keeper, _claim: claim })
    }

    /// A client of its coordinator.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// Returns only if its coordinator or one of its workers stops.
    pub async fn failure(&mut self) -> RunError {
        let ended = self.parts.join_next().await.unwrap_or_else(|| Ok("it has stopped".into()));
        ended.map_or_else(RunError::failed, RunError::Failed)
    }

    /// Stops the threads and writes out the stores.
    pub async fn stop(mut self) {
        self.keeper.shutdown().await;
        // A worker that outlived the coordinator would complain of it.
        self.workers.iter().for_each(AbortHandle::abort);
        self.parts.shutdown().await;
    }
}

fn cause_of<T>(ended: Result<T, impl ToString>) -> String {
    ended.err().map(|error| error.to_string()).unwrap_or_default()
}

fn connect(pipes: mpsc::UnboundedSender<io::Result<DuplexStream>>, token: Option<Token>) -> Connection {
    let channel = Endpoint::from_static("http://embedded").connect_with_connector_lazy(tower::service_fn(move |_| {
        let (near, far) = tokio::io::duplex(PIPE_BYTES);
        let sent = pipes.send(Ok(far)).map_err(|_| io::Error::other("it has stopped"));
        std::future::ready(sent.map(|()| TokioIo::new(near)))
    }));
    Connection::new(channel, Credentials { token, authority: None })
}
