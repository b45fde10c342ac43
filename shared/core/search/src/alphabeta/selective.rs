//! Selective principal-variation search, on the same stack as the exact one.
//!
//! Its keys leave out the history, and it takes scores from greater depths.

use std::ops::ControlFlow;

use plygrid_game::score::{DECIDED, INFINITY, loss_at};
use plygrid_game::{Bounds, Depth, Evaluation, Game, Key, MoveIndex, Score};

use super::lazy_smp::TRUST_REDUCTION;
use super::leaves::inlined;
use super::{FORCED_TABLE_DEPTH, Node, Open, Scratch, Search, bring_best_forward};
use crate::history::Kind;
use crate::split_point::{Best, Brother};
use crate::table::Probe;
use crate::{SearchError, Selectivity, Technique};

/// What can be told of a node before its moves are tried.
enum Forecast {
    /// It will fail high, with this score.
    Cut(Score),
    /// Only a sacrifice can score more than this, which is too little.
    Futile(Score),
    Open,
}

/// A node whose moves are on the stack.
struct Listed {
    depth: Depth,
    height: usize,
    is_quiet: bool,
    futile: Option<Score>,
}

impl<G: Game, E: Evaluation<G>> Search<'_, G, E> {
    #[inline(always)]
    pub(super) fn select(
        &mut self,
        how: Selectivity,
        node: &Node<G::State>,
        depth: Depth,
        alpha: Score,
        beta: Score,
    ) -> Score {
        if beta > alpha + 1 {
            self.scratch.lines[node.ply].clear();
        }
        if depth == 0 {
            self.settle(node, how.heeds_threats, alpha, beta)
        } else {
            self.select_node(how, node, depth, alpha, beta)
        }
    }

    /// The score of a node below the root that is drawn, or that the endgame tables hold.
    #[inline(always)]
    fn score_if_known(&mut self, node: &Node<G::State>) -> Option<Score> {
        if node.ply == 0 {
            return None;
        }
        if self.scratch.trail.is_as_good_as_drawn(self.game, &node.state) && self.game.can_move(&node.state) {
            return Some(0);
        }
        self.evaluation.look_up(&node.state, node.ply).unwrap_or_else(|damage| {
            self.ending = Some(Err(SearchError::Failed(damage)));
            Some(0)
        })
    }

    /// Plays out the captures, and if `heeds_threat` the answer to one threat.
    #[inline(always)]
    fn settle(&mut self, node: &Node<G::State>, heeds_threat: bool, alpha: Score, beta: Score) -> Score {
        if let Some(score) = self.score_if_known(node) {
            score
        } else if !self.game.is_quiet(&node.state) {
            self.settle_moves(node, heeds_threat, alpha, beta)
        } else if heeds_threat && self.game.is_threatened(&node.state) {
            self.settle_moves(node, false, alpha, beta)
        } else if self.game.can_move(&node.state) {
            self.evaluation.evaluate(&node.state, node.tally)
        } else {
            self.game.score_when_stuck(&node.state, node.ply)
        }
    }

    #[inline(never)]
    fn settle_moves(&mut self, node: &Node<G::State>, heeds_threat: bool, alpha: Score, beta: Score) -> Score {
        let mut best = -INFINITY;
        let _ = self.game.for_each_move(
            &node.state,
            #[inline(always)]
            |played| {
                best = best.max(self.after_move(
                    node,
                    played,
                    (alpha.max(best), beta),
                    #[inline(always)]
                    |search, child, alpha, beta| search.settle(child, heeds_threat, alpha, beta),
                ));
                if best >= beta { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            },
        );
        if best == -INFINITY { self.game.score_when_stuck(&node.state, node.ply) } else { best }
    }

    #[inline(never)]
    fn select_node(
        &mut self,
        how: Selectivity,
        node: &Node<G::State>,
        depth: Depth,
        alpha: Score,
        beta: Score,
    ) -> Score {
        if self.link.work.nodes >= self.link.next_poll {
            self.poll();
        }
        if self.heeds_cut_off() {
            return 0;
        }
        let reachable = Bounds { lower: loss_at(node.ply), upper: -loss_at(node.ply + 1) };
        if let Some(score) = reachable.answer(alpha, beta).or_else(|| self.score_if_known(node)) {
            return score;
        }
        let is_pv = beta > alpha + 1;
        let is_quiet = self.game.is_quiet(&node.state);
        let key = self.game.key(&node.state).plus(self.salt);
        let probe = (is_pv || is_quiet || depth >= FORCED_TABLE_DEPTH).then(|| self.recall(key, depth));
        if !is_pv
            && let Some(probe) = probe
            && let Some(score) = probe.bounds.from_stored(node.ply).answer(alpha, beta)
        {
            self.count_hit(&probe);
            return score;
        }

        let (nodes_at_entry, covered_at_entry) = (self.link.work.nodes, self.link.covered);
        let may_guess = is_quiet && !is_pv && node.ply > 0 && beta.abs() < DECIDED / 2;
        let futile = match if may_guess { self.forecast(how, node, depth, beta) } else { Forecast::Open } {
            Forecast::Cut(score) => return score,
            Forecast::Futile(score) => Some(score),
            Forecast::Open => None,
        };
        let first = self.scratch.candidates.len();
        self.list_moves(
            node,
            probe.and_then(|probe| probe.best),
            #[inline(always)]
            |search, played| {
                let kind = Kind::of(search.game, &node.state, played);
                search.scratch.history.rank(kind, search.evaluation.gain(&node.state, played))
            },
        );
        if self.scratch.candidates.len() == first {
            return self.game.score_when_stuck(&node.state, node.ply);
        }
        let (_, height) = self.open(node, key, depth, (!is_pv).then_some(beta), first);
        let searched = self.select_moves(how, node, &Listed { depth, height, is_quiet, futile }, alpha, beta);
        let (score, best) =
            self.take_overtaking(height).map_or((searched.score, searched.place), |score| (score, None));
        if self.ending.is_none() {
            let bounds = Bounds::from_search(score, alpha, beta);
            let best = best.map(|place| self.update_history(node, first, place));
            if probe.is_some() {
                self.record(key, depth, bounds.to_stored(node.ply), best, (nodes_at_entry, covered_at_entry));
            }
        }
        self.close(first, height);
        score
    }

    /// Credits the best move and debits those tried before it. Returns the best move's index.
    #[inline(always)]
    fn update_history(&mut self, node: &Node<G::State>, first: usize, best: usize) -> MoveIndex {
        let Scratch { candidates, history, .. } = &mut *self.scratch;
        if candidates.len() - first > 1 {
            for failed in &candidates[first..best] {
                history.learn(Kind::of(self.game, &node.state, failed.played), false);
            }
            history.learn(Kind::of(self.game, &node.state, candidates[best].played), true);
        }
        candidates[best].index
    }

    #[inline(always)]
    fn recall(&mut self, key: Key, depth: Depth) -> Probe {
        if depth >= self.link.orders.fetch_from {
            self.link.host.fetch(key);
        }
        self.table.probe_selective(key, depth)
    }

    /// For a quiet node and a null window.
    #[inline(always)]
    fn forecast(&mut self, how: Selectivity, node: &Node<G::State>, depth: Depth, beta: Score) -> Forecast {
        if let Some((shallow, margin)) = how.probcut(depth) {
            let score = self.select_node(how, node, shallow, beta + margin - 1, beta + margin);
            if score >= beta + margin || self.ending.is_some() {
                return Forecast::Cut(if score >= DECIDED { score } else { score - margin });
            }
        } else if let Some((loss, gain)) = how.futility_margins(depth)
            && !self.game.is_threatened(&node.state)
            && self.game.can_move(&node.state)
        {
            let score = self.evaluation.evaluate(&node.state, node.tally);
            if score - loss >= beta {
                return Forecast::Cut(score - loss);
            } else if score + gain < beta {
                return Forecast::Futile(score + gain);
            }
        }
        Forecast::Open
    }

    #[inline(always)]
    fn select_moves(
        &mut self,
        how: Selectivity,
        node: &Node<G::State>,
        listed: &Listed,
        alpha: Score,
        beta: Score,
    ) -> Best {
        let &Listed { depth, height, is_quiet, futile } = listed;
        let Open { first, end, key, .. } = self.scratch.stack[height];
        let is_pv = beta > alpha + 1;
        let below = depth - 1 + how.extension(end - first, node.ply);
        let are_dealt = is_pv && self.deals_moves(depth) && how.uses(Technique::Reductions);
        let pick = inlined(
            #[inline(always)]
            |search: &mut Self, place: usize| {
                let candidate = bring_best_forward(&mut search.scratch.candidates[place..end]);
                let mut reduction = if is_quiet { how.reduction(depth, place - first, is_pv) } else { 0 };
                if are_dealt && place > first && !search.link.company.helper.owns(key, &candidate) {
                    reduction = reduction.max((reduction + TRUST_REDUCTION).min(below - 1));
                }
                (candidate.played, Brother { place, index: candidate.index, reduction })
            },
        );
        let mut best = Best::above(alpha);
        for place in first..end {
            self.scratch.stack[height].current = place;
            if self.offers_at(depth) && place > first && place + 1 < end {
                self.prefetch_children(node, place);
                let brothers = (place..end).map(|place| pick(self, place).1).collect();
                return self.share_moves(how, node, (below, beta), best, brothers);
            }
            let (played, Brother { index, reduction, .. }) = pick(self, place);
            if place == first + 1 && below > reduction {
                // The first move did not refute, so the others will probably all be needed.
                self.prefetch_children(node, place);
            }
            self.scratch.path[node.ply] = index;
            let first_beta = if place == first { beta } else { best.alpha + 1 };
            let score = match futile {
                Some(score) if self.game.is_quiet(&self.game.play(&node.state, played)) => score,
                _ => self.try_move(how, node, played, (below, reduction), (best.alpha, first_beta, beta)),
            };
            if self.ending.is_some() {
                break;
            }
            if best.take(place, score) {
                if score < beta {
                    self.extend_line(node.ply, index);
                }
                if height == 0 && is_pv && !self.has_loan() {
                    let line = if score < beta { &self.scratch.lines[node.ply][..] } else { &[index] };
                    self.link.host.prefer(score, line);
                }
                if score >= beta {
                    break;
                }
            }
        }
        best
    }

    /// Scores a move, at first with its reduction and up to `window`. If it succeeds it is searched again at full
    /// depth, and then up to `beta`.
    #[inline(always)]
    pub(super) fn try_move(
        &mut self,
        how: Selectivity,
        node: &Node<G::State>,
        played: G::Move,
        (below, mut reduction): (Depth, Depth),
        (alpha, mut window, beta): (Score, Score, Score),
    ) -> Score {
        loop {
            let score = self.after_move(
                node,
                played,
                (alpha, window),
                #[inline(always)]
                |search, child, alpha, beta| search.select(how, child, below - reduction, alpha, beta),
            );
            if score <= alpha || self.ending.is_some() || (reduction == 0 && (window == beta || score >= beta)) {
                return score;
            }
            // The null window at full depth is the owner's work, and the wider search is dealt out again.
            let is_left_to_owner = reduction >= TRUST_REDUCTION && self.link.company.helper.count > 1;
            if reduction == 0 || is_left_to_owner {
                window = beta;
            }
            reduction = 0;
        }
    }
}
