//! The moves of an open node: listing them, ranking them, and learning from those that were tried.

use std::ops::{ControlFlow, Range};

use plygrid_game::score::INFINITY;
use plygrid_game::{Depth, Evaluation, Game, MoveIndex, Score};

use super::{LOOKAHEAD_DEPTH, MANY_MOVES, Node, Open, Search, TABLE_DEPTH};
use crate::ranker::Trial;

/// The rank of a move that the table shows to refute, and that of the table's move.
const REFUTING: i32 = i32::MAX;
const HINTED: i32 = i32::MAX - 1;

#[derive(Clone, Copy)]
pub(super) struct Candidate<M> {
    pub(super) played: M,
    pub(super) rank: i32,
    pub(super) index: MoveIndex,
    /// What the move scored for its player, or [`INFINITY`] before it is searched.
    pub(super) score: i16,
    /// What its search cost.
    pub(super) nodes: u32,
    /// Whether it has been put off because another searcher is in it.
    pub(super) is_deferred: bool,
}

#[inline(always)]
pub(super) fn bring_best_forward<M: Copy>(remaining: &mut [Candidate<M>]) -> Candidate<M> {
    let (mut best, mut best_rank) = (0, remaining[0].rank);
    for (other, candidate) in remaining.iter().enumerate().skip(1) {
        best = std::hint::select_unpredictable(candidate.rank > best_rank, other, best);
        best_rank = best_rank.max(candidate.rank);
    }
    remaining.swap(0, best);
    remaining[0]
}

/// What the moves of one node have in common, for the ranker.
struct Setting {
    lead: Score,
    is_forced: bool,
    earlier_slot: usize,
}

impl<G: Game, E: Evaluation<G>> Search<'_, G, E> {
    /// Appends a node's moves to the candidates. The table's move, the `hint`, outranks what `rank` gives.
    #[inline(always)]
    pub(super) fn list_moves(
        &mut self,
        node: &Node<G::State>,
        hint: Option<MoveIndex>,
        rank: impl Fn(&Self, G::Move) -> i32,
    ) {
        let first = self.scratch.candidates.len();
        let mut index = 0;
        let _ = self.game.for_each_move(
            &node.state,
            #[inline(always)]
            |played| -> ControlFlow<()> {
                let rank = rank(self, played);
                let score = INFINITY as i16;
                self.scratch.candidates.push(Candidate { played, rank, index, score, nodes: 0, is_deferred: false });
                index += 1;
                ControlFlow::Continue(())
            },
        );
        if let Some(hinted) = hint.and_then(|hint| self.scratch.candidates.get_mut(first + usize::from(hint))) {
            hinted.rank = HINTED;
        }
    }

    /// Looks for a move that the table shows to refute: an enhanced transposition cut-off.
    #[inline(never)]
    pub(super) fn look_ahead(&mut self, node: &Node<G::State>, depth: Depth, beta: Score, moves: Range<usize>) {
        self.prefetch_children(node, moves.start);
        for place in moves {
            let (probe, turn_changes, _) =
                self.probe_child(&node.state, self.scratch.candidates[place].played, depth - 1);
            if probe.bounds.from_stored(node.ply + 1).across(turn_changes).lower >= beta {
                self.scratch.candidates[place].rank = REFUTING;
                return;
            }
        }
    }

    #[inline(always)]
    pub(super) fn prefetch_children(&self, node: &Node<G::State>, from: usize) {
        for candidate in &self.scratch.candidates[from..] {
            self.table.prefetch(self.game.key(&self.game.play(&node.state, candidate.played)).plus(self.salt));
        }
    }

    /// For the node on top of the stack.
    #[inline(always)]
    fn setting(&self, node: &Node<G::State>, beta: Score) -> Setting {
        let earlier = self.scratch.stack.iter().nth_back(2);
        let slot = |open: &Open<_>| self.game.move_slot(&open.state, self.scratch.candidates[open.current].played);
        Setting {
            lead: self.evaluation.evaluate(&node.state, node.tally) - beta,
            is_forced: !self.game.is_quiet(&node.state),
            earlier_slot: earlier.map_or(0, slot),
        }
    }

    #[inline(always)]
    fn trial(&self, state: &G::State, setting: &Setting, played: G::Move) -> Trial {
        let gain = self.evaluation.gain(state, played);
        Trial {
            slot: self.game.move_slot(state, played),
            earlier_slot: setting.earlier_slot,
            surroundings: self.game.surroundings(state, played),
            is_forced: setting.is_forced,
            is_forcing: self.game.is_forcing(state, played),
            gain,
            lead: setting.lead + gain,
        }
    }

    /// Ranks those of an exact search's `moves` that the table has not.
    #[inline(never)]
    pub(super) fn rank(&mut self, node: &Node<G::State>, depth: Depth, beta: Score, moves: Range<usize>) {
        // Ranking takes about as long as memory does, and the first move has no better claim than the others.
        let shallowest = TABLE_DEPTH + Depth::from(self.game.knows_calm_moves(&node.state));
        if shallowest < depth && depth < LOOKAHEAD_DEPTH && moves.len() <= MANY_MOVES {
            self.prefetch_children(node, moves.start);
        }
        let setting = self.setting(node, beta);
        let state = node.state.clone();
        for place in moves {
            let Candidate { played, rank, .. } = self.scratch.candidates[place];
            let learned = self.scratch.ranker.rank(&self.trial(&state, &setting, played));
            self.scratch.candidates[place].rank = if rank < HINTED { learned } else { rank };
        }
    }

    /// Credits the last of the moves that were `tried`, and debits those before it.
    #[inline(never)]
    pub(super) fn learn(&mut self, node: &Node<G::State>, depth: Depth, beta: Score, tried: Range<usize>) {
        let setting = self.setting(node, beta);
        for place in tried.clone() {
            let Candidate { played, nodes, .. } = self.scratch.candidates[place];
            let trial = self.trial(&node.state, &setting, played);
            self.scratch.ranker.learn(&trial, place + 1 == tried.end, depth, nodes);
        }
    }
}
