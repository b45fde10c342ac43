//! The last plies, where most nodes are: null windows only, and no table.

use std::ops::ControlFlow;

use plygrid_game::score::loss_at;
use plygrid_game::{Depth, Evaluation, Game, Score};

use super::{Node, Search};

impl<G: Game, E: Evaluation<G>> Search<'_, G, E> {
    #[inline(always)]
    pub(super) fn score_if_ended(&self, node: &Node<G::State>) -> Option<Score> {
        if !self.game.can_move(&node.state) {
            return Some(self.game.score_when_stuck(&node.state, node.ply));
        }
        self.scratch.trail.is_drawn(self.game, &node.state).then_some(0)
    }

    #[inline(always)]
    pub(super) fn leaf_score(&self, node: &Node<G::State>) -> Score {
        match self.doomed {
            None => self.evaluation.evaluate(&node.state, node.tally),
            Some(side) if side == self.game.turn(&node.state) => -1,
            Some(_) => 1,
        }
    }

    #[inline(always)]
    pub(super) fn quiesce(&mut self, node: &Node<G::State>, beta: Score) -> Score {
        if self.game.is_quiet(&node.state) {
            self.score_if_ended(node).unwrap_or_else(|| self.leaf_score(node))
        } else {
            self.last_ply(node, beta)
        }
    }

    #[inline(always)]
    fn each_move(
        &mut self,
        node: &Node<G::State>,
        beta: Score,
        descend: impl Fn(&mut Self, &Node<G::State>, Score, Score) -> Score + Copy,
    ) -> Score {
        if self.scratch.trail.is_drawn(self.game, &node.state) && self.game.can_move(&node.state) {
            return 0;
        }
        let mut best = loss_at(node.ply);
        let _ = self.game.for_each_move(
            &node.state,
            #[inline(always)]
            |played| {
                best = best.max(self.after_move(node, played, (beta - 1, beta), descend));
                if best >= beta { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            },
        );
        // Any move would have scored more.
        if best == loss_at(node.ply) { self.game.score_when_stuck(&node.state, node.ply) } else { best }
    }

    #[inline(never)]
    pub(super) fn last_ply(&mut self, node: &Node<G::State>, beta: Score) -> Score {
        self.each_move(
            node,
            beta,
            #[inline(always)]
            |search, child, _, beta| search.quiesce(child, beta),
        )
    }

    #[inline(never)]
    pub(super) fn forced_plies(&mut self, node: &Node<G::State>, depth: Depth, beta: Score) -> Score {
        self.each_move(
            node,
            beta,
            #[inline(always)]
            |search, child, _, beta| search.search(child, depth - 1, beta - 1, beta),
        )
    }
}
