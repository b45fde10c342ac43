//! Proofs that argue from theory: true ones check, and a false use of each step does not.

use std::sync::Arc;

use fastrand::Rng;
use plygrid_catalog::read_sum;
use plygrid_game::Game;
use plygrid_proof::{Author, Format, Guarantee, Playbook, Proof, prove_by_chains};
use plygrid_rulesets::{LEFT, RIGHT};
use plygrid_search::{Alone, Table};
use plygrid_solver::Judge;

use crate::naive;
use crate::naive::Naive;

/// A proof of the outcome class. Its chapters are short, and two authors take turns.
fn argue(position: &str) -> Proof {
    let (contest, situation) = read_sum(position, false).unwrap();
    let mut judge = Judge::new(&contest, 0, Arc::new(Table::new(1 << 20).unwrap()));
    let mut wins = |situation: &_| judge.wins(situation, &mut Alone::default()).unwrap();
    let guarantees = [LEFT, RIGHT].map(|first| {
        let player = if wins(&contest.with_turn(&situation, first)) { first } else { first.opponent() };
        Guarantee { first, player, payoff: 1 }
    });
    let format = Format::best_for(&contest, &situation);
    let mut proof =
        Proof { position: position.into(), is_misere: false, guarantees: guarantees.into(), format, walk: Vec::new() };
    if format == Format::Chains {
        prove_by_chains(&mut proof, (&contest, &situation), 100_000, |situation, _| Ok(wins(situation))).unwrap();
        return proof;
    }
    let mut authors = [(); 2].map(|()| Author::new(&proof, &contest, &situation));
    let mut open = Vec::new();
    loop {
        let chapter = authors[0].write(&open, 20, &mut judge.advise(1, &mut |_| false)).unwrap();
        proof.walk.extend(chapter.text.bytes());
        open = chapter.open;
        authors.swap(0, 1);
        if open.is_empty() {
            return proof;
        }
    }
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

fn claim_by_lemmas(position: &str, first: &str, walk: &str) -> String {
    claim(position, first, walk).replacen("proof 2", "proof 3", 1)
}

fn random_positions(count: usize) -> impl Iterator<Item = String> {
    let mut random = Rng::with_seed(1);
    let positions = (0..count).map(move |round| {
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
            ("nogo", "......XO", 1, 9),
            ("nogo", ".....#", 3, 3),
            ("konane", "XXOO.", 4, 4),
            ("col", ".......#", 3, 4),
        ][round % 13];
        let mut row =
            || String::from_iter((0..columns).map(|_| char::from(*random.choice(symbols.as_bytes()).unwrap())));
        let board = Vec::from_iter((0..rows).map(|_| row())).join("|");
        let beside = ["", "", " + nim:1", " + clobber:XXO", " + kayles:4", " + nogo:....."];
        format!("{game}:{board}{}", beside[round / 13 % 6])
    });
    // Some are not legal in NoGo.
    positions.filter(|position| read_sum(position, false).is_ok())
}

#[test]
fn an_argument_proves_what_minimax_finds() {
    for position in random_positions(180) {
        let text = String::from_utf8(argue(&position).to_bytes()).unwrap();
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
fn no_lemmas_prove_a_win_for_the_loser() {
    let random = &mut Rng::with_seed(3);
    for position in random_positions(260) {
        let mut naive = Naive::read(&position);
        let moves = naive.contest.count_moves(&naive.contest.with_turn(&naive.start, RIGHT)).min(30) as u32;
        let honest = String::from_utf8(argue(&position).walk).unwrap();
        for (_, first) in [(LEFT, "left"), (RIGHT, "right")].into_iter().filter(|&(side, _)| naive.score(side) < 0) {
            let splits = (0..8).map(|split| format!("0120{}{}{}", split & 1, ["0", "Hg1"][split >> 1 & 1], split >> 2));
            let answers =
                |count| format!("012{}{}", char::from_digit(count + 1, 32).unwrap(), "0".repeat(count as usize));
            let noise = (0..4).map(|_| "012".chars().chain((0..random.usize(..12)).map(|_| random.digit(4))).collect());
            for walk in splits.chain(noise).chain([String::new(), answers(0), answers(moves), honest.clone()]) {
                assert!(check(&claim_by_lemmas(&position, first, &walk)).is_err(), "{position}, {first}, {walk}");
            }
        }
    }
}

#[test]
fn each_ground_decides_a_position_where_it_holds_and_not_a_neighbour_where_it_does_not() {
    for (ground, holds, fails) in [
        ("nim values of heaps", "nim:100,200,172", "nim:100,200,300"),
        ("nim values of heaps", "kayles:30,15", "kayles:30,2"),
        ("values of small components", "cram:2x3 + nim:1", "cram:2x3 + nim:2"),
        ("values of small components", "nogo:.X.#.O.", "nogo:.O.#.O."),
        ("values of small components", "konane:XO.|###|OX.", "konane:OX.|###|OX."),
        ("opposite games", "clobber:XOXOXOXOXXO + clobber:OXOXOXOXOOX", "clobber:XOXOXOXOXOOO + clobber:OXOXOXOXOOOO"),
        ("mirror strategies", "col:4x5", "col:4x5 + nim:1"),
        ("counts of open cells", "col:.....|.O.O.|.....", "col:.....|.X.X.|....."),
        ("cuts into strips", "domineering:14x1", "domineering:1x14"),
    ] {
        let proof = Proof::from_bytes(claim_by_lemmas(holds, "right", "").as_bytes()).unwrap();
        let (contest, situation) = read_sum(holds, false).unwrap();
        let grounds = proof.check(&contest, &situation).unwrap_or_else(|error| panic!("{holds}: {error}")).grounds();
        assert!(grounds.iter().any(|name| name.contains(ground)), "{holds}: {grounds:?}");
        assert!(check(&claim_by_lemmas(fails, "right", "")).unwrap_err().contains("follows from no lemma"), "{fails}");
    }
}

#[test]
fn a_split_needs_two_components_and_both_its_halves() {
    let sum = "clobber:3x4 + domineering:5x5";
    let (contest, situation) = read_sum(sum, false).unwrap();
    assert!(argue(sum).check(&contest, &situation).unwrap().grounds().contains(&"sums that are won piece by piece"));
    assert!(check(&claim_by_lemmas(sum, "right", "0120000")).unwrap_err().contains("a half of the sum"));
    // One half would be the lemma itself.
    assert!(check(&claim_by_lemmas("domineering:6x6", "right", "0120000")).unwrap_err().contains("cannot be split"));
}

#[test]
fn the_shares_of_a_check_divide_the_lemmas() {
    let mut proof = argue("domineering:7x7");
    let (contest, situation) = read_sum(&proof.position, false).unwrap();
    let shares = |proof: &Proof| [0, 1, 2].map(|own| proof.check_share(&contest, &situation, (own, 3), &mut |_| false));
    let counts = shares(&proof).map(|checked| checked.unwrap().positions);
    assert!(counts[1] > 0 && counts.iter().sum::<usize>() == proof.check(&contest, &situation).unwrap().positions);
    *proof.walk.iter_mut().rfind(|digit| **digit != b'\n').unwrap() = b'v';
    assert_eq!(shares(&proof).iter().filter(|checked| checked.is_err()).count(), 1);
}

#[test]
fn every_move_of_a_playbook_wins() {
    let (random, mut chosen) = (&mut Rng::with_seed(4), 0);
    for position in random_positions(78) {
        let (proof, mut naive) = (argue(&position), Naive::read(&position));
        let contest = naive.contest.clone();
        for &guarantee in &proof.guarantees {
            let mut playbook = Playbook::of(&proof, guarantee, &contest, &naive.start).unwrap();
            let mut situation = contest.with_turn(&naive.start, guarantee.first);
            while let Some(any) = random.choice(contest.moves(&situation)) {
                let is_own = situation.mover == guarantee.player;
                let Some(played) = (if is_own { playbook.choose(&contest, &situation) } else { Some(any) }) else {
                    break;
                };
                chosen += usize::from(is_own);
                situation = contest.play(&situation, played);
                assert_eq!(naive.value(&situation) > 0, guarantee.player == LEFT, "{position}");
            }
        }
    }
    assert!(chosen > 200, "{chosen}");
}

#[test]
fn two_cells_are_a_pair_only_if_either_does_for_both() {
    let with_pairs =
        |position: &str, walk: &str| check(&claim(position, "right", walk).replacen("proof 2", "proof 4", 1));
    assert!(with_pairs("hex:X.|X.", "3113").is_ok());
    assert!(with_pairs("hex:X.|X.", "3111").unwrap_err().contains("does not do for the other"));
    // Both cells together make a chain, and neither does alone.
    assert!(with_pairs("hex:X..|OOX|O..", "3112").unwrap_err().contains("does not do for the other"));
    for position in random_positions(520).filter(|position| position.starts_with("hex") && !position.contains('+')) {
        if Naive::read(&position).score(RIGHT) < 0 {
            let pairs = "0123456789ab"
                .chars()
                .flat_map(|one| "0123456789ab".chars().map(move |other| format!("31{one}{other}")));
            assert!(pairs.into_iter().all(|walk| with_pairs(&position, &walk).is_err()), "{position}");
        }
    }
}

#[test]
fn stored_connections_still_check() {
    let claims = include_str!("golden/proofs-4.txt").split("\n\n").map(|text| check(text).unwrap());
    assert_eq!(String::from_iter(claims), "NN");
}

#[test]
fn stored_lemmas_still_check() {
    let claims = include_str!("golden/proofs-3.txt").split("\n\n").map(|text| check(text).unwrap());
    assert_eq!(String::from_iter(claims), "NNPLPNNNNNN");
}

#[test]
fn stored_arguments_still_check() {
    let claims = include_str!("golden/proofs-2.txt").split("\n\n").map(|text| check(text).unwrap());
    assert_eq!(String::from_iter(claims), "LPPNNNNPN");
}
