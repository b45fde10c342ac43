use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use plygrid_game::{Depth, Key, MoveIndex};
use plygrid_proto::{Games, task::Goal, to_worker::Body};
use plygrid_search::*;
use plygrid_store::Replica;

use super::*;
use crate::{Repertoire, Settings};

/// Games in which every position has two moves, if it can list them.
enum Toy {
    Sound,
    Panicking,
    Rationed,
    Solved,
}

impl Games for Toy {
    fn load(&self, spec: &JobSpec) -> Result<Arc<dyn Problem>, plygrid_search::SetupError> {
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

    fn description(&self) -> Option<&dyn Describe> {
        None
    }

    fn work(self: Arc<Self>) -> Work {
        if matches!(*self, Toy::Solved) { Work::Solve(self) } else { Work::Deepen(self) }
    }
}

impl Depths for Toy {
    fn may_be_drawn(&self, _: Depth) -> bool {
        false
    }

    fn is_selective(&self) -> bool {
        false
    }
}

impl Tree for Toy {
    fn children(&self, path: &[MoveIndex], depth: Depth, _: Horizon) -> Result<Vec<Child>, SearchError> {
        assert!(!matches!(self, Toy::Panicking), "a bug in the rules");
        if matches!(self, Toy::Rationed) {
            return Err(SearchError::TooSlowToSplit);
        }
        let child = |index| {
            let key = Key::of_pair(path.iter().fold(1, |hash, &step| 2 * hash + u64::from(step)), index);
            Child { key, position: key, depth: depth.saturating_sub(1), rank: 0, turn_changes: true, ended: None }
        };
        Ok(vec![child(0), child(1)])
    }

    fn searcher(self: Arc<Self>, _: Arc<Table>) -> Box<dyn Searcher> {
        unreachable!("a coordinator does not search")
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
    let mut cluster = Cluster::new(Settings::default(), Arc::new(Replica::open(1 << 16, None).unwrap()), repertoire());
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

/// It must not be solved in another way than `--sequential` would take, which might give another answer.
#[test]
fn so_does_a_game_that_gives_up_listing_its_moves() {
    let mut cluster = cluster();
    let loaded = repertoire().load(&submit(&mut cluster, 1, "start"), Stopwatch::STILL).unwrap();
    let goals = goals(&mut cluster, 1, Loaded { problem: Arc::new(Toy::Rationed), ..loaded });
    assert!(matches!(goals[..], [Goal::Deepen(proto::Deepen { budget: u64::MAX, .. })]), "{goals:?}");
}
