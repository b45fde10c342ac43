//! Lazy SMP: every searcher has the root, and they share its search out by trying moves in different orders.
//!
//! In a selective search, on the principal variation, each first tries the moves that its [`Helper`] owns. Beside the
//! expected line it reduces the others, so the table answers even if their owners are a few plies behind. A move that
//! succeeds is searched in full, as ever.

use std::cmp::Reverse;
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

    /// Whether the open node at `height` is reached by first moves alone, so that every helper comes to it.
    pub(super) fn is_on_expected_line(&self, height: usize) -> bool {
        !self.has_loan() && self.scratch.stack[..height].iter().all(|open| open.current == open.first)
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

    /// Notes the usual place of each candidate in `rest`. Then it ranks them in this helper's order.
    #[inline(never)]
    pub(super) fn deal(&mut self, rest: Range<usize>, key: Key) {
        let rest = &mut self.scratch.candidates[rest];
        rest.sort_by_key(|candidate| Reverse(candidate.rank));
        for (place, candidate) in (1..).zip(rest) {
            candidate.usual_place = place;
            // Its own moves come first, in the usual order, and then the others in reverse.
            let is_own = self.link.company.helper.owns(key, candidate);
            candidate.rank = if is_own { i32::MAX - i32::from(place) } else { place.into() };
        }
    }
}
