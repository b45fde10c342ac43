//! The history heuristic, which orders a selective search: how often each kind of move has refuted when it was tried,
//! anywhere and among the same neighbours.

use plygrid_game::{Game, MOVE_SLOTS, Score};

const CERTAIN: i16 = 1 << 14;
/// A rate follows roughly the last `1 << MEMORY` trials. A move is seldom among the same neighbours.
const MEMORY: u32 = 6;
const LOCAL_MEMORY: u32 = 4;
const LOCAL_BITS: u32 = 14;
/// What one point of evaluation counts for, against a rate out of [`CERTAIN`].
const GAIN_WEIGHT: i32 = 400;

/// The places of a move's two rates.
#[derive(Clone, Copy)]
pub(crate) struct Kind {
    slot: usize,
    local: usize,
}

impl Kind {
    #[inline(always)]
    pub(crate) fn of<G: Game>(game: &G, state: &G::State, played: G::Move) -> Kind {
        let slot = game.move_slot(state, played) % MOVE_SLOTS;
        Kind { slot, local: place_among(slot, game.surroundings(state, played), LOCAL_BITS) }
    }
}

/// Hashes a move's slot and surroundings to so many bits.
#[inline(always)]
pub(crate) fn place_among(slot: usize, surroundings: Option<u64>, bits: u32) -> usize {
    let near = surroundings.unwrap_or(0).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(32);
    hash(near ^ slot as u64, bits)
}

#[inline(always)]
pub(crate) fn hash(word: u64, bits: u32) -> usize {
    (word.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - bits)) as usize
}

/// One searcher's rates.
#[derive(Clone)]
pub struct History {
    rates: Box<[i16; MOVE_SLOTS]>,
    local_rates: Box<[i16; 1 << LOCAL_BITS]>,
}

impl Default for History {
    fn default() -> History {
        History { rates: Box::new([CERTAIN / 2; _]), local_rates: Box::new([CERTAIN / 4; _]) }
    }
}

impl History {
    /// Higher is more promising.
    #[inline]
    pub(crate) fn rank(&self, kind: Kind, gain: Score) -> i32 {
        i32::from(self.rates[kind.slot]) + i32::from(self.local_rates[kind.local]) + gain * GAIN_WEIGHT
    }

    #[inline]
    pub(crate) fn learn(&mut self, kind: Kind, has_refuted: bool) {
        let rates = [(&mut self.rates[kind.slot], MEMORY), (&mut self.local_rates[kind.local], LOCAL_MEMORY)];
        for (rate, memory) in rates {
            *rate += (i16::from(has_refuted) * CERTAIN - *rate) >> memory;
        }
    }
}
