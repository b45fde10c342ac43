//! Building the files that jobs lack. A build is a job of the cluster's own, which any number of jobs can wait for.
//!
//! Builds are not recorded. After a restart, the jobs that still need them ask again.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use plygrid_proto::{self as proto, JobSpec, JobState, Step};

use super::{Cluster, Output, Submission};
use crate::JobId;

/// Beyond the id of any client's job.
const FIRST_ID: JobId = 1 << 62;

pub(super) fn is_build(id: JobId) -> bool {
    id >= FIRST_ID
}

pub(super) struct Waiter {
    pub(super) submission: Submission,
    activity: String,
    builds: BTreeSet<JobId>,
}

impl Waiter {
    /// The job as its user sees it.
    pub(super) fn report(&self) -> proto::Job {
        proto::Job { activity: self.activity.clone(), ..self.submission.job.clone() }
    }
}

#[derive(Default)]
pub(super) struct Builds {
    /// By the name of what they build.
    unfinished: BTreeMap<String, JobId>,
    pub(super) waiters: BTreeMap<JobId, Waiter>,
    begun: u64,
    has_lost_a_waiter: bool,
}

impl Builds {
    pub(super) fn remove_waiter(&mut self, id: JobId) -> Option<Submission> {
        let waiter = self.waiters.remove(&id)?;
        self.has_lost_a_waiter = true;
        Some(waiter.submission)
    }
}

impl Cluster {
    /// Sets a job aside until its step's builds have ended.
    pub(super) fn await_builds(&mut self, id: JobId, submission: Submission, step: Step) {
        let priority = submission.job.spec.as_ref().map_or(0, |spec| spec.priority);
        let mut builds = BTreeSet::new();
        for spec in step.builds {
            builds.insert(*self.builds.unfinished.entry(spec.position.clone()).or_insert_with(|| {
                let id = FIRST_ID + self.builds.begun;
                self.builds.begun += 1;
                let job = proto::Job { spec: Some(JobSpec { priority, ..spec }), ..proto::Job::default() };
                self.admission.queue(id, Box::new(Submission { job, checkpoint: None }));
                id
            }));
        }
        self.builds.waiters.insert(id, Waiter { submission, activity: step.activity, builds });
    }

    /// Queues the jobs that waited only for this build, or fails all that waited for it.
    pub(super) fn finish_build(&mut self, id: JobId, build: &proto::Job, outbox: &mut Vec<Output>) {
        self.builds.unfinished.retain(|_, other| *other != id);
        let is_done = build.state() == JobState::Done;
        let is_over =
            |_: &JobId, waiter: &mut Waiter| waiter.builds.remove(&id) && (waiter.builds.is_empty() || !is_done);
        for (id, Waiter { submission, .. }) in Vec::from_iter(self.builds.waiters.extract_if(.., is_over)) {
            if is_done {
                self.admission.queue(id, Box::new(submission));
            } else {
                self.builds.has_lost_a_waiter = true;
                let failed = if is_build(id) { build.clone() } else { submission.job.lacking(build) };
                self.conclude(id, failed, outbox);
            }
        }
    }

    pub(super) fn cancel_unwanted_builds(&mut self, now: Duration, outbox: &mut Vec<Output>) {
        while std::mem::take(&mut self.builds.has_lost_a_waiter) {
            let wanted = BTreeSet::from_iter(self.builds.waiters.values().flat_map(|waiter| &waiter.builds));
            let unwanted = Vec::from_iter(self.builds.unfinished.values().copied().filter(|id| !wanted.contains(id)));
            unwanted.into_iter().for_each(|id| self.cancel(now, id, outbox));
        }
    }
}
