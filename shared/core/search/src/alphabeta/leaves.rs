//! The last plies, where most nodes are: null windows only, and no table.

use std::ops::ControlFlow;

use plygrid_game::score::loss_at;
use plygrid_game::{Depth, Evaluation, Game, Score, Trail};

use super::{Node, Search};

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Any,
    CalmFirst,
    CalmLast,
}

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
        if self.game.is_quiet(&node.state) { self.quiet_score(node) } else { self.exchange(node, beta) }
    }

    #[inline(always)]
    fn quiet_score(&self, node: &Node<G::State>) -> Score {
        self.score_if_ended(node).unwrap_or_else(|| self.leaf_score(node))
    }

    /// Tries the moves until one refutes. `score` is told whether each is calm.
    #[inline(always)]
    fn each_move(
        &mut self,
        node: &Node<G::State>,
        beta: Score,
        order: Order,
        score: impl Fn(&mut Self, G::Move, bool) -> Score,
    ) -> Score {
        if self.scratch.trail.is_drawn(self.game, &node.state) && self.game.can_move(&node.state) {
            return 0;
        }
        let game = self.game;
        let mut best = loss_at(node.ply);
        let mut visit = inlined(
            #[inline(always)]
            |played, is_calm| {
                best = best.max(score(self, played, is_calm));
                if best >= beta { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            },
        );
        let _ = match order {
            Order::Any => game.for_each_move(
                &node.state,
                #[inline(always)]
                |played| visit(played, false),
            ),
            _ => game.for_each_move_by_calm(&node.state, order == Order::CalmFirst, visit),
        };
        // Any move would have scored more.
        if best == loss_at(node.ply) { self.game.score_when_stuck(&node.state, node.ply) } else { best }
    }

    #[inline(always)]
    fn quiesce_after(&mut self, node: &Node<G::State>, played: G::Move, beta: Score) -> Score {
        self.after_move_untraced(
            node,
            played,
            (beta - 1, beta),
            #[inline(always)]
            |search, child, _, beta| {
                // A step of the trail costs a key, and most leaves never look at it.
                if search.game.is_quiet(&child.state) && !Trail::may_repeat(search.game, &child.state) {
                    return search.quiet_score(child);
                }
                search.on_trail(
                    node,
                    child,
                    #[inline(always)]
                    |search| search.quiesce(child, beta),
                )
            },
        )
    }

    /// A position past the nominal depth that is not quiet.
    #[inline(never)]
    fn exchange(&mut self, node: &Node<G::State>, beta: Score) -> Score {
        self.each_move(
            node,
            beta,
            Order::Any,
            #[inline(always)]
            |search, played, _| search.quiesce_after(node, played, beta),
        )
    }

    /// A calm move is the cheapest here, since its evaluation is its score.
    #[inline(never)]
    pub(super) fn last_ply(&mut self, node: &Node<G::State>, beta: Score) -> Score {
        self.each_move(
            node,
            beta,
            Order::CalmFirst,
            #[inline(always)]
            |search, played, is_calm| {
                if !is_calm {
                    return search.quiesce_after(node, played, beta);
                }
                search.link.work.nodes += 1;
                let tally = -(node.tally + search.evaluation.gain(&node.state, played));
                -search.leaf_score(&Node { state: search.game.play(&node.state, played), tally, ply: node.ply + 1 })
            },
        )
    }

    /// Tries the moves until one refutes. `score` is given the position after each, and its beta.
    #[inline(always)]
    fn each_child(
        &mut self,
        node: &Node<G::State>,
        beta: Score,
        order: Order,
        score: impl Fn(&mut Self, &Node<G::State>, Score) -> Score,
    ) -> Score {
        self.each_move(
            node,
            beta,
            order,
            #[inline(always)]
            |search, played, _| {
                search.after_move(
                    node,
                    played,
                    (beta - 1, beta),
                    #[inline(always)]
                    |search, child, _, beta| score(search, child, beta),
                )
            },
        )
    }

    /// A move that forces the reply is the cheapest here.
    #[inline(never)]
    pub(super) fn two_plies(&mut self, node: &Node<G::State>, beta: Score) -> Score {
        self.each_child(node, beta, Order::CalmLast, Self::last_ply)
    }

    #[inline(never)]
    pub(super) fn forced_plies(&mut self, node: &Node<G::State>, depth: Depth, beta: Score) -> Score {
        self.each_child(
            node,
            beta,
            Order::Any,
            #[inline(always)]
            |search, child, beta| search.search(child, depth - 1, beta - 1, beta),
        )
    }
}

/// A closure can have an attribute only as an argument.
#[inline(always)]
pub(super) fn inlined<F>(closure: F) -> F {
    closure
}
