//! Checking an oracle position by position, with nothing from the builder or its proof.
//!
//! Each position's genus is computed from its actual moves by mex with carrying, taking the genera of the options
//! from the oracle. Options come earlier in the order, so up to and including the first disagreement this is exactly
//! the direct computation. It needs no memory of other positions, so shares of the work are independent.

use serde::{Deserialize, Serialize};

use super::Oracle;
use super::table::Remains;
use crate::Genus;
use crate::meter::Meter;

/// The most counters that can be verified; their partitions are still countable in 64 bits.
pub const MAX_COUNTERS: usize = 300;

/// A position on which an oracle is wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counterexample {
    /// How many positions come before it.
    pub rank: u64,
    /// Its heaps, largest first.
    pub heaps: Vec<u64>,
    /// The genus that the oracle gives.
    pub claimed: Genus,
    /// The genus that its moves give.
    pub actual: Genus,
}

/// The result of one share, or of all of them merged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verification {
    /// The most counters in a position.
    pub counters: usize,
    /// The positions checked, including the empty one and any counterexample.
    pub checked: u64,
    /// The first disagreement. That of a single share may be an echo of an earlier one in another share.
    pub counterexample: Option<Counterexample>,
}

impl Verification {
    /// Merges the results of all shares, in any order, into what a single share of everything gives.
    pub fn merge(shares: impl IntoIterator<Item = Verification>) -> Verification {
        let mut all = Verification { counters: 0, checked: 0, counterexample: None };
        for share in shares {
            all.counters = share.counters;
            all.checked = all.checked.saturating_add(share.checked);
            all.counterexample = all.counterexample.into_iter().chain(share.counterexample).min_by_key(|c| c.rank);
        }
        if let Some(first) = &all.counterexample {
            all.checked = first.rank.saturating_add(1);
        }
        all
    }
}

/// Why a verification has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum VerifyError {
    /// More than [`MAX_COUNTERS`] counters were asked for.
    #[error("{0} counters are more than the limit of {MAX_COUNTERS}")]
    TooManyCounters(usize),
    /// The index of the share is not below the number of shares.
    #[error("there is no share {0} among {1}, counting from 0")]
    NoSuchShare(u32, u32),
    /// The caller asked to stop.
    #[error("the verification was stopped")]
    Stopped,
}

/// Checks share `index` of `of`, counting from 0, of the positions of up to `counters` counters whose heaps the
/// oracle covers, in order of size. `stop` is polled with the number of positions checked so far.
pub fn verify(
    oracle: &Oracle,
    counters: usize,
    (index, of): (u32, u32),
    mut stop: impl FnMut(u64) -> bool,
) -> Result<Verification, VerifyError> {
    if counters > MAX_COUNTERS {
        return Err(VerifyError::TooManyCounters(counters));
    }
    if index >= of {
        return Err(VerifyError::NoSuchShare(index, of));
    }
    let checked = std::cell::Cell::new(0);
    let mut stop = |_| stop(checked.get());
    let mut meter = Meter::new(&mut stop);
    let largest = oracle.standing.partial_up_to_heap.unwrap_or(counters) as u64;
    let (mut heaps, mut rank, mut turn) = (Vec::new(), 0, u64::from(index));
    let counterexample = loop {
        meter.charge(if rank == turn { 4 * counters } else { 1 }).map_err(|_| VerifyError::Stopped)?;
        if rank == turn {
            turn += u64::from(of);
            checked.set(checked.get() + 1);
            let (claimed, actual) = claimed_and_actual(oracle, &heaps);
            if claimed != actual {
                break Some(Counterexample { rank, heaps, claimed, actual });
            }
        }
        if !advance(&mut heaps, largest, counters) {
            break None;
        }
        rank += 1;
    };
    Ok(Verification { counters, checked: checked.get(), counterexample })
}

fn claimed_and_actual(oracle: &Oracle, heaps: &[u64]) -> (Genus, Genus) {
    let tally = oracle.tally(heaps);
    let mut options = Vec::with_capacity(128);
    for heap in heaps.chunk_by(u64::eq).map(|equal| equal[0]) {
        let (entry, adder) = oracle.without(&tally, heap);
        options.extend(oracle.code.options(heap as usize).map(|(left, right)| {
            let remains = Remains::new(oracle.class(left as u64), oracle.class(right as u64));
            (oracle.table.sum(entry, remains).0, adder + remains.adder)
        }));
    }
    (oracle.genus(&tally), Genus::from_options(&options))
}

/// Steps to the next partition, by size and then lexicographically. Splitting a heap leads to an earlier one even
/// if no counter is taken.
fn advance(heaps: &mut Vec<u64>, largest: u64, counters: usize) -> bool {
    let mut freed = heaps.pop().unwrap_or(0);
    while let Some(heap) = heaps.pop() {
        if heap < heaps.last().copied().unwrap_or(largest) {
            heaps.push(heap + 1);
            heaps.resize(heaps.len() + freed as usize - 1, 1);
            return true;
        }
        freed += heap;
    }
    heaps.resize(freed as usize + 1, 1);
    largest > 0 && heaps.len() <= counters
}
