//! What `static` and `adaptive` share: MTD(f) over a split tree whose leaves are the tasks.

use std::collections::BTreeMap;

use plygrid_game::{Bounds, Score};
use plygrid_proto::Branch;
use plygrid_search::{Frame, Horizon, Query};

use super::mtdf::Mtdf;
use super::{Answer, Context, Iteration, Offer, Priority, Progress, Report, RestOfLine, Subtree};
use crate::tree::{NodeId, Tree, Want};
use crate::{JobError, TaskId, TreeView, WorkerId};

/// A tree of this many nodes, about 60 MiB, is pruned.
const MOST_NODES: usize = 250_000;
/// Work that is less likely to be needed is not worth its messages.
pub(super) const LEAST_PRIORITY: Priority = 0.005;

/// A null-window test of one leaf.
#[derive(Clone, Copy, Default)]
struct Test {
    node: NodeId,
    threshold: Score,
}

/// A split tree, and the null-window passes over it.
pub struct Passes {
    context: Context,
    /// Of the iteration under way.
    pub(super) driver: Option<Mtdf>,
    iteration: Option<Iteration>,
    /// The last finished tree that used the evaluation.
    finished: Option<Box<Tree>>,
    running: BTreeMap<TaskId, Test>,
    offered: Test,
    most_nodes: usize,
    prune_at: usize,
}

impl Passes {
    pub(super) fn new(context: Context) -> Passes {
        let (driver, iteration, finished, running, offered) = Default::default();
        Passes { context, driver, iteration, finished, running, offered, most_nodes: MOST_NODES, prune_at: MOST_NODES }
    }

    /// Whether making an offer has found something that [`Passes::advance`] must see first.
    pub(crate) fn has_news(&self) -> bool {
        self.driver.as_ref().is_some_and(Mtdf::has_news)
    }

    pub(super) fn is_running(&self, task: TaskId) -> bool {
        self.running.contains_key(&task)
    }

    /// `cut` shapes a tree that is not restored from a checkpoint.
    pub(super) fn begin(
        &mut self,
        mut iteration: Iteration,
        cut: impl FnOnce(&mut Tree) -> Result<(), JobError>,
    ) -> Result<(), JobError> {
        let Iteration { query, first_move, .. } = iteration;
        let previous = self.finished.take_if(|_| query.horizon == Horizon::Evaluate);
        let mut tree = Tree::new(self.context.clone(), (query.depth, query.horizon), previous, first_move)?;
        match std::mem::take(&mut iteration.saved) {
            saved if saved.is_empty() => cut(&mut tree)?,
            saved => tree.restore(saved)?,
        }
        self.prune_at = self.most_nodes.max(2 * tree.len());
        (self.driver, self.iteration) = (Some(Mtdf::new(tree, query)), Some(iteration));
        Ok(())
    }

    /// Offers the open leaf of highest priority. `overlap` lets later passes compete, and a leaf that `is_too_large`
    /// is expanded instead.
    pub(super) fn offer(
        &mut self,
        worker: WorkerId,
        overlap: bool,
        is_too_large: impl Fn(&Tree, NodeId) -> bool,
    ) -> Result<Option<Offer>, JobError> {
        let Some(driver) = &mut self.driver else { return Ok(None) };
        loop {
            let (threshold, priority) = driver.best_pass(Want::Start, overlap);
            if priority <= LEAST_PRIORITY {
                return Ok(None);
            }
            let node = driver.tree.best_node(threshold, Want::Start, Some(worker));
            if driver.tree.refresh(node)? {
                continue;
            }
            if is_too_large(&driver.tree, node) {
                driver.tree.expand_from_memory(node)?;
                continue;
            }
            self.offered = Test { node, threshold };
            return Ok(Some(Offer { priority, affinity: driver.tree.node(node).worker }));
        }
    }

    pub(super) fn start(&mut self, task: TaskId) -> Result<Subtree, JobError> {
        let Mtdf { tree, .. } = self.driver.as_mut().ok_or_else(|| JobError::Failed("no task is on offer".into()))?;
        let Test { node, threshold } = self.offered;
        self.running.insert(task, self.offered);
        tree.set_task(node, threshold, Some(task))?;
        let window = tree.node(node).orient(Bounds { lower: threshold - 1, upper: threshold });
        Ok(Subtree::new(tree.path(node), tree.node(node).depth, window))
    }

    pub(super) fn hear(&mut self, task: TaskId, report: Report) -> Result<(), JobError> {
        let (Some(Test { node, threshold }), Some(Mtdf { tree, .. })) = (self.running.remove(&task), &mut self.driver)
        else {
            return Ok(());
        };
        match report {
            Report::Finished { worker, nodes, bounds, .. } => {
                tree.credit(node, worker, nodes);
                tree.conclude(node, threshold, bounds)
            }
            Report::Split { worker, nodes, frames } => {
                tree.credit(node, worker, nodes);
                let kept = tree.graft(node, frames)?;
                self.running.insert(task, Test { node: kept, threshold });
                tree.move_task(task, threshold, node, kept)
            }
            Report::Lost => tree.set_task(node, threshold, None),
        }
    }

    pub(super) fn advance(&mut self) -> Result<Progress, JobError> {
        let mut progress = Progress::default();
        self.collect_news(&mut progress);
        self.prune_if_large(&mut progress)?;
        let score = self.driver.as_mut().and_then(Mtdf::answer);
        self.collect_news(&mut progress);
        progress.answer = score.and_then(|score| self.conclude(score));
        Ok(progress)
    }

    fn collect_news(&mut self, progress: &mut Progress) {
        let Some(driver) = &mut self.driver else { return };
        let news = std::mem::take(&mut driver.tree.news);
        progress.steps += news.steps;
        progress.is_slow_to_split |= news.is_slow_to_split;
        progress.learned.extend(news.learned);
        progress.cancelled.extend(news.cancelled.into_iter().filter(|task| self.running.remove(task).is_some()));
    }

    fn conclude(&mut self, score: Score) -> Option<Answer> {
        let Mtdf { tree, query, .. } = self.driver.take()?;
        let (line, end) = tree.line(score);
        let end = tree.node(end);
        let rest = RestOfLine { depth: end.depth, value: end.orient(Bounds::exactly(score)).lower, worker: end.worker };
        let mut answer = Answer { score, line, rest: tree.has_depth_limit().then_some(rest), frontier: None };
        if let Horizon::Evaluate | Horizon::End { .. } = query.horizon {
            answer.frontier = Some(tree.leaves());
            self.finished = tree.has_depth_limit().then(|| Box::new(tree));
        }
        Some(answer)
    }

    /// The value that it now expects, and the tree that a restart should begin from.
    pub(crate) fn save(&self) -> Option<(Score, Vec<Branch>)> {
        self.driver.as_ref().map(|driver| (driver.threshold, driver.tree.snapshot(driver.threshold)))
    }

    /// Keeps a long search's tree bounded, by starting it again from its own checkpoint.
    fn prune_if_large(&mut self, progress: &mut Progress) -> Result<(), JobError> {
        let is_large = self.driver.as_ref().is_some_and(|driver| driver.tree.len() > self.prune_at);
        let Some(((guess, saved), iteration)) = is_large.then(|| self.save().zip(self.iteration.take())).flatten()
        else {
            return Ok(());
        };
        self.driver = None;
        progress.cancelled.extend(std::mem::take(&mut self.running).into_keys());
        self.begin(Iteration { query: Query { guess, ..iteration.query }, saved, ..iteration }, |_| Ok(()))
    }

    pub(crate) fn line_in_hand(&self) -> Option<Vec<Frame>> {
        self.driver.as_ref().map(|driver| driver.tree.line_in_hand(driver.threshold))
    }

    pub(crate) fn view(&self, holder: &dyn Fn(TaskId) -> Option<String>) -> Option<TreeView> {
        let driver = self.driver.as_ref()?;
        let running = self.running.iter().filter_map(|(&task, test)| Some((test.node, holder(task)?)));
        Some(driver.tree.view(driver.threshold, &running.collect()))
    }
}

#[cfg(test)]
mod tests;
