//! Long wins in draughts, their proofs, and the check of compositions, through the binary.

use std::fs;

use serde_json::{Value, json};

use crate::common::*;

/// White must crown, and then hunt the men down.
const LONG_WIN: &str = "W:W21,26,46,47:B3,5";
const SHORT_WIN: &str = "W:W31,33,37:B19,26";
const PROOF: &str = include_str!("golden/draughts-1.proof");

/// The JSON of a command that builds endgame tables, which other tests must not find.
fn with_own_tables(arguments: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    parse(&plygrid(arguments).arg("--json").env("PLYGRID_TABLES", folder.path()).output().unwrap())
}

fn verify(text: &str) -> Value {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    serde_json::from_slice(&plygrid("verify --json").arg(file.path()).output().unwrap().stdout).unwrap()
}

#[test]
fn a_long_win_is_proved_on_one_thread_and_on_a_cluster() {
    for rest in ["--sequential --nodes 100M", "--workers 2 --nodes 100M", "--workers 2"] {
        let found = json(&format!("solve {LONG_WIN} --table-pieces 0 {rest}"));
        let (plies, line) = (found["plies"].as_u64().unwrap(), found["pv"].as_array().unwrap());
        assert!(found["result"] == "win" && found["selective"] == false && plies > 17, "{found}");
        let line = Vec::from_iter(line.iter().map(|played| played.as_str().unwrap()));
        assert!(line.len() % 2 == 1 && line.len() as u64 <= plies, "{found}");
        assert_eq!(json(&format!("moves {LONG_WIN} --moves {}", line.join(",")))["moves"], json!([]));
    }
}

#[test]
fn missing_tables_are_named_only_if_the_result_is_open() {
    let folder = tempfile::tempdir().unwrap();
    for (position, is_named) in [(SHORT_WIN, false), ("W:W46,47,48:B3,4", true)] {
        let mut solve = plygrid(&format!("solve {position} --time 50ms --sequential"));
        let said = String::from_utf8(solve.arg("--tables").arg(folder.path()).output().unwrap().stderr).unwrap();
        assert_eq!(said.contains("--pieces 5"), is_named, "{said}");
    }
}

#[test]
fn a_written_proof_is_valid() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("win.proof");
    let cases = [
        (format!("{LONG_WIN} --table-pieces 3 --nodes 100M"), "White wins"),
        (format!("{SHORT_WIN} --moves 33-29"), "White wins"),
        ("B:W47:B20".into(), "Black wins"),
        ("draughts/english:W:WK27,K23:BK4".into(), "White wins"),
    ];
    for (position, claim) in cases {
        with_own_tables(&format!("solve {position} --sequential --proof {}", path.display()));
        let checked = verify(&fs::read_to_string(&path).unwrap());
        assert!(checked["valid"] == true && checked["claim"] == claim, "{checked}");
    }
    refused(
        plygrid(&format!("solve W:WK1:BK50 --exact --depth 12 --proof {}", path.display())),
        1,
        "only a proved win or loss",
    );
}

#[test]
fn a_stored_proof_checks_and_no_false_one_does() {
    for text in [PROOF.into(), format!("\u{feff}{}", PROOF.replace('\n', "\r\n"))] {
        assert_eq!(verify(&text)["valid"], true);
    }
    let proof = |position: &str, moves: &str, strategy: &str| {
        format!("plygrid-draughts-proof 1\nposition {position}\nmoves {moves}\nwinner White\n{strategy}")
    };
    let false_ones = [
        (PROOF.replace("White", "Black"), "cannot play"),
        (PROOF.replace("proof 1", "proof 2"), "version 2"),
        (format!("{PROOF} 1-6"), "goes on after"),
        (proof(SHORT_WIN, "", "33-29"), "ends too soon"),
        (proof("W:W32:B22", "", "32-28"), "White has lost"),
        (proof("W:WK1:BK50", "1-7 50-44 7-1 44-50", "1-7"), "a draw rule applies"),
        (proof("W:WK1:BK50", "1-7 50-44 7-2 44-49 2-8 49-44 8-3 44-49 3-9 49-44", ""), "a draw rule applies"),
        (proof("nim:1", "", ""), "not one of draughts"),
    ];
    for (text, cause) in false_ones {
        let checked = verify(&text);
        assert!(checked["valid"] == false && checked["error"].as_str().unwrap().contains(cause), "{text}: {checked}");
    }
}

#[test]
fn a_check_finds_planted_duals_and_side_solutions_and_a_false_solution() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("problems.pdn");
    let problems = [
        (SHORT_WIN, "1. 33-29"),
        // The spare man can wait with either of two moves.
        ("W:W15,25,48:B5,14", "1. 48-43"),
        ("W:W32:B22", "1. 32-28"),
        (SHORT_WIN, ""),
        ("W:W36,37,46,47:B16", "1. 36-31 16-21 2. 31-26 21-27 3. 37-31"),
    ];
    fs::write(&path, problems.map(|(fen, line)| format!("[GameType \"20\"]\n[FEN \"{fen}\"]\n{line} *\n\n")).concat())
        .unwrap();
    let checked = with_own_tables(&format!("check {} --nodes 200k --table-pieces 2 --workers 2", path.display()));
    let [sound, cooked, false_one, unsolved, dual] = &checked["problems"].as_array().unwrap()[..] else {
        panic!("{checked}")
    };
    let moves = |trials: &Value| {
        let trials = trials.as_array().unwrap().iter().filter(|trial| trial["standing"] == "proved");
        Vec::from_iter(trials.map(|trial| format!("{} {}", trial["ply"], trial["move"].as_str().unwrap())))
    };
    assert!(sound["solution"] == "proved" && sound["weakest_move"].is_null() && sound["duals"] == json!([]), "{sound}");
    assert!(moves(&cooked["side_solutions"]).contains(&"1 48-42".into()), "{cooked}");
    assert!(false_one["solution"] == "refuted" && false_one["weakest_move"]["move"] == "32-28", "{false_one}");
    assert!(unsolved["solution"].is_null() && moves(&unsolved["side_solutions"]).contains(&"1 33-29".into()));
    assert!(moves(&dual["duals"]).contains(&"3 47-42".into()), "{dual}");

    let one = with_own_tables(&format!("check {SHORT_WIN} --solution 1.33-29 --nodes 200k --table-pieces 2"));
    assert_eq!(one["problems"][0]["solution"], "proved");
    refused(plygrid(&format!("check {SHORT_WIN} --solution 33-27")), 2, "cannot play move 1");
    refused(plygrid("check nim:3"), 2, "not one of draughts");
}

#[test]
fn a_problem_is_sound_only_if_every_other_move_is_refuted() {
    // 20-16 wins too, but that takes tables of five pieces to show.
    let arguments = "check draughts/english:W:W20,K27,32:BK15,K18 --solution 27-23 --nodes 20k --table-pieces 2";
    let problem = &with_own_tables(arguments)["problems"][0];
    let unsettled = problem["unsettled"].as_array().unwrap();
    assert!(problem["sound"] == false && unsettled.iter().any(|trial| trial["move"] == "20-16"), "{problem}");
    let text = String::from_utf8(plygrid(&arguments.replace("pieces 2", "pieces 0")).output().unwrap().stdout).unwrap();
    assert!(text.contains("Unsettled") && text.contains("20-16") && !text.contains("Sound"), "{text}");
}

#[test]
fn a_problem_whose_result_is_a_draw_is_checked_for_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("problems.pdn");
    let problem = |line| format!("[GameType \"21\"]\n[FEN \"B:WK12,K26:B10,K25\"]\n{line}\n\n");
    fs::write(&path, ["1. 10-14 1/2-1/2", "1. 10-15 1-1", "1. 10-14 *"].map(problem).concat()).unwrap();
    let checked = with_own_tables(&format!("check {}", path.display()));
    let [held, lost, not_won] = &checked["problems"].as_array().unwrap()[..] else { panic!("{checked}") };
    assert!(held["solution"] == "proved" && held["sound"] == true && held["unsettled"] == json!([]), "{held}");
    assert!(lost["solution"] == "refuted" && lost["side_solutions"][0]["move"] == "10-14", "{lost}");
    assert!(not_won["solution"] == "refuted" && not_won["aim"] == "win", "{not_won}");
}
