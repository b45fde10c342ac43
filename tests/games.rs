//! Combinatorial games through the binary: solving, batches, tables, proofs and play.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::common::{Cluster, json, parse, plygrid, refused};

/// The binary with a position, which may hold spaces, after the arguments.
fn with(arguments: &str, position: &str) -> Command {
    let mut command = plygrid(arguments);
    command.arg(position).arg("--json");
    command
}

fn solve(arguments: &str, position: &str) -> Value {
    parse(&with(&format!("solve {arguments}"), position).output().unwrap())
}

#[test]
fn published_outcomes_hold_alone_and_on_four_workers() {
    let known = [
        ("domineering:5x5", "P"),
        ("domineering:7x7", "N"),
        ("domineering:2x13", "P"),
        ("clobber:3x6", "P"),
        ("clobber:1x15", "R"),
        ("nogo:3x4", "P"),
        ("toads:XXX...OO", "L"),
        ("amazons:.X.|O#. + octal/0.77:2 + cram:...|..#", "L"),
    ];
    for (position, outcome) in known {
        assert_eq!(solve("--sequential", position)["outcome"], outcome, "{position}");
        assert_eq!(solve("--workers 4", position)["outcome"], outcome, "{position}");
    }
    assert_eq!(solve("--workers 2", "cram:4x7")["nim_value"], 3);
}

#[test]
fn turns_misere_play_scores_and_winning_moves_are_reported() {
    let all = solve("--all-moves", "nim:3,4,5");
    assert_eq!((&all["nim_value"], &all["winning_moves"]["left"]), (&json!(2), &json!([all["best_move"]])));
    assert_eq!(solve("--all-moves --first left", "hex:3x3")["winning_moves"]["left"].as_array().unwrap().len(), 5);
    assert_eq!(
        (&solve("", "nim:1,1")["outcome"], &solve("--misere", "nim:1,1")["outcome"]),
        (&json!("P"), &json!("N"))
    );
    let right = solve("--first right", "domineering:2x5");
    assert_eq!((&right["result"], &right["outcome"], &right["first"]), (&json!("loss"), &Value::Null, &json!("right")));
    assert_eq!(solve("--moves a1-a2", "domineering:2x2")["first"], "right");
    let flume = solve("", "flume:3x3");
    assert_eq!((&flume["result"], &flume["score"]), (&json!("win"), &json!(7)));
    assert_eq!(solve("", "pushpush/impartial:D..|.G.|...")["result"], "draw");
    assert_eq!(solve("--misere", "nim:100,200,300")["outcome"], "N");
    assert_eq!(solve("--sequential --time 10ms", "clobber:6x6")["result"], "unknown");
    let cut_short = solve("--nodes 5k", "clobber:6x6");
    assert_eq!(
        (&cut_short["result"], &cut_short["outcome"], &cut_short["score"]),
        (&json!("unknown"), &Value::Null, &Value::Null)
    );
}

#[test]
fn every_listed_example_runs() {
    let games = json("games")["games"].as_array().unwrap().clone();
    assert!(games.len() > 30);
    for game in games {
        assert_ne!(solve("--sequential", game["example"].as_str().unwrap())["result"], "unknown", "{game}");
    }
}

#[test]
fn boards_of_256_cells_work_and_what_has_no_meaning_is_refused() {
    for position in ["domineering:1x64", "domineering:1x128", "domineering:1x256", "domineering:2x100"] {
        assert_eq!(solve("", position)["outcome"], "R");
    }
    assert_eq!(solve("", &format!("clobber:{}XO", "........|".repeat(15) + "......"))["outcome"], "N");
    for (position, cause) in [
        ("domineering:16x17", "column 13: the board has 272 cells; the limit is 256; an example is domineering:"),
        ("hex:12x11", "column 5: the board has 132 cells; the limit is 128; an example is hex:"),
        ("nim:1 + clobber:XO|X?", "column 21: a cell is one of"),
        ("nim:1 + draughts:start", "draughts cannot be in a sum"),
        ("draughts:start + nim:1", "draughts cannot be in a sum"),
        ("whex:3x3 + nim:1", "whex cannot be in a sum"),
        ("nim:1 + pushpush/roles:D.G", "not a short game"),
        ("nim:1 + flume:5x5", "at most 16 free cells"),
        ("nim:1 + ", "a position is missing"),
        ("dominoes:2x2", "`plygrid games` lists them"),
    ] {
        refused(with("solve", position), 2, cause);
    }
    refused(with("solve --misere", "flume:3x3"), 2, "no misère form");
    refused(with("solve --misere", "draughts:start"), 2, "not for draughts");
    refused(with("solve --proof p", "chess:start"), 2, "not for chess");
}

#[test]
fn batches_and_tables_run_on_a_cluster() {
    let cluster = Cluster::with_workers(2);
    let file = cluster.path("batch.txt");
    std::fs::write(&file, "\u{feff}# boards\r\n\r\nDOMINEERING:.#|.. # a corner\r\nnim:1,2,3\tP\r\nclobber:1x5\r\n")
        .unwrap();
    let results = cluster.json(&format!("solve --batch {}", file.display()))["results"].clone();
    let rows = results.as_array().unwrap().iter().map(|row| json!([row["line"], row["outcome"]]));
    assert_eq!(Value::from_iter(rows), json!([[3, "N"], [4, "P"], [5, "R"]]));

    let table = plygrid("table domineering --rows 2..3 --cols 2..5 --workers 3").output().unwrap().stdout;
    let table = String::from_utf8(table).unwrap();
    assert_eq!(Vec::from_iter(table.lines().map(|line| line.replace(' ', ""))), ["rows\\cols2345", "2NNRL", "3NNRR"]);

    std::fs::write(&file, "nim:1\nnim:x\n").unwrap();
    refused(plygrid(&format!("solve --batch {}", file.display())), 2, "line 2: bad position at column 5");
    refused(plygrid("table domineering --rows 16..17 --cols 16"), 2, "domineering:17x16: ");
}

fn verify(path: &Path) -> (Option<i32>, Value) {
    let output = plygrid("verify --json").arg(path).output().unwrap();
    (output.status.code(), serde_json::from_slice(&output.stdout).unwrap())
}

#[test]
fn proofs_verify_and_altered_ones_do_not() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("proof");
    for (position, claim) in [("domineering:6x6", "N"), ("clobber:XOX|OXX + domineering:...|..#|... + nim:0", "R")] {
        solve(&format!("--plain-proof --proof {}", path.display()), position);
        let (status, verdict) = verify(&path);
        assert_eq!(
            (status, &verdict["valid"], &verdict["position"], &verdict["claim"]),
            (Some(0), &json!(true), &json!(position), &json!(claim))
        );

        let text = std::fs::read_to_string(&path).unwrap();
        let start = text.match_indices('\n').nth(1).unwrap().0 + 1;
        let with_digit = |place: usize, digit: char| format!("{}{digit}{}", &text[..place], &text[place + 1..]);
        let changed = |place: usize| with_digit(place, if text.as_bytes()[place] == b'0' { '1' } else { '0' });
        let altered = [
            changed(start),
            changed(start + 1),
            format!("{}{}", &text[..start + 2], &text[start + 12..]),
            text.trim_end()[..text.len() - 2].to_owned(),
            text.replacen("\"player\":\"right\"", "\"player\":\"left\"", 1),
            text.replacen("\"misere\":false", "\"misere\":true", 1),
        ];
        for (number, altered) in altered.iter().enumerate() {
            std::fs::write(&path, altered).unwrap();
            let (status, verdict) = verify(&path);
            assert_eq!((status, &verdict["valid"]), (Some(1), &json!(false)), "{position}, alteration {number}");
            assert!(verdict["error"].as_str().unwrap().contains("strategy"), "{verdict}");
        }
        std::fs::write(&path, format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
        assert_eq!(verify(&path).0, Some(0));
    }
    std::fs::write(&path, "plygrid-proof 5\n").unwrap();
    refused(with("verify", path.to_str().unwrap()), 2, "version \"5\"");
    std::fs::remove_file(&path).unwrap();
    refused(
        with(&format!("solve --plain-proof --proof {} --proof-limit 100", path.display()), "domineering:5x5"),
        1,
        "more than 100 positions",
    );
    assert!(!path.exists());
}

#[test]
fn proofs_argue_from_game_theory_where_they_can() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("proof");
    for (position, version, claim) in [
        ("domineering:7x7", 3, "N"),
        ("hex:5x5", 4, "N"),
        ("snort:6x6", 3, "P"),
        ("nogo:2x3", 3, "P"),
        ("kayles:30", 3, "N"),
    ] {
        solve(&format!("--proof {}", path.display()), position);
        assert!(std::fs::read_to_string(&path).unwrap().starts_with(&format!("plygrid-proof {version}\n")));
        let (status, verdict) = verify(&path);
        assert_eq!((status, &verdict["claim"]), (Some(0), &json!(claim)), "{position}");
    }
    refused(
        with(&format!("solve --proof {} --proof-limit 10", path.display()), "hex:5x5"),
        1,
        "more than 10 positions",
    );
}

fn table(arguments: &str) -> String {
    let output = plygrid(&format!("table {arguments}")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_family_is_tabulated_in_every_format() {
    assert_eq!(table("nodekayles:3x{n} --for n=1..8 --format csv"), "n,1,2,3,4,5,6,7,8\n,2,1,1,0,3,3,2,2\n");
    assert_eq!(table("nodekayles:petersen({n},2) --cols 5..8 --format csv"), "n,5,6,7,8\n,1,0,1,0\n");
    assert_eq!(table("kayles --for n=0..2 --show outcome --format csv"), "n,0,1,2\n,P,N,N\n");
    assert_eq!(table("y --rows 1..2 --format markdown"), "| rows | 1 | 2 |\n| ---: | ---: | ---: |\n|  | N | N |\n");

    let toads = "toads:X{a}.{b}O{a} --for a=1..2 --for b=1..2 --show value";
    assert_eq!(table(&format!("{toads} --format csv")), "a\\b,1,2\n1,*,0\n2,*,*\n");
    assert_eq!(json(&format!("table {toads}"))["cells"][1]["parameters"], json!({ "a": 1, "b": 2 }));
    let latex = table("domineering --rows 2 --cols 2..3 --show value --format latex");
    assert!(latex.contains(r"2 & ${\pm}1$ & $\{2|{-}1/2\}$ \\"), "{latex}");
    assert!(table("domineering:2x{n} --for n=3 --show value --format markdown").contains(r"`{2\|-1/2}`"));

    refused(plygrid("table toads --rows 1..2 --cols 1..2"), 2, "give a position with parameters");
    refused(plygrid("table kayles:{n}"), 2, "--for n=");
    refused(plygrid("table kayles:{n} --for n=1..3 --for m=2"), 2, "one range for each parameter");
    refused(plygrid("table col --rows 1 --cols 2 --show nim"), 2, "for impartial games");
}

#[test]
fn a_graph_is_read_from_the_file_that_a_position_names() {
    let folder = tempfile::tempdir().unwrap();
    let (path, name) = (folder.path().join("edges.csv"), folder.path().join("edges.csv").display().to_string());
    let utf16 = Vec::from_iter("\u{feff}from;to\r\n0;1\r\n1;2\r\n2;3\r\n".encode_utf16().flat_map(u16::to_le_bytes));
    std::fs::write(&path, utf16).unwrap();
    assert_eq!(json(&format!("value snort:{name}"))["value"], "+-{2|1}");
    assert_eq!(json(&format!("compare snort:@{name} snort:P4"))["relation"], "equal");
    assert_eq!(solve("", &format!("nim:1 + col:@{name};X=0"))["position"], "nim:1 + col:0-1,1-2,2-3;X=0");

    std::fs::write(&path, "0 1\n1 2 3\n").unwrap();
    refused(plygrid(&format!("solve col:{name}")), 2, "edges.csv, line 2: an edge has two ends");
    refused(plygrid("solve col:missing.txt"), 2, "cannot read missing.txt");
}

fn play(arguments: &str, typed: &str) -> (Value, String) {
    let mut command = plygrid(&format!("play --json {arguments}"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(typed.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    (parse(&output), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn a_person_can_play_any_game() {
    let (game, said) = play("domineering:2x3", "z9\nhint\nA1-A2\n");
    assert!(said.contains("not among left's 3 moves") && said.contains("Try b1-b2"), "{said}");
    assert_eq!(game["result"], "loss");
    assert_eq!(play("domineering:2x3", "b1-b2\r\n").0["result"], "win");
    assert_eq!(play("domineering:2x3 --second", "").0, json!({ "moves": ["b1-b2"], "result": "loss" }));
    let (game, said) = play("draughts:start --time 20ms", "32-28\nundo\n33-29\nquit\n");
    assert!(game["moves"][0] == "33-29" && game["result"] == "unknown" && said.contains("The solver plays"), "{said}");
}

#[test]
fn a_game_of_draughts_at_a_level_is_saved() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("games.pdn").display().to_string();
    let (_, said) = play(&format!("start --depth 2 --pdn {path}"), "32-28\nquit\n");
    assert!(said.contains("at depth 2"), "{said}");
    assert_eq!(
        play(&format!("W:W31,33,37:B19,26 --nodes 5k --pdn {path}"), "33-29\n29x20\n37x28\n").0["result"],
        "win"
    );
    let games = json(&format!("replay {path}"))["games"].clone();
    assert_eq!(json!([games[0]["plies"], games[0]["result"], games[1]["result"]]), json!([2, null, "2-0"]));
    refused(plygrid(&format!("play nim:3 --pdn {path}")), 2, "--pdn is for draughts");
    refused(plygrid("play nim:3 --depth 2"), 2, "--depth is for draughts and chess");
}

#[test]
fn a_person_can_play_against_a_proof() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("proof").display().to_string();
    for (options, position) in
        [("", "domineering:5x5"), ("--plain-proof", "nim:1,2,3"), ("", "hex:3x3"), ("--misere", "nim:2,2")]
    {
        solve(&format!("{options} --proof {path}"), position);
        // Each round of the cells holds a legal move.
        let cells = Vec::from_iter((1..=5).flat_map(|row| ('a'..='e').map(move |column| (column, row))));
        let moves = cells.iter().map(|(column, row)| format!("{column}{row}\n{column}{row}-{column}{}\n", row + 1));
        let heaps = json(&format!("moves {position}"))["moves"].as_array().unwrap().clone();
        let round = String::from_iter(moves.chain(heaps.iter().map(|name| format!("{}\n", name.as_str().unwrap()))));
        let (game, said) = play(&format!("--proof {path}"), &round.repeat(8));
        assert!(game["result"] == "loss" && said.contains("The proof plays"), "{position}: {said}");
    }
    refused(plygrid(&format!("play --proof {path} --second")), 2, "no strategy for that order of play");
    refused(plygrid(&format!("play nim:3 --proof {path}")), 2, "is about another position");
    std::fs::write(&path, std::fs::read_to_string(&path).unwrap().replace("nim:2,2", "nim:2,3")).unwrap();
    refused(plygrid(&format!("play --proof {path}")), 1, "did not pass its check");

    let (game, said) = play(&format!("--proof {}/tests/golden/draughts-1.proof", env!("CARGO_MANIFEST_DIR")), "");
    assert!(
        said.contains("You play Black") && said.contains("The proof plays") && game["moves"][0].is_string(),
        "{said}"
    );
}

#[test]
fn the_lab_measures_a_solve() {
    let folder = tempfile::tempdir().unwrap();
    let sweep = format!(
        "lab speedup --from clobber:3x6 --random 3 --workers 2,4 --latency 10us --out {}",
        folder.path().display()
    );
    let summary = json(&sweep);
    assert!(
        summary["runs"].as_array().unwrap().iter().any(|run| run["workers"] == 4 && run["tasks"].as_u64() > Some(3))
    );
    assert!(std::fs::read_to_string(folder.path().join("report.html")).unwrap().contains("full depth"));
    refused(plygrid("lab tree --from clobber:3x6 --random 1"), 2, "solved to its end");
}

#[test]
fn misere_heaps_of_any_size_are_solved_by_their_quotient() {
    let solve = |heaps: &str, moves: &str| solve(&format!("--misere --sequential --moves={moves}"), heaps);
    // Kayles has period 12, and 0.123 has period 5.
    for (game, period) in [("kayles", 12), ("octal/0.123", 5)] {
        for (heap, other) in [(100, 0), (101, 4), (103, 9), (105, 105)] {
            let large = format!("{game}:{},{other}", heap + period * 1_000_000_000_000_000u64);
            let found = solve(&large, "");
            assert_eq!(found["outcome"], solve(&format!("{game}:{heap},{other}"), "")["outcome"], "{large}");
            assert_eq!(found["best_move"].is_null(), found["outcome"] == "P");
            if let Some(winning) = found["best_move"].as_str() {
                let after = solve(&large, winning);
                assert_eq!((&after["first"], &after["result"]), (&"right".into(), &"loss".into()), "{large}");
            }
        }
    }
    refused(with("solve --misere --moves==99997", "kayles:100000"), 2, "not a legal move");
    refused(with("solve --misere", "octal/0.07:100000"), 2, "need a complete misère quotient");
    refused(with("solve --misere --all-moves", "kayles:100000"), 2, "too many moves");
    refused(with("moves --misere", "kayles:100000"), 2, "too many moves to list");
}
