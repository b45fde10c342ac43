use plygrid_game::{Depth, MoveIndex};
use plygrid_proto::to_worker::Body;
use plygrid_proto::{Node, SplitRequest, task};
use plygrid_search::{Answer, Child, Depths, Describe, Horizon, Host, SearchError, Searcher, Table, Tally, Tree, Work};

use super::*;
use crate::{Port, Runner, Signals};

/// A game whose search panics, and which knows one position.
struct Faulty;

impl Games for Faulty {
    fn load(&self, spec: &JobSpec) -> Result<Arc<dyn Problem>, plygrid_search::SetupError> {
        if spec.position == "known" {
            Ok(Arc::new(Faulty))
        } else {
            Err(plygrid_search::SetupError::new("position", "unknown game"))
        }
    }

    fn evaluators(&self) -> String {
        String::new()
    }
}

impl Problem for Faulty {
    fn identity(&self) -> String {
        "faulty-1".into()
    }

    fn position(&self) -> String {
        "known".into()
    }

    fn description(&self) -> Option<&dyn Describe> {
        None
    }

    fn work(self: Arc<Self>) -> Work {
        Work::Deepen(self)
    }
}

impl Depths for Faulty {
    fn may_be_drawn(&self, _: Depth) -> bool {
        false
    }

    fn is_selective(&self) -> bool {
        false
    }
}

impl Tree for Faulty {
    fn children(&self, _: &[MoveIndex], _: Depth, _: Horizon) -> Result<Vec<Child>, SearchError> {
        unreachable!("a worker does not split the tree")
    }

    fn searcher(self: Arc<Self>, _: Arc<Table>) -> Box<dyn Searcher> {
        Box::new(Faulty)
    }
}

impl Searcher for Faulty {
    fn run(&mut self, task: &plygrid_search::Task, _: &mut dyn Host) -> Result<Answer, SearchError> {
        panic!("no rule for depth {}", task.depth)
    }
}

impl Port for Vec<FromWorker> {
    fn check_in(&mut self, _: Tally) -> Signals {
        Signals::default()
    }

    fn wait(&mut self) -> Signals {
        Signals::default()
    }

    fn send(&mut self, messages: Vec<FromWorker>) {
        self.extend(messages);
    }

    fn now(&self) -> Duration {
        Duration::ZERO
    }
}

fn handle(control: &mut Control, event: Event) -> Vec<Action> {
    let mut outbox = Vec::new();
    control.handle(Duration::ZERO, event, &mut outbox);
    outbox
}

fn says(control: &mut Control, event: Event) -> String {
    let word = |action| match action {
        Action::Start(thread, Assignment { task, split_request, .. }) => {
            format!("{thread} starts {}{}", task.id, split_request.map_or("", |_| " to split"))
        }
        Action::Signal(thread, signal) => format!("{thread} {signal:?}"),
    };
    Vec::from_iter(handle(control, event).into_iter().map(word)).join(", ")
}

fn message(job: u64, body: Body) -> Event {
    Event::Message(ToWorker { job, body: Some(body) })
}

fn open(job: u64, position: &str, identity: &str) -> Event {
    let spec = Some(JobSpec { position: position.into(), ..JobSpec::default() });
    message(job, Body::Open(Open { spec, identity: identity.into() }))
}

fn task(job: u64, id: u64) -> Event {
    let goal = Some(task::Goal::Node(Node { depth: 3, beta: 1, ..Node::default() }));
    message(job, Body::Task(Task { id, goal, ..Task::default() }))
}

fn with_two_jobs(threads: usize) -> Control {
    let mut control = Control::new(threads, Arc::new(Faulty));
    (1..=2).for_each(|job| assert_eq!(says(&mut control, open(job, "known", "faulty-1")), ""));
    control
}

#[test]
fn tasks_run_once_in_order_of_arrival_whatever_their_ids() {
    let mut control = with_two_jobs(2);
    let arrivals = [task(1, 9), task(1, 9), task(2, 4), task(1, 7), task(2, 5), task(1, 7), task(3, 8)];
    assert_eq!(arrivals.map(|event| says(&mut control, event)), ["0 starts 9", "", "1 starts 4", "", "", "", ""]);
    assert_eq!(
        [1, 0, 0, 1].map(|thread| says(&mut control, Event::Free(thread))),
        ["1 starts 7", "0 starts 5", "", ""]
    );
    assert!(control.is_idle());
}

#[test]
fn a_word_reaches_its_task_whether_it_runs_or_waits() {
    let mut control = with_two_jobs(1);
    (1..=3).for_each(|id| drop(handle(&mut control, task(1, id))));
    let split = |task| message(1, Body::SplitRequest(SplitRequest { task, grain: 50 }));
    let events = [split(1), split(3), message(1, Body::Cancel(2)), message(1, Body::Cancel(1)), Event::Free(0)];
    assert_eq!(events.map(|event| says(&mut control, event)), ["0 Split(50)", "", "", "0 Stop", "0 starts 3 to split"]);
}

#[test]
fn closing_stops_one_job_and_a_lost_link_stops_all() {
    let mut control = with_two_jobs(2);
    for (job, id) in [(1, 1), (2, 2), (1, 3), (2, 4), (2, 5)] {
        handle(&mut control, task(job, id));
    }
    let close = message(1, Body::Close(Default::default()));
    let events = [close, Event::Free(0), Event::Disconnected, Event::Free(0), task(2, 6)];
    assert_eq!(events.map(|event| says(&mut control, event)), ["0 Stop", "0 starts 4", "0 Stop, 1 Stop", "", ""]);
}

#[test]
fn a_panic_or_a_job_that_does_not_load_fails_the_task_and_not_the_thread() {
    let mut control = with_two_jobs(1);
    handle(&mut control, open(3, "other", "faulty-1"));
    handle(&mut control, open(4, "known", "faulty-2"));
    let mut runner = Runner::new(Arc::new(Replica::open(1 << 16, None).unwrap()));
    let panicked = "the search panicked: no rule for depth 3";
    let differs = "the worker has \"faulty-1\" where the coordinator has \"faulty-2\"";
    for (id, (job, cause)) in (1..).zip([(1, panicked), (3, "unknown game"), (4, differs), (1, panicked)]) {
        let Some(Action::Start(thread, assignment)) = handle(&mut control, task(job, id)).pop() else { panic!() };
        let mut sent = Vec::new();
        runner.run(assignment, &mut sent);
        let Some(from_worker::Body::Failed(failed)) = sent.pop().unwrap().body else { panic!("{cause}") };
        assert_eq!((failed.task, &*failed.reason), (id, cause));
        handle(&mut control, Event::Free(thread));
    }
}

fn team_task(id: u64, team_weight: f32) -> Event {
    message(1, Body::Task(Task { id, team_weight, ..Task::default() }))
}

/// Starts the threads, lets every new leader call for mates, and frees every thread that is stopped. Returns each
/// thread's task.
fn settle(control: &mut Control, event: Event) -> Vec<u64> {
    let mut actions = handle(control, event);
    while let Some(action) = actions.pop() {
        match action {
            Action::Start(_, Assignment { role: Role::Leader(team), .. }) => {
                team.set_wants_mates(true);
                control.assign_threads(Duration::ZERO, &mut actions);
            }
            Action::Signal(thread, Signal::Stop) => control.handle(Duration::ZERO, Event::Free(thread), &mut actions),
            _ => {}
        }
    }
    let mut tasks = Vec::from_iter(control.threads.iter().flatten().map(|duty| duty.task));
    tasks.sort_unstable();
    tasks
}

#[test]
fn spare_threads_join_teams_by_weight_and_give_way_to_tasks() {
    let mut control = with_two_jobs(8);
    assert_eq!(settle(&mut control, team_task(1, 0.9)), [1; 8]);
    assert_eq!(settle(&mut control, team_task(2, 0.3)), [1, 1, 1, 1, 1, 1, 2, 2]);
    assert_eq!(settle(&mut control, task(2, 3)), [1, 1, 1, 1, 1, 2, 2, 3]);
    // Thread 0 leads the first task.
    assert_eq!(settle(&mut control, Event::Free(0)), [2, 2, 2, 2, 2, 2, 2, 3]);
    assert_eq!(settle(&mut control, message(1, Body::Cancel(2))), [3]);
}

#[test]
fn only_a_leader_is_asked_to_split() {
    let mut control = with_two_jobs(3);
    assert_eq!(settle(&mut control, team_task(1, 1.0)), [1; 3]);
    assert_eq!(says(&mut control, message(1, Body::SplitRequest(SplitRequest { task: 1, grain: 50 }))), "0 Split(50)");
}

#[test]
fn a_restarted_coordinator_may_use_the_id_of_a_task_that_is_still_stopping() {
    let mut control = with_two_jobs(2);
    let events = [team_task(6, 1.0), Event::Disconnected, open(2, "known", "faulty-1"), task(2, 6), Event::Free(0)];
    assert_eq!(events.map(|event| says(&mut control, event)), ["0 starts 6", "0 Stop", "", "1 starts 6", ""]);
}
