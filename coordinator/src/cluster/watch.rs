//! What the coordinator does about workers that die, stall or leave, and its periodic checkpoints.

use std::time::Duration;

use plygrid_proto::{Close, JobState, to_worker::Body};

use super::{Cluster, Output};
use crate::job::WATCH_INTERVAL;
use crate::roster::Standing;
use crate::tree::Inconsistent;
use crate::{JobId, TaskId, WorkerId};

/// A task that has lost this many workers fails its job.
const MOST_ATTEMPTS: u32 = 4;
/// After this many, no worker runs two jobs at once, so that the blame falls on the right one.
pub(super) const SUSPECT_ATTEMPTS: u32 = 2;
/// A worker that dies this long into a task was not killed by it.
const BLAME_WITHIN: Duration = Duration::from_secs(30);
/// How long a stalled worker is given no task.
const REST: Duration = Duration::from_secs(10);

impl Cluster {
    /// Reissues a departed worker's tasks.
    pub(super) fn lose(&mut self, now: Duration, worker: WorkerId, outbox: &mut Vec<Output>) {
        let Some(member) = self.roster.leave(worker) else { return };
        let was_lost = member.standing != Standing::Leaving;
        self.totals.workers_lost += u64::from(was_lost);
        self.running.values_mut().for_each(|job| job.dismiss(worker));
        for (place, &(id, task)) in member.tasks.iter().enumerate() {
            let Some(job) = self.running.get_mut(&id) else { continue };
            let is_recent = job.tasks.remove(&task).is_some_and(|held| now.saturating_sub(held.since) < BLAME_WITHIN);
            let attempts =
                if was_lost && is_recent && place < member.threads { job.schedule.blame(task, worker) } else { 0 };
            self.totals.tasks_reissued += 1;
            let is_only_suspect = member.tasks.iter().all(|held| held.0 == id);
            let reissued = if attempts >= MOST_ATTEMPTS && is_only_suspect {
                Err(Inconsistent(format!(
                    "one task has lost {attempts} workers, the last being {}, so it probably kills them",
                    member.name
                )))
            } else {
                job.schedule.lost(task)
            };
            if let Err(fault) = reissued {
                self.end(now, id, JobState::Failed, fault.to_string(), outbox);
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
            Ok(()) => self.withdraw(id, task, outbox),
            Err(fault) => self.end(now, id, JobState::Failed, fault.to_string(), outbox),
        }
    }

    /// Once a second, takes tasks from workers that are attached but get nowhere, and saves checkpoints.
    pub(super) fn watch(&mut self, now: Duration, outbox: &mut Vec<Output>) {
        if now < self.next_watch {
            return;
        }
        self.next_watch = now + WATCH_INTERVAL;
        let (mut stalled, mut rested) = (Vec::new(), Vec::new());
        for (worker, member) in self.roster.members() {
            rested.extend(matches!(member.standing, Standing::Resting(until) if until <= now).then_some(worker));
            let begun = member.tasks.iter().take(member.threads);
            let has_stalled =
                |&&(id, task): &&(JobId, TaskId)| self.running.get_mut(&id).is_some_and(|job| job.has_stalled(task));
            if begun.filter(has_stalled).count() > 0 {
                stalled.push((worker, member.standing, member.name.clone(), member.tasks.clone()));
            }
        }
        rested.into_iter().for_each(|worker| self.roster.set_standing(worker, Standing::Ready));
        for (worker, standing, name, tasks) in stalled {
            tracing::warn!(name, "worker is stalled or very slow; its tasks are reissued");
            if standing == Standing::Ready && self.roster.ready_workers() > 1 {
                self.roster.set_standing(worker, Standing::Resting(now + REST));
            }
            tasks.into_iter().for_each(|(id, task)| self.reissue(now, id, task, outbox));
            // Whatever it has missed or is stuck on, it starts every job afresh.
            for job in self.running.values_mut().filter(|job| job.members.contains_key(&worker)) {
                job.send(worker, Body::Close(Close {}), outbox);
                job.open_on(worker, outbox);
            }
        }
        for job in self.running.values_mut() {
            outbox
                .extend(job.checkpoint_if_due(now).map(|checkpoint| Output::Checkpoint(job.id, Box::new(checkpoint))));
        }
    }
}
