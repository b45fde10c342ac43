//! Misère quotients, after Plambeck and Siegel (2008).
//!
//! A quotient is a commutative monoid with an element for each heap. A sum of heaps is lost exactly if the product of
//! their elements is among the losing ones.

mod derive;
mod diagram;
mod monoid;
mod presentation;
mod text;
mod verify;

pub use derive::{Deriver, Halt};
pub use presentation::Named;
pub use verify::QuotientError;

use crate::period::guy_smith;
use crate::{Code, Move, Outcome, Period};
use monoid::{Element, IDENTITY, Monoid};

/// The most elements in a quotient.
pub const MAX_ORDER: usize = 4096;
/// The largest heap that a quotient lists.
pub const MAX_QUOTIENT_HEAP: usize = 5000;

/// The quotient of an octal game's heaps up to some size. It prints as its file and parses from it.
#[derive(Clone, Debug)]
pub struct Quotient {
    code: Code,
    monoid: Monoid,
    /// The pretending function, from heap 0.
    heaps: Vec<Element>,
    period: Option<Period>,
}

impl Quotient {
    /// The most work for a quick quotient: some tenths of a second. It is counted, so every process gets as far.
    pub const QUICK_STEPS: u64 = 50_000_000;

    /// For no heap at all.
    pub fn new(code: Code) -> Quotient {
        Quotient::of(code, Monoid::trivial(), vec![IDENTITY])
    }

    /// For the heaps below `bound`, or for as many as come cheaply.
    pub fn quick(code: Code, bound: usize) -> Quotient {
        Quotient::within(code, bound, Quotient::QUICK_STEPS)
    }

    /// The same for as many as so much work reaches.
    pub fn within(code: Code, bound: usize, steps: u64) -> Quotient {
        let mut deriver = Deriver::new(Quotient::new(code));
        let is_enough = |quotient: &Quotient| quotient.period.is_some() || quotient.largest_heap() + 1 >= bound;
        while !is_enough(deriver.quotient()) && deriver.add_heap(|work| work > steps).is_ok() {}
        deriver.quotient().clone()
    }

    fn of(code: Code, monoid: Monoid, heaps: Vec<Element>) -> Quotient {
        // The Guy-Smith test holds for a pretending function as it does for nim values.
        Quotient { period: guy_smith(&heaps, code.max_take()), code, monoid, heaps }
    }

    /// The game.
    pub fn code(&self) -> &Code {
        &self.code
    }

    /// The number of elements.
    pub fn order(&self) -> usize {
        self.monoid.order()
    }

    /// The largest heap that it lists.
    pub fn largest_heap(&self) -> usize {
        self.heaps.len() - 1
    }

    /// The period of the pretending function, if the heaps prove one. The quotient is then that of the whole game.
    pub fn period(&self) -> Option<Period> {
        self.period
    }

    fn element(&self, heap: u64) -> Option<Element> {
        self.heaps.get(self.period.map_or(usize::try_from(heap).ok()?, |period| period.reduce(heap))).copied()
    }

    fn product(&self, heaps: impl IntoIterator<Item = u64>) -> Option<Element> {
        heaps.into_iter().try_fold(IDENTITY, |product, heap| Some(self.monoid.times(product, self.element(heap)?)))
    }

    /// Who wins a sum under misère play, unless a heap is beyond a partial quotient.
    pub fn outcome(&self, heaps: impl IntoIterator<Item = u64>) -> Option<Outcome> {
        self.product(heaps).map(|product| if self.monoid.is_losing(product) { Outcome::P } else { Outcome::N })
    }

    /// A move to a lost position, if there is one.
    pub fn winning_move(&self, heaps: &[u64]) -> Option<Move> {
        heaps.iter().enumerate().find_map(|(index, &heap)| {
            let rest = self.product(heaps[..index].iter().chain(&heaps[index + 1..]).copied())?;
            let wins = |parts: &[u64; 2]| {
                self.product(*parts).is_some_and(|left| self.monoid.is_losing(self.monoid.times(rest, left)))
            };
            self.element(heap)?;
            let parts = self.code.distinct_options(heap, self.period).find(wins)?;
            Some(Move { index, heap, leaves: parts.into_iter().filter(|&part| part > 0).collect() })
        })
    }
}
