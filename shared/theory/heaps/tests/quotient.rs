//! Misère quotients against their published orders, and against brute force.

use std::collections::HashMap;

use plygrid_heaps::{Code, Deriver, Halt, Outcome, Quotient};

use crate::common::{code, random_code};

fn derive(code: Code, heaps: usize) -> Quotient {
    let mut deriver = Deriver::new(Quotient::new(code));
    let is_done = |quotient: &Quotient| quotient.period().is_some() || quotient.largest_heap() == heaps;
    while !is_done(deriver.quotient()) && deriver.add_heap(|work| work > 100_000_000).is_ok() {}
    deriver.quotient().clone()
}

/// Every position of up to so many counters, in heaps up to the largest.
fn positions(counters: u64, largest: u64) -> Vec<Vec<u64>> {
    let with = |heap| positions(counters - heap, heap).into_iter().map(move |rest| [rest, vec![heap]].concat());
    (1..=counters.min(largest)).flat_map(with).chain([Vec::new()]).collect()
}

fn options(code: &Code, heaps: &[u64]) -> Vec<Vec<u64>> {
    let after = |place: usize, (left, right): (usize, usize)| {
        let mut after = [&heaps[..place], &heaps[place + 1..], &[left as u64, right as u64]].concat();
        after.retain(|&heap| heap > 0);
        after.sort_unstable();
        after
    };
    let moves = (0..heaps.len()).flat_map(|place| code.options(heaps[place] as usize).map(move |parts| (place, parts)));
    moves.map(|(place, parts)| after(place, parts)).collect()
}

fn is_lost(code: &Code, heaps: &[u64], known: &mut HashMap<Vec<u64>, bool>) -> bool {
    if let Some(&is_lost) = known.get(heaps) {
        return is_lost;
    }
    let options = options(code, heaps);
    let is_lost = !options.is_empty() && !options.iter().any(|option| is_lost(code, option, known));
    known.insert(heaps.to_vec(), is_lost);
    is_lost
}

fn assert_like_brute_force(quotient: &Quotient, counters: u64) {
    let (code, known) = (quotient.code(), &mut HashMap::new());
    let largest = if quotient.period().is_some() { counters } else { quotient.largest_heap() as u64 };
    for heaps in positions(counters, largest) {
        let outcome = if is_lost(code, &heaps, known) { Outcome::P } else { Outcome::N };
        assert_eq!(quotient.outcome(heaps.clone()), Some(outcome), "{code}: {heaps:?}");
    }
    assert_eq!(quotient.verify((0, 1), |_| false), Ok(true), "{code}");
}

#[test]
fn complete_quotients_have_their_published_orders() {
    let orders = [("0.123", 20), ("0.77", 40), ("0.15", 42), ("0.75", 8), ("0.34", 12), ("0.53", 16), ("0.71", 36)];
    for (text, order) in orders.into_iter().chain([("0.72", 24)]) {
        let quotient = derive(code(text), 200);
        assert_eq!((quotient.order(), quotient.period().is_some()), (order, true), "{text}");
        assert_like_brute_force(&quotient, 30);
    }
}

#[test]
fn dawsons_kayles_grows_as_published_up_to_heap_33() {
    let (mut deriver, mut orders) = (Deriver::new(Quotient::new(code("0.07"))), vec![1]);
    for _ in 1..=33 {
        deriver.add_heap(|_| false).unwrap();
        orders.push(deriver.quotient().order());
    }
    let published = [2, 6, 12, 24, 144, 176, 360, 520, 552, 638];
    assert_eq!([3, 9, 13, 24, 26, 29, 30, 31, 32, 33].map(|heap| orders[heap]), published);
    assert_eq!(deriver.add_heap(|_| true), Err(Halt::Stopped));
    assert_eq!((deriver.quotient().period(), deriver.quotient().outcome([34])), (None, None));
    assert_like_brute_force(deriver.quotient(), 30);
}

#[test]
fn random_games_agree_with_brute_force() {
    let random = &mut fastrand::Rng::with_seed(1);
    (0..60).for_each(|_| assert_like_brute_force(&derive(random_code(random), 11), 18));
}

#[test]
fn a_winning_move_leaves_a_loss_however_large_the_heaps() {
    let (kayles, random) = (derive(code("0.77"), 200), &mut fastrand::Rng::with_seed(2));
    for _ in 0..200 {
        let mut heaps = vec![random.u64(1..), random.u64(1..200), random.u64(1..9)];
        let winning = kayles.winning_move(&heaps);
        assert_eq!(winning.is_some(), kayles.outcome(heaps.clone()) == Some(Outcome::N));
        let Some(winning) = winning else { continue };
        assert!((1..=2).contains(&(heaps.remove(winning.index) - winning.leaves.iter().sum::<u64>())));
        assert_eq!(kayles.outcome(heaps.into_iter().chain(winning.leaves)), Some(Outcome::P));
    }
}

const GOLDEN: &str = include_str!("golden/0.123.quotient");

#[test]
fn a_stored_quotient_opens_however_it_was_saved() {
    let saved = format!("\u{feff}# 0.123\r\n\r\n{}", GOLDEN.to_uppercase().replace('\n', " \r\n"));
    let quotient: Quotient = saved.parse().unwrap();
    assert_eq!(quotient.to_string(), GOLDEN);
    let named = quotient.presentation();
    assert_eq!((named.generators.len(), named.losing.len()), (4, 5));
    assert_eq!(quotient.period().map(|found| (found.period, found.preperiod)), Some((5, 5)));
    assert_like_brute_force(&quotient, 20);
}

#[test]
fn no_altered_number_passes_in_any_share() {
    let words = Vec::from_iter(GOLDEN.split_inclusive([' ', '\n']));
    for (place, number) in
        words.iter().enumerate().filter_map(|(place, word)| Some((place, word.trim().parse::<u8>().ok()?)))
    {
        let other = words[place].replace(&number.to_string(), &((number + 1) % 20).to_string());
        let altered = [&words[..place], &[&other[..]], &words[place + 1..]].concat().concat();
        let is_verified = |quotient: Quotient| (0..3).all(|share| quotient.verify((share, 3), |_| false).is_ok());
        assert!(!altered.parse().is_ok_and(is_verified), "{altered}");
    }
    assert!(GOLDEN.replace("end", "").parse::<Quotient>().unwrap_err().to_string().contains("expected `end`"));
}
