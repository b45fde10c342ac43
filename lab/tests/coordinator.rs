//! The coordinator's decisions, with scripted workers and a scripted clock.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use plygrid_coordinator::{Cluster, Event, Output, Settings, Submission};
use plygrid_jobs::{Catalog, Load};
use plygrid_proto::{
    AnalysisRequest, Checkpoint, Effort, Entries, Finished, Found, Frame, FromWorker, Games, Hello, Job, JobSpec,
    JobState, Latency, Node, Split, from_worker, task, to_worker,
};
use plygrid_store::Replica;

struct Script {
    cluster: Cluster,
    now: Duration,
    /// The tasks that are out: worker and job.
    tasks: BTreeMap<u64, (u64, u64)>,
    /// What each task that was ever sent is to search.
    nodes: BTreeMap<u64, Node>,
    ended: BTreeMap<u64, Job>,
    /// The workers whose word of a job was lost. They drop its tasks until it is opened on them again.
    uninformed: BTreeSet<u64>,
    /// The tasks on which no worker reports.
    silent: BTreeSet<u64>,
    /// The workers and jobs of every `Open`.
    opened: BTreeSet<(u64, u64)>,
    /// The latest of each: checkpoint, weights sent, and whether a task was to report its own.
    checkpoint: Option<Checkpoint>,
    weights: Vec<u32>,
    pools_weights: bool,
}

impl Script {
    fn new() -> Script {
        let cluster = Cluster::new(
            Settings::default(),
            Arc::new(Replica::open(1 << 16, None).unwrap()),
            plygrid_run::repertoire(Catalog::default()),
        );
        Script {
            cluster,
            now: Duration::ZERO,
            tasks: BTreeMap::new(),
            nodes: BTreeMap::new(),
            ended: BTreeMap::new(),
            uninformed: BTreeSet::new(),
            silent: BTreeSet::new(),
            opened: BTreeSet::new(),
            checkpoint: None,
            weights: Vec::new(),
            pools_weights: false,
        }
    }

    fn event(&mut self, event: Event) {
        if let Event::Left(worker) = event {
            self.tasks.retain(|_, held| held.0 != worker);
        }
        let mut outbox = Vec::new();
        self.cluster.handle(self.now, event, &mut outbox);
        for output in outbox {
            match output {
                Output::Send(worker, message) => match message.body {
                    Some(to_worker::Body::Task(task)) => {
                        self.tasks.insert(task.id, (worker, message.job));
                        self.pools_weights = task.pools_weights;
                        if self.uninformed.contains(&worker) {
                            self.silent.insert(task.id);
                        }
                        if let Some(task::Goal::Node(node)) = task.goal {
                            self.nodes.insert(task.id, node);
                        }
                    }
                    Some(to_worker::Body::Open(_)) => {
                        self.uninformed.remove(&worker);
                        self.opened.insert((worker, message.job));
                    }
                    Some(to_worker::Body::Entries(entries)) => self.weights = entries.weights,
                    Some(to_worker::Body::Cancel(task)) => drop(self.tasks.remove(&task)),
                    Some(to_worker::Body::Close(_)) => self.tasks.retain(|_, held| *held != (worker, message.job)),
                    _ => {}
                },
                Output::Ended(id, job) => drop(self.ended.insert(id, *job)),
                Output::Checkpoint(_, checkpoint) => self.checkpoint = Some(*checkpoint),
                Output::Release(worker) => self.tasks.retain(|_, held| held.0 != worker),
                Output::Refuted(_) => {}
            }
        }
    }

    fn join(&mut self, worker: u64, threads: usize) {
        self.event(Event::Joined(worker, Catalog::default().greeting(format!("w{worker}"), threads)));
    }

    fn submit(&mut self, id: u64, depth: u32, priority: u32) {
        self.submit_spec(
            id,
            JobSpec { position: "start".into(), depth: Some(depth), exact: true, priority, ..JobSpec::default() },
        );
    }

    fn submit_spec(&mut self, id: u64, spec: JobSpec) {
        let job = Job::queued(id.to_string(), spec.clone(), &*spec.load().unwrap());
        self.event(Event::Submit(id, Box::new(Submission { job, checkpoint: None })));
    }

    fn submit_analysis(&mut self, id: u64, delay_us: u64) {
        let analysis = Some(AnalysisRequest { depth: Some(9), ..AnalysisRequest::default() });
        let latency = Some(Latency { delay_us, ..Latency::default() });
        self.submit_spec(id, JobSpec { position: "start".into(), analysis, latency, ..JobSpec::default() });
    }

    fn tasks_at(&self, worker: u64) -> usize {
        self.tasks.values().filter(|held| held.0 == worker).count()
    }

    fn task_of(&self, job: u64) -> (u64, u64) {
        self.tasks.iter().find(|(_, held)| held.1 == job).map(|(&task, held)| (task, held.0)).unwrap()
    }

    /// Ends a job's first task as if it had finished depth 2.
    fn finish_opening(&mut self, job: u64, (task, worker): (u64, u64), score: i32) {
        self.tasks.remove(&task);
        let found = Some(Found { task, depth: 2, score, line: vec![0], ..Found::default() });
        let body = Some(from_worker::Body::Finished(Finished { task, found, ..Finished::default() }));
        self.event(Event::Message(worker, FromWorker { job, body, ..FromWorker::default() }));
    }

    /// Lets time pass in which the workers that `is_working` accepts report on their tasks.
    fn pass(&mut self, time: Duration, is_working: impl Fn(u64) -> bool) -> BTreeMap<u64, u32> {
        let (step, mut served) = (Duration::from_millis(10), BTreeMap::new());
        for _ in 0..time.as_millis() / 10 {
            self.now += step;
            for (task, (worker, job)) in self.tasks.clone().into_iter() {
                if !is_working(worker) || self.silent.contains(&task) {
                    continue;
                }
                let effort = Some(Effort { nodes: 100_000, busy_ns: step.as_nanos() as u64, ..Effort::default() });
                self.event(Event::Message(worker, FromWorker { job, effort, task, body: None }));
                *served.entry(job).or_default() += 1;
            }
            if self.cluster.next_deadline().is_some_and(|deadline| deadline <= self.now) {
                self.event(Event::Tick);
            }
        }
        served
    }
}

#[test]
fn a_silent_worker_loses_its_task_within_five_seconds_and_its_late_answer_is_ignored() {
    let mut script = Script::new();
    script.join(1, 1);
    script.join(2, 1);
    script.submit(1, 2, 0);
    let first = script.task_of(1);
    script.pass(Duration::from_secs(5), |worker| worker != first.1);
    let second = script.task_of(1);
    assert_ne!(first.1, second.1);

    script.finish_opening(1, first, 111);
    assert!(script.ended.is_empty());
    script.finish_opening(1, second, 7);
    script.finish_opening(1, second, 222);
    assert_eq!(script.ended[&1].evaluation.as_ref().unwrap().score, 7);
}

/// <https://github.com/official-stockfish/fishtest/pull/1978>
#[test]
fn a_worker_that_returns_under_its_name_is_admitted_at_once_and_its_result_counts_once() {
    let mut script = Script::new();
    script.join(1, 1);
    (1..=2).for_each(|job| script.submit(job, 2, 0));
    let old = script.task_of(1);
    // Its old connection has not yet been found dead.
    script.event(Event::Joined(2, Catalog::default().greeting("w1".into(), 2)));
    assert_eq!(script.task_of(2).1, 2);
    script.event(Event::Left(1));
    let new = script.task_of(1);
    for (task, score) in [(old.0, 111), (new.0, 7), (new.0, 222)] {
        script.finish_opening(1, (task, 2), score);
    }
    assert_eq!(
        (script.ended[&1].evaluation.as_ref().unwrap().score, script.cluster.status().totals.unwrap().jobs_done),
        (7, 1)
    );
}

/// <https://github.com/lichess-org/fishnet/issues/52>
#[test]
fn a_worker_keeps_its_task_for_as_long_as_it_is_fetching_files() {
    for moving_files in [true, false] {
        let mut script = Script::new();
        script.join(1, 1);
        script.submit(1, 2, 0);
        // The job now has a speed, which a task that searches nothing falls short of.
        script.pass(Duration::from_secs(1), |_| true);
        let (task, worker) = script.task_of(1);
        for _ in 0..100 {
            let effort = Some(Effort { moving_files, ..Effort::default() });
            script.event(Event::Message(worker, FromWorker { job: 1, effort, task, body: None }));
            script.pass(Duration::from_millis(100), |_| false);
        }
        assert_eq!(script.task_of(1).0 == task, moving_files);
    }
}

#[test]
fn a_task_that_kills_workers_fails_only_its_own_job() {
    let mut script = Script::new();
    script.join(1, 3);
    (1..=3).for_each(|job| script.submit(job, 2, 0));
    let mut deaths = 0;
    while !script.ended.contains_key(&2) {
        // The innocent jobs finish only on a worker that the guilty one is not about to kill.
        let guilty = script.tasks.values().find(|held| held.1 == 2).map(|held| held.0);
        for (task, (worker, job)) in script.tasks.clone().into_iter().filter(|(_, held)| Some(held.0) != guilty) {
            script.finish_opening(job, (task, worker), 0);
        }
        if let Some(worker) = guilty {
            deaths += 1;
            script.event(Event::Left(worker));
            script.join(1 + deaths, 3);
        } else {
            script.pass(Duration::from_secs(1), |_| true);
        }
    }
    assert_eq!((deaths, script.ended[&2].state()), (4, JobState::Failed));
    assert!(script.ended[&2].error.contains("4 workers"));
    for job in [1, 3] {
        if !script.ended.contains_key(&job) {
            script.finish_opening(job, script.task_of(job), 0);
        }
        assert_eq!(script.ended[&job].state(), JobState::Done);
    }
}

#[test]
fn jobs_share_the_workers_in_proportion_to_priority() {
    let mut script = Script::new();
    script.join(1, 1);
    script.join(2, 1);
    for (job, priority) in [(1, 10), (2, 30)] {
        script.submit(job, 30, priority);
        script.pass(Duration::from_millis(300), |_| true);
        script.finish_opening(job, script.task_of(job), 0);
    }
    let served = script.pass(Duration::from_secs(20), |_| true);
    let ratio = f64::from(served[&2]) / f64::from(served[&1]);
    assert!((2.5..3.5).contains(&ratio), "{served:?}");
}

#[test]
fn an_urgent_job_overtakes_the_queue() {
    let mut script = Script::new();
    (1..=40).for_each(|job| script.submit(job, 2, 0));
    script.submit(41, 2, 90);
    let status = script.cluster.status();
    assert_eq!((status.running_jobs, status.queued_jobs), (17, 24));
    assert!(script.cluster.progress(Duration::ZERO).any(|(id, _)| id == 41));
}

#[test]
fn a_task_that_kills_each_worker_late_fails_all_the_same() {
    let mut script = Script::new();
    script.submit(1, 2, 0);
    for worker in 1..=4 {
        assert!(script.ended.is_empty());
        script.join(worker, 1);
        script.pass(Duration::from_secs(40), |_| true);
        script.event(Event::Left(worker));
    }
    script.pass(Duration::from_secs(6), |_| true);
    assert!(script.ended[&1].error.contains("4 workers"));
}

#[test]
fn workers_that_come_back_after_each_pause_of_the_coordinator_have_not_died() {
    for (workers, return_first) in [(1, false), (6, false), (6, true)] {
        let mut script = Script::new();
        let attach = |script: &mut Script, round: u64| {
            for instance in 1..=workers {
                let hello = Hello { instance, ..Catalog::default().greeting(format!("w{instance}"), 1) };
                script.event(Event::Joined(10 * round + instance, hello));
            }
        };
        attach(&mut script, 0);
        script.submit(1, 2, 0);
        for round in 1..=8 {
            script.now += Duration::from_secs(6);
            if return_first {
                attach(&mut script, round);
            }
            // Each is handed the task just before its own stream is found to have ended.
            for instance in 1..=workers {
                script.event(Event::Left(10 * (round - 1) + instance));
            }
            if !return_first {
                script.pass(Duration::from_secs(1), |_| true);
                attach(&mut script, round);
            }
        }
        script.pass(Duration::from_secs(10), |_| true);
        assert!(script.ended.is_empty(), "{}", script.ended[&1].error);
        script.finish_opening(1, script.task_of(1), 7);
        assert_eq!(script.ended[&1].state(), JobState::Done);
    }
}

#[test]
fn a_task_that_always_stalls_gets_longer_each_time_and_then_fails() {
    let mut script = Script::new();
    script.join(1, 1);
    script.submit(1, 2, 0);
    script.pass(Duration::from_secs(100), |_| false);
    assert_eq!((script.task_of(1).0, script.ended.len()), (5, 0));
    script.pass(Duration::from_secs(30), |_| false);
    assert!(script.ended[&1].error.contains("stalled 5 times"));
}

#[test]
fn tasks_that_are_lost_together_are_not_one_task_that_always_stalls() {
    let mut script = Script::new();
    (1..=6).for_each(|worker| script.join(worker, 1));
    // The voters of a panel all search the root.
    script.submit_spec(1, JobSpec { position: "start".into(), depth: Some(40), ..JobSpec::default() });
    let voters = Vec::from_iter(script.tasks.keys().copied());
    assert_eq!(voters.len(), 6);
    // Each is found stalled at a watch of its own.
    for &voter in &voters {
        assert!(script.tasks.contains_key(&voter));
        script.silent.insert(voter);
        script.pass(Duration::from_secs(1), |_| true);
    }
    script.pass(Duration::from_secs(100), |_| true);
    assert!(script.ended.is_empty(), "{}", script.ended[&1].error);
    assert_eq!(script.cluster.status().totals.unwrap().tasks_reissued, 6);
}

#[test]
fn workers_that_have_missed_a_job_do_not_fail_it_by_stalling_in_turn() {
    let mut script = Script::new();
    (1..=6).for_each(|worker| script.join(worker, 1));
    script.submit(1, 2, 0);
    let (first, its_worker) = script.task_of(1);
    script.uninformed.extend(1..=6);
    script.silent.insert(first);
    script.pass(Duration::from_secs(200), |_| true);
    let (retry, its_next_worker) = script.task_of(1);
    assert!(retry == first + 1 && its_next_worker != its_worker && !script.silent.contains(&retry));
}

#[test]
fn jobs_that_lose_their_work_whenever_they_preempt_each_other_still_end() {
    let mut script = Script::new();
    script.join(1, 1);
    (1..=2).for_each(|job| script.submit(job, 30, 0));
    // With no table to keep its work, each job's task needs some seconds on end.
    let mut steps = BTreeMap::new();
    let mut finishers = BTreeSet::new();
    while finishers.len() < 2 {
        assert!(script.now < Duration::from_secs(1000), "no task is left to run");
        script.pass(Duration::from_millis(100), |_| true);
        for (&task, &(_, job)) in &script.tasks {
            let steps = steps.entry(task).or_insert(0);
            *steps += 1;
            finishers.extend((*steps == 30).then_some(job));
        }
    }
    let preempted = steps.values().filter(|&&steps| steps < 30).count();
    assert!(preempted >= 10, "{steps:?}");
}

#[test]
fn a_contradiction_restarts_every_job_and_a_second_one_fails_its_own() {
    let mut script = Script::new();
    (1..=2).for_each(|job| script.submit(job, 2, 0));
    for epoch in 0..2 {
        // A worker of the old epoch is given nothing.
        script.event(Event::Joined(
            10 + epoch,
            Hello { store_epoch: epoch + 7, ..Catalog::default().greeting("stale".into(), 2) },
        ));
        assert!(script.tasks.is_empty() && script.ended.is_empty());
        script.event(Event::Joined(
            20 + epoch,
            Hello { store_epoch: epoch, ..Catalog::default().greeting(format!("w{epoch}"), 2) },
        ));
        let body = Some(from_worker::Body::Contradiction("bounds cross".into()));
        // The second report comes from a worker that has been let go.
        (0..2).for_each(|_| {
            script.event(Event::Message(20 + epoch, FromWorker { job: 1, body: body.clone(), ..FromWorker::default() }))
        });
        assert_eq!(script.cluster.status().store_epoch, epoch + 1);
    }
    assert!(script.ended[&1].error.contains("a worker is giving wrong results"));
    script.event(Event::Joined(30, Hello { store_epoch: 2, ..Catalog::default().greeting("w".into(), 1) }));
    script.finish_opening(2, script.task_of(2), 7);
    let Job { warning, .. } = &script.ended[&2];
    assert!(script.ended[&2].state() == JobState::Done && warning.contains("began again"));
    assert!(warning.contains("on worker w0") && warning.contains("on worker w1"), "{warning}");
}

#[test]
fn a_full_audit_checks_a_split_frame_and_all_of_a_fail_soft_bound() {
    let mut script = Script::new();
    script.join(1, 1);
    script.submit_spec(1, JobSpec { position: "start".into(), depth: Some(2), audit: 1.0, ..JobSpec::default() });
    let (task, _) = script.task_of(1);
    let tested = script.nodes[&task].path.clone();
    let open = 30_001;
    let frame = Frame { moves: vec![0, 1], lower: vec![-900, -open], upper: vec![open; 2], kept: 1, nodes: Vec::new() };
    let body = Some(from_worker::Body::Split(Split { task, frames: vec![frame], ..Split::default() }));
    script.event(Event::Message(1, FromWorker { job: 1, body, ..FromWorker::default() }));
    script.join(2, 1);

    let (&task, audit) = script.nodes.last_key_value().unwrap();
    assert_eq!((audit.isolated, &audit.path, audit.alpha, audit.beta), (true, &[tested, vec![0]].concat(), -901, -900));
    let body = Some(from_worker::Body::Finished(Finished { task, lower: -open, upper: -901, ..Finished::default() }));
    script.event(Event::Message(2, FromWorker { job: 1, body, ..FromWorker::default() }));
    assert!(script.ended[&1].error.contains("AUDIT FAILED") && script.ended[&1].evaluation.is_none());
}

#[test]
fn jobs_that_need_few_workers_begin_on_different_ones() {
    let mut script = Script::new();
    (1..=192).for_each(|worker| script.join(worker, 1));
    (1..=3).for_each(|job| script.submit(job, 20, 10));
    let mut thirds = [1, 2, 3].map(|job| (script.task_of(job).1 - 1) / 64);
    thirds.sort_unstable();
    assert_eq!(thirds, [0, 1, 2]);
}

#[test]
fn analyses_fill_every_thread_and_under_latency_one_more_waits_for_each() {
    for (delay_us, each) in [(0, 24), (10_000, 48)] {
        let mut script = Script::new();
        (1..=2).for_each(|worker| script.join(worker, 24));
        (1..=200).for_each(|job| script.submit_analysis(job, delay_us));
        assert_eq!([1, 2].map(|worker| script.tasks_at(worker)), [each; 2]);
        assert_eq!(script.opened, script.tasks.values().copied().collect());
    }
}

#[test]
fn an_analysis_that_waits_moves_to_an_idle_worker() {
    let mut script = Script::new();
    script.join(1, 1);
    (1..=2).for_each(|job| script.submit_analysis(job, 10_000));
    assert_eq!(script.tasks_at(1), 2);
    script.join(2, 1);
    assert_eq!([1, 2].map(|job| script.task_of(job).1), [1, 2]);
    assert!(script.opened.contains(&(2, 2)));
}

#[test]
fn analyses_that_wait_do_not_keep_another_job_from_the_workers() {
    let mut script = Script::new();
    script.join(1, 1);
    (1..=10).for_each(|job| script.submit_analysis(job, 10_000));
    script.submit(11, 20, 0);
    (1..=2).for_each(|job| script.event(Event::Cancel(job)));
    assert_eq!(script.tasks_at(1), 1);
    (3..=10).for_each(|job| script.event(Event::Cancel(job)));
    assert_eq!(script.task_of(11).1, 1);
}

#[test]
fn a_resumed_solve_orders_its_moves_as_it_had_learned_to() {
    let spec = JobSpec { position: "clobber:4x7".into(), ..JobSpec::default() };
    let mut script = Script::new();
    script.join(1, 1);
    script.submit_spec(1, spec.clone());
    assert!(!script.pools_weights);
    script.pass(Duration::from_secs(6), |_| true);
    script.event(Event::Left(1));
    script.join(2, 1);
    assert!(script.pools_weights);

    let weights = vec![7 << 16 | 100, 9 << 16 | 40];
    let body = Some(from_worker::Body::Entries(Entries { weights: weights.clone(), ..Entries::default() }));
    script.event(Event::Message(2, FromWorker { job: 1, body, ..FromWorker::default() }));
    script.pass(Duration::from_secs(5), |_| true);

    let mut restarted = Script::new();
    let job = Job::queued("1".into(), spec.clone(), &*spec.load().unwrap());
    restarted.event(Event::Submit(1, Box::new(Submission { job, checkpoint: script.checkpoint })));
    restarted.join(1, 1);
    assert_eq!(restarted.weights, weights);
}
