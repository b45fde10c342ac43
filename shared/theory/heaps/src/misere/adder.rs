//! Adders: the games whose effect on a genus is a mere shift.

use std::ops::{Add, Range, Sub};

/// The adder `:n`, which is n / 2 Nim heaps of size 2, and one of size 1 if n is odd.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Adder(pub(crate) usize);

impl Adder {
    pub(crate) fn twos(self) -> usize {
        self.0 / 2
    }

    pub(crate) fn ones(self) -> u64 {
        self.0 as u64 & 1
    }

    pub(crate) fn nim_value(self) -> u64 {
        self.0 as u64 & 3
    }

    /// The numbers of the adders one move away.
    pub(crate) fn options(self) -> Range<usize> {
        (self.0 & !1).saturating_sub(2)..self.0
    }

    /// The adder equal to a game whose options are these adders: it has that adder's moves, and the others reverse.
    pub(crate) fn with_options(options: &[usize]) -> Option<Adder> {
        // A game with moves equals the empty game only if, like it, it is a win for the player to move.
        let zero = (options.is_empty() || options.contains(&1)).then_some(Adder(0));
        zero.into_iter().chain(options.iter().map(|option| Adder(option + 1))).find(|adder| {
            let is_own_or_reverses =
                |&option: &usize| adder.options().contains(&option) || Adder(option).options().contains(&adder.0);
            adder.options().all(|needed| options.contains(&needed)) && options.iter().all(is_own_or_reverses)
        })
    }
}

impl Add for Adder {
    type Output = Adder;

    /// Two heaps of size 1 cancel; two of size 2 do not.
    fn add(self, other: Adder) -> Adder {
        Adder(2 * (self.twos() + other.twos()) + (self.0 ^ other.0) % 2)
    }
}

impl Sub for Adder {
    type Output = Adder;

    fn sub(self, part: Adder) -> Adder {
        Adder(2 * (self.twos() - part.twos()) + (self.0 ^ part.0) % 2)
    }
}
