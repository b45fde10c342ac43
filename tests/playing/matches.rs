//! `plygrid match`

use plygrid_jobs::Catalog;
use plygrid_proto::work_client::WorkClient;
use plygrid_proto::{Credentials, FromWorker, Games, Hello, dial, from_worker};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::{logged, script};
use crate::common::{BINARY, Cluster, Process, eventually, json, parse, plygrid, refused};

const UNEVEN: &str = "match --settings exact,eval=structure,depth=5 --opponent self:exact,eval=material,depth=1";

fn faults(side: &Value) -> Value {
    json!(["crashes", "illegal_moves", "time_losses"].map(|field| &side[field]))
}

/// <https://github.com/AndyGrant/OpenBench/issues/31>
#[test]
fn crashes_time_losses_and_illegal_moves_are_counted_and_tagged() {
    let folder = tempfile::tempdir().unwrap();
    let unreliable = r#"
exec 3>&1
while read -r line; do
  case $line in
    init|new-game) echo >> games;;
    go*) case $(($(wc -l < games))) in 2) exit;; 3) continue;; 5) echo 'done move=}[x]' >&3; continue;; esac;;
  esac
  printf '%s\n' "$line"
done | "$plygrid" hub
"#;
    let mut command = plygrid("match --json --games 5 --depth 1 --move-time 10ms --time-margin 3s --max-moves 3 --pdn");
    command.arg(folder.path().join("games.pdn")).arg(format!("--opponent=hub:{}", script(folder.path(), unreliable)));
    let result = parse(&command.output().unwrap());
    assert_eq!((faults(&result["opponent"]), faults(&result)), (json!([1, 1, 1]), json!([0, 0, 0])));
    assert_eq!(
        json!(["wins", "draws", "losses", "pairs"].map(|field| &result[field])),
        json!([3, 2, 0, [0, 0, 0, 2, 0]])
    );

    let games = Vec::from_iter(plygrid_pdn::read(std::fs::File::open(folder.path().join("games.pdn")).unwrap(), None));
    let tags = |name| Vec::from_iter(games.iter().map(|game| game.tag(name).unwrap()));
    assert_eq!(tags("Termination"), ["move limit", "crash", "time forfeit", "move limit", "illegal move"]);
    assert_eq!(tags("Result"), ["1-1", "0-2", "2-0", "1-1", "2-0"]);
    assert!(games.iter().all(|game| game.error.is_none()) && tags("FEN")[0] == tags("FEN")[1]);
}

#[test]
fn self_play_gives_the_same_games_on_workers_as_in_one_process() {
    let folder = tempfile::tempdir().unwrap();
    let games = ["--workers 2", "--sequential"].map(|target| {
        let path = folder.path().join(&target[2..5]);
        let result = parse(&plygrid(&format!("{UNEVEN} --games 6 --json {target} --pdn")).arg(&path).output().unwrap());
        assert!(result["wins"].as_u64() >= Some(5) && result["plygrid"]["seconds"].as_f64() > Some(0.0), "{result}");
        Vec::from_iter(plygrid_pdn::read(std::fs::File::open(path).unwrap(), None).map(|game| game.record().moves))
    });
    assert_eq!((games[0].len(), &games[0]), (6, &games[1]));
}

#[test]
fn a_sequential_test_stops_early_and_adjudication_shortens_games() {
    let result = json(&format!("{UNEVEN} --games 1000 --sprt 0,50 --adjudicate --workers 1 --variant russian"));
    assert!(result["sprt"]["accepted"] == "high" && result["games"].as_u64() < Some(100), "{result}");
    assert!(result["elo_low"].as_f64() > Some(0.0) && result["terminations"]["adjudication"].as_u64() > Some(0));
}

#[test]
fn a_side_can_have_workers_and_an_opponent_can_play_two_games_at_once() {
    let mut command =
        plygrid("match --json --games 4 --clock 10m+1s --depth 6 --max-moves 3 --workers 2 --concurrency 2");
    let result = parse(&command.arg(format!("--opponent=hub:{BINARY}")).output().unwrap());
    assert_eq!((&result["draws"], &result["plygrid"]["mean_depth"]), (&json!(4), &json!(6.0)), "{result}");
    assert_eq!(result["opponent"]["name"], plygrid_player::NAME);
}

#[test]
fn an_interrupt_prints_the_result_so_far() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = plygrid("match --json --opponent self --depth 2 --games 100000 --workers 1 --pdn");
    let mut process = Process::start(command.arg(folder.path().join("games.pdn")));
    eventually("a game has ended", || !logged(folder.path(), "games.pdn").is_empty());
    process.signal(Signal::INT);
    let (status, result) = process.finish();
    let written = logged(folder.path(), "games.pdn").iter().filter(|line| line.starts_with("[Event")).count();
    assert_eq!((status, &result["interrupted"], &result["games"]), (Some(0), &json!(true), &json!(written)));
}

#[test]
fn bad_input_is_named() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("openings"), "\u{feff}# two, but the same\r\nstart\r\n\r\nW:W31-50:B1-20\r\n")
        .unwrap();
    for (arguments, cause) in [
        ("--opponent scan", "expected hub:COMMAND"),
        ("--opponent self:speed=9", "\"speed\" in --opponent"),
        ("--opponent self --settings eval=psychic", "psychic"),
        ("--opponent dxp:127.0.0.1:99999", "port"),
        ("--opponent dxp:127.0.0.1:0 --clock 1s+1s", "no increment"),
        ("--opponent self --sprt 5,0", "rising"),
        ("--opponent self:workers=2 --workers 2", "one-thread self-play"),
        ("--opponent self --games 3 --openings openings", "openings for 2 games"),
    ] {
        let mut command = plygrid(&format!("match {arguments}"));
        command.current_dir(folder.path());
        refused(command, 2, cause);
    }
}

/// <https://github.com/glinscott/leela-chess/issues/615>
#[tokio::test]
async fn an_outdated_worker_gets_neither_analysis_nor_games() {
    let mut cluster = Cluster::with_workers(0);
    let analysis = cluster.submit("draughts:start --depth 4");
    let mut games = Process::start(cluster.command(&format!("{UNEVEN} --games 2")).stderr(std::process::Stdio::null()));
    eventually("both jobs wait", || cluster.json("status")["running_jobs"] == 2);
    let own = Catalog::default().greeting("outdated".into(), 1);
    for (hello, theirs, ours) in [
        (Hello { protocol: 0, ..own.clone() }, "protocol 0".into(), format!("protocol {}", own.protocol)),
        (Hello { evaluators: "learned/0".into(), ..own.clone() }, "learned/0".to_owned(), own.evaluators.clone()),
    ] {
        let greeting = FromWorker { body: Some(from_worker::Body::Hello(hello)), ..FromWorker::default() };
        let mut client = WorkClient::new(dial(&cluster.url, &Credentials::default()).unwrap());
        let refusal = client.attach(tokio_stream::iter([greeting])).await.unwrap_err();
        assert!(refusal.message().contains(&theirs) && refusal.message().contains(&ours), "{refusal}");
    }
    assert_eq!(cluster.json(&format!("job show {analysis}"))["tasks"], 0);
    cluster.add_worker("current", "");
    assert_eq!(games.finish().1["games"], 2);
    assert_eq!(cluster.json(&format!("job wait {analysis}"))["depth"], 4);
}

#[test]
fn a_simulated_match_is_the_same_every_time_and_keeps_to_its_clock() {
    let side = "--settings workers=3,threads=2,latency=100us,table=4MiB --opponent self:table=4MiB";
    let play = |more: &str| json(&format!("match --mode sim {side} --games 4 --max-moves 6 --move-time 2ms {more}"));
    let result = play("--workers 1");
    assert_eq!(result, play("--workers 2"));
    assert_eq!((&result["mode"], &result["games"], faults(&result)), (&json!("sim"), &json!(4), json!([0, 0, 0])));
    let figure = |side: &str, name: &str| result[side][name].as_f64().unwrap();
    assert!(["plygrid", "opponent"].iter().all(|side| (1e-3..2.2e-3).contains(&figure(side, "seconds_per_move"))));
    assert!(figure("plygrid", "nodes") > 1.5 * figure("opponent", "nodes"), "{result}");
}

#[test]
fn a_player_does_not_wait_for_a_cluster_that_is_too_far_away() {
    let play =
        |side: &str| json(&format!("match --mode sim --games 2 --max-moves 6 --move-time 2ms --opponent self {side}"));
    let (far, alone) = (play("--settings workers=4,latency=10ms"), play(""));
    assert_eq!(
        [&far["plygrid"]["nodes"], &far["plygrid"]["seconds"]],
        [&alone["plygrid"]["nodes"], &alone["plygrid"]["seconds"]]
    );
}

#[test]
fn what_cannot_be_simulated_is_refused() {
    refused(plygrid("match --mode sim --opponent dxp:127.0.0.1:1"), 2, "--mode sim is for --opponent self");
    refused(plygrid("match --mode sim --opponent self --concurrency 2"), 2, "give --workers N");
    refused(plygrid("match --mode sim --opponent self --settings workers=1024,threads=2"), 2, "at most 1024 cores");
    refused(plygrid("match --opponent self --profile costs.json"), 2, "--profile is for --mode sim");
    refused(plygrid("match --opponent self --settings scheduler=best"), 2, "expected one of adaptive");
}

#[test]
fn the_lab_plots_elo_against_cores_and_latency() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = plygrid("lab strength --json --sides 2,1x2 --latency 0us,1ms --games 2 --move-time 600us --out");
    let result = parse(&command.arg(folder.path()).output().unwrap());
    let settings = |rating: &Value| json!(["workers", "threads", "latency_us"].map(|field| &rating[field]));
    let ratings = Value::from_iter(result["ratings"].as_array().unwrap().iter().map(settings));
    assert_eq!(ratings, json!([[2, 1, 0], [1, 2, 0], [2, 1, 1000]]));
    let read = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&read("strength.json")).unwrap(), result);
    assert!(read("cores.svg").contains("workers of 2 cores") && read("latency.svg").contains("1 ms"));
}
