//! What a proof rests on, beside the rules' own moves.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

/// A kind of argument.
#[derive(Clone, Copy)]
pub(crate) enum Ground {
    Components,
    Values,
    Heaps,
    Mirror,
    Negatives,
    Cuts,
    Counting,
    Splits,
    Connections,
}

/// By [`Ground`].
const NAMES: [&str; 9] = [
    "symmetry and independent components",
    "the values of small components",
    "the nim values of heaps",
    "mirror strategies",
    "the cancelling of opposite games",
    "cuts into strips",
    "counts of open cells",
    "sums that are won piece by piece",
    "virtual connections",
];

/// What a check has gone through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Support {
    /// The positions in which the opponent moves, and the connections.
    pub positions: usize,
    /// A bit for each kind of argument.
    grounds: u16,
}

impl Support {
    pub(crate) fn rest_on(&mut self, ground: Ground) {
        self.grounds |= 1 << ground as u16;
    }

    /// The kinds of argument, in words.
    pub fn grounds(&self) -> Vec<&'static str> {
        (0..).zip(NAMES).filter(|(bit, _)| self.grounds >> bit & 1 == 1).map(|(_, name)| name).collect()
    }
}

impl AddAssign for Support {
    fn add_assign(&mut self, other: Support) {
        self.positions += other.positions;
        self.grounds |= other.grounds;
    }
}
