//! Endgame tables and the moving of files, through the binary.

#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use plygrid_files::{Parcel, Shelf};
use plygrid_proto::files_client::FilesClient;
use plygrid_proto::{Client, Credentials, FetchRequest, FileListRequest, FilePart, JobSpec, dial};
use serde_json::{Value, json};
use tempfile::TempDir;
use tonic::Code;

use crate::common::*;

/// The longest win of a king against a king and a man.
const LONG_WIN: &str = "W:WK1:B9,K29";

fn with_folder(mut command: Command, folder: &Path) -> Command {
    command.env("PLYGRID_TABLES", folder);
    command
}

fn local(folder: &Path, arguments: &str) -> Value {
    parse(&with_folder(plygrid(arguments), folder).arg("--json").output().unwrap())
}

fn verdict(found: &Value) -> Value {
    json!([found["result"], found["plies"]])
}

fn count_files(folder: &Path) -> usize {
    fs::read_dir(folder).map_or(0, Iterator::count)
}

fn damage(path: &Path) {
    let mut bytes = fs::read(path).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(path, bytes).unwrap();
}

#[test]
fn solve_builds_only_what_it_needs_and_only_when_it_may() {
    for target in ["--sequential", "", "--workers 2 --scheduler static"] {
        let folder = TempDir::new().unwrap();
        let solve = |search: &str| local(folder.path(), &format!("solve {search} {target}"));
        for unaided in ["--exact --depth 3", "--time 1s --depth 3", "--table-pieces 0 --depth 3"] {
            assert_eq!(solve(&format!("B:W47:B20 {unaided}"))["result"], "unknown");
        }
        assert_eq!(count_files(folder.path()), 0);

        let found = solve("B:W47:B20 --depth 3");
        assert_eq!((verdict(&found), found["pv"].as_array().unwrap().len()), (json!(["win", 17]), 17));
        assert!(found["best_move"] == "20-24" || found["best_move"] == "20-25", "{found}");
        assert_eq!(count_files(folder.path()), 3);
        assert_eq!(verdict(&solve("W:W46:B22 --time 1ms")), json!(["loss", 16]));
        assert_eq!(verdict(&solve("B:WK44:BK8 --draw-rules none")), json!(["draw", null]));
        assert_eq!(solve("B:W47:B20 --exact --depth 3")["result"], "unknown");
    }
}

#[test]
fn a_long_search_names_the_missing_tables_while_it_runs() {
    for target in ["--sequential", "--workers 1"] {
        let folder = TempDir::new().unwrap();
        let solve = plygrid(&format!("solve W:W46,47,48:B3,4 --time 60s --json {target}"));
        let mut process = Process::start(with_folder(solve, folder.path()).stderr(Stdio::piped()));
        let said = BufReader::new(process.0.stderr.take().unwrap()).lines().next().unwrap().unwrap();
        assert!(said.contains("`plygrid tables build --variant international --pieces 5`"), "{said}");
        process.signal(rustix::process::Signal::INT);
        assert_eq!(process.finish().1["state"], "cancelled");
    }
}

#[test]
fn a_win_is_proved_only_if_the_count_leaves_time_for_it() {
    let folder = TempDir::new().unwrap();
    let solve = |rules: &str| {
        verdict(&local(folder.path(), &format!("solve W:WK6,K2:BK45 --moves 2-16,45-50,16-11 --draw-rules {rules}")))
    };
    assert_eq!(solve("repetition"), json!(["loss", 8]));
    assert_eq!(solve("fmjd"), json!(["draw", null]));
    assert_eq!(verdict(&local(folder.path(), "solve B:WK6,K11:BK50")), json!(["loss", 8]));
}

#[test]
fn processes_share_a_folder_or_do_without_one() {
    let folder = TempDir::new().unwrap();
    let (shared, obstacle) = (folder.path().join("shared"), folder.path().join("obstacle"));
    fs::write(&obstacle, "").unwrap();
    let start = |folder: &Path| Process::start(&mut with_folder(plygrid(&format!("solve {LONG_WIN} --json")), folder));
    for mut process in [&shared, &shared, &shared, &obstacle].map(|folder| start(folder)) {
        assert_eq!(verdict(&process.finish().1), json!(["win", 9]));
    }
    assert_eq!(local(&shared, "tables check")["tables"].as_array().unwrap().len(), count_files(&shared));
    refused(with_folder(plygrid("tables build --pieces 2"), &obstacle), 1, "cannot write to");
    refused(plygrid("tables build --pieces 7"), 2, "2..=6");
    refused(plygrid("tables build --balance 4m0k-3m0k"), 2, "up to 6 pieces in all");
}

#[test]
fn a_damaged_table_is_refused_by_name_and_built_again() {
    let folder = TempDir::new().unwrap();
    let built = local(folder.path(), "tables build --pieces 2");
    assert_eq!((&built["built"], &built["pieces"], &built["positions"]), (&json!(3), &json!(2), &json!(8845)));
    assert_eq!(
        built["slices"][0],
        json!({
            "white_men": 0, "white_kings": 1, "black_men": 0, "black_kings": 1, "positions": 2450,
            "wins": 424, "draws": 2024, "losses": 2, "quiet_wins": 16, "quiet_draws": 2024, "quiet_losses": 2,
            "longest_win": 3, "longest_loss": 2,
        })
    );
    damage(&folder.path().join("endgame-1m0k-1m0k.plyg"));
    for command in ["tables check", "solve B:W47:B20", "solve B:W47:B20 --sequential"] {
        refused(with_folder(plygrid(command), folder.path()), 1, "endgame-1m0k-1m0k.plyg is damaged");
    }
    assert_eq!(local(folder.path(), "tables list")["pieces"], 0);
    assert_eq!(local(folder.path(), "tables build --pieces 2")["built"], 1);
    assert_eq!(local(folder.path(), "tables check")["slices"], built["slices"]);
}

#[test]
fn a_cluster_builds_keeps_and_hands_out_tables() {
    let mut cluster = Cluster::with_workers(2);
    let own = cluster.path("client");
    let ask = |cluster: &Cluster, arguments| parse(&with_folder(cluster.command(arguments), &own).output().unwrap());
    // The workers build all that the job needs, since the client has only some of it.
    local(&own, "tables build --pieces 2");
    assert_eq!(verdict(&ask(&cluster, "solve W:WK1:B9,K29")), json!(["win", 9]));
    let built = ask(&cluster, "tables build --pieces 3");
    assert_eq!((&built["built"], &built["pieces"], count_files(&own)), (&json!(5), &json!(3), 3));
    assert_eq!(built["slices"], local(&cluster.path("coordinator/files"), "tables check")["slices"]);

    // A worker replaces its damaged copy, and a coordinator has its own built again.
    cluster.stop();

    copy_folder(&cluster.path("coordinator/files"), &cluster.path("w0/files"));
    damage(&cluster.path("w0/files/endgame-1m1k-0m1k.plyg"));
    damage(&cluster.path("coordinator/files/endgame-0m2k-0m1k.plyg"));
    cluster.start(1);
    assert!(cluster.log("w0").contains("endgame-1m1k-0m1k.plyg is damaged"));
    refused(cluster.command("tables check"), 1, "endgame-0m2k-0m1k.plyg is damaged");
    let job = ask(&cluster, "solve W:WK1:B9,K29 --detach")["job"].as_str().unwrap().to_owned();
    assert_eq!(verdict(&cluster.json(&format!("job wait {job}"))), json!(["win", 9]));
    assert_eq!(cluster.json("tables check")["slices"], built["slices"]);
    assert_eq!(local(&cluster.path("w0/files"), "tables check")["pieces"], 3);
}

#[test]
fn jobs_share_the_builds_that_they_wait_for_and_the_last_to_leave_cancels_them() {
    let mut cluster = Cluster::with_workers(0);
    let submit = |cluster: &Cluster, position: &str| {
        let mut detach = with_folder(cluster.command(&format!("solve {position} --detach")), &cluster.path("none"));
        parse(&detach.output().unwrap())["job"].as_str().unwrap().to_owned()
    };
    let await_jobs = |cluster: &Cluster, running: u32, queued: u32| {
        eventually("the jobs have settled", || {
            let status = cluster.json("status");
            status["running_jobs"] == running && status["queued_jobs"] == queued
        });
    };
    // Two men need three tables, each of which needs the one before.
    let [first, second] = ["B:W47:B20", "W:W46:B22"].map(|position| submit(&cluster, position));
    await_jobs(&cluster, 1, 4);
    assert_eq!(cluster.json(&format!("job cancel {first}"))["state"], "cancelled");
    await_jobs(&cluster, 1, 3);
    cluster.json(&format!("job cancel {second}"));
    await_jobs(&cluster, 0, 0);

    let last = submit(&cluster, "B:W47:B20");
    cluster.coordinator = None;
    cluster.start(1);
    assert_eq!(verdict(&cluster.json(&format!("job wait {last}"))), json!(["win", 17]));
    assert_eq!(cluster.json("job list")["jobs"].as_array().unwrap().len(), 3);
}

/// Makes every position of a man against a man a draw, and leaves its checksum good.
fn falsify(folder: &Path) {
    let name = "endgame-1m0k-1m0k";
    let shelf = Shelf::new(Some(folder.into()));
    let sound = shelf.read(name).unwrap();
    // The version and one slice's counts come before the end of its only block.
    let head = &sound.contents()[..36];
    // DEFLATE's last block, not compressed, with a byte for each pair of squares of the two men.
    let places = 45 * 45u16;
    let block = [&[1], &places.to_le_bytes()[..], &(!places).to_le_bytes(), &vec![0; places.into()]].concat();
    let contents = [head, &(block.len() as u32).to_le_bytes(), &block].concat();
    shelf.store(&Parcel::new(name, &contents).unwrap()).unwrap();
}

#[test]
fn a_client_s_wrong_table_serves_no_other_client() {
    let mut cluster = Cluster::with_workers(1);
    let [misled, sound, bare] = ["misled", "sound", "bare"].map(|name| cluster.path(name));
    local(&sound, "tables build --pieces 2");
    copy_folder(&sound, &misled);
    falsify(&misled);
    let ask = |cluster: &Cluster, folder: &Path, arguments: &str| {
        parse(&with_folder(cluster.command(arguments), folder).output().unwrap())
    };
    let lookup = "solve B:W47:B20";
    // A capture leads into the table, so this search stores what it finds there.
    let search = "solve W:W47:B18,42 --depth 6 --table-pieces 2";
    let right = local(&sound, &format!("{search} --sequential"))["score"].clone();

    assert_eq!(ask(&cluster, &misled, lookup)["result"], "draw");
    assert_ne!(ask(&cluster, &misled, search)["score"], right);
    assert_eq!(verdict(&ask(&cluster, &sound, lookup)), json!(["win", 17]));
    assert_eq!(ask(&cluster, &sound, search)["score"], right);

    // Nor is anything built on it, and a worker's own copy gives way to the cluster's.
    ask(&cluster, &misled, "tables build --pieces 2");
    cluster.stop();
    copy_folder(&misled, &cluster.path("w0/files"));
    cluster.start(1);
    assert_eq!(verdict(&ask(&cluster, &bare, lookup)), json!(["win", 17]));
    assert_eq!(ask(&cluster, &bare, search)["score"], right);
}

#[test]
#[ignore = "takes ten seconds; .ci/run includes it"]
fn six_pieces_are_built_in_parts_on_a_cluster_and_agree_with_the_search() {
    let cluster = Cluster::with_workers(2);
    let position = "draughts/english:W:W9,K14,K15,K22,K27:BK4";
    let hurried = cluster.command(&format!("solve {position} --depth 1")).output().unwrap();
    assert!(String::from_utf8_lossy(&hurried.stderr).contains("tables build --variant english --balance 1m4k-0m1k"));

    // The man is two steps from its crown, so only the parts of two rows are built.
    let found = cluster.json(&format!("solve {position} --depth 1 --table-pieces 6"));
    assert_eq!(verdict(&found), verdict(&json(&format!("solve {position} --exact --sequential"))));
    let has_part =
        |square| cluster.path(&format!("coordinator/files/endgame-english-1m4k-0m1k-{square}-0.plyg")).exists();
    assert_eq!([5, 9, 10].map(has_part), [true, true, false]);
    assert_eq!((&found["result"], &found["nodes"]), (&json!("win"), &json!(0)));
    assert_eq!(verdict(&cluster.json(&format!("solve {position} --depth 1"))), verdict(&found));

    let built = cluster.json("tables build --variant english --balance 0m1k-1m4k");
    let is_six = |slice: &&Value| slice["white_men"] == 1 && slice["white_kings"] == 4;
    let six = built["slices"].as_array().unwrap().iter().find(is_six).unwrap();
    // The man's squares, the four kings' among the rest, and the other king's.
    assert_eq!((&built["built"], &six["positions"]), (&json!(28 - 5), &json!(28 * 31_465 * 27)));
}

#[tokio::test]
async fn files_need_a_token_a_plain_name_and_their_checksum() {
    let (mut cluster, mut coordinator) = (Cluster::stopped(), plygrid("coordinator"));
    coordinator.env("PLYGRID_TOKEN", "for-clients").env("PLYGRID_WORKER_TOKEN", "for-workers");
    cluster.start_coordinator(coordinator);
    let connect =
        |token: &str| dial(&cluster.url, &Credentials { token: token.parse().ok(), ..Credentials::default() }).unwrap();
    let put = async |token: &str, parts: Vec<FilePart>| {
        FilesClient::new(connect(token)).put(tokio_stream::iter(parts)).await.err().map(|status| status.code())
    };
    let contents = Vec::from_iter((0..5_000_000u32).map(|place| (place % 251) as u8));
    let parts = Vec::from_iter(FilePart::split(Parcel::new("large", &contents).unwrap()));
    let outside = vec![FilePart { name: "../large".into(), ..parts[0].clone() }];
    assert_eq!(put("wrong", parts.clone()).await, Some(Code::Unauthenticated));
    assert_eq!(put("for-clients", outside).await, Some(Code::InvalidArgument));
    assert_eq!(put("for-clients", parts[..3].to_vec()).await, Some(Code::DataLoss));
    assert_eq!(count_files(&cluster.path("coordinator/files")), 0);
    assert_eq!(put("for-clients", parts).await, None);
    let other = Vec::from_iter(FilePart::split(Parcel::new("large", b"other").unwrap()));
    let deliver = async |token| FilesClient::new(connect(token)).deliver(tokio_stream::iter(other.clone())).await;
    assert_eq!(deliver("for-clients").await.unwrap_err().code(), Code::Unauthenticated);
    deliver("for-workers").await.unwrap();

    let [stranger, worker, client] = ["", "for-workers", "for-clients"].map(|token| Client::new(connect(token), "it"));
    let names = ["large".to_owned()];
    let sent = client.files(FileListRequest::default()).await.unwrap().copies;
    let own = Shelf::default();
    let copies = own.with_digests(names.clone().into_iter().zip(sent));
    assert!(stranger.files(FileListRequest::default()).await.is_err());
    assert!(stranger.obtain(&own, &names).await.is_err());
    for (shelf, expected) in [(own, &b"other"[..]), (copies, &contents)] {
        worker.obtain(&shelf, &names).await.unwrap();
        assert!(shelf.read("large").unwrap().contents() == expected);
    }
    let fetched = FilesClient::new(connect("for-workers"))
        .fetch(FetchRequest { name: "../jobs".into(), ..FetchRequest::default() })
        .await;
    assert_eq!(fetched.err().map(|status| status.code()), Some(Code::InvalidArgument));

    let unprovided =
        client.submit(JobSpec { position: "start".into(), weights: "absent".into(), ..JobSpec::default() }).await;
    assert!(unprovided.unwrap_err().to_string().contains("absent.plyg is missing"));
    let file_digests = [("endgame-0m1k-0m1k".into(), "0".repeat(64))].into();
    let unsent = client.submit(JobSpec { position: "B:WK44:BK8".into(), file_digests, ..JobSpec::default() }).await;
    assert!(unsent.unwrap_err().to_string().contains("endgame-0m1k-0m1k, which is missing"));
}
