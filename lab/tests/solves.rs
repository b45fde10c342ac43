//! Combinatorial games, cut into very small tasks, against the sequential solver.

use std::ops::ControlFlow;
use std::sync::Arc;

use plygrid_lab::sim::{Machines, Profile, simulate};
use plygrid_proto::{JobSpec, Latency, Solution, StoreMode};
use plygrid_run::{Interrupt, solve_sequentially};
use plygrid_search::Table;

const GAMES: [(&str, bool); 15] = [
    ("domineering:6x6", false),
    ("domineering:2x13", false),
    ("clobber:4x4", false),
    ("clobber:1x22", false),
    ("clobber:3x4", true),
    ("cram:4x5", false),
    ("cram:3x5 + cram:2x8 + nim:1", false),
    ("cram:3x5 + clobber:2x5", false),
    ("cram:4x4", true),
    ("nogo:3x4", false),
    ("col:3x7", false),
    ("hex:3x4", false),
    ("snort:cycle(11) + toads:XXX...OOO", false),
    ("flume:3x3", false),
    ("fish:1121|3112;place=1", false),
];

const SCHEDULERS: [&str; 10] =
    ["adaptive", "adaptive", "adaptive", "adaptive", "static", "adaptive", "pvsplit", "ybwc", "aphid", "lazy"];

fn alone(spec: &JobSpec) -> Solution {
    let job = solve_sequentially(spec, Arc::new(Table::new(1 << 22).unwrap()), |_| ControlFlow::Continue(()));
    job.unwrap().evaluation.unwrap().solution.unwrap()
}

#[test]
fn any_split_gives_the_sequential_result_and_a_move_that_attains_it() {
    let mut tasks = 0;
    for (position, misere) in GAMES {
        let spec = JobSpec { position: position.into(), misere, ..JobSpec::default() };
        let expected = alone(&JobSpec { all_moves: true, ..spec.clone() });
        for (seed, scheduler) in (0..).zip(SCHEDULERS) {
            let spec = JobSpec {
                store: [StoreMode::Replicated, StoreMode::Off, StoreMode::Blocking][seed as usize % 3].into(),
                latency: Some(Latency { delay_us: 10, jitter_us: 5, on: 0 }),
                grain: 4 << (seed % 6),
                audit: if seed == 5 { 0.2 } else { 0.0 },
                ..spec.clone().with_scheduler(scheduler)
            };
            let profile = Profile { node_ns: 2000.0, ..Profile::default() };
            let machines = Machines {
                profile,
                seed,
                threads: vec![1 + seed as usize % 4],
                ..Machines::new(2 + seed as usize, 1 << 20)
            };
            let job = simulate(&spec, &machines, &Interrupt::default()).unwrap().job;
            assert_eq!(job.error, "", "{spec:?}");
            let found = job.evaluation.unwrap().solution.unwrap();
            assert_eq!(
                (found.is_whole, &found.outcome, found.nim_value),
                (true, &expected.outcome, expected.nim_value),
                "{spec:?}"
            );
            for (found, expected) in found.prospects.iter().zip(&expected.prospects) {
                assert_eq!((found.score, found.moves.len()), (expected.score, expected.moves.len().min(1)), "{spec:?}");
                assert!(found.moves.iter().all(|name| expected.moves.contains(name)), "{spec:?}");
            }
            tasks += job.statistics.unwrap().tasks;
        }
    }
    assert!(tasks > 1000, "only {tasks} tasks");
}
