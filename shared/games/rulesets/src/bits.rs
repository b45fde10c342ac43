//! Sets of cells in three widths, so that a small board pays for one machine word and a large one still fits.

use std::fmt::Debug;
use std::hash::Hash;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not, Shl, Shr};

/// A set of up to 128 cells or vertices, which every game can use.
pub type Cells = u128;
/// A set of up to 256.
pub type WideCells = bnum::types::U256;

/// A set of cells as the bits of an unsigned integer. Methods without a comment are the integer's own.
#[allow(missing_docs)]
pub trait Bits:
    'static
    + Copy
    + Default
    + Debug
    + Ord
    + Hash
    + Send
    + Sync
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<usize, Output = Self>
    + Shr<usize, Output = Self>
    + BitAndAssign
    + BitOrAssign
    + BitXorAssign
{
    /// The empty set.
    const NONE: Self;
    /// Cell 0 alone.
    const FIRST: Self;
    /// The most cells.
    const WIDTH: usize;

    fn count_ones(self) -> u32;
    fn trailing_zeros(self) -> u32;
    fn leading_zeros(self) -> u32;
    fn reverse_bits(self) -> Self;
    fn wrapping_neg(self) -> Self;
    fn wrapping_shl(self, places: u32) -> Self;
    fn wrapping_shr(self, places: u32) -> Self;
    fn rotate_right(self, places: u32) -> Self;

    /// The first 64 cells.
    fn low_word(self) -> u64;

    /// Those of `cells` that fit.
    fn of_cells(cells: Cells) -> Self;

    /// Whether it has no cell.
    #[inline(always)]
    fn is_empty(self) -> bool {
        self == Self::NONE
    }

    /// Whether it has a cell of `other`.
    #[inline(always)]
    fn meets(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    /// Its lowest cell alone, if it has one.
    #[inline(always)]
    fn lowest(self) -> Self {
        self & self.wrapping_neg()
    }

    /// Its cells, 64 at a time.
    #[inline(always)]
    fn words(self) -> impl Iterator<Item = u64> {
        (0..Self::WIDTH).step_by(64).map(move |first| (self >> first).low_word())
    }
}

macro_rules! forward {
    ($integer:ty: $($name:ident($($argument:ident)?) -> $result:ty),+) => {$(
        #[inline(always)]
        fn $name(self $(, $argument: u32)?) -> $result {
            <$integer>::$name(self $(, $argument)?)
        }
    )+};
}

macro_rules! bits {
    ($integer:ty, $of_cells:expr, $low_word:expr, $first:expr) => {
        impl Bits for $integer {
            const NONE: Self = <$integer>::MIN;
            const FIRST: Self = $first;
            const WIDTH: usize = <$integer>::BITS as usize;

            forward!($integer: count_ones() -> u32, trailing_zeros() -> u32, leading_zeros() -> u32);
            forward!($integer: reverse_bits() -> Self, wrapping_neg() -> Self, rotate_right(places) -> Self);
            forward!($integer: wrapping_shl(places) -> Self, wrapping_shr(places) -> Self);

            #[inline(always)]
            fn low_word(self) -> u64 {
                $low_word(self)
            }

            fn of_cells(cells: Cells) -> Self {
                $of_cells(cells)
            }
        }
    };
}

bits!(u64, |cells| cells as u64, |cells| cells, 1);
bits!(u128, |cells| cells, |cells| cells as u64, 1);
bits!(WideCells, WideCells::from, |cells: WideCells| cells.digits()[0], WideCells::ONE);

/// The first `count` cells.
#[inline]
pub(crate) fn first_cells<C: Bits>(count: usize) -> C {
    if count < C::WIDTH { !(!C::NONE << count) } else { !C::NONE }
}

/// Each cell of a set, as a set of one, lowest first.
#[inline]
pub fn each<C: Bits>(mut cells: C) -> impl Iterator<Item = C> {
    std::iter::from_fn(move || {
        let lowest = cells.lowest();
        cells ^= lowest;
        (!lowest.is_empty()).then_some(lowest)
    })
}

/// The cells that are in any of the sets.
#[inline]
pub(crate) fn union<C: Bits>(sets: impl IntoIterator<Item = C>) -> C {
    sets.into_iter().fold(C::NONE, BitOr::bitor)
}

/// The number of a set's lowest cell.
#[inline]
pub(crate) fn index(cells: impl Bits) -> usize {
    cells.trailing_zeros() as usize
}

/// The cells of `within` that can be reached from `seed`, where `around` gives a set's neighbours.
#[inline]
pub(crate) fn flood<C: Bits>(mut seed: C, within: C, around: impl Fn(C) -> C) -> C {
    loop {
        let grown = seed | around(seed) & within;
        if grown == seed {
            return seed;
        }
        seed = grown;
    }
}

/// The connected regions of a set.
#[inline]
pub fn regions<C: Bits>(cells: C, around: impl Fn(C) -> C) -> impl Iterator<Item = C> {
    regions_meeting(cells, cells, around)
}

/// The same, where each region is known to have one of the `seeds`. Once those are joined, the rest needs no look.
#[inline(always)]
pub(crate) fn regions_meeting<C: Bits>(mut cells: C, seeds: C, around: impl Fn(C) -> C) -> impl Iterator<Item = C> {
    std::iter::from_fn(move || {
        let seeds = seeds & cells;
        let mut region = seeds.lowest();
        while seeds.meets(!region) {
            let grown = region | around(region) & cells;
            if grown == region {
                cells ^= region;
                return Some(region);
            }
            region = grown;
        }
        Some(std::mem::take(&mut cells)).filter(|rest| !rest.is_empty())
    })
}
