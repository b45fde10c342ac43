//! The rules, as the search asks for them.

use std::ops::ControlFlow;

use cozy_chess::{BitBoard, Color, Move};
use plygrid_game::score::loss_at;
use plygrid_game::{Depth, Game, Key, Score, Side};

use crate::Position;

const FIFTY_MOVES: u16 = 100;

/// Which draws end a game, besides stalemate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DrawRules {
    /// A third occurrence and the fifty-move rule, both as if claimed at once, and insufficient material.
    #[default]
    Fide,
    /// Only a position's third occurrence.
    Repetition,
    /// No other.
    None,
}

/// Chess. Every position is quiet: captures are not forced, so none is played past the nominal depth.
#[derive(Clone, Copy, Debug, Default)]
pub struct Chess {
    draw_rules: DrawRules,
}

impl Chess {
    /// The game under these draw rules.
    pub fn new(draw_rules: DrawRules) -> Chess {
        Chess { draw_rules }
    }
}

#[inline(always)]
fn for_each_move_to<B>(
    position: &Position,
    targets: BitBoard,
    mut visit: impl FnMut(Move) -> ControlFlow<B>,
) -> ControlFlow<B> {
    let mut flow = ControlFlow::Continue(());
    position.board.generate_moves(|mut moves| {
        moves.to &= targets;
        flow = moves.into_iter().try_for_each(&mut visit);
        flow.is_break()
    });
    flow
}

impl Game for Chess {
    type State = Position;
    type Move = Move;

    #[inline]
    fn turn(&self, position: &Position) -> Side {
        if position.board.side_to_move() == Color::White { Side::First } else { Side::Second }
    }

    #[inline]
    fn for_each_move<B>(&self, position: &Position, visit: impl FnMut(Move) -> ControlFlow<B>) -> ControlFlow<B> {
        for_each_move_to(position, BitBoard::FULL, visit)
    }

    /// No move is known to be calm, since any might stalemate. Captures come first, as the likeliest to refute.
    #[inline]
    fn for_each_move_by_calm<B>(
        &self,
        position: &Position,
        _calm_first: bool,
        mut visit: impl FnMut(Move, bool) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let enemies = position.board.colors(!position.board.side_to_move());
        [enemies, !enemies]
            .into_iter()
            .try_for_each(|targets| for_each_move_to(position, targets, |played| visit(played, false)))
    }

    #[inline]
    fn play(&self, position: &Position, played: Move) -> Position {
        position.after(played)
    }

    #[inline]
    fn key(&self, position: &Position) -> Key {
        position.key()
    }

    fn identity(&self) -> String {
        format!("chess draws={:?}", self.draw_rules).to_ascii_lowercase()
    }

    #[inline]
    fn count_moves(&self, position: &Position) -> usize {
        let mut count = 0;
        position.board.generate_moves(|moves| {
            count += moves.len();
            false
        });
        count
    }

    #[inline]
    fn score_when_stuck(&self, position: &Position, ply: usize) -> Score {
        if position.board.checkers().is_empty() { 0 } else { loss_at(ply) }
    }

    #[inline]
    fn move_slot(&self, position: &Position, played: Move) -> usize {
        (position.board.side_to_move() as usize) << 12 | (played.from as usize) << 6 | played.to as usize
    }

    #[inline]
    fn is_drawn_by_count(&self, position: &Position) -> bool {
        self.draw_rules == DrawRules::Fide && (position.clock >= FIFTY_MOVES || position.lacks_mating_material())
    }

    #[inline]
    fn pressing_counts(&self, position: &Position, depth: Depth) -> u64 {
        let presses = position.clock.saturating_add(depth.into()) >= FIFTY_MOVES;
        if presses && self.draw_rules == DrawRules::Fide { position.clock.into() } else { 0 }
    }

    #[inline]
    fn reversible_plies(&self, position: &Position) -> usize {
        if self.draw_rules == DrawRules::None { 0 } else { position.clock.into() }
    }

    /// No capture or castling lies on the way back to a position, so each move there clears one square.
    #[inline]
    fn plies_between(&self, from: &Position, to: &Position) -> usize {
        let mover = from.board.side_to_move();
        let to_clear = |colour| (from.board.colors(colour) - to.board.colors(colour)).len() as usize;
        match (to_clear(mover), to_clear(!mover)) {
            (ours, theirs) if mover != to.board.side_to_move() => (2 * ours).max(2 * theirs + 2) - 1,
            (0, _) | (_, 0) => 4,
            (ours, theirs) => 2 * ours.max(theirs),
        }
    }

    fn may_be_drawn(&self, _: &Position, _: Depth) -> bool {
        true
    }
}
