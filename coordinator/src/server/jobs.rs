//! The service that clients use.

use std::collections::HashMap;
use std::convert::Infallible;
use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use plygrid_proto::jobs_server::Jobs;
use plygrid_proto::{
    self as proto, Checkpoint, ClusterStatus, Job, JobList, JobSpec, JobState, Latency, ListRequest, StatusRequest,
};
use plygrid_store::StoreError;
use prost::Message;
use tokio::sync::{mpsc, watch};
use tokio_stream::wrappers::WatchStream;
use tokio_stream::{Stream, StreamExt};
use tonic::{Request, Response, Status};

use super::ServerOptions;
use super::driver::{Command, status, stopping};
use super::suspended::Suspended;
use crate::error::{JobError, guarded};
use crate::ledger::{Ledger, LedgerThread};
use crate::loading::{Loaded, Stopwatch};
use crate::{JobId, Repertoire, Submission};

const DEFAULT_PAGE: u32 = 100;
const MAX_PAGE: u32 = 1000;
/// Unfinished jobs are in memory with their rules, so their size is limited as well as their number.
const MAX_QUEUE_BYTES: usize = 128 << 20;
/// Expired jobs are looked for this many times in each period of retention, but not more than once a second.
const EXPIRY_ROUNDS: u32 = 20;

/// The latest state of each job whose end is not yet in the ledger.
#[derive(Default)]
struct Live {
    /// Each with its size when it was submitted.
    jobs: HashMap<JobId, (watch::Sender<Job>, usize)>,
    bytes: usize,
}

impl Live {
    fn get(&self, id: JobId) -> Option<&watch::Sender<Job>> {
        self.jobs.get(&id).map(|(states, _)| states)
    }

    fn publish(&self, id: JobId, job: Job) {
        self.get(id).map(|states| states.send_replace(job));
    }
}

/// The jobs' way from the ledger to the scheduler.
#[derive(Clone)]
struct Queue {
    commands: mpsc::UnboundedSender<Command>,
    live: Arc<Mutex<Live>>,
    suspended: Arc<Mutex<Suspended>>,
    max_jobs: usize,
}

impl Queue {
    /// Records and queues a job in one step, so that a client that hangs up cannot leave one without the other.
    fn accept(&self, ledger: &mut Ledger, mut job: Job, loaded: Loaded) -> Result<Job, Status> {
        let cannot_record =
            |error: StoreError| Status::resource_exhausted(format!("the job cannot be recorded: {error}"));
        if let Some((id, earlier)) = self.suspended.lock().take(&job) {
            self.resume(ledger, id, earlier.clone()).map_err(cannot_record)?;
            return Ok(earlier);
        }
        if let Some(earlier) = ledger.with_key_of(&job).map_err(cannot_record)? {
            // The default latency, the tables that exist and the job's method may have changed since.
            let as_asked =
                |job: &Job| job.spec.clone().map(|spec| JobSpec { latency: None, tables: 0, enumerate: false, ..spec });
            if as_asked(&earlier) != as_asked(&job) {
                let id = earlier.id;
                return Err(Status::invalid_argument(format!("the key belongs to job {id}, which is different")));
            }
            return Ok(earlier);
        }
        let live = self.live.lock();
        if live.jobs.len() >= self.max_jobs || live.bytes >= MAX_QUEUE_BYTES {
            let jobs = live.jobs.len();
            return Err(Status::resource_exhausted(format!("the queue is full ({jobs} jobs); try again later")));
        }
        drop(live);
        let id = ledger.next_id();
        job.id = id.to_string();
        ledger.record(&job).map_err(cannot_record)?;
        self.enqueue(id, Submission { job: job.clone(), checkpoint: None }, Some(Box::new(loaded)));
        Ok(job)
    }

    fn resume(&self, ledger: &Ledger, id: JobId, job: Job) -> Result<(), StoreError> {
        self.enqueue(id, Submission { job, checkpoint: ledger.load_checkpoint(id)? }, None);
        Ok(())
    }

    fn enqueue(&self, id: JobId, submission: Submission, loaded: Option<Box<Loaded>>) {
        tracing::info!(job = id, position = submission.job.position, "job queued");
        let (mut live, bytes) = (self.live.lock(), submission.job.encoded_len());
        live.jobs.insert(id, (watch::Sender::new(submission.job.clone()), bytes));
        live.bytes += bytes;
        let _ = self.commands.send(Command::Submit(id, Box::new(submission), loaded));
    }

    /// Records a job's end, and only then tells its watchers.
    fn conclude(&self, ledger: &mut Ledger, id: JobId, job: Job) {
        tracing::info!(job = id, state = job.state().as_str_name(), error = job.error, "job ended");
        let recorded = ledger.record(&job).inspect(|()| ledger.remove_checkpoint(id));
        let mut live = self.live.lock();
        live.publish(id, job);
        match recorded {
            Ok(()) => live.bytes -= live.jobs.remove(&id).map_or(0, |(_, bytes)| bytes),
            Err(error) => tracing::error!(job = id, "the result is in memory only: {error}"),
        }
    }
}

struct Shared {
    ledger: LedgerThread,
    queue: Queue,
    repertoire: Repertoire,
    /// For jobs that name none.
    latency: Mutex<Latency>,
}

#[derive(Clone)]
pub(super) struct JobService(Arc<Shared>);

fn unix_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |age| age.as_millis() as u64)
}

impl JobService {
    /// Opens the ledger, and queues its unfinished jobs again.
    pub(super) fn resume(
        options: &ServerOptions,
        repertoire: Repertoire,
        commands: mpsc::UnboundedSender<Command>,
    ) -> Result<JobService, StoreError> {
        let (ledger, unfinished) = Ledger::open(options.disk.as_ref().map(|disk| disk.folder.as_path()))?;
        let queue = Queue { commands, live: Arc::default(), suspended: Arc::default(), max_jobs: options.max_jobs };
        if options.suspends_unfinished {
            queue.suspended.lock().jobs.extend(unfinished);
        } else {
            unfinished.into_iter().try_for_each(|(id, job)| queue.resume(&ledger, id, job))?;
        }
        let (ledger, latency) = (LedgerThread::start(ledger)?, Mutex::new(options.latency));
        Ok(JobService(Arc::new(Shared { ledger, queue, repertoire, latency })))
    }

    pub(super) fn commands(&self) -> &mpsc::UnboundedSender<Command> {
        &self.0.queue.commands
    }

    pub(super) fn save_checkpoint(&self, id: JobId, checkpoint: Checkpoint) {
        self.0.ledger.send(move |ledger| {
            if let Err(error) = ledger.save_checkpoint(id, &checkpoint) {
                tracing::warn!(job = id, "no checkpoint was saved: {error}");
            }
        });
    }

    /// Keeps deleting the jobs that ended longer ago than `retention`.
    pub(super) async fn expire(self, retention: Option<Duration>) -> Infallible {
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

    pub(super) async fn cluster_status(&self) -> Result<ClusterStatus, Status> {
        status(self.commands()).await
    }

    pub(super) fn latency(&self) -> Latency {
        *self.0.latency.lock()
    }

    pub(super) fn set_latency(&self, latency: Latency) -> Result<(), Status> {
        let mut usual = self.0.latency.lock();
        *usual = latency;
        self.commands().send(Command::Retime(latency)).map_err(|_| stopping())
    }

    /// The jobs that have begun and not ended, oldest first, as last published.
    pub(super) fn running(&self) -> Vec<Job> {
        let live = self.0.queue.live.lock();
        let mut running =
            Vec::from_iter(live.jobs.iter().filter(|(_, job)| job.0.borrow().state() == JobState::Running));
        running.sort_by_key(|(id, _)| **id);
        running.into_iter().map(|(_, job)| job.0.borrow().clone()).collect()
    }

    pub(super) fn publish(&self, id: JobId, job: Job) {
        self.0.queue.live.lock().publish(id, job);
    }

    pub(super) fn conclude(&self, id: JobId, job: Job) {
        let (queue, job) = (self.0.queue.clone(), Job { ended_unix_ms: unix_ms(), ..job });
        self.0.ledger.send(move |ledger| queue.conclude(ledger, id, job));
    }

    async fn with_ledger<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Ledger) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, Status> {
        self.0.ledger.ask(work).await.ok_or_else(stopping)?.map_err(|error| Status::internal(error.to_string()))
    }

    /// A job's present state and its later ones.
    async fn follow(&self, id: &str) -> Result<(JobId, watch::Receiver<Job>), Status> {
        let unknown = || Status::not_found(format!("there is no job {:?}", id.chars().take(40).collect::<String>()));
        let number = id.trim().parse().map_err(|_| unknown())?;
        if let Some(watchers) = self.0.queue.live.lock().get(number) {
            return Ok((number, watchers.subscribe()));
        }
        let job = self.with_ledger(move |ledger| ledger.get(number)).await?.ok_or_else(unknown)?;
        Ok((number, watch::channel(job).1))
    }
}

/// A new job's record, without its id, and its problem. The error is for the user.
fn load(repertoire: &Repertoire, spec: JobSpec) -> Result<(Job, Loaded), JobError> {
    let job = Job { spec: Some(spec.clone()), submitted_unix_ms: unix_ms(), ..Job::default() };
    let submission = Submission { job, checkpoint: None };
    let loaded = repertoire.load(&submission, Stopwatch::REAL)?;
    if let Some(name) = repertoire.games.files(&spec).into_iter().find(|name| !plygrid_files::shelf().has(name)) {
        return Err(JobError::Failed(format!("the job needs the file {name}, which is missing")));
    }
    let submitted_unix_ms = submission.job.submitted_unix_ms;
    Ok((Job { submitted_unix_ms, ..Job::queued(String::new(), spec, &*loaded.problem) }, loaded))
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
        // Compiling rules and choosing how to solve them can take seconds.
        let repertoire = self.0.repertoire.clone();
        let load = tokio::task::spawn_blocking(move || guarded(|| load(&repertoire, spec)));
        let loaded = load.await.map_err(|_| stopping())?;
        let (job, loaded) = loaded.map_err(|error| Status::invalid_argument(error.to_string()))?;
        let queue = self.0.queue.clone();
        let accepted = self.0.ledger.ask(move |ledger| queue.accept(ledger, job, loaded)).await;
        accepted.ok_or_else(stopping)?.map(Response::new)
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
        self.commands().send(Command::Cancel(id)).map_err(|_| stopping())?;
        let ended = states.wait_for(Job::has_ended).await.map_err(|_| stopping())?;
        Ok(Response::new(ended.clone()))
    }

    async fn list(&self, request: Request<ListRequest>) -> Result<Response<JobList>, Status> {
        let ListRequest { limit, before } = request.into_inner();
        let before = if before.is_empty() { Ok(JobId::MAX) } else { before.parse() };
        let before = before.map_err(|_| Status::invalid_argument("`before` is not a job's id"))?;
        let limit = if limit == 0 { DEFAULT_PAGE } else { limit.min(MAX_PAGE) };
        let recorded = self.with_ledger(move |ledger| ledger.newest(before, limit as usize)).await?;
        let live = self.0.queue.live.lock();
        let latest = |(id, job): (JobId, Job)| live.get(id).map_or(job, |states| states.borrow().clone());
        Ok(Response::new(JobList { jobs: recorded.into_iter().map(latest).collect() }))
    }

    async fn status(&self, _request: Request<StatusRequest>) -> Result<Response<ClusterStatus>, Status> {
        self.cluster_status().await.map(Response::new)
    }
}
