//! Entries that are well formed and wrong, and clearing the store of them.

#![cfg(unix)]

use plygrid_game::Bounds;
use plygrid_jobs::Load;
use plygrid_proto::JobSpec;
use plygrid_search::{Entry, Horizon};
use plygrid_store::{Batch, frame};

use crate::common::*;

const SEARCH: &str = "start --depth 10 --eval placement --exact";

/// Imports entries by which every position after two plies is worth `score` to the first player.
fn import_bad_entries(cluster: &Cluster, name: &str, score: i32) {
    let spec = JobSpec { position: "start".into(), eval: "placement".into(), exact: true, ..JobSpec::default() };
    let problem = spec.load().unwrap();
    let nodes = (0..9).flat_map(|first| problem.children(&[first], 9, Horizon::Evaluate).unwrap());
    let bounds = Bounds::exactly(score);
    let entries =
        nodes.map(|node| Entry { key: node.key, depth: 8, bounds, best: None, work: 20, is_selective: false });
    let records = [&b"plygrid store export"[..], &Batch::from_iter(entries).into_checked().0, &[]];
    let export = cluster.path("export");
    std::fs::write(&export, records.map(|record| frame(1, record)).concat()).unwrap();
    json(&format!("store import {} --data {}", export.display(), cluster.path(name).display()));
}

#[test]
fn an_audit_trusts_no_stored_entry_and_its_failure_cleans_every_replica() {
    let (mut cluster, right) = (Cluster::stopped(), sequential_score(SEARCH));
    import_bad_entries(&cluster, "coordinator", 700);
    import_bad_entries(&cluster, "absent", 700);
    cluster.start(2);
    eventually("the entries have spread", || ["w0", "w1"].iter().all(|name| cluster.log(name).contains("caught up")));

    let sampled = cluster.json(&format!("solve {SEARCH} --audit 1%"));
    assert!(sampled["score"] == right && sampled["audits"].as_u64() > Some(0), "{sampled}");
    refused(cluster.command(&format!("solve {SEARCH} --audit 100%")), 1, "store is now cleared");
    assert!(cluster.metrics("").contains("\nplygrid_contradictions_total 1\n"));
    assert_eq!(cluster.json(&format!("solve {SEARCH}"))["score"], right);

    cluster.stop();
    cluster.start(0);
    cluster.add_worker("absent", "");
    let found = cluster.json(&format!("solve {SEARCH} --audit 100%"));
    assert!(found["score"] == right && found["audits"].as_u64() > Some(0), "{found}");
    assert!(cluster.log("absent").contains("this replica was cleared"));
}

#[test]
fn results_that_may_rest_on_a_refuted_store_are_withdrawn_and_a_keyed_one_runs_again() {
    let mut cluster = Cluster::stopped();
    import_bad_entries(&cluster, "coordinator", 700);
    import_bad_entries(&cluster, "opposed", -700);
    cluster.start(1);
    let keyed = "solve start --depth 4 --exact --key first";
    let score = cluster.json(keyed)["score"].take();
    assert_eq!(cluster.json("solve nim:1,2,3")["outcome"], "P");
    cluster.json("value domineering:2x2");
    assert_eq!(cluster.json(keyed)["job"], "1");
    cluster.add_worker("opposed", "");
    eventually("the store is cleared", || cluster.log("opposed").contains("this replica was cleared"));
    let later = cluster.json("solve nim:1,2");

    cluster.stop();
    cluster.start(1);
    let [search, outcome, calculation] = [1, 2, 3].map(|job| cluster.json(&format!("job show {job}")));
    assert!(search["score"].is_null() && search["withdrawn"]["score"] == score, "{search}");
    assert!(outcome["outcome"].is_null() && outcome["result"] == "unknown", "{outcome}");
    assert!(outcome["warning"].as_str().unwrap().contains("withdrawn"));
    assert_eq!(calculation["report"]["value"], "+-1");
    assert_eq!(cluster.json("job show 4"), later);
    for _ in 0..2 {
        let again = cluster.json(keyed);
        assert!(again["score"] == score && again["job"] == "5", "{again}");
    }
}

#[test]
fn replicas_that_contradict_each_other_are_cleared_unasked() {
    let mut cluster = Cluster::stopped();
    import_bad_entries(&cluster, "coordinator", 700);
    import_bad_entries(&cluster, "w0", -700);
    cluster.start(1);
    eventually("the worker is cleared", || cluster.log("w0").contains("this replica was cleared"));
    assert!(cluster.log("coordinator").contains("the store is cleared: the store holds contradictory bounds"));
    assert_eq!(cluster.json(&format!("solve {SEARCH}"))["score"], sequential_score(SEARCH));
}

#[test]
fn a_running_cluster_can_be_cleared_and_its_jobs_begin_again() {
    let mut cluster = Cluster::with_workers(1);
    let nodes = |cluster: &Cluster| cluster.json(&format!("solve {SEARCH}"))["nodes"].as_u64().unwrap();
    let (cold, warm) = (nodes(&cluster), nodes(&cluster));
    let endless = cluster.submit(&format!("{MIDDLE} --latency 20ms"));
    cluster.await_depth(&endless, 3);
    assert_eq!(cluster.json("store clear")["epoch"], 1);
    let cleared = nodes(&cluster);
    assert!(4 * warm < cold && 2 * cleared > cold, "{cold} {warm} {cleared}");
    let cancelled = cluster.json(&format!("job cancel {endless}"));
    assert!(cancelled["warning"].as_str().unwrap().contains("began again"), "{cancelled}");

    cluster.stop();
    cluster.start(1);
    assert!(!cluster.log("w0").contains("cleared"));
    assert_eq!(cluster.json("store clear")["epoch"], 2);
}
