//! The order of an exact search's moves: by the chance that a move refutes, over the cost of trying it.
//!
//! Both are learned during the search. The chance is a logistic regression on a few features of the move, which forgets
//! fast, since a refutation that has just served leads to positions that the table holds. The cost is a running mean
//! for each kind of move. One that forces a reply spends plies that have no choice, so its subtree is small.

use std::sync::LazyLock;

use plygrid_game::{Depth, Score};

use crate::move_weights::{MoveWeights, WEIGHTS};

/// For each of a move's features: the part of an error, out of [`UNIT`], by which its weight changes.
const LEARNING_RATES: [i32; 3] = [40, 80, 80];
const FEATURE_BITS: u32 = (WEIGHTS / LEARNING_RATES.len()).ilog2();
/// What one point of evaluation adds to a rank.
const GAIN_WEIGHT: i32 = 3;
/// In a game without surroundings, the gain is all that tells one position from another. It counts for more, and the
/// weights, which then stand for many positions, change this many times as slowly.
const BARE_GAIN_WEIGHT: i32 = 24;
const BARE_SLOWNESS: i32 = 4;
/// Weights and logarithms count in this part of 1.
const UNIT: i32 = 256;
/// The sum of a move's weights is looked up in steps of 2 to this power.
const STEP_BITS: u32 = 4;
const STEPS: usize = 256;
/// A mean cost follows roughly the last `1 << COST_MEMORY` trials.
const COST_MEMORY: u32 = 6;
/// A lead over beta is told in whole men or pawns, from two down to three up.
const LEADS: usize = 6;

/// By step of the log-odds: the chance, and its binary logarithm.
static CHANCES: LazyLock<[(i16, i16); STEPS]> = LazyLock::new(|| {
    // The odds go from e^-8 to e^8. Products, and not `exp`, so that every system orders its moves alike.
    let mut odds = 0.000_346;
    std::array::from_fn(|_| {
        let chance = odds / (1.0 + odds);
        odds *= 1.064_5;
        ((chance * UNIT as f32).round() as i16, log2(chance) as i16)
    })
});

/// Within a tenth of the truth.
#[inline(always)]
fn log2(number: f32) -> i32 {
    (number.to_bits() >> 15) as i32 - 127 * UNIT
}

/// What the ranker is told of a move.
pub(crate) struct Trial {
    pub(crate) slot: usize,
    /// The slot of its player's last move.
    pub(crate) earlier_slot: usize,
    pub(crate) surroundings: Option<u64>,
    /// Whether it is itself forced on its player, and whether it forces a reply.
    pub(crate) is_forced: bool,
    pub(crate) is_forcing: bool,
    /// What it adds to the evaluation, and how far that then is above beta.
    pub(crate) gain: Score,
    pub(crate) lead: Score,
}

impl Trial {
    /// The places of its weights.
    #[inline(always)]
    fn features(&self) -> [usize; 3] {
        let hash = |word: u64| (word.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - FEATURE_BITS)) as usize;
        // A sacrifice is another matter for a side that can afford it.
        let sort = u64::from(self.is_forcing) << u32::from(self.lead >= 50);
        let slot = self.slot as u64;
        let near = self.surroundings.unwrap_or(0).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(32);
        let sorted = slot << 2 | sort;
        let after_earlier = sorted << 16 | self.earlier_slot as u64;
        [hash(sorted), 1 << FEATURE_BITS | hash(near ^ slot), 2 << FEATURE_BITS | hash(after_earlier)]
    }

    #[inline(always)]
    fn kind(&self) -> usize {
        let lead = (self.lead.clamp(-200, 300) + 250) as usize / 100;
        (lead * 2 + usize::from(self.is_forced)) * 2 + usize::from(self.is_forcing)
    }
}

/// What one searcher has learned.
pub(crate) struct Ranker {
    pub(crate) weights: MoveWeights,
    /// Logarithms of nodes: by depth, and by kind of move beyond that.
    usual_costs: [i16; 1 + Depth::MAX as usize],
    costs: [i16; 4 * LEADS],
    chances: &'static [(i16, i16); STEPS],
}

impl Default for Ranker {
    fn default() -> Ranker {
        // The first depths choose refutations that the later ones keep, so forcing moves begin at half the cost.
        let costs = std::array::from_fn(|kind| if kind % 2 == 1 { -UNIT as i16 } else { 0 });
        Ranker { weights: MoveWeights::default(), usual_costs: [0; _], costs, chances: &CHANCES }
    }
}

impl Ranker {
    #[inline(always)]
    fn chance(&self, features: [usize; 3]) -> (i16, i16) {
        let sum: i32 = features.into_iter().map(|place| self.weights.get(place)).sum();
        self.chances[((sum >> STEP_BITS) + STEPS as i32 / 2).clamp(0, STEPS as i32 - 1) as usize]
    }

    /// Higher is to be tried sooner.
    #[inline(always)]
    pub(crate) fn rank(&self, trial: &Trial) -> i32 {
        let (_, log_chance) = self.chance(trial.features());
        let gain_weight = if trial.surroundings.is_some() { GAIN_WEIGHT } else { BARE_GAIN_WEIGHT };
        i32::from(log_chance) - i32::from(self.costs[trial.kind()]) + trial.gain * gain_weight
    }

    /// Takes a move that was tried at a node that was refuted.
    #[inline(always)]
    pub(crate) fn learn(&mut self, trial: &Trial, has_refuted: bool, depth: Depth, nodes: u32) {
        let features = trial.features();
        let error = i32::from(has_refuted) * UNIT - i32::from(self.chance(features).0);
        let slowness = if trial.surroundings.is_some() { 1 } else { BARE_SLOWNESS };
        for (place, rate) in features.into_iter().zip(LEARNING_RATES) {
            self.weights.add(place, (error * (rate / slowness) + UNIT / 2) >> UNIT.ilog2());
        }

        let cost = log2(nodes.max(1) as f32) as i16;
        let usual = &mut self.usual_costs[usize::from(depth)];
        if *usual == 0 {
            *usual = cost;
        }
        let excess = cost - *usual;
        follow(usual, cost);
        follow(&mut self.costs[trial.kind()], excess);
    }
}

#[inline(always)]
fn follow(mean: &mut i16, sample: i16) {
    *mean += (sample - *mean + (1 << COST_MEMORY) / 2) >> COST_MEMORY;
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trial(slot: usize, surroundings: u64, is_forcing: bool) -> Trial {
        Trial {
            slot,
            earlier_slot: 0,
            surroundings: Some(surroundings),
            is_forced: false,
            is_forcing,
            gain: 0,
            lead: 0,
        }
    }

    #[test]
    fn a_move_ranks_by_its_chance_in_its_surroundings() {
        let mut ranker = Ranker::default();
        let [here, there] = [trial(1, 5, false), trial(1, 9, false)];
        for _ in 0..50 {
            ranker.learn(&here, true, 4, 100);
            ranker.learn(&there, false, 4, 100);
        }
        let untried = ranker.rank(&trial(2, 5, false));
        assert!(ranker.rank(&here) > untried && untried > ranker.rank(&there));
    }

    #[test]
    fn of_two_moves_that_always_refute_the_cheaper_comes_first_whichever_forces() {
        for is_forcing in [false, true] {
            let mut ranker = Ranker::default();
            let [cheap, dear] = [trial(1, 0, is_forcing), trial(2, 0, !is_forcing)];
            for _ in 0..500 {
                ranker.learn(&cheap, true, 6, 100);
                ranker.learn(&dear, true, 6, 800);
            }
            let doublings = f64::from(ranker.rank(&cheap) - ranker.rank(&dear)) / f64::from(UNIT);
            assert!((2.5..3.5).contains(&doublings), "{doublings}");
        }
    }
}
