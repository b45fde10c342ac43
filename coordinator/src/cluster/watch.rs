//! What the coordinator does about workers that die, stall or leave, and its periodic checkpoints.

use std::time::Duration;

use plygrid_proto::{Close, to_worker::Body, traced_task::Ending};

use super::{Cluster, Output};
use crate::error::{JobError, guarded};
use crate::job::{Job, WATCH_INTERVAL};
use crate::roster::Standing;
use crate::{JobId, TaskId, WorkerId};

/// A task that has lost this many workers fails its job.
const MOST_DEATHS: u32 = 4;
/// The job first waits this many watches for one of them to return, since a pause of the coordinator loses them all.
const WATCHES_FOR_RETURN: u32 = 5;
/// After this many, no worker runs two jobs at once, so that the blame falls on the right one.
pub(super) const SUSPECT_DEATHS: u32 = 2;
/// A task that has stalled this often fails its job. It is given twice as long each time: two minutes in all.
const MOST_STALLS: u32 = 5;
/// How long a stalled worker is given no task.
const REST: Duration = Duration::from_secs(10);

/// A job that is given no worker, and fails unless one of those that it lost comes back.
pub(super) struct Suspect {
    watches_left: u32,
    cause: String,
}

impl Cluster {
    /// A worker that comes back has not died.
    pub(super) fn revive(&mut self, instance: u64) {
        for (id, job) in &mut self.running {
            job.schedule.revive(instance);
            if job.schedule.most_deaths() < MOST_DEATHS {
                self.suspects.remove(id);
            }
        }
    }

    /// Reissues a departed worker's tasks.
    pub(super) fn lose(&mut self, now: Duration, worker: WorkerId, outbox: &mut Vec<Output>) {
        let Some(member) = self.roster.leave(worker) else { return };
        let was_lost = member.standing != Standing::Leaving;
        self.totals.workers_lost += u64::from(was_lost);
        let is_back = self.roster.members().any(|(_, other)| other.instance == member.instance);
        self.running.values_mut().for_each(|job| job.dismiss(worker));
        for (place, &(id, task)) in member.tasks.iter().enumerate() {
            let Some(job) = self.running.get_mut(&id) else { continue };
            job.release(now, task, Ending::Lost);
            let may_have_killed = was_lost && !is_back && place < member.threads;
            let deaths = if may_have_killed { job.schedule.blame_death(task, member.instance) } else { 0 };
            self.totals.tasks_reissued += 1;
            let is_only_suspect = member.tasks.iter().all(|held| held.0 == id);
            if deaths >= MOST_DEATHS && is_only_suspect {
                let last = &member.name;
                let cause =
                    format!("one task has lost {deaths} workers, the last being {last}, so it probably kills them");
                self.suspects.entry(id).or_insert(Suspect { watches_left: WATCHES_FOR_RETURN, cause });
            }
            if let Err(error) = job.schedule.lost(task) {
                self.fail(now, id, error, outbox);
            }
        }
        self.enlist(outbox);
    }

    /// Gives a worker nothing more, and takes back what it has not begun.
    pub(super) fn drain(&mut self, now: Duration, worker: WorkerId, outbox: &mut Vec<Output>) {
        self.roster.set_standing(worker, Standing::Leaving);
        let waiting =
            self.roster.get(worker).and_then(|member| member.tasks.get(member.threads..)).unwrap_or_default().to_vec();
        waiting.into_iter().for_each(|(id, task)| self.reissue(now, id, task, outbox));
        self.leaving.push(worker);
    }

    /// Lets go of the leaving workers that have finished.
    pub(super) fn release_drained(&mut self, now: Duration, outbox: &mut Vec<Output>) {
        let roster = &self.roster;
        let drained: Vec<_> = self
            .leaving
            .extract_if(.., |&mut worker| roster.get(worker).is_none_or(|member| member.tasks.is_empty()))
            .collect();
        for worker in drained {
            self.lose(now, worker, outbox);
            outbox.push(Output::Release(worker));
        }
    }

    fn reissue(&mut self, now: Duration, id: JobId, task: TaskId, outbox: &mut Vec<Output>) {
        let Some(job) = self.running.get_mut(&id) else { return };
        self.totals.tasks_reissued += 1;
        match job.schedule.lost(task) {
            Ok(()) => self.withdraw(now, id, task, Ending::Lost, outbox),
            Err(error) => self.fail(now, id, error, outbox),
        }
    }

    /// Once a second, takes tasks from workers that are attached but get nowhere, and takes stock of each job.
    pub(super) fn watch(&mut self, now: Duration, outbox: &mut Vec<Output>) {
        if now < self.next_watch {
            return;
        }
        self.next_watch = now + WATCH_INTERVAL;
        self.suspects.values_mut().for_each(|suspect| suspect.watches_left -= 1);
        for (id, suspect) in Vec::from_iter(self.suspects.extract_if(.., |_, suspect| suspect.watches_left == 0)) {
            self.fail(now, id, JobError::Failed(suspect.cause), outbox);
        }
        // One job's task can wait for another's to be cancelled, so each is allowed the longest latency.
        let in_flight = self.running.values().map(Job::watches_in_flight).max().unwrap_or(0);
        let (mut stalled, mut rested) = (Vec::new(), Vec::new());
        for (worker, member) in self.roster.members() {
            rested.extend(matches!(member.standing, Standing::Resting(until) if until <= now).then_some(worker));
            let begun = member.tasks.iter().take(member.threads).copied();
            let has_stalled = |&(id, task): &(JobId, TaskId)| {
                self.running.get_mut(&id).is_some_and(|job| job.has_stalled(task, in_flight))
            };
            let culprits = Vec::from_iter(begun.filter(has_stalled));
            stalled.extend((!culprits.is_empty()).then_some((worker, culprits)));
        }
        rested.into_iter().for_each(|worker| self.roster.set_standing(worker, Standing::Ready));
        stalled.into_iter().for_each(|(worker, culprits)| self.relieve(now, worker, culprits, outbox));
        for job in self.running.values_mut() {
            let due = guarded(|| {
                job.note_progress(now);
                Ok(job.checkpoint_if_due(now, self.replica.epoch()))
            });
            let due = due.unwrap_or_default();
            outbox.extend(due.map(|checkpoint| Output::Checkpoint(job.id, Box::new(checkpoint))));
        }
    }

    /// Takes every task from a worker on which `culprits` have stalled.
    fn relieve(&mut self, now: Duration, worker: WorkerId, culprits: Vec<(JobId, TaskId)>, outbox: &mut Vec<Output>) {
        let Some(member) = self.roster.get(worker) else { return };
        let (name, tasks) = (member.name.clone(), member.tasks.clone());
        tracing::warn!(name, "worker is stalled or very slow; its tasks are reissued");
        if member.standing == Standing::Ready && self.roster.ready_workers() > 1 {
            self.roster.set_standing(worker, Standing::Resting(now + REST));
        }
        for (id, task) in culprits {
            let blame = |job: &mut Job| Some(job.schedule.blame_stall(task, job.tasks.get(&task)?.since, now));
            if self.running.get_mut(&id).and_then(blame) >= Some(MOST_STALLS) {
                let cause = format!("one task has stalled {MOST_STALLS} times, the last on worker {name}");
                self.fail(now, id, JobError::Failed(cause), outbox);
            }
        }
        tasks.into_iter().for_each(|(id, task)| self.reissue(now, id, task, outbox));
        // Whatever it has missed or is stuck on, it starts every job afresh.
        for job in self.running.values_mut().filter(|job| job.members.contains_key(&worker)) {
            job.send(worker, Body::Close(Close {}), outbox);
            job.open_on(worker, outbox);
        }
    }
}
