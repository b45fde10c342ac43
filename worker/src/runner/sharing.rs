//! Which of a task's results are shared, and by which road.

use plygrid_proto::Task;
use plygrid_search::{Entry, Orders};
use plygrid_store::{Batch, Throttle};

use super::Port;
use crate::Mesh;
use crate::team::Unreported;

/// A node is marked busy when it has cost this many times the sharing threshold.
const ANNOUNCE_FACTOR: u64 = 10;

/// What a thread has learned about thresholds.
#[derive(Default)]
pub(super) struct Throttles {
    /// For all that it shares.
    shared: Throttle,
    /// For those of them that the coordinator is sent too, while links carry them all.
    relayed: Throttle,
    /// Whether any link is up.
    is_linked: bool,
}

pub(super) struct Sharing<'a> {
    task: &'a Task,
    throttles: &'a mut Throttles,
    for_peers: Batch,
}

impl<'a> Sharing<'a> {
    pub(super) fn new(task: &'a Task, throttles: &'a mut Throttles) -> Sharing<'a> {
        throttles.is_linked &= task.direct.is_some();
        let mut sharing = Sharing { task, throttles, for_peers: Batch::default() };
        sharing.set_allowances();
        sharing
    }

    fn set_allowances(&mut self) {
        let relayed = self.task.share_per_million;
        let shared = match self.task.direct {
            Some(direct) if self.throttles.is_linked => direct.share_per_million,
            _ => relayed,
        };
        self.throttles.shared.allow(f64::from(shared) / 1e6);
        self.throttles.relayed.allow(f64::from(relayed) / 1e6);
    }

    pub(super) fn count_nodes(&mut self, nodes: u64) {
        self.throttles.shared.observe(nodes, 0);
        if self.throttles.is_linked {
            self.throttles.relayed.observe(nodes, 0);
        }
    }

    /// The nodes from which a result is published, and from which an open node is announced.
    pub(super) fn thresholds(&self) -> (u64, u64) {
        let published = self.throttles.shared.threshold();
        (published, published.saturating_mul(ANNOUNCE_FACTOR).max(Orders::CARRY_ON.poll_every))
    }

    pub(super) fn publish(&mut self, entry: &Entry, unreported: &mut Unreported) {
        let Throttles { shared, relayed, is_linked } = &mut *self.throttles;
        shared.observe(0, 1);
        if !*is_linked {
            return unreported.batch.push(entry);
        }
        self.for_peers.push(entry);
        if 1 << entry.work >= relayed.threshold() {
            relayed.observe(0, 1);
            unreported.batch.push(entry);
        } else {
            unreported.unrelayed += 1;
        }
    }

    /// Leaves the new entries with the worker's links, and gives those their turn.
    pub(super) fn hand_over(&mut self, mesh: &Mesh, port: &mut impl Port) {
        if self.task.direct.is_some() {
            self.throttles.is_linked = mesh.take_own(&std::mem::take(&mut self.for_peers));
            self.set_allowances();
            port.pass_on(mesh);
        }
    }
}
