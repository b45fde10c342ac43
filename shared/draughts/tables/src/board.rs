//! The little geometry that taking moves back needs, on the sets of `Position::seen_by_mover`.

use plygrid_draughts::Variant;

/// The mover's men and kings, and then the opponent's. The mover's men go towards bit 0.
pub(crate) type Placement = [u64; 4];

pub(crate) const MEN: usize = 0;
pub(crate) const KINGS: usize = 1;

const LARGE: u64 = ((1 << 54) - 1) & !(1 << 10 | 1 << 21 | 1 << 32 | 1 << 43);
/// An 8x8 board is the middle of that.
const SMALL: u64 = LARGE & LARGE << 5 & LARGE << 6 & LARGE >> 5 & LARGE >> 6;

#[inline]
pub(crate) const fn board(variant: Variant) -> u64 {
    if matches!(variant, Variant::International) { LARGE } else { SMALL }
}

#[inline]
pub(crate) fn crowning_row(variant: Variant) -> u64 {
    board(variant) & !behind(board(variant))
}

/// The same pieces with the other side to move.
#[inline]
pub(crate) fn mirrored([men, kings, their_men, their_kings]: Placement) -> Placement {
    [their_men, their_kings, men, kings].map(turned)
}

/// The squares as the other side sees them.
#[inline]
pub(crate) fn turned(squares: u64) -> u64 {
    squares.reverse_bits() >> 10
}

#[inline]
pub(crate) fn empty(variant: Variant, placement: Placement) -> u64 {
    board(variant) & !placement.into_iter().fold(0, |all, squares| all | squares)
}

#[inline]
pub(crate) fn ahead(squares: u64) -> u64 {
    squares >> 5 | squares >> 6
}

#[inline]
pub(crate) fn behind(squares: u64) -> u64 {
    squares << 5 | squares << 6
}

/// Where a king can slide to, which is also where it can have come from.
#[inline]
pub(crate) fn slides(variant: Variant, king: u64, empty: u64) -> u64 {
    if variant == Variant::English {
        return (ahead(king) | behind(king)) & empty;
    }
    let along = |way: u32| {
        let (mut reached, mut open) = (king.rotate_left(way) & empty, empty);
        for stride in [1, 2, 4, 8] {
            reached |= reached.rotate_left(way * stride) & open;
            open &= open.rotate_left(way * stride);
        }
        reached
    };
    along(5) | along(6) | along(58) | along(59)
}

/// Each square of a set, as a set of its own.
#[inline]
pub(crate) fn singles(mut squares: u64) -> impl Iterator<Item = u64> {
    std::iter::from_fn(move || {
        let lowest = squares & squares.wrapping_neg();
        squares ^= lowest;
        (lowest != 0).then_some(lowest)
    })
}
