//! Counting the deaths, stalls and preemptions at each node, so that none is retried for ever.

use std::collections::BTreeSet;
use std::time::Duration;

use plygrid_game::{Depth, MoveIndex};

use super::Schedule;
use crate::TaskId;

/// A node by its path and depth. A task that deepens counts as the root at depth 0.
pub(crate) type Place = (Vec<MoveIndex>, Depth);

/// The counts of preemptions begin again when there are this many.
const MOST_PREEMPTED: usize = 4096;

#[derive(Default)]
pub(super) struct Blame {
    /// The instances of the workers that were lost with it, and have not come back.
    dead: BTreeSet<u64>,
    stalls: u32,
    last_stall: Duration,
}

impl Schedule {
    pub(crate) fn place(&self, task: TaskId) -> Place {
        self.tasks.get(&task).map(|issued| (issued.path.clone(), issued.depth)).unwrap_or_default()
    }

    /// Counts a worker's death against a task's node, and returns how many have died on it.
    pub(crate) fn blame_death(&mut self, task: TaskId, instance: u64) -> u32 {
        let dead = &mut self.blame.entry(self.place(task)).or_default().dead;
        dead.insert(instance);
        dead.len() as u32
    }

    /// Takes back the deaths of a worker that has returned.
    pub(crate) fn revive(&mut self, instance: u64) {
        for blame in self.blame.values_mut() {
            blame.dead.remove(&instance);
        }
    }

    /// The same for a stall of a task that was issued at `since`. Only a retry counts, and not a task that was
    /// already out at the stall before.
    pub(crate) fn blame_stall(&mut self, task: TaskId, since: Duration, now: Duration) -> u32 {
        let blame = self.blame.entry(self.place(task)).or_default();
        if since >= blame.last_stall {
            (blame.stalls, blame.last_stall) = (blame.stalls + 1, now);
        }
        blame.stalls
    }

    /// How often a task's node has stalled before.
    pub(crate) fn stalls(&self, task: TaskId) -> u32 {
        self.blame.get(&self.place(task)).map_or(0, |blame| blame.stalls)
    }

    pub(crate) fn count_preemption(&mut self, task: TaskId) {
        if self.preemptions.len() >= MOST_PREEMPTED {
            self.preemptions.clear();
        }
        *self.preemptions.entry(self.place(task)).or_default() += 1;
    }

    /// How often a task's node has been preempted before.
    pub(crate) fn preemptions(&self, task: TaskId) -> u32 {
        self.preemptions.get(&self.place(task)).copied().unwrap_or(0)
    }

    /// The most workers that have died on any one node.
    pub(crate) fn most_deaths(&self) -> u32 {
        self.blame.values().map(|blame| blame.dead.len() as u32).max().unwrap_or(0)
    }
}
