//! Lazy SMP: every searcher has the root, and they share its search out through the table.
//!
//! In a selective search, each later move on a principal variation has one [`Helper`] as its owner. The others reduce
//! it, so the table answers even if the owner is a few plies behind. A move that succeeds is searched in full, as ever.

use std::ops::Range;

use plygrid_game::{Depth, Evaluation, Game, Key};

use super::{Candidate, Search};
use crate::Helper;

/// A shallower result would arrive too late to be of use.
const LEAST_DEPTH: Depth = 4;
/// The plies taken off a move that is left to its owner.
pub(super) const TRUST_REDUCTION: Depth = 3;

impl Helper {
    /// Each node deals its moves from another place, so that there are some for more helpers than it has moves.
    pub(super) fn owns<M>(self, node: Key, candidate: &Candidate<M>) -> bool {
        (u32::from(node.low as u16) + u32::from(candidate.index)) % u32::from(self.count) == u32::from(self.number)
    }
}

impl<G: Game, E: Evaluation<G>> Search<'_, G, E> {
    /// Whether the moves after the first, at a node of the principal variation, are dealt among the helpers.
    #[inline(always)]
    pub(super) fn deals_moves(&self, depth: Depth) -> bool {
        self.link.company.helper.count > 1 && depth >= LEAST_DEPTH
    }

    /// Gives the candidates in `rest` an order of this helper's own, in an exact search. Busy marks cannot part
    /// searchers that reach a node within one latency of each other.
    #[inline(never)]
    pub(super) fn shuffle(&mut self, rest: Range<usize>) {
        let Some(open) = self.scratch.stack.last() else { return };
        let seed = open.key.with(self.link.company.helper.number.into());
        for candidate in &mut self.scratch.candidates[rest] {
            candidate.rank = i32::from(seed.with(candidate.index.into()).high as u16);
        }
    }
}
