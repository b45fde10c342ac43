//! Building, querying and verifying oracles.

use plygrid_heaps::{
    BuildLimits, Built, Genus, Heap, Oracle, Outcome, Period, Shortfall, Verification, VerifyError, genus, verify,
};

use crate::common::{Twin, code, random_code};

fn build(game: &str, limits: BuildLimits) -> Built {
    Oracle::build(&code(game), limits, |_| false)
}

fn complete(game: &str) -> Oracle {
    let built = build(game, BuildLimits::default());
    assert_eq!((built.shortfall, built.oracle.standing().to_string().as_str()), (None, "proved"));
    built.oracle
}

fn verify_all(oracle: &Oracle, counters: usize) -> Verification {
    verify(oracle, counters, (0, 1), |_| false).unwrap()
}

fn search(oracle: &Oracle, heaps: &[u64]) -> Genus {
    let heaps: Vec<_> = heaps.iter().map(|&heap| Heap::Octal(*oracle.code(), heap)).collect();
    genus(&heaps, 1 << 28, |_| false).unwrap()
}

/// Checks that the winning move is legal as far as `options` can tell, and leads to a P-position.
fn assert_move_wins(oracle: &Oracle, heaps: &[u64]) {
    let answer = oracle.query(heaps).unwrap();
    let Some(winning) = answer.winning_move else {
        let is_over = heaps.iter().all(|&heap| oracle.code().options(heap as usize).next().is_none());
        return assert!(answer.outcome == Outcome::P || is_over, "{} {heaps:?}", oracle.code());
    };
    let taken = winning.heap - winning.leaves.iter().sum::<u64>();
    let stand_in = taken as usize + winning.leaves.len();
    let parts = |(left, right): (usize, usize)| (left + right, left.min(1) + right.min(1));
    assert!(oracle.code().options(stand_in).map(parts).any(|p| p == (winning.leaves.len(), winning.leaves.len())));
    let mut after = heaps.to_vec();
    assert_eq!(after.remove(winning.index), winning.heap);
    after.extend(winning.leaves);
    assert_eq!(oracle.query(&after).unwrap().outcome, Outcome::P);
}

#[test]
fn the_oracle_for_0_351_is_derived_and_verifies() {
    let mut oracle = complete("0.351");
    assert_eq!(oracle.heap_labels().join(" "), ":1 :2 :1 :2 :4 A :4 :2 B :2 B");
    assert_eq!(oracle.period(), Some(Period { period: 8, preperiod: 4 }));
    assert_eq!(oracle.symbols(), [Period { period: 2, preperiod: 2 }, Period { period: 2, preperiod: 1 }]);
    let verification = verify_all(&oracle, 40);
    assert_eq!(verification, Verification { counters: 40, checked: 215_308, counterexample: None });
    oracle.record(&verification);
    assert_eq!(oracle.standing().to_string(), "proved, verified up to 40 counters");
}

#[test]
fn oracles_for_0_123_and_kayles_verify() {
    assert_eq!(verify_all(&complete("0.123"), 40).counterexample, None);
    let kayles = build("0.77", BuildLimits { table_entries: 2000, ..BuildLimits::default() });
    assert_eq!(kayles.shortfall, Some(Shortfall::TableLimit(2000)));
    assert_eq!(kayles.oracle.standing().to_string(), "partial up to heap 19");
    assert_eq!(verify_all(&kayles.oracle, 40).counterexample, None);
    let refusal = kayles.oracle.query(&[3, 20]).unwrap_err().to_string();
    assert_eq!(refusal, "heap 20 is beyond this oracle, which is partial up to heap 19");
}

#[test]
fn mislabelled_periods_are_refuted_alike_by_any_shares() {
    // The labels first given for 0.351 were (p + s, s), here taken at their word as (p, s).
    let text = complete("0.351").to_string().replace("A period 2", "A period 4").replace("B period 2", "B period 3");
    let without_table: Vec<&str> = text.lines().filter(|line| !line.starts_with("sum")).collect();
    let mut oracle: Oracle = without_table.join("\n").parse().unwrap();
    let whole = verify_all(&oracle, 40);
    let first = whole.counterexample.clone().unwrap();
    assert_eq!(first.heaps, [9, 9, 9, 9]);
    assert_eq!([first.claimed.to_string(), first.actual.to_string()], ["1^02", "0^02"]);
    let shares = (0..7).rev().map(|index| verify(&oracle, 40, (index, 7), |_| false).unwrap());
    assert_eq!(Verification::merge(shares), whole);
    assert_eq!(serde_json::from_str::<Verification>(&serde_json::to_string(&whole).unwrap()).unwrap(), whole);
    oracle.record(&whole);
    assert_eq!(oracle.standing().to_string(), "verified up to 35 counters");
}

#[test]
fn the_first_counterexample_is_that_of_direct_search() {
    let text = complete("0.351").to_string();
    let entries = text.lines().filter(|line| line.starts_with("sum"));
    for line in entries {
        let oracle: Oracle = text.replace(line, &format!("{line}57")).parse().unwrap();
        let first = verify_all(&oracle, 36).counterexample.unwrap();
        assert_eq!(first.actual, search(&oracle, &first.heaps), "{line}");
    }
}

#[test]
fn shares_count_every_position_once() {
    let oracle = complete("0.123");
    let merged = Verification::merge((0..5).map(|index| verify(&oracle, 20, (index, 5), |_| false).unwrap()));
    assert_eq!((merged.checked, verify_all(&oracle, 19).checked), (2714, 2714 - 627));
    assert_eq!(verify_all(&oracle, 0).checked, 1);
    assert_eq!(verify(&oracle, 20, (0, 0), |_| false), Err(VerifyError::NoSuchShare(0, 0)));
    assert_eq!(verify(&oracle, 301, (0, 1), |_| false), Err(VerifyError::TooManyCounters(301)));
    assert_eq!(verify(&oracle, 300, (0, 1), |checked| checked > 1000), Err(VerifyError::Stopped));
}

#[test]
fn oracles_of_random_games_are_right() {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut proved = 0;
    for _ in 0..100 {
        let game = random_code(&mut rng);
        let limits = BuildLimits { heaps: 100, work: 3_000_000, ..BuildLimits::default() };
        let oracle = Oracle::build(&game, limits, |_| false).oracle;
        assert_eq!(verify_all(&oracle, 26).counterexample, None, "{game}");
        assert_eq!(oracle.to_string().parse::<Oracle>().unwrap().to_string(), oracle.to_string());
        proved += usize::from(oracle.standing().proved);
        let largest = oracle.standing().partial_up_to_heap.map_or(u64::MAX, |heap| heap as u64);
        let small = [rng.u64(..=largest.min(9)), rng.u64(..=largest.min(6))];
        let position = small.iter().map(|&heap| (Some(game), heap as usize)).collect();
        Twin::default().assert_genus(&position, &oracle.query(&small).unwrap().genus);
        for _ in 0..200 {
            // Repeated heaps reach the far rows of the table, which few counters cannot.
            let sizes = [rng.u64(..=largest), rng.u64(..=largest.min(30)), rng.u64(..=largest.min(12))];
            assert_move_wins(&oracle, &(0..rng.usize(..20)).map(|_| sizes[rng.usize(..3)]).collect::<Vec<_>>());
        }
    }
    assert!(proved >= 20, "only {proved} games were solved");
}

#[test]
fn building_ends_at_each_limit_with_a_sound_oracle() {
    let limits = BuildLimits::default();
    for (built, shortfall) in [
        (build("0.77", BuildLimits { heaps: 0, ..limits }), Shortfall::HeapLimit(0)),
        (build("0.77", BuildLimits { heaps: 12, ..limits }), Shortfall::HeapLimit(12)),
        (build("0.07", BuildLimits { work: 500_000, ..limits }), Shortfall::WorkLimit(500_000)),
        (Oracle::build(&code("0.07"), limits, |work| work > 500_000), Shortfall::Stopped),
    ] {
        assert_eq!(built.shortfall, Some(shortfall));
        assert!(!built.oracle.standing().proved);
        assert_eq!(verify_all(&built.oracle, 30).counterexample, None);
    }
}
