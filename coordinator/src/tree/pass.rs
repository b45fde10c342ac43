//! One null-window test of the tree, "is the value at least this threshold?", and what it most needs next.
//!
//! A move is needed only if all those before it fail. Each node has an estimated chance that its mover succeeds, so
//! each leaf has a chance of being needed, which is its priority. Eldest children and the siblings at nodes where
//! every move will fail come out near 1; the later moves at nodes that expect a cut-off are speculation.

use plygrid_game::Score;

use super::{Node, NodeId, ROOT, Tree};
use crate::error::JobError;
use crate::policy::{Priority, Progress};
use crate::{TaskId, WorkerId};

/// No node is ever taken to be surer than this of succeeding or failing.
const LEAST_DOUBT: f32 = 0.005;
/// The first move's share of a node's chance, against 1, 1/2, 1/3 and so on for the others.
const FIRST_MOVE_WEIGHT: f32 = 10.0;
/// A worker may stay in a part of the tree that it knows for work that has this part of the highest priority.
const NEARLY_AS_URGENT: f32 = 0.55;

/// The two things that can be done for a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Want {
    /// Give an open leaf to a worker.
    Start,
    /// Ask a running task to give work away.
    Split,
}

/// A node as one pass sees it.
#[derive(Clone, Copy, Default)]
struct View {
    /// Live parents. A node is live while it has one and is itself undecided.
    holders: u32,
    is_live: bool,
    /// The chance that its value reaches the threshold.
    reaches: f32,
    /// By [`Want`]: the highest priority at or below it, if it is itself needed.
    best: [Priority; 2],
    task: Option<TaskId>,
    is_asked_to_split: bool,
}

pub(super) struct Pass {
    threshold: Score,
    views: Vec<View>,
}

impl Pass {
    fn is_decided(&self, node: &Node) -> bool {
        node.bounds.lower >= self.threshold || node.bounds.upper < self.threshold
    }

    /// The chance that a move to `child` fails for the mover at `parent`.
    fn fails(&self, parent: &Node, child: NodeId) -> f32 {
        if parent.maximises { 1.0 - self.views[child].reaches } else { self.views[child].reaches }
    }

    /// A node's live children, each with the chance that all those before it fail.
    fn turns<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = (NodeId, Priority)> + 'a {
        let live = node.children.iter().map(|edge| edge.1).filter(|&child| self.views[child].is_live);
        live.scan(1.0, move |all_failed, child| {
            let turn = *all_failed;
            *all_failed *= self.fails(node, child);
            Some((child, turn))
        })
    }

    fn hold(&mut self, nodes: &[Node], id: NodeId, reaches: f32, news: &mut Progress) {
        let is_open = !self.is_decided(&nodes[id]);
        let view = &mut self.views[id];
        view.holders += 1;
        if view.holders == 1 && is_open {
            (view.is_live, view.reaches) = (true, reaches);
            self.hold_children(nodes, id, news);
            self.estimate(nodes, id);
        }
    }

    /// Shares a node's chance among its moves so that together they have just that chance: most to the first.
    fn hold_children(&mut self, nodes: &[Node], id: NodeId, news: &mut Progress) {
        let (node, reaches) = (&nodes[id], self.views[id].reaches);
        let all_fail = if node.maximises { 1.0 - reaches } else { reaches }.clamp(LEAST_DOUBT, 1.0 - LEAST_DOUBT);
        let weight = |place: usize| if place == 0 { FIRST_MOVE_WEIGHT } else { 1.0 / place as f32 };
        let total: f32 = (0..node.children.len()).map(weight).sum();
        news.steps += 3 * node.children.len() as u64;
        for (place, &(_, child)) in node.children.iter().enumerate() {
            let fails = all_fail.powf(weight(place) / total);
            self.hold(nodes, child, if node.maximises { 1.0 - fails } else { fails }, news);
        }
    }

    /// Makes room for a node's new children, and holds them if it is live.
    pub(super) fn adopt_children(&mut self, nodes: &[Node], id: NodeId, news: &mut Progress) {
        self.views.resize(nodes.len(), View::default());
        if self.views[id].is_live {
            self.hold_children(nodes, id, news);
        }
    }

    fn retire(&mut self, nodes: &[Node], id: NodeId, news: &mut Progress) {
        let view = &mut self.views[id];
        if !std::mem::take(&mut view.is_live) {
            return;
        }
        news.cancelled.extend(view.task.take());
        news.steps += nodes[id].children.len() as u64;
        for &(_, child) in &nodes[id].children {
            self.views[child].holders -= 1;
            if self.views[child].holders == 0 {
                self.retire(nodes, child, news);
            }
        }
    }

    /// Follows a change in a node or its children. Returns whether its parents must follow too.
    pub(super) fn update(&mut self, nodes: &[Node], id: NodeId, news: &mut Progress) -> bool {
        let before = self.views[id];
        if self.is_decided(&nodes[id]) {
            self.retire(nodes, id, news);
        } else if before.is_live {
            news.steps += nodes[id].children.len() as u64;
            self.estimate(nodes, id);
        }
        let after = self.views[id];
        (before.is_live, before.reaches, before.best) != (after.is_live, after.reaches, after.best)
    }

    fn estimate(&mut self, nodes: &[Node], id: NodeId) {
        let (node, mut view) = (&nodes[id], self.views[id]);
        if view.task.is_some() {
            view.best = [0.0, if view.is_asked_to_split { 0.0 } else { 1.0 }];
        } else if node.is_leaf() {
            view.best = [1.0, 0.0];
        } else {
            let mut all_fail = 1.0;
            view.best = [0.0; 2];
            for (child, turn) in self.turns(node) {
                let [start, split] = self.views[child].best;
                view.best = [view.best[0].max(turn * start), view.best[1].max(turn * split)];
                all_fail *= self.fails(node, child);
            }
            view.reaches = if node.maximises { 1.0 - all_fail } else { all_fail };
        }
        self.views[id] = view;
    }

    /// A node whose priority is the highest, or nearly so and in a part of the tree that `worker` knows.
    fn best_node(&self, nodes: &[Node], want: Want, worker: Option<WorkerId>, news: &mut Progress) -> NodeId {
        let mut id = ROOT;
        let mut enough = self.views[ROOT].best[want as usize] * NEARLY_AS_URGENT;
        while !nodes[id].is_leaf() && self.views[id].task.is_none() {
            news.steps += nodes[id].children.len() as u64;
            let rank = |(child, turn): (NodeId, Priority)| {
                let priority = turn * self.views[child].best[want as usize];
                let is_worthy = priority > 0.0 && priority >= enough;
                let familiarity = match worker {
                    Some(worker) if is_worthy => nodes[child].familiarity(worker),
                    _ => 0,
                };
                ((familiarity, priority), child, turn)
            };
            let best =
                self.turns(&nodes[id]).map(rank).reduce(|best, other| if other.0 > best.0 { other } else { best });
            let Some((_, child, turn)) = best else { break };
            (id, enough) = (child, enough / turn);
        }
        id
    }
}

impl Tree {
    fn pass(&self, threshold: Score) -> Option<&Pass> {
        self.passes.iter().find(|pass| pass.threshold == threshold)
    }

    fn view_mut(&mut self, id: NodeId, threshold: Score) -> Option<&mut View> {
        self.passes.iter_mut().find(|pass| pass.threshold == threshold).map(|pass| &mut pass.views[id])
    }

    pub(super) fn is_live(&self, id: NodeId, threshold: Score) -> bool {
        self.pass(threshold).is_some_and(|pass| pass.views[id].is_live)
    }

    /// Begins a pass, unless it is under way. `reaches` is the chance that the root reaches its threshold.
    pub(crate) fn begin_pass(&mut self, threshold: Score, reaches: f32) {
        if self.pass(threshold).is_none() {
            let mut pass = Pass { threshold, views: vec![View::default(); self.nodes.len()] };
            pass.hold(&self.nodes, ROOT, reaches, &mut self.news);
            self.passes.push(pass);
        }
    }

    /// Ends every pass but those named.
    pub(crate) fn keep_passes(&mut self, thresholds: &[Score]) {
        for mut pass in self.passes.extract_if(.., |pass| !thresholds.contains(&pass.threshold)) {
            pass.retire(&self.nodes, ROOT, &mut self.news);
        }
    }

    /// The chance that the root reaches the threshold of a pass under way.
    pub(crate) fn chance(&self, threshold: Score) -> f32 {
        self.pass(threshold).map_or(0.5, |pass| pass.views[ROOT].reaches)
    }

    /// The highest priority in a pass; 0 if there is nothing to do.
    pub(crate) fn priority(&self, threshold: Score, want: Want) -> Priority {
        let root = self.pass(threshold).map(|pass| pass.views[ROOT]).filter(|root| root.is_live);
        root.map_or(0.0, |root| root.best[want as usize])
    }

    /// The node that has that priority.
    pub(crate) fn best_node(&mut self, threshold: Score, want: Want, worker: Option<WorkerId>) -> NodeId {
        let pass = self.passes.iter().find(|pass| pass.threshold == threshold);
        pass.map_or(ROOT, |pass| pass.best_node(&self.nodes, want, worker, &mut self.news))
    }

    /// Records who searches a node for a pass, or that nobody does.
    pub(crate) fn set_task(&mut self, id: NodeId, threshold: Score, task: Option<TaskId>) -> Result<(), JobError> {
        if let Some(view) = self.view_mut(id, threshold) {
            (view.task, view.is_asked_to_split) = (task, false);
        }
        self.mark_dirty(id);
        self.settle()
    }

    /// Moves a task down to the node that it kept, or drops it if that node is already seen to.
    pub(crate) fn move_task(
        &mut self,
        task: TaskId,
        threshold: Score,
        from: NodeId,
        to: NodeId,
    ) -> Result<(), JobError> {
        self.set_task(from, threshold, None)?;
        if self.nodes[to].is_leaf()
            && self.view_mut(to, threshold).is_some_and(|view| view.is_live && view.task.is_none())
        {
            return self.set_task(to, threshold, Some(task));
        }
        self.news.cancelled.push(task);
        Ok(())
    }

    /// Notes that a node's task has been asked to split, and returns the task.
    pub(crate) fn request_split(&mut self, id: NodeId, threshold: Score) -> Result<Option<TaskId>, JobError> {
        let task = self.view_mut(id, threshold).and_then(|view| {
            view.is_asked_to_split = true;
            view.task
        });
        self.mark_dirty(id);
        self.settle().map(|()| task)
    }
}
