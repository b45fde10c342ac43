//! The service that clients use.

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use plygrid_proto::jobs_server::Jobs;
use plygrid_proto::{
    self as proto, Checkpoint, ClusterStatus, Job, JobList, JobSpec, JobState, Latency, ListRequest, StatusRequest,
};
use plygrid_store::StoreError;
use tokio::sync::{mpsc, watch};
use tokio_stream::wrappers::WatchStream;
use tokio_stream::{Stream, StreamExt};
use tonic::{Request, Response, Status};

use super::ServerOptions;
use super::driver::{Command, status, stopping};
use crate::ledger::Ledger;
use crate::{JobId, Submission};

const DEFAULT_PAGE: u32 = 100;
const MAX_PAGE: u32 = 1000;

struct Shared {
    ledger: Ledger,
    commands: mpsc::UnboundedSender<Command>,
    /// For jobs that name none.
    latency: Mutex<Latency>,
    max_jobs: usize,
    /// Held through a submission, so that two with one key cannot both be new.
    last_job: Mutex<JobId>,
    /// The latest state of each job whose end is not yet in the ledger.
    live: Mutex<HashMap<JobId, watch::Sender<Job>>>,
}

#[derive(Clone)]
pub(super) struct JobService(Arc<Shared>);

impl JobService {
    /// Opens the ledger, and queues its unfinished jobs again.
    pub(super) fn resume(
        options: &ServerOptions,
        commands: mpsc::UnboundedSender<Command>,
    ) -> Result<JobService, StoreError> {
        let (ledger, recovered) = Ledger::open(options.disk.as_ref().map(|disk| disk.folder.as_path()))?;
        let (latency, max_jobs, last_job) =
            (Mutex::new(options.latency), options.max_jobs, Mutex::new(recovered.last_id));
        let service =
            JobService(Arc::new(Shared { ledger, commands, latency, max_jobs, last_job, live: Mutex::default() }));
        for (id, job) in recovered.unfinished {
            service.enqueue(id, Submission::resumed(job, service.0.ledger.load_checkpoint(id)?));
        }
        Ok(service)
    }

    /// Records and queues a job in one step, so that a client that hangs up cannot leave one without the other.
    fn accept(&self, mut job: Job) -> Result<Job, Status> {
        let Shared { ledger, live, max_jobs, .. } = &*self.0;
        let cannot_record =
            |error: StoreError| Status::resource_exhausted(format!("the job cannot be recorded: {error}"));
        let mut last_job = self.0.last_job.lock();
        let key = job.spec.as_ref().map(|spec| spec.key.as_str()).filter(|key| !key.is_empty());
        if let Some(id) = key.map_or(Ok(None), |key| ledger.find(key)).map_err(cannot_record)?
            && let Some(earlier) = ledger.get(id).map_err(cannot_record)?
        {
            // The default latency and the tables that exist may have changed since.
            let as_asked = |job: &Job| job.spec.clone().map(|spec| JobSpec { latency: None, tables: 0, ..spec });
            let is_same = as_asked(&earlier) == as_asked(&job);
            return if is_same {
                Ok(earlier)
            } else {
                Err(Status::invalid_argument(format!("the key belongs to job {id}, which is different")))
            };
        }
        if live.lock().len() >= *max_jobs {
            return Err(Status::resource_exhausted(format!("the queue is full ({max_jobs} jobs); try again later")));
        }
        // An id is never used twice, even if its job was refused.
        *last_job += 1;
        job.id = last_job.to_string();
        ledger.record(*last_job, &job).map_err(cannot_record)?;
        self.enqueue(*last_job, Submission { job: job.clone(), checkpoint: None });
        Ok(job)
    }

    fn enqueue(&self, id: JobId, submission: Submission) {
        tracing::info!(job = id, position = submission.job.position, "job queued");
        self.0.live.lock().insert(id, watch::Sender::new(submission.job.clone()));
        let _ = self.0.commands.send(Command::Submit(id, Box::new(submission)));
    }

    pub(super) fn save_checkpoint(&self, id: JobId, checkpoint: Checkpoint) {
        let shared = self.0.clone();
        tokio::task::spawn_blocking(move || {
            if let Err(error) = shared.ledger.save_checkpoint(id, &checkpoint) {
                tracing::warn!(job = id, "no checkpoint was saved: {error}");
            }
            // The job may have ended meanwhile.
            if !shared.live.lock().contains_key(&id) {
                shared.ledger.remove_checkpoint(id);
            }
        });
    }

    pub(super) async fn cluster_status(&self) -> Result<ClusterStatus, Status> {
        status(&self.0.commands).await
    }

    pub(super) fn latency(&self) -> Latency {
        *self.0.latency.lock()
    }

    pub(super) fn set_latency(&self, latency: Latency) -> Result<(), Status> {
        let mut usual = self.0.latency.lock();
        *usual = latency;
        self.0.commands.send(Command::Retime(latency)).map_err(|_| stopping())
    }

    /// The jobs that have begun and not ended, oldest first, as last published.
    pub(super) fn running(&self) -> Vec<Job> {
        let live = self.0.live.lock();
        let mut running = Vec::from_iter(live.iter().filter(|(_, job)| job.borrow().state() == JobState::Running));
        running.sort_by_key(|(id, _)| **id);
        running.into_iter().map(|(_, job)| job.borrow().clone()).collect()
    }

    pub(super) fn publish(&self, id: JobId, job: Job) {
        if let Some(watchers) = self.0.live.lock().get(&id) {
            watchers.send_replace(job);
        }
    }

    /// Records a job's end, and only then tells its watchers.
    pub(super) fn conclude(&self, id: JobId, job: Job) {
        let service = self.clone();
        tokio::task::spawn_blocking(move || {
            tracing::info!(job = id, state = job.state().as_str_name(), error = job.error, "job ended");
            let recorded = service.0.ledger.record(id, &job);
            service.publish(id, job);
            match recorded {
                Ok(()) => {
                    service.0.live.lock().remove(&id);
                    service.0.ledger.remove_checkpoint(id);
                }
                Err(error) => tracing::error!(job = id, "the result is in memory only: {error}"),
            }
        });
    }

    async fn with_ledger<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Ledger) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, Status> {
        let shared = self.0.clone();
        let done = tokio::task::spawn_blocking(move || work(&shared.ledger)).await;
        done.map_err(|error| Status::internal(error.to_string()))?.map_err(|error| Status::internal(error.to_string()))
    }

    /// A job's present state and its later ones.
    async fn follow(&self, id: &str) -> Result<(JobId, watch::Receiver<Job>), Status> {
        let unknown = || Status::not_found(format!("there is no job {:?}", id.chars().take(40).collect::<String>()));
        let number = id.trim().parse().map_err(|_| unknown())?;
        if let Some(watchers) = self.0.live.lock().get(&number) {
            return Ok((number, watchers.subscribe()));
        }
        let job = self.with_ledger(move |ledger| ledger.get(number)).await?.ok_or_else(unknown)?;
        Ok((number, watch::channel(job).1))
    }
}

#[tonic::async_trait]
impl Jobs for JobService {
    type WatchStream = Pin<Box<dyn Stream<Item = Result<Job, Status>> + Send>>;

    async fn submit(&self, request: Request<JobSpec>) -> Result<Response<Job>, Status> {
        let mut spec = request.into_inner();
        spec.latency.get_or_insert(self.latency());
        if !spec.engine.is_empty() {
            self.cluster_status().await?.check_engine(&spec.engine).map_err(Status::invalid_argument)?;
        }
        let service = self.clone();
        // Compiling rules and choosing how to solve them can take seconds, and the scheduler then finds both done.
        let accept = move || {
            let problem = spec.load().map_err(Status::invalid_argument)?;
            problem.questions();
            if let Some(name) = spec.files().into_iter().find(|name| !plygrid_files::shelf().has(name)) {
                return Err(Status::invalid_argument(format!("the job needs the file {name}, which is missing")));
            }
            let submitted_unix_ms = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |age| age.as_millis() as u64);
            service.accept(Job { submitted_unix_ms, ..Job::queued(String::new(), spec, &*problem) })
        };
        tokio::task::spawn_blocking(accept).await.map_err(|_| stopping())?.map(Response::new)
    }

    async fn get(&self, request: Request<proto::JobId>) -> Result<Response<Job>, Status> {
        let (_, states) = self.follow(&request.get_ref().id).await?;
        Ok(Response::new(states.borrow().clone()))
    }

    async fn watch(&self, request: Request<proto::JobId>) -> Result<Response<Self::WatchStream>, Status> {
        let (_, states) = self.follow(&request.get_ref().id).await?;
        Ok(Response::new(Box::pin(WatchStream::new(states).map(Ok))))
    }

    async fn cancel(&self, request: Request<proto::JobId>) -> Result<Response<Job>, Status> {
        let (id, mut states) = self.follow(&request.get_ref().id).await?;
        self.0.commands.send(Command::Cancel(id)).map_err(|_| stopping())?;
        let ended = states.wait_for(Job::has_ended).await.map_err(|_| stopping())?;
        Ok(Response::new(ended.clone()))
    }

    async fn list(&self, request: Request<ListRequest>) -> Result<Response<JobList>, Status> {
        let ListRequest { limit, before } = request.into_inner();
        let before = if before.is_empty() { Ok(JobId::MAX) } else { before.parse() };
        let before = before.map_err(|_| Status::invalid_argument("`before` is not a job's id"))?;
        let limit = if limit == 0 { DEFAULT_PAGE } else { limit.min(MAX_PAGE) };
        let recorded = self.with_ledger(move |ledger| ledger.newest(before, limit as usize)).await?;
        let live = self.0.live.lock();
        let latest = |(id, job): (JobId, Job)| live.get(&id).map_or(job, |states| states.borrow().clone());
        Ok(Response::new(JobList { jobs: recorded.into_iter().map(latest).collect() }))
    }

    async fn status(&self, _request: Request<StatusRequest>) -> Result<Response<ClusterStatus>, Status> {
        self.cluster_status().await.map(Response::new)
    }
}
