//! The jobs that a killed command left unfinished in its data folder. Nobody waits for them, so they do not run.

use std::collections::BTreeMap;

use plygrid_proto::{Job, JobSpec};

use crate::JobId;

#[derive(Default)]
pub(super) struct Suspended {
    pub(super) jobs: BTreeMap<JobId, Job>,
    were_named: bool,
}

/// A cold run has a new salt each time, and its client may have other files by now.
fn request(job: &Job) -> Option<JobSpec> {
    job.spec.clone().map(|spec| JobSpec { salt: spec.salt.min(1), file_digests: Default::default(), ..spec })
}

impl Suspended {
    /// Gives up the job of the same request, if there is one. The user hears of either outcome.
    pub(super) fn take(&mut self, asked: &Job) -> Option<(JobId, Job)> {
        if let Some((id, job)) = self.jobs.extract_if(.., |_, job| request(job) == request(asked)).next() {
            tracing::warn!("resuming job {id}, which an earlier run left unfinished");
            return Some((id, job));
        }
        if !std::mem::replace(&mut self.were_named, true) {
            for (id, Job { position, .. }) in &self.jobs {
                tracing::warn!("the unfinished job {id}, {position}, stays suspended until it is asked for again");
            }
        }
        None
    }
}
