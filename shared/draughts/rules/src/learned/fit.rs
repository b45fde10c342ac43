//! Fitting the weights: logistic regression by Adagrad, on every core.
//!
//! Threads first find the errors of a batch of samples, and then each corrects its own share of the weights. The same
//! samples in the same order therefore give the same weights, on any number of them.

use plygrid_game::{Score, Side};
use rayon::prelude::*;

use super::features::{self, COMMON};
use super::outline::Outline;
use super::patterns::{self, FEATURES};
use super::{WEIGHT_SCALE, Weights, eighths_counted, phase_by_advance};
use crate::Variant;
use crate::position::Position;

/// The pull of a weight towards zero, over all samples together. It keeps rare patterns small.
const PRIOR: f32 = 1.5;
const CORRECTIONS_PRIOR: f32 = 6.0;
/// The step falls evenly from this to zero over the fit.
const FIRST_RATE: f32 = 0.25;
/// Adagrad begins as if it had seen this much, so that a weight's first steps are not its largest.
const FIRST_SQUARED_GRADIENT: f32 = 0.3;
/// A pass has at least about so many batches, of at most so many samples.
const LEAST_BATCHES: usize = 2000;
const LARGEST_BATCH: usize = 4096;
/// The parts of a batch, and of the weights, that threads can work on at once.
const SHARES: usize = 16;

/// A quiet position, and what its mover can expect: 0 for a loss, a half for a draw and 1 for a win.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// The position.
    pub position: Position,
    /// The expected result.
    pub result: f32,
}

impl Sample {
    /// The expected result that a score stands for.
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

/// A weight for the opening and one for the ending, in logits.
type Pair = [f32; 2];

#[derive(Clone, Copy)]
struct Parameter {
    weights: Pair,
    squared_gradients: Pair,
    /// Of the batch so far, and from so many samples.
    gradients: Pair,
    samples: u32,
    /// Its share of the pull towards zero at each sample that has it.
    decay: f32,
}

/// What some samples ask of the parameters, by their share: each one's place there, and a gradient.
type Gradients = [Vec<(u32, Pair)>; SHARES];

/// A fit under way.
pub struct Fit {
    variant: Variant,
    /// The features are dealt to them in turn.
    shares: [Vec<Parameter>; SHARES],
}

/// Lists a position's features with how often it has them, and returns the opening weights' share.
fn list_features(variant: Variant, position: &Position, list: &mut Vec<(usize, f32)>) -> f32 {
    let outline = Outline::of(variant, position);
    list.clear();
    for side in [Side::First, Side::Second] {
        let sign = features::sign_of(side, position.turn) as f32;
        for (window, arrangement) in outline.arrangements(side).into_iter().enumerate() {
            patterns::for_each_part(variant, window, arrangement, |part| list.push((part, sign)));
        }
    }
    features::for_each(variant, position, &outline, |feature, count| list.push((feature, count as f32)));
    let (phase, full) = phase_by_advance(variant, &outline);
    phase as f32 / full as f32
}

fn count_features(variant: Variant, samples: &[Sample]) -> Vec<u32> {
    let mut seen = vec![0; FEATURES];
    let mut list = Vec::new();
    for sample in samples {
        list_features(variant, &sample.position, &mut list);
        list.iter().for_each(|&(feature, _)| seen[feature] += 1);
    }
    seen
}

impl Fit {
    /// Begins a fit to these samples, with every weight at zero.
    pub fn new(variant: Variant, samples: &[Sample]) -> Fit {
        let parts = samples.par_chunks(samples.len() / rayon::current_num_threads().min(SHARES) + 1);
        let counts: Vec<_> = parts.map(|samples| count_features(variant, samples)).collect();
        let begin = |feature: usize| {
            let prior = if feature < COMMON { PRIOR } else { CORRECTIONS_PRIOR };
            let seen: u32 = counts.iter().map(|seen| seen[feature]).sum();
            let decay = prior / seen.max(1) as f32;
            let squared_gradients = [FIRST_SQUARED_GRADIENT; 2];
            Parameter { weights: [0.0; 2], squared_gradients, gradients: [0.0; 2], samples: 0, decay }
        };
        Fit { variant, shares: std::array::from_fn(|share| (share..FEATURES).step_by(SHARES).map(begin).collect()) }
    }

    fn weights_of(&self, feature: usize) -> Pair {
        self.shares[feature % SHARES][feature / SHARES].weights
    }

    /// Makes pass number `pass`, from 0, of `passes` over the samples, which should be shuffled.
    pub fn pass(&mut self, samples: &[Sample], pass: usize, passes: usize) {
        let mut asked = vec![Gradients::default(); SHARES];
        let batches = samples.chunks((samples.len() / LEAST_BATCHES + 1).next_multiple_of(SHARES).min(LARGEST_BATCH));
        let count = batches.len();
        for (number, batch) in batches.enumerate() {
            let rate = FIRST_RATE * (1.0 - (pass as f32 + number as f32 / count as f32) / passes as f32);
            asked.iter_mut().flatten().for_each(Vec::clear);
            let parts = batch.par_chunks(batch.len().div_ceil(SHARES)).zip(&mut asked);
            parts.for_each(|(samples, gradients)| self.find_gradients(samples, gradients));
            self.shares.par_iter_mut().enumerate().for_each(|(share, parameters)| {
                descend(parameters, asked.iter().flat_map(|gradients| &gradients[share]), rate);
            });
        }
    }

    fn find_gradients(&self, samples: &[Sample], gradients: &mut Gradients) {
        let mut list = Vec::new();
        for Sample { position, result } in samples {
            let opening = list_features(self.variant, position, &mut list);
            let value = |&(feature, count): &(usize, f32)| {
                let [early, late] = self.weights_of(feature);
                count * (early * opening + late * (1.0 - opening))
            };
            let sum: f32 = list.iter().map(value).sum();
            let counted = eighths_counted(self.variant, position, sum > 0.0) as f32 / 8.0;
            let error = (logistic(sum * counted) - result) * counted;
            for &(feature, count) in &list {
                let gradient = [opening, 1.0 - opening].map(|share| error * share * count);
                gradients[feature % SHARES].push(((feature / SHARES) as u32, gradient));
            }
        }
    }

    /// The weights so far.
    pub fn weights(&self) -> Weights {
        let round = |logits: f32| (logits * score_per_logit(self.variant) * WEIGHT_SCALE as f32).round() as i16;
        Weights::new(self.variant, (0..FEATURES).map(|feature| self.weights_of(feature).map(round)))
    }
}

/// Takes one step for each parameter that a batch has asked anything of.
fn descend<'a>(parameters: &mut [Parameter], asked: impl Iterator<Item = &'a (u32, Pair)>, rate: f32) {
    let mut touched = Vec::new();
    for &(place, [early, late]) in asked {
        let Parameter { gradients, samples, .. } = &mut parameters[place as usize];
        if *samples == 0 {
            touched.push(place);
        }
        *samples += 1;
        *gradients = [gradients[0] + early, gradients[1] + late];
    }
    for place in touched {
        let Parameter { weights, squared_gradients, gradients, samples, decay } = &mut parameters[place as usize];
        let pull = *decay * std::mem::take(samples) as f32;
        for lane in 0..2 {
            let gradient = std::mem::take(&mut gradients[lane]) + pull * weights[lane];
            squared_gradients[lane] += gradient * gradient;
            weights[lane] -= rate * gradient / squared_gradients[lane].sqrt();
        }
    }
}
