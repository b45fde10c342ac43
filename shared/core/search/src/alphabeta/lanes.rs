//! Sharing a selective search out with no messages, while it is too short for tasks.
//!
//! Every searcher deepens the root. On the principal variation each first tries the moves of its own [`Lane`], and by
//! the time that it comes to the others, their results are usually in the table. Where they are not, it tries the
//! moves below in reverse, to meet their owner half way.

use std::cmp::Reverse;

use plygrid_game::{Depth, Evaluation, Game};

use super::{Candidate, Search};
use crate::Lane;

/// A shallower result would arrive too late to be of use.
const LEAST_DEPTH: Depth = 4;

impl Lane {
    pub(super) fn owns<M>(self, candidate: &Candidate<M>) -> bool {
        candidate.index % self.count == self.number
    }
}

/// The place that a move had in the usual order, which decides its reduction.
pub(super) fn usual_place<M>(candidate: &Candidate<M>) -> usize {
    candidate.rank as u16 as usize
}

impl<G: Game, E: Evaluation<G>> Search<'_, G, E> {
    /// Whether a node's moves after the first are tried in another order than usual.
    #[inline(always)]
    pub(super) fn parts_ways(&self, depth: Depth, on_line: bool) -> bool {
        self.orders.lane.count > 1 && (on_line || self.is_visiting) && depth >= LEAST_DEPTH
    }

    /// Ranks the candidates from `second` to `end` in this lane's order.
    #[inline(never)]
    pub(super) fn part_ways(&mut self, second: usize, end: usize, on_line: bool) {
        let (lane, rest) = (self.orders.lane, &mut self.scratch.candidates[second..end]);
        rest.sort_by_key(|candidate| Reverse(candidate.rank));
        for (place, candidate) in (1..).zip(rest) {
            let is_own = (on_line || lane.count > 2) && lane.owns(candidate);
            candidate.rank = (if is_own { 4096 - place } else { place }) << 16 | place;
        }
    }
}
