//! Values agree with a slow, obvious twin that plays the games out and simplifies nothing.

use std::collections::HashMap;

use fastrand::Rng;
use plygrid_cgt::{Dyadic, Simple, Value, Values};

/// Game trees exactly as they were made.
#[derive(Default)]
struct Twin {
    games: Vec<[Vec<usize>; 2]>,
    copies: HashMap<Value, usize>,
    known: HashMap<(usize, usize), bool>,
    sums: HashMap<(usize, usize), usize>,
}

impl Twin {
    fn make(&mut self, options: [Vec<usize>; 2]) -> usize {
        self.games.push(options);
        self.games.len() - 1
    }

    fn le(&mut self, low: usize, high: usize) -> bool {
        if let Some(&known) = self.known.get(&(low, high)) {
            return known;
        }
        let answer = !self.games[low][0].clone().into_iter().any(|option| self.le(high, option))
            && !self.games[high][1].clone().into_iter().any(|option| self.le(option, low));
        self.known.insert((low, high), answer);
        answer
    }

    fn equal(&mut self, first: usize, second: usize) -> bool {
        self.le(first, second) && self.le(second, first)
    }

    fn add(&mut self, first: usize, second: usize) -> usize {
        if let Some(&known) = self.sums.get(&(first, second)) {
            return known;
        }
        let options = [0, 1].map(|side| {
            let mut pairs: Vec<_> = self.games[first][side].iter().map(|&option| (option, second)).collect();
            pairs.extend(self.games[second][side].iter().map(|&option| (first, option)));
            pairs.into_iter().map(|(first, second)| self.add(first, second)).collect()
        });
        let sum = self.make(options);
        self.sums.insert((first, second), sum);
        sum
    }

    fn copy(&mut self, values: &mut Values, value: Value) -> usize {
        if let Some(&known) = self.copies.get(&value) {
            return known;
        }
        let options = [values.left_options(value).to_vec(), values.right_options(value).to_vec()];
        let options = options.map(|side| side.into_iter().map(|option| self.copy(values, option)).collect());
        let copy = self.make(options);
        self.copies.insert(value, copy);
        copy
    }

    fn is_canonical(&mut self, game: usize) -> bool {
        [0, 1].into_iter().all(|side| {
            let options = self.games[game][side].clone();
            options.iter().all(|&option| {
                let replies = self.games[option][1 - side].clone();
                let mut at_most = |a, b| if side == 0 { self.le(a, b) } else { self.le(b, a) };
                !options.iter().any(|&other| other != option && at_most(option, other))
                    && !replies.into_iter().any(|reply| at_most(reply, game))
            })
        })
    }
}

/// Random games, each built from earlier ones, in both forms. Odd seeds give all-small games.
fn random_games(seed: u64, count: usize, values: &mut Values, twin: &mut Twin) -> Vec<(Value, usize)> {
    let mut rng = Rng::with_seed(seed);
    let mut games = vec![(Value::ZERO, twin.copy(values, Value::ZERO))];
    for _ in 0..seed % 8 {
        let number = Dyadic::integer(if seed % 2 == 1 { 0 } else { rng.i64(-3..=3) });
        let value = values.simple(Simple {
            number,
            ups: rng.i32(-2..=2) * rng.i32(0..2),
            star: rng.u32(0..20) >> rng.u32(0..5),
        });
        games.push((value, twin.copy(values, value)));
    }
    while games.len() < count {
        let picks = [0, 1].map(|_| {
            (0..rng.u64(seed % 2..4)).map(|_| games[rng.usize(..games.len())]).unzip::<_, _, Vec<_>, Vec<_>>()
        });
        games.push((values.construct(&picks[0].0, &picks[1].0), twin.make(picks.map(|side| side.1))));
    }
    games
}

fn for_random_games(count: usize, check: impl Fn(&mut Values, &mut Twin, &[(Value, usize)])) {
    for seed in 0..120 {
        let (mut values, mut twin) = (Values::default(), Twin::default());
        let games = random_games(seed, count, &mut values, &mut twin);
        check(&mut values, &mut twin, &games);
        assert!(!values.has_overflowed());
    }
}

#[test]
fn forms_are_canonical_and_equal_to_their_games() {
    for_random_games(80, |values, twin, games| {
        for &(value, game) in games {
            let form = twin.copy(values, value);
            assert!(twin.equal(form, game) && twin.is_canonical(form));
            assert_eq!(values.left_wins_first(value), !twin.le(game, games[0].1));
        }
    });
}

#[test]
fn order_agrees_and_equal_games_share_one_value() {
    for_random_games(50, |values, twin, games| {
        for (first, second) in games.iter().flat_map(|first| games.iter().map(move |second| (first, second))) {
            assert_eq!(values.le(first.0, second.0), twin.le(first.1, second.1));
            assert_eq!(first.0 == second.0, twin.equal(first.1, second.1));
        }
    });
}

#[test]
fn sums_agree_and_subtraction_undoes_them() {
    for_random_games(18, |values, twin, games| {
        for pair in games.windows(2) {
            let (sum, played) = (values.add(pair[0].0, pair[1].0), twin.add(pair[0].1, pair[1].1));
            let form = twin.copy(values, sum);
            assert!(twin.equal(form, played) && twin.is_canonical(form));
            let negative = values.negative(pair[1].0);
            assert_eq!(values.add(sum, negative), pair[0].0);
            let negative = twin.copy(values, negative);
            let difference = twin.add(pair[1].1, negative);
            assert!(twin.equal(difference, games[0].1));
        }
    });
}

#[test]
fn simple_values_are_recognised_from_their_options() {
    let mut values = Values::default();
    for (whole, ups, star) in (0..7 * 9 * 70).map(|n| (n % 7 - 3, n / 7 % 9 - 4, n / 63)) {
        let value = values.simple(Simple { number: Dyadic::integer(whole.into()), ups, star: star as u32 });
        let (left, right) = (values.left_options(value).to_vec(), values.right_options(value).to_vec());
        assert_eq!(values.construct(&left, &right), value);
    }
}

#[test]
fn fingerprints_and_option_order_ignore_history() {
    let describe = |warm_up: u64| {
        let mut values = Values::default();
        random_games(warm_up, 200, &mut values, &mut Twin::default());
        let mut fingerprints = Vec::new();
        for (value, _) in random_games(6, 200, &mut values, &mut Twin::default()) {
            let options = [&[value][..], values.left_options(value)].concat();
            fingerprints.extend(options.into_iter().map(|option| values.fingerprint(option)));
        }
        fingerprints
    };
    assert_eq!(describe(1), describe(2));
}
