//! The schedulers and the fault handling, under the virtual clock.

use plygrid_jobs::Load;
use plygrid_lab::sim::{Injected, Machines, Profile, Simulated, Violation, run_with_faults, simulate};
use plygrid_lab::speedup::Sweep;
use plygrid_lab::{Interrupt, positions};
use plygrid_proto::{Cause, JobSpec, Latency, Scheduler, Statistics, StoreMode};
use plygrid_search::Method;

fn spec(depth: u32) -> JobSpec {
    let (position, eval) = ("draughts:start".into(), "placement".into());
    JobSpec { position, eval, exact: true, depth: Some(depth), ..JobSpec::default() }
}

fn run(spec: &JobSpec, workers: usize) -> Simulated {
    let machines = Machines { seed: 3, ..Machines::new(workers, 2 << 20) };
    simulate(spec, &machines, &Interrupt::default()).unwrap()
}

fn statistics(spec: &JobSpec, workers: usize) -> Statistics {
    run(spec, workers).job.statistics.unwrap()
}

#[test]
fn static_cuts_about_branching_factor_times_workers_tasks() {
    let census = spec(0).load().unwrap().census(3, Method::Minimax).unwrap();
    let branching = census.moves as f64 / census.interior as f64;
    for workers in [2, 4, 16] {
        let frontier = statistics(&JobSpec { scheduler: Scheduler::Static.into(), ..spec(10) }, workers).frontier;
        let ratio = frontier as f64 / (branching * workers as f64);
        assert!(
            (0.7..1.5).contains(&ratio),
            "{frontier} tasks for {workers} workers and a branching factor of {branching}"
        );
    }
}

#[test]
fn a_run_repeats_bit_for_bit() {
    let spec = JobSpec { latency: Some(Latency { delay_us: 100, jitter_us: 50, on: 0 }), timeline: true, ..spec(12) };
    assert_eq!(run(&spec, 8).job, run(&spec, 8).job);
}

#[test]
fn workers_speed_a_search_up_and_latency_slows_it_down() {
    let delayed = |delay_us| JobSpec { latency: Some(Latency { delay_us, jitter_us: 0, on: 0 }), ..spec(14) };
    let [one, eight, far] =
        [(0, 1), (0, 8), (5000, 8)].map(|(delay, workers)| statistics(&delayed(delay), workers).seconds);
    assert!(eight < one / 2.0 && far > 1.5 * eight, "{one} {eight} {far}");
}

/// The headline figure's own method, at a depth that a test can afford. The virtual clock makes it repeatable.
#[test]
fn exact_speedup_over_the_sequential_search_keeps_its_level() {
    // Fixed costs keep it a test of the scheduler, whatever the latest calibration.
    let profile = Profile { crowding: 1.0, ..Profile::read("tests/golden/profile-2.json".as_ref()).unwrap() };
    let sweep =
        Sweep { profile, workers: vec![2, 8], ..Sweep::simulated(positions::random(4, 9, &spec(0)).unwrap(), 13) };
    let folder = tempfile::tempdir().unwrap();
    let summary = sweep.run(folder.path(), false, &Interrupt::default(), |_| ()).unwrap();
    let speedup = |workers| summary.runs.iter().find(|run| run.workers == workers).unwrap().speedup;
    assert!((1.2..2.0).contains(&speedup(2)) && (3.2..8.0).contains(&speedup(8)), "{} {}", speedup(2), speedup(8));
}

#[test]
fn only_the_sharing_modes_have_remote_hits() {
    let store =
        |mode: StoreMode| statistics(&JobSpec { store: mode.into(), blocking_depth: 5, ..spec(12) }, 4).store.unwrap();
    assert!(store(StoreMode::Replicated).remote_hits > 0 && store(StoreMode::Blocking).remote_hits > 0);
    assert_eq!((store(StoreMode::Off).remote_hits, store(StoreMode::Off).shared), (0, 0));
}

#[test]
fn two_hundred_seeds_of_faults_end_with_the_sequential_value() {
    let mut all = Injected::default();
    for seed in 1..=200 {
        all += run_with_faults(seed, false, &Interrupt::default())
            .unwrap_or_else(|error| panic!("{error}; to replay: plygrid lab faults --seed {seed} --seeds 1"));
    }
    let counts = serde_json::to_value(all).unwrap();
    assert!(counts.as_object().unwrap().values().all(|count| count.as_u64().unwrap() >= 10), "{all:?}");
}

#[test]
fn a_planted_wrong_result_is_caught() {
    let found = Vec::from_iter((1..=80).filter_map(|seed| run_with_faults(seed, true, &Interrupt::default()).err()));
    assert!(found.iter().any(|found| matches!(found, Violation::WrongValue { .. })), "{found:?}");
    let is_audited =
        |job: &plygrid_proto::Job| job.cause() == Cause::Contradiction && job.error.contains("AUDIT FAILED");
    assert!(found.iter().any(|found| matches!(found, Violation::JobFailed(job) if is_audited(job))), "{found:?}");
}
