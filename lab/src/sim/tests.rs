//! Workers of several threads, and the links between workers.

use std::ops::ControlFlow;
use std::sync::Arc;

use plygrid_proto::{Latency, Statistics};
use plygrid_run::solve_sequentially;
use plygrid_search::Table;

use super::*;

fn spec(position: &str, depth: u32) -> JobSpec {
    let (position, eval) = (position.into(), "placement".into());
    let latency = Some(Latency { delay_us: 100, ..Latency::default() });
    JobSpec { position, eval, exact: true, depth: Some(depth), latency, ..JobSpec::default() }
}

fn machines(workers: usize) -> Machines {
    Machines::new(workers, 4 << 20)
}

fn run(spec: &JobSpec, machines: &Machines, threads: usize) -> Job {
    simulate(spec, &Machines { threads: vec![threads], ..machines.clone() }, &Interrupt::default()).unwrap().job
}

fn statistics(spec: &JobSpec, machines: &Machines, threads: usize) -> Statistics {
    run(spec, machines, threads).statistics.unwrap()
}

#[test]
fn teams_find_the_sequential_value_and_a_whole_line() {
    let mut random = fastrand::Rng::with_seed(1);
    let others = [
        ("B:W26,31,33,35,39,40,44,45,47:B2,6,8,12,14,15,19,23,24", 10),
        ("W:W25,27,28,30,32,33,34,35,37,38:B12,13,14,16,18,19,21,23,24,26", 15),
        ("W:WK47,36,40:BK3,15", 8),
        ("draughts:start", 10),
    ];
    for (position, depth) in others.into_iter().cycle().take(24) {
        let spec = JobSpec { grain: 1 << random.u32(6..12), ..spec(position, depth + random.u32(..2)) };
        let machines = Machines { table_bytes: 1 << random.u32(13..22), ..machines(random.usize(1..=3)) };
        let table = Arc::new(Table::new(4 << 20).unwrap());
        let expected = solve_sequentially(&spec, table, |_| ControlFlow::Continue(())).unwrap().evaluation.unwrap();
        let found = run(&spec, &machines, random.usize(2..=12)).evaluation.unwrap();
        assert_eq!(found.score, expected.score, "{spec:?}");
        assert!(found.pv.len() >= spec.depth() as usize || found.score.abs() > 20_000 || found.score == 0, "{found:?}");
    }
}

#[test]
fn more_threads_speed_a_host_up_and_give_the_coordinator_no_more_to_do() {
    let [few, many] = [4, 16].map(|threads| statistics(&spec("draughts:start", 14), &machines(2), threads));
    assert!(many.seconds < few.seconds / 1.5, "{} {}", many.seconds, few.seconds);
    assert!(many.messages < few.messages, "{} {}", many.messages, few.messages);
}

#[test]
fn entries_take_the_links_if_there_are_any_and_they_are_sooner() {
    let received = |packet_ns, threads| {
        let machines = Machines { profile: Profile { packet_ns, ..Profile::default() }, ..machines(5) };
        let store = statistics(&spec("draughts:start", 13), &machines, threads).store.unwrap();
        store.direct as f64 / store.shared as f64
    };
    let packet_ns = Profile::default().packet_ns;
    assert_eq!([received(None, 4), received(packet_ns, 1)], [0.0, 0.0]);
    // Each reaches the four others, unless the job ends first.
    let linked = received(packet_ns, 4);
    assert!((2.0..=4.0).contains(&linked), "{linked}");
}

#[test]
fn a_small_job_leaves_most_of_a_large_cluster_alone() {
    let tiny = |workers| Machines { table_bytes: 1 << 19, ..machines(workers) };
    let [small, large] = [64, 500].map(|workers| statistics(&spec("draughts:start", 12), &tiny(workers), 1));
    assert!(large.workers.len() <= 64 && large.seconds < 1.2 * small.seconds, "{} {}", large.seconds, small.seconds);
}

fn timed(position: &str, millis: u64) -> JobSpec {
    JobSpec { exact: false, depth: None, time_us: Some(1000 * millis), ..spec(position, 0) }
}

#[test]
fn a_timed_search_keeps_every_worker_busy_with_few_tasks() {
    let Statistics { workers, tasks, seconds, .. } = statistics(&timed("draughts:start", 20), &machines(12), 1);
    assert!(workers.iter().all(|worker| worker.busy_seconds > 0.6 * seconds), "{workers:?}");
    assert!(workers.len() == 12 && tasks == 12, "{tasks}");
}

#[test]
fn a_host_is_one_voter_that_uses_all_its_threads() {
    let [alone, hosts] = [1, 4].map(|threads| statistics(&timed("draughts:start", 10), &machines(3), threads));
    assert!(hosts.workers.iter().all(|worker| worker.tasks == 1) && hosts.workers.len() == 3, "{hosts:?}");
    assert!(hosts.nodes > 2 * alone.nodes, "{} {}", hosts.nodes, alone.nodes);
}

#[test]
fn a_panel_finds_a_win_and_has_it_proved() {
    // The second has one move, which ends the game.
    for (position, workers, threads) in [("W:W28,33:B18", 5, 1), ("W:W28:B23", 7, 2), ("W:W27,28,29:B3", 1, 3)] {
        let found = run(&timed(position, 500), &machines(workers), threads).evaluation.unwrap();
        let table = Arc::new(Table::new(4 << 20).unwrap());
        let expected = solve_sequentially(&spec(position, found.depth.min(20)), table, |_| ControlFlow::Continue(()));
        assert!(!found.selective && found.score > 20_000, "{position}: {found:?}");
        assert_eq!(found.score, expected.unwrap().evaluation.unwrap().score, "{position}");
    }
}
