//! What a coordinator keeps of its jobs, and for how long.

#![cfg(unix)]

use std::fs;
use std::path::{Path, PathBuf};

use crate::common::*;

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|item| item.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

fn ids(cluster: &Cluster) -> Vec<String> {
    let listed = cluster.json("job list");
    listed["jobs"].as_array().unwrap().iter().map(|job| job["job"].as_str().unwrap().into()).collect()
}

fn golden(name: &str) -> Cluster {
    let cluster = Cluster::stopped();
    copy_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden").join(name), &cluster.path("coordinator"));
    cluster
}

#[test]
fn rules_are_stored_once_and_outlast_a_restart() {
    let mut cluster = Cluster::with_workers(0);
    let rules = include_str!("../examples/gdl/quarry.kif").to_owned() + &"; padding\n".repeat(50_000);
    fs::write(cluster.path("rules.kif"), &rules).unwrap();
    let search = format!("gdl:{}", cluster.path("rules.kif").display());
    let jobs = Vec::from_iter((0..20).map(|_| cluster.submit(&search)));
    jobs[1..].iter().for_each(|job| drop(cluster.json(&format!("job cancel {job}"))));
    cluster.stop();
    let stored: u64 = files_below(&cluster.path("coordinator")).iter().map(|path| path.metadata().unwrap().len()).sum();
    assert!(stored < 8 * rules.len() as u64, "{stored} bytes");

    fs::remove_dir_all(cluster.path("coordinator/jobs")).unwrap();
    cluster.start(1);
    assert_eq!(cluster.json("job wait 1")["goals"], json(&format!("solve {search} --sequential"))["goals"]);
    assert_eq!(ids(&cluster).len(), 20);
}

#[test]
fn retention_deletes_only_ended_jobs_and_never_frees_an_id() {
    let mut cluster = Cluster::stopped();
    cluster.start_coordinator(plygrid("coordinator --retention 100ms"));
    let (waiting, ended) = (cluster.submit("start --depth 3"), cluster.submit("start --depth 3 --key a"));
    cluster.json(&format!("job cancel {ended}"));
    eventually("the ended job is deleted", || ids(&cluster) == [waiting.clone()]);
    cluster.stop();
    assert_eq!(json(&format!("store verify --data {}", cluster.path("coordinator").display()))["jobs"], 1);

    fs::remove_dir_all(cluster.path("coordinator/jobs")).unwrap();
    cluster.start(0);
    assert_eq!(cluster.submit("start --depth 4 --key a"), "3");
    assert_eq!(ids(&cluster), ["3", "1"]);
}

#[test]
fn a_stop_between_the_two_copies_is_not_damage() {
    let mut cluster = Cluster::with_workers(0);
    let job = cluster.submit("start --depth 3");
    cluster.stop();
    let behind = fs::read(cluster.path("coordinator/jobs/db")).unwrap();
    cluster.start(0);
    cluster.json(&format!("job cancel {job}"));
    cluster.stop();
    fs::write(cluster.path("coordinator/jobs/db"), behind).unwrap();

    json(&format!("store verify --data {}", cluster.path("coordinator").display()));
    cluster.start(0);
    assert_eq!(cluster.json(&format!("job show {job}"))["state"], "cancelled");
    assert!(!cluster.path("coordinator/damaged").exists());
}

#[test]
fn a_missing_blob_is_set_aside() {
    let mut cluster = golden("coordinator-1");
    // Format 1 kept the jobs in sled too, which gives a large value a file of its own.
    for folder in ["jobs", "store/gen-00000000"].map(|name| cluster.path("coordinator").join(name)) {
        let database = plygrid_store::open_database(&folder).unwrap();
        database.insert([0; 8], vec![7; 1 << 20]).unwrap();
        database.flush().unwrap();
        drop(database);
        // Once a snapshot names the blob, sled no longer takes its loss for a write that never ended.
        drop(plygrid_store::open_database(&folder).unwrap());
        let blobs = files_below(&folder.join("blobs"));
        assert!(!blobs.is_empty());
        blobs.into_iter().for_each(|blob| fs::remove_file(blob).unwrap());
    }
    cluster.start(0);
    assert_eq!(cluster.log("coordinator").matches("one of its files is missing").count(), 2);
    assert_eq!(ids(&cluster), ["2", "1"]);
}

/// The files were written by format 2 and must never be regenerated: add a new set for a new format.
#[test]
fn jobs_in_format_2_still_open_from_either_copy() {
    for lost in ["jobs.log", "jobs/db"] {
        let mut cluster = golden("coordinator-2");
        fs::remove_file(cluster.path("coordinator").join(lost)).unwrap();
        cluster.start(1);
        assert!(!cluster.path("coordinator/damaged").exists());
        assert_eq!(cluster.json("job show 1")["score"], sequential_score("start --depth 6 --eval placement --exact"));
        assert_eq!(cluster.submit("start --depth 6 --eval placement --exact --key first"), "1");
        assert_eq!(
            cluster.json("job wait 2")["goals"],
            json("solve gdl:examples/gdl/quarry.kif --sequential")["goals"]
        );
        assert_eq!(cluster.json("store clear")["epoch"], 2);
    }
}
