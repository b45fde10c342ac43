//! What the search does between nodes for its host: report, stop, mark busy nodes and split.

use std::cmp::Reverse;

use plygrid_game::score::INFINITY;
use plygrid_game::{Bounds, Evaluation, Game, Score};

use super::{Candidate, Open, Search};
use crate::{Frame, Kept, SearchError};

impl<G: Game, E: Evaluation<G>> Search<'_, G, E> {
    #[cold]
    #[inline(never)]
    pub(super) fn poll(&mut self) {
        self.tell_best_line();
        self.link.report(self.table);
        self.link.next_poll = self.link.work.nodes + self.link.orders.poll_every;
        if self.link.orders.stop {
            self.ending.get_or_insert(Err(SearchError::Stopped));
        }
        if self.ending.is_none() {
            self.look_for_overtaking();
        }
        if self.ending.is_some() {
            return;
        }
        self.greet_teammates();
        let stack = &self.scratch.stack;
        if self.selectivity.is_none() {
            self.link.host.merge_weights(&mut self.scratch.ranker.weights);
            let describe = |open: &Open<_>| (open.nodes_at_entry, (open.depth > 0).then_some((open.key, open.depth)));
            self.link.mark_busy(self.table, stack, describe);
        }
        if self.may_split
            && stack.get(self.link.given_away).is_some_and(|open| self.link.is_due_to_split(open.nodes_at_entry))
        {
            let frames = self.frames_to_give();
            let kept = &stack[self.link.given_away + frames.len()];
            self.link.split(frames, kept.beta.map(|beta| Kept { depth: kept.depth, beta }));
        }
    }

    /// The outermost open nodes. The search keeps an open node, so it never has to wait for new work.
    fn frames_to_give(&self) -> Vec<Frame> {
        let stack = &self.scratch.stack;
        let has_work_to_give = |open: &Open<G::State>| open.current + 1 < open.end;
        // A node's first move may refute it, which makes the others worthless. Of two such nodes in a row, one
        // is expected to need all its moves.
        let mut unsure = 0;
        // Forced nodes near the leaves are not on the stack, and frames must form an unbroken path.
        let has_open_child = |&height: &usize| {
            let (open, child) = (&stack[height], &stack[height + 1]);
            open.depth > 0 && child.ply == open.ply + 1
        };
        let last = (self.link.given_away..stack.len() - 1).take_while(has_open_child).find(|&height| {
            let open = &stack[height];
            unsure += usize::from(has_work_to_give(open));
            has_work_to_give(open) && (open.current > open.first + 1 || unsure == 2)
        });
        last.map_or(&[][..], |last| &stack[self.link.given_away..=last]).iter().map(|open| self.frame(open)).collect()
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
        Frame { moves: candidates.iter().map(describe).collect(), kept, nodes: Vec::new() }
    }
}
