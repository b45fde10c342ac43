//! The queue, and the loading of the jobs that leave it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use plygrid_proto::{self as proto, JobSpec, JobState};

use super::{Cluster, Event, Output, Submission};
use crate::error::guarded;
use crate::job::Job;
use crate::loading::{Loaded, Stopwatch};
use crate::{JobError, JobId};

/// Jobs that run at once, at the least. A larger cluster runs one for each worker.
const RUNNING_JOBS: usize = 16;
/// An analysis uses one thread, so analyses have places of their own: one that runs on each thread, and one that waits.
const ANALYSES_PER_THREAD: usize = 2;

/// The jobs that are not yet running.
#[derive(Default)]
pub(super) struct Admission {
    /// By priority, and then by age.
    queued: BTreeMap<(Reverse<u32>, JobId), Box<Submission>>,
    /// These have a place among the running jobs, and wait for the driver to load them.
    loading: BTreeMap<JobId, Box<Submission>>,
    /// Those that the driver has yet to take. `None` if it leaves loading to the scheduler, as a simulator does.
    to_load: Option<Vec<JobId>>,
    /// The job that is being submitted, already loaded. If it must queue, it lets go of that memory.
    at_hand: Option<(JobId, Loaded)>,
}

fn priority(submission: &Submission) -> u32 {
    submission.job.spec.as_ref().map_or(0, JobSpec::weight)
}

fn is_analysis(submission: &Submission) -> bool {
    submission.job.spec.as_ref().is_some_and(|spec| spec.analysis.is_some())
}

impl Admission {
    pub(super) fn queue(&mut self, id: JobId, submission: Box<Submission>) {
        self.queued.insert((Reverse(priority(&submission)), id), submission);
    }

    pub(super) fn len(&self) -> usize {
        self.queued.len() + self.loading.len()
    }

    pub(super) fn remove(&mut self, id: JobId) -> Option<Box<Submission>> {
        self.loading.remove(&id).or_else(|| Some(self.queued.extract_if(.., |key, _| key.1 == id).next()?.1))
    }

    pub(super) fn specs(&mut self) -> impl Iterator<Item = (JobId, &mut JobSpec)> {
        let all = self.queued.iter_mut().map(|((_, id), submission)| (id, submission)).chain(&mut self.loading);
        all.filter_map(|(&id, submission)| Some((id, submission.job.spec.as_mut()?)))
    }
}

impl Cluster {
    /// Leaves the loading of jobs to the driver, which must ask for [`Cluster::take_loads`] after every event.
    pub(crate) fn loading_elsewhere(mut self) -> Cluster {
        self.admission.to_load = Some(Vec::new());
        self
    }

    /// The jobs to load, and then to give to [`Cluster::loaded`].
    pub(crate) fn take_loads(&mut self) -> Vec<(JobId, Submission)> {
        let Admission { to_load, loading, .. } = &mut self.admission;
        let wanted = to_load.iter_mut().flat_map(|ids| ids.drain(..));
        wanted.filter_map(|id| Some((id, Submission::clone(loading.get(&id)?)))).collect()
    }

    /// Starts a job that the driver has loaded, unless it was cancelled meanwhile.
    pub(crate) fn loaded(
        &mut self,
        now: Duration,
        id: JobId,
        loaded: Result<Loaded, JobError>,
        outbox: &mut Vec<Output>,
    ) {
        if let Some(submission) = self.admission.loading.remove(&id) {
            self.start(now, id, *submission, loaded, outbox);
        }
        self.handle(now, Event::Tick, outbox);
    }

    /// [`Event::Submit`] for a job that may have been loaded already.
    pub(crate) fn submit(
        &mut self,
        now: Duration,
        id: JobId,
        submission: Submission,
        loaded: Option<Loaded>,
        outbox: &mut Vec<Output>,
    ) {
        self.admission.at_hand = loaded.map(|loaded| (id, loaded));
        self.handle(now, Event::Submit(id, Box::new(submission)), outbox);
        self.admission.at_hand = None;
    }

    /// A more urgent job does not wait for a place among less urgent ones.
    fn has_place_for(&self, next: &Submission) -> bool {
        let loading = self.admission.loading.values().map(|other| (is_analysis(other), priority(other)));
        let placed = self.running.values().map(|job| (job.is_analysis(), job.spec.weight())).chain(loading);
        let rivals = placed.filter(|&(analyses, urgency)| analyses == is_analysis(next) && urgency >= priority(next));
        let places =
            if is_analysis(next) { ANALYSES_PER_THREAD * self.roster.threads() } else { self.roster.members().len() };
        rivals.count() < RUNNING_JOBS.max(places)
    }

    pub(super) fn admit(&mut self, now: Duration, outbox: &mut Vec<Output>) {
        while self.admission.queued.values().next().is_some_and(|next| self.has_place_for(next))
            && let Some(((_, id), submission)) = self.admission.queued.pop_first()
        {
            let loaded = match (self.admission.at_hand.take_if(|at_hand| at_hand.0 == id), &mut self.admission.to_load)
            {
                (Some((_, loaded)), _) => Ok(loaded),
                (None, None) => self.repertoire.load(&submission, Stopwatch::STILL),
                (None, Some(to_load)) => {
                    to_load.push(id);
                    self.admission.loading.insert(id, submission);
                    continue;
                }
            };
            self.start(now, id, *submission, loaded, outbox);
        }
    }

    fn start(
        &mut self,
        now: Duration,
        id: JobId,
        Submission { job: record, checkpoint }: Submission,
        loaded: Result<Loaded, JobError>,
        outbox: &mut Vec<Output>,
    ) {
        let loaded = match loaded {
            Ok(loaded) if loaded.step.builds.is_empty() => loaded,
            Ok(loaded) => return self.await_builds(id, Submission { job: record, checkpoint }, loaded.step),
            Err(error) => {
                let failed = proto::Job { state: JobState::Failed.into(), error: error.to_string(), ..record };
                return self.conclude(id, failed, outbox);
            }
        };
        let served = self.running.values().map(|job| job.served).max().unwrap_or_default();
        let job = self.running.entry(id).or_insert(Job::new(id, record, loaded, self.replica.table(), served));
        let begun = guarded(|| {
            checkpoint
                .into_iter()
                .filter(|saved| saved.store_epoch == self.replica.epoch())
                .for_each(|saved| job.resume(saved));
            job.enlist(&self.roster, outbox);
            Ok(())
        });
        if let Err(error) = begun {
            self.fail(now, id, error, outbox);
        }
    }
}

#[cfg(test)]
mod tests;
