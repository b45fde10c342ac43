//! What games of heaps share. A heap's size is kept in `extra`, with room for a second.

use std::sync::{Arc, OnceLock};

use crate::text::number;
use crate::{Parsed, Position, Reading, Ruleset};

pub(crate) const MAX_HEAP: usize = 10_000;

pub(crate) fn of_sizes(first: usize, second: usize) -> Position {
    Position { extra: first as u64 | (second as u64) << 32, ..Position::default() }
}

pub(crate) fn sizes(position: &Position) -> (usize, usize) {
    (position.extra as u32 as usize, (position.extra >> 32) as usize)
}

/// Reads sizes joined by commas, each of which is a summand.
pub(crate) fn read_list(rules: impl Ruleset + 'static, text: &str) -> Parsed<Reading> {
    let heaps = text.split(',').map(|heap| Ok(of_sizes(number(heap, "a heap", 0..=MAX_HEAP)?, 0)));
    Ok(Reading { rules: Arc::new(rules), positions: heaps.collect::<Parsed<_>>()? })
}

/// Tables for bounds that double, so that small heaps never wait for the table of large ones.
pub(crate) struct Tables<T = Vec<u32>>([OnceLock<T>; MAX_HEAP.ilog2() as usize + 2]);

impl<T> Default for Tables<T> {
    fn default() -> Tables<T> {
        Tables(Default::default())
    }
}

impl<T> Tables<T> {
    /// A bound above `heap`, and the table that `build` makes for it.
    pub(crate) fn covering(&self, heap: usize, build: impl FnOnce(usize) -> T) -> (usize, &T) {
        let power = (heap + 1).next_power_of_two();
        let bound = power.min(MAX_HEAP + 1);
        (bound, self.0[power.ilog2() as usize].get_or_init(|| build(bound)))
    }
}
