//! The dashboard's JSON API, over real sockets. `.ci/run` tests the page itself, in a browser.

#![cfg(unix)]

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use crate::common;
use crate::common::{Api, Cluster, MIDDLE, Process, eventually, plygrid, sequential_score};

#[test]
fn a_job_has_the_command_line_s_value_and_a_link_that_outlasts_a_restart() {
    let mut cluster = Cluster::with_workers(2);
    let api = Api(cluster.http.clone());
    let path = api.submit(json!({ "position": MIDDLE, "depth": 11, "exact": true, "name": "<script>" }));
    let job = api.finish(&path);
    assert_eq!(job["score"], sequential_score(&format!("{MIDDLE} --depth 11 --exact")));
    assert_eq!(job, cluster.json("job show 1"));

    let rules = include_str!("../examples/gdl/quarry.kif");
    let general = api.finish(&api.submit(json!({ "position": "gdl:mine", "rules": rules })));
    assert_eq!(general["goals"], common::json("solve gdl:examples/gdl/quarry.kif")["goals"]);
    assert_eq!(api.finish(&api.submit(json!({ "position": "nim:1,2,3" })))["outcome"], "P");

    cluster.stop();
    cluster.start(0);
    let api = Api(cluster.http.clone());
    let (progress, line) = (api.get(&format!("{path}/progress")), api.get(&format!("{path}/line")));
    let last = progress["depths"].as_array().unwrap().last().unwrap();
    assert_eq!((&last["depth"], &last["score"]), (&job["depth"], &job["score"]));
    assert!(progress["timeline"].as_array().unwrap().iter().any(|worker| worker["spans"][1].is_number()));
    assert_eq!(line["positions"].as_array().unwrap().len(), job["pv"].as_array().unwrap().len() + 1);
    assert_eq!(api.get("jobs?limit=1&before=2")["jobs"][0]["name"], "<script>");
}

#[test]
fn a_running_job_shows_its_tree_and_feels_a_new_latency() {
    let cluster = Cluster::with_workers(2);
    let api = Api(cluster.http.clone());
    assert_eq!(api.get("cluster")["workers"][0]["idle"], "no job is running");
    let path = api.submit(json!({ "position": MIDDLE, "depth": 40, "exact": true }));
    eventually("the tree shows a task", || {
        let nodes = api.get(&format!("{path}/progress"))["tree"]["nodes"].as_array().cloned().unwrap_or_default();
        assert!(nodes.iter().enumerate().skip(1).all(|(place, node)| node["parent"].as_u64().unwrap() < place as u64));
        nodes.iter().any(|node| node["state"] == "running" && node["worker"].is_string() && node["depth"].is_u64())
            && nodes.iter().any(|node| node["move"].is_string())
    });
    assert_eq!(api.get(&path)["latency"], Value::Null);
    api.post("latency", json!({ "latency": "3ms" }));
    eventually("the job is delayed", || api.get(&path)["latency"]["median_us"].as_f64() >= Some(2900.0));
    let overview = api.get("cluster");
    assert_eq!((&overview["latency"]["latency_us"], &overview["running_jobs"]), (&json!(3000), &json!(1)));
    assert_eq!(api.post(&format!("{path}/cancel"), json!({}))["state"], "cancelled");
}

#[test]
fn an_error_names_its_field() {
    let cluster = Cluster::with_workers(0);
    let api = Api(cluster.http.clone());
    for (field, value) in [
        ("position", json!("W:W51:B1")),
        ("position", json!(7)),
        ("moves", json!("32-28 32-28")),
        ("depth", json!(-1)),
        ("time", json!("5")),
        ("latency", json!("1h")),
        ("eval", json!("magic")),
        ("name", json!("a\nb")),
        ("store", json!("sled")),
        ("dpeth", json!(3)),
        ("first", json!("left")),
        ("misere", json!(true)),
        ("all_moves", json!("yes")),
        ("draw_rules", json!("mine")),
        ("jitter", json!("1ms")),
        ("key", json!("k".repeat(201))),
        ("scheduler", json!("fastest")),
    ] {
        let mut job = json!({ "position": "draughts:start" });
        job[field] = value;
        assert_eq!(api.expect(400, "jobs", Some(job.to_string().as_bytes()))["field"], field);
    }
    // The file exists, and must not be read.
    assert_eq!(api.expect(400, "jobs", Some(br#"{"position":"gdl:examples/gdl/quarry.kif"}"#))["field"], "rules");
    api.expect(400, "jobs", Some(&[b'['; 5000]));
    for (path, request, field) in [
        ("position", json!({ "position": "chess:start", "moves": "e5" }), "moves"),
        ("position", json!({ "position": "nim:1", "depth": 1 }), "depth"),
        ("latency", json!({ "latency": null }), "latency"),
        ("sweeps", json!({ "workers": "2, many" }), "workers"),
        ("sweeps", json!({ "mode": "guess" }), "mode"),
    ] {
        assert_eq!(api.expect(400, path, Some(request.to_string().as_bytes()))["field"], field);
    }
    assert_eq!(api.expect(400, "jobs?limit=0", None)["field"], "limit");
    api.expect(404, "jobs/9", None);
    api.expect(405, "latency", None);
    assert_eq!(api.get("jobs")["jobs"], json!([]));
}

#[test]
fn an_uploaded_file_gives_positions_however_it_was_saved() {
    let cluster = Cluster::with_workers(0);
    let api = Api(cluster.http.clone());
    let clean = "[White \"Andr\u{e9}\"]\n1. 32-28 19-23 2. 28x19 14x23 *\n";
    let games = api.expect(200, "records", Some(clean.as_bytes()));
    let latin: Vec<u8> = clean.replace('\n', "\r\n").chars().map(|letter| letter as u8).collect();
    let wide: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [latin, wide] {
        assert_eq!(api.expect(200, "records", Some(&saved)), games);
    }
    let game = &games["games"][0];
    let moves = Vec::from_iter(game["moves"].as_array().unwrap()[..2].iter().map(|one| one.as_str().unwrap()));
    let reached = api.post("position", json!({ "position": game["position"], "moves": moves.join(" ") }));
    assert_eq!(reached["moves"], json!(["28x19"]));
    assert_eq!(api.expect(400, "records", Some(b"\n"))["field"], "file");
}

#[test]
fn other_sites_cannot_write_and_the_token_guards_all_but_the_page() {
    let cluster = Cluster::with_workers(0);
    let api = Api(cluster.http.clone());
    let write = |api: &Api, headers: &str| api.request("/api/v1/latency", headers, Some(br#"{"latency":"0"}"#)).0;
    for foreign in ["Origin: http://other.example", "Origin: null", "Sec-Fetch-Site: same-site", "Host: other.example"]
    {
        assert_eq!(write(&api, &format!("{foreign}\r\n")), 403, "{foreign}");
    }
    assert_eq!(write(&api, &format!("Origin: {}\r\n", api.0)), 200);

    let mut command = plygrid("serve --json --http 127.0.0.1:0 --workers 1");
    let mut serving =
        Process::start(command.arg("--data").arg(cluster.path("serve")).env("PLYGRID_TOKEN", "sesame-sesame-sesame"));
    let said = BufReader::new(serving.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let api = Api(serde_json::from_str::<Value>(&said).unwrap()["http"].as_str().unwrap().into());
    for path in ["jobs", "jobs/1", "cluster", "games", "sweeps", "sweeps/1/runs.csv", "sweeps/1/report.html"] {
        api.expect(401, path, None);
    }
    assert_eq!(write(&api, "Authorization: Bearer wrong\r\n"), 401);
    assert_eq!(write(&api, "Authorization: Bearer sesame-sesame-sesame\r\n"), 200);
    let (status, headers, page) = api.request("/", "", None);
    assert!(status == 200 && headers.contains("default-src 'none'") && page.contains("<title>plygrid"));
    serving.stop();
}

#[test]
fn a_job_can_be_cold_and_limited_to_some_workers() {
    let cluster = Cluster::with_workers(2);
    let api = Api(cluster.http.clone());
    let [first, warm, cold] = [(1, false), (2, false), (3, true)].map(|(id, cold)| {
        api.post("jobs", json!({ "position": "start", "depth": 11, "exact": true, "max_workers": 1, "cold": cold }));
        let job = api.finish(&format!("jobs/{id}"));
        assert_eq!(job["workers"].as_array().unwrap().len(), 1);
        job["nodes"].as_u64().unwrap()
    });
    assert!(warm < first / 4 && cold > first / 2);
}

#[test]
fn a_sweep_gives_the_lab_s_figures() {
    let cluster = Cluster::with_workers(0);
    let api = Api(cluster.http.clone());
    api.post(
        "sweeps",
        json!({ "workers": [2, 4], "latency": "0, 100us", "depth": [6, 8], "scheduler": "ybwc, static", "random": 2 }),
    );
    let sweep = api.finish("sweeps/1");
    let flags = "--workers 2,4 --latency 0us,100us --depth 6,8 --scheduler ybwc,static --random 2 --skip-one-worker";
    let lab = common::json(&format!("lab speedup {flags} --out {}", cluster.path("lab").display()));
    assert_eq!((&sweep["state"], &sweep["summary"]["runs"]), (&json!("done"), &lab["runs"]));
    let csv = api.request("/api/v1/sweeps/1/runs.csv", "", None).2;
    assert_eq!(csv, std::fs::read_to_string(cluster.path("lab/runs.csv")).unwrap());
    let (_, headers, report) = api.request("/api/v1/sweeps/1/report.html", "", None);
    assert!(headers.contains("sandbox") && report.contains("<h2>Speedup against latency</h2>"), "{headers}");

    api.post("sweeps", json!({ "depth": 20, "random": 1 }));
    api.expect(409, "sweeps", Some(br#"{"random":1}"#));
    api.post("sweeps/2/cancel", json!({}));
    assert_eq!(api.finish("sweeps/2")["state"], "cancelled");
}
