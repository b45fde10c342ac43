//! Hub engines that workers offer.

use serde_json::json;

use super::{logged, script};
use crate::common::{BINARY, Cluster, eventually, parse, plygrid, refused};

/// It crashes once if there is a file `crash`, and searches until it is stopped if there is a file `ponder`.
const STUB: &str = r#"
echo started >> log
while read -r command rest; do
  case $command in
    hub) echo wait;;
    init) echo ready;;
    level) echo "$rest" >> log;;
    go) if rm crash; then exit; elif [ -e ponder ]; then echo pondering >> log; else
          sleep 0.05; echo 'info depth=7 score=99.97 nodes=5000 pv="28x19x23 14x23x19 1-2"'; echo 'done move=28x19x23'
        fi;;
    stop) echo stopped >> log; echo 'done move=28x19x23';;
  esac
done
"#;
const SEARCH: &str = "draughts:start --moves 32-28,19-23 --engine stub";

#[test]
fn a_worker_runs_the_engine_that_it_offers() {
    let (mut cluster, folder) = (Cluster::with_workers(1), tempfile::tempdir().unwrap());
    let (path, log) = (|name: &str| folder.path().join(name), || logged(folder.path(), "log"));
    refused(cluster.command(&format!("solve {SEARCH} --depth 7")), 2, "no worker offers the engine stub");
    let mut worker = plygrid(&format!("worker --threads 1 --name owner --coordinator {}", cluster.url));
    worker.env("PLYGRID_OFFER_ENGINE", format!("stub={}; absent=/no/such/engine", script(folder.path(), STUB)));
    cluster.workers.push(crate::common::Process::start(worker.stderr(std::process::Stdio::null())));
    cluster.await_workers(2);
    assert_eq!(cluster.json("status")["workers"][1]["engines"], json!(["stub", "absent"]));

    // The engine outlasts both limits, and its answer still counts.
    for limit in ["--time 1ms", "--nodes 10"] {
        let found = cluster.json(&format!("solve {SEARCH} {limit}"));
        let figures = ["result", "plies", "score", "depth", "pv", "nodes", "tasks"].map(|field| &found[field]);
        assert_eq!(json!(figures), json!(["unknown", null, 9997, 7, ["28x19", "14x23"], 5000, 1]));
        assert_eq!((&found["workers"][0]["id"], &found["store"]["writes"]), (&json!("owner"), &json!(0)));
    }
    assert_eq!(log(), ["started", "move-time=0.001", "nodes=10"]);

    std::fs::write(path("crash"), "").unwrap();
    assert_eq!(cluster.json(&format!("solve {SEARCH} --depth 7"))["score"], 9997);
    std::fs::write(path("ponder"), "").unwrap();
    let job = cluster.submit(&format!("{SEARCH} --depth 99"));
    eventually("the engine searches", || log().contains(&"pondering".into()));
    cluster.command(&format!("job cancel {job}")).output().unwrap();
    eventually("the engine is stopped", || log().contains(&"stopped".into()));
    assert_eq!(log()[3..], ["depth=7", "started", "depth=7", "depth=99", "pondering", "stopped"]);

    std::fs::remove_file(path("ponder")).unwrap();
    refused(cluster.command("solve draughts:start --engine stub --depth 7"), 1, "28x19x23 is not legal");
    refused(cluster.command("solve draughts:start --engine absent --depth 7"), 1, "cannot start /no/such/engine");
    refused(cluster.command("solve draughts:start --engine /bin/true --depth 7"), 2, "never a command");
    refused(cluster.command("solve draughts:start --engine stub"), 2, "needs a limit");
    refused(cluster.command("solve nim:3 --engine stub --depth 7"), 2, "only draughts");
}

#[test]
fn an_embedded_cluster_runs_a_real_engine_on_a_small_board() {
    let mut solve = plygrid("solve draughts/russian:start --depth 6 --json --engine self --workers 1 --offer-engine");
    let found = parse(&solve.arg(format!("self='{BINARY}' hub --settings exact,eval=structure")).output().unwrap());
    let own = crate::common::json("solve draughts/russian:start --depth 6 --exact --eval structure --sequential");
    assert_eq!((&found["score"], &found["pv"]), (&own["score"], &own["pv"]));
}
