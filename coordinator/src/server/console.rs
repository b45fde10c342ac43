//! The coordinator as the pages that it serves see it.

use std::path::Path;
use std::sync::Arc;

use plygrid_proto::jobs_server::Jobs;
use plygrid_proto::network_server::Network;
use plygrid_proto::{ClusterStatus, Gate, Job, JobId, JobSpec, Latency, ListRequest, refusal};
use plygrid_store::Disk;
use tokio::net::TcpListener;
use tonic::{Request, Response, Status};

use super::driver::stopping;
use super::jobs::JobService;
use super::latency::UsualLatency;
use crate::{Overview, TreeView};

/// What a coordinator serves over HTTP, beside `/metrics`.
pub struct Pages {
    /// Where.
    pub listener: TcpListener,
    /// It must call [`Console::admit`] for whatever is not public.
    pub router: axum::Router,
}

/// The `Jobs` service without a connection, and the views that only a dashboard needs.
#[derive(Clone)]
pub struct Console {
    pub(super) jobs: JobService,
    pub(super) latency: Arc<UsualLatency>,
    pub(super) gate: Gate,
    pub(super) table_bytes: u64,
    pub(super) disk: Option<Disk>,
}

impl Console {
    /// Checks the value of an `Authorization` header, and the request rate, as gRPC does.
    pub fn admit(&self, authorization: Option<&[u8]>) -> Result<(), Status> {
        self.gate.check(authorization)
    }

    /// Whether clients must show a token.
    pub fn has_token(&self) -> bool {
        !self.gate.admits(None)
    }

    /// Queues a job.
    pub async fn submit(&self, spec: JobSpec) -> Result<Job, Status> {
        self.jobs.submit(Request::new(spec)).await.map(Response::into_inner)
    }

    /// A job as it stands.
    pub async fn get(&self, id: String) -> Result<Job, Status> {
        self.jobs.get(Request::new(JobId { id })).await.map(Response::into_inner)
    }

    /// A job, once it has ended.
    pub async fn wait(&self, id: &str) -> Result<Job, Status> {
        self.jobs.ended(id).await
    }

    /// Ends a job, and returns its final state.
    pub async fn cancel(&self, id: String) -> Result<Job, Status> {
        self.jobs.cancel(Request::new(JobId { id })).await.map(Response::into_inner)
    }

    /// Jobs, newest first.
    pub async fn list(&self, request: ListRequest) -> Result<Vec<Job>, Status> {
        Ok(self.jobs.list(Request::new(request)).await?.into_inner().jobs)
    }

    /// The running jobs, oldest first.
    pub fn running(&self) -> Vec<Job> {
        self.jobs.queue.running()
    }

    /// A job's split tree, if it has one now. From here on the job reports its timeline.
    pub async fn tree(&self, job: &Job) -> Result<Option<TreeView>, Status> {
        let Some(id) = job.id.parse().ok().filter(|_| !job.has_ended()) else { return Ok(None) };
        let tree = self.jobs.driver.ask(move |driver| driver.cluster.tree(id)).await?;
        Ok(tokio::task::spawn_blocking(|| tree.map(TreeView::spelled)).await.unwrap_or_default())
    }

    /// The workers and the store.
    pub async fn overview(&self) -> Result<Overview, Status> {
        let mut overview = self.jobs.driver.ask(|driver| driver.overview()).await?;
        overview.store.table_bytes = self.table_bytes;
        if let Some(Disk { folder, cap }) = self.disk.clone() {
            let used = tokio::task::spawn_blocking(move || bytes_below(&folder.join("store"))).await;
            (overview.store.disk_bytes, overview.store.disk_cap_bytes) = (used.ok(), Some(cap));
        }
        Ok(overview)
    }

    /// The latency of jobs that name none.
    pub fn latency(&self) -> Latency {
        self.latency.get()
    }

    /// Sets that, and the latency of every unfinished job that does not limit its workers.
    pub async fn set_latency(&self, latency: Latency) -> Result<(), Status> {
        latency.check().map_err(refusal)?;
        let usual = self.latency.clone();
        let driver = self.jobs.driver.clone();
        let set = move || usual.set(latency, || driver.tell(move |driver| driver.retime(latency)));
        let saved = tokio::task::spawn_blocking(set).await.map_err(|_| stopping())?;
        saved.map_err(|error| Status::internal(error.to_string()))
    }
}

#[tonic::async_trait]
impl Network for Console {
    async fn set_latency(&self, request: Request<Latency>) -> Result<Response<ClusterStatus>, Status> {
        Console::set_latency(self, request.into_inner()).await?;
        self.jobs.driver.status().await.map(Response::new)
    }
}

fn bytes_below(folder: &Path) -> u64 {
    let bytes = |item: std::fs::DirEntry| {
        item.metadata().map_or(0, |about| if about.is_dir() { bytes_below(&item.path()) } else { about.len() })
    };
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(bytes).sum()
}
