//! What the search does for its host: store and publish results, report, announce and split.

use std::cmp::Reverse;

use plygrid_game::score::INFINITY;
use plygrid_game::{Bounds, MoveIndex};
use plygrid_search::{Entry, Frame, Origin, SearchError};

use super::{Attempt, DEPTH, Open, Search, shift};
use crate::arena::{Arena, Step};

/// A node here costs several of a draughts search, so the host is asked that much sooner.
const POLL_DIVISOR: u64 = 2;
/// The coordinator replays the path to a node that is given away, and keeps all its children. So a node stays with its
/// search if it is deeper or wider than this.
const MOST_SHARED_PLIES: usize = 256;
const MOST_SHARED_MOVES: usize = 2048;

fn entry(step: &Step, bounds: Bounds, nodes: u64) -> Entry {
    let work = (nodes | 1).ilog2().min(31) as u8;
    Entry { key: step.key, depth: DEPTH, bounds: shift(bounds, -step.banked), best: None, work, is_selective: false }
}

impl<A: Arena> Search<'_, A> {
    /// Whether the children of the open node at `height` wait for a blocking store. Its choices stand in for a depth.
    #[inline(always)]
    pub(super) fn is_fetched(&self, height: usize) -> bool {
        let is_blocking = self.orders.fetch_from != plygrid_game::Depth::MAX;
        is_blocking
            && self.solver.stack.get(height).is_some_and(|open| open.end - open.first >= self.orders.fetch_from.into())
    }

    /// Stores the result of a node that has just left the stack.
    #[inline(always)]
    pub(super) fn record(&mut self, open: &Open, bounds: Bounds) -> Result<(), SearchError> {
        let Some(step) = &open.step else { return Ok(()) };
        let nodes = self.work.nodes - open.nodes_at_entry;
        let (entry, uncovered) = (entry(step, bounds, nodes), nodes - (self.covered - open.covered_at_entry));
        self.work.writes += 1;
        self.solver.table.merge(&entry, Origin::Local)?;
        if uncovered >= self.orders.publish_from
            || nodes >= self.orders.announce_from
            || self.is_fetched(self.solver.stack.len().wrapping_sub(1))
        {
            self.covered += uncovered;
            self.host.publish(entry);
        }
        Ok(())
    }

    #[cold]
    #[inline(never)]
    pub(super) fn poll(&mut self) -> Result<(), SearchError> {
        self.report()?;
        self.next_poll = self.work.nodes + self.orders.poll_every / POLL_DIVISOR;
        if self.orders.stop {
            return Err(SearchError::Stopped);
        }
        self.solver.make_room()?;
        self.announce();
        if self.may_split && self.cost_of(self.given_away).is_some_and(|nodes| nodes >= self.orders.split_after) {
            self.split();
        }
        Ok(())
    }

    pub(super) fn report(&mut self) -> Result<(), SearchError> {
        self.work.nodes += self.solver.arena.take_work()?;
        let fresh = self.work - std::mem::replace(&mut self.reported, self.work);
        self.solver.table.count_writes(fresh.writes);
        self.orders = self.host.poll(fresh, &mut self.solver.history);
        Ok(())
    }

    /// The nodes spent so far on the open node at `height`.
    fn cost_of(&self, height: usize) -> Option<u64> {
        self.solver.stack.get(height).map(|open| self.work.nodes - open.nodes_at_entry)
    }

    /// Marks costly open nodes as busy, so that other searchers do something else first.
    fn announce(&mut self) {
        while let Some(nodes) = self.cost_of(self.announced).filter(|&nodes| nodes >= self.orders.announce_from) {
            if let Some(step) = &self.solver.stack[self.announced].step {
                let mark = entry(step, Bounds::OPEN, nodes);
                // Open bounds contradict nothing.
                let _ = self.solver.table.merge(&mark, Origin::Local);
                self.host.publish(mark);
            }
            self.announced += 1;
        }
    }

    /// Gives away the outermost open nodes, as far as the first that is likely to need its other moves.
    fn split(&mut self) {
        let stack = &self.solver.stack;
        let has_work_to_give = |open: &Open| open.current + 1 < open.end;
        let can_be_framed = |&height: &usize| {
            stack[height + 1].is_child
                && self.plies + height < MOST_SHARED_PLIES
                && stack[height].end - stack[height].first <= MOST_SHARED_MOVES
        };
        // Of two nodes in a row, one must have all its moves refuted.
        let mut passed = 0;
        let last = (self.given_away..stack.len() - 1).take_while(can_be_framed).find(|&height| {
            passed += usize::from(has_work_to_give(&stack[height]));
            passed == 2
        });
        if let Some(last) = last {
            let frames = stack[self.given_away..=last].iter().map(|open| self.frame(open)).collect();
            self.given_away = last + 1;
            self.host.split(frames);
        }
    }

    fn frame(&self, open: &Open) -> Frame {
        let mut attempts = self.solver.attempts[open.first..open.end].to_vec();
        attempts[open.current + 1 - open.first..].sort_by_key(|attempt| Reverse(attempt.rank));
        let describe = |attempt: &Attempt| {
            (attempt.index as MoveIndex, Bounds { lower: -INFINITY, upper: attempt.upper }.across(attempt.turn_changes))
        };
        Frame {
            reduction: 0,
            moves: attempts.iter().map(describe).collect(),
            kept: self.solver.attempts[open.current].index as MoveIndex,
        }
    }
}
