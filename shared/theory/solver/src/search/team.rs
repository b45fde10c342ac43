//! Several threads that share a table solving one node together, as in ABDADA.
//!
//! Each searches the whole node, and counts itself into the nodes that it is in. They keep together where one move is
//! expected to win, and part where every move must be refuted. No thread waits, and any one of them finds the answer.

use std::cmp::Reverse;

use plygrid_game::{Bounds, Key};
use plygrid_search::SearchError;

use super::{DEPTH, Open, Search, pair};
use crate::arena::{Arena, Step};

/// After so many of a node's moves have failed, searchers share out the rest. A node that should have a winning move
/// takes more.
const FAILURES_TO_PART: u32 = 3;
const FAILURES_TO_DOUBT: u32 = 8;

/// The start of a search has no step, and few threads are at one that is not theirs.
fn counter(step: Option<Step>) -> Key {
    step.map_or(Key::default(), |step| Key { low: step.key.low.wrapping_add_signed(step.banked.into()), ..step.key })
}

impl Open {
    /// Whether so many of its moves have failed that all probably will. At the start of a search they never part, since
    /// the table could not tell the others of a win there.
    #[inline(always)]
    pub(super) fn expects_to_fail(&self) -> bool {
        self.step.is_some() && self.failures >= if self.is_refuting { FAILURES_TO_DOUBT } else { FAILURES_TO_PART }
    }
}

impl<A: Arena> Search<'_, A> {
    #[inline(always)]
    pub(super) fn has_company(&self, open: &Open) -> bool {
        open.is_counted && self.solver.table.occupancy.threads_in(counter(open.step), DEPTH) > 1
    }

    #[inline(always)]
    pub(super) fn is_taken(&self, step: Step) -> bool {
        self.solver.table.occupancy.threads_in(counter(Some(step)), DEPTH) > 0
    }

    /// Counts the thread into all its open nodes. Each count is a cache miss, so most small nodes go without.
    pub(super) fn count_in(&mut self) {
        for open in self.solver.stack.iter_mut().rev().take_while(|open| !open.is_counted) {
            self.solver.table.occupancy.enter(counter(open.step), DEPTH);
            open.is_counted = true;
        }
    }

    #[inline(always)]
    pub(super) fn count_out(&self, open: &Open) {
        if open.is_counted {
            self.solver.table.occupancy.leave(counter(open.step), DEPTH);
        }
    }

    /// The place of the move that a teammate is searching at the top node, if one is.
    #[inline(never)]
    pub(super) fn teammates_move(&mut self) -> Result<Option<usize>, SearchError> {
        let height = self.solver.stack.len() - 1;
        let Open { first, current, end, .. } = self.solver.stack[height];
        self.solver.attempts[current..end].sort_by_key(|attempt| Reverse(attempt.rank));
        for place in current..end {
            let (state, above) = pair(&mut self.solver.states, height);
            let (choice, _) = &self.solver.choices[first + self.solver.attempts[place].index as usize];
            let step = self.solver.arena.play(state, choice, above)?;
            self.link.work.nodes += 1;
            if step.ended.is_none() && self.is_taken(step) {
                return Ok(Some(place));
            }
        }
        Ok(None)
    }

    /// Drops the nodes above the outermost one, from `base` up, that another searcher has finished. Gives its bounds.
    pub(super) fn yield_to_finished(&mut self, base: usize) -> Option<Bounds> {
        let (height, bounds) = (base.max(self.link.given_away)..self.solver.stack.len()).find_map(|height| {
            let Open { step, threshold, .. } = self.solver.stack[height];
            Some((height, self.recall(&step?, threshold).0?))
        })?;
        while self.solver.stack.len() > height + 1 {
            self.pop();
        }
        Some(bounds)
    }
}

/// A search that stops or panics must not leave its nodes looking occupied.
impl<A: Arena> Drop for Search<'_, A> {
    fn drop(&mut self) {
        while self.pop().is_some() {}
    }
}
