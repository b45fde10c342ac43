//! Tuning settings by SPSA, or simultaneous perturbation stochastic approximation.
//!
//! A trial moves every setting a random way for one player, and the opposite way for the other. They play a pair of
//! games, and the settings shift a little towards the winner's.

use std::ops::RangeInclusive;

use fastrand::Rng;

/// A trial moves a setting by this share of its range.
const REACH: f64 = 0.25;
/// Over a whole run, chance alone shifts a setting by about this many reaches.
const WANDER: f64 = 0.6;

/// The values of two players, by setting.
pub struct Trial(pub [Vec<u32>; 2]);

struct Setting {
    low: f64,
    high: f64,
    value: f64,
    /// The mean of its values, with later ones counting for more. It is less noisy than the last.
    mean: f64,
}

/// A run under way. Trials may end in any order.
pub struct Spsa {
    settings: Vec<Setting>,
    rate: f64,
    ended: usize,
    random: Rng,
}

impl Spsa {
    /// Begins a run of so many trials, in the middle of each range.
    pub fn new(ranges: impl Iterator<Item = RangeInclusive<u32>>, trials: usize, seed: u64) -> Spsa {
        let setting = |range: RangeInclusive<u32>| {
            let [low, high] = [*range.start(), *range.end()].map(f64::from);
            Setting { low, high, value: low.midpoint(high), mean: low.midpoint(high) }
        };
        let rate = WANDER / (trials as f64).sqrt();
        Spsa { settings: ranges.map(setting).collect(), rate, ended: 0, random: Rng::with_seed(seed) }
    }

    /// The next two players.
    pub fn trial(&mut self) -> Trial {
        let mut players = [Vec::new(), Vec::new()];
        for &Setting { low, high, value, .. } in &self.settings {
            let reach = REACH * (high - low) * if self.random.bool() { 1.0 } else { -1.0 };
            // Rounding at random lets a value between two whole numbers be felt.
            let dither = self.random.f64();
            for (values, moved) in players.iter_mut().zip([value + reach, value - reach]) {
                values.push((moved + dither).floor().clamp(low, high) as u32);
            }
        }
        Trial(players)
    }

    /// Takes a trial's result: the first player's wins, less its losses.
    pub fn learn(&mut self, Trial([first, second]): &Trial, lead: i32) {
        self.ended += 1;
        for (setting, (&first, &second)) in self.settings.iter_mut().zip(first.iter().zip(second)) {
            let shift = self.rate * f64::from(lead) * (f64::from(first) - f64::from(second)) / 2.0;
            setting.value = (setting.value + shift).clamp(setting.low, setting.high);
            setting.mean += (setting.value - setting.mean) * 4.0 / (self.ended as f64 + 3.0);
        }
    }

    /// How many trials have ended.
    pub fn ended(&self) -> usize {
        self.ended
    }

    /// The best estimate of each setting so far.
    pub fn values(&self) -> Vec<u32> {
        self.settings.iter().map(|setting| setting.mean.round() as u32).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noisy_games_lead_to_the_best_settings_and_never_out_of_range() {
        let ranges = [0..=100, 1000..=3000, 0..=1];
        let strength = |values: &[u32]| {
            let [first, second, third] = [0, 1, 2].map(|place| f64::from(values[place]));
            0.1 * third - ((first - 30.0) / 100.0).powi(2) - ((second - 2400.0) / 2000.0).powi(2)
        };
        for seed in 0..10 {
            let mut spsa = Spsa::new(ranges.clone().into_iter(), 10_000, seed);
            let mut random = Rng::with_seed(seed + 100);
            for _ in 0..10_000 {
                let trial = spsa.trial();
                assert!(
                    trial.0.iter().all(|values| ranges.iter().zip(values).all(|(range, value)| range.contains(value)))
                );
                let chance = 0.5 + strength(&trial.0[0]) - strength(&trial.0[1]);
                spsa.learn(&trial, if random.f64() < chance { 1 } else { -1 });
            }
            let found = spsa.values();
            assert!(found[0].abs_diff(30) < 8 && found[1].abs_diff(2400) < 160 && found[2] == 1, "{found:?}");
        }
    }
}
