//! `adaptive`: splits where the work turns out to be, and overlaps the passes.
//!
//! Priorities do what Young Brothers Wait does by rule: a younger brother waits for the eldest, unless a thread would
//! otherwise be idle.

use std::collections::BTreeSet;

use super::passes::{LEAST_PRIORITY, Passes};
use super::{Context, Iteration, Offer, Policy, Progress, Report, Scale, Subtree};
use crate::tree::{NodeId, ROOT, Tree, Want};
use crate::{JobError, TaskId, WorkerId};

/// Splitting parts a subtree from the small results that serve it, so open work is preferred unless its priority is
/// this much lower.
const SPLIT_DISCOUNT: f32 = 0.35;
/// A node that took more than one of this many pieces at the depth before is expanded without being tried first.
const PIECES_PER_THREAD: u64 = 4;
/// Beside one for each idle thread, a split request may be unanswered for each so many threads.
const THREADS_PER_SPLIT_REQUEST: usize = 6;
/// The scheduler has no time for more workers.
const MOST_WORKERS: usize = 256;

pub(super) struct Adaptive {
    passes: Passes,
    /// The tasks that have been asked to split, and have not yet.
    asked: BTreeSet<TaskId>,
}

impl Adaptive {
    pub(super) fn new(context: Context) -> Adaptive {
        Adaptive { passes: Passes::new(context), asked: BTreeSet::new() }
    }
}

/// What was a large share of the work at the depth before will be so again.
fn was_large(tree: &Tree, node: NodeId, scale: Scale) -> bool {
    let piece =
        tree.earlier(ROOT).map_or(0, |root| root.work) / ((scale.threads * scale.width) as u64 * PIECES_PER_THREAD);
    tree.earlier(node)
        .is_some_and(|earlier| !earlier.is_leaf() && earlier.work >= piece.max(scale.grain * scale.width as u64))
}

impl Policy for Adaptive {
    fn begin(&mut self, iteration: Iteration, _: Scale) -> Result<(), JobError> {
        self.passes.begin(iteration, |_| Ok(()))
    }

    fn offer(&mut self, scale: Scale, worker: WorkerId) -> Result<Option<Offer>, JobError> {
        self.passes.offer(worker, true, |tree, node| tree.node(node).depth > 1 && was_large(tree, node, scale))
    }

    fn start(&mut self, task: TaskId, scale: Scale) -> Result<Subtree, JobError> {
        Ok(Subtree { split_after: Some(scale.longest), ..self.passes.start(task)? })
    }

    fn hear(&mut self, task: TaskId, report: Report) -> Result<(), JobError> {
        self.asked.remove(&task);
        self.passes.hear(task, report)
    }

    fn task_to_split(&mut self, scale: Scale, idle_threads: usize) -> Result<Option<TaskId>, JobError> {
        let most_asked = 1 + idle_threads + scale.threads / THREADS_PER_SPLIT_REQUEST;
        if self.asked.len() >= most_asked {
            self.asked.retain(|&task| self.passes.is_running(task));
        }
        let may_ask = scale.threads > 1 && self.asked.len() < most_asked;
        let Some(driver) = self.passes.driver.as_mut().filter(|_| may_ask) else { return Ok(None) };
        let (threshold, priority) = driver.best_pass(Want::Split, true);
        let (_, open_priority) = driver.best_pass(Want::Start, true);
        if priority * SPLIT_DISCOUNT <= open_priority.max(LEAST_PRIORITY) {
            return Ok(None);
        }
        let node = driver.tree.best_node(threshold, Want::Split, None);
        let task = driver.tree.request_split(node, threshold)?;
        self.asked.extend(task);
        Ok(task)
    }

    fn shallow_budget(&self, scale: Scale) -> u64 {
        scale.shallow
    }

    fn uses_teams(&self) -> bool {
        true
    }

    fn useful_workers(&self, nodes: u64, scale: Scale) -> usize {
        // Speedup levels off at about the square root of the job's size in grains, and then falls.
        let grains = nodes / scale.grain.saturating_mul(scale.width as u64);
        MOST_WORKERS.min(grains.isqrt() as usize)
    }

    fn advance(&mut self) -> Result<Progress, JobError> {
        self.passes.advance()
    }

    fn passes(&self) -> Option<&Passes> {
        Some(&self.passes)
    }

    fn why_idle(&self) -> &'static str {
        "waiting for a running task to split or finish"
    }
}
