//! What each injected mishap does to the simulated cluster.

use super::{Happening, World, new_cluster};
use crate::LabError;
use crate::sim::Nanos;
use crate::sim::faults::{Mishap, SECOND};
use crate::sim::host::{Delivery, WorkerHost};

/// How long unanswered pings take to end a stream.
const PING_DELAY: Nanos = 4 * SECOND;

impl World<'_> {
    pub(super) fn strike(&mut self, now: Nanos, mishap: Mishap) -> Result<(), LabError> {
        match mishap {
            Mishap::Crash { worker, down_for, is_silent } => {
                let Some(stream) = self.streams[worker].take() else { return Ok(()) };
                self.weather.injected.worker_crashes += 1;
                self.workers[worker] = WorkerHost::new(self.machines)?;
                self.plan(now + if is_silent { PING_DELAY } else { 0 }, Happening::Noticed(stream));
                self.plan(now + down_for, Happening::Rejoins(worker));
            }
            Mishap::Partition { worker, lasts } => {
                self.weather.injected.partitions += 1;
                self.weather.cut(worker, now + lasts);
                if let Some(stream) = self.streams[worker].take_if(|_| lasts > PING_DELAY) {
                    self.post(now + PING_DELAY, worker, Delivery::StreamEnded);
                    self.plan(now + PING_DELAY, Happening::Noticed(stream));
                    self.plan(now + lasts, Happening::Rejoins(worker));
                }
            }
            Mishap::Pace { worker, slowdown } => {
                self.weather.injected.slowdowns += u64::from(slowdown > 1.0);
                self.workers[worker].set_node_cost(self.profile.node_ns * slowdown);
            }
            Mishap::CoordinatorCrash { down_for, loses_checkpoint } => {
                self.weather.injected.coordinator_crashes += 1;
                self.submission.checkpoint.take_if(|_| loses_checkpoint);
                self.weather.injected.resumptions += u64::from(self.submission.checkpoint.is_some());
                self.cluster = new_cluster(self.machines)?;
                self.happenings.retain(|_, happening| !matches!(happening, Happening::Resumes));
                self.plan(now + down_for, Happening::Resumes);
                for worker in 0..self.workers.len() {
                    if self.streams[worker].take().is_some() {
                        self.post(now, worker, Delivery::StreamEnded);
                        // Whatever was on its way has arrived by then.
                        self.plan(now + down_for.max(PING_DELAY), Happening::Rejoins(worker));
                    }
                }
            }
        }
        Ok(())
    }
}
