//! What goes wrong in a simulated run, and when.

use std::collections::BTreeMap;

use derive_more::AddAssign;
use plygrid_proto::{Entries, FromWorker, from_worker::Body};
use serde::Serialize;

use super::Nanos;
use super::host::Ailment;

pub(super) const SECOND: Nanos = 1_000_000_000;
pub(super) const HEALS_AT: Nanos = 40 * SECOND;
/// A healed cluster that has not finished by then is hung.
const GIVES_UP_AT: Nanos = 20_000 * SECOND;
/// The most that a message is held back.
const LONGEST_DELAY: Nanos = 2 * SECOND;
/// One more lost worker could rightly fail a job as one that kills them.
const MOST_LOSSES: usize = 3;

#[derive(Clone, Copy)]
pub(super) enum Fault {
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
    /// The link from one worker to another.
    Link {
        from: usize,
        to: usize,
        ailment: Ailment,
        lasts: Nanos,
    },
    CoordinatorCrash {
        down_for: Nanos,
        loses_checkpoint: bool,
    },
    /// An operator clears the store.
    Clearing,
    /// A worker's table gets well-formed entries with wrong bounds.
    BadEntries {
        worker: usize,
    },
}

/// The faults that struck before their jobs ended.
#[derive(Clone, Copy, Debug, Default, Serialize, AddAssign)]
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

/// What goes wrong in a run. By default nothing does.
#[derive(Default)]
pub(super) struct FaultPlan {
    pub(super) faults: Vec<(Nanos, Fault)>,
    pub(super) injected: Injected,
    random: fastrand::Rng,
    /// The chance of each kind of fault, for each write until the cluster heals.
    chance: f64,
    cut_until: BTreeMap<usize, Nanos>,
    gives_up_at: Option<Nanos>,
    /// A fault that the cluster is not built to survive, which the check must therefore catch.
    tells_lies: bool,
}

impl FaultPlan {
    /// Nothing but a limit on the time.
    pub(super) fn calm() -> FaultPlan {
        FaultPlan { gives_up_at: Some(GIVES_UP_AT), ..FaultPlan::default() }
    }

    pub(super) fn random(mut random: fastrand::Rng, workers: usize, tells_lies: bool) -> FaultPlan {
        let (mut faults, mut losses) = (Vec::new(), 0);
        for _ in 0..random.usize(1..=7) {
            let (at, worker, lasts) =
                (random.u64(1..HEALS_AT / 2), random.usize(..workers), random.u64(SECOND..HEALS_AT / 4));
            let kind = random.usize(if losses < MOST_LOSSES { 0 } else { 2 }..4);
            losses += usize::from(kind < 2);
            faults.push((
                at,
                match kind {
                    0 => Fault::Crash { worker, down_for: lasts + LONGEST_DELAY, is_silent: random.bool() },
                    1 => Fault::Partition { worker, lasts },
                    2 => Fault::Pace { worker, slowdown: f64::from(random.u32(2..60)) },
                    _ => Fault::CoordinatorCrash { down_for: lasts, loses_checkpoint: random.usize(..4) == 0 },
                },
            ));
        }
        faults.extend((random.usize(..5) == 0).then(|| (random.u64(1..HEALS_AT / 2), Fault::Clearing)));
        faults.extend((0..workers).map(|worker| (HEALS_AT, Fault::Pace { worker, slowdown: 1.0 })));
        let chance = [0.0, 0.01, 0.05, 0.15][random.usize(..4)];
        for _ in 0..random.usize(..=workers) {
            let (from, to, lasts) =
                (random.usize(..workers), random.usize(..workers), random.u64(SECOND..HEALS_AT / 2));
            let ailment = if random.bool() { Ailment::Cut } else { Ailment::Slow };
            faults.push((random.u64(1..HEALS_AT / 2), Fault::Link { from, to, ailment, lasts }));
        }
        FaultPlan { faults, random, chance, tells_lies, ..FaultPlan::calm() }
    }

    pub(super) fn allows(&self, now: Nanos) -> bool {
        self.gives_up_at.is_none_or(|end| now < end)
    }

    fn strikes(&mut self, now: Nanos) -> bool {
        self.chance > 0.0 && now < HEALS_AT && self.random.f64() < self.chance
    }

    pub(super) fn cut(&mut self, worker: usize, until: Nanos) {
        self.cut_until.insert(worker, until);
    }

    /// When a write that is due at `arrives` does arrive: never, once or twice. One that `is_reliable` is treated as
    /// a real stream treats every write: it arrives once and in order, unless the stream ends.
    pub(super) fn fates<W: Clone>(
        &mut self,
        worker: usize,
        mut arrives: Nanos,
        write: W,
        is_reliable: bool,
    ) -> Vec<(Nanos, W)> {
        if is_reliable {
            return vec![(arrives, write)];
        }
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
