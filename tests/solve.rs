//! The commands that need no cluster.

#![cfg(unix)]

use rustix::process::Signal;
use serde_json::json;

use crate::common::*;

fn rows(table: &str) -> impl Iterator<Item = Vec<&str>> {
    table.lines().filter(|line| !line.starts_with('#')).map(|line| line.split('\t').collect())
}

#[test]
fn perft_matches_the_published_counts() {
    for row in rows(include_str!("data/perft.tsv")) {
        assert_eq!(json(&format!("perft {} --depth {}", row[0], row[1]))["leaves"].to_string(), row[2]);
    }
}

#[test]
fn values_match_the_reference_however_they_are_searched() {
    let stores = ["replicated", "blocking", "off"];
    let clusters = stores.map(|store| {
        ["adaptive", "static"]
            .map(|scheduler| format!("--workers 4 --grain 300 --store {store} --scheduler {scheduler}"))
    });
    for row in rows(include_str!("data/values.tsv")) {
        for target in clusters.as_flattened().iter().map(String::as_str).chain(["", "--sequential"]) {
            let found = json(&format!(
                "solve {} --eval {} --draw-rules {} --depth {} --exact --notation hub {target}",
                row[0], row[1], row[2], row[3]
            ));
            assert_eq!(found["score"].to_string(), row[4], "{row:?} {target}");
            assert!(row[5].split(' ').any(|best| found["best_move"] == best), "{row:?} {target}: {found}");
        }
    }
}

#[test]
fn with_no_limit_a_search_ends_with_a_proof() {
    for target in ["--sequential", "--workers 2 --grain 50"] {
        let verdict = |position: &str| {
            let found = json(&format!("solve {position} --exact {target}"));
            json!([found["result"], found["plies"]])
        };
        assert_eq!(verdict("W:W31,33,37:B19,26"), json!(["win", 3]));
        assert_eq!(verdict("B:WK5:BK46"), json!(["loss", 2]));
        assert_eq!(verdict("B:WK44:BK8"), json!(["draw", null]));
        assert_eq!(verdict("B:W39:B"), json!(["loss", 0]));
        // A score of 0 is no proof.
        assert_eq!(verdict("B:WK44:BK8 --depth 8 --eval material"), json!(["unknown", null]));
    }
}

#[test]
fn moves_supply_the_history() {
    let shuffle = "50-45 3-8 45-50 8-3";
    let solve = |moves: &str| {
        parse(
            &plygrid("solve W:WK50,K47,K49,K36:BK3 --depth 1 --sequential --json --moves").arg(moves).output().unwrap(),
        )
    };
    assert_eq!(solve(shuffle)["result"], "unknown");
    assert_eq!(solve(&format!("1. {shuffle} 3.{shuffle}"))["result"], "draw");
    assert_eq!(
        parse(&plygrid("moves start --json --moves").arg("32-28 19-23").output().unwrap())["moves"],
        json!(["28x19"])
    );
}

#[test]
fn a_stopped_search_reports_its_last_finished_depth() {
    let check = |found: serde_json::Value| {
        assert_eq!(found["score"], sequential_score(&format!("{MIDDLE} --exact --depth {}", found["depth"])));
        assert!(found["best_move"].is_string() && found["result"] == "unknown");
    };
    for target in ["--sequential", "--workers 3"] {
        check(json(&format!("solve {MIDDLE} --exact --time 100ms {target}")));
        let limited = json(&format!("solve {MIDDLE} --exact --nodes 1M {target}"));
        assert!((1_000_000..2_000_000).contains(&limited["nodes"].as_u64().unwrap()), "{limited}");
        check(limited);

        let log = tempfile::NamedTempFile::new().unwrap();
        let mut command = plygrid(&format!("solve {MIDDLE} --exact --json {target}"));
        let mut endless = Process::start(command.env("PLYGRID_LOG", "debug").stderr(log.reopen().unwrap()));
        eventually("a depth is finished", || std::fs::read_to_string(&log).unwrap().contains("best so far"));
        endless.signal(Signal::INT);
        let (status, found) = endless.finish();
        assert_eq!((status, &found["state"]), (Some(1), &json!("cancelled")));
        assert!(std::fs::read_to_string(&log).unwrap().contains("would have kept its work"));
        check(found);
    }
}

#[test]
fn a_killed_solve_is_suspended_until_it_is_asked_for_again() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    let said = || std::fs::read_to_string(&log).unwrap();
    let start = |search: &str| {
        let mut command = plygrid(&format!("solve {search} --json --workers 1 --data store"));
        command.current_dir(&folder).env("PLYGRID_LOG", "debug");
        Process::start(command.stderr(std::fs::File::create(&log).unwrap()))
    };
    let endless = format!("{MIDDLE} --exact");
    let killed = start(&endless);
    eventually("it is under way", || said().contains("best so far"));
    drop(killed);

    assert_eq!(start("nim:1,2").finish().1["job"], "2");
    assert!(said().contains("job 1, W:W26") && said().contains("stays suspended"), "{}", said());
    assert_eq!(said().matches("job queued").count(), 1, "{}", said());

    let mut resumed = start(&endless);
    eventually("it is under way again", || said().contains("best so far"));
    resumed.signal(Signal::TERM);
    let (status, found) = resumed.finish();
    assert_eq!((status, &found["job"]), (Some(1), &json!("1")));
    assert!(said().contains("resuming job 1") && said().contains("goes on from the store"), "{}", said());
    assert_eq!(start("nim:1,2").finish().1["job"], "3");
    assert!(!said().contains("suspended"), "{}", said());
}

#[test]
fn latency_is_injected_and_reported() {
    let latency = &json("solve start --depth 8 --workers 2 --grain 100 --latency 300us")["latency"];
    assert_eq!(latency["requested_us"], 300);
    assert!(latency["median_us"].as_f64().unwrap() >= 300.0 && latency["messages"].as_u64().unwrap() > 10, "{latency}");
}

#[test]
fn bad_input_names_its_cause() {
    for (arguments, cause) in [
        ("solve W:W51:B1", "square 51"),
        ("solve draughts:W:W31,31:B1", "square 31 is used twice at character 16"),
        ("solve start --moves 32-28,32-28", "move 2, \"32-28\": it is not legal"),
        ("moves go:19x19", "unknown game \"go\"; `plygrid games`"),
        ("moves Dominering:3x3", "did you mean domineering?"),
        ("moves drafts:start", "did you mean draughts?"),
        ("solve start --eval best", "unknown evaluation"),
        ("solve start --depth 201", "limit of 200"),
        ("solve start --time 5", "with its unit"),
        ("solve start --table 256", "with its unit"),
        ("solve start --latency 1ms --jitter 2ms", "larger than the latency"),
        ("solve start --detach", "--cluster"),
        ("status --cluster http://127.0.0.1:99999", "bad address"),
        ("coordinator --listen 7420", "HOST:PORT"),
    ] {
        refused(plygrid(arguments), 2, cause);
    }
    refused(plygrid(&format!("moves W:W{}", "31,".repeat(2000))), 2, "the limit is 4096");
}

#[test]
fn the_text_shows_the_board_and_the_line() {
    let text = String::from_utf8(plygrid("solve W:W31,33,37:B19,26").output().unwrap().stdout).unwrap();
    assert!(
        text.contains(" 26  b   .") && text.contains("win in 3 plies") && text.contains("Best move  33-29"),
        "{text}"
    );
    assert!(String::from_utf8(plygrid("completions bash").output().unwrap().stdout).unwrap().contains("--draw-rules"));
}

/// A refactoring leaves this alone. A change to the search records its new count here.
#[test]
fn the_bench_signature_is_unchanged() {
    assert_eq!(json("bench")["signature"], 4_633_646);
}
