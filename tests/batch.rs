//! Batches: restarts of the coordinator, streaming, and resuming.

#![cfg(unix)]

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::common::*;

/// The binary, run in the cluster's folder.
fn beside(cluster: &Cluster, arguments: &str) -> Command {
    let mut command = plygrid(arguments);
    // Tables that other tests have built would be sent to the coordinator, and leave it none to build.
    command.current_dir(cluster.path(".")).env("PLYGRID_TABLES", cluster.path("tables"));
    command
}

fn job_count(cluster: &Cluster) -> usize {
    cluster.json("job list --limit 1000")["jobs"].as_array().unwrap().len()
}

fn column(printed: &Value, name: &str) -> Value {
    printed["results"].as_array().unwrap().iter().map(|row| row[name].clone()).collect()
}

type Filter = Box<dyn FnMut(&[u8]) -> bool + Send>;

/// A way to the coordinator whose first connection loses every answer once the client has sent `marker`.
fn lossy_url(cluster: &Cluster, marker: &'static str) -> String {
    let (listener, far) = (TcpListener::bind("127.0.0.1:0").unwrap(), cluster.url.replace("http://", ""));
    let url = format!("http://{}", listener.local_addr().unwrap());
    let pass = |from: &TcpStream, to: &TcpStream, mut is_kept: Filter| {
        let (mut from, mut to, mut bytes) = (from.try_clone().unwrap(), to.try_clone().unwrap(), vec![0; 1 << 16]);
        std::thread::spawn(move || {
            while let Ok(length @ 1..) = from.read(&mut bytes) {
                let _ = is_kept(&bytes[..length]).then(|| to.write_all(&bytes[..length]));
            }
            to.shutdown(Shutdown::Both)
        });
    };
    let was_sent = Arc::new(AtomicBool::new(false));
    std::thread::spawn(move || {
        for near in listener.incoming().flatten() {
            let Ok(far) = TcpStream::connect(&far) else { continue };
            let (is_first, sent, seen) = (!was_sent.load(Ordering::SeqCst), was_sent.clone(), was_sent.clone());
            let watch = move |bytes: &[u8]| {
                sent.fetch_or(String::from_utf8_lossy(bytes).contains(marker), Ordering::SeqCst);
                true
            };
            pass(&near, &far, Box::new(watch));
            pass(&far, &near, Box::new(move |_| !(is_first && seen.load(Ordering::SeqCst))));
        }
    });
    url
}

#[test]
fn every_command_survives_a_restart_that_loses_an_acknowledgement_and_its_jobs_count_once() {
    let mut cluster = Cluster::with_workers(0);
    cluster.add_worker("w0", "");
    let mut offering = plygrid(&format!("worker --threads 1 --coordinator {} --offer-engine", cluster.url));
    offering.arg(format!("own={BINARY} hub")).arg("--data").arg(cluster.path("w1"));
    cluster.workers.push(Process::start(offering.stderr(File::create(cluster.path("w1.log")).unwrap())));
    fs::write(cluster.path("nim.txt"), "nim:1\nnim:2\nnim:3\n").unwrap();
    fs::write(cluster.path("one.pdn"), "1. 32-28 *").unwrap();
    parse(&beside(&cluster, "oracle build 0.351 --json").output().unwrap());
    for (arguments, marker, jobs) in [
        ("solve nim:1,2", "nim:", 1),
        ("value --batch nim.txt", "nim:", 3),
        ("table domineering --rows 2 --cols 2..3", "domineering:", 2),
        ("oracle verify 0.351.oracle --counters 8 --shares 2", "0.351", 2),
        ("analyze one.pdn --depth 2 --engine own", "own", 2),
        ("match --opponent self:depth=1 --settings depth=1 --games 2", "draughts", 1),
        ("train --out trained --games 100 --nodes 1", "structure", 1),
        ("tables build --pieces 2 --tables none", "endgame-0", 3),
    ] {
        cluster.await_workers(2);
        let (before, url) = (job_count(&cluster), lossy_url(&cluster, marker));
        let mut client = Process::start(&mut beside(&cluster, &format!("{arguments} --cluster {url} --json")));
        eventually(&format!("{arguments} has a job"), || job_count(&cluster) > before);
        cluster.coordinator = None;
        cluster.start_coordinator(plygrid("coordinator"));
        let (status, printed) = client.finish();
        assert_eq!((status, printed.is_object(), job_count(&cluster) - before), (Some(0), true, jobs), "{arguments}");
    }
}

#[test]
fn a_batch_waits_out_a_full_queue_and_a_coordinator_that_comes_back_empty() {
    let mut cluster = Cluster::stopped();
    cluster.start_coordinator(plygrid("coordinator --max-jobs 2"));
    fs::write(cluster.path("nim.txt"), String::from_iter((2..12).map(|heap| format!("nim:{heap}\n")))).unwrap();
    let mut batch = beside(&cluster, &format!("value --batch nim.txt --json --cluster {}", cluster.url));
    let mut batch = Process::start(batch.stderr(File::create(cluster.path("batch.log")).unwrap()));
    eventually("the batch is held up", || cluster.log("batch").contains("the queue is full"));
    cluster.coordinator = None;
    fs::remove_dir_all(cluster.path("coordinator")).unwrap();
    cluster.start_coordinator(plygrid("coordinator --max-jobs 2"));
    cluster.add_worker("w0", "");
    let (status, printed) = batch.finish();
    assert_eq!(status, Some(0), "{}", cluster.log("batch"));
    assert_eq!(column(&printed, "value"), Value::from_iter((2..12).map(|heap| format!("*{heap}"))));

    cluster.stop();
    refused(beside(&cluster, &format!("value --batch nim.txt --cluster {}", cluster.url)), 1, "no coordinator answers");
}

/// The second position is never solved. The third is, but its turn comes only when the batch ends.
const HELD_UP: &str = "nim:1,2,3\ndraughts:start\nnim:4\n";

#[test]
fn results_come_at_once_and_are_all_printed_if_the_coordinator_never_returns() {
    let mut cluster = Cluster::with_workers(2);
    fs::write(cluster.path("batch.txt"), HELD_UP).unwrap();
    let arguments = format!("solve --batch batch.txt --exact --resume journal --json --cluster {}", cluster.url);
    let mut batch = Process::start(&mut beside(&cluster, &arguments));
    let (mut output, mut printed) = (BufReader::new(batch.0.stdout.take().unwrap()), String::new());
    output.read_line(&mut printed).unwrap();
    assert!(printed.contains("nim:1,2,3"), "{printed}");
    eventually("two are done", || fs::read_to_string(cluster.path("journal")).unwrap().lines().count() == 3);
    refused(beside(&cluster, &arguments), 1, "another batch is using journal");
    cluster.coordinator = None;
    batch.signal(Signal::INT);
    output.read_to_string(&mut printed).unwrap();
    assert_eq!(column(&serde_json::from_str(&printed).unwrap(), "line"), json!([1, 3]));
    assert_eq!(batch.finish().0, Some(1));
}

#[test]
fn an_interrupt_cancels_the_rest_and_a_journal_spares_what_was_done() {
    let cluster = Cluster::with_workers(2);
    fs::write(cluster.path("batch.txt"), HELD_UP).unwrap();
    let solve = |more: &str| beside(&cluster, &format!("solve --batch batch.txt --resume journal --json {more}"));
    for jobs in [3, 4] {
        let mut batch = Process::start(&mut solve(&format!("--exact --cluster {}", cluster.url)));
        let lines = || fs::read_to_string(cluster.path("journal")).unwrap().lines().count();
        eventually("only one job is left", || job_count(&cluster) == jobs && lines() == 3);
        batch.signal(Signal::INT);
        let (status, printed) = batch.finish();
        assert_eq!((status, column(&printed, "state")), (Some(1), json!(["done", "cancelled", "done"])));
        assert_eq!((column(&printed, "outcome"), job_count(&cluster)), (json!(["P", null, "N"]), jobs));
    }
    refused(solve("--exact --depth 3"), 2, "other positions or options");
    fs::write(cluster.path("batch.txt"), HELD_UP.replace("nim:4", "nim:5")).unwrap();
    refused(solve("--exact"), 2, "other positions or options");
}

/// The file was written by format 1 and must never be regenerated. Its values are false, so they can only have come
/// from it. They are out of order, and its last line was cut short.
#[test]
fn a_journal_in_format_1_still_resumes() {
    let (place, golden) = (Cluster::stopped(), include_str!("golden/batch-1.journal"));
    let value = |journal: &str| beside(&place, &format!("value --batch nim.txt --json --resume {journal}"));
    fs::write(place.path("nim.txt"), "# Comments may change.\nnim:2\nnim:3\nnim:4\n").unwrap();
    fs::write(place.path("journal"), golden).unwrap();
    for _ in 0..2 {
        assert_eq!(column(&parse(&value("journal").output().unwrap()), "value"), json!(["*20", "*3", "*40"]));
        assert_eq!(fs::read_to_string(place.path("journal")).unwrap().lines().count(), golden.lines().count() + 1);
    }
    fs::write(place.path("journal"), golden.replace("\"format\":1", "\"format\":3")).unwrap();
    refused(value("journal"), 2, "it is in format 3");
    refused(value("nim.txt"), 2, "or is no journal");
    assert!(fs::read_to_string(place.path("nim.txt")).unwrap().ends_with("nim:4\n"));
}

/// These files were written by formats 1 and 2, and must never be regenerated.
#[test]
fn a_journal_of_searches_resumes_unless_a_bit_or_the_evaluation_has_changed() {
    let place = Cluster::stopped();
    fs::write(place.path("three.txt"), "draughts:start\nnim:1,2\ndraughts/english:start\n").unwrap();
    let solve = |journal: &str| {
        fs::write(place.path("journal"), journal).unwrap();
        beside(&place, "solve --batch three.txt --depth 4 --workers 1 --json --resume journal")
    };
    let second = include_str!("golden/batch-2.journal");
    for golden in [include_str!("golden/batch-1-solve.journal"), second] {
        assert_eq!(column(&parse(&solve(golden).output().unwrap()), "job"), json!(vec!["sequential"; 3]));
    }

    // A row that the journal lacks is scored by the weights that began it.
    let score = |options: &str| crate::common::sequential_score(&format!("draughts/english:start --depth 4 {options}"));
    let first = score("--weights shared/draughts/rules/weights/0.1/english.weights");
    let header = include_str!("golden/batch-1-solve.journal").lines().next().unwrap();
    assert_eq!(column(&parse(&solve(header).output().unwrap()), "score")[2], first);
    assert_ne!(score(""), first);

    // N and L differ in one bit.
    let flipped = parse(&solve(&second.replace(r#""outcome":"N""#, r#""outcome":"L""#)).output().unwrap());
    assert_eq!(column(&flipped, "job"), json!(["sequential", "1", "sequential"]));
    assert_eq!(column(&flipped, "outcome"), json!([null, "N", null]));

    let mut header: Value = serde_json::from_str(second.lines().next().unwrap()).unwrap();
    header.as_object_mut().unwrap().remove("crc32");
    header["evaluations"][0] = json!("draughts/english draw-rules=fmjd eval=learned/1:0 exact, or selective/1");
    let fields = header.to_string().strip_suffix('}').unwrap().to_owned();
    let sealed = format!("{fields},\"crc32\":\"{:08x}\"}}", crc32fast::hash(fields.as_bytes()));
    refused(solve(&sealed), 2, "another version of the evaluation");
    refused(solve(&header.to_string()), 2, "is damaged");
}

#[test]
fn a_failed_job_is_listed_and_tried_again_and_other_batches_resume_too() {
    let cluster = Cluster::with_workers(1);
    fs::write(cluster.path("two.txt"), "clobber:4x5\nnim:2\n").unwrap();
    parse(&beside(&cluster, "oracle build 0.351 --json").output().unwrap());
    for (arguments, status, jobs_again) in [
        ("value --batch two.txt --memory 1MiB --resume value", 1, 1),
        ("table domineering --rows 2 --cols 2..3 --resume table", 0, 0),
        ("oracle verify 0.351.oracle --counters 8 --shares 2 --resume oracle", 0, 0),
        ("octal 0.77 0.07 --heaps 200 --resume octal", 0, 0),
    ] {
        let run = || beside(&cluster, &format!("{arguments} --cluster {}", cluster.url)).output().unwrap();
        let (first, before, second) = (run(), job_count(&cluster), run());
        assert_eq!((second.status.code(), job_count(&cluster) - before), (Some(status), jobs_again), "{arguments}");
        assert!(first.stdout == second.stdout && !first.stdout.is_empty(), "{arguments}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn memory_does_not_grow_with_the_file_and_a_closed_pipe_ends_the_batch() {
    let place = Cluster::stopped();
    let peak_kib = |lines: usize| {
        fs::write(place.path("nim.txt"), "nim:1\n".repeat(lines)).unwrap();
        let mut batch = Process::start(&mut beside(&place, "value --batch nim.txt --sequential --json"));
        // What is left to print does not fit in the pipe, so the process is still there.
        let mut output = batch.0.stdout.take().unwrap();
        io::copy(&mut (&mut output).take(50_000), &mut io::sink()).unwrap();
        let status = fs::read_to_string(format!("/proc/{}/status", batch.0.id())).unwrap();
        drop(output);
        assert_eq!(batch.finish().0, Some(0));
        status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse::<u64>().unwrap()
    };
    let (few, many) = (peak_kib(2000), peak_kib(100_000));
    assert!(many < few + 4096, "{few} KiB, and then {many} KiB");
}
