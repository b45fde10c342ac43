//! What a match's games say. The two games of an opening are not independent, so the unit is the pair.

use std::collections::BTreeMap;

use crate::{Effort, Played, Termination};

/// 95% of a normal distribution lies within this many deviations.
const DEVIATIONS: f64 = 1.96;
/// For the variance, each of a pair's five results counts as seen this often already. A short run of equal results
/// would otherwise have none, and settle any test.
const PRIOR_PAIRS: f64 = 0.5;
/// The chance of either wrong answer from an SPRT.
const ERROR_RATE: f64 = 0.05;

/// A figure, and its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

/// The games so far, for player 0.
#[derive(Clone, Debug, Default)]
pub struct Standing {
    /// Losses, draws and wins.
    pub games: [u64; 3],
    /// Games with no result, which count in no score.
    pub unknown: u64,
    /// Pairs in which both games have a result, by the half-points that they gave.
    pub pairs: [u64; 5],
    /// How many games ended in each way.
    pub terminations: BTreeMap<Termination, u64>,
    /// For each player, how many it lost in each way.
    pub losses: [BTreeMap<Termination, u64>; 2],
    /// Each player's totals.
    pub efforts: [Effort; 2],
}

impl Standing {
    /// Counts the games of one opening.
    pub fn add(&mut self, pair: &[Played]) {
        let half_points = |game: &Played| game.winner.map_or(1, |winner| if winner == 0 { 2 } else { 0 });
        if let [first, second] = pair
            && pair.iter().all(Played::has_result)
        {
            self.pairs[half_points(first) + half_points(second)] += 1;
        }
        for game in pair {
            if game.has_result() {
                self.games[half_points(game)] += 1;
            } else {
                self.unknown += 1;
            }
            *self.terminations.entry(game.termination).or_default() += 1;
            if let Some(winner) = game.winner {
                *self.losses[usize::from(winner == 0)].entry(game.termination).or_default() += 1;
            }
            for (total, more) in self.efforts.iter_mut().zip(game.efforts) {
                (total.moves, total.seconds) = (total.moves + more.moves, total.seconds + more.seconds);
                (total.choices, total.depths) = (total.choices + more.choices, total.depths + more.depths);
                total.nodes = total.nodes.saturating_add(more.nodes);
            }
        }
    }

    /// The number of pairs, and the mean and variance of their share of the points.
    fn moments(&self) -> Option<(f64, f64, f64)> {
        let shares =
            || (0..5).map(|half_points| f64::from(half_points) / 4.0).zip(self.pairs.map(|pairs| pairs as f64));
        let count: f64 = shares().map(|(_, pairs)| pairs).sum();
        let mean = shares().map(|(share, pairs)| share * pairs).sum::<f64>() / count;
        let squares: f64 = shares().map(|(share, pairs)| (share - mean).powi(2) * (pairs + PRIOR_PAIRS)).sum();
        (count > 0.0).then(|| (count, mean, squares / (count + 5.0 * PRIOR_PAIRS)))
    }

    /// The share of the points, from 0 to 1.
    pub fn score(&self) -> Option<Estimate> {
        let [losses, draws, wins] = self.games.map(|games| games as f64);
        let value = (wins + draws / 2.0) / (wins + draws + losses);
        let error = self.moments().map_or(1.0, |(count, _, variance)| DEVIATIONS * (variance / count).sqrt());
        value.is_finite().then(|| Estimate { value, low: (value - error).max(0.0), high: (value + error).min(1.0) })
    }

    /// The same as a difference in Elo, which is infinite for a share of 0 or 1.
    pub fn elo(&self) -> Option<Estimate> {
        let elo = |share: f64| 400.0 * (share / (1.0 - share)).log10();
        self.score().map(|score| Estimate { value: elo(score.value), low: elo(score.low), high: elo(score.high) })
    }
}

/// A sequential test of whether player 0 is `low` or `high` Elo stronger.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Sprt {
    pub low: f64,
    pub high: f64,
}

impl Sprt {
    /// The test ends when its ratio is this far from 0.
    pub fn bound() -> f64 {
        ((1.0 - ERROR_RATE) / ERROR_RATE).ln()
    }

    /// The log-likelihood ratio of `high` to `low`, by the normal approximation.
    pub fn ratio(&self, standing: &Standing) -> f64 {
        let [low, high] = [self.low, self.high].map(|elo| 1.0 / (1.0 + 10f64.powf(-elo / 400.0)));
        let ratio = |(count, mean, variance)| count * (high - low) * (2.0 * mean - low - high) / (2.0 * variance);
        standing.moments().map_or(0.0, ratio)
    }

    /// Whether `high` is accepted, once the test has ended.
    pub fn verdict(&self, standing: &Standing) -> Option<bool> {
        Some(self.ratio(standing)).filter(|ratio| ratio.abs() >= Sprt::bound()).map(|ratio| ratio > 0.0)
    }
}
