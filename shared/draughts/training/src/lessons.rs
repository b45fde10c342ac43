//! From games to samples, and from samples to weights.

use std::ops::ControlFlow;

use fastrand::Rng;
use plygrid_draughts::{Draughts, Fit, Rules, Sample, Variant, Weights};
use plygrid_game::{Evaluation, Game, Score};
use plygrid_tables::Tables;
use serde::{Deserialize, Serialize};

use crate::selfplay::{PlayedGame, start};

/// A position's expected result is the next one's, moved this far towards what its own search said: TD(0.9). That
/// sees further than one search, with less noise than the game's result.
const TRUST_IN_SEARCH: f32 = 0.1;
const PASSES: usize = 5;
/// One game in this many is held out.
const HELD_OUT: usize = 20;
/// The fewest games of which one is held out.
pub const LEAST_GAMES: u64 = HELD_OUT as u64;

/// The quiet positions of some games, each with the result that its mover could expect.
pub struct Lessons {
    variant: Variant,
    tables: Tables,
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
    /// None yet, of this variant. A position that the tables hold gets its true result.
    pub fn of(variant: Variant, tables: Tables) -> Lessons {
        Lessons { variant, tables: tables.in_variant(variant), games: 0, fitted: Vec::new(), held_out: Vec::new() }
    }

    /// The endgame tables, which know if one of them could not be read.
    pub fn tables(&self) -> &Tables {
        &self.tables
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
        positions.push(position);
        self.games += 1;
        let samples = if self.games.is_multiple_of(HELD_OUT) { &mut self.held_out } else { &mut self.fitted };
        let expected = |sign: Score| (1.0 + sign.signum() as f32) / 2.0;
        let mut result = expected(-Score::from(record.result));
        for (ply, position) in positions.into_iter().enumerate().rev() {
            result = 1.0 - result;
            let is_held = position.count_pieces() <= self.tables.pieces();
            if let Some(outcome) = is_held.then(|| self.tables.probe(&position)).flatten() {
                result = expected(outcome.score(0));
            } else if let Some(&Some(score)) = record.scores.get(ply) {
                result += TRUST_IN_SEARCH * (Sample::result_in(self.variant, Score::from(score)) - result);
            } else {
                continue;
            }
            if game.is_quiet(&position) && game.can_move(&position) {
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
        let (mut fit, mut random) = (Fit::new(self.variant, &self.fitted), Rng::with_seed(seed));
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

#[cfg(test)]
mod tests {
    use plygrid_files::Shelf;
    use plygrid_tables::{Slice, build};

    use super::*;

    fn random_game(variant: Variant, random: &mut Rng) -> PlayedGame {
        let (game, mut position) = start(variant);
        let mut record = PlayedGame::default();
        while position.count_pieces() > 2 && game.can_move(&position) && record.moves.len() < 300 {
            let moves = game.moves(&position);
            let place = random.usize(..moves.len());
            position = game.play(&position, moves[place]);
            record.moves.push(place as _);
            record.scores.push(Some(0));
        }
        record
    }

    #[test]
    fn an_ending_has_the_tables_result_whatever_the_game_and_its_scores_said() {
        let (variant, shelf) = (Variant::Russian, Shelf::default());
        for table in Slice::tables_of(variant, 3) {
            shelf.hold(build(table, &Tables::on(&shelf), &mut |_| false).unwrap());
        }
        let (game, _) = start(variant);
        let mut random = Rng::with_seed(1);
        let mut won = 0;
        for _ in 0..100 {
            let mut lessons = Lessons::of(variant, Tables::shared(&shelf, 3));
            lessons.add(&random_game(variant, &mut random)).unwrap();
            let (endings, earlier): (Vec<Sample>, Vec<_>) =
                lessons.fitted.iter().partition(|sample| sample.position.count_pieces() <= 3);
            for Sample { position, result } in &endings {
                let truth = lessons.tables.probe(position).unwrap().score(0).signum();
                assert_eq!(2.0 * result - 1.0, truth as f32);
            }
            if let Some(first) = endings.last().filter(|first| first.result != 0.5) {
                // The position before it was scored as level, and learns who will win.
                let is_same_side = game.turn(&earlier[0].position) == game.turn(&first.position);
                assert_eq!(earlier[0].result > 0.5, (first.result > 0.5) == is_same_side);
                won += 1;
            }
        }
        assert!(won > 5, "{won}");
    }
}
