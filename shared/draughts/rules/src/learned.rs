//! The learned evaluation of draughts: a sum of weights, one for each feature that a position has,
//! blended between an opening and an ending value by the phase of the game.

mod features;
mod fit;
mod outline;
mod patterns;
mod weights;

use std::sync::Arc;

use plygrid_game::{Evaluation, Score, Side};

use crate::position::{Move, Position};
use crate::{Draughts, International, Rules, Variant};
pub use fit::{Fit, Sample};
use outline::Outline;
pub use weights::{Weights, WeightsError};

/// Weights count in this part of a score's unit.
const WEIGHT_SCALE: i32 = 8;
/// No score is larger, whatever weights are loaded.
const LARGEST_SCORE: Score = 5_000;

/// An evaluation of international draughts by board patterns and game phase. A man is worth about 100.
#[derive(Clone, Debug)]
pub struct Learned {
    weights: Arc<Weights>,
    #[cfg(target_arch = "x86_64")]
    has_bit_instructions: bool,
}

impl Learned {
    /// The evaluation with these weights.
    pub fn new(weights: Arc<Weights>) -> Learned {
        Learned {
            weights,
            #[cfg(target_arch = "x86_64")]
            has_bit_instructions: is_x86_feature_detected!("popcnt") && is_x86_feature_detected!("bmi1"),
        }
    }

    #[inline(always)]
    fn sum(&self, rules: impl Rules, position: &Position) -> Score {
        let variant = rules.variant();
        let outline = Outline::of(variant, position);
        let sign = features::sign_of(Side::First, position.turn);
        let [mut opening, mut ending] = self.weights.of_patterns(&outline).map(|lead| sign * lead);
        features::for_each(
            variant,
            position,
            &outline,
            #[inline(always)]
            |feature, count| {
                let [early, late] = self.weights.of_feature(feature);
                opening += count * i32::from(early);
                ending += count * i32::from(late);
            },
        );
        let blend = |(phase, full): (i32, i32)| {
            let sum = i64::from(opening) * i64::from(phase) + i64::from(ending) * i64::from(full - phase);
            (sum / i64::from(full * WEIGHT_SCALE)) as Score
        };
        let score = match self.weights.phase() {
            Phase::ByAdvance => blend(phase_by_advance(variant, &outline)),
            Phase::ByPieces => blend(phase_by_pieces(variant, position)),
        };
        (score * eighths_counted(variant, position, score > 0) / 8).clamp(-LARGEST_SCORE, LARGEST_SCORE)
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "popcnt,bmi1")]
    fn sum_with_bit_instructions(&self, rules: impl Rules, position: &Position) -> Score {
        self.sum(rules, position)
    }

    #[inline(never)]
    fn sum_portably(&self, rules: impl Rules, position: &Position) -> Score {
        self.sum(rules, position)
    }

    #[inline]
    pub(crate) fn judge(&self, rules: impl Rules, position: &Position) -> Score {
        #[cfg(target_arch = "x86_64")]
        if self.has_bit_instructions {
            // SAFETY: the processor has the instructions that this copy was compiled for.
            return unsafe { self.sum_with_bit_instructions(rules, position) };
        }
        self.sum_portably(rules, position)
    }
}

/// What a set of weights tells the opening from the ending by.
#[derive(Clone, Copy)]
enum Phase {
    ByAdvance,
    /// In files before version 3.
    ByPieces,
}

/// The opening weights' share, and out of what: the rows that the men have to go, and had at the start.
#[inline(always)]
fn phase_by_advance(variant: Variant, outline: &Outline) -> (i32, i32) {
    let full = if variant == Variant::International { 300 } else { 144 };
    ((outline.rows_left(Side::First) + outline.rows_left(Side::Second)).min(full), full)
}

/// The same by the pieces on the board.
#[inline(always)]
fn phase_by_pieces(variant: Variant, position: &Position) -> (i32, i32) {
    let full = (variant.squares() - variant.width()) as i32;
    ((position.count_pieces() as i32).min(full), full)
}

/// How much of a lead counts. A flying king holds the draw against three pieces, or two on 8x8, and often against
/// more, which no sum of weights can express.
#[inline(always)]
fn eighths_counted(variant: Variant, position: &Position, mover_leads: bool) -> i32 {
    let (leader, trailer) =
        if mover_leads { (position.ours, position.theirs) } else { (position.theirs, position.ours) };
    if trailer & position.kings == 0 || !variant.has_long_reach() {
        8
    } else if leader.count_ones() <= 3 - variant.margin() {
        1
    } else if leader.count_ones() <= trailer.count_ones() + 2 {
        4
    } else {
        8
    }
}

impl Evaluation<Draughts> for Learned {
    fn identity(&self) -> String {
        format!("learned/{}:{}", features::VERSION, self.weights.hash())
    }

    fn tally(&self, _: &Position) -> Score {
        0
    }

    #[inline]
    fn gain(&self, _: &Position, _: Move) -> Score {
        0
    }

    #[inline]
    fn evaluate(&self, position: &Position, _: Score) -> Score {
        self.judge(International, position)
    }
}
