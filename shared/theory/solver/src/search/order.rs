//! The order of a node's moves: the ruleset's ranks, which know what a move costs, corrected by the chance that it wins.
//!
//! The chance is learned during the solve, from the moves that were tried at nodes that were won.

use plygrid_search::{MoveWeights, WEIGHTS, log2};

use super::Solver;
use crate::arena::{Arena, Features};

/// For each of a move's features, the part of an error, out of 256, by which its weight changes.
const LEARNING_RATES: [i32; 3] = [20; 3];
/// With more moves than this, comparing their ranks would cost too much.
const MOST_MOVES: usize = 64;
/// Out of 256: a move's rank falls by this power of its place in the ruleset's order.
const PLACE_EXPONENT: i32 = 100;
/// The share of first moves that fail follows roughly the last `1 << MEMORY` nodes that were won.
const MEMORY: u32 = 12;
const ALWAYS: u32 = 1 << 24;
/// With fewer first moves failing than this, learning costs more time than it saves.
const LEAST_MISSES: u32 = ALWAYS / 6;

/// Where a move's weights are.
#[derive(Clone, Copy, Default)]
pub(super) struct Slots([u16; 3]);

impl Slots {
    #[inline(always)]
    fn of(features: Features) -> Slots {
        let each = WEIGHTS / features.len();
        Slots(std::array::from_fn(|view| (view * each + (features[view] >> (64 - each.ilog2())) as usize) as u16))
    }

    #[inline(always)]
    fn all(self) -> [usize; 3] {
        self.0.map(usize::from)
    }
}

/// What one searcher has learned.
#[derive(Default)]
pub(super) struct Order {
    pub(super) weights: MoveWeights,
    /// Out of [`ALWAYS`].
    misses: u32,
}

impl<A: Arena> Solver<A> {
    /// Ranks the open moves of the top node afresh, unless first moves seldom fail.
    #[inline(always)]
    pub(super) fn reorder(&mut self) {
        let height = self.stack.len() - 1;
        let (open, state) = (&mut self.stack[height], &self.states[height]);
        let attempts = &mut self.attempts[open.current..open.end];
        open.ranked_from = open.current;
        let is_worth_learning = A::HAS_FEATURES && self.order.misses >= LEAST_MISSES;
        if !is_worth_learning || !(2..=MOST_MOVES).contains(&attempts.len()) {
            return;
        }
        open.has_slots = true;
        // Ranks have no common scale, so only a move's place in their order counts.
        let mut ranks = [0; MOST_MOVES];
        ranks.iter_mut().zip(&*attempts).for_each(|(rank, attempt)| *rank = attempt.rank);
        let ranks = &ranks[..attempts.len()];
        for attempt in attempts {
            let place = 1 + ranks.iter().map(|&rank| i32::from(rank > attempt.rank)).sum::<i32>();
            let (choice, _) = &self.choices[open.first + attempt.index as usize];
            attempt.slots = Slots::of(self.arena.features(state, choice));
            let log_chance = self.order.weights.log_chance(attempt.slots.all());
            attempt.rank = log_chance - PLACE_EXPONENT * log2(place as f32) / 256;
        }
    }

    /// Learns from the top node, which its current move has won.
    #[inline(always)]
    pub(super) fn learn(&mut self) {
        let Some(open) = self.stack.last().filter(|open| open.ranked_from <= open.current) else { return };
        let Order { weights, misses } = &mut self.order;
        *misses = *misses - (*misses >> MEMORY) + u32::from(open.current > open.ranked_from) * (ALWAYS >> MEMORY);
        if open.has_slots {
            for place in open.ranked_from..=open.current {
                weights.learn(self.attempts[place].slots.all(), LEARNING_RATES, place == open.current);
            }
        }
    }
}
