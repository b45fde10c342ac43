//! The unfinished jobs, on their way from the ledger to the scheduler and back. Their rules stay in the ledger.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use plygrid_memory::{Claim, room};
use plygrid_proto::{Job, JobSpec, JobState, busy};
use plygrid_store::StoreError;
use prost::Message;
use tokio::sync::{oneshot, watch};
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

struct LiveJob {
    states: watch::Sender<Job>,
    /// Its size when it was submitted.
    bytes: usize,
    may_have_rules: bool,
}

/// The latest state of each job whose end is not yet in the ledger.
struct Live {
    jobs: HashMap<JobId, LiveJob>,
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

fn cannot_record(error: impl std::fmt::Display) -> Status {
    Status::resource_exhausted(format!("the job cannot be recorded: {error}"))
}

impl Queue {
    pub(super) fn new(driver: Handle, max_jobs: usize) -> Queue {
        let live = Live { jobs: HashMap::new(), bytes: 0, claim: Claim::lasting() };
        Queue { driver, live: Arc::new(Mutex::new(live)), suspended: Arc::default(), max_jobs }
    }

    /// Records and queues a job in one step, so that a client that hangs up cannot leave one without the other.
    pub(super) fn accept(
        &self,
        ledger: &mut Ledger,
        mut job: Job,
        loaded: Loaded,
        reply: oneshot::Sender<Result<Job, Status>>,
    ) {
        if let Some(answer) = self.earlier(ledger, &job).transpose().or_else(|| self.check_room().err().map(Err)) {
            return drop(reply.send(answer));
        }
        let id = ledger.next_id();
        job.id = id.to_string();
        // It takes its room at once, since more jobs may come before it is written.
        let queued = self.hold(id, job.clone(), job.spec.as_ref().is_some_and(|spec| !spec.rules.is_empty()));
        let queue = self.clone();
        let checkpoint = ledger.rescued_checkpoint(id);
        ledger.record(job, move |_, job, recorded| {
            match recorded {
                Ok(()) => queue.enqueue(id, Submission { job: queued, checkpoint }, Some(loaded)),
                Err(_) => drop(queue.release(id)),
            }
            let _ = reply.send(recorded.map(|()| job).map_err(cannot_record));
        });
    }

    /// The job that this one repeats, if any.
    fn earlier(&self, ledger: &mut Ledger, job: &Job) -> Result<Option<Job>, Status> {
        if let Some((id, earlier)) = self.suspended.lock().take(job) {
            self.resume(ledger, id, earlier.clone()).map_err(cannot_record)?;
            return Ok(Some(earlier));
        }
        match ledger.with_key_of(job).map_err(cannot_record)? {
            Some(earlier) if as_asked(&earlier) != as_asked(job) => {
                Err(Status::invalid_argument(format!("the key belongs to job {}, which is different", earlier.id)))
            }
            earlier => Ok(earlier.filter(|earlier| earlier.withdrawn.is_none())),
        }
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
        let checkpoint = ledger.load_checkpoint(id)?;
        self.enqueue(id, Submission { job: self.hold(id, job, true), checkpoint }, None);
        Ok(())
    }

    /// Keeps such a job until it is asked for again.
    pub(super) fn suspend(&self, id: JobId, job: Job) {
        self.suspended.lock().jobs.insert(id, job);
    }

    /// Gives a job its room, and returns it without its rules.
    fn hold(&self, id: JobId, job: Job, may_have_rules: bool) -> Job {
        let job = without_rules(job);
        let bytes = JOB_BYTES + 2 * job.encoded_len();
        let mut live = self.live.lock();
        live.jobs.insert(id, LiveJob { states: watch::Sender::new(job.clone()), bytes, may_have_rules });
        live.bytes += bytes;
        job
    }

    fn release(&self, id: JobId) -> Option<watch::Sender<Job>> {
        let mut live = self.live.lock();
        let LiveJob { states, bytes, .. } = live.jobs.remove(&id)?;
        live.bytes -= bytes;
        if live.jobs.is_empty() {
            live.claim = Claim::lasting();
        }
        Some(states)
    }

    fn enqueue(&self, id: JobId, submission: Submission, loaded: Option<Loaded>) {
        tracing::info!(job = id, position = submission.job.position, "job queued");
        self.driver.tell(move |driver| driver.submit(id, submission, loaded));
    }

    /// If not, the ledger need not be asked for them.
    pub(super) fn may_have_rules(&self, id: JobId) -> bool {
        self.live.lock().jobs.get(&id).is_none_or(|job| job.may_have_rules)
    }

    /// An unfinished job's present state and its later ones.
    pub(super) fn watch(&self, id: JobId) -> Option<watch::Receiver<Job>> {
        self.live.lock().jobs.get(&id).map(|job| job.states.subscribe())
    }

    pub(super) fn publish(&self, id: JobId, job: Job) {
        if let Some(LiveJob { states, .. }) = self.live.lock().jobs.get(&id) {
            states.send_replace(job);
        }
    }

    /// The jobs that have begun and not ended, oldest first, as last published.
    pub(super) fn running(&self) -> Vec<Job> {
        let live = self.live.lock();
        let mut running =
            Vec::from_iter(live.jobs.iter().filter(|(_, job)| job.states.borrow().state() == JobState::Running));
        running.sort_by_key(|(id, _)| **id);
        running.into_iter().map(|(_, job)| job.states.borrow().clone()).collect()
    }

    /// Records a job's end, and only then tells its watchers.
    pub(super) fn conclude(&self, ledger: &mut Ledger, id: JobId, mut job: Job) {
        tracing::info!(job = id, state = job.state().as_str_name(), error = job.error, "job ended");
        if self.may_have_rules(id)
            && let Err(error) = ledger.restore_rules(id, &mut job)
        {
            return self.keep_in_memory(id, job, &error);
        }
        let queue = self.clone();
        ledger.record(job, move |ledger, job, recorded| {
            if let Err(error) = recorded {
                return queue.keep_in_memory(id, job, error);
            }
            ledger.remove_checkpoint(id);
            if let Some(states) = queue.release(id) {
                states.send_replace(job);
            }
        });
    }

    fn keep_in_memory(&self, id: JobId, job: Job, error: &StoreError) {
        tracing::error!(job = id, "the result is in memory only: {error}");
        self.publish(id, job);
    }
}
