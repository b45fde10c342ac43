//! The coordinator as a gRPC server.

mod console;
mod driver;
mod files;
mod jobs;
mod latency;
mod loader;
mod metrics;
mod pings;
mod queue;
mod suspended;
mod work;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use plygrid_proto::files_server::FilesServer;
use plygrid_proto::jobs_server::JobsServer;
use plygrid_proto::network_server::NetworkServer;
use plygrid_proto::store_server::StoreServer;
use plygrid_proto::work_server::WorkServer;
use plygrid_proto::{
    DESCRIPTORS, Gate, Identity, Latency, MAX_MESSAGE_BYTES, MAX_REQUEST_BYTES, Machine, Protocol, Service, Token,
};
use plygrid_store::{Disk, Replica, StoreError};
use plygrid_time::Clock;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_stream::Stream;
use tonic::service::Routes;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::server::TcpIncoming;

use crate::{Cluster, Repertoire, Settings};
pub use console::{Console, Pages};
use driver::{Driver, Handle};
use files::FileService;
use jobs::JobService;
use latency::UsualLatency;
use work::WorkService;

/// Files that are kept back for the store, the jobs and the runtime.
const RESERVED_FILES: u64 = 64;
/// The part of the connections that HTTP may have.
const HTTP_PART: usize = 8;

/// Why a coordinator cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum ServerError {
    /// Its data cannot be used.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// Its timer failed.
    #[error("the timer failed: {0}")]
    Timer(#[from] io::Error),
}

/// How to run a coordinator. The default keeps nothing and asks for no token.
#[derive(Clone, Default)]
pub struct ServerOptions {
    /// The scheduler's settings.
    pub settings: Settings,
    /// Memory for its replica.
    pub table_bytes: u64,
    /// Without a disk, nothing outlives the server.
    pub disk: Option<Disk>,
    /// In place of a disk, a folder for checkpoints alone. Its jobs go on from those, so each run must submit the same.
    pub rescue: Option<std::path::PathBuf>,
    /// For jobs that name none.
    pub latency: Latency,
    /// Whether the last latency that was set on this disk takes the place of that.
    pub recalls_latency: bool,
    /// Where it runs, for its status.
    pub machine: Option<Machine>,
    /// The most jobs that may be queued or running, if not [`ServerOptions::MAX_JOBS`].
    pub max_jobs: Option<usize>,
    /// Deletes each job this long after it has ended.
    pub retention: Option<Duration>,
    /// Whether a job that was left unfinished waits until it is submitted again, since its client has gone too.
    pub suspends_unfinished: bool,
    /// Whether its gRPC clients and its workers are all in this process.
    pub is_in_process: bool,
    /// What clients must show.
    pub client_token: Option<Token>,
    /// What workers must show.
    pub worker_token: Option<Token>,
    /// Serves gRPC and HTTP over TLS.
    pub identity: Option<Identity>,
    /// Its clock.
    pub clock: Clock,
}

impl ServerOptions {
    /// The default of [`ServerOptions::max_jobs`].
    pub const MAX_JOBS: usize = 10_000;
}

/// A coordinator with its data open and its unfinished jobs queued again.
pub struct Server {
    driver: Driver,
    grpc: Routes,
    console: Console,
    options: ServerOptions,
}

impl Server {
    /// Opens the replica and the jobs.
    pub fn open(options: ServerOptions, repertoire: Repertoire) -> Result<Server, ServerError> {
        let replica = Arc::new(Replica::open(options.table_bytes, options.disk.as_ref())?);
        let (handle, orders) = Handle::new();
        let clients = Gate::new(options.client_token.clone(), "client");
        let workers = Gate::new(options.worker_token.clone(), "worker");
        let jobs = JobService::resume(&options, repertoire.clone(), handle.clone())?;
        let work = WorkService::new(handle.clone(), replica.clone(), repertoire.games.greeting(String::new(), 1));
        let files = FileService::new(repertoire.games.shelf(), workers.clone());
        let table_bytes = replica.table().bytes();
        let latency = Arc::new(UsualLatency::open(&options, jobs.latency.clone())?);
        let console =
            Console { jobs: jobs.clone(), latency, gate: clients.clone(), table_bytes, disk: options.disk.clone() };
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        let grpc = Routes::new(FilesServer::with_interceptor(files, clients.clone().or(workers.clone())))
            .add_service(NetworkServer::with_interceptor(console.clone(), clients.clone()))
            .add_service(StoreServer::with_interceptor(handle, clients.clone()))
            .add_service(InterceptedService::new(
                JobsServer::new(jobs.clone()).max_decoding_message_size(MAX_REQUEST_BYTES),
                clients,
            ))
            .add_service(InterceptedService::new(
                WorkServer::new(work).max_decoding_message_size(MAX_MESSAGE_BYTES),
                workers,
            ))
            .add_service(reflection().build_v1().expect("the descriptors are compiled in"))
            .add_service(reflection().build_v1alpha().expect("the descriptors are compiled in"));

        let cluster = Cluster::new(options.settings.clone(), replica, repertoire).loading_elsewhere();
        let driver = Driver::new(cluster, jobs, &options, orders);
        Ok(Server { driver, grpc, console, options })
    }

    /// What [`Pages`] may ask of this coordinator once it serves.
    pub fn console(&self) -> Console {
        self.console.clone()
    }

    /// Serves clients and workers on the incoming connections, and `http` with metrics, until it fails or is dropped.
    pub async fn serve<C: AsyncRead + AsyncWrite + Send + 'static>(
        self,
        incoming: impl Stream<Item = io::Result<C>>,
        http: Option<Pages>,
    ) -> Result<(), ServerError> {
        let (reporter, health) = tonic_health::server::health_reporter();
        reporter.set_serving::<JobsServer<JobService>>().await;
        reporter.set_serving::<WorkServer<WorkService>>().await;
        reporter.set_serving::<FilesServer<FileService>>().await;
        reporter.set_serving::<StoreServer<Handle>>().await;
        reporter.set_serving::<NetworkServer<Console>>().await;
        let service = |protocol, router| Service { protocol, router, identity: self.options.identity.clone() };
        let connections = most_connections();
        let http_connections = connections.div_ceil(HTTP_PART);
        let protocol = if self.options.is_in_process { Protocol::InProcess } else { Protocol::Grpc };
        let grpc = service(protocol, self.grpc.add_service(health).into_axum_router());
        let http = async {
            let Some(Pages { listener, router }) = http else { return std::future::pending().await };
            let http = service(Protocol::Http, router.merge(metrics::router(self.console.clone())));
            http.serve(TcpIncoming::from(listener), http_connections).await;
        };
        tokio::select! {
            () = grpc.serve(incoming, connections - http_connections) => Ok(()),
            () = http => Ok(()),
            never = self.console.jobs.expire(self.options.retention) => match never {},
            driven = self.driver.run() => Ok(driven?),
        }
    }
}

/// The connections that the process's file limit allows, once that is raised as far as it may be.
fn most_connections() -> usize {
    #[cfg(unix)]
    let limit = {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let maximum = getrlimit(Resource::Nofile).maximum;
        let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
        getrlimit(Resource::Nofile).current
    };
    #[cfg(not(unix))]
    let limit: Option<u64> = None;
    let files = limit.unwrap_or(u64::MAX).min(1 << 20);
    (files - RESERVED_FILES.min(files / 2)) as usize
}
