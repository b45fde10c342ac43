//! A bounded picture of the tree: the ways to the running tasks first, and then the costliest branches.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use plygrid_game::Score;

use super::{NodeId, ROOT, Tree};
use crate::views::{NodeState, NodeView, TreeView};

const MOST_SHOWN: usize = 400;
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
                () if node.bounds.lower >= threshold || node.bounds.upper < threshold => NodeState::Done,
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
            let children = Vec::from_iter(children.filter(|(rank, edge)| *rank < WIDEST || busy.contains(&edge.1)));
            if shown.len() + children.len() > MOST_SHOWN && id != ROOT {
                break;
            }
            for (_, &(index, child)) in children.into_iter().take(MOST_SHOWN - 1) {
                // A transposition is opened below its first parent only.
                if self.nodes[child].parents.first() == Some(&id) && !self.nodes[child].is_leaf() {
                    waiting.push((busy.contains(&child), self.nodes[child].work, child, shown.len()));
                }
                let path = [&shown[place].path[..], &[index]].concat();
                shown.push(describe(child, Some(place), path));
                shown[place].hidden -= 1;
            }
        }
        TreeView {
            depth: shown[0].depth,
            threshold,
            size: self.len(),
            nodes: shown,
            problem: self.context.problem.clone(),
        }
    }
}
