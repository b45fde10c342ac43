//! Peers that connect and say nothing.

#![cfg(unix)]

use std::io::Read;
use std::net::TcpStream;
use std::process::Command;
use std::time::Duration;

use crate::common::*;

fn connect(url: &str) -> TcpStream {
    let stream = TcpStream::connect(url.trim_start_matches("http://")).unwrap();
    // The limit only turns a hang into a failure.
    stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    stream
}

#[test]
fn silent_connections_are_closed_and_never_take_the_last_files() {
    let mut limited = isolate(Command::new("sh"));
    limited.args(["-c", "ulimit -n 96; exec \"$0\" coordinator \"$@\"", BINARY]);
    let mut cluster = Cluster::stopped();
    cluster.start_coordinator(limited);
    cluster.add_worker("w0", "");
    cluster.await_workers(1);
    let job = cluster.submit(&format!("{MIDDLE} --depth 15 --eval placement --exact --latency 20ms"));

    let urls = std::iter::repeat_n(&cluster.url, 80).chain(std::iter::repeat_n(&cluster.http, 10));
    for mut silent in Vec::from_iter(urls.map(|url| connect(url))) {
        silent.read_to_end(&mut Vec::new()).unwrap();
    }
    assert_eq!(cluster.json(&format!("job wait {job}"))["state"], "done");
    assert!(cluster.metrics("").contains("\nplygrid_workers_lost_total 0\n"));
    cluster.stop();
    let log = cluster.log("coordinator");
    assert!(log.contains("ulimit -n") && !log.contains("in memory only"), "{log}");
    let stored = json(&format!("store verify --data {}", cluster.path("coordinator").display()));
    assert!(stored["entries"].as_u64() > Some(0));
}
