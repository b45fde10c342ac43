//! Every decision of the coordinator: a pure state machine over jobs and workers.

mod admission;
mod builds;
mod clearing;
mod dispatch;
mod listen;
mod view;
mod watch;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use plygrid_proto::{
    self as proto, Checkpoint, ClusterStatus, FromWorker, Hello, JobState, ToWorker, Totals, to_worker,
};
use plygrid_store::Replica;

use crate::error::{JobError, guarded};
use crate::job::Job;
use crate::roster::Roster;
use crate::{JobId, Repertoire, TaskId, WorkerId};
use admission::Admission;
use builds::{Builds, is_build};
use watch::Suspect;

/// The part of its link that a coordinator spends on entries. The rest keeps tasks from waiting behind them.
const RELAY_SHARE: f64 = 0.65;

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
    /// What suits a coordinator with this link.
    pub fn for_link(bits_per_second: f64) -> Settings {
        Settings { relay_bandwidth: (RELAY_SHARE * bits_per_second / 8.0) as u64 }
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
    /// End a worker's stream: it was leaving and has finished, or its replica must be cleared.
    Release(WorkerId),
    /// Save this in place of the job's last checkpoint.
    Checkpoint(JobId, Box<Checkpoint>),
    /// Record a job's final state.
    Ended(JobId, Box<proto::Job>),
    /// The store of this epoch held a contradiction: withdraw the results that may rest on it.
    Refuted(u64),
}

/// The jobs, the workers and the coordinator's replica.
pub struct Cluster {
    settings: Settings,
    repertoire: Repertoire,
    replica: Arc<Replica>,
    roster: Roster,
    running: BTreeMap<JobId, Job>,
    admission: Admission,
    builds: Builds,
    leaving: Vec<WorkerId>,
    suspects: BTreeMap<JobId, Suspect>,
    next_watch: Duration,
    totals: Totals,
    last_task: TaskId,
    steps: u64,
}

impl Cluster {
    /// A cluster with no workers or jobs yet.
    pub fn new(settings: Settings, replica: Arc<Replica>, repertoire: Repertoire) -> Cluster {
        Cluster {
            settings,
            repertoire,
            replica,
            roster: Roster::default(),
            running: BTreeMap::new(),
            admission: Admission::default(),
            builds: Builds::default(),
            leaving: Vec::new(),
            suspects: BTreeMap::new(),
            next_watch: Duration::ZERO,
            totals: Totals::default(),
            last_task: 0,
            steps: 0,
        }
    }

    /// Decides what follows from an event.
    pub fn handle(&mut self, now: Duration, event: Event, outbox: &mut Vec<Output>) {
        match event {
            Event::Joined(worker, hello) => self.join(worker, hello, outbox),
            Event::Left(worker) => self.lose(now, worker, outbox),
            Event::Message(worker, message) => {
                let job = message.job;
                if let Err(error) = guarded(|| self.hear(now, worker, message, outbox)) {
                    self.fail(now, job, error, outbox);
                }
            }
            Event::Submit(id, submission) => self.admission.queue(id, submission),
            Event::Cancel(job) => self.cancel(now, job, outbox),
            Event::Tick => {}
        }
        self.watch(now, outbox);
        loop {
            if let Some(contradiction) = self.replica.contradiction() {
                self.contradicted(now, 0, &contradiction.to_string(), outbox);
            }
            self.release_drained(now, outbox);
            self.cancel_unwanted_builds(now, outbox);
            self.admit(now, outbox);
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

    /// Each job that runs or waits for a build, as it stands.
    pub fn progress(&self, now: Duration) -> impl Iterator<Item = (JobId, proto::Job)> {
        let running =
            self.running.iter().map(move |(&id, job)| (id, job.report(now, JobState::Running, String::new())));
        running.chain(self.builds.waiters.iter().map(|(&id, waiter)| (id, waiter.report())))
    }

    /// The workers and the queue.
    pub fn status(&self) -> ClusterStatus {
        ClusterStatus {
            version: env!("CARGO_PKG_VERSION").into(),
            workers: self.roster.status(),
            links: self.roster.links().cloned().collect(),
            running_jobs: self.running.len() as u32,
            queued_jobs: (self.admission.len() + self.builds.waiters.len()) as u32,
            store_epoch: self.replica.epoch(),
            totals: Some(Totals { tasks: self.last_task, ..self.totals }),
            ..ClusterStatus::default()
        }
    }

    /// Tree nodes visited so far: a measure of the scheduler's own work that does not depend on a clock.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    fn join(&mut self, worker: WorkerId, hello: Hello, outbox: &mut Vec<Output>) {
        self.revive(hello.instance);
        if hello.store_epoch != self.replica.epoch() {
            let clear = ToWorker { job: 0, body: Some(to_worker::Body::Clear(self.replica.epoch())) };
            return outbox.extend([Output::Send(worker, clear), Output::Release(worker)]);
        }
        self.roster.join(worker, hello);
        self.enlist(outbox);
    }

    fn enlist(&mut self, outbox: &mut Vec<Output>) {
        self.running.values_mut().for_each(|job| job.enlist(&self.roster, outbox));
    }

    fn cancel(&mut self, now: Duration, id: JobId, outbox: &mut Vec<Output>) {
        let queued = self.admission.remove(id).map(|submission| *submission);
        if let Some(submission) = queued.or_else(|| self.builds.remove_waiter(id)) {
            self.conclude(id, proto::Job { state: JobState::Cancelled.into(), ..submission.job }, outbox);
        }
        self.end(now, id, JobState::Cancelled, String::new(), outbox);
    }

    fn fail(&mut self, now: Duration, id: JobId, error: JobError, outbox: &mut Vec<Output>) {
        match error {
            JobError::Contradiction(cause) => self.contradicted(now, id, &cause, outbox),
            JobError::Failed(_) | JobError::Setup(_) | JobError::Memory(_) => {
                self.end(now, id, JobState::Failed, error.to_string(), outbox)
            }
            JobError::TooSlowToSplit => {
                let Some(job) = self.running.get_mut(&id) else { return };
                job.note_slow_to_split();
                job.schedule.stop_splitting();
            }
            JobError::Search(cause, error) => {
                self.running.entry(id).and_modify(|job| job.record.set_cause(cause));
                self.end(now, id, JobState::Failed, error, outbox);
            }
        }
    }

    fn end(&mut self, now: Duration, id: JobId, state: JobState, error: String, outbox: &mut Vec<Output>) {
        let Some(mut job) = self.running.remove(&id) else { return };
        job.abandon_tasks(now).into_iter().for_each(|(task, held)| self.roster.release(held.worker, task));
        for (worker, member) in std::mem::take(&mut job.members) {
            if member.is_open {
                job.send(worker, to_worker::Body::Close(proto::Close {}), outbox);
            }
            let unseen = job.relay.take_for(worker, false);
            job.send_entries(worker, unseen, outbox);
        }
        let ended = job.report(now, state, error);
        match ended.retry() {
            Some((spec, warning)) => {
                let mut job = proto::Job { spec: Some(spec), cause: proto::Cause::Other.into(), ..job.record };
                job.warn(&warning);
                self.admission.queue(id, Box::new(Submission { job, checkpoint: None }));
            }
            None if !job.is_last_search()
                && let Some(job) = ended.reopened() =>
            {
                self.admission.queue(id, Box::new(Submission { job, checkpoint: None }));
            }
            None => self.conclude(id, proto::Job { store_epoch: Some(self.replica.epoch()), ..ended }, outbox),
        }
    }

    fn conclude(&mut self, id: JobId, job: proto::Job, outbox: &mut Vec<Output>) {
        if is_build(id) {
            return self.finish_build(id, &job, outbox);
        }
        self.totals.jobs_done += u64::from(job.state() == JobState::Done);
        if job.state() == JobState::Failed {
            self.totals.jobs_failed += 1;
            tracing::error!(job = id, "job failed: {}", job.error);
        }
        outbox.push(Output::Ended(id, Box::new(job)));
    }
}
