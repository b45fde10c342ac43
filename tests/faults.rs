//! Real processes that are killed, frozen, or given damaged files and full disks.

#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::sync::Arc;

use plygrid_jobs::Catalog;
use plygrid_proto::{Games, JobSpec};
use plygrid_search::{Calculated, Problem};
use rustix::process::Signal;

use crate::common::*;

const DEEP: &str = "--depth 16 --eval placement --exact";

#[test]
fn a_job_survives_killed_frozen_and_leaving_workers() {
    let mut cluster = Cluster::with_workers(4);
    // The latency keeps the job running on any machine.
    let job = cluster.submit(&format!("{MIDDLE} {DEEP} --latency 20ms --grain 20k"));
    cluster.await_depth(&job, 8);
    cluster.workers[0].signal(Signal::KILL);
    cluster.workers[1].signal(Signal::STOP);
    cluster.workers[2].signal(Signal::INT);
    assert_eq!(cluster.workers[2].finish().0, Some(0));
    cluster.await_workers(1);
    cluster.workers[1].signal(Signal::CONT);
    cluster.await_workers(2);
    assert_eq!(cluster.json(&format!("job wait {job}"))["score"], sequential_score(&format!("{MIDDLE} {DEEP}")));
    let metrics = cluster.metrics("");
    assert!(metrics.contains("\nplygrid_workers_lost_total 2\n"), "{metrics}");
}

#[test]
fn a_second_signal_hands_an_endless_task_back() {
    let mut cluster = Cluster::with_workers(1);
    // Each request to the store takes 20 s, so the task cannot end by itself.
    cluster.submit("start --store blocking --blocking-depth 1 --latency 10s --latency-on store");
    eventually("the worker has a task", || cluster.json("status")["workers"][0]["tasks"] == 1);
    cluster.workers[0].signal(Signal::TERM);
    eventually("it drains", || cluster.log("w0").contains("finishing the running tasks"));
    assert_eq!(cluster.json("status")["workers"][0]["tasks"], 1);
    cluster.workers[0].signal(Signal::TERM);
    assert_eq!(cluster.workers[0].finish().0, Some(0));
    cluster.await_workers(0);
}

/// <https://github.com/lichess-org/fishnet/issues/74>
#[test]
fn one_signal_lets_a_job_finish_and_two_hand_it_back_and_each_counts_once() {
    let mut cluster = Cluster::with_workers(0);
    // Each job is one task for this engine, which answers once the gate is open or it is told to stop.
    let (gate, engine) = (cluster.path("gate"), cluster.path("engine"));
    let script = format!(
        "#!/bin/sh\nwhile read -r command rest; do case $command in \
        hub) echo wait;; init) echo ready;; ping) echo pong;; stop) kill $!; echo done move=32-28;; \
        go) (until [ -e {gate:?} ] || [ ! -e {engine:?} ]; do sleep 0.05; done; \
            echo info depth=3 score=0 pv=32-28; echo done move=32-28) & ;; esac; done"
    );
    fs::write(&engine, script).unwrap();
    fs::set_permissions(&engine, fs::Permissions::from_mode(0o700)).unwrap();
    let offer = format!("--offer-engine gate={}", engine.display());
    cluster.add_worker("w0", &offer);
    cluster.await_workers(1);
    let metric = |cluster: &Cluster, name: &str| -> u64 {
        let (metrics, prefix) = (cluster.metrics(""), format!("plygrid_{name} "));
        metrics.lines().find_map(|line| line.strip_prefix(&prefix)).unwrap().parse().unwrap()
    };
    fs::write(cluster.path("games.pdn"), "[GameType \"20\"] * ".repeat(3)).unwrap();
    let mut client =
        Process::start(cluster.command("analyze games.pdn --engine gate --depth 3").current_dir(cluster.path("")));
    eventually("the worker has a task", || metric(&cluster, "tasks_held") > 0);
    cluster.workers[0].signal(Signal::INT);
    eventually("it drains", || cluster.log("w0").contains("finishing the running tasks"));
    fs::write(&gate, "").unwrap();
    assert_eq!(cluster.workers[0].finish().0, Some(0));
    fs::remove_file(&gate).unwrap();
    eventually("its job has ended", || metric(&cluster, "jobs_done_total") > 0);
    assert!(metric(&cluster, "jobs_done_total") < 3 && metric(&cluster, "tasks_reissued_total") == 0);

    let done = metric(&cluster, "jobs_done_total");
    cluster.add_worker("w1", &offer);
    eventually("the next worker has a task", || metric(&cluster, "tasks_held") > 0);
    cluster.workers[1].signal(Signal::INT);
    eventually("it drains", || cluster.log("w1").contains("finishing the running tasks"));
    cluster.workers[1].signal(Signal::INT);
    assert_eq!((cluster.workers[1].finish().0, metric(&cluster, "jobs_done_total")), (Some(0), done));

    fs::write(&gate, "").unwrap();
    (2..4).for_each(|number| cluster.add_worker(&format!("w{number}"), &offer));
    let (status, report) = client.finish();
    assert!(
        status == Some(0) && (0..3).all(|game| report["games"][game]["start"]["depth"].as_u64() > Some(0)),
        "{report}"
    );
    assert_eq!(metric(&cluster, "jobs_done_total"), 3);
}

/// <https://github.com/official-stockfish/fishtest/pull/1978>
#[test]
fn a_killed_coordinator_resumes_and_its_client_keeps_waiting() {
    let mut cluster = Cluster::with_workers(2);
    // The round trips keep the job going well past its first checkpoint, which comes after 4 s.
    let mut client =
        Process::start(&mut cluster.command(&format!("solve {MIDDLE} {DEEP} --latency 150ms --grain 50k --store off")));
    eventually("there is a checkpoint", || cluster.path("coordinator/checkpoint-1").exists());
    cluster.coordinator = None;
    cluster.start_coordinator(plygrid("coordinator"));
    let (status, found) = client.finish();
    assert_eq!((status, &found["score"]), (Some(0), &sequential_score(&format!("{MIDDLE} {DEEP}"))));
    assert!(cluster.log("coordinator").contains("resumed from a checkpoint"));
    cluster.await_workers(2);
    assert!(cluster.metrics("").contains("\nplygrid_jobs_done_total 1\n"));
    eventually("the checkpoint is removed", || !cluster.path("coordinator/checkpoint-1").exists());
}

#[test]
fn damage_to_any_one_file_loses_no_job() {
    let mut original = Cluster::with_workers(1);
    let done = original.json("solve start --depth 13 --exact --key first");
    let endless = original.submit(&format!("{MIDDLE} --latency 100ms --grain 1000"));
    eventually("there is a checkpoint", || original.path("coordinator/checkpoint-2").exists());
    original.stop();
    assert_eq!(json(&format!("store verify --data {}", original.path("coordinator").display()))["jobs"], 2);

    for file in ["jobs.log", "jobs/db", "store/gen-00000000/db", "store/gen-00000000/count", "checkpoint-2"] {
        for is_truncated in [false, true] {
            let mut cluster = Cluster::stopped();
            copy_folder(&original.path(""), &cluster.path(""));
            let path = cluster.path("coordinator").join(file);
            let mut bytes = fs::read(&path).unwrap();
            let used = bytes.iter().rposition(|&byte| byte != 0).unwrap();
            if is_truncated {
                bytes.truncate(used / 2);
            } else {
                bytes[used / 3..used].iter_mut().step_by(97).for_each(|byte| *byte ^= 0xff);
            }
            fs::write(&path, bytes).unwrap();
            if !file.starts_with("checkpoint") {
                let verified = plygrid(&format!("store verify --data {}", cluster.path("coordinator").display()))
                    .output()
                    .unwrap();
                assert_eq!(verified.status.code(), Some(1), "{file}");
            }

            cluster.start(1);
            assert!(cluster.log("coordinator").contains("set aside"), "{file}: {}", cluster.log("coordinator"));
            assert_eq!(cluster.json("job show 1"), done, "{file}");
            assert_eq!(cluster.submit("start --depth 13 --exact --key first"), "1");
            assert_eq!(cluster.json(&format!("job cancel {endless}"))["state"], "cancelled");
            if file.starts_with("store") {
                eventually("the store is refilled", || cluster.log("coordinator").contains("store refilled"));
                cluster.stop();
                assert!(
                    json(&format!("store verify --data {}", cluster.path("coordinator").display()))["entries"]
                        .as_u64()
                        .unwrap()
                        > 100
                );
            }
        }
    }
}

#[test]
fn a_full_disk_refuses_jobs_and_keeps_those_it_accepted() {
    // Past this limit on a file's size, writes fail as they do on a full disk.
    let mut limited = isolate(Command::new("sh"));
    limited
        .args(["-c", "trap '' XFSZ; ulimit -f 2200; exec \"$0\" coordinator \"$@\"", BINARY])
        .env("PLYGRID_LOG", "warn");
    let mut cluster = Cluster::stopped();
    cluster.start_coordinator(limited);
    cluster.add_worker("w0", "");
    let endless = cluster.submit(MIDDLE);
    eventually("the store has filled the disk", || cluster.log("coordinator").contains("in memory only"));
    assert!(cluster.json(&format!("job cancel {endless}"))["best_move"].is_string());

    let bulky = |cluster: &Cluster| {
        let mut command = cluster.command("solve start --depth 2 --detach");
        command.arg(format!("--moves=32-28{}", " ".repeat(20_000)));
        command
    };
    let accepted = (0..200).take_while(|_| bulky(&cluster).output().unwrap().status.success()).count();
    refused(bulky(&cluster), 1, "the job cannot be recorded");
    cluster.coordinator = None;
    cluster.start_coordinator(plygrid("coordinator"));
    assert!(accepted > 0 && cluster.json("job list")["jobs"].as_array().unwrap().len() > accepted);
    assert_eq!(cluster.json("job wait 2")["state"], "done");
}

/// Games in which every calculation has a report of 5 MiB.
struct Verbose;

impl Games for Verbose {
    fn load(&self, spec: &JobSpec) -> Result<Arc<dyn Problem>, plygrid_search::SetupError> {
        Ok(Calculated::of(Catalog::default().load(spec)?.position(), |_| Ok("0".repeat(5 << 20))))
    }

    fn evaluators(&self) -> String {
        Catalog::default().evaluators()
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_report_too_large_to_send_fails_its_job_and_loses_no_worker() {
    let cluster = Cluster::with_workers(0);
    let replica = plygrid_store::Replica::open(1 << 16, None).unwrap();
    let worker =
        plygrid_worker::Worker::new("verbose".into(), 1, replica, Default::default(), Arc::new(Verbose)).unwrap();
    let connection = plygrid_proto::dial(&cluster.url, &Default::default()).unwrap();
    tokio::spawn(async move { worker.serve(connection).await });
    refused(cluster.command("value domineering:2x2"), 1, "a cluster takes 4194304; use --sequential");
    assert!(cluster.metrics("").contains("\nplygrid_workers_lost_total 0\n"));
}

#[test]
fn verifying_a_folder_leaves_its_jobs_as_they_were() {
    let mut cluster = Cluster::with_workers(1);
    cluster.json("solve nim:1,2");
    // After a crash, opening the database would also repair it.
    drop(cluster.coordinator.take());
    let read = || ["jobs/db", "jobs.log"].map(|name| std::fs::read(cluster.path("coordinator").join(name)).unwrap());
    let before = read();
    assert_eq!(json(&format!("store verify --data {}", cluster.path("coordinator").display()))["jobs"], 1);
    assert!(read() == before);
}

#[test]
fn a_command_with_an_embedded_cluster_outlasts_a_long_pause() {
    let mut command = plygrid("solve draughts:start --exact --time 9s --workers 2 --json");
    let child = command.stdout(std::process::Stdio::piped()).spawn().unwrap();
    let pid = rustix::process::Pid::from_child(&child);
    for (seconds, signal) in [(1, Signal::STOP), (7, Signal::CONT)] {
        std::thread::sleep(std::time::Duration::from_secs(seconds));
        rustix::process::kill_process(pid, signal).unwrap();
    }
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["state"], "done");
}
