//! Fitting the weights: logistic regression by Adagrad. The same samples in the same order give the same weights.

use plygrid_game::Score;

use super::features::{self, COUNT};
use super::{WEIGHT_SCALE, Weights, eighths_counted, phase};
use crate::Variant;
use crate::position::Position;

/// The pull of each weight towards zero, over all samples together. It keeps rare patterns small.
const PRIOR: f32 = 1.5;
/// The step falls evenly from this to zero over the fit.
const FIRST_RATE: f32 = 0.25;
/// Adagrad begins as if it had seen this much, so that a weight's first steps are not its largest.
const FIRST_SQUARED_GRADIENT: f32 = 0.3;

/// A quiet position, and what its mover can expect: 0 for a loss, a half for a draw and 1 for a win.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// The position.
    pub position: Position,
    /// The expected result.
    pub result: f32,
}

impl Sample {
    /// The expected result that a score stands for in international draughts.
    pub fn result_of(score: Score) -> f32 {
        Sample::result_in(Variant::International, score)
    }

    /// The same in any variant.
    pub fn result_in(variant: Variant, score: Score) -> f32 {
        logistic(score as f32 / score_per_logit(variant))
    }
}

/// The lead, as a score, that multiplies the odds of winning by e. It makes a man worth about 100.
fn score_per_logit(variant: Variant) -> f32 {
    if variant == Variant::International { 60.0 } else { 45.0 }
}

fn logistic(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

#[derive(Clone, Copy)]
struct Parameter {
    /// In logits, for the opening and the ending.
    weights: [f32; 2],
    squared_gradients: [f32; 2],
    /// Its share of the pull towards zero at each sample that has it.
    decay: f32,
}

/// A fit under way.
pub struct Fit {
    variant: Variant,
    parameters: Vec<Parameter>,
    active: Vec<(usize, f32)>,
}

impl Fit {
    /// Begins a fit to these samples of international draughts, with every weight at zero.
    pub fn new(samples: &[Sample]) -> Fit {
        Fit::of(Variant::International, samples)
    }

    /// The same in any variant.
    pub fn of(variant: Variant, samples: &[Sample]) -> Fit {
        let mut seen = vec![0u32; COUNT];
        samples
            .iter()
            .for_each(|sample| features::for_each(variant, &sample.position, |feature, _| seen[feature] += 1));
        let begin = |seen: u32| Parameter {
            weights: [0.0; 2],
            squared_gradients: [FIRST_SQUARED_GRADIENT; 2],
            decay: PRIOR / seen.max(1) as f32,
        };
        Fit { variant, parameters: seen.into_iter().map(begin).collect(), active: Vec::new() }
    }

    /// Makes pass number `pass`, from 0, of `passes` over the samples, which should be shuffled.
    pub fn pass(&mut self, samples: &[Sample], pass: usize, passes: usize) {
        for (place, Sample { position, result }) in samples.iter().enumerate() {
            let done = (pass as f32 + place as f32 / samples.len() as f32) / passes as f32;
            let rate = FIRST_RATE * (1.0 - done);
            self.active.clear();
            features::for_each(self.variant, position, |feature, count| self.active.push((feature, count as f32)));
            let (phase, full) = phase(self.variant, position);
            let opening = phase as f32 / full as f32;
            let value = |&(feature, count): &(usize, f32)| {
                let [early, late] = self.parameters[feature].weights;
                count * (early * opening + late * (1.0 - opening))
            };
            let sum: f32 = self.active.iter().map(value).sum();
            let counted = eighths_counted(self.variant, position, sum > 0.0) as f32 / 8.0;
            let error = (logistic(sum * counted) - result) * counted;
            let errors = [error * opening, error * (1.0 - opening)];
            for &(feature, count) in &self.active {
                let Parameter { weights, squared_gradients, decay } = &mut self.parameters[feature];
                for lane in 0..2 {
                    let gradient = errors[lane] * count + *decay * weights[lane];
                    squared_gradients[lane] += gradient * gradient;
                    weights[lane] -= rate * gradient / squared_gradients[lane].sqrt();
                }
            }
        }
    }

    /// The weights so far.
    pub fn weights(&self) -> Weights {
        let round = |logits: f32| (logits * score_per_logit(self.variant) * WEIGHT_SCALE as f32).round() as i16;
        Weights::new(self.variant, self.parameters.iter().map(|parameter| parameter.weights.map(round)))
    }
}
