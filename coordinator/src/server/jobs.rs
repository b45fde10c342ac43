//! The service that clients use.

use std::convert::Infallible;
use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use plygrid_memory::room;
use plygrid_proto::jobs_server::Jobs;
use plygrid_proto::{
    self as proto, Checkpoint, ClusterStatus, Job, JobList, JobSpec, Latency, ListRequest, StatusRequest, busy, refusal,
};
use plygrid_store::StoreError;
use prost::Message;
use tokio::sync::{Semaphore, oneshot, watch};
use tokio_stream::wrappers::WatchStream;
use tokio_stream::{Stream, StreamExt};
use tonic::{Code, Request, Response, Status};

use super::driver::{Handle, stopping};
use super::queue::Queue;
use super::{ServerOptions, loader};
use crate::error::{JobError, guarded};
use crate::ledger::{Ledger, LedgerThread};
use crate::loading::Loaded;
use crate::{Event, JobId, Repertoire, Submission};

const DEFAULT_PAGE: u32 = 100;
const MAX_PAGE: u32 = 1000;
/// A list takes at most this part of the memory for jobs, and so do the requests that are being checked.
const PART_OF_ROOM: usize = 16;
const LEAST_BYTES: usize = 4 << 20;
const MOST_BYTES: usize = 128 << 20;
/// Expired jobs are looked for this many times in each period of retention, but not more than once a second.
const EXPIRY_ROUNDS: u32 = 20;

#[derive(Clone)]
pub(super) struct JobService {
    pub(super) driver: Handle,
    pub(super) queue: Queue,
    /// For jobs that name none.
    pub(super) latency: Arc<Mutex<Latency>>,
    ledger: Arc<LedgerThread>,
    repertoire: Repertoire,
    /// A permit for each byte of the requests that are being checked.
    intake: Arc<Semaphore>,
}

fn most_bytes() -> usize {
    (room() / PART_OF_ROOM).clamp(LEAST_BYTES, MOST_BYTES)
}

fn unix_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |age| age.as_millis() as u64)
}

impl JobService {
    /// Opens the ledger, and queues its unfinished jobs again.
    pub(super) fn resume(
        options: &ServerOptions,
        repertoire: Repertoire,
        driver: Handle,
    ) -> Result<JobService, StoreError> {
        let (mut ledger, unfinished) = Ledger::open(options.disk.as_ref().map(|disk| disk.folder.as_path()))?;
        ledger.rescue.clone_from(&options.rescue);
        let queue = Queue::new(driver.clone(), options.max_jobs.unwrap_or(ServerOptions::MAX_JOBS));
        for (id, mut job) in unfinished {
            if options.suspends_unfinished {
                ledger.restore_rules(id, &mut job)?;
                queue.suspend(id, job);
            } else {
                queue.resume(&ledger, id, job)?;
            }
        }
        let ledger = Arc::new(LedgerThread::start(ledger)?);
        let latency = Arc::new(Mutex::new(options.latency));
        Ok(JobService { driver, queue, latency, ledger, repertoire, intake: Arc::new(Semaphore::new(most_bytes())) })
    }

    /// Loads a job that leaves the queue, and gives it to the driver.
    pub(super) async fn load(self, id: JobId, Submission { job, checkpoint }: Submission) {
        let loaded = match self.with_rules(id, job).await {
            Ok(job) => {
                let repertoire = self.repertoire.clone();
                let load = move || loader::load(&repertoire, Submission { job, checkpoint });
                let Ok(loaded) = tokio::task::spawn_blocking(load).await else { return };
                loaded
            }
            Err(status) if status.code() == Code::Unavailable => return,
            Err(status) => Err(JobError::Failed(status.message().into())),
        };
        self.driver.tell(move |driver| driver.decide(|cluster, now, outbox| cluster.loaded(now, id, loaded, outbox)));
    }

    async fn with_rules(&self, id: JobId, mut job: Job) -> Result<Job, Status> {
        if !self.queue.may_have_rules(id) {
            return Ok(job);
        }
        self.with_ledger(move |ledger| ledger.restore_rules(id, &mut job).map(|()| job)).await
    }

    pub(super) fn save_checkpoint(&self, id: JobId, checkpoint: Checkpoint) {
        self.ledger.send(move |ledger| {
            if let Err(error) = ledger.save_checkpoint(id, &checkpoint) {
                tracing::warn!(job = id, "no checkpoint was saved: {error}");
            }
        });
    }

    pub(super) fn refute(&self, epoch: u64) {
        self.ledger.send(move |ledger| {
            if let Err(error) = ledger.refute(epoch) {
                tracing::error!(epoch, "the results of this epoch are withdrawn only until a restart: {error}");
            }
        });
    }

    /// Keeps deleting the jobs that ended longer ago than `retention`.
    pub(super) async fn expire(&self, retention: Option<Duration>) -> Infallible {
        let Some(retention) = retention else { return std::future::pending().await };
        loop {
            let ended_before = unix_ms().saturating_sub(retention.as_millis().try_into().unwrap_or(u64::MAX));
            match self.with_ledger(move |ledger| ledger.expire(ended_before)).await {
                Ok(0) => {}
                Ok(jobs) => tracing::info!(jobs, "old jobs were deleted"),
                Err(status) => tracing::warn!("old jobs could not be deleted: {}", status.message()),
            }
            tokio::time::sleep((retention / EXPIRY_ROUNDS).max(Duration::from_secs(1))).await;
        }
    }

    pub(super) fn conclude(&self, id: JobId, job: Job) {
        let queue = self.queue.clone();
        let job = Job { ended_unix_ms: unix_ms(), ..job };
        self.ledger.send(move |ledger| queue.conclude(ledger, id, job));
    }

    async fn with_ledger<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Ledger) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, Status> {
        self.ledger.ask(work).await.ok_or_else(stopping)?.map_err(|error| Status::internal(error.to_string()))
    }

    /// A job's present state and its later ones.
    async fn follow(&self, id: &str) -> Result<(JobId, watch::Receiver<Job>), Status> {
        let unknown = || Status::not_found(format!("there is no job {:?}", id.chars().take(40).collect::<String>()));
        let number = id.trim().parse().map_err(|_| unknown())?;
        if let Some(watchers) = self.queue.watch(number) {
            return Ok((number, watchers));
        }
        let job = self.with_ledger(move |ledger| ledger.get(number)).await?.ok_or_else(unknown)?;
        Ok((number, watch::channel(job).1))
    }

    pub(super) async fn ended(&self, id: &str) -> Result<Job, Status> {
        let (_, mut states) = self.follow(id).await?;
        let ended = states.wait_for(Job::has_ended).await.map_err(|_| stopping())?;
        Ok(ended.clone())
    }
}

/// A new job's record, without its id, and its problem. The error is for the user.
fn load(repertoire: &Repertoire, spec: JobSpec) -> Result<(Job, Loaded), JobError> {
    let job = Job { spec: Some(spec.clone()), submitted_unix_ms: unix_ms(), ..Job::default() };
    let submitted_unix_ms = job.submitted_unix_ms;
    let loaded = loader::load(repertoire, Submission { job, checkpoint: None })?;
    Ok((Job { submitted_unix_ms, ..Job::queued(String::new(), spec, &*loaded.problem) }, loaded))
}

#[tonic::async_trait]
impl Jobs for JobService {
    type WatchStream = Pin<Box<dyn Stream<Item = Result<Job, Status>> + Send>>;

    async fn submit(&self, request: Request<JobSpec>) -> Result<Response<Job>, Status> {
        let mut spec = request.into_inner();
        let permit = self.intake.try_acquire_many(spec.encoded_len() as u32);
        let _permit = permit.map_err(|_| busy("more jobs are being checked than --memory allows".into()))?;
        spec.latency.get_or_insert(*self.latency.lock());
        if !spec.engine.is_empty() {
            self.driver.status().await?.check_engine(&spec.engine).map_err(refusal)?;
        }
        // Compiling rules and choosing how to solve them can take seconds.
        let repertoire = self.repertoire.clone();
        let load = tokio::task::spawn_blocking(move || guarded(|| load(&repertoire, spec)));
        let loaded = load.await.map_err(|_| stopping())?;
        let (job, loaded) = loaded.map_err(|error| match error {
            JobError::Setup(error) => refusal(error),
            other => Status::invalid_argument(other.to_string()),
        })?;
        let queue = self.queue.clone();
        let (reply, accepted) = oneshot::channel();
        self.ledger.send(move |ledger| queue.accept(ledger, job, loaded, reply));
        accepted.await.map_err(|_| stopping())?.map(Response::new)
    }

    async fn get(&self, request: Request<proto::JobId>) -> Result<Response<Job>, Status> {
        let (id, states) = self.follow(&request.get_ref().id).await?;
        let job = states.borrow().clone();
        Ok(Response::new(if job.has_ended() { job } else { self.with_rules(id, job).await? }))
    }

    async fn watch(&self, request: Request<proto::JobId>) -> Result<Response<Self::WatchStream>, Status> {
        let (_, states) = self.follow(&request.get_ref().id).await?;
        Ok(Response::new(Box::pin(WatchStream::new(states).map(Ok))))
    }

    async fn cancel(&self, request: Request<proto::JobId>) -> Result<Response<Job>, Status> {
        let (id, mut states) = self.follow(&request.get_ref().id).await?;
        self.driver.ask(move |driver| driver.handle(Event::Cancel(id))).await?;
        let ended = states.wait_for(Job::has_ended).await.map_err(|_| stopping())?;
        Ok(Response::new(ended.clone()))
    }

    async fn list(&self, request: Request<ListRequest>) -> Result<Response<JobList>, Status> {
        let ListRequest { limit, before } = request.into_inner();
        let before = if before.is_empty() { Ok(JobId::MAX) } else { before.parse() };
        let before = before.map_err(|_| Status::invalid_argument("`before` is not a job's id"))?;
        let limit = if limit == 0 { DEFAULT_PAGE } else { limit.min(MAX_PAGE) };
        let recorded = self.with_ledger(move |ledger| ledger.newest(before, limit as usize, most_bytes())).await?;
        let too_large = || Status::resource_exhausted("so many jobs do not fit in --memory; ask for fewer");
        let recorded = recorded.ok_or_else(too_large)?;
        let latest = |(id, job): (JobId, Job)| self.queue.watch(id).map_or(job, |states| states.borrow().clone());
        Ok(Response::new(JobList { jobs: recorded.into_iter().map(latest).collect() }))
    }

    async fn status(&self, _request: Request<StatusRequest>) -> Result<Response<ClusterStatus>, Status> {
        self.driver.status().await.map(Response::new)
    }
}
