//! Features that every interface has.

#![cfg(unix)]

use std::fs;

use serde_json::{Value, json};

use crate::common::*;

fn text(arguments: &str) -> String {
    String::from_utf8(plygrid(arguments).output().unwrap().stdout).unwrap()
}

fn scores(job: &Value) -> Vec<Value> {
    job["lines"].as_array().unwrap().iter().map(|line| json!([line["move"], line["score"], line["result"]])).collect()
}

#[test]
fn the_best_lines_are_the_same_in_a_batch_when_detached_and_over_http() {
    let cluster = Cluster::with_workers(1);
    let api = Api(cluster.http.clone());
    for position in [MIDDLE, "W:W31,33,37:B19,26", "chess:start"] {
        let search = "--lines 3 --depth 4 --exact";
        let expected = json(&format!("solve {position} {search} --sequential"));
        fs::write(cluster.path("batch"), position).unwrap();
        let job = json!({ "position": position, "lines": 3, "depth": 4, "exact": true });
        for found in [
            json(&format!("solve --batch {} {search}", cluster.path("batch").display()))["results"][0].take(),
            cluster.json(&format!("job wait {}", cluster.submit(&format!("{position} {search}")))),
            api.post("jobs?wait=50s", job),
        ] {
            assert!(scores(&found) == scores(&expected) && scores(&found).len() == 3, "{found}");
            ["best_move", "score", "depth", "result"]
                .iter()
                .for_each(|field| assert_eq!(found[field], expected[field]));
        }
    }
    let timed = api.post("jobs?wait=50s", json!({ "position": "start", "lines": 2, "time": "20ms" }));
    assert!(timed["state"] == "done" && scores(&timed).len() == 2, "{timed}");
    assert_eq!(api.expect(400, "jobs", Some(br#"{"position": "nim:3", "lines": 2}"#))["field"], "lines");
}

#[test]
fn the_first_of_the_drawn_lines_gives_nothing_away() {
    let folder = tempfile::tempdir().unwrap();
    let position = "W:WK2,K6:BK45";
    for form in ["", "--key one"] {
        let found = json(&format!("solve {position} --lines 2 {form} --tables {}", folder.path().display()));
        assert!(found["result"] == "draw" && found["lines"][0]["move"] == found["best_move"], "{found}");
        let replies = json(&format!("moves {position} --moves {}", found["best_move"].as_str().unwrap()));
        assert!(!replies["moves"].to_string().contains('x'), "{found}");
    }
}

#[test]
fn http_gives_values_and_waits_only_as_long_as_it_is_told() {
    let cluster = Cluster::with_workers(1);
    let api = Api(cluster.http.clone());
    let value = api.post("jobs?wait=50s", json!({ "position": "domineering:3x3", "value": true }));
    for (field, expected) in json("value domineering:3x3").as_object().unwrap() {
        assert_eq!(&value["report"][field], expected);
    }
    let compared = api.post("jobs?wait=50s", json!({ "position": "nim:1", "compared_with": "nim:2" }));
    assert_eq!(compared["report"]["relation"], "confused");

    let endless = api.submit(json!({ "position": "start" }));
    assert!(["queued", "running"].contains(&api.get(&format!("{endless}?wait=10ms"))["state"].as_str().unwrap()));
    assert_eq!(api.expect(400, &format!("{endless}?wait=1h"), None)["field"], "wait");
}

#[test]
fn a_table_shows_any_measure_of_a_value_and_sets_long_ones_apart() {
    for (show, field) in [("temperature", "temperature"), ("mean", "mean"), ("atomic-weight", "atomic_weight")] {
        for game in ["clobber", "domineering"] {
            let cells = json(&format!("table {game} --rows 2 --cols 3 --show {show}"))["cells"].take();
            assert_eq!(cells[0]["entry"], json(&format!("value {game}:2x3"))[field].as_str().unwrap_or("-"));
        }
    }
    let table = text("table clobber --rows 1..2 --cols 2..5 --show value");
    let (grid, notes) = table.split_once("\n\n").unwrap();
    assert!(grid.lines().all(|line| line.len() < 80), "{table}");
    assert!(notes.contains(json("value clobber:2x5")["value"].as_str().unwrap()), "{table}");
}

#[test]
fn a_score_says_whose_it_is() {
    for (position, side) in
        [("start", "White"), ("draughts/english:start", "Black"), ("chess:start --moves e4", "Black")]
    {
        let said = text(&format!("solve {position} --depth 2"));
        assert!(said.contains(&format!(" for {side} at depth 2")), "{said}");
    }
}

#[test]
fn the_store_of_a_solve_can_be_inspected() {
    let folder = tempfile::tempdir().unwrap();
    json(&format!("solve start --depth 13 --exact --data {}", folder.path().display()));
    let stats = json(&format!("store stats --data {}", folder.path().display()));
    assert!(stats["jobs"] == 1 && stats["entries"].as_u64().unwrap() > 0, "{stats}");
}

#[test]
fn a_check_resumes_from_its_journal() {
    let cluster = Cluster::with_workers(1);
    let check = |solution| {
        format!(
            "check W:W31,33,37:B19,26 --solution {solution} --table-pieces 0 --resume {}",
            cluster.path("journal").display()
        )
    };
    let jobs = || cluster.json("job list")["jobs"].as_array().unwrap().len();
    let first = cluster.json(&check("33-29"));
    let searched = jobs();
    assert_eq!((cluster.json(&check("33-29")), jobs()), (first.clone(), searched));

    let journal = fs::read_to_string(cluster.path("journal")).unwrap();
    fs::write(cluster.path("journal"), &journal[..journal.len() - 20]).unwrap();
    assert_eq!(cluster.json(&check("33-29"))["problems"][0]["solution"], first["problems"][0]["solution"]);
    assert!((1..=2).contains(&(jobs() - searched)));
    refused(plygrid(&check("33-28")), 2, "is of other positions or options");
}
