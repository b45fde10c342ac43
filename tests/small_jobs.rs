//! What makes small jobs quick must change no answer, and lose no job.

#![cfg(unix)]

use std::fs;
use std::sync::Mutex;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::common::*;

/// So many clients submit a job each, all at once. Returns the ids.
fn submit_together(cluster: &Cluster, clients: usize, job: impl Fn(usize) -> Value + Sync) -> Vec<String> {
    let api = Api(cluster.http.clone());
    let paths = Mutex::new(vec![String::new(); clients]);
    std::thread::scope(|scope| {
        for client in 0..clients {
            let (api, paths, job) = (&api, &paths, &job);
            scope.spawn(move || {
                let path = api.submit(job(client));
                paths.lock().unwrap()[client] = path;
            });
        }
    });
    paths.into_inner().unwrap()
}

#[test]
fn jobs_that_are_acknowledged_together_survive_a_kill_in_either_copy() {
    let mut original = Cluster::with_workers(0);
    let job = |client| json!({ "position": format!("nim:{}", client / 2), "key": format!("key {}", client / 2) });
    let paths = submit_together(&original, 48, job);
    original.coordinator.as_ref().unwrap().signal(Signal::KILL);
    original.coordinator.take().unwrap().0.wait().unwrap();
    assert!(paths.chunks(2).all(|twins| twins[0] == twins[1]), "{paths:?}");
    for lost in ["jobs.log", "jobs/db"] {
        let mut cluster = Cluster::stopped();
        copy_folder(&original.path(""), &cluster.path(""));
        fs::remove_file(cluster.path("coordinator").join(lost)).unwrap();
        cluster.start(1);
        let api = Api(cluster.http.clone());
        for (heap, path) in paths.iter().step_by(2).enumerate() {
            assert_eq!(api.get(&format!("{path}?wait=50s"))["nim_value"], heap, "{lost}");
        }
        assert_eq!(api.get("jobs")["jobs"].as_array().unwrap().len(), 24);
    }
}

#[test]
fn tiny_jobs_need_no_cluster_and_larger_ones_still_get_it() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "nim:1,2\nclobber:4x5\nkayles:70\ndomineering:2x3\nW:W31,33,37:B19,26\n").unwrap();
    let batch = |target| json(&format!("solve --batch {} {target}", file.path().display()))["results"].take();
    let [usual, sequential, embedded] = ["", "--sequential", "--workers 1"].map(batch);
    for field in ["result", "outcome", "nim_value", "plies"] {
        (0..5).for_each(|place| assert_eq!(usual[place][field], sequential[place][field]));
    }
    let worker = |job: &Value| job["workers"][0]["id"].clone();
    assert_eq!([&usual[0], &usual[1], &embedded[1]].map(worker), ["sequential", "worker-1", "worker-1"]);
    assert_eq!(worker(&json("solve start --depth 1 --latency 100us")), "worker-1");
}

#[test]
fn a_hard_quotient_is_left_to_the_search_for_small_heaps() {
    // A slow and obvious twin: the digits say how many heaps may be left after taking 1 to 5.
    fn wins(heaps: Vec<usize>, known: &mut std::collections::HashMap<Vec<usize>, bool>) -> bool {
        if let Some(&wins) = known.get(&heaps) {
            return wins;
        }
        let mut options = Vec::new();
        for (place, &heap) in heaps.iter().enumerate() {
            for (take, digit) in (1..=heap).zip([7, 3, 5, 3, 5]) {
                for smaller in 0..=(heap - take) / 2 {
                    let parts = Vec::from_iter([smaller, heap - take - smaller].into_iter().filter(|&part| part > 0));
                    if digit >> parts.len() & 1 == 1 {
                        let mut option = [&heaps[..place], &heaps[place + 1..], &parts].concat();
                        option.sort();
                        options.push(option);
                    }
                }
            }
        }
        let result = options.is_empty() || options.into_iter().any(|option| !wins(option, known));
        *known.entry(heaps).or_insert(result)
    }
    let cells = json("table octal/0.73535:{a},{b} --for a=1..20,b=1..6 --misere")["cells"].take();
    let known = &mut Default::default();
    for cell in cells.as_array().unwrap() {
        let heaps = ["a", "b"].map(|name| cell["parameters"][name].as_u64().unwrap() as usize);
        assert_eq!(cell["entry"], if wins(heaps.into(), known) { "N" } else { "P" }, "{heaps:?}");
    }
}
