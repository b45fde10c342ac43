//! Normal play: the nim values of a game's heaps, computed in resumable steps until a period is proved.

mod checkpoint;
mod plot;
mod space;
mod splits;

pub use checkpoint::CheckpointError;
use plygrid_memory::Claim;

use crate::period::guy_smith;
use crate::{Code, Period, nim_values};
use splits::Splits;

/// A sequence always holds the values of this many heaps.
pub const FIRST_HEAPS: usize = 60;

/// The most heaps a sequence can hold, at about three bytes each.
pub const MAX_HEAPS: usize = 1_000_000_000;

/// A value, its mirror image or its place among the rare heaps, and its copy in a checkpoint.
const BYTES_PER_HEAP: usize = 6;

/// Why a sequence cannot be extended. It keeps the values it has.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SequenceError {
    /// More than [`MAX_HEAPS`] heaps were asked for.
    #[error("{0} heaps are more than the limit of {MAX_HEAPS}")]
    TooManyHeaps(usize),
    /// This heap's value does not fit in 16 bits.
    #[error("the nim value of heap {0} is above the limit of 65535")]
    ValueTooLarge(usize),
    /// There is no memory for more than this many values.
    #[error("there is no memory for the values of more than {0} heaps; see --memory")]
    OutOfMemory(usize),
}

/// What one call of [`NimSequence::extend`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// Roughly, the number of options examined.
    pub work: u64,
    /// Whether the period is proved or all the heaps asked for are computed.
    pub finished: bool,
}

/// The nim values of heaps 0, 1, 2, ... of an octal game.
pub struct NimSequence {
    code: Code,
    values: Vec<u16>,
    largest: u16,
    splits: Splits,
    period: Option<Period>,
    /// How many values the last Guy-Smith test saw.
    tested: usize,
    claim: Claim,
}

impl NimSequence {
    /// Starts a sequence with the values of the first [`FIRST_HEAPS`] heaps.
    pub fn new(code: &Code) -> Self {
        // A value is at most the number of options, far below 2^16 for heaps this small.
        Self::resume(code, nim_values(code, FIRST_HEAPS).into_iter().map(|value| value as u16).collect())
    }

    fn resume(code: &Code, values: Vec<u16>) -> Self {
        let largest = values.iter().copied().max().unwrap_or(0);
        let splits = Splits::new(code, &values);
        NimSequence { code: *code, splits, values, largest, period: None, tested: 0, claim: Claim::default() }
    }

    /// Works towards the values of heaps `0..heaps`, stopping early once a period is proved. Returns after the heap
    /// at which `work` is used up; ten million is some milliseconds' worth.
    pub fn extend(&mut self, heaps: usize, work: u64) -> Result<Step, SequenceError> {
        if heaps > MAX_HEAPS {
            return Err(SequenceError::TooManyHeaps(heaps));
        }
        let mut done = 0;
        while self.period.is_none() && self.tested < heaps {
            if done >= work.max(1) {
                return Ok(Step { work: done, finished: false });
            }
            let known = self.values.len().min(heaps);
            // A test takes linear time, so tests are spaced geometrically.
            if known == heaps || known > self.tested + self.tested / 8 {
                self.period = guy_smith(&self.values[..known], self.code.max_take());
                self.tested = known;
                done += known as u64;
            } else {
                done += self.push_next()?;
            }
        }
        Ok(Step { work: done, finished: true })
    }

    fn push_next(&mut self) -> Result<u64, SequenceError> {
        let heap = self.values.len();
        self.claim.cover(BYTES_PER_HEAP * heap).map_err(|_| SequenceError::OutOfMemory(heap))?;
        if heap == self.values.capacity() {
            self.values.try_reserve_exact(heap / 2).map_err(|_| SequenceError::OutOfMemory(heap))?;
        }
        if self.splits.is_stale(heap, self.largest) {
            self.splits = Splits::new(&self.code, &self.values);
        }
        let value = self.splits.next_value(&self.code, &self.values).ok_or(SequenceError::ValueTooLarge(heap))?;
        self.values.push(value);
        self.largest = self.largest.max(value);
        Ok(self.splits.take_work())
    }

    /// The game.
    pub fn code(&self) -> &Code {
        &self.code
    }

    /// The values computed so far, from heap 0.
    pub fn values(&self) -> &[u16] {
        &self.values
    }

    /// The value of a heap that has been computed, or that a proved period reaches.
    pub fn value(&self, heap: usize) -> Option<u16> {
        self.values.get(self.period.map_or(heap, |period| period.reduce(heap as u64))).copied()
    }

    /// The largest value so far; once the period is proved, the largest of all.
    pub fn largest_value(&self) -> u16 {
        self.largest
    }

    /// The least period and preperiod, once proved.
    pub fn period(&self) -> Option<Period> {
        self.period
    }

    /// Whether few enough heaps have rare values for the rare/common method to pay.
    pub fn has_sparse_space(&self) -> bool {
        self.splits.has_sparse_space()
    }
}
