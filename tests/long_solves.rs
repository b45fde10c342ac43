//! Solves that take long: their progress, their resumption, and their proofs on a cluster.

use std::fs;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::common::{Api, Cluster, Process, eventually, json, plygrid};

/// Far beyond any test.
const ENDLESS: &str = "domineering:11x11";

#[track_caller]
fn assert_is_progress(progress: &Value) {
    let legal = json(&format!("moves {ENDLESS}"))["moves"].as_array().unwrap().clone();
    let root_moves = progress["root_moves"].as_array().unwrap();
    assert!(root_moves.len() == legal.len() && root_moves.iter().all(|one| legal.contains(&one["move"])), "{progress}");
    assert!(root_moves.iter().any(|one| one["move"] == progress["line"][0] && one["state"] == "running"), "{progress}");
    let line = Vec::from_iter(progress["line"].as_array().unwrap().iter().map(|name| name.as_str().unwrap()));
    assert!(line.len() > 2 && json(&format!("moves {ENDLESS} --moves {}", line.join(",")))["moves"].is_array());
    let [fraction, load, left] =
        ["fraction", "table_load", "seconds_left"].map(|name| progress[name].as_f64().unwrap());
    assert!(fraction > 0.0 && fraction < 0.2 && load > 0.0 && load <= 1.0 && left > 0.0, "{progress}");
}

#[test]
fn a_running_solve_says_how_far_it_is_and_names_the_moves_of_its_tree() {
    let cluster = Cluster::with_workers(1);
    let job = cluster.submit(ENDLESS);
    let progress = || cluster.json(&format!("job show {job}"))["progress"].clone();
    eventually("it has a line in hand", || progress()["line"].as_array().is_some_and(|line| line.len() > 2));
    assert_is_progress(&progress());

    let page = Api(cluster.http.clone()).get(&format!("jobs/{job}/progress"));
    assert!(page["details"].to_string().contains("% done"), "{}", page["details"]);
    let nodes = page["tree"]["nodes"].as_array().unwrap();
    let busy = Vec::from_iter(nodes.iter().skip(1).filter(|node| node["state"] == "running"));
    assert!(busy.iter().any(|node| node["worker"] == "w0") && busy[0]["move"].is_string() && busy[0]["nodes"] != 0);
    let of_root = nodes.iter().filter(|node| node["parent"] == 0).map(|node| node["nodes"].as_u64().unwrap());
    assert!(of_root.sum::<u64>() <= nodes[0]["nodes"].as_u64().unwrap());
}

#[test]
fn a_solve_that_reaches_its_limit_says_how_far_it_got_and_a_finished_one_does_not() {
    assert_is_progress(&json(&format!("solve {ENDLESS} --sequential --time 1500ms"))["progress"]);
    assert!(json("solve domineering:7x7 --sequential").get("progress").is_none());
    assert!(json("solve domineering:7x7 --workers 2").get("progress").is_none());
}

#[test]
fn a_stopped_solve_is_taken_up_again_by_default() {
    let cache = tempfile::tempdir().unwrap();
    let (log, solves) = (cache.path().join("log"), cache.path().join("plygrid/solves"));
    let said = || fs::read_to_string(&log).unwrap();
    let start = |search: &str| {
        let mut command = plygrid(&format!("solve {search} --json --workers 1"));
        command.env("XDG_CACHE_HOME", cache.path()).env("PLYGRID_LOG", "info");
        Process::start(command.stderr(fs::File::create(&log).unwrap()))
    };
    let kept = || Vec::from_iter(fs::read_dir(&solves).into_iter().flatten().map(|item| item.unwrap().path()));
    let killed = start(ENDLESS);
    eventually("it has a checkpoint", || kept().iter().any(|folder| folder.join("checkpoint-1").exists()));
    drop(killed);

    assert_eq!(start("domineering:6x6").finish().1["outcome"], "N");
    assert!(kept().len() == 1 && !said().contains("earlier run"), "{}", said());

    let mut resumed = start(ENDLESS);
    eventually("it goes on", || said().contains("resumed from a checkpoint"));
    resumed.signal(Signal::INT);
    let (status, job) = resumed.finish();
    assert!(status == Some(1) && job["seconds"].as_f64().unwrap() >= 4.0, "{job}");
    assert!(said().contains(&format!("the same command goes on from {}", kept()[0].display())), "{}", said());
    assert!(kept()[0].join("checkpoint-1").exists());
}

#[test]
fn a_cluster_writes_a_proof_and_checks_it() {
    let cluster = Cluster::with_workers(2);
    let path = cluster.path("proof").display().to_string();
    cluster.json(&format!("solve clobber:3x6 --proof {path}"));
    let verdict = cluster.json(&format!("verify {path}"));
    assert_eq!((&verdict["valid"], &verdict["claim"]), (&json!(true), &json!("P")));
    assert!(verdict["rests_on"].to_string().contains("values of small components"), "{verdict}");
    assert_eq!(verdict, json(&format!("verify {path} --sequential")));

    fs::write(&path, fs::read_to_string(&path).unwrap().replace("clobber:3x6", "clobber:3x7")).unwrap();
    assert_eq!(cluster.command(&format!("verify {path}")).output().unwrap().status.code(), Some(1));
}

#[test]
fn the_dashboard_plays_through_a_solved_game() {
    let cluster = Cluster::with_workers(1);
    let api = Api(cluster.http.clone());
    let job = api.submit(json!({ "position": "domineering:5x5" }));
    assert_eq!(api.finish(&job)["outcome"], "P");
    let mut line = String::new();
    loop {
        let stand = api.post(&format!("{job}/explore"), json!({ "first": "right", "moves": line }));
        assert_eq!(stand["job"]["result"], if stand["mover"] == "left" { "win" } else { "loss" }, "{line}");
        let Some(next) = stand["job"]["best_move"].as_str().or(stand["moves"][0].as_str()) else { break };
        line += &format!(" {next}");
    }
    assert!(line.split_whitespace().count() >= 8, "{line}");
    assert_eq!(api.expect(400, &format!("{job}/explore"), Some(br#"{"moves":"z9"}"#))["field"], "moves");
}
