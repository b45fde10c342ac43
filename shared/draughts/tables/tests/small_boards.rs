//! The tables of the 8x8 games against the exact search.

use std::ops::ControlFlow;
use std::sync::Arc;

use plygrid_draughts::{Draughts, DrawRules, Position, SmallBoard, Variant};
use plygrid_files::Shelf;
use plygrid_game::score::plies_to_end;
use plygrid_game::{Depth, Game, Score};
use plygrid_search::{Alone, Deepening, Problem, Root, Table};
use plygrid_tables::{Outcome, Slice, Tables, build};

const DEPTH: Depth = 9;

fn tables(variant: Variant) -> Tables {
    let shelf = Box::leak(Box::new(Shelf::new(None)));
    for table in Slice::tables_of(variant, 4) {
        shelf.hold(build(table, &Tables::on(shelf), &mut |_| false).unwrap());
    }
    Tables::on(shelf).in_variant(variant)
}

fn exact_score(game: Draughts<Variant>, position: Position, table: &Arc<Table>) -> Score {
    let root: Arc<dyn Problem> = Arc::new(Root::new(game, SmallBoard::material(game.variant()), position, 0));
    let (mut deepening, mut searcher) = (Deepening::new(&root, Some(DEPTH)), root.clone().searcher(table.clone()));
    deepening.run(&mut *searcher, &mut Alone::default(), |_, _| ControlFlow::Continue(())).unwrap();
    deepening.best().unwrap().score
}

fn assert_like_the_search(variant: Variant) -> Tables {
    let (game, tables) = (Draughts::of(variant, DrawRules::None), tables(variant));
    let (random, table, mut short) = (&mut fastrand::Rng::with_seed(1), Arc::new(Table::new(1 << 24).unwrap()), 0);
    while short < 1000 {
        let mut side = |count| {
            let pieces = (0..count).map(|_| format!("{}{}", ["", "K"][random.usize(..2)], random.u32(1..=32)));
            Vec::from_iter(pieces).join(",")
        };
        let (white, black) = [(1, 1), (2, 1), (1, 2), (2, 2), (3, 1)][short % 5];
        let fen = format!("{}:W{}:B{}", ["W", "B"][short % 2], side(white), side(black));
        let Ok(position) = game.read_position(&fen) else { continue };
        let outcome = tables.probe(&position).unwrap();
        if outcome.plies().is_some_and(|plies| plies <= DEPTH.into()) {
            assert_eq!(exact_score(game, position, &table), outcome.score(0), "{fen}");
            short += 1;
        } else if random.u8(..16) == 0 {
            let plies = plies_to_end(exact_score(game, position, &table));
            assert!(plies.is_none_or(|plies| plies > DEPTH.into() && outcome != Outcome::Draw), "{fen}");
        }
    }
    tables
}

/// The outcome under the official draw rules, which the line must bear out.
fn ruling(tables: &Tables, variant: Variant, fen: &str) -> Outcome {
    let game = Draughts::of(variant, DrawRules::Fmjd);
    let mut position = game.read_position(fen).unwrap();
    let ruling = tables.rule(DrawRules::Fmjd, &[position], 2_000_000, &mut |_| false).unwrap();
    assert!(ruling.is_proved);
    for &index in ruling.line.iter().filter(|_| ruling.outcome != Outcome::Draw) {
        assert!(!game.is_drawn_by_count(&position));
        position = game.play(&position, game.moves(&position)[usize::from(index)]);
    }
    assert!(ruling.outcome == Outcome::Draw || !game.can_move(&position));
    ruling.outcome
}

#[test]
fn english_tables_agree_with_the_search_and_win_first_position() {
    let tables = assert_like_the_search(Variant::English);
    assert!(matches!(ruling(&tables, Variant::English, "W:WK27,K23:BK28,12"), Outcome::Win(_)));
}

#[test]
fn russian_tables_agree_with_the_search_and_three_kings_need_the_long_diagonal() {
    let tables = assert_like_the_search(Variant::Russian);
    assert!(matches!(ruling(&tables, Variant::Russian, "W:WKa1,Kc1,Ke1:BKb8"), Outcome::Win(_)));
    assert_eq!(ruling(&tables, Variant::Russian, "B:WKc1,Ke1,Kg1:BKh8"), Outcome::Draw);
}

#[test]
fn brazilian_tables_agree_with_the_search() {
    assert_like_the_search(Variant::Brazilian);
}
