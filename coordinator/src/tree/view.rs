//! A bounded picture of the tree: the ways to the running tasks first, and then the costliest branches.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use plygrid_game::{Bounds, Score};
use plygrid_search::Frame;

use super::{NodeId, ROOT, Tree};
use crate::views::{NodeState, NodeView, TreeView};

/// Beyond so many, only the ways to running tasks are shown, up to the second number.
const MOST_SHOWN: usize = 400;
const MOST_WITH_BUSY: usize = 1000;
/// A node's later children are shown only if they are running.
const WIDEST: usize = 40;

impl Tree {
    /// The tree as the pass at `threshold` sees it. `running` names the worker at each node that has a task.
    pub(crate) fn view(&self, threshold: Score, running: &BTreeMap<NodeId, String>) -> TreeView {
        let ancestors = |&id: &NodeId| std::iter::successors(Some(id), |&id| self.nodes[id].parents.first().copied());
        let busy: BTreeSet<NodeId> = running.keys().flat_map(ancestors).collect();
        let describe = |id: NodeId, parent, path| {
            let node = &self.nodes[id];
            let state = match () {
                () if busy.contains(&id) => NodeState::Running,
                () if self.is_decided(id, threshold) => NodeState::Done,
                () if self.is_live(id, threshold) => NodeState::Open,
                () => NodeState::Cut,
            };
            let (depth, worker) = (self.has_depth_limit().then_some(node.depth), running.get(&id).cloned());
            NodeView { parent, spelled: None, depth, state, worker, nodes: node.work, hidden: self.width(id), path }
        };
        let mut shown = vec![describe(ROOT, None, Vec::new())];
        let mut waiting = BinaryHeap::from([(true, 0, ROOT, 0)]);
        while let Some((.., id, place)) = waiting.pop() {
            let node = &self.nodes[id];
            let children = node.children.iter().enumerate();
            let has_room = id == ROOT || shown.len() + self.width(id).min(WIDEST) <= MOST_SHOWN;
            let children = children.filter(|(rank, edge)| (has_room && *rank < WIDEST) || busy.contains(&edge.1));
            for (_, &(index, child)) in children.take(MOST_WITH_BUSY - shown.len()) {
                // A transposition is opened and counted at its first move only.
                let is_first = self.is_first_way(id, (index, child));
                if is_first && !self.nodes[child].is_leaf() {
                    waiting.push((busy.contains(&child), self.nodes[child].work, child, shown.len()));
                }
                let path = [&shown[place].path[..], &[index]].concat();
                let view = describe(child, Some(place), path);
                let state = if view.state == NodeState::Running { NodeState::Open } else { view.state };
                shown.push(if is_first { view } else { NodeView { state, worker: None, nodes: 0, ..view } });
                shown[place].hidden -= 1;
            }
        }
        TreeView {
            depth: shown[0].depth,
            threshold,
            size: self.len(),
            nodes: shown,
            problem: self.context.problem.clone(),
            horizon: self.horizon,
        }
    }

    fn is_decided(&self, id: NodeId, threshold: Score) -> bool {
        let Bounds { lower, upper } = self.nodes[id].bounds;
        lower >= threshold || upper < threshold
    }

    /// The line that follows the costliest undecided move, as a lone search would have it on its stack.
    pub(crate) fn line_in_hand(&self, threshold: Score) -> Vec<Frame> {
        let (mut frames, mut id) = (Vec::new(), ROOT);
        loop {
            let children = &self.nodes[id].children;
            let undecided = children.iter().filter(|edge| !self.is_decided(edge.1, threshold));
            let Some(&(kept, next)) = undecided.rev().max_by_key(|edge| self.nodes[edge.1].work) else { return frames };
            let known = |child| if self.is_decided(child, threshold) { self.nodes[child].bounds } else { Bounds::OPEN };
            let moves = children.iter().map(|&(index, child)| (index, known(child))).collect();
            frames.push(Frame { moves, kept, nodes: self.costs(id).collect() });
            id = next;
        }
    }
}
