//! The one shape that every ruleset's positions have, so that any of them can be summed.

use plygrid_game::{Key, Side};

use crate::{Bits, Cells};

/// The player with the `X` pieces.
pub const LEFT: Side = Side::First;
/// The player with the `O` pieces.
pub const RIGHT: Side = Side::Second;

/// `left` or `right`.
pub fn side_name(side: Side) -> &'static str {
    if side == LEFT { "left" } else { "right" }
}

/// A position. The names give the usual meaning, in which a cell in no set is blocked; a ruleset may use another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position<C = Cells> {
    /// Left's pieces.
    pub left: C,
    /// Right's pieces.
    pub right: C,
    /// Free cells.
    pub empty: C,
    /// Anything else, such as a heap's size or the last move.
    pub extra: u64,
}

impl<C: Bits> Position<C> {
    /// A key for the position under the rules that `salt` names. It is the same in every width.
    #[inline]
    pub fn key(&self, salt: Key) -> Key {
        let absorb = |key: Key, first: u64, second: u64| Key::of_pair(key.high ^ first, key.low ^ second);
        let mut key = salt;
        for (number, ((left, right), empty)) in
            (0..).zip(self.left.words().zip(self.right.words()).zip(self.empty.words()))
        {
            if number == 0 || left | right | empty != 0 {
                key = absorb(absorb(key, left, right), empty, if number == 0 { self.extra } else { number });
            }
        }
        key
    }

    /// Free cells and nothing else.
    #[inline]
    pub fn of_empty(empty: C) -> Position<C> {
        Position { empty, ..Position::default() }
    }

    /// One side's pieces, and the other's.
    #[inline]
    pub fn sides(&self, side: Side) -> (C, C) {
        if side == LEFT { (self.left, self.right) } else { (self.right, self.left) }
    }

    /// The same position with these pieces for `side` and its opponent.
    #[inline]
    pub fn with_sides(&self, side: Side, own: C, other: C) -> Position<C> {
        let (left, right) = if side == LEFT { (own, other) } else { (other, own) };
        Position { left, right, ..*self }
    }

    /// The same position with the pieces of the two sides exchanged.
    #[inline]
    pub(crate) fn exchanged(self) -> Position<C> {
        Position { left: self.right, right: self.left, ..self }
    }

    /// The position after `side` puts a piece on a free cell.
    #[inline]
    pub fn placing(&self, side: Side, cell: C) -> Position<C> {
        let (own, other) = self.sides(side);
        Position { empty: self.empty & !cell, ..self.with_sides(side, own | cell, other) }
    }

    /// The position after a piece of `side` goes to a free cell, or takes the opponent's piece there.
    #[inline]
    pub(crate) fn moving(&self, side: Side, from: C, to: C) -> Position<C> {
        let (own, other) = self.sides(side);
        Position { empty: self.empty & !to | from, ..self.with_sides(side, own ^ from ^ to, other & !to) }
    }

    /// Every cell that is not blocked.
    #[inline]
    pub fn cells(&self) -> C {
        self.left | self.right | self.empty
    }

    /// The cells in which two positions differ.
    #[inline]
    pub fn difference(&self, other: &Position<C>) -> C {
        self.left ^ other.left | self.right ^ other.right | self.empty ^ other.empty
    }

    /// Applies one change to all three sets.
    #[inline]
    pub fn map(&self, change: impl Fn(C) -> C) -> Position<C> {
        Position { left: change(self.left), right: change(self.right), empty: change(self.empty), extra: self.extra }
    }
}
