//! PGN as it is found, and as it is after damage.

use plygrid_chess::{Chess, MAX_NESTING, Position, read_pgn};
use plygrid_game::{Game, Notation, Record};

const UNTIDY: &[u8] = b"% an escape [line\r\n[Event \"A \\\"quoted\\\" \\\\ ]\"][White \"R\xe9ti\"]\r\n\
    [Black \"G\xf6del \"Kurt\"\"]\r\n\r\n{ (no [tag \"x\"] 1-0 } 1.e4 $1 e5!? ; 2. d4 {\r\n\
    2. Nf3 (2. f4 exf4 (2... d5 {)} *) 3. Nf3) 2... Nc6 +- 3 Bb5+ a6 4. 0-0\r\n\r\n\
    [SetUp \"1\"]\r[FEN \"k7/8/8/8/8/8/p7/7K b - - 0 40\"]\r\r40...a1Q 41.Kg2 0-1 0-1 {after}\n\
    1. d4 d5; 2. c4; a gambit\n\n1. c4 *\x1a";

fn read(text: impl AsRef<[u8]>) -> Vec<Record> {
    read_pgn(text.as_ref()).collect()
}

#[test]
fn untidy_games_are_read() {
    let games = read(UNTIDY);
    let summary = |game: &Record| (game.line, game.moves.join(" "), game.result, game.error.clone());
    let expected = [
        (2, "e4 e5 Nf3 Nc6 Bb5 a6 O-O", None),
        (8, "a1=Q+ Kg2", Some("0-1")),
        (12, "d4 d5 c4", None),
        (14, "c4", Some("*")),
    ];
    let expected = expected.map(|(line, moves, result)| (line, moves.to_owned(), result, None));
    assert_eq!(Vec::from_iter(games.iter().map(summary)), expected);
    let tags = ["event", "White", "Black"].map(|name| games[0].tag(name).unwrap());
    assert_eq!(tags, ["A \"quoted\" \\ ]", "Réti", "Gödel \"Kurt\""]);
    assert_eq!(games[1].final_fen.as_deref(), Some("k7/8/8/8/8/8/6K1/q7 b - - 1 41"));
}

#[test]
fn a_bad_game_names_its_line_and_spares_the_next() {
    let nested = |depth| format!("1. e4 {}{} *", "(".repeat(depth), ")".repeat(depth));
    assert_eq!(read(nested(MAX_NESTING))[0].error, None);
    for (bad, cause) in [
        ("1. e4 e5\n2. Ke3 Nc6 1-0", "line 3: cannot play 2. \"Ke3\": it is illegal for White"),
        ("1. e4 -- *", "line 2: cannot play 1... \"--\""),
        ("1. e4 { open\n", "line 2: a comment's { is never closed"),
        ("1. e4 (1. d4\n*", "line 2: a variation's ( is never closed"),
        ("1. e4 ) *", "line 2: a ) closes"),
        ("[Site \"open\n[Round \"1\"]\n1. e4 *", "line 2: a tag must be"),
        ("[FEN \"8/8 w\"]\n1. e4 *", "line 2: bad FEN tag"),
        ("[Variant \"Atomic\"] *", "line 2: the variant"),
        (&nested(MAX_NESTING + 1), "line 2: variations are nested beyond the limit of 100"),
        (&format!("[Site \"{}\"] *", "x".repeat(9000)), "line 2: a tag is longer"),
    ] {
        let games = read(format!("[Event \"bad\"]\n{bad}\n\n[Event \"good\"]\n1. d4 *"));
        assert!(games[0].error.as_ref().unwrap().starts_with(&format!("game 1, {cause}")), "{games:?}");
        assert_eq!((games.len(), games[1].moves.join(" "), &games[1].error), (2, "d4".into(), &None), "{bad}");
    }
}

#[test]
fn play_goes_on_past_a_draw_that_nobody_claimed() {
    let game = &read("Nf3 Nf6 Ng1 Ng8 ".repeat(30))[0];
    assert!(game.final_fen.as_ref().unwrap().ends_with(" w KQkq - 120 61"), "{game:?}");
}

#[test]
fn an_endless_source_is_read_a_game_at_a_time() {
    assert_eq!(read_pgn(std::io::Read::chain(&b"1. e4 *"[..], std::io::repeat(b')'))).next().unwrap().moves, ["e4"]);
}

#[test]
fn damaged_files_give_errors_or_games_that_replay() {
    let (chess, mut random, mut errors) = (Chess::default(), fastrand::Rng::with_seed(7), 0);
    for _ in 0..20_000 {
        let mut text = UNTIDY.to_vec();
        for _ in 0..random.usize(1..6) {
            let (at, from) = (random.usize(..=text.len()), random.usize(..UNTIDY.len() - 12));
            let end =
                text.len().min(at + if random.usize(..20) == 0 { usize::from(u16::MAX) } else { random.usize(..3) });
            let patch = if random.bool() { &[random.u8(..)] } else { &UNTIDY[from..from + random.usize(..12)] };
            text.splice(at..end, patch.iter().copied());
        }
        for game in read(&text) {
            errors += usize::from(game.error.is_some());
            assert!(game.error.iter().all(|error| !error.contains(char::is_control)), "{game:?}");
            if let Some(fen) = game.final_fen {
                let start = Position::read(game.start.strip_prefix("chess:").unwrap()).unwrap();
                let end =
                    game.moves.iter().fold(start, |at, name| chess.play(&at, chess.read_move(&at, name).unwrap()));
                assert_eq!(chess.write_position(&end), format!("chess:{fen}"));
            }
        }
    }
    assert!(errors > 5000, "{errors}");
}

#[test]
fn the_habits_of_editors_and_web_pages_are_read_or_named() {
    let mate = &read("1. f3 e5 2. g4?? Qh4#0-1")[0];
    assert_eq!((mate.moves.len(), mate.result, &mate.error), (4, Some("0-1"), &None));
    assert_eq!(read("1.\u{200b}e4\u{2009}c5 2.\u{2060}Nf3 *")[0].moves, ["e4", "c5", "Nf3"]);

    let stale = &read("[FEN \"6k1/8/8/8/8/8/8/4K2R w KQkq - 0 1\"] 1. O-O *")[0];
    assert_eq!((stale.moves.len(), plygrid_chess::warnings(stale).len()), (1, 1));
    assert!(plygrid_chess::warnings(mate).is_empty());

    for (text, cause) in [
        ("[FEN \"bbqnnrkr/8/8/8/8/8/8/BBQNNRKR w HFhf - 0 1\"][Variant \"Chess960\"] *", "the variant \"Chess960\""),
        ("1. e4 -- *", "null move"),
        ("1. e4 Z0 *", "null move"),
    ] {
        assert!(read(text)[0].error.as_ref().unwrap().contains(cause), "{text}");
    }
}
