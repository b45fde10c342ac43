//! The history heuristic: how often each kind of move has refuted when it was tried at a refutable node.
//!
//! Searchers that order moves alike reach the same positions, and so can use each other's results. They therefore
//! pool their trials and take their rates from the pool.

use plygrid_game::{MOVE_SLOTS, Score};

const CERTAIN: i32 = 1 << 14;
/// A rate follows roughly the last `1 << MEMORY` trials.
const MEMORY: u32 = 6;
/// A pool's rate follows roughly this many for each searcher, up to a limit. With a pool to steady it, a searcher's
/// own memory is halved.
const POOL_MEMORY_EACH: usize = 64;
const POOL_MEMORY_LIMIT: usize = 600;
/// It begins as if after this many trials, and is a running mean until its memory is full. A slow start would have
/// every searcher go on trying moves that the pool already knows to fail.
const POOL_PRIOR_TRIALS: i32 = 12;
/// What one point of evaluation counts for, against a rate out of [`CERTAIN`].
const GAIN_WEIGHT: i32 = 400;

/// A move slot's recent trials, packed: slot 14 bits, refutations 9, trials 9.
pub type Trials = u32;
/// A move slot's rate, packed: slot 16 bits, rate 16.
pub type Rate = u32;

const MOST_TRIALS: u32 = 511;

/// One searcher's rates, or a pool's.
#[derive(Clone)]
pub struct History {
    rates: Box<[i16; MOVE_SLOTS]>,
    /// Since they were last taken: refutations and trials by slot, and the slots that have any.
    counts: Box<[u32; MOVE_SLOTS]>,
    touched: Vec<u16>,
    memory: u32,
    /// In a pool, by slot: the trials that its rate stands for.
    weights: Vec<i32>,
}

impl Default for History {
    fn default() -> History {
        History {
            rates: Box::new([CERTAIN as i16 / 2; MOVE_SLOTS]),
            counts: Box::new([0; MOVE_SLOTS]),
            touched: Vec::with_capacity(MOVE_SLOTS),
            memory: MEMORY,
            weights: Vec::new(),
        }
    }
}

impl History {
    /// Higher is more promising.
    #[inline]
    pub(crate) fn rank(&self, slot: usize, gain: Score) -> i32 {
        i32::from(self.rates[slot % MOVE_SLOTS]) + gain * GAIN_WEIGHT
    }

    #[inline]
    pub(crate) fn learn(&mut self, slot: usize, has_refuted: bool) {
        let rate = &mut self.rates[slot % MOVE_SLOTS];
        *rate += (i16::from(has_refuted) * CERTAIN as i16 - *rate) >> self.memory;
        self.count(slot % MOVE_SLOTS, u32::from(has_refuted) << 9 | 1);
    }

    #[inline]
    fn count(&mut self, slot: usize, trial: u32) {
        let count = &mut self.counts[slot];
        if *count == 0 {
            self.touched.push(slot as u16);
        }
        if *count & MOST_TRIALS < MOST_TRIALS {
            *count += trial;
        }
    }

    /// A searcher's trials since the last call.
    pub fn take_trials(&mut self) -> Vec<Trials> {
        let take = |slot: u16| u32::from(slot) << 18 | std::mem::take(&mut self.counts[usize::from(slot)]);
        self.touched.drain(..).map(take).collect()
    }

    /// Adds a searcher's trials to the pool of that many `searchers`.
    pub fn pool(&mut self, trials: &[Trials], searchers: usize) {
        let memory = (POOL_MEMORY_EACH * searchers.max(1)).min(POOL_MEMORY_LIMIT) as i32;
        self.weights.resize(MOVE_SLOTS, POOL_PRIOR_TRIALS);
        for &packed in trials {
            let (slot, tried) = ((packed >> 18) as usize % MOVE_SLOTS, (packed & MOST_TRIALS) as i32);
            let (refuted, rate) = ((packed >> 9 & MOST_TRIALS) as i32, i32::from(self.rates[slot]));
            self.weights[slot] = memory.min(self.weights[slot]) + tried;
            self.rates[slot] += ((refuted.min(tried) * CERTAIN - tried * rate) / self.weights[slot]) as i16;
            self.count(slot, 1);
        }
    }

    /// A pool's rates that have changed since the last call.
    pub fn take_rates(&mut self) -> Vec<Rate> {
        let slots = self.take_trials().into_iter().map(|packed| packed >> 18);
        slots.map(|slot| slot << 16 | self.rates[slot as usize] as u32).collect()
    }

    /// Gives a searcher a pool's rates.
    pub fn adopt(&mut self, rates: &[Rate]) {
        self.memory = MEMORY - 1;
        for &packed in rates {
            self.rates[(packed >> 16) as usize % MOVE_SLOTS] = (packed & 0xffff).min(CERTAIN as u32) as i16;
        }
    }
}

/// A pool's latest rates, each with when it changed, so that a reader who comes late or seldom misses none.
#[derive(Default)]
pub struct RateBook {
    rates: Vec<(u64, Rate)>,
    /// By slot: its place in `rates`.
    places: Vec<Option<u16>>,
    edition: u64,
}

impl RateBook {
    /// Takes rates that have changed.
    pub fn update(&mut self, rates: &[Rate]) {
        self.edition += 1;
        self.places.resize(MOVE_SLOTS, None);
        for &rate in rates {
            let place = *self.places[(rate >> 16) as usize % MOVE_SLOTS].get_or_insert(self.rates.len() as u16);
            self.rates.resize(self.rates.len().max(usize::from(place) + 1), (0, 0));
            self.rates[usize::from(place)] = (self.edition, rate);
        }
    }

    /// The rates that have changed since the edition `seen`, which becomes the latest. A new reader has seen 0.
    pub fn since(&self, seen: &mut u64) -> Vec<Rate> {
        let seen = std::mem::replace(seen, self.edition);
        let unseen = if seen == self.edition { &[][..] } else { &self.rates };
        unseen.iter().filter(|&&(edition, _)| edition > seen).map(|&(_, rate)| rate).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_who_comes_late_gets_the_latest_of_every_rate_once() {
        let (mut book, mut early, mut late) = (RateBook::default(), 0, 0);
        book.update(&[1 << 16 | 10, 2 << 16 | 20]);
        assert_eq!(book.since(&mut early).len(), 2);
        (11..20).for_each(|rate| book.update(&[1 << 16 | rate]));
        assert_eq!(book.since(&mut early), [1 << 16 | 19]);
        assert_eq!(book.since(&mut late), [1 << 16 | 19, 2 << 16 | 20]);
        assert!(book.since(&mut late).is_empty());
    }

    #[test]
    fn a_large_pool_learns_a_new_move_from_its_first_trials() {
        let mut pool = History::default();
        pool.pool(&[5 << 18 | 36], 1000);
        assert_eq!(pool.rank(5, 0), CERTAIN / 8);
    }
}
