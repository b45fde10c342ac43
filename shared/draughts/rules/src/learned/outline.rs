//! The numbers that are sums over the men: what stands in each window, and how far the men are to the right and to the back.
//!
//! One table for each byte of a side's men gives all of them at once.

use plygrid_game::Side;
use wide::u32x8;

use super::patterns::{ARRANGEMENT_BITS, WINDOWS, place_value};
use crate::Variant;
use crate::board::{BOARD, BYTES, file_of, row_of, seen_by};
use crate::position::Position;

/// A lane has a window's arrangement, and these two of a side's lanes have its files and its rows above that.
const FILES: usize = 0;
const ROWS: usize = 1;

/// White's lanes, and then Black's. Each side sees the board from its own end.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub(super) struct Outline([u32; 2 * WINDOWS]);

/// By the board's margin, the side, the byte of its men, and that byte's value.
static TABLES: [[[[Outline; 256]; BYTES]; 2]; 2] =
    [[table(0, Side::First), table(0, Side::Second)], [table(1, Side::First), table(1, Side::Second)]];

const fn table(margin: u32, side: Side) -> [[Outline; 256]; BYTES] {
    let mut table = [[Outline([0; _]); 256]; BYTES];
    let mut bit = 0;
    while bit < 8 * BYTES {
        let man = Outline::of_man(margin, side, bit as u32);
        let (outlines, value) = (&mut table[bit / 8], 1 << (bit % 8));
        let mut lower = 0;
        while lower < value {
            outlines[value + lower] = outlines[lower].plus(&man);
            lower += 1;
        }
        bit += 1;
    }
    table
}

impl Outline {
    #[inline(always)]
    pub(super) fn of(variant: Variant, position: &Position) -> Outline {
        let mut sum = u32x8::ZERO;
        for side in [Side::First, Side::Second] {
            let men = position.pieces(side) & !position.kings;
            for (outlines, byte) in TABLES[variant.margin() as usize][side as usize].iter().zip(men.to_le_bytes()) {
                sum += u32x8::from_array(outlines[usize::from(byte)].0);
            }
        }
        Outline(sum.to_array())
    }

    const fn of_man(margin: u32, side: Side, bit: u32) -> Outline {
        let mut lanes = [0; 2 * WINDOWS];
        if BOARD >> bit & 1 == 0 {
            return Outline(lanes);
        }
        let (first, other) = (side as usize * WINDOWS, (1 - side as usize) * WINDOWS);
        let own_view = seen_by(side, bit);
        let mut window = 0;
        while window < WINDOWS {
            lanes[first + window] = place_value(margin, window, own_view);
            lanes[other + window] = 2 * place_value(margin, window, seen_by(Side::Second, own_view));
            window += 1;
        }
        lanes[first + FILES] += file_of(own_view) << ARRANGEMENT_BITS;
        lanes[first + ROWS] += row_of(own_view).saturating_sub(margin) << ARRANGEMENT_BITS;
        Outline(lanes)
    }

    const fn plus(mut self, other: &Outline) -> Outline {
        let mut lane = 0;
        while lane < self.0.len() {
            self.0[lane] += other.0[lane];
            lane += 1;
        }
        self
    }

    /// What stands in each of a side's windows.
    #[inline(always)]
    pub(super) fn arrangements(&self, side: Side) -> [usize; WINDOWS] {
        std::array::from_fn(|window| self.0[side as usize * WINDOWS + window] as usize % (1 << ARRANGEMENT_BITS))
    }

    /// The sum of the files of a side's men, from its left.
    #[inline(always)]
    pub(super) fn files(&self, side: Side) -> i32 {
        (self.0[side as usize * WINDOWS + FILES] >> ARRANGEMENT_BITS) as i32
    }

    /// The rows that a side's men have yet to go.
    #[inline(always)]
    pub(super) fn rows_left(&self, side: Side) -> i32 {
        (self.0[side as usize * WINDOWS + ROWS] >> ARRANGEMENT_BITS) as i32
    }
}
