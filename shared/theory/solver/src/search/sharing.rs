//! What the search does for its host: store and publish results, report, mark busy nodes and split.

use std::cmp::Reverse;

use plygrid_game::score::INFINITY;
use plygrid_game::{Bounds, Depth, Key, MoveIndex};
use plygrid_search::{Entry, Frame, Kept, SearchError};

use super::{Attempt, DEPTH, Open, Search, Solver, shift};
use crate::arena::Arena;

/// A node here costs several of a draughts search, so the host is asked that much sooner.
const POLL_DIVISOR: u64 = 4;
/// The coordinator replays the path to a node that is given away, and keeps all its children. So a node stays with its
/// search if it is deeper or wider than this.
const MOST_SHARED_PLIES: usize = 256;
const MOST_SHARED_MOVES: usize = 2048;
/// After so many of a node's moves have failed, the rest must probably be refuted too, which is the work to hand out.
const FAILURES_TO_GIVE: u32 = 2;
/// If none of so many nodes has shown that, they are handed out on a guess.
const MOST_GUESSES: usize = 4;
/// An onlooker is shown no deeper nodes.
const MOST_WATCHED_PLIES: usize = 16;

impl Open {
    /// The count of nodes when it was opened, and its place in the table.
    pub(super) fn place(&self) -> (u64, Option<(Key, Depth)>) {
        (self.nodes_at_entry, self.step.map(|step| (step.key, DEPTH)))
    }
}

impl<A: Arena> Search<'_, A> {
    /// Whether the children of the open node at `height` wait for a blocking store. Its choices stand in for a depth.
    #[inline(always)]
    pub(super) fn is_fetched(&self, height: usize) -> bool {
        let fetch_from = self.link.orders.fetch_from;
        let is_blocking = fetch_from != Depth::MAX;
        is_blocking && self.solver.stack.get(height).is_some_and(|open| open.end - open.first >= fetch_from.into())
    }

    /// Stores the result of a node that has just left the stack.
    #[inline(always)]
    pub(super) fn record(&mut self, open: &Open, bounds: Bounds) -> Result<(), SearchError> {
        let Some(step) = &open.step else { return Ok(()) };
        // The ends of the range say nothing, and so must not be shifted.
        let lower = if bounds.lower > A::RANGE.lower { bounds.lower } else { -INFINITY };
        let upper = if bounds.upper < A::RANGE.upper { bounds.upper } else { INFINITY };
        let bounds = shift(Bounds { lower, upper }, -step.banked);
        let entry = Entry { key: step.key, depth: DEPTH, bounds, best: None, work: 0, is_selective: false };
        let is_blocking = self.is_fetched(self.solver.stack.len().wrapping_sub(1));
        Ok(self.link.record(&self.solver.table, entry, (open.nodes_at_entry, open.covered_at_entry), is_blocking)?)
    }

    #[cold]
    #[inline(never)]
    pub(super) fn poll(&mut self) -> Result<(), SearchError> {
        self.report()?;
        self.link.next_poll = self.link.work.nodes + self.link.orders.poll_every / POLL_DIVISOR;
        if self.link.orders.stop {
            return Err(SearchError::Stopped);
        }
        self.solver.make_room()?;
        if self.link.company.has_team {
            self.count_in();
        }
        if self.link.hears_others() {
            let Solver { arena, table, .. } = &mut *self.solver;
            arena.share_through(table).try_for_each(|(entry, nodes)| self.link.record_aside(table, entry, nodes))?;
        }
        self.link.host.merge_weights(&mut self.solver.order.weights);
        let stack = &self.solver.stack;
        self.link.mark_busy(&self.solver.table, stack, Open::place);
        let (solver, nodes) = (&*self.solver, self.link.work.nodes);
        let outermost = || (0..stack.len().min(MOST_WATCHED_PLIES)).take_while(|&height| solver.can_be_framed(height));
        self.link.host.watch(&|| outermost().map(|height| solver.frame(height, nodes)).collect());
        if self.may_split
            && stack.get(self.link.given_away).is_some_and(|open| self.link.is_due_to_split(open.nodes_at_entry))
        {
            let frames = self.frames_to_give();
            let kept = Kept { depth: DEPTH, beta: stack[self.link.given_away + frames.len()].threshold };
            self.link.split(frames, Some(kept));
        }
        Ok(())
    }

    pub(super) fn report(&mut self) -> Result<(), SearchError> {
        self.link.work.nodes += self.solver.arena.take_work()?;
        self.link.report(&self.solver.table);
        Ok(())
    }

    /// The outermost open nodes, as far as the first that is likely to need its other moves.
    fn frames_to_give(&self) -> Vec<Frame> {
        let stack = &self.solver.stack;
        let has_work_to_give = |open: &Open| open.current + 1 < open.end;
        let can_be_framed =
            |&height: &usize| self.solver.can_be_framed(height) && self.plies + height < MOST_SHARED_PLIES;
        let mut guesses = 0;
        let last = (self.link.given_away..stack.len()).take_while(can_be_framed).find(|&height| {
            let open = &stack[height];
            guesses += usize::from(has_work_to_give(open));
            has_work_to_give(open) && (open.failures >= FAILURES_TO_GIVE || guesses == MOST_GUESSES)
        });
        let heights = self.link.given_away..last.map_or(0, |last| last + 1);
        heights.map(|height| self.solver.frame(height, self.link.work.nodes)).collect()
    }
}

impl<A: Arena> Solver<A> {
    fn can_be_framed(&self, height: usize) -> bool {
        let Open { first, end, .. } = self.stack[height];
        self.stack.get(height + 1).is_some_and(|above| above.is_child) && end - first <= MOST_SHARED_MOVES
    }

    /// `nodes` is the search's count.
    fn frame(&self, height: usize, nodes: u64) -> Frame {
        let open = &self.stack[height];
        let mut attempts = self.attempts[open.first..open.end].to_vec();
        attempts[open.current - open.first].nodes = (nodes - self.stack[height + 1].nodes_at_entry) as f32;
        attempts[open.current + 1 - open.first..].sort_by_key(|attempt| Reverse(attempt.rank));
        let describe = |attempt: &Attempt| {
            (attempt.index as MoveIndex, Bounds { lower: -INFINITY, upper: attempt.upper }.across(attempt.turn_changes))
        };
        Frame {
            moves: attempts.iter().map(describe).collect(),
            kept: self.attempts[open.current].index as MoveIndex,
            nodes: attempts.iter().map(|attempt| attempt.nodes as u64).collect(),
        }
    }
}
