//! `static`: cuts the tree once, into about branching factor × threads leaves, and never splits a task.

use super::passes::Passes;
use super::{Context, Iteration, Offer, Policy, Progress, Report, Scale, Subtree};
use crate::tree::{ROOT, Tree};
use crate::{JobError, TaskId, WorkerId};

pub(super) struct Static {
    passes: Passes,
}

impl Static {
    pub(super) fn new(context: Context) -> Static {
        Static { passes: Passes::new(context) }
    }
}

/// Expands the tree level by level.
fn cut(tree: &mut Tree, threads: usize) -> Result<(), JobError> {
    let (mut expanded, mut moves) = (1, tree.width(ROOT));
    let mut next = ROOT + 1;
    while next < tree.len() {
        let leaves = (tree.len() - expanded) as f64;
        let branching_factor = moves as f64 / expanded as f64;
        // One more expansion adds a branching factor's worth, so stop within half of that.
        if leaves >= branching_factor * (threads as f64 - 0.5) {
            break;
        }
        let node = tree.node(next);
        if node.is_leaf() && (node.depth > 1 || !tree.has_depth_limit()) && node.bounds.lower < node.bounds.upper {
            tree.expand_from_memory(next)?;
            expanded += 1;
            moves += tree.width(next);
        }
        next += 1;
    }
    Ok(())
}

impl Policy for Static {
    fn begin(&mut self, iteration: Iteration, scale: Scale) -> Result<(), JobError> {
        self.passes.begin(iteration, |tree| cut(tree, scale.threads))
    }

    fn offer(&mut self, _: Scale, worker: WorkerId) -> Result<Option<Offer>, JobError> {
        self.passes.offer(worker, false, |_, _| false)
    }

    fn start(&mut self, task: TaskId, _: Scale) -> Result<Subtree, JobError> {
        self.passes.start(task)
    }

    fn hear(&mut self, task: TaskId, report: Report) -> Result<(), JobError> {
        self.passes.hear(task, report)
    }

    fn advance(&mut self) -> Result<Progress, JobError> {
        self.passes.advance()
    }

    fn passes(&self) -> Option<&Passes> {
        Some(&self.passes)
    }

    fn why_idle(&self) -> &'static str {
        "the static split has no open task left"
    }
}
