//! How many threads of one process are inside each node: the counters of ABDADA.
//!
//! The counters hold no key, so two nodes can share one. That only changes the order in which moves are tried.

use std::sync::atomic::AtomicU16;
use std::sync::atomic::Ordering::Relaxed;

use plygrid_game::{Depth, Key};

/// A thread is inside about ten counted nodes, so with 64 threads one node in a hundred shares its counter.
const COUNTERS: usize = 1 << 16;

/// Counts by key and depth.
pub struct Occupancy(Box<[AtomicU16]>);

impl Default for Occupancy {
    fn default() -> Occupancy {
        Occupancy((0..COUNTERS).map(|_| AtomicU16::new(0)).collect())
    }
}

impl Occupancy {
    #[inline]
    fn counter(&self, key: Key, depth: Depth) -> &AtomicU16 {
        &self.0[(key.low as usize).wrapping_add(depth.into()) % COUNTERS]
    }

    /// The threads that have entered a node and not left it.
    #[inline]
    pub fn threads_in(&self, key: Key, depth: Depth) -> u16 {
        self.counter(key, depth).load(Relaxed)
    }

    /// Counts a thread in.
    #[inline]
    pub fn enter(&self, key: Key, depth: Depth) {
        self.counter(key, depth).fetch_add(1, Relaxed);
    }

    /// Counts it out again.
    #[inline]
    pub fn leave(&self, key: Key, depth: Depth) {
        self.counter(key, depth).fetch_sub(1, Relaxed);
    }
}
