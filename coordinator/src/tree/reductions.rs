//! Late-move reductions in the split tree.
//!
//! A late move succeeds only if a shallower search succeeds and then the full one does. That is minimax over the two
//! searches with the opponent choosing, so the move leads to a *fork* whose children are the same position at two
//! depths. The passes need to know nothing of it.

use plygrid_game::{Depth, MoveIndex};
use plygrid_search::Child;

use super::{Node, NodeId, Tree};
use crate::error::JobError;

impl Tree {
    /// Adds a fork below `parent` for a move that changes the turn. The caller links it to its parent.
    pub(super) fn fork(
        &mut self,
        parent: NodeId,
        index: MoveIndex,
        child: &Child,
        reduction: Depth,
    ) -> Result<NodeId, JobError> {
        let Node { ply, maximises, worker, .. } = self.nodes[parent];
        let fork = self.nodes.len();
        self.nodes.push(Node {
            depth: child.depth,
            ply: ply + 1,
            maximises: !maximises,
            is_fork: true,
            worker,
            ..Node::root(0)
        });
        for depth in [child.depth.saturating_sub(reduction), child.depth] {
            let search = self.find_or_add(parent, index, &Child { depth, ..*child })?;
            self.link(fork, index, search);
        }
        self.mark_dirty(fork);
        Ok(fork)
    }

    /// The search of a move's position that is `reduction` plies short, if the tree has it.
    pub(super) fn search_below(&self, id: NodeId, reduction: Depth) -> Option<NodeId> {
        let node = &self.nodes[id];
        if !node.is_fork {
            return (reduction == 0).then_some(id);
        }
        node.children.iter().map(|edge| edge.1).find(|&search| self.nodes[search].depth + reduction == node.depth)
    }
}
