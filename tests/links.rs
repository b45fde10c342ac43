//! Links between workers, and workers of several threads, on real sockets.

#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use crate::common::*;
use serde_json::Value;

fn search() -> String {
    format!("{MIDDLE} --depth 14 --exact --eval placement")
}

fn links(cluster: &Cluster) -> Vec<(String, String)> {
    let status = cluster.json("status");
    let name = |link: &Value, end: &str| link[end].as_str().unwrap().to_owned();
    let up = status["links"].as_array().unwrap().iter().filter(|link| link["up"] == true);
    let mut links = Vec::from_iter(up.map(|link| (name(link, "from"), name(link, "to"))));
    links.sort();
    links
}

/// Solves from a cold store, checks the value, and returns the entries that workers had from each other.
fn direct_entries(cluster: &Cluster, more: &str) -> u64 {
    let solved = cluster.json(&format!("solve {} --cold {more}", search()));
    assert_eq!(solved["score"], sequential_score(&search()));
    solved["store"]["direct"].as_u64().unwrap()
}

#[test]
fn workers_link_up_over_tls_beside_one_that_only_dials_out() {
    let mut cluster = Cluster::stopped();
    let made =
        rcgen::generate_simple_self_signed(Vec::from_iter((1..=254).map(|host| format!("127.0.0.{host}")))).unwrap();
    let files = [("cert", made.cert.pem()), ("key", made.signing_key.serialize_pem()), ("token", "secret".into())];
    let [certificate, key, token] = files.map(|(name, text)| {
        fs::write(cluster.path(name), text).unwrap();
        cluster.path(name).display().to_string()
    });
    cluster.start_coordinator(plygrid(&format!(
        "coordinator --tls-cert {certificate} --tls-key {key} --token-file {token} --worker-token-file {token}"
    )));
    cluster.client = format!("--tls-ca {certificate} --token-file {token}");
    for (name, listen) in [("a", "auto"), ("b", "127.0.0.1:0"), ("c", "off")] {
        cluster.add_worker(name, &format!("{} --peer-listen {listen}", cluster.client));
    }
    cluster.await_workers(3);
    eventually("entries pass between workers", || direct_entries(&cluster, "") > 0);
    assert_eq!(links(&cluster), [("a".into(), "b".into()), ("b".into(), "a".into())]);

    cluster.workers.remove(0).stop();
    cluster.await_workers(2);
    assert_eq!((direct_entries(&cluster, ""), links(&cluster)), (0, Vec::new()));
}

#[test]
fn injected_latency_holds_packets_back() {
    let cluster = Cluster::with_workers(2);
    eventually("entries pass between workers", || direct_entries(&cluster, "") > 0);
    let held = cluster.json(&format!("solve {MIDDLE} --exact --time 500ms --cold --latency 10s --latency-on store"));
    assert_eq!(held["store"]["direct"], 0);
    let lines = format!("solve {MIDDLE} --moves 34-29 --exact --depth 16 --lines 2 --cold");
    eventually("--lines counts them too", || cluster.json(&lines)["store"]["direct"] != 0);
}

#[test]
fn a_worker_takes_packets_only_with_the_token_and_listens_afar_only_with_one() {
    let mut cluster = Cluster::stopped();
    let token = cluster.path("token").display().to_string();
    fs::write(&token, "secret").unwrap();
    cluster.start_coordinator(plygrid(&format!("coordinator --token-file {token} --worker-token-file {token}")));
    let listening = |address: &str| plygrid(&format!("worker --coordinator {} --peer-listen {address}", cluster.url));
    refused(listening("0.0.0.0:0"), 2, "beyond loopback, needs a token");
    refused(listening("nowhere"), 2, "write IP:PORT");

    cluster.add_worker("a", &format!("--token-file {token} --log-format json"));
    let said = || {
        cluster
            .log("a")
            .lines()
            .find_map(|line| Some(serde_json::from_str::<Value>(line).ok()?["address"].as_str()?.to_owned()))
    };
    eventually("it listens", || said().is_some());
    let address = said().unwrap();
    for (shown, answer) in [("", ""), ("Bearer guess", ""), ("Bearer secret", "\n")] {
        let mut link = TcpStream::connect(&address).unwrap();
        writeln!(link, "{shown}").unwrap();
        let mut heard = String::new();
        BufReader::new(link).read_line(&mut heard).unwrap();
        assert_eq!(heard, answer);
    }
    refused(
        plygrid(&format!("worker --coordinator {} --peer-listen {address}", cluster.url)),
        1,
        "cannot listen for workers on",
    );
}

#[test]
fn a_team_of_real_threads_finds_the_sequential_value() {
    let mut cluster = Cluster::with_workers(0);
    cluster.workers.push(Process::start(&mut plygrid(&format!("worker --threads 12 --coordinator {}", cluster.url))));
    cluster.await_workers(1);
    for grain in [200, 5000] {
        let solved = cluster.json(&format!("solve {} --cold --grain {grain}", search()));
        assert_eq!(solved["score"], sequential_score(&search()));
        // A worker holds at most four tasks, so any more threads at work were their leaders' mates.
        let at_work = solved["workers"][0]["busy_seconds"].as_f64().unwrap() / solved["seconds"].as_f64().unwrap();
        assert!(at_work > 4.0, "{solved}");
    }
}
