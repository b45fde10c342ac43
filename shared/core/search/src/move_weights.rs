//! A logistic regression for the chance that a move succeeds, and how its weights are pooled.
//!
//! Searchers that order moves alike reach the same positions, and so can use each other's results. Each thread has
//! weights of its own, since a shared one would always be in another core's cache. It merges them with its host's now
//! and then, and the host with the cluster's pool. A weight affects no value, so a lost change only costs time.

use std::sync::LazyLock;

/// How many there are.
pub const WEIGHTS: usize = 3 << 12;
/// Weights and logarithms count in this part of 1.
pub(crate) const UNIT: i32 = 256;
/// The sum of a move's weights is looked up in steps of 2 to this power.
const STEP_BITS: u32 = 4;
const STEPS: usize = 256;
const LARGEST: i16 = 2000;
/// A smaller change waits until it has grown, which keeps reports short.
const LEAST_REPORTED: i32 = 32;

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

/// The binary logarithm in 256ths, within a tenth of the truth.
#[inline(always)]
pub fn log2(number: f32) -> i32 {
    (number.to_bits() >> 15) as i32 - 127 * UNIT
}

/// A weight's place in the high half, and its value or change in the low one.
type Packed = u32;

fn pack(place: usize, value: i32) -> Packed {
    (place as u32) << 16 | u32::from(value as u16)
}

fn unpack(packed: Packed) -> (usize, i32) {
    ((packed >> 16) as usize % WEIGHTS, i32::from(packed as i16))
}

#[inline(always)]
fn bounded(weight: i32) -> i16 {
    weight.clamp(-i32::from(LARGEST), LARGEST.into()) as i16
}

/// Searchers often learn the same thing at once, so the whole of every change would overshoot. This divides it.
fn damping(searchers: usize) -> i32 {
    1 + searchers.saturating_sub(1).isqrt() as i32
}

/// One thread's weights for one job, or one host's.
pub struct MoveWeights {
    own: Box<[i16; WEIGHTS]>,
    /// As they were when they were last pooled.
    pooled: Box<[i16; WEIGHTS]>,
    chances: &'static [(i16, i16); STEPS],
}

impl Default for MoveWeights {
    fn default() -> MoveWeights {
        MoveWeights { own: Box::new([0; _]), pooled: Box::new([0; _]), chances: &CHANCES }
    }
}

impl MoveWeights {
    #[inline(always)]
    fn get(&self, place: usize) -> i32 {
        self.own[place].into()
    }

    #[inline(always)]
    fn add(&mut self, place: usize, change: i32) {
        self.own[place] = bounded(self.get(place) + change);
    }

    #[inline(always)]
    fn chance<const N: usize>(&self, places: [usize; N]) -> (i16, i16) {
        let sum: i32 = places.into_iter().map(|place| self.get(place)).sum();
        self.chances[((sum >> STEP_BITS) + STEPS as i32 / 2).clamp(0, STEPS as i32 - 1) as usize]
    }

    /// The binary logarithm, in 256ths, of the chance of a move whose features have the weights at these places.
    #[inline(always)]
    pub fn log_chance<const N: usize>(&self, places: [usize; N]) -> i32 {
        self.chance(places).1.into()
    }

    /// Takes how such a move fared. Each weight changes by its rate's part, out of 256, of the error.
    #[inline(always)]
    pub fn learn<const N: usize>(&mut self, places: [usize; N], rates: [i32; N], has_succeeded: bool) {
        let error = i32::from(has_succeeded) * UNIT - i32::from(self.chance(places).0);
        for (place, rate) in places.into_iter().zip(rates) {
            self.add(place, (error * rate + UNIT / 2) >> UNIT.ilog2());
        }
    }

    /// Gives a thread's changes to its host, which has so many `threads`, and takes the host's weights.
    pub fn merge_with(&mut self, host: &mut MoveWeights, threads: usize) {
        let halvings = damping(threads).ilog2();
        for ((own, pooled), common) in self.own.iter_mut().zip(&mut *self.pooled).zip(&mut *host.own) {
            let change = (*own - *pooled + (1 << halvings) / 2) >> halvings;
            *common = (*common + change).clamp(-LARGEST, LARGEST);
            *own = *common;
            *pooled = *common;
        }
    }

    /// A host's changes that the pool has yet to hear of.
    pub fn take_changes(&mut self) -> Vec<Packed> {
        let mut changes = Vec::new();
        for (place, (own, pooled)) in self.own.iter().zip(&mut *self.pooled).enumerate() {
            let change = i32::from(*own - *pooled);
            if change.abs() >= LEAST_REPORTED {
                *pooled = *own;
                changes.push(pack(place, change));
            }
        }
        changes
    }

    /// Gives a host the pool's weights, with its own changes on top of them.
    pub fn adopt(&mut self, weights: &[Packed]) {
        for (place, weight) in weights.iter().copied().map(unpack) {
            self.add(place, weight - i32::from(self.pooled[place]));
            self.pooled[place] = bounded(weight);
        }
    }
}

/// The hosts' common weights, each with when it changed, so that a reader who comes late or seldom misses none.
#[derive(Default)]
pub struct WeightPool {
    /// By place: the weight, and the number of its last change.
    weights: Vec<(i16, u64)>,
    /// The number and place of each change, oldest first. One that a later one has replaced may be missing.
    log: Vec<(u64, u16)>,
    changes: u64,
}

impl WeightPool {
    /// Takes the changes of one of so many `hosts`.
    pub fn add(&mut self, changes: &[Packed], hosts: usize) {
        let damping = damping(hosts);
        for (place, change) in changes.iter().copied().map(unpack) {
            self.weights.resize(WEIGHTS, (0, 0));
            self.changes += 1;
            self.weights[place] = (bounded(i32::from(self.weights[place].0) + change / damping), self.changes);
            self.log.push((self.changes, place as u16));
        }
        if self.log.len() > 2 * WEIGHTS {
            self.log.retain(|&(number, place)| self.weights[usize::from(place)].1 == number);
        }
    }

    /// The weights that have changed since a reader had `seen` so many changes, which becomes all of them.
    pub fn since(&self, seen: &mut u64) -> Vec<Packed> {
        let first = self.log.partition_point(|&(number, _)| number <= *seen);
        *seen = self.changes;
        let latest = |&(number, place): &(u64, u16)| {
            let (weight, last) = self.weights[usize::from(place)];
            (number == last).then(|| pack(place.into(), weight.into()))
        };
        self.log[first..].iter().filter_map(latest).collect()
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.weights[..]) + size_of_val(&self.log[..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_who_comes_late_gets_the_latest_of_every_weight_once() {
        let mut pool = WeightPool::default();
        let (mut early, mut late) = (0, 0);
        pool.add(&[pack(1, 10), pack(2, -20)], 1);
        assert_eq!(pool.since(&mut early).len(), 2);
        // Enough to have the log compacted.
        for _ in 0..2 * WEIGHTS {
            pool.add(&[pack(1, 5), pack(1, -5)], 1);
        }
        assert_eq!(pool.since(&mut early), [pack(1, 10)]);
        assert_eq!(pool.since(&mut late), [pack(2, -20), pack(1, 10)]);
        assert!(pool.since(&mut late).is_empty());
        assert!(pool.log.len() <= 2 * WEIGHTS);
    }

    #[test]
    fn threads_come_to_the_mean_of_what_they_have_learned() {
        let [mut host, mut one, mut other] = [(); 3].map(|()| MoveWeights::default());
        one.add(7, 100);
        other.add(7, -300);
        one.merge_with(&mut host, 2);
        other.merge_with(&mut host, 2);
        one.merge_with(&mut host, 2);
        assert_eq!([&host, &one, &other].map(|weights| (weights.get(7), weights.get(8))), [(-100, 0); 3]);
    }

    #[test]
    fn hosts_come_to_the_same_weights_and_keep_what_they_have_not_reported() {
        let mut hosts = [MoveWeights::default(), MoveWeights::default()];
        let mut pool = WeightPool::default();
        hosts[0].add(7, 100);
        hosts[1].add(7, -300);
        hosts.iter_mut().for_each(|host| pool.add(&host.take_changes(), 2));
        hosts[0].add(7, 3);
        hosts.iter_mut().for_each(|host| host.adopt(&pool.since(&mut 0)));
        assert_eq!(hosts.each_ref().map(|host| host.get(7)), [-97, -100]);
        assert!(hosts.iter_mut().all(|host| host.take_changes().is_empty()));
    }
}
