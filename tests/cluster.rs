//! A coordinator and workers as processes, when nothing goes wrong.

#![cfg(unix)]

use std::path::Path;

use crate::common::*;

#[test]
fn three_workers_share_a_job_and_start_warm_after_a_restart() {
    let mut cluster = Cluster::with_workers(3);
    let search = format!("{MIDDLE} --depth 15 --eval placement --exact");
    let found = cluster.json(&format!("solve {search}"));
    assert_eq!(found["score"], sequential_score(&search));
    assert!(found["store"]["remote_hits"].as_u64().unwrap() > 0);
    let shares: Vec<u64> =
        found["workers"].as_array().unwrap().iter().map(|share| share["nodes"].as_u64().unwrap()).collect();
    assert!(shares.len() == 3 && shares.iter().all(|share| 8 * share > found["nodes"].as_u64().unwrap()), "{found}");

    cluster.stop();
    cluster.start(3);
    assert_eq!(cluster.json(&format!("job wait {}", found["job"].as_str().unwrap())), found);
    let further =
        format!("solve {MIDDLE} --moves {} --depth 14 --eval placement --exact", found["best_move"].as_str().unwrap());
    let (warm, cold) = (cluster.json(&further), Cluster::with_workers(3).json(&further));
    assert_eq!(warm["score"], cold["score"]);
    assert!(2 * warm["nodes"].as_u64().unwrap() < cold["nodes"].as_u64().unwrap(), "{warm} {cold}");
}

#[test]
fn jobs_run_together_and_can_be_listed_and_cancelled() {
    let mut cluster = Cluster::with_workers(0);
    let (endless, short) = (cluster.submit(MIDDLE), cluster.submit("start --depth 12 --audit 20%"));
    cluster.add_worker("late", "");
    cluster.add_worker("later", "");
    let found = cluster.json(&format!("job wait {short}"));
    assert_eq!(found["score"], sequential_score("start --depth 12 --exact"));
    assert!(found["audits"].as_u64().unwrap() > 0);

    cluster.await_depth(&endless, 5);
    let cancelled = cluster.json(&format!("job cancel {endless}"));
    assert!(cancelled["state"] == "cancelled" && cancelled["best_move"].is_string());
    let states: Vec<_> =
        cluster.json("job list")["jobs"].as_array().unwrap().iter().map(|job| job["state"].clone()).collect();
    assert_eq!(states, ["done", "cancelled"]);
    refused(cluster.command("job show 99"), 2, "there is no job");
    assert!(cluster.metrics("").contains("\nplygrid_jobs_done_total 1\n"));
}

#[test]
fn jobs_that_overtake_each_other_lose_no_task() {
    let mut cluster = Cluster::stopped();
    cluster.start_coordinator(plygrid("coordinator --latency 1ms --jitter 500us"));
    cluster.workers.push(Process::start(&mut plygrid(&format!("worker --threads 2 --coordinator {}", cluster.url))));
    let batch = cluster.path("batch");
    std::fs::write(&batch, String::from_iter((1..=100).map(|heap| format!("nim:{}\n", heap % 9)))).unwrap();
    let mut client = Process::start(&mut cluster.command(&format!("value --batch {}", batch.display())));
    eventually("every job is done", || cluster.metrics("").contains("\nplygrid_jobs_done_total 100\n"));
    assert_eq!(client.finish().0, Some(0));

    let search = |latency| format!("{MIDDLE} --depth 12 --exact --grain 2k --latency {latency}");
    for job in ["100us", "5ms"].map(|latency| cluster.submit(&search(latency))) {
        assert_eq!(cluster.json(&format!("job wait {job}"))["state"], "done");
    }
    assert!(cluster.metrics("").contains("\nplygrid_tasks_reissued_total 0\n"));
}

#[test]
fn a_key_makes_a_submission_idempotent_and_a_full_queue_pushes_back() {
    let mut cluster = Cluster::stopped();
    cluster.start_coordinator(plygrid("coordinator --max-jobs 2"));
    let first = cluster.submit("start --depth 3 --key a");
    cluster.coordinator = None;
    cluster.start_coordinator(plygrid("coordinator --max-jobs 2"));
    assert_ne!(cluster.submit("start --depth 3 --key b"), first);
    assert_eq!(cluster.submit("start --depth 3 --key a"), first);
    refused(cluster.command("solve start --depth 4 --key a --detach"), 2, "which is different");
    refused(cluster.command("solve start --detach"), 1, "the queue is full");
}

#[test]
fn a_busy_port_a_locked_folder_and_a_missing_coordinator_are_explained() {
    let mut cluster = Cluster::with_workers(0);
    let (address, data) = (cluster.url.trim_start_matches("http://").to_owned(), cluster.path("coordinator"));
    refused(
        plygrid(&format!("coordinator --listen {address} --data {}", cluster.path("other").display())),
        1,
        "in use",
    );
    refused(
        plygrid(&format!("coordinator --listen 127.0.0.1:0 --data {}", data.display())),
        1,
        "locked by another process",
    );
    refused(
        plygrid(&format!("worker --coordinator {address} --data {}", data.display())),
        1,
        "locked by another process",
    );
    cluster.stop();
    refused(cluster.command("status"), 1, &format!("no coordinator answers at {}", cluster.url));
    refused(cluster.command("solve start"), 1, "no coordinator answers");
}

#[tokio::test]
async fn health_and_reflection_answer() {
    use tonic_health::pb::{HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient};
    use tonic_reflection::pb::v1::{
        ServerReflectionRequest, server_reflection_client::ServerReflectionClient,
        server_reflection_request::MessageRequest,
    };

    let cluster = Cluster::with_workers(0);
    let connection = plygrid_proto::dial(&cluster.url, &Default::default()).unwrap();
    let health =
        HealthClient::new(connection.clone()).check(HealthCheckRequest { service: "plygrid.v1.Jobs".into() }).await;
    assert_eq!(health.unwrap().get_ref().status(), ServingStatus::Serving);
    let request = ServerReflectionRequest {
        host: String::new(),
        message_request: Some(MessageRequest::ListServices(String::new())),
    };
    let mut answers =
        ServerReflectionClient::new(connection).server_reflection_info(tokio_stream::iter([request])).await.unwrap();
    assert!(format!("{:?}", answers.get_mut().message().await).contains("plygrid.v1.Jobs"));
}

/// The files were written by format 1 and must never be regenerated: add a new set for a new format.
#[test]
fn data_in_format_1_still_opens() {
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden");
    let mut cluster = Cluster::stopped();
    copy_folder(&golden.join("coordinator-1"), &cluster.path("coordinator"));
    cluster.start(1);
    let log = cluster.log("coordinator");
    assert!(log.contains("resumed from a checkpoint") && !log.contains("damaged"), "{log}");
    assert!(cluster.json("job cancel 2")["depth"].as_u64().unwrap() >= 6);
    let stored = cluster.json("job show 1");
    assert_eq!(stored["score"], sequential_score("start --depth 13 --eval placement --exact"));

    // Hits show that the keys, as well as the files, still mean the same.
    eventually("the worker has caught up", || cluster.log("w0").contains("caught up"));
    let again = cluster.json("solve start --depth 13 --eval placement --exact");
    assert!(4 * again["nodes"].as_u64().unwrap() < stored["nodes"].as_u64().unwrap(), "{again} {stored}");

    let imported =
        json(&format!("store import {} --data {}", golden.join("export-1").display(), cluster.path("new").display()));
    assert!(imported["entries"].as_u64().unwrap() > 100);
    assert_eq!(json(&format!("store stats --data {}", cluster.path("new").display()))["entries"], imported["entries"]);
}
