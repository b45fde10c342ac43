//! The proof-number search against the tables and the draw rules.

use std::sync::Arc;

use plygrid_draughts::{Draughts, DrawRules, Variant};
use plygrid_files::Shelf;
use plygrid_game::{Game, Notation, Side};
use plygrid_tables::{Attempt, Slice, Tables, WinSearch, build};

fn tables(variant: Variant) -> Arc<Tables> {
    let shelf = Box::leak(Box::new(Shelf::new(None)));
    for table in Slice::tables_of(variant, 3) {
        shelf.hold(build(table, &Tables::on(shelf), &mut |_| false).unwrap());
    }
    Arc::new(Tables::on(shelf).in_variant(variant))
}

#[test]
fn it_proves_the_wins_of_the_tables_and_nothing_else() {
    for variant in Variant::ALL {
        let (game, tables) = (Draughts::of(variant, DrawRules::Fmjd), tables(variant));
        let (random, no_tables, mut proved) =
            (&mut fastrand::Rng::with_seed(2), Arc::new(Tables::shared(&Shelf::default(), 0).in_variant(variant)), 0);
        while proved < 60 {
            let [one, two, three] =
                [(); 3].map(|()| format!("{}{}", ["", "", "K"][random.usize(..3)], random.u32(1..=32)));
            let fen = format!("{}:W{one},{two}:B{three}", ["W", "B"][random.usize(..2)]);
            let Ok(position) = game.read_position(&fen) else { continue };
            let ruling = tables.rule(DrawRules::Fmjd, &[position], 2_000_000, &mut |_| false).unwrap();
            for winner in [Side::First, Side::Second] {
                let is_mover = game.turn(&position) == winner;
                let shortest = ruling.outcome.plies().filter(|plies| (plies % 2 == 1) == is_mover);
                for (tables, is_known) in [(&no_tables, false), (&tables, true)] {
                    let mut search = WinSearch::new(tables.clone(), &[position], winner);
                    match search.attempt(None, 50_000, &mut |_| false).unwrap() {
                        Attempt::Proved { plies, line } => {
                            assert!(
                                shortest.is_some_and(|least| least <= plies) && line.len() as u32 <= plies,
                                "{fen}"
                            );
                            proved += usize::from(!is_known);
                        }
                        attempt => assert!(shortest.is_none() || (attempt == Attempt::Open && !is_known), "{fen}"),
                    }
                }
            }
        }
    }
}

#[test]
fn a_win_that_a_running_count_spoils_is_not_proved() {
    let (game, tables) = (Draughts::of(Variant::International, DrawRules::Fmjd), tables(Variant::International));
    let is_proved = |fen: &str, moves: &str| {
        let mut positions = vec![game.read_position(fen).unwrap()];
        for text in moves.split_whitespace() {
            let last = positions[positions.len() - 1];
            positions.push(game.play(&last, game.read_move(&last, text).unwrap()));
        }
        let attempt = WinSearch::new(tables.clone(), &positions, Side::First).attempt(None, u64::MAX, &mut |_| false);
        matches!(attempt.unwrap(), Attempt::Proved { .. })
    };
    // The same position, with all of its ten plies and with seven.
    assert!(is_proved("B:WK6,K11:BK50", ""));
    assert!(!is_proved("W:WK2,K6:BK45", "2-16 45-50 16-11"));
}
