//! The coordinator as a gRPC server.

mod access;
mod connections;
mod console;
mod driver;
mod files;
mod jobs;
mod loader;
mod metrics;
mod queue;
mod store;
mod suspended;
mod tls;
mod work;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use plygrid_proto::connections::{PATIENCE, accept};
use plygrid_proto::files_server::FilesServer;
use plygrid_proto::jobs_server::JobsServer;
use plygrid_proto::store_server::StoreServer;
use plygrid_proto::work_server::WorkServer;
use plygrid_proto::{DESCRIPTORS, Latency, MAX_MESSAGE_BYTES, MAX_REQUEST_BYTES, PING_INTERVAL, PING_TIMEOUT, Token};
use plygrid_store::{Disk, Replica, StoreError};
use plygrid_time::Clock;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::mpsc;
use tokio_stream::{Stream, StreamExt};
use tonic::service::interceptor::InterceptedService;
use tonic::transport::server::Connected;

use crate::{Cluster, Repertoire, Settings};
use access::Gate;
use connections::HttpListener;
pub use console::{Console, Pages};
use driver::{Command, Driver};
use files::FileService;
use jobs::JobService;
use store::StoreService;
pub use tls::Identity;
use work::WorkService;

/// Why a coordinator cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum ServerError {
    /// Its data cannot be used.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// Its timer failed.
    #[error("the timer failed: {0}")]
    Timer(#[from] io::Error),
    /// Its gRPC server failed.
    #[error("the server failed: {0}")]
    Transport(String),
}

/// How to run a coordinator.
#[derive(Clone)]
pub struct ServerOptions {
    /// The scheduler's settings.
    pub settings: Settings,
    /// Memory for its replica.
    pub table_bytes: u64,
    /// Without a disk, nothing outlives the server.
    pub disk: Option<Disk>,
    /// For jobs that name none.
    pub latency: Latency,
    /// The most jobs that may be queued or running.
    pub max_jobs: usize,
    /// Whether a job that was left unfinished waits until it is submitted again, since its client has gone too.
    pub suspends_unfinished: bool,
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

    /// A coordinator that keeps nothing and asks for no token.
    pub fn in_memory(table_bytes: u64) -> ServerOptions {
        let (settings, latency, clock) = Default::default();
        let max_jobs = ServerOptions::MAX_JOBS;
        ServerOptions {
            settings,
            table_bytes,
            disk: None,
            latency,
            max_jobs,
            suspends_unfinished: false,
            client_token: None,
            worker_token: None,
            identity: None,
            clock,
        }
    }
}

/// A coordinator with its data open and its unfinished jobs queued again.
pub struct Server {
    driver: Driver,
    commands: mpsc::UnboundedReceiver<Command>,
    identity: Option<Identity>,
    jobs: (JobService, Gate),
    work: (WorkService, Gate),
    files: FileService,
    console: Console,
    retention: Option<Duration>,
}

impl Server {
    /// Opens the replica and the jobs.
    pub fn open(options: ServerOptions, repertoire: Repertoire) -> Result<Server, ServerError> {
        let replica = Arc::new(Replica::open(options.table_bytes, options.disk.as_ref())?);
        let (sender, commands) = mpsc::unbounded_channel();
        let jobs = JobService::resume(&options, repertoire.clone(), sender.clone())?;
        let greeting = repertoire.games.greeting(String::new(), 1);
        let shelf = repertoire.games.shelf();
        let cluster = Cluster::new(options.settings, replica.clone(), repertoire).loading_elsewhere();
        let driver = Driver::new(cluster, jobs.clone(), options.clock);
        let (gate, table_bytes) = (Gate::new(options.client_token, "client"), replica.table().bytes());
        let console = Console {
            jobs: jobs.clone(),
            gate: gate.clone(),
            commands: sender.clone(),
            table_bytes,
            disk: options.disk,
        };
        let work = (WorkService::new(sender, replica, greeting), Gate::new(options.worker_token, "worker"));
        let files = FileService::new(shelf, work.1.clone());
        Ok(Server {
            driver,
            commands,
            identity: options.identity,
            jobs: (jobs, gate),
            work,
            files,
            console,
            retention: None,
        })
    }

    /// Deletes each job this long after it has ended. By default none is ever deleted.
    pub fn retaining_jobs_for(self, retention: Option<Duration>) -> Server {
        Server { retention, ..self }
    }

    /// What [`Pages`] may ask of this coordinator once it serves.
    pub fn console(&self) -> Console {
        self.console.clone()
    }

    /// Serves clients and workers on the incoming connections, and `http` with metrics, until it fails or is dropped.
    pub async fn serve<C>(
        self,
        incoming: impl Stream<Item = io::Result<C>>,
        http: Option<Pages>,
    ) -> Result<(), ServerError>
    where
        C: AsyncRead + AsyncWrite + Connected + Unpin + Send + 'static,
    {
        let metrics = metrics::router(self.jobs.0.clone(), self.jobs.1.clone());
        let (grpc_connections, http_connections) = connections::allowance();
        let incoming = accept(incoming, grpc_connections, PATIENCE);
        let expiry = self.jobs.0.clone().expire(self.retention);
        let http = async {
            let Some(Pages { listener, router }) = http else { return std::future::pending().await };
            let tls = self.identity.as_ref().map(|identity| identity.acceptor("http/1.1"));
            axum::serve(HttpListener::new(listener, http_connections, tls), router.merge(metrics)).await
        };
        let transport = |error: &dyn std::error::Error| ServerError::Transport(error.to_string());
        let (reporter, health) = tonic_health::server::health_reporter();
        reporter.set_serving::<JobsServer<JobService>>().await;
        reporter.set_serving::<WorkServer<WorkService>>().await;
        reporter.set_serving::<FilesServer<FileService>>().await;
        reporter.set_serving::<StoreServer<StoreService>>().await;
        let store = StoreServer::with_interceptor(StoreService(self.jobs.0.commands().clone()), self.jobs.1.clone());
        let either_token = self.jobs.1.clone().or(self.work.1.clone());
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        let services = tonic::transport::Server::builder()
            .http2_keepalive_interval(Some(PING_INTERVAL))
            .http2_keepalive_timeout(Some(PING_TIMEOUT))
            .add_service(health)
            .add_service(reflection().build_v1().map_err(|error| transport(&error))?)
            .add_service(reflection().build_v1alpha().map_err(|error| transport(&error))?)
            .add_service(InterceptedService::new(
                JobsServer::new(self.jobs.0).max_decoding_message_size(MAX_REQUEST_BYTES),
                self.jobs.1,
            ))
            .add_service(store)
            .add_service(InterceptedService::new(
                WorkServer::new(self.work.0).max_decoding_message_size(MAX_MESSAGE_BYTES),
                self.work.1,
            ))
            .add_service(FilesServer::with_interceptor(self.files, either_token));
        let grpc = async {
            let Some(identity) = &self.identity else {
                return services.serve_with_incoming(incoming.map(Ok::<_, io::Error>)).await;
            };
            let incoming = connections::secure(incoming, identity.acceptor("h2"));
            services.serve_with_incoming(incoming.map(Ok::<_, io::Error>)).await
        };
        tokio::select! {
            served = grpc => served.map_err(|error| transport(&error)),
            served = http => served.map_err(|error| transport(&error)),
            never = expiry => match never {},
            driven = self.driver.run(self.commands) => Ok(driven?),
        }
    }
}
