//! What the learned evaluation sees of a position. The evaluation and the fit both read this one list.
//!
//! Each side is described from its own seat, with its men moving towards row 0. An 8x8 board uses fewer of the same features.

use plygrid_game::Side;

use crate::Variant;
use crate::board::{Bit, Squares, any_way, bit_of, bits, file_of, row, row_of, slide, step, step_back};
use crate::position::Position;

/// Changes whenever a feature or its number does.
pub(super) const VERSION: u32 = 1;

/// The arrangements of men on four squares: two rows of four files.
const BLOCK: usize = 81;

// Where each family of features begins. Those with two sets have the mover's first.
/// Eight squares, four rows by four files, at each height in the two left strips. The right half is the opponent's left.
const PATTERNS: usize = 0;
const MEN: usize = PATTERNS + 8 * BLOCK * BLOCK;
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
/// The number of features.
pub(super) const COUNT: usize = MAN_AMONG_KINGS + 3 * 64;

const UP: [u32; 2] = [58, 59];

/// The pieces as one side sees them.
#[derive(Clone, Copy)]
struct Seat {
    variant: Variant,
    own: Squares,
    enemy: Squares,
    kings: Squares,
}

/// Visits each feature that the position has, with how often. What counts for the opponent is negative.
#[inline(always)]
pub(super) fn for_each(variant: Variant, position: &Position, mut visit: impl FnMut(usize, i32)) {
    let turned = |squares: Squares| squares.reverse_bits() >> 10;
    let (white, black) = (position.pieces(Side::First), position.pieces(Side::Second));
    let kings = position.kings;
    let seats = [
        Seat { variant, own: white, enemy: black, kings },
        Seat { variant, own: turned(black), enemy: turned(white), kings: if kings == 0 { 0 } else { turned(kings) } },
    ];
    let (ours, theirs) = (seats[position.turn as usize], seats[position.turn.opponent() as usize]);
    ours.describe(0, &mut visit);
    theirs.describe(1, &mut |feature, count: i32| visit(feature, -count));

    let (our_men, their_men) = (count(ours.men()), count(theirs.men()));
    let lead = our_men as i32 - their_men as i32;
    visit(MEN, lead);
    if kings == 0 {
        visit(LEAD + (lead.clamp(-3, 3) + 3) as usize * 41 + (our_men + their_men).min(40), 1);
        if lead == 0 {
            let tempo = (ours.rows_advanced() - theirs.rows_advanced()).clamp(-15, 15);
            visit(TEMPO + (tempo + 15) as usize * 8 + (our_men / 2).min(7), 1);
        }
        visit(RUNNER + ours.nearest_runner() * 5 + theirs.nearest_runner(), 1);
    }
    let (our_kings, their_kings) = (count(ours.own & ours.kings), count(theirs.own & theirs.kings));
    if our_men.max(their_men) <= 8 {
        visit(MATERIAL + (our_men * 3 + our_kings.min(2)) * 27 + their_men * 3 + their_kings.min(2), 1);
    }
    if kings != 0 {
        visit(KINGS + our_kings.min(3) * 4 + their_kings.min(3), 1);
        visit(EACH_KING, our_kings as i32 - their_kings as i32);
    }
}

#[inline(always)]
fn count(squares: Squares) -> usize {
    squares.count_ones() as usize
}

impl Seat {
    #[inline(always)]
    fn men(self) -> Squares {
        self.own & !self.kings
    }

    /// `place` is 0 for the mover and 1 for the opponent.
    #[inline(always)]
    fn describe(self, place: usize, visit: &mut impl FnMut(usize, i32)) {
        let (men, enemy_men, empty) =
            (self.men(), self.enemy & !self.kings, self.variant.board() & !(self.own | self.enemy));
        // The patterns begin in the board's own corner.
        let (margin, has_long_reach) = (self.variant.margin(), self.variant.has_long_reach());
        let cornered = |squares| step(squares, UP[0] * margin);
        for (strip, blocks) in blocks(cornered(men), cornered(enemy_men)).into_iter().enumerate() {
            let block = |height: usize| (blocks >> (11 * height) & 127) as usize;
            for height in 0..4 - margin as usize {
                visit(PATTERNS + ((strip * 4 + height) * BLOCK + block(height)) * BLOCK + block(height + 1), 1);
            }
        }

        // Twice each man's distance from the middle of the board, left negative.
        let skew = 2 * sum_over(men, &FILE_DIGITS) - 9 * count(men) as i32;
        visit(SKEW + (skew.unsigned_abs() as usize / 2).min(31), 1);

        let takers = |way| {
            if has_long_reach {
                enemy_men
            } else if UP.contains(&way) {
                self.enemy & self.kings
            } else {
                self.enemy
            }
        };
        let exposed = any_way(|way| step(takers(way), way) & step_back(empty, way));
        let safe_steps = |way, across| {
            let is_taken = step_back(enemy_men, way) | step_back(enemy_men, across) & step(empty, across);
            count(step(men, way) & empty & !is_taken)
        };
        visit(SAFE_MOVES + place * 16 + (safe_steps(UP[0], UP[1]) + safe_steps(UP[1], UP[0])).min(15), 1);

        if self.kings != 0 {
            let own_kings = self.own & self.kings;
            let along = |way| if has_long_reach { slide(own_kings, way, empty) } else { step(own_kings, way) & empty };
            let reach = if own_kings == 0 { 0 } else { any_way(along) };
            visit(KING_MOVES + place * 2, count(reach & !exposed) as i32);
            visit(KING_MOVES + place * 2 + 1, count(reach & exposed) as i32);
            bits(own_kings).for_each(|bit| visit(KING_SQUARE + bit as usize, 1));
            let company = usize::from(own_kings != 0) + 2 * usize::from(self.enemy & self.kings != 0);
            bits(men).for_each(|bit| visit(MAN_AMONG_KINGS + (company - 1) * 64 + bit as usize, 1));
        }
    }

    #[inline(always)]
    fn rows_advanced(self) -> i32 {
        9 * count(self.own) as i32 - sum_over(self.own, &ROW_DIGITS)
    }

    /// The rows left to the nearest man that no enemy can get in the way of, from 1 to 4, or else 0.
    #[inline(always)]
    fn nearest_runner(self) -> usize {
        let is_free = |&bit: &Bit| CONES[bit as usize] & self.enemy == 0;
        let crown = self.variant.margin();
        let near = row(crown + 1) | row(crown + 2) | row(crown + 3) | row(crown + 4);
        bits(self.own & near).find(is_free).map_or(0, |bit| (row_of(bit) - crown) as usize)
    }
}

/// For each of the two left strips, the five blocks from the top, each a number below [`BLOCK`] in 11 bits.
#[inline(always)]
fn blocks(men: Squares, enemy_men: Squares) -> [u64; 2] {
    // A pair of rows takes 11 bits, so one word works on all five pairs at once.
    const PAIRS: u64 = 1 | 1 << 11 | 1 << 22 | 1 << 33 | 1 << 44;
    let square = |offset: u32| (men >> offset & PAIRS) + 2 * (enemy_men >> offset & PAIRS);
    let [left, middle, right] = [0, 1, 2].map(|column| square(column) + 9 * square(column + 5));
    [left + 3 * middle, middle + 3 * right]
}

/// The sum of a number over the squares, given the squares on which each binary digit of that number is set.
#[inline(always)]
fn sum_over(squares: Squares, digits: &[Squares; 4]) -> i32 {
    (0..4).map(|digit| (count(squares & digits[digit]) as i32) << digit).sum()
}

const ROW_DIGITS: [Squares; 4] = digits(true);
const FILE_DIGITS: [Squares; 4] = digits(false);

const fn digits(of_rows: bool) -> [Squares; 4] {
    let (mut digits, mut step) = ([0; 4], 0);
    while step < 4 * 50 {
        let (bit, digit) = (bit_of(step / 4 + 1), step % 4);
        let number = if of_rows { row_of(bit) } else { file_of(bit) };
        digits[digit as usize] |= (number as u64 >> digit & 1) << bit;
        step += 1;
    }
    digits
}

/// By square: where an enemy could still get in the way of a man that runs for its crown.
const CONES: [Squares; 64] = {
    let (mut cones, mut step) = ([0; 64], 0);
    while step < 50 * 50 {
        let (man, enemy) = (bit_of(step / 50 + 1), bit_of(step % 50 + 1));
        let rows_ahead = row_of(man).saturating_sub(row_of(enemy));
        if rows_ahead > 0 && file_of(man).abs_diff(file_of(enemy)) <= rows_ahead + 2 {
            cones[man as usize] |= 1 << enemy;
        }
        step += 1;
    }
    cones
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_match_a_count_square_by_square() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let (mut sides, mut expected) = ([0; 3], [0; 2]);
            for bit in (1..=50).map(bit_of) {
                let (digit, row, column) = (random.u64(..3), row_of(bit), file_of(bit) / 2);
                sides[digit as usize] |= 1 << bit;
                for strip in (0..2).filter(|&strip| (strip..strip + 2).contains(&column)) {
                    expected[strip as usize] += (digit * 3u64.pow(column - strip + 2 * (row % 2))) << (11 * (row / 2));
                }
            }
            assert_eq!(blocks(sides[1], sides[2]), expected);
        }
    }
}
