//! Faults that users met in other draughts programs, each with its right result here.

use std::fs;

use serde_json::{Value, json};

use crate::common::*;

/// The first game of a text as `replay` lists it, and as it writes it.
fn replay(text: &str) -> (Value, String) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.pdn"), text).unwrap();
    let output = plygrid("replay in.pdn --json --out out.pdn").current_dir(&folder).output().unwrap();
    let game = serde_json::from_slice::<Value>(&output.stdout).unwrap()["games"][0].take();
    assert_eq!(output.status.code(), Some(if game["error"].is_null() { 0 } else { 2 }));
    (game, fs::read_to_string(folder.path().join("out.pdn")).unwrap())
}

fn after(position: &str, moves: &str) -> std::process::Command {
    let mut command = plygrid(&format!("solve {position} --depth 0 --exact --eval structure --sequential --json"));
    command.args(["--moves", moves]);
    command
}

/// <https://github.com/RoepStoep/lidraughts/issues/16>
#[test]
fn a_capture_that_shares_its_ends_is_exported_with_its_route() {
    for (taken, route, end) in [("17x18x43", "23x12x21x49", "B:WK49:B11"), ("11x18x43", "23x7x16x49", "B:WK49:B17")] {
        let (_, written) = replay(&format!("[FEN \"W:WK23:B11,17,18,43\"] 23x49x{taken} *"));
        assert!(written.ends_with(&format!("\n1. {route} *\n\n")), "{written}");
        assert_eq!(replay(&written).0["final_fen"], end);
    }
}

/// <https://github.com/miskibin/py-draughts/issues/29>
#[test]
fn an_ambiguous_short_capture_is_refused_with_both_routes() {
    let position = "W:WK49:B18,23,30,38";
    let (game, _) = replay(&format!("[FEN \"{position}\"] 49x35 *"));
    for (route, end) in [("49x32x19x35", "B:WK35:B18"), ("49x27x13x35", "B:WK35:B23")] {
        refused(after(position, "49x35"), 2, route);
        assert!(game["error"].as_str().unwrap().contains(route) && game["plies"] == 0, "{game}");
        assert_eq!(parse(&after(position, route).output().unwrap())["position"], end);
    }
}

/// <https://github.com/miskibin/py-draughts/issues/27>
#[test]
fn a_move_cannot_be_played_twice() {
    refused(after("start", "32-28 32-28"), 2, "cannot play move 2");
    let (game, _) = replay("32-28 32-28 *");
    let expected = parse(&after("B:W28,31,33-50:B1-20", "").output().unwrap());
    assert!(game["error"].is_string() && game["final_fen"] == expected["position"], "{game}");
}

/// <https://github.com/AttackingOrDefending/pydraughts/pull/19>
#[test]
fn moving_a_man_restarts_the_count_of_king_moves() {
    const MOVES: &str = "48-31 3-17 31-48 17-26 48-25 26-12 25-30 12-45 30-19 45-29 19-5 29-38 5-46 38-47 46-23 47-20 \
        23-34 20-3 34-39 3-14 39-34 14-46 34-40 46-14 36-31 14-28 40-1 28-39 1-29 39-11 29-42 11-7 42-24 7-34 24-13 \
        34-23 13-9 23-12 9-22 12-23 22-4 23-1 4-13 1-29 13-35 29-47 35-8 47-29 8-21 29-24";
    let found = parse(&after("W:W36,K48:BK3,15", MOVES).output().unwrap());
    assert_eq!((&found["position"], &found["result"]), (&json!("W:WK21,31:B15,K24"), &json!("unknown")));

    // 25 plies of the count have passed, so it runs out after exactly 25 more.
    let further = "21-16 24-29 16-21 29-34 21-16 34-40 16-21 40-45 21-16 45-50 16-49 50-6 49-35 6-1 35-49 1-7 49-35 \
        7-12 35-49 12-3 49-35 3-14 35-49 14-5";
    let result = |last| {
        parse(&after("W:W36,K48:BK3,15", &format!("{MOVES} {further} {last}")).output().unwrap())["result"].take()
    };
    assert_eq!(["", "49-35"].map(result), ["unknown", "draw"]);
}

/// <https://github.com/aclap-dev/joclyboard/issues/11>
#[test]
fn import_and_export_keep_the_standard_tags() {
    let tags = "[Event \"Club\"]\n[GameType \"20\"]\n[TimeControl \"300+2\"]\n[FEN \"B:W32:B19\"]\n";
    let (game, written) = replay(&format!("{} 1... 19-23 2. 32-27 *", tags.replace('\n', " ")));
    assert_eq!((&game["plies"], &game["final_fen"]), (&json!(2), &json!("B:W27:B23")));
    assert_eq!(written, format!("{tags}\n1... 19-23 2. 32-27 *\n\n"));
}
