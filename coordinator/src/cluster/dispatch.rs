//! Handing tasks to workers, taking them back, and sharing the workers among jobs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use plygrid_proto::{JobState, SplitRequest, StoreMode, Task, to_worker::Body, traced_task::Ending};

use super::listen::share;
use super::watch::SUSPECT_DEATHS;
use super::{Cluster, Output};
use crate::error::{JobError, guarded};
use crate::job::Job;
use crate::policy::Priority;
use crate::schedule::Bid;
use crate::{JobId, TaskId, WorkerId};

/// The thread time that a job is reckoned to use for each task that it holds, and the lead that it may build up.
const SLICE: Duration = Duration::from_millis(50);

/// An audit, or a search whose table is full, loses its work when it is preempted. So that it ends, the lead that it
/// may build up doubles with each so many times.
const PREEMPTIONS_PER_DOUBLING: u32 = 4;

/// Work with a lower priority is a gamble.
const SPECULATIVE: Priority = 0.4;
/// The priority for which a task may displace another job's, and for which it may wait at a busy worker.
const WORTH_PREEMPTING: Priority = 0.5;
const WORTH_QUEUEING: Priority = 0.7;

/// A job has ended, which may make room for another, or every job has begun again.
pub(super) struct JobEnded;

/// The lower, the more a job is owed.
fn usage(job: &Job) -> Duration {
    job.served + job.weighted(SLICE * job.tasks.len() as u32)
}

impl Cluster {
    /// Fills the workers, the job that is owed most first.
    pub(super) fn dispatch(&mut self, now: Duration, outbox: &mut Vec<Output>) -> Result<(), JobEnded> {
        for id in Vec::from_iter(self.running.keys().copied()) {
            self.attempt(now, id, outbox, |cluster, outbox| cluster.advance(now, id, outbox))?;
        }
        // Tasks that wait at the workers would keep any other job from them, since an analysis is never preempted.
        let may_queue = self.running.len() == 1 || self.running.values().all(Job::is_analysis);
        let unsuspected = self.running.values().filter(|job| !self.suspects.contains_key(&job.id));
        let mut hungry = BinaryHeap::from_iter(unsuspected.map(|job| Reverse((usage(job), job.id))));
        while let Some(Reverse((_, id))) = hungry.pop() {
            if self.attempt(now, id, outbox, |cluster, outbox| cluster.serve(now, id, may_queue, outbox))? {
                hungry.push(Reverse((usage(&self.running[&id]), id)));
            }
        }
        Ok(())
    }

    /// Runs one step for a job, and ends the job if that fails or finishes it.
    fn attempt<T>(
        &mut self,
        now: Duration,
        id: JobId,
        outbox: &mut Vec<Output>,
        step: impl FnOnce(&mut Cluster, &mut Vec<Output>) -> Result<T, JobError>,
    ) -> Result<T, JobEnded> {
        match guarded(|| Ok((step(self, outbox)?, self.running[&id].is_over(now)))) {
            Ok((outcome, false)) => return Ok(outcome),
            Ok(_) => self.end(now, id, JobState::Done, String::new(), outbox),
            Err(error) => self.fail(now, id, error, outbox),
        }
        Err(JobEnded)
    }

    /// Cancels what a job's latest results made pointless, and shares what its tree has learned.
    fn advance(&mut self, now: Duration, id: JobId, outbox: &mut Vec<Output>) -> Result<(), JobError> {
        let jobs = self.running.len();
        let Some(job) = self.running.get_mut(&id) else { return Ok(()) };
        job.cover()?;
        job.resize_panel(now, self.roster.idle_threads(), jobs);
        let news = job.schedule.advance(job.scale(now))?;
        job.note_depth(now);
        if job.outgrows_its_workers(now, news.began_iteration) {
            job.enlist(&self.roster, outbox);
        }
        self.steps += news.steps;
        if news.began_iteration {
            job.note_iteration();
        }
        if news.is_slow_to_split {
            job.note_slow_to_split();
        }
        if !news.learned.is_empty() && job.spec.store() != StoreMode::Off {
            share(&self.replica, job, None, &news.learned.into_iter().collect())?;
        }
        news.cancelled.into_iter().for_each(|task| self.withdraw(now, id, task, Ending::Cancelled, outbox));
        Ok(())
    }

    pub(super) fn withdraw(&mut self, now: Duration, id: JobId, task: TaskId, why: Ending, outbox: &mut Vec<Output>) {
        let Some(job) = self.running.get_mut(&id) else { return };
        if let Some(held) = job.release(now, task, why) {
            self.roster.release(held.worker, task);
            job.send(held.worker, Body::Cancel(task), outbox);
        }
    }

    /// Takes a task back so that it can be issued again. The tables keep most of what it had done.
    fn recall(&mut self, now: Duration, id: JobId, task: TaskId, outbox: &mut Vec<Output>) -> Result<(), JobError> {
        let Some(job) = self.running.get_mut(&id) else { return Ok(()) };
        job.schedule.lost(task)?;
        self.withdraw(now, id, task, Ending::Recalled, outbox);
        Ok(())
    }

    /// Whether a job's next task may go to a ready worker.
    fn may_use(&self, id: JobId, worker: WorkerId) -> bool {
        let job = &self.running[&id];
        let is_quarantined = || self.running.values().any(|job| job.schedule.most_deaths() >= SUSPECT_DEATHS);
        let is_audited = job.schedule.next_audited() == Some(worker)
            && job.members.keys().any(|&other| other != worker && self.roster.excess(other).is_some());
        job.may_add_task(worker) && !is_audited && !(self.roster.holds_other_jobs(worker, id) && is_quarantined())
    }

    /// The ready worker that has most room for a job's next task, and its excess.
    fn least_loaded(&self, id: JobId) -> Option<(isize, WorkerId)> {
        let members = &self.running[&id].members;
        if 2 * members.len() > self.roster.ready_workers() {
            return self.roster.by_load().find(|&(_, worker)| self.may_use(id, worker));
        }
        // The workers that it leaves idle would all come first.
        let loads = members.keys().filter_map(|&worker| Some((self.roster.excess(worker)?, worker)));
        loads.filter(|&(_, worker)| self.may_use(id, worker)).min()
    }

    /// Does the one most useful thing for a job. Returns whether there was one.
    fn serve(&mut self, now: Duration, id: JobId, may_queue: bool, outbox: &mut Vec<Output>) -> Result<bool, JobError> {
        let is_alone = self.running.len() == 1;
        let Some((excess, worker)) = self.least_loaded(id) else { return Ok(false) };
        let Some(job) = self.running.get_mut(&id) else { return Ok(false) };
        let is_idle = excess < 0;
        let may_queue = may_queue && excess < job.queue_length(worker);
        let bid = if is_idle || may_queue || !is_alone { job.schedule.bid(job.scale(now), worker)? } else { None };
        if job.schedule.has_news() {
            return self.advance(now, id, outbox).map(|()| true);
        }
        let priority = bid.map_or(0.0, |bid| bid.offer.priority);
        if is_idle && priority < SPECULATIVE && self.steal_waiting(now, id, worker, outbox)? {
            return Ok(true);
        }
        match bid {
            Some(bid) if is_idle || (may_queue && priority >= WORTH_QUEUEING) => {
                self.assign(now, id, worker, bid, outbox)?
            }
            Some(bid) if !is_alone && priority >= WORTH_PREEMPTING && self.preempt(now, id, bid, outbox)? => {}
            _ => return self.request_split(now, id, outbox),
        }
        Ok(true)
    }

    /// Work stealing: a task that waits behind a long one is better for an idle thread than speculation is.
    fn steal_waiting(
        &mut self,
        now: Duration,
        id: JobId,
        idle: WorkerId,
        outbox: &mut Vec<Output>,
    ) -> Result<bool, JobError> {
        let Some((_, task)) = self.roster.longest_waiting().filter(|waiting| waiting.0 == id) else { return Ok(false) };
        self.recall(now, id, task, outbox)?;
        let job = self.running.get_mut(&id).expect("recalling a task ends no job");
        if let Some(bid) = job.schedule.bid(job.scale(now), idle)?.filter(|_| !job.schedule.has_news()) {
            self.assign(now, id, idle, bid, outbox)?;
        }
        Ok(true)
    }

    /// Takes a thread from a job that is well ahead, if there is one.
    fn preempt(&mut self, now: Duration, id: JobId, bid: Bid, outbox: &mut Vec<Output>) -> Result<bool, JobError> {
        let Some((owner, task)) = self.task_to_preempt(id) else { return Ok(false) };
        let freed = self.running[&owner].tasks[&task].worker;
        self.running.entry(owner).and_modify(|job| job.schedule.count_preemption(task));
        self.recall(now, owner, task, outbox)?;
        if self.roster.excess(freed).is_some_and(|excess| excess < 0) && self.may_use(id, freed) {
            self.assign(now, id, freed, bid, outbox)?;
        }
        Ok(true)
    }

    /// The newest task of a job that has had clearly more than this one, on a worker that this one may use.
    fn task_to_preempt(&self, id: JobId) -> Option<(JobId, TaskId)> {
        let owed = &self.running[&id];
        let newest = |job: &Job| {
            let lead =
                |task| 2 * SLICE * 2u32.saturating_pow(job.schedule.preemptions(task) / PREEMPTIONS_PER_DOUBLING);
            let is_due = |task| job.schedule.can_recall(task) && usage(job) > usage(owed) + lead(task);
            let mut tasks = job.tasks.iter().rev();
            let (&task, _) = tasks.find(|(task, held)| owed.members.contains_key(&held.worker) && is_due(**task))?;
            Some((usage(job), job.id, task))
        };
        let ahead = self.running.values().filter(|job| usage(job) > usage(owed) + 2 * SLICE);
        ahead.filter_map(newest).max().map(|(_, owner, task)| (owner, task))
    }

    fn assign(
        &mut self,
        now: Duration,
        id: JobId,
        least_loaded: WorkerId,
        bid: Bid,
        outbox: &mut Vec<Output>,
    ) -> Result<(), JobError> {
        let enough = self.roster.excess(least_loaded).unwrap_or(0).max(-1);
        let is_as_free = |&worker: &WorkerId| {
            self.roster.excess(worker).is_some_and(|excess| excess <= enough) && self.may_use(id, worker)
        };
        let worker = bid.offer.affinity.filter(is_as_free).unwrap_or(least_loaded);
        let Some(job) = self.running.get_mut(&id) else { return Ok(()) };
        self.last_task += 1;
        let goal = job.schedule.start(bid, self.last_task, job.scale(now))?;
        job.note_task(now, worker, self.last_task, &goal);
        self.roster.assign(worker, id, self.last_task, job.threads_for_task(worker));
        // A retry that stalls counts against its node, so rule out a worker that has missed the job.
        if !job.members[&worker].is_open || job.schedule.stalls(self.last_task) > 0 {
            job.open_on(worker, outbox);
        }
        job.relay_to(worker, outbox);
        let terms = job.terms(now, worker, bid.offer.priority, self.settings.relay_bandwidth);
        if terms.direct.is_some() {
            job.introduce(self.replica.epoch(), outbox);
        }
        job.send(worker, Body::Task(Task { id: self.last_task, goal: Some(goal), ..terms }), outbox);
        Ok(())
    }

    fn request_split(&mut self, now: Duration, id: JobId, outbox: &mut Vec<Output>) -> Result<bool, JobError> {
        let Some(job) = self.running.get_mut(&id) else { return Ok(false) };
        let scale = job.scale(now);
        let idle = job.free_slots().min(self.roster.idle_threads() / scale.width);
        let Some(task) = job.schedule.task_to_split(scale, idle)? else { return Ok(false) };
        if let Some(held) = job.tasks.get(&task).copied() {
            job.send(held.worker, Body::SplitRequest(SplitRequest { task, grain: scale.grain }), outbox);
        }
        Ok(true)
    }
}
