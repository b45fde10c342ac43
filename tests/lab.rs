//! The lab's experiments, through the binary.

#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use rustix::process::Signal;
use serde_json::Value;
use tempfile::TempDir;

use crate::common::*;

fn sweep(folder: &TempDir, arguments: &str) -> String {
    format!("lab speedup --out {} {arguments}", folder.path().join("out").display())
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn a_simulated_sweep_is_consistent_repeatable_and_written_out() {
    let folder = TempDir::new().unwrap();
    let arguments = sweep(&folder, "--random 3 --depth 9,11 --workers 2,4 --latency 0us,1ms --fresh");
    let summary = json(&arguments);
    assert_eq!(json(&arguments)["runs"], summary["runs"]);
    assert_eq!((summary["mode"].as_str(), summary["runs"].as_array().unwrap().len()), (Some("sim"), 8));

    let deepest: Vec<_> =
        summary["runs"].as_array().unwrap().iter().filter(|run| run["depth"] == 11 && run["latency_us"] == 0).collect();
    for run in &deepest {
        assert!(
            (number(&run["speedup"]) - number(&summary["baseline"]["seconds"]) / number(&run["seconds"])).abs() < 1e-9
        );
        let shares: f64 = ["useful_share", "extra_nodes_share", "messages_share", "idle_share"]
            .iter()
            .map(|share| number(&run[share]))
            .sum();
        assert!((shares - 1.0).abs() < 1e-9);
    }
    let (fit, q) = (
        &summary["fits"][2],
        (number(&deepest[0]["speedup"]).log2() + 2.0 * number(&deepest[1]["speedup"]).log2()) / 5.0,
    );
    assert!((number(&fit["q"]) - q).abs() < 1e-9 && number(&fit["q_low"]) < q && q < number(&fit["q_high"]), "{fit}");

    let read = |name: &str| fs::read_to_string(folder.path().join("out").join(name)).unwrap();
    assert_eq!(read("runs.csv").lines().count(), 9);
    let page = read("report.html");
    assert_eq!(page.matches("(simulated)</title>\n<rect").count(), 9);
    let command = "plygrid lab speedup --random 3 --depth 9,11 --workers 2,4 --latency 0us,1ms";
    assert!(summary["command"] == command && page.contains(command) && page.contains("from seed 1"));
    for fact in ["cpu", "kernel", "date"].map(|name| summary["machine"][name].as_str().unwrap()) {
        assert!(!fact.is_empty() && page.contains(fact), "{fact}");
    }
    // A baseline, and one worker at each latency, beside the four settings.
    let trials = read("trials.csv");
    assert_eq!((trials.lines().count(), trials.matches(",sequential,off,").count()), (1 + 3 * 2 * 7, 3 * 2));
    for run in summary["runs"].as_array().unwrap() {
        let figures = ["least_speedup", "speedup_low", "speedup", "speedup_high", "greatest_speedup"];
        assert!(figures.map(|name| number(&run[name])).is_sorted_by(|one, next| *one <= next + 1e-9), "{run}");
    }
    assert!(!page.contains("NaN") && !page.contains("src=") && !page.contains("href="));
}

#[test]
fn an_interrupted_sweep_resumes() {
    let (folder, other) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let arguments = "--random 12 --depth 12 --workers 2 --latency 0us";
    let runs = || fs::read_to_string(folder.path().join("out/runs.jsonl")).unwrap_or_default().lines().count();
    let mut first = Process::start(&mut plygrid(&sweep(&folder, arguments)));
    eventually("some runs are made", || runs() >= 6);
    first.signal(Signal::INT);
    assert_eq!(first.finish().0, Some(1));
    assert!(runs() < 36);
    assert_eq!(json(&sweep(&folder, arguments))["runs"], json(&sweep(&other, arguments))["runs"]);
    assert_eq!(runs(), 36);
}

#[test]
fn real_and_paced_sweeps_run_on_processes() {
    let cluster = Cluster::with_workers(3);
    for (target, mode) in [
        ("--mode real --table 8MiB".into(), "real"),
        ("--mode paced --table 8MiB".into(), "paced"),
        (format!("--cluster {}", cluster.url), "real"),
    ] {
        let summary = json(&sweep(
            &TempDir::new().unwrap(),
            &format!("{target} --random 1 --depth 13 --workers 2 --latency 200us --repeats 2"),
        ));
        let run = &summary["runs"][0];
        assert!(summary["mode"] == mode && number(&run["achieved_latency_us"]) >= 200.0, "{summary}");
        let shares =
            ["useful_share", "extra_nodes_share", "messages_share", "idle_share"].map(|name| number(&run[name]));
        assert!((shares.iter().sum::<f64>() - 1.0).abs() < 1e-9 && shares.iter().all(|&share| share >= 0.0), "{run}");
        assert!(number(&run["node_ratio"]) <= 1.0 || number(&run["extra_nodes_share"]) > 0.0, "{run}");
        assert!(number(&run["critical_path_seconds"]) <= number(&run["work_seconds"]), "{run}");
        assert!(mode == "paced" || number(&run["total_latency_us"]) > number(&run["achieved_latency_us"]), "{run}");
        // A second repeat on a warm store would have been nearly free.
        assert!(number(&run["node_ratio"]) > 0.6, "{summary}");
    }
    let used: Vec<_> =
        cluster.json("status")["workers"].as_array().unwrap().iter().map(|worker| worker["nodes"] != 0).collect();
    assert_eq!(used, [true, true, false]);
    refused(
        plygrid(&sweep(&TempDir::new().unwrap(), &format!("--cluster {} --workers 4 --random 1", cluster.url))),
        2,
        "needs 4 workers",
    );
}

#[test]
fn a_sweep_takes_a_running_cluster_s_threads_and_names_its_jobs() {
    let cluster = Cluster::with_workers(0);
    let _worker =
        Process::start(&mut plygrid(&format!("worker --threads 2 --table 8MiB --coordinator {}", cluster.url)));
    eventually("it joins", || cluster.json("status")["workers"][0]["threads"] == 2);
    let arguments = format!("--cluster {} --workers 1 --random 1 --depth 9 --latency 0us", cluster.url);
    let summary = json(&sweep(&TempDir::new().unwrap(), &arguments));
    assert!(summary["runs"][0]["cores"] == 2 && summary["baseline"]["table_bytes"] == 8 << 20, "{summary}");
    assert!(number(&summary["runs"][0]["cpu_seconds"]) > 0.0 && summary["fits"][0]["q_low"].is_null());
    assert!(cluster.json("job list").to_string().contains("sweep: position 1, depth 9, adaptive, 1 worker, 0 µs"));
    refused(plygrid(&sweep(&TempDir::new().unwrap(), &format!("{arguments} --threads 4"))), 2, "has 2 threads");
    refused(plygrid(&sweep(&TempDir::new().unwrap(), &format!("{arguments} --table 16MiB"))), 2, "leave out --table");
}

#[test]
fn a_sweep_resumes_only_on_workers_of_the_same_kind() {
    let mut cluster = Cluster::with_workers(1);
    let folder = TempDir::new().unwrap();
    let arguments = sweep(&folder, "--random 1 --depth 8 --latency 0us");
    let mut seconds_with = |name: &str, table: &str| {
        cluster.workers.clear();
        cluster.await_workers(0);
        cluster.add_worker(name, &format!("--table {table}"));
        cluster.await_workers(1);
        let summary = cluster.json(&arguments);
        assert!(summary["workers"][0]["id"] == name && summary["runs"][0]["workers"] == 1, "{summary}");
        summary["runs"][0]["seconds"].clone()
    };
    let first = seconds_with("first", "8MiB");
    assert_ne!(seconds_with("smaller", "1MiB"), first);
    assert_eq!(seconds_with("alike", "8MiB"), first);
}

#[test]
fn a_sweep_that_loses_its_only_worker_writes_what_it_has() {
    let mut cluster = Cluster::with_workers(1);
    let folder = TempDir::new().unwrap();
    let read = |name: &str| fs::read_to_string(folder.path().join("out").join(name)).unwrap_or_default();
    let mut running = Process::start(&mut cluster.command(&sweep(&folder, "--random 20 --depth 8 --latency 300ms")));
    eventually("a position is finished", || read("runs.jsonl").lines().count() >= 2);
    cluster.workers.clear();
    assert_eq!(running.finish().0, Some(1));
    assert!(read("report.html").contains("a worker left the cluster") && read("runs.csv").lines().count() == 2);
}

#[test]
fn a_job_that_is_too_short_for_its_cluster_says_so() {
    let summary = json(&sweep(&TempDir::new().unwrap(), "--random 1 --depth 4,13 --workers 4 --latency 100us"));
    assert_eq!([&summary["runs"][0]["workers_used"], &summary["runs"][1]["workers_used"]], [1, 4]);
    assert!(summary["warnings"].to_string().contains("at depth 4 and 100 µs, 1 of 4 workers searched"));
}

#[test]
fn two_sweeps_are_drawn_in_one_figure() {
    let folder = TempDir::new().unwrap();
    let path = |name: &str| folder.path().join(name).display().to_string();
    for (name, more) in [("one", "--mode sim"), ("other", "--mode real --table 1MiB")] {
        json(&format!("lab speedup --random 1 --depth 7 --workers 1,2 --latency 0us,1ms {more} --out {}", path(name)));
    }
    let plot = |other: &str| format!("lab plot {} {} --out {}", path("one"), path(other), path("both.svg"));
    for (against, names) in
        [("latency", ["simulated, 2 workers", "real, 1 worker"]), ("cores", ["real, 1 ms", "perfect"])]
    {
        json(&format!("{} --against {against}", plot("other")));
        let figure = fs::read_to_string(path("both.svg")).unwrap();
        assert!(names.iter().all(|name| figure.contains(name)) && !figure.contains("NaN"), "{figure}");
    }
    fs::write(path("odd"), r#"{"runs": [{"workers": 2, "speedup": 0}]}"#).unwrap();
    refused(plygrid(&plot("odd")), 2, "run 1 lacks");
    refused(plygrid(&plot("one/runs.csv")), 2, "is not a sweep's summary");
}

#[test]
fn a_cluster_s_latency_is_set_and_stays_set() {
    let mut cluster = Cluster::with_workers(1);
    assert_eq!(cluster.json("latency")["latency_us"], 0);
    assert_eq!(cluster.json("latency 2ms")["latency_us"], 2000);
    assert_eq!(cluster.json("solve start --depth 4")["latency"]["requested_us"], 2000);
    refused(cluster.command("latency 1ms --jitter 2ms"), 2, "larger than the latency");
    cluster.json("latency 10s");
    for (flag, expected) in [("", 10_000_000), ("--latency=", 10_000_000), ("--latency=1s", 1_000_000), ("", 1_000_000)]
    {
        cluster.coordinator = None;
        cluster.start_coordinator(plygrid(&format!("coordinator {flag}")));
        assert_eq!(cluster.json("status")["latency_us"], expected);
    }
    // A delayed ping would take two seconds.
    let round_trip = || cluster.json("status")["workers"][0]["round_trip_us"].as_f64();
    eventually("the worker is pinged", || round_trip().is_some_and(|micros| micros > 0.0 && micros < 2e6));
}

#[test]
fn a_stored_latency_is_read_and_a_damaged_one_is_set_aside() {
    let golden = include_bytes!("golden/latency-1");
    for (bytes, expected) in [(&golden[..], 1500), (&golden[1..], 0)] {
        let mut cluster = Cluster::stopped();
        fs::create_dir(cluster.path("coordinator")).unwrap();
        fs::write(cluster.path("coordinator/latency"), bytes).unwrap();
        cluster.start(0);
        assert_eq!(cluster.json("latency")["latency_us"], expected);
    }
}

#[test]
fn a_long_solve_reports_its_progress_to_a_pipe() {
    let mut solve = Process::start(plygrid("solve start --sequential").stderr(Stdio::piped()));
    let line = BufReader::new(solve.0.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(line.starts_with("after ") && line.contains("nodes"), "{line}");
}

#[test]
fn simulated_machines_cost_what_they_should() {
    let run = |arguments: &str| {
        json(&sweep(
            &TempDir::new().unwrap(),
            &format!("--random 2 --depth 12 --skip-one-worker --latency 100us {arguments}"),
        ))
    };
    let figure = |summary: &Value, place: usize, name: &str| number(&summary["runs"][place][name]);
    let hosts = run("--workers 2,4 --threads 1,4");
    let logs =
        [0, 1, 2, 3].map(|place| (figure(&hosts, place, "cores").log2(), figure(&hosts, place, "speedup").log2()));
    assert_eq!(logs.map(|point| point.0), [1.0, 2.0, 3.0, 4.0]);
    let q = logs.iter().map(|(cores, speedup)| cores * speedup).sum::<f64>() / 30.0;
    assert!(hosts["fits"].as_array().unwrap().len() == 1 && (number(&hosts["fits"][0]["q"]) - q).abs() < 1e-9);

    let usual = figure(&hosts, 1, "speedup");
    for worse in ["--speeds 1,0.25", "--rack-size 1 --rack-latency 3ms", "--bandwidth 2Mbit"] {
        assert!(figure(&run(&format!("--workers 4 {worse}")), 0, "speedup") < 0.85 * usual, "{worse}");
    }
}

#[test]
fn the_baseline_s_table_grows_with_its_search_and_a_starved_one_is_flagged() {
    let run = |arguments: &str| {
        json(&sweep(
            &TempDir::new().unwrap(),
            &format!("--random 1 --workers 2 --latency 0us --skip-one-worker {arguments}"),
        ))
    };
    let (sized, starved) = (run("--depth 8,18"), run("--depth 18 --baseline-table 64KiB"));
    assert!(number(&sized["baselines"][0]["table_bytes"]) < number(&sized["baseline"]["table_bytes"]), "{sized}");
    assert!(number(&sized["baseline"]["nodes"]) < number(&starved["baseline"]["nodes"]));
    assert_eq!([sized, starved].map(|sweep| sweep["warnings"].to_string().contains("filled its table")), [false, true]);
    assert!(run("--depth 4 --from chess:start")["warnings"].to_string().contains("lab calibrate"));
}

#[test]
fn a_preset_has_its_own_positions_and_says_how_long_it_takes() {
    let folder = TempDir::new().unwrap();
    let output = plygrid(&sweep(&folder, "--preset paper --depth 7 --workers 2 --json")).output().unwrap();
    let summary: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("takes about 1 min"));
    let runs = summary["runs"].as_array().unwrap();
    assert_eq!((summary["positions"].as_array().unwrap().len(), runs.len()), (20, 3));
    assert!(runs.iter().all(|run| run["scheduler"] == "static" && run["store"] == "blocking" && run["depth"] == 7));
}

#[test]
fn the_default_scheduler_leads_and_classic_ones_follow_as_asked() {
    let folder = TempDir::new().unwrap();
    let arguments = "--random 1 --depth 7 --workers 2 --latency 0us --scheduler ybwc,adaptive,lazy,pvsplit";
    let summary = json(&sweep(&folder, arguments));
    let names = Vec::from_iter(summary["runs"].as_array().unwrap().iter().map(|run| &run["scheduler"]));
    assert_eq!(names, ["adaptive", "ybwc", "lazy", "pvsplit"]);
}

#[test]
fn a_trace_has_every_task_and_no_two_overlap_on_a_track() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("trace.json");
    let slices = || {
        let trace: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        let slices =
            Vec::from_iter(trace["traceEvents"].as_array().unwrap().iter().filter(|one| one["ph"] == "X").cloned());
        let mut busy_until = std::collections::HashMap::new();
        for slice in &slices {
            let before = busy_until.insert(slice["tid"].to_string(), number(&slice["ts"]) + number(&slice["dur"]));
            assert!(before.unwrap_or(0.0) <= number(&slice["ts"]), "{slice}");
            assert!(slice["args"]["path"].is_string() && slice["args"]["ending"].is_string(), "{slice}");
        }
        assert!(slices.iter().any(|slice| slice["args"]["ending"] == "failed high" && slice["args"]["beta"].is_i64()));
        slices.len()
    };
    let job = json(&format!("solve start --depth 11 --exact --workers 2 --grain 500 --trace {}", file.display()));
    assert_eq!(job["tasks"], slices());
    let arguments = "--random 1 --depth 11 --workers 2,4 --latency 0us --skip-one-worker";
    json(&sweep(&folder, arguments));
    // A resumed sweep makes the traced runs again.
    let runs = json(&sweep(&folder, &format!("{arguments} --trace {}", file.display())))["runs"].clone();
    assert_eq!(number(&runs[0]["tasks"]) + number(&runs[1]["tasks"]), slices() as f64);
}

#[test]
fn a_job_can_be_cold_and_limited_to_some_workers() {
    let cluster = Cluster::with_workers(2);
    let solve = |more: &str| cluster.json(&format!("solve start --depth 11 --exact --max-workers 1 {more}"));
    let [first, warm, cold] = ["", "", "--cold --key once"].map(solve);
    assert_eq!(first["workers"].as_array().unwrap().len(), 1);
    assert!(
        number(&warm["nodes"]) < number(&first["nodes"]) / 4.0
            && number(&cold["nodes"]) > number(&first["nodes"]) / 2.0
    );
    assert_eq!(solve("--cold --key once")["job"], cold["job"]);
}

#[test]
fn a_bad_sweep_is_refused_before_any_run() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("positions");
    fs::write(&file, format!("# heading\n\n{}W:W51:B1\n", "draughts:start\n".repeat(4))).unwrap();
    for (arguments, cause) in [
        ("--workers 2,0 --random 1".into(), "cannot run 0 workers"),
        ("--threads 0 --random 1".into(), "cannot have 0 threads"),
        ("--workers 1024 --threads 1024 --random 1".into(), "the limit is 4096"),
        ("--mode real --workers 16 --table 512MiB --memory 6GiB --random 1".into(), "takes 9112 MiB"),
        ("--workers 16 --table 512MiB --memory 6GiB --random 1".into(), "takes 8710 MiB"),
        ("--baseline-table 1GiB --memory 512MiB --random 1".into(), "takes 1024 MiB"),
        ("--bandwidth 100MB".into(), "bits a second"),
        ("--speeds 1,NaN --random 1".into(), "a speed of NaN"),
        ("--mode real --speeds 0.5 --random 1".into(), "only the simulator"),
        ("--latency 0us,100".into(), "with its unit"),
        ("--latency 11s --random 1".into(), "beyond the limit"),
        (format!("--positions {}", file.display()), "line 7: bad position: square 51"),
        (format!("--profile {}", file.display()), "bad profile"),
    ] {
        refused(plygrid(&sweep(&folder, &arguments)), 2, cause);
    }
    assert!(!folder.path().join("out").exists());
}

#[test]
fn a_position_of_an_8x8_game_keeps_its_variant() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("positions");
    for variant in ["english", "russian"] {
        let start = format!("draughts/{variant}:start");
        let leaves = |position: &str| json(&format!("perft {position} --depth 5"))["leaves"].take();
        fs::write(&file, &start).unwrap();
        assert_eq!(json(&format!("lab tree --depth 5 --positions {}", file.display()))["leaves"], leaves(&start));
        assert_eq!(
            leaves(json(&format!("solve {start} --depth 1"))["full_position"].as_str().unwrap()),
            leaves(&start)
        );

        let sweep = format!("lab speedup --from {start} --random 1 --depth 4 --workers 2 --latency 0us");
        let summary = json(&format!("{sweep} --out {}", folder.path().join(variant).display()));
        assert!(summary["positions"][0].as_str().unwrap().starts_with(&format!("draughts/{variant}:")), "{summary}");
    }
}

#[test]
fn a_file_of_positions_reads_however_it_was_saved() {
    let folder = TempDir::new().unwrap();
    let (file, clean) = (folder.path().join("positions"), format!("# café\n{MIDDLE}  # first\n\ndraughts:start\n"));
    let read = |bytes: Vec<u8>| {
        fs::write(&file, bytes).unwrap();
        json(&format!("lab tree --depth 3 --positions {}", file.display()))
    };
    let shape = read(clean.clone().into());
    let perft = |position: &str| json(&format!("perft {position} --depth 3"))["leaves"].as_u64().unwrap();
    assert_eq!(shape["leaves"], perft(MIDDLE) + perft("start"));
    assert!(number(&shape["effective_branching_factor"]) < number(&shape["branching_factor"]));

    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n").to_lowercase());
    assert_eq!(read(windows.encode_utf16().flat_map(u16::to_le_bytes).collect()), shape);
    assert_eq!(read(windows.into()), shape);
    assert_eq!(read(clean.replace('\n', "\r").chars().map(|letter| letter as u8).collect()), shape);
}

#[test]
fn a_profile_in_format_1_sets_the_costs() {
    let profile = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/profile-1.json");
    let summary =
        json(&sweep(&TempDir::new().unwrap(), &format!("--random 1 --depth 6 --workers 2 --profile {profile}")));
    let cost = number(&summary["baseline"]["seconds"]) * 1e9 / number(&summary["baseline"]["nodes"]);
    let saved: Value = serde_json::from_slice(&fs::read(profile).unwrap()).unwrap();
    assert!((cost - number(&saved["baseline_node_ns"])).abs() < 1e-6);
}

#[test]
fn a_duel_plays_whole_games_in_both_forms() {
    for limit in ["--depth 4", "--move-time 2ms"] {
        let duel = json(&format!("lab duel {limit} --games 2 --workers 2 --random 1 --table 8MiB"));
        let count = |value: &Value| value.as_u64().unwrap();
        assert_eq!(count(&duel["sequential"]["wins"]) + count(&duel["parallel"]["wins"]) + count(&duel["draws"]), 2);
        for player in [&duel["sequential"], &duel["parallel"]] {
            assert!(count(&player["nodes"]) > 100 && number(&player["seconds"]) > 0.0);
            assert!(
                if limit.contains("depth") {
                    player["mean_depth"] == 4.0
                } else {
                    number(&player["mean_depth"]) >= 1.0
                },
                "{duel}"
            );
        }
    }
}
