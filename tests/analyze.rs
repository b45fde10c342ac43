//! `analyze`, `solve --lines` and PDN files, through the binary.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::common::*;

const EXACT: &str = "--exact --eval structure";

fn club() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("club.pdn"), include_str!("data/club.pdn")).unwrap();
    folder
}

fn within(folder: impl AsRef<Path>, arguments: &str) -> Command {
    let mut command = plygrid(arguments);
    command.current_dir(folder);
    command
}

/// The JSON of a command that met a bad game.
fn despite_a_bad_game(mut command: Command) -> Value {
    let output = command.arg("--json").output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(2) && said.contains("error: club.pdn: game 2, line 10"), "{said}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn each_of_the_best_lines_has_its_minimax_value() {
    let cluster = Cluster::with_workers(1);
    for (position, depth) in [(MIDDLE, 4), ("W:W31,33,37:B19,26", 5), ("draughts/english:start", 1)] {
        let search = |depth| format!("solve {position} --depth {depth} {EXACT}");
        let value = |played: &Value| {
            let after = json(&format!("{} --sequential --moves {}", search(depth - 1), played.as_str().unwrap()));
            let score = after["score"].as_i64().unwrap();
            if after["plies"].is_null() { -score } else { score.signum() - score }
        };
        let mut values =
            Vec::from_iter(json(&format!("moves {position}"))["moves"].as_array().unwrap().iter().map(value));
        values.sort_by_key(|value| -value);
        let (best, three) = (json(&format!("{} --sequential", search(depth))), format!("{} --lines 3", search(depth)));
        for found in
            [json(&format!("{three} --sequential")), json(&format!("{three} --workers 2")), cluster.json(&three)]
        {
            let lines = found["lines"].as_array().unwrap();
            assert_eq!(Vec::from_iter(lines.iter().map(|line| line["score"].clone())), values[..3], "{found}");
            assert!(lines[2]["score"] == value(&lines[2]["pv"][0]) && lines[0]["move"] == found["best_move"]);
            ["score", "result", "plies", "depth", "position"]
                .into_iter()
                .for_each(|field| assert_eq!(found[field], best[field]));
        }
    }
    for limit in ["--depth 1", "--nodes 20k", "--time 50ms"] {
        let found = json(&format!("solve start --lines 20 --workers 1 {limit}"));
        assert!(found["lines"].as_array().unwrap().len() == 9 && found["state"] == "done", "{found}");
    }
    assert_eq!(json("solve B:W39:B --lines 2 --sequential")["lines"], json!([]));
    refused(plygrid("solve nim:3 --lines 2"), 2, "--lines is for draughts and chess");
}

#[test]
fn lines_with_no_limit_end_with_the_proved_move_first() {
    for target in ["--sequential", "--workers 2"] {
        let found = json(&format!("solve W:W31,33,37:B19,26 --lines 3 {target}"));
        assert_eq!(json!([found["best_move"], found["result"], found["plies"]]), json!(["33-29", "win", 3]));
        assert_eq!((&found["lines"][0]["move"], found["lines"].as_array().unwrap().len()), (&json!("33-29"), 3));
    }
}

#[test]
fn all_moves_are_those_that_attain_the_score() {
    let search = "solve start --depth 2 --exact --eval material";
    assert_eq!(json(&format!("{search} --all-moves"))["best_moves"].as_array().unwrap().len(), 9);
    assert_eq!(json("solve W:W31,33,37:B19,26 --all-moves --exact --depth 3")["best_moves"], json!(["33-29"]));
}

#[test]
fn an_encoding_can_be_named() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("dos.pdn"), b"[White \"\x88\xa2\"] 1. 32-28 *").unwrap();
    let replayed = parse(&within(&folder, "replay dos.pdn --encoding cp866 --json").output().unwrap());
    assert_eq!(replayed["games"][0]["tags"]["White"], "Ив");
    refused(within(&folder, "replay dos.pdn --encoding morse"), 2, "the name of an encoding");
}

#[test]
fn an_analysis_has_the_searchs_scores_wherever_it_runs() {
    let (folder, cluster) = (club(), Cluster::with_workers(1));
    let analyze =
        |target: &str| despite_a_bad_game(within(&folder, &format!("analyze club.pdn --depth 4 {EXACT} {target}")));
    let report = analyze("--sequential");
    assert!(analyze("--workers 2") == report && analyze(&format!("--cluster {}", cluster.url)) == report);
    let selective =
        |target| despite_a_bad_game(within(&folder, &format!("analyze club.pdn --nodes 5k --out s.json {target}")));
    assert_eq!(selective("--sequential"), selective("--workers 2"));
    let read = |format| fs::read_to_string(folder.path().join(format!("club.analysis.{format}"))).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&read("json")).unwrap(), report);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 5, "the journal is removed");

    for ply in report["games"][0]["moves"].as_array().unwrap() {
        let score = sequential_score(&format!("{} --depth 4 {EXACT}", ply["fen"].as_str().unwrap())).as_i64().unwrap();
        assert_eq!(ply["best"]["score"], if ply["side"] == "white" { score } else { -score }, "{ply}");
    }
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden/analysis-1.json");
    let stored: Value = serde_json::from_slice(&fs::read(golden).unwrap()).unwrap();
    assert_same_fields(&report, &stored);
    assert_eq!(report["games"][3]["start"], json!({ "score": 29997, "depth": 4, "proved": true }));

    let pdn = read("pdn").replace('\n', " ");
    for kept in [
        "[White \"A \\\"quoted\\\" name\"]",
        "{</p><img src=x> & more} {[%eval ",
        "37-32! ",
        "(2. 33-29 {[%eval ",
        "{19-28}",
        "(1. 33-29 ",
    ] {
        assert!(pdn.contains(kept), "{kept}: {pdn}");
    }
    // The combination that this move allows is deeper than the search.
    assert!(pdn.contains("2. 37-32! $4 {[%eval -1.00,4] Blunder. "), "{pdn}");
    let again = parse(&within(&folder, "replay club.analysis.pdn --json").output().unwrap());
    for (written, original) in again["games"].as_array().unwrap().iter().zip(report["games"].as_array().unwrap()) {
        assert_eq!((&written["final_fen"], &written["warnings"]), (&original["final_fen"], &json!([])));
    }
    let html = read("html");
    assert!(
        html.contains("&lt;script&gt;")
            && html.contains("&lt;img")
            && html.matches("<script").count() == 1
            && !html.contains("<img")
    );
    assert_eq!(html.matches("<svg class=\"graph\"").count(), 2);
    assert!(
        report["games"][0]["losing_ply"] == 3
            && html.contains("2. 37-32??</span> <b class=\"Blunder\">The game is lost")
    );
}

#[test]
fn variations_are_scored_and_games_can_be_picked() {
    let folder = tempfile::tempdir().unwrap();
    let games =
        "[White \"Ann\"] 1. 31-26 * [Black \"Bob\"] 1. 32-28 (1. 33-29 19-23 (1... 20-24) 2. 39-33) 1... 18-23 *";
    fs::write(folder.path().join("g.pdn"), games.replace("* ", "*\n\n")).unwrap();
    let analyze = |pick: &str| within(&folder, &format!("analyze g.pdn --depth 3 {EXACT} --sequential --json {pick}"));
    let report = parse(&analyze("--player bOB").output().unwrap());
    assert_eq!(report, parse(&analyze("--game 2").output().unwrap()));
    let [game] = &report["games"].as_array().unwrap()[..] else { panic!("{report}") };
    let moves = Vec::from_iter(game["variations"].as_array().unwrap().iter().flat_map(|line| line.as_array().unwrap()));
    assert_eq!(Vec::from_iter(moves.iter().map(|one| &one["move"])), ["20-24", "33-29", "19-23", "39-33"]);
    for one in moves {
        let [fen, played] = ["fen", "move"].map(|field| one[field].as_str().unwrap());
        let score = sequential_score(&format!("{fen} --moves {played} --depth 3 {EXACT}")).as_i64().unwrap();
        assert_eq!(one["score"], if fen.starts_with('B') { score } else { -score }, "{one}");
    }
    let page = fs::read_to_string(folder.path().join("g.analysis.html")).unwrap();
    assert!(page.contains("searched each position exactly, to a depth of 3 plies.") && !page.contains("title=\"\""));
    refused(analyze("--game 3"), 2, "has 2 games");
    refused(analyze("--player Cy"), 2, "no such game");
}

/// Among equally good moves the choice may change, but no stored field may go.
#[track_caller]
fn assert_same_fields(found: &Value, stored: &Value) {
    match stored {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, value)| assert_same_fields(found.get(name).expect(name), value))
        }
        Value::Array(items) if items.first().is_some_and(Value::is_object) => {
            (0..items.len()).for_each(|place| assert_same_fields(&found[place], &items[place]));
        }
        Value::Array(_) => assert!(found.is_array()),
        _ => assert_eq!(std::mem::discriminant(found), std::mem::discriminant(stored), "{found} {stored}"),
    }
}

#[cfg(unix)]
#[test]
fn an_interrupted_analysis_resumes_unless_something_has_changed() {
    let (folder, mut cluster) = (club(), Cluster::with_workers(1));
    let journal = folder.path().join("out.json.journal");
    let analyze = |more: &str| within(&folder, &format!("analyze club.pdn --out out.json {EXACT} {more}"));
    // The latency leaves seconds between the first result and the last.
    let mut slow = Process::start(&mut analyze(&format!("--depth 4 --latency 500ms --cluster {}", cluster.url)));
    eventually("a job has ended", || fs::read_to_string(&journal).is_ok_and(|text| text.lines().count() > 1));
    cluster.workers.clear();
    refused(analyze("--depth 4 --sequential"), 1, "another analysis is using");
    slow.signal(rustix::process::Signal::INT);
    assert!(slow.finish().0 == Some(1) && !folder.path().join("out.json").exists());

    refused(analyze("--depth 3 --sequential"), 2, "other settings (depth 4;");
    refused(analyze("--depth 4 --sequential --variant english"), 2, "is of other games");
    let (kept, output) = (fs::read_to_string(&journal).unwrap(), analyze("--depth 4 --sequential").output().unwrap());
    assert!(String::from_utf8_lossy(&output.stderr).contains("resuming after"));
    let resumed: Value = serde_json::from_slice(&fs::read(folder.path().join("out.json")).unwrap()).unwrap();
    fs::write(&journal, kept.replace("\"format\":2", "\"format\":3")).unwrap();
    refused(analyze("--depth 4 --sequential"), 2, "is in format 3");
    assert_eq!(despite_a_bad_game(analyze("--depth 4 --sequential --restart")), resumed);
}

/// The file was written by format 1 and must never be regenerated. Its scores are an engine's that no worker has, so
/// they can only have come from it. Its last line was cut short.
#[test]
fn a_journal_in_format_1_still_resumes() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("one.pdn"), "1. 32-28 *").unwrap();
    fs::write(folder.path().join("out.pdn.journal"), include_bytes!("golden/analysis-1.journal")).unwrap();
    let report =
        parse(&within(&folder, "analyze one.pdn --out out.pdn --engine gone --depth 9 --json").output().unwrap());
    let ply = &report["games"][0]["moves"][0];
    assert_eq!([&ply["best"]["score"], &ply["score"], &ply["judgement"]], [&json!(12), &json!(-60), &json!("mistake")]);
    let pdn = fs::read_to_string(folder.path().join("out.pdn")).unwrap().replace('\n', " ");
    assert!(
        pdn.contains("1. 32-28 $2 {[%eval -0.60,9] Mistake. 34-30 was best.} (1. 34-30 20-25 {[%eval 0.12,9]}) *"),
        "{pdn}"
    );
}

/// These files were written by formats 1 and 2, and must never be regenerated.
#[test]
fn a_journal_of_our_own_search_resumes_but_for_a_line_that_has_changed() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("one.pdn"), "1. 32-28 *").unwrap();
    let second = include_str!("golden/analysis-2.journal");
    for (journal, start) in [
        (include_str!("golden/analysis-1-learned.journal"), "resuming after 2 of 2"),
        (second, "resuming after 2 of 2"),
        (&second.replacen("\"score\":0", "\"score\":8", 1), "analysing 2 positions"),
    ] {
        fs::write(folder.path().join("out.pdn.journal"), journal).unwrap();
        let output = within(&folder, "analyze one.pdn --out out.pdn --depth 4 --json").output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains(start), "{output:?}");
        assert_eq!(parse(&output)["games"][0]["start"]["score"], 0);
    }
}

#[cfg(unix)]
#[test]
fn a_workers_engine_can_do_the_searching() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("one.pdn"), "[FEN \"W:W31,33,37:B19,26\"] 31-27 *").unwrap();
    let script = "while read -r command rest; do case $command in hub) echo wait;; init) echo ready;; ping) echo pong;; \
        pos) case $rest in *pos=B*|*31-27*) score=-1.5 best=19-23;; *) score=99.97 best=33-29;; esac;; \
        go) echo info depth=3 score=$score pv=$best; echo done move=$best;; esac; done";
    fs::write(folder.path().join("engine.sh"), script).unwrap();
    let analyze = |engine: &str| {
        let mut command = within(&folder, "analyze one.pdn --json --workers 1 --depth 3 --engine stub --offer-engine");
        command.arg(engine);
        command
    };
    let ply = parse(&analyze("stub=sh engine.sh").output().unwrap())["games"][0]["moves"][0].take();
    assert_eq!(ply["best"], json!({ "score": 29997, "depth": 3, "proved": false }));
    assert_eq!([&ply["score"], &ply["best_line"]], [&json!(150), &json!(["33-29"])]);
    refused(analyze("stub=./absent"), 1, "game 1, line 1: job");
    refused(analyze("other=sh engine.sh"), 2, "no worker offers the engine stub");
}

#[test]
fn a_pdn_file_is_known_by_its_text_and_is_never_overwritten() {
    let folder = club();
    fs::write(folder.path().join("game.txt"), "1. c3-d4 f6-e5 *").unwrap();
    refused(within(&folder, "replay game.txt"), 2, "give --variant russian or --variant brazilian");
    let graph = parse(&within(&folder, "graph --game game.txt --variant russian --depth 1 --json").output().unwrap());
    assert!(graph.to_string().contains("f6-e5"), "{graph}");
    refused(within(&folder, "graph --game club.pdn --number 3"), 2, "sets up a new position");
    for command in ["replay", "analyze"] {
        refused(within(&folder, &format!("{command} club.pdn --out ./club.pdn")), 2, "is the file being read");
    }
}
