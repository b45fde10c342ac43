//! The unfinished jobs, on their way from the ledger to the scheduler and back. Their rules stay in the ledger.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use plygrid_memory::{Claim, room};
use plygrid_proto::{Job, JobSpec, JobState, busy};
use plygrid_store::StoreError;
use prost::Message;
use tokio::sync::watch;
use tonic::Status;

use super::driver::Handle;
use super::suspended::Suspended;
use crate::ledger::{Ledger, without_rules};
use crate::loading::Loaded;
use crate::{JobId, Submission};

/// The queue takes at most this much, and this part of the memory for jobs.
const MAX_BYTES: usize = 256 << 20;
const PART_OF_ROOM: usize = 4;
/// What a job takes beside its texts: it is here, with its watchers, and in the scheduler's queue.
const JOB_BYTES: usize = 3 * size_of::<Job>();

/// The latest state of each job whose end is not yet in the ledger.
struct Live {
    /// Each with its size when it was submitted.
    jobs: HashMap<JobId, (watch::Sender<Job>, usize)>,
    bytes: usize,
    claim: Claim,
}

#[derive(Clone)]
pub(super) struct Queue {
    driver: Handle,
    live: Arc<Mutex<Live>>,
    suspended: Arc<Mutex<Suspended>>,
    max_jobs: usize,
}

/// The default latency, the files that exist and the job's method may have changed since it was first submitted.
fn as_asked(job: &Job) -> Option<JobSpec> {
    let spec = job.spec.clone()?;
    Some(JobSpec {
        latency: None,
        tables: None,
        file_digests: Default::default(),
        enumerate: false,
        wary: false,
        ..spec
    })
}

fn cannot_record(error: StoreError) -> Status {
    Status::resource_exhausted(format!("the job cannot be recorded: {error}"))
}

impl Queue {
    pub(super) fn new(driver: Handle, max_jobs: usize) -> Queue {
        let live = Live { jobs: HashMap::new(), bytes: 0, claim: Claim::lasting() };
        Queue { driver, live: Arc::new(Mutex::new(live)), suspended: Arc::default(), max_jobs }
    }

    /// Records and queues a job in one step, so that a client that hangs up cannot leave one without the other.
    pub(super) fn accept(&self, ledger: &mut Ledger, mut job: Job, loaded: Loaded) -> Result<Job, Status> {
        if let Some((id, earlier)) = self.suspended.lock().take(&job) {
            self.resume(ledger, id, earlier.clone()).map_err(cannot_record)?;
            return Ok(earlier);
        }
        if let Some(earlier) = ledger.with_key_of(&job).map_err(cannot_record)? {
            if as_asked(&earlier) != as_asked(&job) {
                let id = earlier.id;
                return Err(Status::invalid_argument(format!("the key belongs to job {id}, which is different")));
            } else if earlier.withdrawn.is_none() {
                return Ok(earlier);
            }
        }
        self.check_room()?;
        let id = ledger.next_id();
        job.id = id.to_string();
        ledger.record(&job).map_err(cannot_record)?;
        self.enqueue(id, Submission { job: job.clone(), checkpoint: None }, Some(loaded));
        Ok(job)
    }

    fn check_room(&self) -> Result<(), Status> {
        let Live { jobs, bytes, claim } = &mut *self.live.lock();
        if jobs.len() < self.max_jobs && *bytes < MAX_BYTES.min(room() / PART_OF_ROOM) && claim.cover(*bytes).is_ok() {
            return Ok(());
        }
        let limit = if jobs.len() < self.max_jobs { "--memory" } else { "--max-jobs" };
        Err(busy(format!("the queue is full ({} jobs, the most that {limit} allows)", jobs.len())))
    }

    /// Queues a job that an earlier coordinator left unfinished.
    pub(super) fn resume(&self, ledger: &Ledger, id: JobId, job: Job) -> Result<(), StoreError> {
        self.enqueue(id, Submission { job, checkpoint: ledger.load_checkpoint(id)? }, None);
        Ok(())
    }

    /// Keeps such a job until it is asked for again.
    pub(super) fn suspend(&self, id: JobId, job: Job) {
        self.suspended.lock().jobs.insert(id, job);
    }

    fn enqueue(&self, id: JobId, mut submission: Submission, loaded: Option<Loaded>) {
        tracing::info!(job = id, position = submission.job.position, "job queued");
        submission.job = without_rules(submission.job);
        let bytes = JOB_BYTES + 2 * submission.job.encoded_len();
        let mut live = self.live.lock();
        live.jobs.insert(id, (watch::Sender::new(submission.job.clone()), bytes));
        live.bytes += bytes;
        self.driver.tell(move |driver| driver.submit(id, submission, loaded));
    }

    /// An unfinished job's present state and its later ones.
    pub(super) fn watch(&self, id: JobId) -> Option<watch::Receiver<Job>> {
        self.live.lock().jobs.get(&id).map(|(states, _)| states.subscribe())
    }

    pub(super) fn publish(&self, id: JobId, job: Job) {
        if let Some((states, _)) = self.live.lock().jobs.get(&id) {
            states.send_replace(job);
        }
    }

    /// The jobs that have begun and not ended, oldest first, as last published.
    pub(super) fn running(&self) -> Vec<Job> {
        let live = self.live.lock();
        let mut running =
            Vec::from_iter(live.jobs.iter().filter(|(_, job)| job.0.borrow().state() == JobState::Running));
        running.sort_by_key(|(id, _)| **id);
        running.into_iter().map(|(_, job)| job.0.borrow().clone()).collect()
    }

    /// Records a job's end, and only then tells its watchers.
    pub(super) fn conclude(&self, ledger: &mut Ledger, id: JobId, mut job: Job) {
        tracing::info!(job = id, state = job.state().as_str_name(), error = job.error, "job ended");
        if let Err(error) = ledger.restore_rules(id, &mut job).and_then(|()| ledger.record(&job)) {
            tracing::error!(job = id, "the result is in memory only: {error}");
            return self.publish(id, job);
        }
        ledger.remove_checkpoint(id);
        let mut live = self.live.lock();
        if let Some((states, bytes)) = live.jobs.remove(&id) {
            states.send_replace(job);
            live.bytes -= bytes;
        }
        if live.jobs.is_empty() {
            live.claim = Claim::lasting();
        }
    }
}
