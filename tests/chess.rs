//! Chess through the binary: moves, mates, draws, play and replaying PGN.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::common::{json, parse, plygrid, refused};

const MATE_IN_TWO: &str = "chess:kbK5/pp6/1P6/8/8/8/8/R7 w";

fn from(arguments: &str, position: &str, moves: &str) -> Command {
    let mut command = plygrid(arguments);
    command.args([position, "--moves", moves, "--json"]);
    command
}

fn run(arguments: &str, position: &str, moves: &str) -> Value {
    parse(&from(arguments, position, moves).output().unwrap())
}

#[test]
fn positions_and_moves_are_read_as_people_write_them() {
    assert_eq!(json("perft chess:start --depth 4")["leaves"], 197_281);
    let after = run("moves", "\u{feff} Chess: start ", "1. e4 f5 2.d1h5+");
    assert_eq!(after["moves"], json!(["g6"]));
    assert_eq!(after["position"], "chess:rnbqkbnr/ppppp1pp/8/5p1Q/4P3/8/PPPP1PPP/RNB1KBNR b KQkq - 1 2");
    refused(from("moves", "chess:start", "1. e4 e5 2. Ke3"), 2, "move 3, \"Ke3\": it is illegal for White");
    refused(from("moves", "chess:8/8/8/8/8/8/8/K7 w", ""), 2, "Black has 0 kings");
    refused(from("moves", "chess:start + nim:1", ""), 2, "chess cannot be in a sum");
    refused(from("solve --misere", "chess:start", ""), 2, "not for chess");
    refused(from("solve --eval best", "chess:start", ""), 2, "unknown evaluation");
}

#[test]
fn mates_and_draws_are_proved_alone_and_on_a_cluster() {
    for solve in ["solve --sequential", "solve --workers 3 --eval placement"] {
        let mate = run(solve, MATE_IN_TWO, "");
        assert_eq!((&mate["result"], &mate["plies"], &mate["best_move"]), (&json!("win"), &json!(3), &json!("Ra6")));
        for (position, moves) in [
            ("chess:k7/2Q5/1K6/8/8/8/8/8 b", ""),
            ("chess:start", "Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8"),
            ("chess:k7/8/8/8/8/8/8/K6R w - - 97", ""),
            ("chess:k7/8/8/8/8/8/b7/K2B4 w", ""),
            ("chess:k7/1Q6/8/8/8/8/8/K7 b", ""),
        ] {
            assert_eq!(run(solve, position, moves)["result"], "draw", "{position}");
        }
    }
    assert_eq!(run("solve --sequential", "chess:k7/8/1K6/8/8/8/8/7R w - - 99", "")["result"], "win");
}

#[test]
fn the_solver_mates_in_play() {
    let typed = tempfile::NamedTempFile::new().unwrap();
    fs::write(&typed, "Kxb7\nbxa6\n").unwrap();
    let played = parse(&from("play --second", MATE_IN_TWO, "").stdin(typed.reopen().unwrap()).output().unwrap());
    assert_eq!(played, json!({ "moves": ["Ra6", "bxa6", "b7#"], "result": "loss" }));
}

#[test]
fn kasparov_against_carlsen_replays() {
    let game = &json("replay tests/data/kasparov-carlsen.pgn")["games"][0];
    assert_eq!((&game["plies"], &game["error"], &game["result"]), (&json!(41), &Value::Null, &json!("1-0")));
    assert_eq!(game["final_fen"], "rr4k1/1P2ppbp/3p2p1/8/1P2P1n1/4B1P1/5PBP/2R2RK1 b - - 0 21");
}

#[test]
fn every_game_is_listed_after_a_bad_one() {
    let folder = tempfile::tempdir().unwrap();
    let replay = |name: &str, bytes: &[u8]| {
        fs::write(folder.path().join(name), bytes).unwrap();
        let mut command = plygrid("replay --json");
        command.arg(folder.path().join(name));
        command
    };
    let text = "\u{feff}1. e4 *\n1. e4 e4 *\n1. d4 d5 *";
    for bytes in [text.into(), Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes))] {
        let output = replay("three.pgn", &bytes).output().unwrap();
        let games = serde_json::from_slice::<Value>(&output.stdout).unwrap()["games"].take();
        assert_eq!(output.status.code(), Some(2));
        assert_eq!([0, 1, 2].map(|game| games[game]["plies"].clone()), [1, 1, 2]);
        assert_eq!(games[1]["error"], "game 2, line 2: cannot play 1... \"e4\": it is illegal for Black");
    }
    refused(replay("empty.pgn", b"{only a comment}"), 2, "holds no game");
    refused(plygrid("replay no-such.pgn"), 2, "cannot read no-such.pgn");
}
