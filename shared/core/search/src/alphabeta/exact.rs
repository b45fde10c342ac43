//! Fail-soft principal-variation search. With any table contents, the value is that of plain minimax.

use plygrid_game::score::INFINITY;
use plygrid_game::{Bounds, Depth, Evaluation, Game, Score};

use super::{
    Candidate, FORCED_TABLE_DEPTH, LOOKAHEAD_DEPTH, MANY_MOVES, Node, Open, Search, TABLE_DEPTH, bring_best_forward,
};

/// A move that is marked as busy waits: from this depth, or once its node has cost this much. Small ones have no marks.
const MARKED_DEPTH: Depth = 8;
const MARKED_NODES: u64 = 512;
/// From this depth, a helper has an order of its own.
const SHUFFLED_DEPTH: Depth = 5;
/// Of [`MANY_MOVES`], so many are tried in the order of their ranks.
const SORTED_OF_MANY: usize = 8;

impl<G: Game, E: Evaluation<G>> Search<'_, G, E> {
    #[inline(always)]
    pub(super) fn search(&mut self, node: &Node<G::State>, depth: Depth, alpha: Score, beta: Score) -> Score {
        if beta > alpha + 1 {
            self.search_moves(node, depth, alpha, beta)
        } else if depth == 0 {
            self.quiesce(node, beta)
        } else if depth < TABLE_DEPTH {
            self.last_ply(node, beta)
        } else if depth == 2 && self.game.knows_calm_moves(&node.state) {
            self.two_plies(node, beta)
        } else if depth < FORCED_TABLE_DEPTH && !self.game.is_quiet(&node.state) {
            self.forced_plies(node, depth, beta)
        } else {
            self.search_moves(node, depth, alpha, beta)
        }
    }

    pub(super) fn search_moves(&mut self, node: &Node<G::State>, depth: Depth, mut alpha: Score, beta: Score) -> Score {
        let (entry_alpha, is_pv) = (alpha, beta > alpha + 1);
        if is_pv {
            self.scratch.lines[node.ply].clear();
        }
        if let Some(score) = self.score_without_moves(node, depth, alpha, beta) {
            return score;
        }
        let (key, probe) = self.look_up(node, depth);
        // The principal variation is searched even when the table knows its value, so that its line is whole.
        if let Some(score) = probe.bounds.from_stored(node.ply).answer(alpha, beta).filter(|_| !is_pv) {
            self.count_hit(&probe);
            return score;
        }

        let first = self.scratch.candidates.len();
        let at_entry = (self.link.work.nodes, self.link.covered);
        self.list_moves(node, probe.best, |_, _| 0);
        let (end, height) = self.open(node, key, depth, (!is_pv).then_some(beta), first);
        if depth >= LOOKAHEAD_DEPTH {
            self.look_ahead(node, depth, beta, first..end);
        }
        // Near the leaves the table's move usually refutes, so the others are ranked only when it has not.
        let ranked_from = first + usize::from(probe.best.is_some() && depth < LOOKAHEAD_DEPTH);
        let (mut best_score, mut best) = (-INFINITY, None);
        for place in first..end {
            if place == ranked_from && place + 1 < end {
                self.rank(node, depth, beta, place..end);
            }
            let candidate = if self.has_company(depth, height) && (place > first || !is_pv) {
                self.pick_in_company(node, depth, (first, place, end), alpha)
            } else {
                self.pick_candidate(node, depth, place, first, end)
            };
            self.scratch.stack[height].current = place;
            let below = depth.saturating_sub(1);
            let nodes_before = self.link.work.nodes;
            let mut score = INFINITY;
            if place > first || !is_pv {
                score = self.after_move(
                    node,
                    candidate.played,
                    (alpha, alpha + 1),
                    #[inline(always)]
                    |search, child, alpha, _| search.search(child, below, alpha, alpha + 1),
                );
            }
            if is_pv && score > alpha && (score < beta || place == first) && self.ending.is_none() {
                score = self.after_move(node, candidate.played, (alpha, beta), |search, child, alpha, beta| {
                    search.search_moves(child, below, alpha, beta)
                });
            }
            if self.ending.is_some() {
                break;
            }
            let searched = &mut self.scratch.candidates[place];
            searched.score = score as i16;
            searched.nodes = u32::try_from(self.link.work.nodes - nodes_before).unwrap_or(u32::MAX);
            best_score = best_score.max(score);
            if score > alpha {
                (alpha, best) = (score, Some(place));
                if score >= beta {
                    break;
                }
                self.extend_line(node.ply, candidate.index);
            }
        }

        if let Some(score) = self.take_overtaking(height) {
            // It is recorded again, since no one thread knows what the node has cost.
            (best_score, best) = (score, None);
        }
        if self.ending.is_none() {
            let bounds = Bounds::from_search(best_score, entry_alpha, beta);
            if let Some(best) = best
                && end - first > 1
            {
                self.learn(node, depth, beta, first..best + 1);
            }
            let best = best.map(|place| self.scratch.candidates[place].index);
            self.record(key, depth, bounds.to_stored(node.ply), best, at_entry);
            self.end_if_kept(height, bounds);
        }
        self.close(first, height);
        best_score
    }

    /// Ends the task if the nodes above this finished one were given away.
    #[inline(always)]
    fn end_if_kept(&mut self, height: usize, bounds: Bounds) {
        if height == self.link.given_away && height > 0 {
            self.ending.get_or_insert(Ok(bounds));
        }
    }

    /// Brings the best remaining candidate to `place`.
    #[inline(always)]
    fn pick_candidate(
        &mut self,
        node: &Node<G::State>,
        depth: Depth,
        place: usize,
        first: usize,
        end: usize,
    ) -> Candidate<G::Move> {
        let is_helping = self.link.company.helper.number > 0 && depth >= SHUFFLED_DEPTH;
        let has_cost_much = |open: &Open<_>| depth > 1 && self.link.work.nodes - open.nodes_at_entry >= MARKED_NODES;
        let heeds_marks = self.link.orders.heeds_marks
            && (depth >= MARKED_DEPTH || is_helping || self.scratch.stack.last().is_some_and(has_cost_much));
        if place == first || !(heeds_marks || depth > self.always_counted_from) {
            let is_sorted = end - first <= MANY_MOVES || place - first < SORTED_OF_MANY;
            return bring_best_forward(&mut self.scratch.candidates[place..if is_sorted { end } else { place + 1 }]);
        }
        let candidate = self.pick_deferring(node, depth - 1, place..end, heeds_marks);
        if place == first + 1 && !candidate.is_deferred && is_helping {
            self.shuffle(place + 1..end);
        }
        candidate
    }
}
