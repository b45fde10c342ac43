//! Lazy SMP: every searcher has the root, and they share its search out by trying moves in different orders.
//!
//! In a selective search, on the principal variation, each first tries the moves that its [`Helper`] owns, and by
//! the time that it comes to the others, their results are usually in the table. Where they are not, it tries the
//! moves below in reverse, to meet their owner half way.
//!
//! A helper that trusts the others does not wait for that. Beside the expected line it reduces their moves, so the
//! table answers even if the owner is a few plies behind. A move that succeeds is searched in full, as ever.

use std::cmp::Reverse;
use std::ops::Range;

use plygrid_game::{Depth, Evaluation, Game, Key};

use super::{Candidate, Search};
use crate::Helper;

/// A shallower result would arrive too late to be of use.
const LEAST_DEPTH: Depth = 4;
/// A rank keeps the move's usual place in its low bits.
pub(super) const PLACE_BITS: u32 = 16;
const OWN_RANK: i32 = 4096;
/// The plies taken off a move that is left to its owner.
pub(super) const TRUST_REDUCTION: Depth = 3;

impl Helper {
    /// Each node deals its moves from another place, so that there are some for more helpers than it has moves.
    pub(super) fn owns<M>(self, node: Key, candidate: &Candidate<M>) -> bool {
        (u32::from(node.low as u16) + u32::from(candidate.index)) % u32::from(self.count) == u32::from(self.number)
    }
}

/// The place that a move had in the usual order, which decides its reduction.
pub(super) fn usual_place<M>(candidate: &Candidate<M>) -> usize {
    candidate.rank as u16 as usize
}

impl<G: Game, E: Evaluation<G>> Search<'_, G, E> {
    /// Whether a node's moves after the first are tried in another order than usual.
    #[inline(always)]
    pub(super) fn parts_ways(&self, depth: Depth, is_pv: bool) -> bool {
        self.link.orders.lane.count > 1 && (is_pv || self.is_visiting) && depth >= LEAST_DEPTH
    }

    /// Whether other helpers' moves are left to them at the open node of the principal variation at `height`. They all
    /// come to it only if it is reached by first moves alone.
    pub(super) fn leaves_moves_to_owners(&self, depth: Depth, height: usize) -> bool {
        self.trusts_helpers
            && depth >= LEAST_DEPTH
            && self.scratch.stack[..height].iter().all(|open| open.current == open.first)
    }

    /// Gives the candidates from `from` to `end` an order of this helper's own, in an exact search. Busy marks cannot
    /// part searchers that reach a node within one latency of each other.
    #[inline(never)]
    pub(super) fn shuffle(&mut self, from: usize, end: usize) {
        let Some(open) = self.scratch.stack.last() else { return };
        let seed = open.key.with(self.link.orders.lane.number.into());
        for candidate in &mut self.scratch.candidates[from..end] {
            candidate.rank = i32::from(seed.with(candidate.index.into()).high as u16);
        }
    }

    /// Notes the usual place of each candidate in `rest`. If it `parts_ways`, it ranks them in this helper's order.
    #[inline(never)]
    pub(super) fn reorder(&mut self, rest: Range<usize>, parts_ways: bool, is_pv: bool) {
        let Some(key) = self.scratch.stack.last().map(|open| open.key) else { return };
        let (helper, rest) = (self.link.orders.lane, &mut self.scratch.candidates[rest]);
        rest.sort_by_key(|candidate| Reverse(candidate.rank));
        for (place, candidate) in (1..).zip(rest) {
            let is_own = !parts_ways || ((is_pv || helper.count > 2) && helper.owns(key, candidate));
            // Its own moves come first, in the usual order, and then the others in reverse.
            let urgency = if is_own { OWN_RANK - place } else { place };
            candidate.rank = urgency << PLACE_BITS | place;
        }
    }
}
