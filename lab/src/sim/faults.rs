//! Breaks a simulated cluster at random, heals it, and demands the sequential value of every job.

use plygrid_proto::job_spec::Calculation;
use plygrid_proto::{
    Cause, Evaluation, Job, JobSpec, JobState, Latency, OctalRequest, Scheduler, StoreMode, ValueRequest,
};
use plygrid_run::{Interrupt, RunError};

use super::fault_plan::{Fault, FaultPlan, HEALS_AT, SECOND};
use super::world::{Delay, World};
use super::{Injected, Machines, Nanos, Profile};
use crate::{outcome, solve_alone};

/// Nodes are so slow that a search of a few milliseconds spans timeouts and checkpoints. The costs are fixed, so that a
/// seed means the same run after a new calibration.
const COSTS: Profile = Profile {
    format: 1,
    baseline_node_ns: 55.95,
    node_ns: 400_000.0,
    task_ns: 497.35,
    worker_write_ns: 18228.75,
    coordinator_write_ns: 19670.33,
    packet_ns: Some(4_000.0),
    message_ns: 364.88,
    byte_ns: 0.28,
    entry_ns: 24.0,
    event_ns: 976.06,
    step_ns: 13.01,
    relay_entry_ns: 13.01,
    relay_byte_ns: 0.24,
    hop_ns: 4800.29,
    coordinator_cores: 4,
    link_bits_per_second: 10e9,
    game: None,
    table_factors: Vec::new(),
    crowding: 1.0,
};

/// Men, races, tactics and endings in which the draw rules bite, each with the least depth used.
const POSITIONS: [(&str, u32); 6] = [
    ("W:W31-50:B1-20", 8),
    ("W:W25,27,28,30,32,33,34,35,37,38:B12,13,14,16,18,19,21,23,24,26", 13),
    ("B:W26,31,33,35,39,40,44,45,47:B2,6,8,12,14,15,19,23,24", 8),
    ("W:W16,24,33,39,42:B4,8,12,26,35", 9),
    ("W:WK47,36,40:BK3,15", 6),
    ("B:WK28,29:BK36", 8),
];

/// A quarter of the searches solve one of these instead.
const GAMES: [&str; 5] = ["clobber:3x6", "cram:3x8", "nogo:2x6", "domineering:7x7", "flume:3x4"];
const VALUES: [&str; 3] = ["nim:1,2", "domineering:2x3", "toads:XX..O"];

const CLASSIC_SCHEDULERS: [&str; 4] = ["pvsplit", "ybwc", "aphid", "lazy"];

/// What the cluster did wrong.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Violation {
    #[error("wrong value for {position}: {found:?}, where the sequential search has {expected:?}")]
    WrongValue { position: String, found: Box<Evaluation>, expected: Box<Evaluation> },
    #[error("the search of {} failed: {}", .0.position, .0.error)]
    JobFailed(Box<Job>),
    #[error("{0} tasks were reissued, though nothing failed")]
    Reissued(u64),
    #[error("results contradicted each other, though none was wrong")]
    FalseContradiction,
    #[error(transparent)]
    Run(#[from] RunError),
}

/// What a seed tests.
#[derive(Clone, Copy, PartialEq)]
enum Trial {
    /// Crashes, partitions and bad links.
    Faults,
    /// Only latency and jitter, under which no task may be lost.
    Calm,
    /// Faults and bad entries, which a full audit must never let through.
    BadEntries,
}

fn random_latency(random: &mut fastrand::Rng) -> Option<Latency> {
    let delay_us = [0, 1_000, 50_000][random.usize(..3)];
    Some(Latency { delay_us, jitter_us: delay_us / 2, on: random.i32(0..3) })
}

/// A search that is `shortened` by some plies, so that several cost no more than one.
fn random_search(random: &mut fastrand::Rng, shortened: u32) -> JobSpec {
    let (position, depth) = POSITIONS[random.usize(..POSITIONS.len())];
    let position = if random.usize(..4) == 0 { GAMES[random.usize(..GAMES.len())] } else { position };
    JobSpec {
        position: position.into(),
        depth: Some(depth + random.u32(..2) - shortened),
        eval: ["material", "placement", "structure"][random.usize(..3)].into(),
        scheduler: [Scheduler::Adaptive, Scheduler::Adaptive, Scheduler::Static][random.usize(..3)].into(),
        store: [StoreMode::Replicated, StoreMode::Replicated, StoreMode::Blocking, StoreMode::Off][random.usize(..4)]
            .into(),
        blocking_depth: 6,
        latency: random_latency(random),
        grain: 1 << random.u32(5..11),
        audit: [0.0, 0.0, 0.05][random.usize(..3)],
        exact: random.usize(..8) != 0,
        priority: [10, 10, 50][random.usize(..3)],
        ..JobSpec::default()
    }
}

/// A selective search with no depth limit, which `adaptive` leaves to a panel.
fn random_move(random: &mut fastrand::Rng) -> JobSpec {
    let (position, _) = POSITIONS[random.usize(..POSITIONS.len())];
    let (position, eval, nodes) = (position.into(), "placement".into(), Some(1 << random.u32(12..17)));
    JobSpec { position, eval, nodes, latency: random_latency(random), ..JobSpec::default() }
}

fn random_calculation(random: &mut fastrand::Rng) -> JobSpec {
    let (position, calculation) = match random.bool() {
        true => (VALUES[random.usize(..VALUES.len())], Calculation::Value(ValueRequest::default())),
        false => ("0.77", Calculation::Octal(OctalRequest { heaps: 200 })),
    };
    JobSpec {
        position: position.into(),
        calculation: Some(calculation),
        latency: random_latency(random),
        ..JobSpec::default()
    }
}

/// One long search, up to two short ones, and calculations that are submitted in one burst.
fn random_jobs(random: &mut fastrand::Rng, trial: Trial) -> Vec<(Nanos, JobSpec)> {
    let mut jobs = vec![(0, random_search(random, if trial == Trial::BadEntries { 2 } else { 0 }))];
    for _ in 0..random.usize(..=2) {
        jobs.push((random.u64(..10 * SECOND), random_search(random, 3)));
    }
    if trial == Trial::BadEntries {
        jobs.iter_mut().for_each(|(_, spec)| spec.audit = 1.0);
    }
    let burst = random.u64(..HEALS_AT / 2);
    jobs.extend((0..random.usize(..=6)).map(|_| (burst, random_calculation(random))));
    jobs
}

fn random_machines(random: &mut fastrand::Rng, seed: u64) -> Machines {
    let workers = random.usize(1..=6);
    let threads = (0..workers).map(|_| [1, 1, 2, 3, 6][random.usize(..5)]).collect();
    let dial_out_only = (0..workers).filter(|_| random.usize(..8) == 0).collect();
    Machines { threads, dial_out_only, profile: COSTS, seed, ..Machines::new(workers, 1 << random.u32(14..19)) }
}

fn check(spec: &JobSpec, job: Job, interrupt: &Interrupt) -> Result<(), Violation> {
    if job.state() == JobState::Failed {
        return Err(Violation::JobFailed(job.into()));
    }
    let (expected, _) = solve_alone(spec, 1 << 20, interrupt)?;
    let (found, _) = outcome(job, interrupt)?;
    let value = |found: &Evaluation| {
        let solved = found.solution.as_ref().map(|solution| (solution.outcome.clone(), solution.nim_value));
        (found.score, found.depth, found.result, solved, found.report.clone())
    };
    // Selective scores depend on the order of events, so only the depth and a move can be demanded of them.
    let is_selective = found.selective || expected.selective || spec.nodes.is_some();
    let has_finished = (found.depth == expected.depth || spec.nodes.is_some()) && !found.pv.is_empty();
    let is_right = if is_selective { has_finished } else { value(&found) == value(&expected) };
    if is_right {
        return Ok(());
    }
    Err(Violation::WrongValue { position: spec.position.clone(), found: found.into(), expected: expected.into() })
}

/// Runs the jobs and the faults that `seed` stands for. With `plant`, workers also return wrong results.
pub fn run_with_faults(seed: u64, plant: bool, interrupt: &Interrupt) -> Result<Injected, Violation> {
    let trial = match seed % 8 {
        0 if !plant => Trial::Calm,
        4 if !plant => Trial::BadEntries,
        _ => Trial::Faults,
    };
    let mut random = fastrand::Rng::with_seed(seed);
    let machines = random_machines(&mut random, seed);
    let mut jobs = random_jobs(&mut random, trial);
    // A third of the seeds, of every trial, give their long search a classic scheduler.
    if seed % 3 == 2 && !plant {
        jobs[0].1.policy = CLASSIC_SCHEDULERS[seed as usize / 8 % 4].into();
    }
    if seed % 2 == 1 {
        jobs.push((random.u64(..10 * SECOND), random_move(&mut random)));
    }
    let bad_entries = (random.u64(..SECOND), Fault::BadEntries { worker: random.usize(..machines.workers) });
    let mut plan =
        if trial == Trial::Calm { FaultPlan::calm() } else { FaultPlan::random(random, machines.workers, plant) };
    plan.faults.extend((trial == Trial::BadEntries).then_some(bad_entries));

    let mut world = World::new(&machines, Delay::Injected, plan)?;
    for (at, spec) in &jobs {
        world.submit(*at, spec)?;
    }
    world.run(|| interrupt.check())?;
    let totals = world.totals();
    if trial == Trial::Calm && totals.tasks_reissued > 0 {
        return Err(Violation::Reissued(totals.tasks_reissued));
    }
    if trial != Trial::BadEntries && !plant && totals.contradictions > 0 {
        return Err(Violation::FalseContradiction);
    }
    let (ended, injected) = world.into_jobs();
    for ((_, spec), job) in jobs.iter().zip(ended) {
        let is_caught = trial == Trial::BadEntries && job.cause() == Cause::Contradiction;
        if !is_caught {
            check(spec, job, interrupt)?;
        }
    }
    Ok(injected)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scoring_game_resumes_from_its_checkpoint() {
        let spec = JobSpec { position: "flume:3x7".into(), grain: 32, ..JobSpec::default() };
        let machines = Machines { profile: COSTS, ..Machines::new(2, 1 << 18) };
        for crashes_at in [5, 9] {
            let mut plan = FaultPlan::calm();
            plan.faults
                .push((crashes_at * SECOND, Fault::CoordinatorCrash { down_for: SECOND, loses_checkpoint: false }));
            let mut world = World::new(&machines, Delay::Injected, plan).unwrap();
            world.submit(0, &spec).unwrap();
            world.run(|| Ok(())).unwrap();
            assert_eq!(world.totals().contradictions, 0);
            let (mut jobs, injected) = world.into_jobs();
            assert_eq!(injected.resumptions, 1, "it had no checkpoint after {crashes_at} s");
            check(&spec, jobs.remove(0), &Interrupt::default()).unwrap();
        }
    }
}
