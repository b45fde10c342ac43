//! What the learned evaluation sees of a position, besides its patterns. The evaluation and the fit both read this list.
//!
//! Each side is described from its own end, with its men moving towards row 0. An 8x8 board uses fewer of the same features.

use plygrid_game::Side;

use super::outline::Outline;
use super::patterns::BLOCK;
use crate::Variant;
use crate::board::{BOARD, BYTES, Squares, any_way, bits, file_of, forward, row_of, seen_by, slide, step, step_back};
use crate::position::Position;

/// Changes whenever the same weights could give another score.
pub(super) const VERSION: u32 = 1;

// Where each family of features begins. Those with two sets have the mover's first.
/// The parts of patterns: eight squares, four rows by four files, at each height in the two left strips.
pub(super) const SQUARES_OF_EIGHT: usize = 0;
pub(super) const MEN: usize = SQUARES_OF_EIGHT + 8 * BLOCK * BLOCK;
/// The lead in men, up to three, by the number of men on the board.
const LEAD: usize = MEN + 1;
/// The lead in rows advanced when the men are equal, by how many they are.
const TEMPO: usize = LEAD + 7 * 41;
/// How lopsided a side's men stand.
const SKEW: usize = TEMPO + 31 * 8;
/// How many moves of men cannot be taken at once.
const SAFE_MOVES: usize = SKEW + 32;
/// The rows left to the nearest man that nothing can stop, by side.
const RUNNER: usize = SAFE_MOVES + 2 * 16;
/// Both sides' men and kings, when they are few.
const MATERIAL: usize = RUNNER + 5 * 5;
/// Both sides' kings, up to three each, and then every king.
const KINGS: usize = MATERIAL + 27 * 27;
const EACH_KING: usize = KINGS + 4 * 4;
const KING_SQUARE: usize = EACH_KING + 1;
/// The squares to which kings can go, safe and unsafe.
const KING_MOVES: usize = KING_SQUARE + 64;
/// A man's square when its own side has a king, the other, or both.
const MAN_AMONG_KINGS: usize = KING_MOVES + 2 * 2;
/// The number of features that every file of weights lists in full.
pub(super) const COMMON: usize = MAN_AMONG_KINGS + 3 * 64;

/// One side's view of a position.
#[derive(Clone, Copy)]
struct View {
    variant: Variant,
    side: Side,
    own: Squares,
    enemy: Squares,
    kings: Squares,
}

/// Visits each feature from [`MEN`] on that the position has, with how often. What counts for the opponent is negative.
#[inline(always)]
pub(super) fn for_each(variant: Variant, position: &Position, outline: &Outline, mut visit: impl FnMut(usize, i32)) {
    let Position { ours, theirs, kings, turn, .. } = *position;
    let view =
        |side: Side| View { variant, side, own: position.pieces(side), enemy: position.pieces(side.opponent()), kings };
    let (white, black) = (view(Side::First), view(Side::Second));
    white.describe(turn, outline, &mut visit);
    black.describe(turn, outline, &mut visit);

    let (our_men, their_men) = (count(ours & !kings), count(theirs & !kings));
    let lead = our_men as i32 - their_men as i32;
    visit(MEN, lead);
    if kings == 0 {
        visit(LEAD + (lead.clamp(-3, 3) + 3) as usize * 41 + (our_men + their_men).min(40), 1);
        let tempo = sign_of(Side::First, turn) * (outline.rows_left(Side::Second) - outline.rows_left(Side::First));
        visit(TEMPO + (tempo.clamp(-15, 15) + 15) as usize * 8 + (our_men / 2).min(7), i32::from(lead == 0));
        let runners = [white.nearest_runner(), black.nearest_runner()];
        visit(RUNNER + runners[turn as usize] * 5 + runners[turn.opponent() as usize], 1);
    }
    let (our_kings, their_kings) = (count(ours & kings), count(theirs & kings));
    if our_men.max(their_men) <= 8 {
        visit(MATERIAL + (our_men * 3 + our_kings.min(2)) * 27 + their_men * 3 + their_kings.min(2), 1);
    }
    if kings != 0 {
        visit(KINGS + our_kings.min(3) * 4 + their_kings.min(3), 1);
        visit(EACH_KING, our_kings as i32 - their_kings as i32);
    }
}

/// How what a side has counts for the mover.
#[inline(always)]
pub(super) fn sign_of(side: Side, turn: Side) -> i32 {
    if side == turn { 1 } else { -1 }
}

#[inline(always)]
fn count(squares: Squares) -> usize {
    squares.count_ones() as usize
}

impl View {
    #[inline(always)]
    fn describe(self, turn: Side, outline: &Outline, visit: &mut impl FnMut(usize, i32)) {
        let View { variant, side, own, enemy, kings } = self;
        let (place, sign) = (usize::from(side != turn), sign_of(side, turn));
        let (men, enemy_men) = (own & !kings, enemy & !kings);
        let empty = variant.board() & !(own | enemy);

        // Twice each man's distance from the middle of the board, left negative.
        let skew = 2 * outline.files(side) - 9 * count(men) as i32;
        visit(SKEW + (skew.unsigned_abs() as usize / 2).min(31), sign);

        let safe_steps = |way, across| {
            let is_taken = step_back(enemy_men, way) | step_back(enemy_men, across) & step(empty, across);
            count(step(men, way) & empty & !is_taken)
        };
        let [left, right] = forward(side);
        visit(SAFE_MOVES + place * 16 + (safe_steps(left, right) + safe_steps(right, left)).min(15), sign);
        if kings == 0 {
            return;
        }

        let own_kings = own & kings;
        if own_kings != 0 {
            let has_long_reach = variant.has_long_reach();
            let takers = |way| match (has_long_reach, way == left || way == right) {
                (true, _) => enemy_men,
                (false, true) => enemy & kings,
                (false, false) => enemy,
            };
            let exposed = any_way(|way| step(takers(way), way) & step_back(empty, way));
            let along = |way| if has_long_reach { slide(own_kings, way, empty) } else { step(own_kings, way) & empty };
            let reach = any_way(along);
            visit(KING_MOVES + place * 2, sign * count(reach & !exposed) as i32);
            visit(KING_MOVES + place * 2 + 1, sign * count(reach & exposed) as i32);
            bits(own_kings).for_each(|bit| visit(KING_SQUARE + seen_by(side, bit) as usize, sign));
        }
        let company = usize::from(own_kings != 0) + 2 * usize::from(enemy & kings != 0);
        bits(men).for_each(|bit| visit(MAN_AMONG_KINGS + (company - 1) * 64 + seen_by(side, bit) as usize, sign));
    }

    /// The rows left to the nearest man that no enemy can get in the way of, from 1 to 4, or else 0.
    #[inline(always)]
    fn nearest_runner(self) -> usize {
        // Only enemies in the far half of the board matter.
        let bytes = if self.side == Side::First { 0..4 } else { 3..BYTES };
        let guarded_by = |byte: usize| GUARDED[self.side as usize][byte][usize::from(self.enemy.to_le_bytes()[byte])];
        let free = bytes.fold(self.own, |free, byte| free & !guarded_by(byte));
        let has_runner = |rows: u32| free & self.variant.row_before_crown(self.side, rows) != 0;
        (1..=4).rev().fold(0, |nearest, rows| if has_runner(rows) { rows as usize } else { nearest })
    }
}

/// By side, by the byte of its enemies and by that byte's value: where one of them could get in the way of its man.
static GUARDED: [[[Squares; 256]; BYTES]; 2] = [guarded(Side::First), guarded(Side::Second)];

const fn guarded(side: Side) -> [[Squares; 256]; BYTES] {
    let mut table = [[0; 256]; BYTES];
    let mut enemy = 0;
    while enemy < 8 * BYTES {
        let (sets, value) = (&mut table[enemy / 8], 1 << (enemy % 8));
        let cone = cone_of(side, enemy as u32);
        let mut lower = 0;
        while lower < value {
            sets[value + lower] = sets[lower] | cone;
            lower += 1;
        }
        enemy += 1;
    }
    table
}

const fn cone_of(side: Side, enemy: u32) -> Squares {
    let mut squares = if BOARD >> enemy & 1 == 0 { 0 } else { BOARD };
    let mut cone = 0;
    while squares != 0 {
        let man = squares.trailing_zeros();
        let rows_ahead = row_of(seen_by(side, man)).saturating_sub(row_of(seen_by(side, enemy)));
        if rows_ahead > 0 && file_of(man).abs_diff(file_of(enemy)) <= rows_ahead + 2 {
            cone |= 1 << man;
        }
        squares &= squares - 1;
    }
    cone
}
