//! What each injected fault does to the simulated cluster, and which messages are spared.

use std::time::Duration;

use plygrid_coordinator::{DelayLine, JobId};
use plygrid_game::Bounds;
use plygrid_jobs::Load;
use plygrid_proto::{JobSpec, StoreMode, ToWorker, to_worker};
use plygrid_run::RunError;
use plygrid_search::{Deepening, Entry, Origin};

use super::{Happening, World, new_cluster};
use crate::sim::fault_plan::{Fault, SECOND};
use crate::sim::host::{Ailment, Delivery};
use crate::sim::{Injected, Nanos};

/// How long unanswered pings take to end a stream.
const PING_DELAY: Nanos = 4 * SECOND;

impl World {
    pub(super) fn strike(&mut self, now: Nanos, fault: Fault) -> Result<(), RunError> {
        match fault {
            Fault::Crash { worker, down_for, is_silent } => {
                let Some(stream) = self.streams[worker].take() else { return Ok(()) };
                self.plan.injected.worker_crashes += 1;
                // It comes back with no disk.
                self.restart(worker, 0)?;
                self.schedule(now + if is_silent { PING_DELAY } else { 0 }, Happening::Noticed(stream));
                self.schedule(now + down_for, Happening::Rejoins(worker));
            }
            Fault::Partition { worker, lasts } => {
                self.plan.injected.partitions += 1;
                self.plan.cut(worker, now + lasts);
                if let Some(stream) = self.streams[worker].take_if(|_| lasts > PING_DELAY) {
                    self.post(now + PING_DELAY, worker, Delivery::StreamEnded);
                    self.schedule(now + PING_DELAY, Happening::Noticed(stream));
                    self.schedule(now + lasts, Happening::Rejoins(worker));
                }
            }
            Fault::Pace { worker, slowdown } => {
                self.plan.injected.slowdowns += u64::from(slowdown > 1.0);
                self.workers[worker].set_node_cost(self.profile.node_ns * slowdown);
            }
            Fault::Link { from, to, ailment, lasts } => {
                let Some(peer) = self.streams[to].filter(|_| from != to) else { return Ok(()) };
                let Injected { partitions, slowdowns, .. } = &mut self.plan.injected;
                *(if ailment == Ailment::Cut { partitions } else { slowdowns }) += 1;
                self.workers[from].afflict(peer, ailment, now + lasts);
            }
            Fault::CoordinatorCrash { down_for, loses_checkpoint } => {
                self.plan.injected.coordinator_crashes += 1;
                self.cluster = new_cluster(&self.machines, self.cluster.status().store_epoch)?;
                self.delays.iter_mut().for_each(|delays| *delays = DelayLine::new(now));
                self.agenda.retain(|_, happening| !matches!(happening, Happening::Submits(_)));
                for id in Vec::from_iter((1..=self.submissions.len() as u64).filter(|id| !self.ended.contains_key(id)))
                {
                    let (at, submission) = &mut self.submissions[id as usize - 1];
                    submission.checkpoint.take_if(|_| loses_checkpoint);
                    self.plan.injected.resumptions += u64::from(submission.checkpoint.is_some());
                    let at = (now + down_for).max(*at);
                    self.schedule(at, Happening::Submits(id));
                }
                for worker in 0..self.workers.len() {
                    if self.streams[worker].take().is_some() {
                        self.post(now, worker, Delivery::StreamEnded);
                        // Whatever was on its way has arrived by then.
                        self.schedule(now + down_for.max(PING_DELAY), Happening::Rejoins(worker));
                    }
                }
            }
            Fault::Clearing => {
                let (done, mut outbox) = (now.max(self.cores[0].free_at), Vec::new());
                self.cluster.clear_store(Duration::from_nanos(done), &mut outbox);
                self.obey(now, done, outbox)?;
            }
            Fault::BadEntries { worker } => self.plant_bad_entries(worker)?,
        }
        Ok(())
    }

    fn spec_of(&self, id: JobId) -> Option<&JobSpec> {
        self.submissions.get((id as usize).wrapping_sub(1))?.1.job.spec.as_ref()
    }

    /// A calculation has no speed to be judged by, so only the end of its stream shows that it was lost.
    pub(super) fn is_calculation(&self, id: JobId) -> bool {
        self.spec_of(id).is_some_and(|spec| spec.calculation.is_some())
    }

    /// Whether it may free a stuck thread, behind which a calculation would wait unnoticed.
    pub(super) fn frees_thread(&self, message: &ToWorker) -> bool {
        match message.body {
            Some(to_worker::Body::Close(_)) => true,
            // A thread that waits for the store sends no report that would be answered by a second cancellation.
            Some(to_worker::Body::Cancel(_)) => {
                self.spec_of(message.job).is_some_and(|spec| spec.store() == StoreMode::Blocking)
            }
            _ => false,
        }
    }

    /// Gives some nodes two plies into the first job a score that is far from true.
    fn plant_bad_entries(&mut self, worker: usize) -> Result<(), RunError> {
        let spec = self.submission(1).job.spec.clone().unwrap_or_default();
        let problem = spec.load().map_err(RunError::failed)?;
        let Some(query) = Deepening::new(&problem, spec.depth_limit()).query() else { return Ok(()) };
        let (depth, score) = if problem.has_depths() { (spec.depth() as u8 - 1, 700) } else { (query.depth, 1) };
        for first in 0..3 {
            for child in problem.children(&[first], depth, query.horizon).unwrap_or_default() {
                let bounds = Bounds::exactly(if self.random.bool() { score } else { -score });
                let entry =
                    Entry { key: child.key, depth: child.depth, bounds, best: None, work: 31, is_selective: false };
                let _ = self.workers[worker].replica().table().merge(&entry, Origin::Local);
            }
        }
        Ok(())
    }
}
