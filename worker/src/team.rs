//! What the threads that search one task together have in common.
//!
//! The task's leader reports for it, and splits it. In an exact search its mates search the same node, which only fills
//! the table that the leader reads. In a selective one they take moves at its split points, and give back what they do
//! not finish. So they can come and go at any time.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::time::Duration;

use parking_lot::Mutex;
use plygrid_proto::{Task, task::Goal};
use plygrid_search::{Frame, Kept, SplitPoints, Tally};
use plygrid_store::Batch;

pub(crate) struct Team {
    /// As the leader's splits have left it.
    task: Mutex<Task>,
    splits: AtomicU32,
    wants_mates: AtomicBool,
    /// The mates' nodes that the leader has yet to count.
    nodes: AtomicU64,
    pub(crate) split_points: Arc<SplitPoints>,
}

impl Team {
    pub(crate) fn new(task: Task) -> Team {
        let (splits, wants_mates, nodes, split_points) = Default::default();
        Team { task: Mutex::new(task), splits, wants_mates, nodes, split_points }
    }

    /// The task as it is now, and how often it has been split.
    pub(crate) fn task(&self) -> (Task, u32) {
        let task = self.task.lock();
        (task.clone(), self.splits())
    }

    pub(crate) fn splits(&self) -> u32 {
        self.splits.load(Relaxed)
    }

    /// Moves the task down to the node that the leader has kept.
    pub(crate) fn descend(&self, frames: &[Frame], Kept { depth, beta }: Kept) {
        let mut task = self.task.lock();
        let Some(Goal::Node(node)) = &mut task.goal else { return };
        node.path.extend(frames.iter().map(|frame| u32::from(frame.kept)));
        (node.depth, node.alpha, node.beta) = (depth.into(), beta - 1, beta);
        self.splits.fetch_add(1, Relaxed);
    }

    pub(crate) fn wants_mates(&self) -> bool {
        self.wants_mates.load(Relaxed)
    }

    pub(crate) fn set_wants_mates(&self, wants_mates: bool) {
        self.wants_mates.store(wants_mates, Relaxed);
    }

    pub(crate) fn add_nodes(&self, nodes: u64) {
        self.nodes.fetch_add(nodes, Relaxed);
    }

    pub(crate) fn take_nodes(&self) -> u64 {
        self.nodes.swap(0, Relaxed)
    }
}

/// What threads have done for a job and not yet reported.
#[derive(Default)]
pub(crate) struct Unreported {
    pub(crate) work: Tally,
    pub(crate) busy: Duration,
    /// For the coordinator.
    pub(crate) batch: Batch,
    /// How many more were shared with peers alone.
    pub(crate) unrelayed: u64,
}

impl Unreported {
    /// Empties `other` into this.
    pub(crate) fn gather(&mut self, other: &mut Unreported) {
        self.work += std::mem::take(&mut other.work);
        self.busy += std::mem::take(&mut other.busy);
        self.unrelayed += std::mem::take(&mut other.unrelayed);
        self.batch.append(&std::mem::take(&mut other.batch));
    }
}
