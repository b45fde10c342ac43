//! The order of an exact search's moves: by the chance that a move refutes, over the cost of trying it.
//!
//! Both are learned during the search. The chance is a logistic regression on a few features of the move, which forgets
//! fast, since a refutation that has just served leads to positions that the table holds. The cost is a running mean
//! for each kind of move. One that forces a reply spends plies that have no choice, so its subtree is small.

use plygrid_game::{Depth, Score};

use crate::history::{hash, place_among};
use crate::move_weights::{MoveWeights, UNIT, WEIGHTS, log2};

/// For each of a move's features: the part of an error, out of [`UNIT`], by which its weight changes.
const LEARNING_RATES: [i32; 3] = [40, 80, 80];
const FEATURE_BITS: u32 = (WEIGHTS / LEARNING_RATES.len()).ilog2();
/// What one point of evaluation adds to a rank.
const GAIN_WEIGHT: i32 = 3;
/// In a game without surroundings, the gain is all that tells one position from another. It counts for more, and the
/// weights, which then stand for many positions, change this many times as slowly.
const BARE_GAIN_WEIGHT: i32 = 24;
const BARE_SLOWNESS: i32 = 4;
/// A mean cost follows roughly the last `1 << COST_MEMORY` trials.
const COST_MEMORY: u32 = 6;
/// A lead over beta is told in whole men or pawns, from two down to three up.
const LEADS: usize = 6;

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
        // A sacrifice is another matter for a side that can afford it.
        let sort = u64::from(self.is_forcing) << u32::from(self.lead >= 50);
        let sorted = (self.slot as u64) << 2 | sort;
        let after_earlier = sorted << 16 | self.earlier_slot as u64;
        let local = place_among(self.slot, self.surroundings, FEATURE_BITS);
        [hash(sorted, FEATURE_BITS), 1 << FEATURE_BITS | local, 2 << FEATURE_BITS | hash(after_earlier, FEATURE_BITS)]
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
}

impl Default for Ranker {
    fn default() -> Ranker {
        // The first depths choose refutations that the later ones keep, so forcing moves begin at half the cost.
        let costs = std::array::from_fn(|kind| if kind % 2 == 1 { -UNIT as i16 } else { 0 });
        Ranker { weights: MoveWeights::default(), usual_costs: [0; _], costs }
    }
}

impl Ranker {
    /// Higher is to be tried sooner.
    #[inline(always)]
    pub(crate) fn rank(&self, trial: &Trial) -> i32 {
        let gain_weight = if trial.surroundings.is_some() { GAIN_WEIGHT } else { BARE_GAIN_WEIGHT };
        self.weights.log_chance(trial.features()) - i32::from(self.costs[trial.kind()]) + trial.gain * gain_weight
    }

    /// Takes a move that was tried at a node that was refuted.
    #[inline(always)]
    pub(crate) fn learn(&mut self, trial: &Trial, has_refuted: bool, depth: Depth, nodes: u32) {
        let slowness = if trial.surroundings.is_some() { 1 } else { BARE_SLOWNESS };
        self.weights.learn(trial.features(), LEARNING_RATES.map(|rate| rate / slowness), has_refuted);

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
