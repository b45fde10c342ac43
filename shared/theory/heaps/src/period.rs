//! The Guy-Smith test.

use serde::{Deserialize, Serialize};

/// Entry `n + period` of a sequence equals entry `n` for every `n >= preperiod`, counting from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Period {
    /// The length of the repeating part.
    pub period: usize,
    /// Where the repeating part starts.
    pub preperiod: usize,
}

impl Period {
    /// The number of entries before the first repeated one.
    pub(crate) fn len(self) -> usize {
        self.preperiod + self.period
    }

    /// The first index whose entry the period equates with that of `index`.
    pub(crate) fn reduce(self, index: u64) -> usize {
        match index.checked_sub(self.preperiod as u64) {
            Some(past) => self.preperiod + (past % self.period as u64) as usize,
            None => index as usize,
        }
    }
}

/// The least period p and preperiod s such that `values` agree for `s <= n < 2 max(s, 1) + p + max_take`.
/// From there on heaps n and n + p have options of the same values, so the agreement lasts for ever.
pub(crate) fn guy_smith<T: Copy + Eq + Into<u64>>(values: &[T], max_take: usize) -> Option<Period> {
    const BASE: u64 = 0x9e37_79b9_7f4a_7c15;
    // The test needs max(s, 1) + p <= middle, so the tail from the middle must also occur p places earlier.
    // A rolling hash finds that in linear time, even in sequences that are nearly periodic.
    let middle = values.len().checked_sub(max_take)? / 2;
    let tail = &values[middle..];
    let (wanted, leaving) = tail.iter().rev().fold((0u64, 1u64), |(hash, power), &value| {
        (hash.wrapping_mul(BASE).wrapping_add(value.into()), power.wrapping_mul(BASE))
    });
    let mut hash = wanted;
    let start = (1..middle).rev().find(|&start| {
        let end = start + tail.len();
        let change = values[start].into().wrapping_sub(leaving.wrapping_mul(values[end].into()));
        hash = hash.wrapping_mul(BASE).wrapping_add(change);
        hash == wanted && values[start..end] == *tail
    })?;
    let period = middle - start;
    let last_exception = (0..start).rev().find(|&n| values[n] != values[n + period]);
    Some(Period { period, preperiod: last_exception.map_or(0, |n| n + 1) })
}
