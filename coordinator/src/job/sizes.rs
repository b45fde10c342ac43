//! The sizes of a job's tasks and the intervals of its reports, which follow from its measured speed and round trip.

use std::time::Duration;

use plygrid_proto::{self as proto, Traffic};
use plygrid_store::{DURABLE_WORK, ENTRY_BYTES};

use super::{CHECKPOINT_INTERVAL, Job};
use crate::TaskId;
use crate::policy::Scale;

/// Assumed until the job has measured its own.
const NOMINAL_NODES_PER_SECOND: f64 = 20e6;
const NOMINAL_ROUND_TRIP: Duration = Duration::from_micros(100);
const NODES_TO_MEASURE: u64 = 20_000;
/// A queued task commits a worker early, which pays only when round trips are this long.
const QUEUEING_ROUND_TRIP: Duration = Duration::from_millis(1);

/// A task is not split before it has run this long, and the shallow iterations run for this long.
const GRAIN_ROUND_TRIPS: u32 = 3;
const SHALLOW_ROUND_TRIPS: u32 = 5;
/// A selective search keeps to Lazy SMP for this long, over its threads. They gain more if they share one table.
const HELPER_ROUND_TRIPS: u32 = 60;
const SHARED_TABLE_HELPER_ROUND_TRIPS: u32 = 300;
/// An older job can afford coarser tasks, which also keeps its tree small. These divide its age.
const GRAINS_IN_AGE: u32 = 2000;
const LONGEST_TASKS_IN_AGE: u32 = 100;
const REPORTS_IN_AGE: u32 = 25;
const LARGEST_GRAIN: Duration = Duration::from_millis(200);
const LEAST_LONGEST_TASK: Duration = Duration::from_secs(1);

/// A report and its answer cost a worker some 40 µs, and the coordinator as much.
const SHORTEST_BATCHING: Duration = Duration::from_micros(600);
/// A selective job is often one move of a game, whose few milliseconds cannot pay for many reports.
const SHORTEST_SELECTIVE_BATCHING: Duration = Duration::from_micros(1200);
const SHORTEST_LONE_BATCHING: Duration = Duration::from_millis(3);
const LONGEST_BATCHING: Duration = Duration::from_millis(30);
const TIME_PER_REPORT: Duration = Duration::from_micros(25);
/// Entries for each node that a thread searches: the most that it shares, and the most that it is sent.
const MOST_SHARED: f64 = 0.015;
const MOST_RECEIVED: f64 = 0.2;

impl Job {
    /// One thread's nodes a second, once there have been enough to tell.
    pub(super) fn measured_rate(&self) -> Option<f64> {
        let nodes = self.totals.nodes - self.earlier.1;
        (nodes > NODES_TO_MEASURE && !self.busy.is_zero()).then(|| nodes as f64 / self.busy.as_secs_f64())
    }

    /// Nodes that one thread searches in `time`.
    pub(super) fn nodes_in(&self, time: Duration) -> u64 {
        (self.measured_rate().unwrap_or(NOMINAL_NODES_PER_SECOND) * time.as_secs_f64()) as u64
    }

    pub(super) fn round_trip(&self) -> Duration {
        let injected = self.spec.latency.map_or(Duration::ZERO, |latency| 2 * latency.delay_for(Traffic::Tasks));
        self.round_trip.unwrap_or(injected).max(NOMINAL_ROUND_TRIP)
    }

    pub(crate) fn scale(&self, now: Duration) -> Scale {
        let elapsed = self.elapsed(now);
        let chosen = (self.spec.grain != 0).then_some(self.spec.grain);
        let grain = (self.round_trip() * GRAIN_ROUND_TRIPS).max((elapsed / GRAINS_IN_AGE).min(LARGEST_GRAIN));
        let helper_round_trips =
            if self.members.len() > 1 { HELPER_ROUND_TRIPS } else { SHARED_TABLE_HELPER_ROUND_TRIPS };
        let shallow = match self.problem.is_selective() {
            true => self.round_trip() * helper_round_trips / self.threads.max(1) as u32,
            false => self.round_trip() * SHALLOW_ROUND_TRIPS,
        };
        Scale {
            threads: self.threads.max(1),
            grain: chosen.unwrap_or(self.nodes_in(grain).max(1)),
            shallow: chosen.unwrap_or(self.nodes_in(shallow)),
            longest: self
                .nodes_in((elapsed / LONGEST_TASKS_IN_AGE).clamp(LEAST_LONGEST_TASK, CHECKPOINT_INTERVAL))
                .max(1),
        }
    }

    /// How many tasks may wait at a worker, to cover the round trip after each one ends.
    pub(crate) fn queue_length(&self) -> isize {
        isize::from(self.round_trip() >= QUEUEING_ROUND_TRIP)
    }

    /// How long results wait to be batched. Stale results cost more the more workers there are, and less as a job
    /// grows; but the coordinator must have time to answer every report.
    fn batching(&self, now: Duration) -> Duration {
        let workers = self.members.len().max(1) as u32;
        let shortest = match (self.problem.is_selective(), workers) {
            (false, _) => SHORTEST_BATCHING,
            (true, 1) => SHORTEST_LONE_BATCHING,
            (true, _) => SHORTEST_SELECTIVE_BATCHING,
        };
        (self.elapsed(now) / (REPORTS_IN_AGE * workers))
            .clamp(shortest, LONGEST_BATCHING)
            .max(TIME_PER_REPORT * workers)
    }

    /// A task with the job's sharing budget. `bandwidth` is what the coordinator may send, in bytes a second.
    pub(crate) fn task(&self, now: Duration, id: TaskId, goal: proto::task::Goal, bandwidth: u64) -> proto::Task {
        let nodes_per_second = self.nodes_in(Duration::from_secs(1)).max(1) as f64;
        let others = self.members.len().saturating_sub(1) as f64;
        let per_node = if others == 0.0 || self.schedule.is_sequential() {
            // With nobody to tell, only what the disk keeps is worth sending.
            1.0 / f64::from(1u32 << DURABLE_WORK)
        } else {
            let by_link = bandwidth as f64 / ENTRY_BYTES as f64 / others / nodes_per_second;
            // The limits stand for shares of a thread's time, so a solver's slower nodes can afford more entries each.
            let slowness =
                if self.problem.has_depths() { 1.0 } else { (NOMINAL_NODES_PER_SECOND / nodes_per_second).max(1.0) };
            (by_link.min(MOST_RECEIVED * slowness) / self.threads as f64).min(MOST_SHARED * slowness).min(1.0)
        };
        let report_every = self.nodes_in(self.batching(now)).max(1);
        proto::Task { id, goal: Some(goal), share_per_million: (per_node * 1e6).ceil() as u32, report_every }
    }
}
