//! Proofs in the second format: true ones check, and a false use of each step does not.

use std::sync::Arc;

use fastrand::Rng;
use plygrid_catalog::read_sum;
use plygrid_proof::{Guarantee, Proof, Prover};
use plygrid_rulesets::{LEFT, RIGHT};
use plygrid_search::{Alone, Table};
use plygrid_solver::Strategist;

use crate::naive;
use crate::naive::Naive;

/// A proof of the outcome class.
fn argue(position: &str) -> Proof {
    let (contest, situation) = read_sum(position, false).unwrap();
    let mut strategist = Strategist::new(&contest, &situation, Arc::new(Table::new(1 << 22).unwrap()));
    let mut choose = |situation: &_, payoff, _| {
        Ok(strategist.choose(situation, payoff, &mut Alone::default()).unwrap().map(usize::from))
    };
    let guarantees = [LEFT, RIGHT].map(|first| {
        let wins = choose(&contest.with_turn(&situation, first), 1, 0).unwrap().is_some();
        Guarantee { first, player: if wins { first } else { first.opponent() }, payoff: 1 }
    });
    Prover::new(&contest, 100_000, false, &mut choose).prove(&situation, position.into(), guarantees.into()).unwrap().0
}

fn check(text: &str) -> Result<String, String> {
    let proof = Proof::from_bytes(text.as_bytes()).unwrap();
    let (contest, situation) = read_sum(&proof.position, proof.is_misere).unwrap();
    proof.check(&contest, &situation).map(|_| proof.claim(&contest)).map_err(|error| error.to_string())
}

/// A proof that Left wins if `first` starts.
fn claim(position: &str, first: &str, walk: &str) -> String {
    let strategies = format!(r#"[{{"first":"{first}","player":"left","payoff":1}}]"#);
    format!("plygrid-proof 2\n{{\"position\":\"{position}\",\"misere\":false,\"strategies\":{strategies}}}\n{walk}")
}

fn random_positions(count: usize) -> impl Iterator<Item = String> {
    let mut random = Rng::with_seed(1);
    (0..count).map(move |round| {
        let (game, symbols, rows, columns) = [
            ("domineering", ".......#", 5, 5),
            ("domineering", ".......#", 3, 7),
            ("cram", "......#", 4, 4),
            ("clobber", "XXXOOO.", 3, 4),
            ("col", "......XO", 2, 4),
            ("snort", "......XO", 2, 4),
            ("nodekayles", "......X#", 4, 4),
            ("hex", "....XO", 3, 4),
            ("hex/non-all-small", "....XO#", 3, 4),
        ][round % 9];
        let mut row =
            || String::from_iter((0..columns).map(|_| char::from(*random.choice(symbols.as_bytes()).unwrap())));
        let board = Vec::from_iter((0..rows).map(|_| row())).join("|");
        format!("{game}:{board}{}", ["", "", " + nim:1", " + clobber:XXO"][round / 9 % 4])
    })
}

#[test]
fn an_argument_proves_what_minimax_finds() {
    for position in random_positions(180) {
        let text = String::from_utf8(argue(&position).to_bytes()).unwrap();
        assert!(text.starts_with("plygrid-proof 2"));
        assert_eq!(check(&text), Ok(naive::outcome(&position).to_string()), "{position}");
    }
}

#[test]
fn no_step_proves_a_win_for_the_loser() {
    let random = &mut Rng::with_seed(2);
    for position in random_positions(180) {
        let mut naive = Naive::read(&position);
        for (_, first) in [(LEFT, "left"), (RIGHT, "right")].into_iter().filter(|&(side, _)| naive.score(side) < 0) {
            let cuts = (0..32).map(|cut| format!("2{}", char::from_digit(cut, 32).unwrap()));
            let noise = (0..20).map(|_| String::from_iter((0..random.usize(..8)).map(|_| random.digit(4))));
            for walk in cuts.chain(noise).chain(["1", "2", "200", "3"].map(String::from)) {
                assert!(check(&claim(&position, first, &walk)).is_err(), "{position}, {first}, {walk}");
            }
        }
    }
}

#[test]
fn each_step_is_accepted_where_it_holds_and_rejected_where_it_does_not() {
    let values = "do not show a win";
    for (position, first, walk, fault) in [
        // The values of components.
        ("domineering:.#.|.#. + domineering:..", "right", "2", ""),
        ("domineering:.#.|.#. + domineering:....", "left", "2", values),
        // Mirror strategies.
        ("snort:4x4", "right", "2", ""),
        ("snort:4x3", "right", "20", values),
        ("col:X...|....|....|...X", "right", "20", values),
        ("domineering:6x6", "right", "20", values),
        // Cuts: two rows together, each row alone, and three together.
        // An equal position: either of Right's moves leaves the same sum, but it must have been proved.
        ("domineering:14x1", "left", "22", ""),
        ("domineering:14x1", "left", "20", values),
        ("domineering:14x1", "left", "26", values),
        ("cram:14x1", "left", "22", values),
        // An equal position: either of Right's moves leaves the same sum, but it must have been proved.
        ("tree:{0|} + nim:1", "right", "1", "no equal position"),
        // A bridge to the border: two threats, one threat twice, a connection that was never made, and a taken cell.
        ("hex:X.|X.", "right", "3013", ""),
        ("hex:X.|X.", "right", "3011", "ends too soon"),
        ("hex:X.|X.", "right", "31", "has not been proved"),
        ("hex:XO|X.", "right", "3013", "not free"),
        ("hex:X.|X. + nim:1", "right", "3013", "not one game"),
    ] {
        let error = check(&claim(position, first, walk)).err().unwrap_or_default();
        assert!(error.contains(fault) && error.is_empty() == fault.is_empty(), "{position}, {walk}: {error}");
    }
    let misere = claim("snort:4x4", "right", "2").replace("false", "true");
    assert!(check(&misere).unwrap_err().contains("only a win by the last move"));
}

#[test]
fn stored_arguments_still_check() {
    let claims = include_str!("golden/proofs-2.txt").split("\n\n").map(|text| check(text).unwrap());
    assert_eq!(String::from_iter(claims), "LPPNNNNPN");
}
