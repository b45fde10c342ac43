//! The sizes of a job's tasks, which follow from its measured speed and round trip.

use std::time::Duration;

use super::{CHECKPOINT_INTERVAL, Job};
use crate::WorkerId;
use crate::policy::Scale;
use crate::schedule::Plan;

/// Assumed until the job has measured its own.
pub(super) const NOMINAL_NODES_PER_SECOND: f64 = 20e6;
/// A voter keeps the terms with which it began, before anything was measured.
const NOMINAL_SELECTIVE_NODES_PER_SECOND: f64 = 7e6;
const NOMINAL_ROUND_TRIP: Duration = Duration::from_micros(100);
const NODES_TO_MEASURE: u64 = 20_000;
/// A queued task commits a worker early, which pays only when round trips are this long.
const QUEUEING_ROUND_TRIP: Duration = Duration::from_millis(1);

/// A task is not split before it has run this long, and the shallow iterations run for this long.
const GRAIN_ROUND_TRIPS: u32 = 3;
const SHALLOW_ROUND_TRIPS: u32 = 5;
/// One team needs no split tree, until its job is long enough to be worth a checkpoint and a picture.
pub(super) const LONE_TEAM_SHALLOW: Duration = Duration::from_secs(1);
/// A split takes a team's mates from the moves that they have begun, so its tasks run longer first.
const TEAM_GRAIN_ROUND_TRIPS: u32 = 9;
/// An older job can afford coarser tasks, which also keeps its tree small. These divide its age.
const GRAINS_IN_AGE: u32 = 2000;
const LONGEST_TASKS_IN_AGE: u32 = 100;
const LARGEST_GRAIN: Duration = Duration::from_millis(200);
const LEAST_LONGEST_TASK: Duration = Duration::from_secs(1);
/// Every voter begins again when a panel changes its size, so the job must age by this part between changes.
const RESIZINGS_IN_AGE: u32 = 4;
/// About what two more plies multiply a job's nodes by.
const GROWTH_IN_AN_ITERATION: u64 = 7;

impl Job {
    /// One thread's nodes a second, once there have been enough to tell.
    pub(super) fn measured_rate(&self) -> Option<f64> {
        let nodes = self.totals.nodes - self.earlier.1;
        (nodes > NODES_TO_MEASURE && !self.busy.is_zero()).then(|| nodes as f64 / self.busy.as_secs_f64())
    }

    /// Nodes that one thread searches in `time`.
    pub(super) fn nodes_in(&self, time: Duration) -> u64 {
        let is_selective = self.schedule.plan() == Plan::Panel;
        let nominal = if is_selective { NOMINAL_SELECTIVE_NODES_PER_SECOND } else { NOMINAL_NODES_PER_SECOND };
        (self.measured_rate().unwrap_or(nominal) * time.as_secs_f64()) as u64
    }

    /// Until a task has measured it, the network's own latency counts as injected latency does.
    pub(super) fn round_trip(&self) -> Duration {
        self.round_trip.unwrap_or_else(|| self.spec.injected_round_trip() + self.shortest_ping).max(NOMINAL_ROUND_TRIP)
    }

    pub(crate) fn scale(&self, now: Duration) -> Scale {
        let elapsed = self.elapsed(now);
        let chosen = (self.spec.grain != 0).then_some(self.spec.grain);
        let width = self.threads.max(1) / self.slots.max(1);
        let round_trips = (GRAIN_ROUND_TRIPS * width as u32).min(TEAM_GRAIN_ROUND_TRIPS);
        let grain = (self.round_trip() * round_trips).max((elapsed / GRAINS_IN_AGE).min(LARGEST_GRAIN));
        let is_lone_team = self.members.len() == 1 && self.members.values().all(|member| member.has_teams);
        let shallow = if is_lone_team { LONE_TEAM_SHALLOW } else { self.round_trip() * SHALLOW_ROUND_TRIPS };
        Scale {
            threads: self.slots.max(1),
            width,
            grain: chosen.unwrap_or(self.nodes_in(grain).max(1)),
            shallow: chosen.unwrap_or(self.nodes_in(shallow)),
            longest: self
                .nodes_in((elapsed / LONGEST_TASKS_IN_AGE).clamp(LEAST_LONGEST_TASK, CHECKPOINT_INTERVAL))
                .max(1),
        }
    }

    /// Tells the schedule how many voters it could have, beside so many jobs in all.
    pub(crate) fn resize_panel(&mut self, now: Duration, idle_threads: usize, jobs: usize) {
        if self.schedule.plan() != Plan::Panel {
            return;
        }
        let spare = self.free_slots().min(idle_threads);
        let voters = (self.tasks.len() + spare).max(self.slots / jobs);
        let age = self.elapsed(now);
        if self.schedule.resize_panel(voters, age >= self.resized_at + self.resized_at / RESIZINGS_IN_AGE) {
            self.resized_at = age;
        }
    }

    /// How many tasks may wait at one of its workers, to cover the round trip after each one ends.
    pub(crate) fn queue_length(&self, worker: WorkerId) -> isize {
        match (self.round_trip() >= QUEUEING_ROUND_TRIP, self.is_analysis()) {
            (false, _) => 0,
            (true, false) => 1,
            (true, true) => self.members[&worker].threads as isize,
        }
    }

    /// Raises the number of workers that it may use, if it has grown enough. Returns whether it did.
    pub(crate) fn outgrows_its_workers(&mut self, now: Duration, begins_iteration: bool) -> bool {
        // A worker that joins late has missed the entries so far, so an iteration is given what it will need at once.
        let nodes = self.totals.nodes.saturating_mul(if begins_iteration { GROWTH_IN_AN_ITERATION } else { 1 });
        let (before, worth) = (self.useful_workers, self.schedule.useful_workers(nodes, self.scale(now)));
        // Each step has every worker told of new peers, so the steps are large.
        while self.useful_workers <= worth.min(usize::MAX / 2) / 2 {
            self.useful_workers *= 2;
        }
        self.useful_workers > before
    }
}
