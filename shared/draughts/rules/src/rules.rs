//! Draughts as a [`Game`].

use std::ops::ControlFlow;

use plygrid_game::{Depth, Game, Key, Side};

use crate::board::{NEIGHBOURS, bits};
use crate::draws::DrawRules;
use crate::fen::{self, FenError};
use crate::position::{Move, Position};
use crate::{International, Rules, Variant};

/// The rules of draughts. A search wants a variant's own type for `V`; [`Variant`] serves all of them, more slowly.
#[derive(Clone, Copy, Debug)]
pub struct Draughts<V = International> {
    rules: V,
    draw_rules: DrawRules,
}

impl Draughts {
    /// International draughts under the given draw rules.
    pub fn new(draw_rules: DrawRules) -> Draughts {
        Draughts::of(International, draw_rules)
    }
}

impl Default for Draughts {
    fn default() -> Draughts {
        Draughts::new(DrawRules::default())
    }
}

impl<V: Rules> Draughts<V> {
    /// A variant under the given draw rules.
    pub fn of(rules: V, draw_rules: DrawRules) -> Draughts<V> {
        Draughts { rules, draw_rules }
    }

    /// Which variant it is.
    #[inline(always)]
    pub fn variant(&self) -> Variant {
        self.rules.variant()
    }

    /// The position in which a game begins.
    pub fn start(&self) -> Position {
        let variant = self.variant();
        let rows = |side: Side| (0..variant.width() / 2 - 1).map(move |rows| variant.row_before_crown(side, rows));
        let [white, black] = [Side::Second, Side::First].map(|side| rows(side).sum::<u64>() & variant.board());
        Position::new(white, black, 0, variant.first_mover())
    }

    /// Reads `start` or a FEN. Every draw counter starts at zero.
    pub fn read_position(&self, text: &str) -> Result<Position, FenError> {
        if text.trim().eq_ignore_ascii_case("start") {
            return Ok(self.start());
        }
        fen::read(self.variant(), text, false).map(|position| self.with_fresh_counts(position))
    }

    /// Reads a FEN in which a man on its crowning row stands for a king, as in some collections of problems.
    pub fn read_position_crowning(&self, text: &str) -> Result<Position, FenError> {
        fen::read(self.variant(), text, true).map(|position| self.with_fresh_counts(position))
    }

    pub(crate) fn with_fresh_counts(&self, mut position: Position) -> Position {
        if self.draw_rules == DrawRules::Fmjd {
            position.start_ending_clock(self.rules);
        }
        position
    }
}

impl<V: Rules> Game for Draughts<V> {
    type State = Position;
    type Move = Move;

    #[inline]
    fn turn(&self, position: &Position) -> Side {
        position.turn
    }

    #[inline(always)]
    fn for_each_move<B>(&self, position: &Position, visit: impl FnMut(Move) -> ControlFlow<B>) -> ControlFlow<B> {
        if position.must_capture(self.rules) {
            position.for_each_capture(self.rules, visit)
        } else {
            position.for_each_quiet_move(self.rules, visit)
        }
    }

    #[inline(always)]
    fn play(&self, position: &Position, played: Move) -> Position {
        let mut next = position.after(self.rules, played);
        if next.kings != 0 && next.both_have_kings() && self.draw_rules != DrawRules::None {
            (next.king_plies, next.ending_clock) = position.counts_after(self.rules, played, self.draw_rules);
        }
        next
    }

    #[inline]
    fn key(&self, position: &Position) -> Key {
        position.key()
    }

    fn identity(&self) -> String {
        format!("draughts/{} draw-rules={}", self.variant().name(), self.draw_rules.name())
    }

    #[inline(always)]
    fn count_moves(&self, position: &Position) -> usize {
        if position.must_capture(self.rules) {
            position.count_captures(self.rules)
        } else {
            position.count_quiet_moves(self.rules) as usize
        }
    }

    #[inline(always)]
    fn can_move(&self, position: &Position) -> bool {
        position.has_quiet_move(self.rules) || position.must_capture(self.rules)
    }

    #[inline(always)]
    fn is_quiet(&self, position: &Position) -> bool {
        !position.must_capture(self.rules)
    }

    #[inline(always)]
    fn for_each_move_by_calm<B>(
        &self,
        position: &Position,
        calm_first: bool,
        mut visit: impl FnMut(Move, bool) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        if position.must_capture(self.rules) {
            position.for_each_capture(
                self.rules,
                #[inline(always)]
                |capture| visit(capture, false),
            )
        } else {
            position.for_each_quiet_move_by_calm(self.rules, calm_first, visit)
        }
    }

    #[inline(always)]
    fn knows_calm_moves(&self, position: &Position) -> bool {
        !position.both_have_kings()
    }

    #[inline]
    fn is_threatened(&self, position: &Position) -> bool {
        let Position { ours, theirs, turn, .. } = *position;
        !self.is_quiet(&Position { ours: theirs, theirs: ours, turn: turn.opponent(), ..*position })
    }

    #[inline]
    fn move_slot(&self, position: &Position, played: Move) -> usize {
        (position.turn as usize) << 12 | played.ends()
    }

    #[inline]
    fn surroundings(&self, position: &Position, played: Move) -> Option<u64> {
        let near = NEIGHBOURS[played.from() as usize] | NEIGHBOURS[played.to() as usize];
        Some((position.ours & near) ^ (position.theirs & near).rotate_left(32))
    }

    #[inline(always)]
    fn is_forcing(&self, position: &Position, played: Move) -> bool {
        !self.is_quiet(&self.play(position, played))
    }

    #[inline]
    fn is_drawn_by_count(&self, position: &Position) -> bool {
        position.count_has_run_out(self.rules) && self.draw_rules == DrawRules::Fmjd
    }

    #[inline]
    fn pressing_counts(&self, position: &Position, depth: Depth) -> u64 {
        if position.kings != 0 && self.draw_rules == DrawRules::Fmjd {
            position.pressing_counts(self.rules, depth)
        } else {
            0
        }
    }

    #[inline]
    fn reversible_plies(&self, position: &Position) -> usize {
        usize::from(position.king_plies)
    }

    #[inline]
    fn plies_between(&self, from: &Position, to: &Position) -> usize {
        let displaced = |side| (from.pieces(side) & !to.pieces(side)).count_ones() as usize;
        let (ours, theirs) = (displaced(from.turn), displaced(from.turn.opponent()));
        // A side that has to move but is already in place needs two moves: away and back.
        let at_least_one = |moves| if moves == 0 { 2 } else { moves };
        if from.turn == to.turn {
            2 * at_least_one(ours).max(at_least_one(theirs))
        } else {
            (2 * at_least_one(ours) - 1).max(2 * theirs + 1)
        }
    }

    fn may_be_drawn(&self, position: &Position, depth: Depth) -> bool {
        // Every draw needs a king on each side.
        let moves_to_crown = |side: Side| {
            let moves = |bit: u32| if position.kings & 1 << bit != 0 { 0 } else { self.variant().rows_left(side, bit) };
            bits(position.pieces(side)).map(moves).min().unwrap_or(0)
        };
        let crowning = 2 * moves_to_crown(Side::First).max(moves_to_crown(Side::Second));
        self.draw_rules != DrawRules::None && (crowning == 0 || crowning + 6 <= u32::from(depth))
    }
}
