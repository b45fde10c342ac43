//! Proving that a quotient obeys the rules in every sum of its heaps. It uses nothing of how a monoid was found.
//!
//! By induction it is enough that no move joins two losing positions, and that each other position with a move has one
//! to a losing position.

use super::Quotient;
use super::monoid::{Element, IDENTITY};
use crate::meter::{Meter, Stopped};

/// A set of elements, a bit for each.
#[derive(Clone)]
struct Elements(Vec<u64>);

impl Elements {
    fn of(order: usize, members: impl Iterator<Item = Element>) -> Elements {
        let mut words = vec![0; order.div_ceil(64)];
        members.for_each(|element| words[usize::from(element / 64)] |= 1 << (element % 64));
        Elements(words)
    }

    fn has(&self, element: Element) -> bool {
        self.0[usize::from(element / 64)] >> (element % 64) & 1 == 1
    }

    fn is_within(&self, other: &Elements) -> bool {
        self.0.iter().zip(&other.0).all(|(own, other)| own & !other == 0)
    }
}

/// What matters of a heap that has a move.
struct Heap {
    size: usize,
    element: Element,
    /// The elements beside which a move in it wins.
    wins_beside: Elements,
}

/// What matters of some heaps, in the search for a position that claims a win and has no winning move.
#[derive(Clone)]
struct Suspect {
    heaps: Vec<usize>,
    /// The elements beside which they claim a win, though no move in them gives it.
    stuck_beside: Elements,
}

pub(super) struct Verifier<'a> {
    quotient: &'a Quotient,
    /// Without those that win wherever an earlier heap with their element does.
    heaps: Vec<Heap>,
}

impl Quotient {
    /// Checks the positions whose largest heap falls to this share, counted from 0, of so many. `stop` is polled with
    /// the work done. Returns whether it finished.
    ///
    /// # Errors
    /// Where the quotient breaks the rules.
    pub fn verify(
        &self,
        (share, shares): (u32, u32),
        mut stop: impl FnMut(u64) -> bool,
    ) -> Result<bool, QuotientError> {
        let meter = &mut Meter::new(&mut stop);
        let sizes = (1..self.heaps.len()).filter(|size| (*size as u32).checked_rem(shares) == Some(share));
        let Ok(verifier) = Verifier::new(self, meter) else { return Ok(false) };
        if self.monoid.is_losing(IDENTITY) || !self.monoid.is_reduced() {
            return Err(QuotientError::NotReduced);
        }
        for size in sizes {
            let wins_beside = verifier.wins_beside(size);
            match verifier.fault(size, self.heaps[size], wins_beside.as_ref(), meter) {
                Ok(None) => {}
                Ok(Some(fault)) => return Err(fault),
                Err(Stopped) => return Ok(false),
            }
        }
        Ok(true)
    }
}

/// What is wrong with a quotient's claims.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum QuotientError {
    #[error("its identity is losing, or two of its elements cannot be told apart")]
    NotReduced,
    #[error("heap {0} has no move, and yet is not the identity")]
    Idle(usize),
    #[error("a move in heap {0} leads from one losing position to another")]
    TwoLosses(usize),
    #[error("the heaps {0:?} are said to win, and have no winning move")]
    NoWin(Vec<usize>),
}

impl<'a> Verifier<'a> {
    pub(super) fn new(quotient: &'a Quotient, meter: &mut Meter) -> Result<Verifier<'a>, Stopped> {
        let mut verifier = Verifier { quotient, heaps: Vec::new() };
        for (size, &element) in quotient.heaps.iter().enumerate() {
            meter.charge(size + quotient.order())?;
            let Some(wins_beside) = verifier.wins_beside(size) else { continue };
            if !verifier.is_like_an_earlier(size, element, &wins_beside) {
                verifier.heaps.push(Heap { size, element, wins_beside });
            }
        }
        Ok(verifier)
    }

    /// The element that can stand for one more heap, if the monoid has one.
    pub(super) fn element_for_next_heap(&self, meter: &mut Meter) -> Result<Option<Element>, Stopped> {
        let size = self.quotient.heaps.len();
        let wins_beside = self.wins_beside(size);
        for element in self.quotient.monoid.elements() {
            if self.fault(size, element, wins_beside.as_ref(), meter)?.is_none() {
                return Ok(Some(element));
            }
        }
        Ok(None)
    }

    /// `None` for a heap with no move.
    fn wins_beside(&self, size: usize) -> Option<Elements> {
        let Quotient { code, monoid, heaps, .. } = self.quotient;
        let options = code.options(size).map(|(left, right)| monoid.times(heaps[left], heaps[right]));
        let mut options = Vec::from_iter(options);
        options.sort_unstable();
        options.dedup();
        let wins = |&rest: &Element| options.iter().any(|&option| monoid.is_losing(monoid.times(option, rest)));
        (!options.is_empty()).then(|| Elements::of(monoid.order(), monoid.elements().filter(wins)))
    }

    fn earlier(&self, size: usize) -> impl DoubleEndedIterator<Item = &Heap> {
        self.heaps.iter().filter(move |heap| heap.size < size)
    }

    fn is_like_an_earlier(&self, size: usize, element: Element, wins_beside: &Elements) -> bool {
        self.earlier(size).any(|heap| heap.element == element && heap.wins_beside.is_within(wins_beside))
    }

    /// What goes wrong in the positions whose largest heap is of this size, if `element` stands for it.
    fn fault(
        &self,
        size: usize,
        element: Element,
        wins_beside: Option<&Elements>,
        meter: &mut Meter,
    ) -> Result<Option<QuotientError>, Stopped> {
        let Some(wins_beside) = wins_beside else {
            return Ok((element != IDENTITY).then_some(QuotientError::Idle(size)));
        };
        let monoid = &self.quotient.monoid;
        meter.charge(monoid.order())?;
        if monoid.elements().any(|rest| wins_beside.has(rest) && monoid.is_losing(monoid.times(element, rest))) {
            return Ok(Some(QuotientError::TwoLosses(size)));
        }
        if self.is_like_an_earlier(size, element, wins_beside) {
            return Ok(None);
        }
        let heap = Heap { size, element, wins_beside: wins_beside.clone() };
        Ok(self.position_without_a_win(&heap, meter)?.map(QuotientError::NoWin))
    }

    /// Adds heaps of one size after another. Of the suspects with one product, only the worst need be kept.
    fn position_without_a_win(&self, largest: &Heap, meter: &mut Meter) -> Result<Option<Vec<usize>>, Stopped> {
        let monoid = &self.quotient.monoid;
        let winning = monoid.elements().filter(|&element| !monoid.is_losing(element));
        let nothing = Suspect { heaps: Vec::new(), stuck_beside: Elements::of(monoid.order(), winning) };
        let (mut kept, mut pending) = (vec![Vec::<Suspect>::new(); monoid.order()], vec![(IDENTITY, nothing)]);
        for heap in [largest].into_iter().chain(self.earlier(largest.size).rev()) {
            for (product, suspects) in monoid.elements().zip(&kept) {
                pending.extend(suspects.iter().map(|suspect| (product, suspect.clone())));
            }
            while let Some((product, Suspect { mut heaps, stuck_beside })) = pending.pop() {
                let (with_heap, with_product) = (monoid.row(heap.element), monoid.row(product));
                let stays_stuck = |&rest: &Element| {
                    stuck_beside.has(with_heap[usize::from(rest)])
                        && !heap.wins_beside.has(with_product[usize::from(rest)])
                };
                let stuck_beside = Elements::of(monoid.order(), monoid.elements().filter(stays_stuck));
                heaps.push(heap.size);
                if stuck_beside.has(IDENTITY) {
                    return Ok(Some(heaps));
                }
                let product = monoid.times(product, heap.element);
                let rivals = &mut kept[usize::from(product)];
                meter.charge(monoid.order() + 4 * rivals.len())?;
                let is_cleared = stuck_beside.0.iter().all(|&word| word == 0);
                if !is_cleared && !rivals.iter().any(|rival| stuck_beside.is_within(&rival.stuck_beside)) {
                    rivals.retain(|rival| !rival.stuck_beside.is_within(&stuck_beside));
                    rivals.push(Suspect { heaps, stuck_beside });
                    pending.extend(rivals.last().map(|suspect| (product, suspect.clone())));
                }
            }
        }
        Ok(None)
    }
}
