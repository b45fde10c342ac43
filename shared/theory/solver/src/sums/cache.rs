//! The values of small components are a cache, which is emptied when it is too large.

use plygrid_memory::{Claim, DOUBLING};

use plygrid_rulesets::Bits;

use super::{Choice, Sum};
use crate::evaluator::Evaluator;
use crate::exchange::Exchange;

/// For one thread, however much memory there is.
const MOST_BYTES: usize = 256 << 20;
/// New components between two looks at the size.
const STRIDE: usize = 1024;

pub(super) struct Allowance {
    components: usize,
    claim: Claim,
}

impl Default for Allowance {
    fn default() -> Allowance {
        Allowance { components: STRIDE, claim: Claim::for_cache() }
    }
}

impl Allowance {
    #[inline]
    pub(super) fn is_outgrown_by(&self, evaluator: &Evaluator) -> bool {
        evaluator.components() > self.components
    }

    pub(super) fn cover(&mut self, evaluator: &Evaluator) -> bool {
        self.components = evaluator.components() + STRIDE;
        evaluator.bytes() <= MOST_BYTES && self.claim.cover(DOUBLING * evaluator.bytes()).is_ok()
    }
}

/// An evaluator that has only the values of these sums and choices, which are renumbered. Keys and the order of moves
/// follow from fingerprints, so they stay as they were.
pub(super) fn successor<C: Bits>(
    mut old: Evaluator,
    sums: &mut [Sum<C>],
    choices: &mut [(Choice<C>, i32)],
) -> Evaluator {
    let mut new = Evaluator::default();
    new.work = old.work;
    new.exchange = old.exchange.take().map(Exchange::emptied);
    let chosen = choices.iter_mut().filter_map(|(choice, _)| match choice {
        Choice::Value(_, option) => Some(option),
        _ => None,
    });
    for value in sums.iter_mut().flat_map(|sum| &mut sum.values).chain(chosen) {
        *value = new.values.import(&mut old.values, *value);
    }
    new
}
