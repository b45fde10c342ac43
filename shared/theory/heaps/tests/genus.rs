//! The misère genus of sums of heaps.

use plygrid_heaps::{Genus, GenusError, Heap, Outcome, genus};

use crate::common::{Position, Twin, code, random_code};

fn search(heaps: &[Heap]) -> Genus {
    genus(heaps, 1 << 28, |_| false).unwrap()
}

#[test]
fn known_symbols_print_and_parse() {
    for (game, heap, symbol, outcome) in [
        ("0.77", 0, "0^120", Outcome::N),
        ("0.77", 12, "4^046", Outcome::P),
        ("0.77", 25, "1^731", Outcome::N),
        ("0.77", 27, "8^(8,10)", Outcome::N),
        ("0.07", 30, "4^0564", Outcome::P),
        ("0.123", 100_003, "2^1420", Outcome::N),
    ] {
        let genus = search(&[Heap::Octal(code(game), heap)]);
        assert_eq!((genus.to_string().as_str(), genus.outcome()), (symbol, outcome));
        assert_eq!(symbol.parse(), Ok(genus));
    }
    assert_eq!(search(&[Heap::Nim(u64::MAX), Heap::Nim(u64::MAX)]).to_string(), "0^02");
    for bad in ["", "1", "1^", "1^2", "^02", "1^(1,", "1^(1,x)", "1^-2"] {
        assert!(bad.parse::<Genus>().is_err(), "{bad}");
    }
}

#[test]
fn mixed_sums_match_the_definition() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..300 {
        let games = [None, Some(random_code(&mut rng)), Some(random_code(&mut rng))];
        let parts = rng.usize(1..=3);
        let position: Position = (0..parts).map(|_| (games[rng.usize(..3)], rng.usize(..=16 / parts + 1))).collect();
        let heap = |&(game, size): &(Option<_>, usize)| {
            game.map_or(Heap::Nim(size as u64), |game| Heap::Octal(game, size as u64))
        };
        Twin::default().assert_genus(&position, &search(&position.iter().map(heap).collect::<Vec<_>>()));
    }
}

#[test]
fn a_search_respects_its_limits() {
    for size in [200, u64::MAX] {
        let heaps = [Heap::Octal(code("0.77"), size)];
        assert_eq!(genus(&heaps, 1 << 20, |_| false), Err(GenusError::MemoryLimit(1 << 20)));
    }
    assert_eq!(genus(&[Heap::Octal(code("0.77"), 200)], 1 << 30, |work| work > 100_000), Err(GenusError::Stopped));
}
