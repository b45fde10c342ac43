//! The history heuristic, which orders a selective search: how often each kind of move has refuted when it was tried.

use plygrid_game::{MOVE_SLOTS, Score};

const CERTAIN: i16 = 1 << 14;
/// A rate follows roughly the last `1 << MEMORY` trials.
const MEMORY: u32 = 6;
/// What one point of evaluation counts for, against a rate out of [`CERTAIN`].
const GAIN_WEIGHT: i32 = 400;

/// One searcher's rates, by slot.
#[derive(Clone)]
pub struct History(Box<[i16; MOVE_SLOTS]>);

impl Default for History {
    fn default() -> History {
        History(Box::new([CERTAIN / 2; MOVE_SLOTS]))
    }
}

impl History {
    /// Higher is more promising.
    #[inline]
    pub(crate) fn rank(&self, slot: usize, gain: Score) -> i32 {
        i32::from(self.0[slot % MOVE_SLOTS]) + gain * GAIN_WEIGHT
    }

    #[inline]
    pub(crate) fn learn(&mut self, slot: usize, has_refuted: bool) {
        let rate = &mut self.0[slot % MOVE_SLOTS];
        *rate += (i16::from(has_refuted) * CERTAIN - *rate) >> MEMORY;
    }
}
