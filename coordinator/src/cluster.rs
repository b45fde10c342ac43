//! Every decision of the coordinator: a pure state machine over jobs and workers.

mod dispatch;
mod listen;
mod view;
mod watch;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use plygrid_proto::{
    self as proto, Checkpoint, ClusterStatus, FromWorker, Hello, JobState, ToWorker, Totals, to_worker,
};
use plygrid_store::Replica;

use crate::job::Job;
use crate::roster::Roster;
use crate::{JobId, TaskId, WorkerId};

/// Jobs that run at once, at the least. A larger cluster runs one for each worker.
const RUNNING_JOBS: usize = 16;

/// What an operator can set.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Bytes a second that the coordinator may spend on relaying entries.
    pub relay_bandwidth: u64,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings::for_link(10e9)
    }
}

impl Settings {
    /// What suits a coordinator with this link. The rest of it keeps tasks from waiting behind entries.
    pub fn for_link(bits_per_second: f64) -> Settings {
        Settings { relay_bandwidth: (0.65 * bits_per_second / 8.0) as u64 }
    }
}

/// A job to run.
#[derive(Clone, Debug, Default)]
pub struct Submission {
    /// Its record.
    pub job: proto::Job,
    /// Where an earlier coordinator had got to.
    pub checkpoint: Option<Checkpoint>,
}

impl Submission {
    /// A stored job. One that was checkpointed under earlier defaults, an exact search with `structure`, keeps them.
    pub(crate) fn resumed(mut job: proto::Job, checkpoint: Option<Checkpoint>) -> Submission {
        if let (Some(spec), Some(checkpoint)) = (&mut job.spec, &checkpoint) {
            let fits =
                |spec: &proto::JobSpec| spec.load().is_ok_and(|problem| problem.identity() == checkpoint.identity);
            let eval = if spec.eval.is_empty() { "structure".into() } else { spec.eval.clone() };
            let earlier = proto::JobSpec { exact: true, eval, ..spec.clone() };
            if !fits(spec) && fits(&earlier) {
                *spec = earlier;
            }
        }
        Submission { job, checkpoint }
    }
}

/// What happens to a coordinator.
pub enum Event {
    /// A worker has attached. Its id is larger than any before.
    Joined(WorkerId, Hello),
    /// A worker's stream has ended.
    Left(WorkerId),
    /// A worker has spoken.
    Message(WorkerId, FromWorker),
    /// A job has been recorded, now or before a restart.
    Submit(JobId, Box<Submission>),
    /// A user wants a job ended.
    Cancel(JobId),
    /// The time of [`Cluster::next_deadline`] has come.
    Tick,
}

/// What the driver must do.
#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "the large variant is the usual one, and boxing it would cost more")]
pub enum Output {
    /// Tell a worker.
    Send(WorkerId, ToWorker),
    /// End the stream of a worker that was leaving and has finished.
    Release(WorkerId),
    /// Save this in place of the job's last checkpoint.
    Checkpoint(JobId, Box<Checkpoint>),
    /// Record a job's final state.
    Ended(JobId, Box<proto::Job>),
}

/// The jobs, the workers and the coordinator's replica.
pub struct Cluster {
    settings: Settings,
    replica: Arc<Replica>,
    roster: Roster,
    running: BTreeMap<JobId, Job>,
    /// By priority, and then by age.
    queued: BTreeMap<(Reverse<u32>, JobId), Box<Submission>>,
    leaving: Vec<WorkerId>,
    next_watch: Duration,
    totals: Totals,
    last_task: TaskId,
    steps: u64,
}

impl Cluster {
    /// A cluster with no workers or jobs yet.
    pub fn new(settings: Settings, replica: Arc<Replica>) -> Cluster {
        Cluster {
            settings,
            replica,
            roster: Roster::default(),
            running: BTreeMap::new(),
            queued: BTreeMap::new(),
            leaving: Vec::new(),
            next_watch: Duration::ZERO,
            totals: Totals::default(),
            last_task: 0,
            steps: 0,
        }
    }

    /// Decides what follows from an event.
    pub fn handle(&mut self, now: Duration, event: Event, outbox: &mut Vec<Output>) {
        match event {
            Event::Joined(worker, hello) => {
                self.roster.join(worker, hello);
                self.enlist(outbox);
            }
            Event::Left(worker) => self.lose(now, worker, outbox),
            Event::Message(worker, message) => {
                let job = message.job;
                if let Err(fault) = self.hear(now, worker, message, outbox) {
                    self.end(now, job, JobState::Failed, fault.to_string(), outbox);
                }
            }
            Event::Submit(id, submission) => {
                let priority = submission.job.spec.as_ref().map_or(0, proto::JobSpec::weight);
                self.queued.insert((Reverse(priority), id), submission);
            }
            Event::Cancel(job) => self.cancel(now, job, outbox),
            Event::Tick => {}
        }
        self.watch(now, outbox);
        loop {
            self.release_drained(now, outbox);
            self.admit(outbox);
            if self.dispatch(now, outbox).is_ok() {
                break;
            }
        }
        self.release_drained(now, outbox);
        for job in self.running.values_mut() {
            for (worker, batch) in job.relay.take_overflow() {
                job.send_entries(worker, batch, outbox);
            }
        }
    }

    /// When [`Event::Tick`] is next due.
    pub fn next_deadline(&self) -> Option<Duration> {
        self.running.values().flat_map(|job| job.next_deadline().into_iter().chain([self.next_watch])).min()
    }

    /// Each running job as it stands.
    pub fn progress(&self, now: Duration) -> impl Iterator<Item = (JobId, proto::Job)> {
        self.running.iter().map(move |(&id, job)| (id, job.report(now, JobState::Running, String::new())))
    }

    /// The workers and the queue.
    pub fn status(&self) -> ClusterStatus {
        ClusterStatus {
            version: env!("CARGO_PKG_VERSION").into(),
            workers: self.roster.status(),
            running_jobs: self.running.len() as u32,
            queued_jobs: self.queued.len() as u32,
            totals: Some(Totals { tasks: self.last_task, ..self.totals }),
        }
    }

    /// Tree nodes visited so far: a measure of the scheduler's own work that does not depend on a clock.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    fn admit(&mut self, outbox: &mut Vec<Output>) {
        while let Some(next) = self.queued.first_entry() {
            // A more urgent job does not wait for a place among less urgent ones.
            let (Reverse(priority), id) = *next.key();
            let as_urgent = self.running.values().filter(|job| job.spec.weight() >= priority).count();
            if as_urgent >= RUNNING_JOBS.max(self.roster.members().len()) {
                return;
            }
            let Submission { job: record, checkpoint } = *next.remove();
            let served = self.running.values().map(|job| job.served).max().unwrap_or_default();
            match Job::new(id, record.clone(), self.replica.table(), served) {
                Ok(mut job) => {
                    checkpoint.into_iter().for_each(|checkpoint| job.resume(checkpoint));
                    self.roster.members().for_each(|(worker, member)| job.enlist(worker, member, outbox));
                    self.running.insert(id, job);
                }
                Err(error) => outbox
                    .push(Output::Ended(id, Box::new(proto::Job { state: JobState::Failed.into(), error, ..record }))),
            }
        }
    }

    fn enlist(&mut self, outbox: &mut Vec<Output>) {
        for job in self.running.values_mut() {
            self.roster.members().for_each(|(worker, member)| job.enlist(worker, member, outbox));
        }
    }

    fn cancel(&mut self, now: Duration, id: JobId, outbox: &mut Vec<Output>) {
        if let Some((_, submission)) = self.queued.extract_if(.., |key, _| key.1 == id).next() {
            outbox
                .push(Output::Ended(id, Box::new(proto::Job { state: JobState::Cancelled.into(), ..submission.job })));
        }
        self.end(now, id, JobState::Cancelled, String::new(), outbox);
    }

    fn end(&mut self, now: Duration, id: JobId, state: JobState, error: String, outbox: &mut Vec<Output>) {
        let Some(mut job) = self.running.remove(&id) else { return };
        self.totals.jobs_done += u64::from(state == JobState::Done);
        self.totals.jobs_failed += u64::from(state == JobState::Failed);
        if state == JobState::Failed {
            tracing::error!(parent: &job.span, "job failed: {error}");
        }
        job.tasks.iter().for_each(|(&task, held)| self.roster.release(held.worker, task));
        for worker in std::mem::take(&mut job.members).into_keys() {
            job.send(worker, to_worker::Body::Close(proto::Close {}), outbox);
            let unseen = job.relay.take_for(worker, false);
            job.send_entries(worker, unseen, outbox);
        }
        outbox.push(Output::Ended(id, Box::new(job.report(now, state, error))));
    }
}
