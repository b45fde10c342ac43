//! From games to samples, and from samples to weights.

use std::ops::ControlFlow;

use fastrand::Rng;
use plygrid_draughts::{Draughts, Fit, Rules, Sample, Variant, Weights};
use plygrid_game::{Evaluation, Game, Score};
use serde::{Deserialize, Serialize};

use crate::selfplay::{PlayedGame, start};

/// A position's expected result is the next one's, moved this far towards what its own search said: TD(0.9). That
/// sees further than one search, with less noise than the game's result.
const TRUST_IN_SEARCH: f32 = 0.1;
const PASSES: usize = 4;
/// One game in this many is held out.
const HELD_OUT: usize = 20;
/// The fewest games of which one is held out.
pub const LEAST_GAMES: u64 = HELD_OUT as u64;

/// The quiet positions of some games, each with the result that its mover could expect. The default is for
/// international draughts.
#[derive(Default)]
pub struct Lessons {
    variant: Variant,
    games: usize,
    fitted: Vec<Sample>,
    held_out: Vec<Sample>,
}

/// The mean squared error of an evaluation's expected results, where a win is 1 and a loss 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loss {
    /// On the games that are fitted to.
    pub fitted: f64,
    /// On the others.
    pub held_out: f64,
}

impl Lessons {
    /// None yet, of this variant.
    pub fn of(variant: Variant) -> Lessons {
        Lessons { variant, ..Lessons::default() }
    }

    /// Adds a game, unless one of its moves is illegal.
    pub fn add(&mut self, record: &PlayedGame) -> Result<(), String> {
        let (game, mut position) = start(self.variant);
        let (mut positions, mut moves) = (Vec::with_capacity(record.moves.len()), Vec::new());
        for (ply, &place) in (1..).zip(&record.moves) {
            moves.clear();
            game.append_moves(&position, &mut moves);
            let played = *moves.get(usize::from(place)).ok_or_else(|| format!("ply {ply} is not a legal move"))?;
            positions.push(position);
            position = game.play(&position, played);
        }
        self.games += 1;
        let samples = if self.games.is_multiple_of(HELD_OUT) { &mut self.held_out } else { &mut self.fitted };
        let mut result = (1.0 + f32::from(record.result.signum())) / 2.0;
        for (position, score) in positions.into_iter().zip(&record.scores).rev() {
            result = 1.0 - result;
            let Some(score) = *score else { continue };
            result += TRUST_IN_SEARCH * (Sample::result_in(self.variant, Score::from(score)) - result);
            if game.is_quiet(&position) {
                samples.push(Sample { position, result });
            }
        }
        Ok(())
    }

    /// How many positions are fitted to.
    pub fn positions(&self) -> usize {
        self.fitted.len()
    }

    /// Fits weights. `before_pass` hears how many passes are done and of how many, and may give the fit up.
    pub fn fit(&mut self, seed: u64, mut before_pass: impl FnMut(usize, usize) -> ControlFlow<()>) -> Option<Weights> {
        let (mut fit, mut random) = (Fit::of(self.variant, &self.fitted), Rng::with_seed(seed));
        for pass in 0..PASSES {
            before_pass(pass, PASSES).continue_value()?;
            random.shuffle(&mut self.fitted);
            fit.pass(&self.fitted, pass, PASSES);
        }
        Some(fit.weights())
    }

    /// How well an evaluation predicts the results.
    pub fn loss<V: Rules>(&self, evaluation: &impl Evaluation<Draughts<V>>) -> Loss {
        let error = |Sample { position, result }: &Sample| {
            let score = evaluation.evaluate(position, evaluation.tally(position));
            f64::from(Sample::result_in(self.variant, score) - result).powi(2)
        };
        let mean = |samples: &[Sample]| samples.iter().map(error).sum::<f64>() / samples.len().max(1) as f64;
        Loss { fitted: mean(&self.fitted), held_out: mean(&self.held_out) }
    }
}
