//! Extending a quotient heap by heap.

use super::diagram::Diagrams;
use super::monoid::{Element, Monoid};
use super::verify::Verifier;
use super::{MAX_ORDER, MAX_QUOTIENT_HEAP, Quotient};
use crate::Numbering;
use crate::meter::{Meter, Stopped};

/// The diagrams recurse once for each size of heap.
const LARGEST_ENLARGING_HEAP: usize = 500;

/// Why a quotient was not extended.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Halt {
    /// No period showed in the sums of equal heaps.
    #[error("the next heap's quotient seems to be infinite")]
    Endless,
    /// It would pass [`MAX_ORDER`].
    #[error("the next heap's quotient has more than {MAX_ORDER} elements")]
    Order,
    /// The heap is too large to list, or to give new elements.
    #[error("heaps are listed up to {MAX_QUOTIENT_HEAP}, and may add elements up to {LARGEST_ENLARGING_HEAP}")]
    Heap,
    /// The process has no more memory for it.
    #[error("{0}")]
    Memory(String),
    /// The caller asked to stop.
    #[error("it was stopped")]
    Stopped,
}

impl From<Stopped> for Halt {
    fn from(_: Stopped) -> Halt {
        Halt::Stopped
    }
}

/// A quotient that is right as far as it goes, and what has been worked out on the way.
pub struct Deriver {
    quotient: Quotient,
    diagrams: Diagrams,
    work: u64,
}

impl Deriver {
    /// Goes on from a quotient, which it trusts.
    pub fn new(quotient: Quotient) -> Deriver {
        Deriver { diagrams: Diagrams::new(quotient.code), quotient, work: 0 }
    }

    /// The quotient so far.
    pub fn quotient(&self) -> &Quotient {
        &self.quotient
    }

    /// Takes in the next heap. `stop` is polled with the work done since the deriver was made.
    pub fn add_heap(&mut self, mut stop: impl FnMut(u64) -> bool) -> Result<(), Halt> {
        let earlier = self.work;
        let mut stop = |work| stop(earlier + work);
        let mut meter = Meter::new(&mut stop);
        let extended = self.extended(&mut meter);
        self.work += meter.work;
        extended.map(|quotient| self.quotient = quotient)
    }

    fn extended(&mut self, meter: &mut Meter) -> Result<Quotient, Halt> {
        let Quotient { code, monoid, heaps, .. } = &self.quotient;
        if heaps.len() > MAX_QUOTIENT_HEAP {
            return Err(Halt::Heap);
        }
        match Verifier::new(&self.quotient, meter)?.element_for_next_heap(meter)? {
            Some(element) => Ok(Quotient::of(*code, monoid.clone(), [&heaps[..], &[element]].concat())),
            None if heaps.len() > LARGEST_ENLARGING_HEAP => Err(Halt::Heap),
            None => self.enlarged(meter),
        }
    }

    /// Two positions are the same element if the same others make them lost, so the elements are the shifts of the
    /// set of lost positions.
    fn enlarged(&mut self, meter: &mut Meter) -> Result<Quotient, Halt> {
        let largest = self.quotient.heaps.len();
        let mut sets = Numbering::from_iter([self.diagrams.lost(largest, meter)?]);
        let mut products = vec![Vec::<Element>::new(); largest + 1];
        while let Some(&set) = sets.get_index(products[0].len()) {
            for (heap, row) in (0..).zip(&mut products) {
                let (element, _) = sets.insert_full(self.diagrams.shift(set, heap, meter)?);
                row.push(element as Element);
            }
            if sets.len() > MAX_ORDER {
                return Err(Halt::Order);
            }
        }
        let is_losing = sets.iter().map(|&set| self.diagrams.holds_empty_position(set)).collect();
        let monoid = Monoid::generated_by(&products, is_losing).expect("every element was reached by these products");
        Ok(Quotient::of(self.quotient.code, monoid, products.iter().map(|row| row[0]).collect()))
    }
}
