//! Breaks a simulated cluster at random, heals it, and demands the sequential value.

use std::collections::BTreeMap;
use std::ops::{AddAssign, ControlFlow};
use std::sync::Arc;

use plygrid_proto::{Entries, Evaluation, FromWorker, JobSpec, Latency, Scheduler, StoreMode, from_worker::Body};
use plygrid_search::Table;
use serde::Serialize;

use super::world::World;
use super::{Machines, Nanos, Profile};
use crate::{Interrupt, LabError, outcome, solve_sequentially};

pub(super) const SECOND: Nanos = 1_000_000_000;
/// Nodes are made this slow so that a search of a few milliseconds spans timeouts and checkpoints.
const NODE_NS: f64 = 400_000.0;
const HEALS_AT: Nanos = 40 * SECOND;
/// A healed cluster that has not finished by then is hung.
const GIVES_UP_AT: Nanos = 20_000 * SECOND;
/// The most that the weather holds a message back.
const LONGEST_DELAY: Nanos = 2 * SECOND;
/// One more lost worker could rightly fail the job as one that kills them.
const MOST_LOSSES: usize = 3;

/// Men, races, tactics and endings in which the draw rules bite, each with the least depth used.
const POSITIONS: [(&str, u32); 6] = [
    ("W:W31-50:B1-20", 8),
    ("W:W25,27,28,30,32,33,34,35,37,38:B12,13,14,16,18,19,21,23,24,26", 13),
    ("B:W26,31,33,35,39,40,44,45,47:B2,6,8,12,14,15,19,23,24", 8),
    ("W:W16,24,33,39,42:B4,8,12,26,35", 9),
    ("W:WK47,36,40:BK3,15", 6),
    ("B:WK28,29:BK36", 8),
];

/// Every fourth seed solves one of these instead.
const GAMES: [&str; 5] = ["clobber:3x6", "cram:4x6", "nogo:2x6", "domineering:7x7", "flume:3x4"];

#[derive(Clone, Copy)]
pub(super) enum Mishap {
    /// A silent crash is noticed only by its unanswered pings.
    Crash {
        worker: usize,
        down_for: Nanos,
        is_silent: bool,
    },
    Partition {
        worker: usize,
        lasts: Nanos,
    },
    Pace {
        worker: usize,
        slowdown: f64,
    },
    CoordinatorCrash {
        down_for: Nanos,
        loses_checkpoint: bool,
    },
}

/// The faults that struck before their jobs ended.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[allow(missing_docs)]
pub struct Injected {
    pub worker_crashes: u64,
    pub coordinator_crashes: u64,
    /// Coordinator crashes after which there was a checkpoint to resume from.
    pub resumptions: u64,
    pub partitions: u64,
    pub slowdowns: u64,
    pub lost: u64,
    pub duplicated: u64,
    pub reordered: u64,
    pub damaged: u64,
}

impl AddAssign for Injected {
    fn add_assign(&mut self, more: Injected) {
        self.worker_crashes += more.worker_crashes;
        self.coordinator_crashes += more.coordinator_crashes;
        self.resumptions += more.resumptions;
        self.partitions += more.partitions;
        self.slowdowns += more.slowdowns;
        self.lost += more.lost;
        self.duplicated += more.duplicated;
        self.reordered += more.reordered;
        self.damaged += more.damaged;
    }
}

/// What goes wrong in a run. By default nothing does.
pub(super) struct Weather {
    pub(super) mishaps: Vec<(Nanos, Mishap)>,
    pub(super) injected: Injected,
    random: fastrand::Rng,
    /// The chance of each kind of fault, for each write until the cluster heals.
    chance: f64,
    cut_until: BTreeMap<usize, Nanos>,
    gives_up_at: Nanos,
    /// A fault that the cluster is not built to survive, which the check must therefore catch.
    tells_lies: bool,
}

impl Default for Weather {
    fn default() -> Weather {
        let (mishaps, injected, cut_until) = Default::default();
        Weather {
            mishaps,
            injected,
            random: fastrand::Rng::with_seed(0),
            chance: 0.0,
            cut_until,
            gives_up_at: Nanos::MAX,
            tells_lies: false,
        }
    }
}

impl Weather {
    fn random(mut random: fastrand::Rng, workers: usize, tells_lies: bool) -> Weather {
        let (mut mishaps, mut losses) = (Vec::new(), 0);
        for _ in 0..random.usize(1..=7) {
            let (at, worker, lasts) =
                (random.u64(1..HEALS_AT / 2), random.usize(..workers), random.u64(SECOND..HEALS_AT / 4));
            let kind = random.usize(if losses < MOST_LOSSES { 0 } else { 2 }..4);
            losses += usize::from(kind < 2);
            mishaps.push((
                at,
                match kind {
                    0 => Mishap::Crash { worker, down_for: lasts + LONGEST_DELAY, is_silent: random.bool() },
                    1 => Mishap::Partition { worker, lasts },
                    2 => Mishap::Pace { worker, slowdown: f64::from(random.u32(2..60)) },
                    _ => Mishap::CoordinatorCrash { down_for: lasts, loses_checkpoint: random.usize(..4) == 0 },
                },
            ));
        }
        mishaps.extend((0..workers).map(|worker| (HEALS_AT, Mishap::Pace { worker, slowdown: 1.0 })));
        let chance = [0.0, 0.01, 0.05, 0.15][random.usize(..4)];
        Weather { mishaps, random, chance, gives_up_at: GIVES_UP_AT, tells_lies, ..Weather::default() }
    }

    pub(super) fn allows(&self, now: Nanos) -> bool {
        now < self.gives_up_at
    }

    fn strikes(&mut self, now: Nanos) -> bool {
        self.chance > 0.0 && now < HEALS_AT && self.random.f64() < self.chance
    }

    pub(super) fn cut(&mut self, worker: usize, until: Nanos) {
        self.cut_until.insert(worker, until);
    }

    /// When a write that is due at `arrives` does arrive: never, once or twice.
    pub(super) fn fates<W: Clone>(&mut self, worker: usize, mut arrives: Nanos, write: W) -> Vec<(Nanos, W)> {
        if self.cut_until.get(&worker).is_some_and(|&until| arrives < until) || self.strikes(arrives) {
            self.injected.lost += 1;
            return Vec::new();
        }
        let mut fates = Vec::new();
        if self.strikes(arrives) {
            self.injected.duplicated += 1;
            fates.push((arrives + self.random.u64(..LONGEST_DELAY), write.clone()));
        }
        if self.strikes(arrives) {
            self.injected.reordered += 1;
            arrives += self.random.u64(..LONGEST_DELAY);
        }
        fates.push((arrives, write));
        fates
    }

    pub(super) fn maybe_damage(&mut self, now: Nanos, entries: &mut Entries) {
        if !entries.packed.is_empty() && self.strikes(now) {
            self.injected.damaged += 1;
            let place = self.random.usize(..entries.packed.len());
            entries.packed[place] ^= 1 << self.random.u8(..8);
        }
    }

    pub(super) fn maybe_alter(&mut self, now: Nanos, message: &mut FromWorker) {
        match &mut message.body {
            Some(Body::Entries(entries)) => self.maybe_damage(now, entries),
            Some(Body::Finished(result))
                if self.tells_lies && result.line.is_empty() && self.random.usize(..8) == 0 =>
            {
                (result.lower, result.upper) = (-500, -500);
            }
            _ => {}
        }
    }
}

/// Runs the job and the faults that `seed` stands for. With `plant`, workers also return wrong results.
///
/// # Errors
/// If the job fails, hangs or ends with anything but the sequential search's value.
pub fn run_with_faults(seed: u64, plant: bool, interrupt: &Interrupt) -> Result<Injected, LabError> {
    let mut random = fastrand::Rng::with_seed(seed);
    let (position, depth) = POSITIONS[random.usize(..POSITIONS.len())];
    let position = if seed % 4 == 3 { GAMES[random.usize(..GAMES.len())] } else { position };
    let delay_us = [0, 1_000, 50_000][random.usize(..3)];
    let spec = JobSpec {
        position: position.into(),
        depth: Some(depth + random.u32(..2)),
        eval: ["material", "placement", "structure"][random.usize(..3)].into(),
        scheduler: [Scheduler::Adaptive, Scheduler::Adaptive, Scheduler::Static][random.usize(..3)].into(),
        store: [StoreMode::Replicated, StoreMode::Replicated, StoreMode::Blocking, StoreMode::Off][random.usize(..4)]
            .into(),
        blocking_depth: 6,
        latency: Some(Latency { delay_us, jitter_us: delay_us / 2, on: random.i32(0..3) }),
        grain: 1 << random.u32(5..11),
        audit: [0.0, 0.0, 0.05][random.usize(..3)],
        exact: seed % 8 != 1,
        ..JobSpec::default()
    };
    let profile = Profile { node_ns: NODE_NS, ..Profile::default() };
    let machines = Machines { workers: random.usize(1..=6), table_bytes: 1 << random.u32(14..19), profile, seed };
    let table = Arc::new(Table::new(1 << 20).map_err(LabError::failed)?);
    let (expected, _) = outcome(solve_sequentially(&spec, table, |_| ControlFlow::Continue(()))?, interrupt)?;

    let run = World::new(&spec, &machines, Weather::random(random, machines.workers, plant))?.run(interrupt)?;
    let (found, _) = outcome(run.job, interrupt)?;
    let value = |found: &Evaluation| {
        let solved = found.solution.as_ref().map(|solution| (solution.outcome.clone(), solution.nim_value));
        (found.score, found.depth, found.result, solved)
    };
    // Selective scores depend on the order of events, so only the depth and a move can be demanded of them.
    let is_selective = found.selective || expected.selective;
    let has_finished = found.depth == expected.depth && !found.pv.is_empty();
    let is_right = if is_selective { has_finished } else { value(&found) == value(&expected) };
    if !is_right {
        return Err(LabError::Failed(format!(
            "wrong value for {position}: {found:?}, where the sequential search has {expected:?}"
        )));
    }
    Ok(run.injected)
}
