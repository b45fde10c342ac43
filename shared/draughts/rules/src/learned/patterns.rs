//! Patterns: the arrangements of men in windows of twelve squares, four files by six rows.
//!
//! A side has four windows on its left, and those on its right are its opponent's. Most patterns are never seen in
//! training, so a pattern's weight is that of its smaller parts, plus a correction of its own.

use super::features::{COMMON, SQUARES_OF_EIGHT};
use crate::Variant;
use crate::board::{Bit, file_of, row_of};

/// By strip, from the edge: the one at the far end of the board, and then the one at the near end.
pub(super) const WINDOWS: usize = 4;
/// The arrangements of men on four squares: two rows of four files.
pub(super) const BLOCK: usize = 81;
/// A window is three blocks. The one at the board's end changes least, so it counts most, and play touches few pages.
const ARRANGEMENTS: usize = BLOCK * BLOCK * BLOCK;
pub(super) const ARRANGEMENT_BITS: u32 = ARRANGEMENTS.ilog2() + 1;

/// The first of the features that correct a pattern.
const CORRECTIONS: usize = COMMON;
/// The number of features, with those.
pub(super) const FEATURES: usize = CORRECTIONS + WINDOWS * ARRANGEMENTS;

/// What a side's own man adds to the arrangement in a window. An enemy adds twice as much.
pub(super) const fn place_value(margin: u32, window: usize, bit: Bit) -> u32 {
    let (row, file) = (row_of(bit).wrapping_sub(margin), file_of(bit).wrapping_sub(margin));
    let column = (file / 2).wrapping_sub(window as u32 / 2);
    let blocks_from_end = if window.is_multiple_of(2) { row / 2 } else { (4 - margin).wrapping_sub(row / 2) };
    if column < 2 && blocks_from_end < 3 { 3u32.pow(column + 2 * (row % 2) + 4 * (2 - blocks_from_end)) } else { 0 }
}

/// Visits the features whose weights add up to a pattern's.
#[inline(always)]
pub(super) fn for_each_part(variant: Variant, window: usize, arrangement: usize, mut visit: impl FnMut(usize)) {
    let [outer, middle, inner] = [BLOCK * BLOCK, BLOCK, 1].map(|unit| arrangement / unit % BLOCK);
    let mut eight = |height: usize, upper: usize, lower: usize| {
        visit(SQUARES_OF_EIGHT + ((window / 2 * 4 + height) * BLOCK + upper) * BLOCK + lower);
    };
    if window.is_multiple_of(2) {
        eight(0, outer, middle);
        eight(1, middle, inner);
    } else if variant == Variant::International {
        eight(2, inner, middle);
        eight(3, middle, outer);
    } else {
        eight(2, middle, outer);
    }
    visit(CORRECTIONS + window * ARRANGEMENTS + arrangement);
}

#[cfg(test)]
mod tests {
    use plygrid_game::Side;

    use super::super::outline::Outline;
    use super::*;
    use crate::board::{bits, seen_by};
    use crate::position::Position;

    #[test]
    fn the_parts_of_a_sides_patterns_are_its_squares_of_eight() {
        let mut random = fastrand::Rng::with_seed(1);
        for case in 0..2000 {
            let (variant, side) = (Variant::ALL[case % 2], [Side::First, Side::Second][case / 2 % 2]);
            let margin = variant.margin() as usize;
            let mut men = [0; 3];
            let mut blocks = [[0; 5]; 2];
            for bit in bits(variant.board()) {
                let digit = random.usize(..3);
                men[digit] |= 1 << seen_by(side, bit);
                let (row, column) = (row_of(bit) as usize - margin, (file_of(bit) as usize - margin) / 2);
                for strip in (0..2).filter(|&strip| (strip..strip + 2).contains(&column)) {
                    blocks[strip][row / 2] += digit * 3usize.pow((column - strip + 2 * (row % 2)) as u32);
                }
            }
            let mut expected = Vec::new();
            for (strip, blocks) in blocks.into_iter().enumerate() {
                let eight = |height| ((strip * 4 + height) * BLOCK + blocks[height]) * BLOCK + blocks[height + 1];
                expected.extend((0..4 - margin).map(eight));
            }

            let position = Position::new(men[1 + side as usize], men[2 - side as usize], 0, Side::First);
            let mut parts = Vec::new();
            for (window, arrangement) in Outline::of(variant, &position).arrangements(side).into_iter().enumerate() {
                for_each_part(variant, window, arrangement, |part| parts.extend((part < COMMON).then_some(part)));
            }
            assert_eq!(parts, expected);
        }
    }
}
