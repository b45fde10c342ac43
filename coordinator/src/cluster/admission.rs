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
        (submission, loaded): (Box<Submission>, Option<Loaded>),
        outbox: &mut Vec<Output>,
    ) {
        self.admission.at_hand = loaded.map(|loaded| (id, loaded));
        self.handle(now, Event::Submit(id, submission), outbox);
        self.admission.at_hand = None;
    }

    pub(super) fn admit(&mut self, now: Duration, outbox: &mut Vec<Output>) {
        while let Some(next) = self.admission.queued.first_entry() {
            // A more urgent job does not wait for a place among less urgent ones.
            let (Reverse(urgency), id) = *next.key();
            let loading = self.admission.loading.values().map(|submission| priority(submission));
            let placed = self.running.values().map(|job| job.spec.weight()).chain(loading);
            if placed.filter(|&other| other >= urgency).count() >= RUNNING_JOBS.max(self.roster.members().len()) {
                return;
            }
            let submission = next.remove();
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
            Ok(loaded) => loaded,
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
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicU64, Ordering};

    use plygrid_game::{Depth, Key, MoveIndex};
    use plygrid_proto::{Games, task::Goal, to_worker::Body};
    use plygrid_search::{Child, Horizon, Problem, Query, Questions, SearchError, Settled, Solution};
    use plygrid_store::Replica;

    use super::*;
    use crate::{Repertoire, Settings};

    /// Games in which every position has two moves, if it can list them.
    enum Toy {
        Sound,
        Panicking,
        Solved,
    }

    impl Games for Toy {
        fn load(&self, spec: &JobSpec) -> Result<Arc<dyn Problem>, String> {
            Ok(Arc::new(if spec.position == "solved" { Toy::Solved } else { Toy::Sound }))
        }

        fn evaluators(&self) -> String {
            String::new()
        }
    }

    impl Problem for Toy {
        fn identity(&self) -> String {
            String::new()
        }

        fn position(&self) -> String {
            String::new()
        }

        fn children(&self, path: &[MoveIndex], depth: Depth, _: Horizon) -> Result<Vec<Child>, SearchError> {
            assert!(!matches!(self, Toy::Panicking), "a bug in the rules");
            let child = |index| {
                let key = Key::of_pair(path.iter().fold(1, |hash, &step| 2 * hash + u64::from(step)), index);
                Child { key, position: key, depth: depth.saturating_sub(1), rank: 0, turn_changes: true, ended: None }
            };
            Ok(vec![child(0), child(1)])
        }

        fn questions(&self) -> Option<&dyn Questions> {
            matches!(self, Toy::Solved).then_some(self)
        }
    }

    impl Questions for Toy {
        fn next(&self, _: &[Settled]) -> Option<Query> {
            Some(Query { depth: 9, horizon: Horizon::End { question: 0 }, alpha: 0, beta: 1, guess: 0 })
        }

        fn solution(&self, _: &[Settled]) -> Solution {
            Solution::default()
        }
    }

    fn repertoire() -> Repertoire {
        Repertoire::new(Arc::new(Toy::Sound), Default::default())
    }

    fn cluster() -> Cluster {
        let mut cluster =
            Cluster::new(Settings::default(), Arc::new(Replica::open(1 << 16, None).unwrap()), repertoire());
        cluster.handle(Duration::ZERO, Event::Joined(1, Toy::Sound.greeting("w".into(), 2)), &mut Vec::new());
        cluster.loading_elsewhere()
    }

    /// An audited job has its root split at once.
    fn submit(cluster: &mut Cluster, id: JobId, position: &str) -> Submission {
        let spec = Some(JobSpec { position: position.into(), audit: 1.0, ..JobSpec::default() });
        let submission = Submission { job: proto::Job { spec, ..proto::Job::default() }, checkpoint: None };
        cluster.handle(Duration::ZERO, Event::Submit(id, Box::new(submission.clone())), &mut Vec::new());
        submission
    }

    /// The goals of the tasks that follow from a job's being loaded.
    fn goals(cluster: &mut Cluster, id: JobId, loaded: Loaded) -> Vec<Goal> {
        let mut outbox = Vec::new();
        cluster.loaded(Duration::ZERO, id, Ok(loaded), &mut outbox);
        let goal = |output| match output {
            Output::Send(_, proto::ToWorker { body: Some(Body::Task(task)), .. }) => task.goal,
            _ => None,
        };
        outbox.into_iter().filter_map(goal).collect()
    }

    #[test]
    fn a_job_that_is_being_loaded_holds_up_no_other_and_can_be_cancelled() {
        let mut cluster = cluster();
        let [slow, quick] =
            [1, 2].map(|id| repertoire().load(&submit(&mut cluster, id, "start"), Stopwatch::STILL).unwrap());
        assert_eq!((cluster.take_loads().len(), cluster.status().running_jobs), (2, 0));
        assert!(!goals(&mut cluster, 2, quick).is_empty());
        cluster.handle(Duration::ZERO, Event::Cancel(1), &mut Vec::new());
        goals(&mut cluster, 1, slow);
        assert_eq!((cluster.status().running_jobs, cluster.status().queued_jobs), (1, 0));
    }

    #[test]
    fn a_panic_in_a_game_fails_its_job_alone() {
        let (mut cluster, mut outbox) = (cluster(), Vec::new());
        let loaded = repertoire().load(&submit(&mut cluster, 1, "start"), Stopwatch::STILL).unwrap();
        cluster.loaded(Duration::ZERO, 1, Ok(Loaded { problem: Arc::new(Toy::Panicking), ..loaded }), &mut outbox);
        assert!(matches!(outbox.last(), Some(Output::Ended(1, job)) if job.error.ends_with("a bug in the rules")));
        let sound = repertoire().load(&submit(&mut cluster, 2, "start"), Stopwatch::STILL).unwrap();
        assert!(!goals(&mut cluster, 2, sound).is_empty());
    }

    #[test]
    fn a_game_that_is_slow_to_split_goes_to_one_thread() {
        static SECONDS: AtomicU64 = AtomicU64::new(0);
        let racing = Stopwatch(|| Duration::from_secs(SECONDS.fetch_add(1, Ordering::Relaxed)));
        for is_slow_at_first in [true, false] {
            let mut cluster = cluster();
            let first = if is_slow_at_first { racing } else { Stopwatch::STILL };
            let loaded = repertoire().load(&submit(&mut cluster, 1, "solved"), first).unwrap();
            let goals = goals(&mut cluster, 1, Loaded { stopwatch: racing, ..loaded });
            assert!(matches!(goals[..], [Goal::Deepen(proto::Deepen { budget: u64::MAX, .. })]), "{goals:?}");
        }
    }
}
