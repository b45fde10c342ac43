//! `--memory` bounds a process: caches shrink with no change to the answers, and what cannot fit fails alone.

// Peaks are read from /proc.
#![cfg(target_os = "linux")]

use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::common::{Api, Cluster, MIDDLE, Process, json, plygrid, refused};

const LIMIT: u64 = 64 << 20;
const SMALL: &str = "--memory 64MiB --table 8MiB";
const SHORTAGE: &str = "--memory";

/// A process that has just ended has none.
fn peak_bytes(process: &Process) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.0.id())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"))?;
    Some(peak.parse::<u64>().unwrap() << 10)
}

/// Fails if a process has passed the limit, or has ended.
#[track_caller]
fn assert_within_limit(process: &Process) {
    let peak = peak_bytes(process).expect("the process has ended");
    assert!(peak <= LIMIT, "the peak is {peak} bytes");
}

/// The peak goes with the process, so what it gains in its last moment is not seen.
#[track_caller]
fn assert_within_limit_to_its_end(process: &Process) {
    while let Some(peak) = peak_bytes(process) {
        assert!(peak <= LIMIT, "the peak is {peak} bytes");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Runs a command under the limit, and gives its exit status, its JSON and its standard error.
#[track_caller]
fn bounded(arguments: &str) -> (Option<i32>, Value, String) {
    let mut command = plygrid(&format!("{arguments} --json"));
    command.env("PLYGRID_MEMORY", "64MiB").env("PLYGRID_TABLE", "8MiB").stderr(Stdio::piped());
    let mut process = Process::start(&mut command);
    let printed = process.0.stdout.take().unwrap();
    let printed = std::thread::spawn(|| serde_json::from_reader(std::io::BufReader::new(printed)).unwrap_or_default());
    assert_within_limit_to_its_end(&process);
    let said = std::io::read_to_string(process.0.stderr.take().unwrap()).unwrap();
    (process.finish().0, printed.join().unwrap(), said)
}

#[track_caller]
fn fits(arguments: &str) -> Value {
    let (status, printed, said) = bounded(arguments);
    assert_eq!(status, Some(0), "{said}");
    printed
}

#[track_caller]
fn does_not_fit(arguments: &str) {
    let (status, _, said) = bounded(arguments);
    assert!(status == Some(1) && said.contains(SHORTAGE), "{arguments}: {status:?}: {said}");
}

/// A `gdl:` position, whose file lasts as long as the folder.
fn rules(folder: &TempDir, text: &str) -> String {
    let path = folder.path().join("rules.kif");
    std::fs::write(&path, text).unwrap();
    format!("gdl:{}", path.display())
}

fn numbers(count: usize) -> String {
    (0..count).map(|number| format!("(n {number})")).collect()
}

#[test]
fn the_values_of_components_stay_within_the_limit() {
    fits("solve adjex:6x6 --sequential --nodes 5M");
    fits("solve hex:6x6+nim:1 --workers 2 --nodes 5M");
}

#[test]
fn answers_survive_an_emptied_cache() {
    // The table leaves the least room there is. In the sum, values are in use when the cache is emptied.
    for game in ["adjex:4x5", "hex:3x4+adjex:3x3"] {
        let solve = format!("solve {game} --sequential --table 20MiB");
        let (small, large) = (fits(&solve), json(&solve));
        assert_eq!((&small["outcome"], &small["score"]), (&large["outcome"], &large["score"]), "{game}");
        assert_eq!(small["best_moves"], large["best_moves"], "{game}");
        assert_ne!(small["nodes"], large["nodes"], "{game} did not fill its cache");
    }
}

#[test]
fn the_default_table_shrinks_and_a_named_one_must_fit() {
    let mut command = plygrid("solve draughts:start --exact --nodes 3M --sequential --memory 64MiB");
    let mut process = Process::start(command.env_remove("PLYGRID_TABLE"));
    assert_within_limit_to_its_end(&process);
    assert_eq!(process.finish().0, Some(0));
    for command in ["solve nim:1", "worker", "coordinator", "serve", "play nim:1"] {
        refused(plygrid(&format!("{command} --memory 128MiB --table 100MiB")), 2, "does not fit: --memory is 128");
    }
    refused(plygrid("solve nim:1 --memory 1MiB"), 2, "at least 64MiB");
}

#[test]
fn a_long_game_fails_with_the_reason() {
    does_not_fit("solve octal/0.07:10000 --misere --sequential");
    does_not_fit("solve octal/0.07:10000 --misere");
    does_not_fit("solve tree:1000000+tree:-999999 --misere --sequential");
}

#[test]
fn a_calculation_fails_with_the_reason() {
    does_not_fit("value clobber:4x5");
    does_not_fit("genus octal/0.77:200");
    does_not_fit("octal 0.77 --show 10000000");
}

#[test]
fn the_flag_of_a_calculation_bounds_that_alone() {
    assert_eq!(json("value domineering:2x2 --memory 1MiB")["value"], "+-1");
    refused(plygrid("value clobber:4x5 --memory 1MiB"), 1, "limit of 1 MiB of memory, which --memory sets");
}

#[test]
fn a_proof_that_does_not_fit_is_neither_written_nor_refuted() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("proof");
    let solve = format!("solve domineering:6x6 --sequential --plain-proof --proof {}", path.display());
    does_not_fit(&solve);
    assert!(!path.exists());
    json(&solve);
    let (status, printed, said) = bounded(&format!("verify {}", path.display()));
    assert!(status == Some(1) && printed.is_null() && said.contains("not checked"), "{said}");
}

#[test]
fn gdl_stays_within_the_limit() {
    let folder = TempDir::new().unwrap();
    let switches = "(role r) (<= (legal r (set ?x)) (n ?x)) (<= (next (on ?x)) (does r (set ?x)))
        (<= (next (on ?x)) (true (on ?x))) (<= terminal (true never)) (goal r 0)";
    let game = rules(&folder, &(numbers(40) + switches));
    does_not_fit(&format!("solve {game} --sequential"));
    assert_eq!(fits(&format!("perft {game} --depth 5"))["leaves"], 40u64.pow(5));
    let product = "(role r) (<= (legal r (f ?a ?b ?c ?d)) (n ?a) (n ?b) (n ?c) (n ?d))";
    let (status, _, said) = bounded(&format!("solve {}", rules(&folder, &(numbers(100) + product))));
    assert!(status == Some(2) && said.contains(SHORTAGE), "{said}");
}

#[test]
fn an_endgame_table_that_does_not_fit_is_not_built() {
    let mut cluster = Cluster::with_workers(0);
    cluster.add_worker("small", "--memory 64MiB --table 20MiB");
    cluster.await_workers(1);
    refused(cluster.command("tables build --pieces 4"), 1, SHORTAGE);
    assert_within_limit(&cluster.workers[0]);
}

#[test]
fn rules_too_slow_for_the_scheduler_are_left_to_one_thread() {
    let folder = TempDir::new().unwrap();
    // The counter keeps the game from being grounded, and each of 1,600 moves derives as many facts.
    let slow = "(role a) (role b) (<= (legal a (pick ?x ?y)) (n ?x) (n ?y)) (legal b wait) (goal a 50) (goal b 50)
        (init (count 0)) (<= (next (count (s ?x))) (true (count ?x))) (<= terminal (true (count (s 0))))
        (<= (next (left ?x ?y)) (n ?x) (n ?y) (not (does a (pick ?x ?y))))";
    let cluster = Cluster::with_workers(1);
    let job = cluster.submit(&format!("{} --scheduler static", rules(&folder, &(numbers(40) + slow))));
    let ended = cluster.json(&format!("job wait {job}"));
    assert!(ended["state"] == "done" && ended["warning"].as_str().unwrap().contains("too slow"), "{ended}");
}

#[test]
fn a_file_of_games_may_be_larger_than_the_memory() {
    const GAMES: usize = 600;
    let folder = TempDir::new().unwrap();
    let [file, out] = ["games.pdn", "out.pdn"].map(|name| folder.path().join(name).display().to_string());
    // Long comments make it large at little cost.
    let comment = "word ".repeat(20_000);
    std::fs::write(&file, format!("[GameType \"20\"][FEN \"W:W46:B5\"] {{{comment}}} *\n\n").repeat(GAMES)).unwrap();
    let problems = fits(&format!("check {file} --depth 1 --exact"));
    assert_eq!(problems["problems"].as_array().unwrap().len(), GAMES);
    let report = fits(&format!("analyze {file} --depth 1 --exact --out {out}"));
    assert_eq!(report["games"].as_array().unwrap().len(), GAMES);
    assert!(std::fs::metadata(&out).unwrap().len() > (GAMES * comment.len() * 9 / 10) as u64);
}

#[test]
fn many_small_searches_stay_within_the_limit() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("problems.pdn");
    std::fs::write(&file, "1. 32-28 19-23 2. 28x19 14x23 3. 37-32 *\n".repeat(15)).unwrap();
    let checked = fits(&format!("check {} --nodes 1k --table-pieces 0 --workers 2", file.display()));
    assert_eq!(checked["problems"].as_array().unwrap().len(), 15);
}

#[test]
fn embedded_workers_must_fit() {
    fits(&format!("solve {MIDDLE} --exact --nodes 5M --workers 10"));
    let (status, _, said) = bounded("solve start --depth 1 --workers 64");
    assert!(status == Some(2) && said.contains("--memory has room for 10"), "{said}");
}

#[test]
fn the_tables_of_a_match_shrink() {
    fits("match --games 2 --workers 2 --depth 2 --max-moves 5 --opponent self:table=1GiB");
}

#[test]
fn a_worker_outlives_the_jobs_that_do_not_fit() {
    let mut cluster = Cluster::stopped();
    cluster.start_coordinator(plygrid(&format!("coordinator {SMALL}")));
    let worker = format!("worker --threads 2 --coordinator {} {SMALL}", cluster.url);
    cluster.workers.push(Process::start(plygrid(&worker).stderr(Stdio::null())));
    cluster.await_workers(1);

    let endless = cluster.submit("hex:6x6+nim:1");
    for job in ["solve octal/0.07:10000 --misere", "value clobber:4x5"] {
        refused(cluster.command(job), 1, SHORTAGE);
    }
    assert_eq!(cluster.json("solve adjex:4x4")["outcome"], json("solve adjex:4x4 --sequential")["outcome"]);
    assert_eq!(cluster.json(&format!("job show {endless}"))["state"], "running");
    cluster.workers.iter().chain(&cluster.coordinator).for_each(assert_within_limit);
}

fn small_coordinator() -> (Cluster, Api) {
    let mut cluster = Cluster::stopped();
    cluster.start_coordinator(plygrid("coordinator --memory 96MiB --table 8MiB"));
    let api = Api(cluster.http.clone());
    (cluster, api)
}

#[track_caller]
fn assert_coordinator_within_limit(cluster: &Cluster) {
    let peak = peak_bytes(cluster.coordinator.as_ref().unwrap()).unwrap();
    assert!(peak <= 96 << 20, "the peak is {} MiB", peak >> 20);
}

#[test]
fn a_sweep_from_the_dashboard_fits_or_fails() {
    let (cluster, api) = small_coordinator();
    api.post("sweeps", json!({ "workers": 32, "latency": "0", "depth": 9, "random": 2 }));
    assert_eq!(api.finish("sweeps/1")["state"], "done");
    api.post("sweeps", json!({ "mode": "real", "workers": 4, "random": 1 }));
    assert!(api.finish("sweeps/2")["error"].as_str().unwrap().contains(SHORTAGE));
    assert_coordinator_within_limit(&cluster);
}

#[test]
fn an_upload_of_many_games_or_one_long_one_fits() {
    let (cluster, api) = small_coordinator();
    let game = |rounds| {
        format!(
            "[Event \"x\"]\n[GameType \"20\"]\n[FEN \"W:WK46,K47:BK4,K5\"]\n{}*\n",
            "47-42 4-9 42-47 9-4 ".repeat(rounds)
        )
    };
    let many = api.expect(200, "records", Some(game(190).repeat(1000).as_bytes()));
    assert_eq!((many["games"].as_array().unwrap().len(), &many["more"]), (1000, &json!(false)));
    let long = api.expect(200, "records", Some((game(385_000) + &game(1)).as_bytes()));
    assert!(long["games"][0]["error"].as_str().unwrap().contains(SHORTAGE));
    assert_eq!(long["games"][1]["moves"].as_array().unwrap().len(), 4);
    assert_coordinator_within_limit(&cluster);
}

#[test]
fn queued_rules_wait_on_the_disk_and_outlast_a_restart() {
    let (mut cluster, api) = small_coordinator();
    let quarry = include_str!("../examples/gdl/quarry.kif");
    for number in 0..70 {
        let rules = format!("{quarry}\n; {number} {}", "x".repeat(700_000));
        api.post("jobs", json!({ "position": "gdl:padded", "rules": rules }));
    }
    assert_eq!(api.get("jobs")["jobs"].as_array().unwrap().len(), 70);
    assert_coordinator_within_limit(&cluster);

    cluster.stop();
    cluster.start_coordinator(plygrid("coordinator --memory 96MiB --table 8MiB"));
    cluster.add_worker("w0", "");
    let goals = json("solve gdl:examples/gdl/quarry.kif")["goals"].take();
    assert_eq!(cluster.json("job wait 70")["goals"], goals);
    assert!(Api(cluster.http.clone()).get("jobs/70/line")["positions"][1].is_object());
    assert_coordinator_within_limit(&cluster);
}

#[test]
fn a_split_tree_that_does_not_fit_fails_its_job() {
    let mut cluster = Cluster::stopped();
    cluster.start_coordinator(plygrid("coordinator --memory 64MiB --table 20MiB"));
    let worker = format!("worker --threads 64 --coordinator {}", cluster.url);
    cluster.workers.push(Process::start(plygrid(&worker).stderr(Stdio::null())));
    cluster.await_workers(1);
    let wide = "synthetic:branching=200 --depth 6 --exact --grain 1 --scheduler static";
    refused(cluster.command(&format!("solve {wide}")), 1, "on the coordinator, there is not enough memory");
    assert_eq!(cluster.json("solve nim:1,2")["outcome"], "N");
    assert_within_limit(cluster.coordinator.as_ref().unwrap());
}
