//! Selective search against the exact one, on one thread and in simulated clusters.

use std::ops::ControlFlow;
use std::sync::Arc;

use plygrid_jobs::Load;
use plygrid_lab::positions;
use plygrid_lab::sim::{Machines, simulate};
use plygrid_proto::{Evaluation, Job, JobSpec, JobState, Latency, Outcome, Scheduler, StoreMode};
use plygrid_run::{Interrupt, solve_sequentially};
use plygrid_search::Table;

fn alone(spec: &JobSpec) -> Job {
    solve_sequentially(spec, Arc::new(Table::new(4 << 20).unwrap()), |_| ControlFlow::Continue(())).unwrap()
}

/// A different cluster for each seed.
fn together(spec: &JobSpec, seed: usize) -> Job {
    let spec = JobSpec {
        store: [StoreMode::Replicated, StoreMode::Blocking, StoreMode::Replicated, StoreMode::Off][seed % 4].into(),
        latency: Some(Latency { delay_us: 30, jitter_us: 20, on: 0 }),
        blocking_depth: 4,
        ..spec.clone()
    };
    let machines = Machines { seed: 1, ..Machines::new(2 + seed % 5, 1 << 18) };
    simulate(&spec, &machines, &Interrupt::default()).unwrap().job
}

/// Checks that the job finished with a legal line.
fn found(job: Job) -> Evaluation {
    assert_eq!(job.state(), JobState::Done, "{job:?}");
    let (spec, found) = (job.spec.unwrap(), job.evaluation.unwrap());
    assert!(!found.pv.is_empty(), "{spec:?}");
    JobSpec { moves: found.pv.join(" "), ..spec }.load().unwrap();
    found
}

fn middle_games(count: usize, depth: u32) -> impl Iterator<Item = JobSpec> {
    let start = JobSpec { position: "start".into(), eval: "placement".into(), exact: true, ..JobSpec::default() };
    let positions = positions::random(count, 3, &start).unwrap().into_iter();
    positions.map(move |position| JobSpec { position, depth: Some(depth), ..JobSpec::default() })
}

#[test]
fn without_its_techniques_it_is_minimax() {
    for (seed, spec) in middle_games(12, 6).enumerate() {
        let exact = found(alone(&JobSpec { exact: true, ..spec.clone() }));
        let plain = JobSpec { without: "reductions, ProbCut,extensions,futility".into(), ..spec };
        let (one, many) = (found(alone(&plain)), found(together(&plain, seed)));
        assert!(one.selective && many.selective && !exact.selective);
        assert_eq!(one.score, exact.score, "{plain:?}");
        assert_eq!(many.score, exact.score, "{plain:?}");
    }
}

#[test]
fn a_depth_is_as_much_work_on_a_cluster_as_on_one_thread() {
    let nodes = |job: &Job| job.statistics.as_ref().unwrap().nodes;
    let (mut distance, mut sequential, mut shared) = (0, 0, 0);
    for (seed, spec) in middle_games(24, 11).enumerate() {
        let (one, many) = (alone(&spec), together(&spec, seed));
        sequential += nodes(&one);
        shared += nodes(&many);
        let (one, many) = (found(one), found(many));
        assert_eq!((many.depth, many.result()), (11, Outcome::Unknown));
        distance += (one.score - many.score).abs().min(100);
    }
    assert!(shared >= sequential, "{shared} nodes against {sequential}");
    assert!(distance < 24 * 12, "the scores differ by {distance} in all");
}

#[test]
fn a_scheduler_or_a_grain_changes_nothing_and_the_job_says_so() {
    let spec = middle_games(1, 8).next().unwrap();
    let plain = together(&spec, 0);
    assert_eq!(plain.warning, "");
    for flagged in [JobSpec { scheduler: Scheduler::Static.into(), ..spec.clone() }, JobSpec { grain: 40, ..spec }] {
        let job = together(&flagged, 0);
        assert!(job.warning.contains("no effect on a selective search"), "{job:?}");
        assert_eq!(job.evaluation, plain.evaluation);
    }
}

#[test]
fn a_short_win_is_proved_by_an_exact_search() {
    // From the reference table of tactics: each is won in just so many plies.
    let wins = [("W:W31,33,37:B19,26", 3), ("B:W24,27,31:BK9,10,22", 5), ("W:W22,28,K35:B16,19,24", 5)];
    for (seed, (position, plies)) in wins.into_iter().enumerate() {
        let spec = JobSpec { position: position.into(), depth: Some(12), ..JobSpec::default() };
        for proved in [found(alone(&spec)), found(together(&spec, seed))] {
            assert_eq!((proved.result(), proved.plies, proved.selective), (Outcome::Win, Some(plies), false));
        }
    }
}

#[test]
fn a_long_win_is_not_called_proved() {
    // The reference table of endings has this as a win in 17 plies.
    let spec = JobSpec { position: "B:W47:B20".into(), depth: Some(24), ..JobSpec::default() };
    for guess in [found(alone(&spec)), found(together(&spec, 0))] {
        assert!(guess.score > 29_000 && guess.selective, "{guess:?}");
        assert_eq!((guess.result(), guess.plies), (Outcome::Unknown, None));
    }
}
