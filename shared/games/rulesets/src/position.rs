//! The one shape that every ruleset's positions have, so that any of them can be summed.

use plygrid_game::{Key, Side};

/// A set of up to 128 cells or vertices.
pub type Cells = u128;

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
pub struct Position {
    /// Left's pieces.
    pub left: Cells,
    /// Right's pieces.
    pub right: Cells,
    /// Free cells.
    pub empty: Cells,
    /// Anything else, such as a heap's size or the last move.
    pub extra: u64,
}

impl Position {
    /// A key for the position under the rules that `salt` names. Stored, so it must never change.
    #[inline]
    pub fn key(&self, salt: Key) -> Key {
        let absorb = |key: Key, cells: Cells| Key::of_pair(key.high ^ cells as u64, key.low ^ (cells >> 64) as u64);
        absorb(absorb(absorb(salt, self.left), self.right), self.empty).with(self.extra)
    }

    /// Free cells and nothing else.
    #[inline]
    pub fn of_empty(empty: Cells) -> Position {
        Position { empty, ..Position::default() }
    }

    /// One side's pieces, and the other's.
    #[inline]
    pub fn sides(&self, side: Side) -> (Cells, Cells) {
        if side == LEFT { (self.left, self.right) } else { (self.right, self.left) }
    }

    /// The same position with these pieces for `side` and its opponent.
    #[inline]
    pub fn with_sides(&self, side: Side, own: Cells, other: Cells) -> Position {
        let (left, right) = if side == LEFT { (own, other) } else { (other, own) };
        Position { left, right, ..*self }
    }

    /// The position after `side` puts a piece on a free cell.
    #[inline]
    pub fn placing(&self, side: Side, cell: Cells) -> Position {
        let (own, other) = self.sides(side);
        Position { empty: self.empty & !cell, ..self.with_sides(side, own | cell, other) }
    }

    /// The position after a piece of `side` goes to a free cell, or takes the opponent's piece there.
    #[inline]
    pub(crate) fn moving(&self, side: Side, from: Cells, to: Cells) -> Position {
        let (own, other) = self.sides(side);
        Position { empty: self.empty & !to | from, ..self.with_sides(side, own ^ from ^ to, other & !to) }
    }

    /// Every cell that is not blocked.
    #[inline]
    pub fn cells(&self) -> Cells {
        self.left | self.right | self.empty
    }

    /// Applies one change to all three sets.
    #[inline]
    pub fn map(&self, change: impl Fn(Cells) -> Cells) -> Position {
        Position { left: change(self.left), right: change(self.right), empty: change(self.empty), extra: self.extra }
    }
}

/// The first `count` cells.
#[inline]
pub(crate) fn first_cells(count: usize) -> Cells {
    !Cells::MAX.unbounded_shl(count as u32)
}

/// Each cell of a set, as a set of one, lowest first.
#[inline]
pub fn each(mut cells: Cells) -> impl Iterator<Item = Cells> {
    std::iter::from_fn(move || {
        let lowest = cells & cells.wrapping_neg();
        cells ^= lowest;
        (lowest != 0).then_some(lowest)
    })
}

/// The number of a set's lowest cell.
#[inline]
pub(crate) fn index(cells: Cells) -> usize {
    cells.trailing_zeros() as usize
}

/// The cells of `within` that can be reached from `seed`, where `around` gives a set's neighbours.
#[inline]
pub(crate) fn flood(mut seed: Cells, within: Cells, around: impl Fn(Cells) -> Cells) -> Cells {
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
pub fn regions(mut cells: Cells, around: impl Fn(Cells) -> Cells) -> impl Iterator<Item = Cells> {
    std::iter::from_fn(move || {
        let region = flood(each(cells).next()?, cells, &around);
        cells ^= region;
        Some(region)
    })
}
