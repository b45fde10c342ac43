use std::collections::{HashMap, HashSet};

use fastrand::Rng;
use plygrid_game::Key;

use super::*;
use crate::Appraisal;

const ALL_LINES: Interest = Interest { ply_cost: 3, repertoire: None };

/// Stands in for a search.
fn score_of(position: &str) -> Score {
    (Key::of_bytes(position.as_bytes()).low % 41) as Score - 20
}

/// Results come in any order, and now and then the build is killed and begun again from its file.
fn build(start: &Board, interest: Interest, positions: usize, seeds: &[Position], random: &mut Rng) -> Book {
    let open = |book| Growth::new(book, interest, positions, seeds.iter().copied()).unwrap();
    let (mut growth, mut running) = (open(Book::new(start, String::new())), Vec::new());
    loop {
        running.extend(std::iter::from_fn(|| growth.next_search()).take(4 - running.len()));
        let Some(place) = random.choice(0..running.len()) else { break };
        let (leaf, position) = running.swap_remove(place);
        growth.record(leaf, &Appraisal { score: score_of(&position), depth: 1, ..Appraisal::default() });
        if random.usize(..50) == 0 {
            growth = open(Book::from_bytes(&growth.book().to_bytes()).unwrap());
            running.clear();
        }
    }
    Book::from_bytes(&growth.book().to_bytes()).unwrap()
}

fn after(board: &Board, played: Move) -> Board {
    let mut next = board.clone();
    next.play(played);
    next
}

/// Plain minimax over the book's tree, to a horizon at which play is a draw.
fn minimax(book: &Book, board: &Board, plies: usize, known: &mut HashMap<(String, usize), Score>) -> Score {
    match known.get(&(board.fen(), plies)) {
        Some(&value) => return value,
        None if board.legal_moves().is_empty() => return -plygrid_game::score::WIN,
        None if book.moves(board).is_empty() => return score_of(&board.variant().qualify(&board.fen())),
        None if plies == 0 => return 0,
        None => {}
    }
    let scores = board.legal_moves().into_iter().map(|legal| minimax(book, &after(board, legal), plies - 1, known));
    let value = scores.map(one_ply_earlier).max().unwrap();
    known.insert((board.fen(), plies), value);
    value
}

fn expanded_from(start: &Board, book: &Book) -> Vec<Board> {
    let (mut open, mut seen, mut all) = (vec![start.clone()], HashSet::new(), Vec::new());
    while let Some(board) = open.pop() {
        if !book.moves(&board).is_empty() && seen.insert(board.fen()) {
            open.extend(board.legal_moves().into_iter().map(|legal| after(&board, legal)));
            all.push(board);
        }
    }
    all
}

#[test]
fn backed_up_scores_are_those_of_plain_minimax_with_cycles_and_after_kills() {
    let (random, mut cycles) = (&mut Rng::with_seed(1), 0);
    let starts = [
        "start",
        "draughts/english:start",
        "draughts/russian:start",
        "draughts/english:W:WK29:BK4",
        "draughts/english:W:WK32,21:BK1",
        "W:W28,33:B17,18",
    ];
    for start in starts.into_iter().cycle().take(18) {
        let (start, positions) = (Board::read(Variant::International, start).unwrap(), random.usize(1..60));
        let book = build(&start, ALL_LINES, positions, &[], random);
        let (expanded, known) = (expanded_from(&start, &book), &mut HashMap::new());
        assert_eq!((expanded.len(), book.positions()), (positions, positions));
        for board in &expanded {
            let moves = book.moves(board);
            assert!(moves.len() == board.legal_moves().len() && moves.is_sorted_by_key(|one| -one.score));
            for (one, below) in moves.iter().zip(book.positions_below(&moves)) {
                let next = after(board, one.played);
                assert_eq!(one.score, one_ply_earlier(minimax(&book, &next, positions, known)), "{}", next.fen());
                let reached = expanded_from(&next, &book);
                assert_eq!(below, reached.len());
                cycles += usize::from(reached.iter().any(|other| other.fen() == board.fen()));
            }
        }
    }
    assert!(cycles > 0);
}

#[test]
fn seeds_come_first_and_a_repertoire_has_fewer_moves_of_its_side() {
    let (start, random) = (Board::start(Variant::International), &mut Rng::with_seed(2));
    let mut line = start.clone();
    line.play_all("35-30 16-21 30-25 21-26 40-35 11-16").unwrap();
    let seeds = Vec::from_iter((1..=6).map(|plies| *line.after(plies).position()));
    assert!(build(&start, ALL_LINES, 30, &[], random).moves(&line).is_empty());
    assert!(!build(&start, ALL_LINES, 30, &seeds, random).moves(&line).is_empty());

    let mut tried = |repertoire| {
        let book = build(&start, Interest { repertoire, ply_cost: 100 }, 60, &[], random);
        book.positions_below(&book.moves(&start)).into_iter().filter(|&below| below > 1).count()
    };
    assert!(tried(Some(Side::First)) < tried(None));
}

#[test]
fn a_player_varies_only_within_the_margin_and_the_first_plies() {
    let start = Board::start(Variant::International);
    let book = build(&start, ALL_LINES, 1, &[], &mut Rng::with_seed(3));
    let scores = |variety| HashSet::from_iter((0..200).map(|seed| book.choose(&start, variety, seed).unwrap().score));
    let all = Vec::from_iter(book.moves(&start).iter().map(|one| one.score));
    let margin = all[0].abs_diff(all[3]);
    assert_eq!(scores(Variety { plies: 1, margin }), HashSet::<Score>::from_iter(all[..4].iter().copied()));
    assert_eq!(scores(Variety { plies: 0, margin }), HashSet::from([all[0]]));
    assert!(book.choose(&Board::start(Variant::Russian), Variety::default(), 0).is_none());
}

#[test]
fn any_change_to_a_file_is_noticed() {
    let bytes = build(&Board::start(Variant::English), ALL_LINES, 3, &[], &mut Rng::with_seed(4)).to_bytes();
    for place in 0..bytes.len() {
        let mut altered = bytes.clone();
        altered[place] ^= 4;
        assert!(Book::from_bytes(&altered).is_err() && Book::from_bytes(&bytes[..place]).is_err(), "{place}");
    }
}
