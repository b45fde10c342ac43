//! The tables against reference counts, a slow twin and the exact search.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use plygrid_draughts::Variant::International;
use plygrid_draughts::{Draughts, DrawRules, Position, SquareValues};
use plygrid_files::{Parcel, Shelf};
use plygrid_game::{Depth, Game, Notation};
use plygrid_search::{Alone, Deepening, Describe, Problem, Root, Table};
use plygrid_tables::{Outcome, Slice, Tables, build, stages, summary};

fn shelf_of(parcels: impl IntoIterator<Item = Parcel>) -> &'static Shelf {
    let shelf = Box::leak(Box::new(Shelf::new(None)));
    parcels.into_iter().for_each(|parcel| shelf.hold(parcel));
    shelf
}

/// Each table sees only those that it says it needs.
fn built(tables: &[Slice]) -> &'static Shelf {
    let shelf = shelf_of([]);
    for table in stages(tables).concat() {
        let needs = shelf_of(table.needs().iter().map(|need| shelf.read(&need.file()).unwrap()));
        shelf.hold(build(table, &Tables::on(needs), &mut |_| false).unwrap());
    }
    shelf
}

/// All of up to three pieces, and those of four kings.
static SHELF: LazyLock<&Shelf> = LazyLock::new(|| {
    let kings = ["endgame-0m3k-0m1k", "endgame-0m2k-0m2k"].map(|file| Slice::named(file).unwrap());
    built(&[&Slice::tables_of(International, 3)[..], &kings].concat())
});

fn reference() -> impl Iterator<Item = &'static str> {
    include_str!("slices.tsv").lines().filter(|line| !line.starts_with('#'))
}

/// Returns how many slices there were.
fn compare_counts(shelf: &Shelf) -> usize {
    let counts = |name: &str| summary(Slice::named(name).unwrap(), shelf.read(name).unwrap().contents()).unwrap();
    let slices = Vec::from_iter(shelf.list().iter().flat_map(|file| counts(&file.name)));
    for slice in &slices {
        let material = [slice.white_men, slice.white_kings, slice.black_men, slice.black_kings].map(u32::from);
        let results = [slice.wins, slice.draws, slice.losses, slice.quiet_wins, slice.quiet_draws, slice.quiet_losses];
        let numbers = material.into_iter().chain([slice.positions as u32]).chain(results).map(Some);
        let cells = numbers.chain([slice.longest_win, slice.longest_loss]);
        let row = Vec::from_iter(cells.map(|cell| cell.map_or("-".into(), |number| number.to_string()))).join("\t");
        assert!(reference().any(|expected| expected == row), "{row}");
    }
    slices.len()
}

#[test]
fn the_counts_match_the_reference() {
    assert_eq!(compare_counts(&SHELF), 19);
}

#[test]
#[ignore = "takes ten seconds; .ci/run includes it"]
fn every_count_of_four_pieces_matches_the_reference() {
    assert_eq!(compare_counts(built(&Slice::tables_of(International, 4))), reference().count());
}

/// `Tables::rule` relies on this.
#[test]
fn a_fresh_count_leaves_time_for_every_win_against_a_lone_king() {
    let rows = reference().map(|row| Vec::from_iter(row.split('\t').map(|cell| cell.parse().unwrap_or(0))));
    let mut checked = 0;
    for row in rows.filter(|row: &Vec<u32>| row[1] > 0 && row[3] > 0 && (row[0] + row[1]).min(row[2] + row[3]) == 1) {
        assert!(row[11].max(row[12]) <= if row[..4].iter().sum::<u32>() == 4 { 32 } else { 10 }, "{row:?}");
        checked += 1;
    }
    assert_eq!(checked, 11);
}

fn two_pieces(game: &Draughts) -> Vec<Position> {
    let pieces = Vec::from_iter((1..=50).flat_map(|square| [format!("{square}"), format!("K{square}")]));
    let pairs = pieces.iter().flat_map(|white| pieces.iter().map(move |black| format!("W{white}:B{black}")));
    pairs.flat_map(|pair| ["W", "B"].map(|turn| game.read_position(&format!("{turn}:{pair}")))).flatten().collect()
}

#[test]
fn two_pieces_agree_with_repeated_sweeps() {
    let (game, tables) = (Draughts::new(DrawRules::None), Tables::on(&SHELF));
    let (positions, mut known) = (two_pieces(&game), HashMap::new());
    for plies in 0..20 {
        let after = |position: Position| match game.can_move(&position) {
            true => known.get(&game.key(&position)).copied(),
            false => Some(Outcome::Loss(0)),
        };
        let decide = |position: &Position| {
            let mut replies = game.moves(position).into_iter().map(|legal| after(game.play(position, legal)));
            let outcome = match plies % 2 {
                0 => replies.all(|reply| matches!(reply, Some(Outcome::Win(_)))).then_some(Outcome::Loss(plies)),
                _ => replies.any(|reply| reply == Some(Outcome::Loss(plies - 1))).then_some(Outcome::Win(plies)),
            };
            Some((game.key(position), outcome?))
        };
        let open = positions.iter().filter(|position| !known.contains_key(&game.key(position)));
        let found = Vec::from_iter(open.filter_map(decide));
        known.extend(found);
    }
    assert!(positions.len() >= 2 * 8845);
    for position in &positions {
        let expected = known.get(&game.key(position)).copied().unwrap_or(Outcome::Draw);
        assert_eq!(tables.probe(position), Some(expected), "{}", game.write_position(position));
    }
}

#[test]
fn the_golden_files_are_read_and_a_missing_or_wrong_one_is_named() {
    let open = |name, bytes: &[u8]| Parcel::open(name, bytes.to_vec()).unwrap();
    let kings = open("endgame-0m1k-0m1k", include_bytes!("golden/endgame-0m1k-0m1k.plyg"));
    let mixed = open("endgame-0m1k-1m0k", include_bytes!("golden/endgame-0m1k-1m0k.plyg"));
    let (game, fresh) = (Draughts::default(), Tables::on(&SHELF));
    let golden = Tables::on(shelf_of([kings, mixed.clone()]));
    for position in
        two_pieces(&game).iter().filter(|position| Slice::holding(International, position).file().contains("1k"))
    {
        assert_eq!(golden.probe(position), fresh.probe(position));
    }
    assert_eq!((golden.probe(&game.read_position("start").unwrap()), golden.fault()), (None, None));

    let cut = Parcel::new(mixed.name(), &mixed.contents()[..mixed.contents().len() - 1]).unwrap();
    let later = Parcel::new(mixed.name(), &[&[2], &mixed.contents()[1..]].concat()).unwrap();
    for (parcel, cause) in [(None, "is missing"), (Some(cut), "is damaged"), (Some(later), "has format 2")] {
        let tables = Tables::on(shelf_of(parcel));
        assert_eq!(tables.probe(&game.read_position("W:WK1:B14").unwrap()), None);
        assert!(tables.fault().unwrap().to_string().contains(&format!("endgame-0m1k-1m0k {cause}")));
    }
}

/// A game in which the side that is ahead wastes time without losing the win.
fn dithering(
    game: &Draughts,
    tables: &Tables,
    pieces: &str,
    plies: usize,
    random: &mut fastrand::Rng,
) -> Vec<Position> {
    let is_decided =
        |position: &Position| tables.probe(position).and_then(Outcome::plies).is_some_and(|plies| plies > 1);
    // Short games go round in circles, and long ones run the counts down.
    let circles = (6..9).contains(&plies);
    loop {
        let fen = String::from_iter(pieces.split('#').map(|part| format!("{part}{}", random.u32(1..=50))));
        let Ok(start) = game.read_position(&fen) else { continue };
        if circles && !is_decided(&start) {
            continue;
        }
        let mut positions = vec![start];
        while positions.len() <= plies {
            let last = positions[positions.len() - 1];
            let visits = |next: &Position| positions.iter().filter(|seen| game.key(seen) == game.key(next)).count();
            let mut choices = Vec::from_iter(game.moves(&last).into_iter().map(|legal| game.play(&last, legal)));
            choices
                .retain(|next| next.count_pieces() == start.count_pieces() && game.is_quiet(next) && visits(next) < 2);
            random.shuffle(&mut choices);
            let returns = |next: &Position| {
                visits(next) > 0 || game.moves(next).into_iter().any(|reply| visits(&game.play(next, reply)) > 0)
            };
            let rank = |next: &&Position| (circles && returns(next), is_decided(next));
            let Some(&next) = choices.iter().max_by_key(rank) else { break };
            positions.push(next);
        }
        let root = positions[positions.len() - 1];
        if positions.len() > plies && is_decided(&root) && !game.is_drawn_by_count(&root) {
            return positions;
        }
    }
}

fn root_of(game: Draughts, positions: &[Position]) -> Root<Draughts, SquareValues> {
    let mut root = Root::new(game, SquareValues::material(), positions[0], 0);
    for pair in positions.windows(2) {
        root.play(game.moves(&pair[0]).into_iter().find(|&legal| game.play(&pair[0], legal) == pair[1]).unwrap());
    }
    root
}

#[test]
fn rulings_agree_with_the_exact_search() {
    let (tables, mut random) = (Tables::on(&SHELF), fastrand::Rng::with_seed(9));
    let table = Arc::new(Table::new(4 << 20).unwrap());
    for (rules, pieces, plies) in [
        (DrawRules::Fmjd, "W:WK#,K#:BK", 3..10),
        (DrawRules::Fmjd, "B:WK#,#:BK", 3..10),
        (DrawRules::Fmjd, "W:WK#,K#,K#:BK", 26..32),
        (DrawRules::Fmjd, "W:WK#,K#:BK#,K", 47..50),
        (DrawRules::Repetition, "B:WK#,K#:BK", 6..9),
        (DrawRules::Repetition, "B:WK#,K#,K#:BK", 6..9),
    ] {
        let (game, mut spoiled) = (Draughts::new(rules), 0);
        // Under the counts every line ends by then, even if a capture starts a new one.
        let depth: Depth = if rules == DrawRules::Fmjd { 18 } else { 11 };
        for _ in 0..40 {
            let length = random.usize(plies.clone());
            let mut positions = dithering(&game, &tables, pieces, length, &mut random);
            let shown = Vec::from_iter(positions.iter().map(|position| game.write_position(position)));
            let ruling = tables.rule(rules, &positions, usize::MAX, &mut |_| false).unwrap();
            spoiled += usize::from(Some(ruling.outcome) != tables.probe(&positions[length]));

            let problem: Arc<dyn Problem> = Arc::new(root_of(game, &positions));
            let (mut deepening, mut searcher) =
                (Deepening::new(&problem, Some(depth)), problem.clone().searcher(table.clone()));
            deepening.run(&mut *searcher, &mut Alone::default(), |_, _| std::ops::ControlFlow::Continue(())).unwrap();
            let found = deepening.best().unwrap();
            match ruling.outcome.plies() {
                Some(plies) if plies <= depth.into() => assert_eq!(found.score, ruling.outcome.score(0), "{shown:?}"),
                Some(_) => {
                    assert!(!found.drawn && found.score.abs() < Outcome::Win(depth.into()).score(0), "{shown:?}")
                }
                None => assert!(found.drawn || (rules != DrawRules::Fmjd && found.score.abs() < 1000), "{shown:?}"),
            }

            // Each move of the line keeps the ruling, to the end of the game.
            assert!(ruling.is_proved && !ruling.line.is_empty());
            for (ply, &index) in (1..).zip(&ruling.line) {
                let last = positions[positions.len() - 1];
                positions.push(game.play(&last, game.moves(&last)[usize::from(index)]));
                let rest = || tables.rule(rules, &positions, usize::MAX, &mut |_| false).unwrap().outcome.score(0);
                let score = root_of(game, &positions).ended().unwrap_or_else(rest);
                let expected = ruling.outcome.plies().map_or(0, |plies| Outcome::Win(plies - ply).score(0));
                assert_eq!(score.abs(), expected, "{shown:?}");
            }
            assert!(ruling.outcome.plies().is_none_or(|plies| plies as usize == ruling.line.len()));
        }
        assert!((2..=38).contains(&spoiled), "{pieces} under {rules:?}: the rules changed {spoiled} results");
    }
}
