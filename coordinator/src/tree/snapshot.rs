//! Saving the part of a tree that is worth keeping, and growing it again.

use plygrid_game::{MoveIndex, Score};
use plygrid_proto::{Branch, path_from_wire, path_to_wire};
use plygrid_search::Frame;

use super::{NodeId, ROOT, Tree};
use crate::error::JobError;

/// Below a decided node, only branches with at least this part of the work are kept.
const KEPT_PART: u64 = 2000;

impl Tree {
    /// The branches that the pass at `threshold` still needs, and the costliest others, parents first.
    pub(crate) fn snapshot(&self, threshold: Score) -> Vec<Branch> {
        let mut is_seen = vec![false; self.nodes.len()];
        let (mut branches, mut pending) = (Vec::new(), vec![(ROOT, Vec::<MoveIndex>::new())]);
        while let Some((id, path)) = pending.pop() {
            let node = &self.nodes[id];
            let is_worth_keeping = self.is_live(id, threshold) || node.work > self.nodes[ROOT].work / KEPT_PART;
            if node.is_leaf() || !is_worth_keeping || std::mem::replace(&mut is_seen[id], true) {
                continue;
            }
            let known =
                |&(index, child): &(MoveIndex, NodeId)| (index, self.nodes[child].orient(self.nodes[child].bounds));
            let nodes = if self.has_depth_limit() { Vec::new() } else { self.costs(id).collect() };
            let frame = Frame { moves: node.children.iter().map(known).collect(), kept: node.children[0].0, nodes };
            branches.push(Branch { path: path_to_wire(&path), frame: Some(frame.into()) });
            pending.extend(node.children.iter().map(|&(index, child)| (child, [&path[..], &[index]].concat())));
        }
        branches
    }

    pub(crate) fn restore(&mut self, branches: Vec<Branch>) -> Result<(), JobError> {
        let root = branches.first().and_then(|branch| branch.frame.as_ref());
        self.nodes[ROOT].work = root.map_or(0, |frame| frame.nodes.iter().sum());
        for Branch { path, frame } in branches {
            let id = path_from_wire(&path).into_iter().try_fold(ROOT, |id, index| self.child(id, index))?;
            self.graft(id, frame.into_iter().map(Into::into).collect())?;
        }
        self.settle()
    }
}
