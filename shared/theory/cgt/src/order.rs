//! Comparing values.

use std::cmp::Ordering;

use crate::arena::{LEFT, RIGHT};
use crate::{Simple, Value, Values};

const FIRST_SLOTS: usize = 1 << 10;
const MAX_SLOTS: usize = 1 << 24;
const SLOTS_PER_VALUE: usize = 32;

/// Recent answers of [`Values::le`]. Each pair has one slot, and a newcomer takes it over.
pub(crate) struct OrderCache {
    /// A pair's tag, with the answer in the lowest bit. No pair that is stored has the tag 0.
    slots: Vec<u64>,
    stores_since_growth: usize,
}

impl Default for OrderCache {
    fn default() -> OrderCache {
        OrderCache { slots: vec![0; FIRST_SLOTS], stores_since_growth: 0 }
    }
}

impl OrderCache {
    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&self.slots[..])
    }

    fn tag(low: Value, high: Value) -> u64 {
        u64::from(low.0) << 32 | u64::from(high.0) << 1
    }

    fn slot(&mut self, tag: u64) -> &mut u64 {
        let place = tag.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - self.slots.len().trailing_zeros());
        &mut self.slots[place as usize]
    }

    fn get(&mut self, tag: u64) -> Option<bool> {
        let entry = *self.slot(tag);
        (entry & !1 == tag).then_some(entry & 1 == 1)
    }

    fn put(&mut self, tag: u64, answer: bool, value_count: usize) {
        *self.slot(tag) = tag | u64::from(answer);
        self.stores_since_growth += 1;
        let size = self.slots.len();
        if self.stores_since_growth > size / 2 && size < (value_count * SLOTS_PER_VALUE).clamp(1 << 18, MAX_SLOTS) {
            self.stores_since_growth = 0;
            for entry in std::mem::replace(&mut self.slots, vec![0; 2 * size]) {
                *self.slot(entry & !1) = entry;
            }
        }
    }
}

/// Whether one game is at most another, if their cuts settle it. They always do if either is a number.
#[inline]
pub(crate) fn le_by_cuts(low: [i64; 2], high: [i64; 2]) -> Option<bool> {
    if low[LEFT] > high[LEFT] || low[RIGHT] < high[RIGHT] {
        Some(false)
    } else {
        (low[LEFT] <= -high[RIGHT]).then_some(true)
    }
}

impl Values {
    /// Whether `low ≤ high`: Left likes `high` at least as much in every sum.
    #[inline]
    pub fn le(&mut self, low: Value, high: Value) -> bool {
        low == high
            || le_by_cuts(self.node(low).cuts, self.node(high).cuts).unwrap_or_else(|| self.le_by_play(low, high))
    }

    /// How two values compare; `None` if they are confused with each other.
    pub fn compare(&mut self, first: Value, second: Value) -> Option<Ordering> {
        if first == second {
            Some(Ordering::Equal)
        } else if self.le(first, second) {
            Some(Ordering::Less)
        } else {
            self.le(second, first).then_some(Ordering::Greater)
        }
    }

    /// Whether the player likes `better` at least as much as `worse`.
    #[inline]
    pub(crate) fn favours(&mut self, side: usize, better: Value, worse: Value) -> bool {
        if side == LEFT { self.le(worse, better) } else { self.le(better, worse) }
    }

    /// A stand-in for `value` in comparisons with a game whose options hold no nimber above `star_bound`. All
    /// nimbers that are remote from a game compare with it alike, and a small one has fewer options.
    #[inline]
    pub(crate) fn with_nearest_remote_star(&mut self, value: Value, star_bound: u32) -> Value {
        let remote = star_bound + 2;
        match self.as_simple(value) {
            Some(simple) if simple.ups == 0 && simple.star > remote => self.simple(Simple { star: remote, ..simple }),
            _ => value,
        }
    }

    fn le_by_play(&mut self, low: Value, high: Value) -> bool {
        self.steps += 1;
        let (low, high) = match (self.as_simple(low), self.as_simple(high)) {
            (Some(low), Some(high)) => return !(low + -high).left_wins_first(),
            (Some(_), None) => (self.with_nearest_remote_star(low, self.node(high).star_bound()), high),
            (None, Some(_)) => (low, self.with_nearest_remote_star(high, self.node(low).star_bound())),
            (None, None) => (low, high),
        };
        let tag = OrderCache::tag(low, high);
        if let Some(answer) = self.order.get(tag) {
            return answer;
        }
        let answer = !self.has_option_as_good(low, LEFT, high) && !self.has_option_as_good(high, RIGHT, low);
        self.order.put(tag, answer, self.nodes.len());
        answer
    }

    #[inline(always)]
    fn has_option_as_good(&mut self, game: Value, side: usize, target: Value) -> bool {
        let mut options = self.cursor(game, side);
        while let Some(option) = self.advance(&mut options) {
            if self.favours(side, option, target) {
                return true;
            }
        }
        false
    }
}
