//! Move generation, notation, keys and material.

use std::collections::HashMap;

use plygrid_chess::{Chess, Material, Position, without_clocks};
use plygrid_game::{Evaluation, Game, MoveStyle, Notation, perft};

/// The Chess Programming Wiki's positions: the start, Kiwipete, and numbers 3 to 6.
const PERFT: [(&str, [u64; 4]); 6] = [
    ("start", [20, 400, 8902, 197_281]),
    ("r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -", [48, 2039, 97_862, 4_085_603]),
    ("8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1", [14, 191, 2812, 43_238]),
    ("r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1", [6, 264, 9467, 422_333]),
    ("rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8", [44, 1486, 62_379, 2_103_487]),
    ("r4rk1/1pp1qppp/p1np1n2/2b1p1B1/2B1P1b1/P1NP1N2/1PP1QPPP/R4RK1 w - - 0 10", [46, 2079, 89_890, 3_894_594]),
];

#[test]
fn perft_matches_the_published_counts() {
    for (fen, counts) in PERFT {
        let position = Position::read(fen).unwrap();
        assert_eq!([1, 2, 3, 4].map(|depth| perft(&Chess::default(), &position, depth)), counts, "{fen}");
    }
}

#[test]
fn random_games_keep_text_keys_material_and_distances_true() {
    let (chess, mut random) = (Chess::default(), fastrand::Rng::with_seed(1));
    let (mut by_key, mut by_text) = (HashMap::new(), HashMap::new());
    for (fen, _) in PERFT.iter().cycle().take(36) {
        let mut history = vec![Position::read(fen).unwrap()];
        while let Some(position) = history.last().filter(|_| history.len() < 200) {
            let (text, key) = (chess.write_position(position), chess.key(position));
            let again = Position::read(text.strip_prefix("chess:").unwrap()).unwrap();
            assert_eq!((chess.write_position(&again), chess.moves(&again)), (text.clone(), chess.moves(position)));
            let bare = without_clocks(&text).to_owned();
            assert_eq!(*by_key.entry(key).or_insert(bare.clone()), bare);
            assert_eq!(*by_text.entry(bare).or_insert(chess.key(&again)), key, "{text}");
            for legal in chess.moves(position) {
                for style in [MoveStyle::Standard, MoveStyle::Hub] {
                    assert_eq!(chess.read_move(position, &chess.write_move(position, legal, style)), Ok(legal));
                }
                let tally = Material.tally(position) + Material.gain(position, legal);
                assert_eq!(-Material.tally(&chess.play(position, legal)), tally, "{text} {legal}");
            }
            let reversible = history.iter().rev().enumerate().skip(1).take(chess.reversible_plies(position));
            for (plies, earlier) in reversible {
                let has_castled = chess.write_position(earlier).split(' ').nth(2) != text.split(' ').nth(2);
                assert!(has_castled || chess.plies_between(earlier, position) <= plies, "{text}");
            }
            let Some(played) = random.choice(chess.moves(position)) else { break };
            history.push(chess.play(position, played));
        }
    }
}

#[test]
fn the_key_of_the_start_never_changes() {
    let key = Chess::default().key(&Position::default());
    assert_eq!((key.high, key.low), (11_256_381_767_760_488_441, 14_027_194_380_435_489_086));
}

#[test]
fn moves_may_be_sloppy_but_not_illegal_or_ambiguous() {
    let (chess, position) = (Chess::default(), Position::read("4k3/1P6/8/3pP3/8/1N3N2/8/R3K2R w KQ d6").unwrap());
    let read =
        |text| chess.read_move(&position, text).map(|legal| chess.write_move(&position, legal, MoveStyle::Standard));
    for (name, spellings) in [
        ("O-O", "0-0 o-o OO e1g1 O-O+ O–O"),
        ("O-O-O", "0-0-0!? e1c1"),
        ("b8=Q+", "b8Q b8=Q b7b8q b8=Q# b8=♕"),
        ("exd6", "ed6 exd6ep exd6e.p. e5xd6"),
        ("Nbd4", "Nb3-d4 Nbxd4 ♘bd4 nbd4 b3d4"),
    ] {
        spellings.split(' ').for_each(|text| assert_eq!(read(text).as_deref(), Ok(name), "{text}"));
    }
    for (text, cause) in
        [("Nd4", "Nbd4 or Nfd4"), ("b8", "b8=Q+"), ("d6", "illegal"), ("Kg1", "illegal"), ("Z0", "not a")]
    {
        assert!(read(text).unwrap_err().contains(cause), "{text}");
    }
}

#[test]
fn an_impossible_fen_is_refused_with_its_cause() {
    for (fen, cause) in [
        ("", "missing"),
        ("k7/8/K7 w", "has 3"),
        ("k7/8/8/8/8/8/8/K8 w", "rank 1 has 9 squares"),
        ("k7/8/8/8/8/8/x7/K7 w", "rank 2 has 'x'"),
        ("k6P/8/8/8/8/8/8/K7 w", "rank 8 has a pawn"),
        ("8/8/8/8/8/8/8/K7 w", "Black has 0 kings"),
        ("k7/8/8/8/8/P7/PPPPPPPP/K7 w", "9 pawns"),
        ("kK6/8/8/8/8/8/8/8 w", "next to each other"),
        ("k6R/8/8/8/8/8/8/K7 w", "in check"),
        ("k7/8/8/8/8/8/8/K7", "side to move"),
        ("k7/8/8/8/8/8/8/3K3R w K", "castling"),
        ("k7/8/8/8/8/8/8/K7 w - e6", "en passant"),
        ("k7/8/8/8/8/8/8/K7 w - - -1", "halfmove clock"),
        ("k7/8/8/8/8/8/8/K7 w - - 0 1 e4", "\"e4\" follows"),
    ] {
        let error = Position::read(fen).unwrap_err();
        assert!(error.contains(cause), "{fen}: {error}");
    }
}
