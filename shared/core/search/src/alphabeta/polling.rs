//! What the search does between nodes for its host: report, stop, announce and split.

use std::cmp::Reverse;

use plygrid_game::score::INFINITY;
use plygrid_game::{Bounds, Evaluation, Game, Score};

use super::{Candidate, Open, Search};
use crate::{Entry, Frame, Origin, SearchError};

impl<G: Game, E: Evaluation<G>> Search<'_, G, E> {
    #[cold]
    #[inline(never)]
    pub(super) fn poll(&mut self) {
        self.report();
        self.next_poll = self.work.nodes + self.orders.poll_every;
        if self.orders.stop {
            self.ending.get_or_insert(Err(SearchError::Stopped));
            return;
        }
        if self.selectivity.is_none() {
            self.announce();
        }
        if self.may_split && self.cost_of(self.given_away).is_some_and(|nodes| nodes >= self.orders.split_after) {
            self.split();
        }
    }

    pub(super) fn report(&mut self) {
        let fresh = self.work - std::mem::replace(&mut self.reported, self.work);
        self.table.count_writes(fresh.writes);
        self.orders = self.host.poll(fresh, &mut self.scratch.history);
    }

    /// The nodes spent so far on the open node at `height`.
    fn cost_of(&self, height: usize) -> Option<u64> {
        self.scratch.stack.get(height).map(|open| self.work.nodes - open.nodes_at_entry)
    }

    /// Marks costly open nodes as busy, so that other searchers do something else first.
    fn announce(&mut self) {
        while let Some(nodes) = self.cost_of(self.announced).filter(|&nodes| nodes >= self.orders.announce_from) {
            let Open { key, depth, .. } = self.scratch.stack[self.announced];
            self.announced += 1;
            if depth > 0 {
                let work = (nodes | 1).ilog2().min(31) as u8;
                let mark = Entry { key, depth, bounds: Bounds::OPEN, best: None, work, is_selective: false };
                // Open bounds contradict nothing.
                let _ = self.table.merge(&mark, Origin::Local);
                self.host.publish(mark);
            }
        }
    }

    /// Gives away the outermost open nodes. The search keeps an open node, so it never has to wait for new work.
    fn split(&mut self) {
        let stack = &self.scratch.stack;
        let has_work_to_give = |open: &Open<G::State>| open.current + 1 < open.end;
        // A node's first move may refute it, which makes the others worthless. Of two such nodes in a row, one
        // is expected to need all its moves.
        let mut unsure = 0;
        // Forced nodes near the leaves are not on the stack, and frames must form an unbroken path.
        let has_open_child = |&height: &usize| {
            let (open, child) = (&stack[height], &stack[height + 1]);
            open.depth > 0 && open.ply.is_some_and(|ply| child.ply == Some(ply + 1))
        };
        let last = (self.given_away..stack.len() - 1).take_while(has_open_child).find(|&height| {
            let open = &stack[height];
            unsure += usize::from(has_work_to_give(open));
            has_work_to_give(open) && (open.current > open.first + 1 || unsure == 2)
        });
        if let Some(last) = last {
            let frames = (self.given_away..=last).map(|height| self.frame(&stack[height])).collect();
            self.given_away = last + 1;
            self.host.split(frames);
        }
    }

    fn frame(&self, open: &Open<G::State>) -> Frame {
        let mut candidates = self.scratch.candidates[open.first..open.end].to_vec();
        candidates[open.current + 1 - open.first..].sort_by_key(|candidate| Reverse(candidate.rank));
        let describe = |candidate: &Candidate<G::Move>| {
            let turn_changes =
                self.game.turn(&self.game.play(&open.state, candidate.played)) != self.game.turn(&open.state);
            // The window is null and the node still open, so every finished move failed low.
            let bounds = Bounds { lower: -INFINITY, upper: Score::from(candidate.score) };
            (candidate.index, bounds.across(turn_changes))
        };
        let kept = self.scratch.candidates[open.current].index;
        Frame { moves: candidates.iter().map(describe).collect(), kept, reduction: open.reduction }
    }
}
