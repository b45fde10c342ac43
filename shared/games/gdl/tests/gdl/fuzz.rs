//! Damaged files and random rules: nothing panics, and whatever loads plays alike under both reasoners.

use fastrand::Rng;
use plygrid_gdl::Description;

use crate::twins::{QUARRY, SMUGGLER, assert_agree};

const SCRAPS: [&str; 16] = ["(", ")", "?", ";", "%", ".", ",", ":-", "\\+", "'", "/*", "not ", "or ", "é", "\0", "\r"];

fn mutate(text: &str, random: &mut Rng) -> String {
    let mut pieces: Vec<&str> = text.split_inclusive([' ', '(', ')', '\n']).collect();
    for _ in 0..random.usize(1..4) {
        let (at, other) = (random.usize(..pieces.len()), random.usize(..pieces.len()));
        match random.u8(..5) {
            0 => pieces[at] = "",
            1 => pieces.insert(at, SCRAPS[random.usize(..SCRAPS.len())]),
            2 => pieces.swap(at, other),
            // Pieces that end alike keep the brackets balanced, and so reach beyond the reader.
            _ => {
                let alike = pieces[other..].iter().find(|piece| piece.chars().last() == pieces[at].chars().last());
                pieces[at] = alike.unwrap_or(&"");
            }
        }
    }
    pieces.concat()
}

#[test]
fn damaged_files_are_refused_in_place_or_play_alike() {
    for (original, comment) in [(QUARRY, ';'), (SMUGGLER, '%')] {
        let code: String = original.split_inclusive('\n').filter(|line| !line.starts_with(comment)).collect();
        let mut compared = 0;
        for seed in 0..1500 {
            let text = mutate(&code, &mut Rng::with_seed(seed));
            match Description::parse(&text) {
                Ok(_) => compared += usize::from(assert_agree(&text, 8, seed)),
                Err(error) => {
                    let line = text.replace("\r\n", "\n").split(['\n', '\r']).nth(error.line - 1).map(str::len);
                    assert!(line >= Some(error.column - 1) && !error.cause.contains('\n'), "seed {seed}: {error}");
                }
            }
        }
        assert!(compared > 100, "{compared}");
    }
}

fn random_rule(random: &mut Rng) -> String {
    let heads =
        ["(p _ _)", "(p _ _)", "(q _)", "(next (f _ _))", "(next (g _))", "(legal r (m _))", "(goal s _)", "terminal"];
    let head = heads[random.usize(..heads.len())];
    let atoms = ["(true (f _ _))", "(true (g _))", "(p _ _)", "(q _)", "(e _ _)", "(does r (m _))", "(does s (m _))"];
    let atoms = &atoms[..if head.starts_with("(next") { 7 } else { 5 }];
    let mut rule = format!("(<= {head}");
    for _ in 0..random.usize(1..4) {
        let [one, other] = [(); 2].map(|()| atoms[random.usize(..atoms.len())]);
        rule += &match random.u8(..8) {
            0 => format!(" (not {one})"),
            1 => format!(" (or {one} {other})"),
            2 => " (distinct _ _)".to_owned(),
            _ => format!(" {one}"),
        };
    }
    let mut rule: String = rule
        .chars()
        .map(
            |c| if c == '_' { ["?x", "?y", "?z", "?x", "1", "2"][random.usize(..6)].to_owned() } else { c.to_string() },
        )
        .collect();
    for variable in ["?x", "?y", "?z"] {
        if rule.contains(variable) {
            rule += &format!(" (n {variable})");
        }
    }
    rule + ")\n"
}

#[test]
fn random_rules_play_alike() {
    let common =
        "(role r) (role s) (n 1) (n 2) (n 3) (e 1 2) (e 2 3) (e 3 1) (init (f 1 2)) (init (f 2 1)) (init (g 3))
        (legal r (m 1)) (<= (legal s (m ?x)) (n ?x)) (<= (next (f ?x ?y)) (does s (m ?x)) (e ?x ?y))\n";
    let compared = (0..1500).filter(|&seed| {
        let mut random = Rng::with_seed(seed);
        let rules: String = (0..14).map(|_| random_rule(&mut random)).collect();
        assert_agree(&format!("{common}{rules}"), 12, seed)
    });
    assert!(compared.count() > 500);
}
