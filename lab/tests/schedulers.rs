//! What makes each classic scheduler itself, as its trace shows it, on synthetic trees.

use plygrid_jobs::Load;
use plygrid_lab::Interrupt;
use plygrid_lab::sim::{Machines, Profile, simulate};
use plygrid_proto::traced_task::Ending;
use plygrid_proto::{Job, JobSpec, Latency, TracedTask};
use plygrid_search::Method;

const ALL: [&str; 6] = ["adaptive", "static", "pvsplit", "ybwc", "aphid", "lazy"];

fn run(position: &str, depth: u32, scheduler: &str, workers: usize) -> Job {
    let latency = Some(Latency { delay_us: 20, jitter_us: 10, on: 0 });
    let spec = JobSpec {
        position: position.into(),
        depth: Some(depth),
        grain: 40,
        trace: true,
        latency,
        ..JobSpec::default()
    };
    let profile = Profile { node_ns: 2000.0, ..Profile::default() };
    let machines = Machines { profile, seed: 1, ..Machines::new(workers, 1 << 20) };
    simulate(&spec.with_scheduler(scheduler), &machines, &Interrupt::default()).unwrap().job
}

/// The tasks of the last iteration.
fn trace(scheduler: &str) -> Vec<TracedTask> {
    let trace = run("synthetic:branching=6,ordering=0.8", 10, scheduler, 8).statistics.unwrap().trace;
    trace.into_iter().filter(|task| task.depth as usize + task.path.len() == 10).collect()
}

/// Every two tasks that ran at once.
fn overlapping(trace: &[TracedTask]) -> impl Iterator<Item = (&TracedTask, &TracedTask)> {
    let later = move |(place, one): (usize, _)| trace[place + 1..].iter().map(move |other| (one, other));
    trace
        .iter()
        .enumerate()
        .flat_map(later)
        .filter(|(one, other): &(&TracedTask, _)| other.start_seconds < one.end_seconds)
}

fn parent(task: &TracedTask) -> &[u32] {
    &task.path[..task.path.len().saturating_sub(1)]
}

#[test]
fn every_scheduler_gives_the_value_of_plain_minimax() {
    let mut random = fastrand::Rng::with_seed(5);
    for seed in 0..24 {
        let (ordering, transpositions, height) = (random.f64(), random.f64(), random.u8(5..12));
        let position = format!(
            "synthetic:branching=4,ordering={ordering},transpositions={transpositions},height={height},seed={seed}"
        );
        let problem = JobSpec { position: position.clone(), ..JobSpec::default() }.load().unwrap();
        let expected = problem.census(8, Method::Minimax).unwrap().score;
        for scheduler in ALL {
            let found = run(&position, 8, scheduler, random.usize(1..=6)).evaluation.unwrap();
            assert_eq!((found.score, found.pv.len()), (expected, height.min(8).into()), "{scheduler} on {position}");
        }
    }
}

#[test]
fn pvsplit_shares_out_only_brothers_on_one_line() {
    let trace = trace("pvsplit");
    assert!(overlapping(&trace).count() > 10 && trace.iter().all(|task| task.splits == 0));
    assert!(
        overlapping(&trace)
            .all(|(one, other)| parent(other).starts_with(parent(one)) || parent(one).starts_with(parent(other)))
    );
    assert!(trace[0].beta > trace[0].alpha + 1 && trace[1].start_seconds >= trace[0].end_seconds);
}

#[test]
fn ybwc_waits_for_the_eldest_and_splits_off_the_line_too() {
    let trace = trace("ybwc");
    assert!(trace[1].start_seconds >= trace[0].end_seconds && trace.iter().any(|task| task.splits > 0));
    assert!(
        overlapping(&trace)
            .any(|(one, other)| one.path.len() > 1 && other.path.len() > 1 && one.path[0] != other.path[0])
    );
}

#[test]
fn aphid_waits_for_no_eldest_brother() {
    let trace = trace("aphid");
    assert!(trace[1..8].iter().all(|task| task.start_seconds < trace[0].end_seconds));
    assert!(trace.iter().all(|task| task.splits == 0 && !task.path.is_empty()));
}

#[test]
fn lazy_gives_every_thread_the_root_and_takes_the_first_answer() {
    let trace = trace("lazy");
    let finished = trace.iter().filter(|task| task.ending() == Ending::Finished).count();
    assert!(trace.iter().all(|task| task.path.is_empty()) && trace.len() == 8 * finished);
}

#[test]
fn the_critical_path_lies_between_the_longest_task_and_both_the_job_and_its_work() {
    for scheduler in ALL {
        let figures = run("synthetic:branching=6", 10, scheduler, 2).statistics.unwrap();
        let finished = figures.trace.iter().filter(|task| task.ending() == Ending::Finished);
        let longest = finished.map(|task| task.end_seconds - task.start_seconds).fold(0.0, f64::max);
        let work: f64 = figures.workers.iter().map(|share| share.busy_seconds).sum();
        // A traced task's time includes its messages.
        assert!((0.9 * longest..=figures.seconds.min(work)).contains(&figures.critical_path_seconds), "{scheduler}");
        assert_eq!(figures.trace.len() as u64, figures.tasks);
    }
}
