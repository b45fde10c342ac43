//! Tokens, TLS and limits.

#![cfg(unix)]

use std::fs;
use std::io::Write;
use std::net::TcpStream;

use plygrid_jobs::Catalog;
use plygrid_proto::jobs_client::JobsClient;
use plygrid_proto::work_client::WorkClient;
use plygrid_proto::{FromWorker, Games, Hello, JobSpec, dial, from_worker};
use tokio_rustls::rustls;
use tonic::Code;

use crate::common::*;

#[test]
fn each_role_needs_its_own_token_and_no_log_shows_one() {
    let mut cluster = Cluster::stopped();
    let [client, worker] = ["client-token", "worker-token"].map(|name| cluster.path(name).display().to_string());
    let mut command = plygrid(&format!(
        "coordinator --create-tokens --token-file {client} --worker-token-file {worker} --log-format json"
    ));
    command.env("PLYGRID_LOG", "trace");
    cluster.start_coordinator(command);
    refused(cluster.command("status"), 1, "the client token is missing or wrong");
    refused(cluster.command(&format!("solve start --token-file {worker}")), 1, "the client token is missing or wrong");
    refused(
        plygrid(&format!("worker --coordinator {} --token-file {client}", cluster.url)),
        1,
        "the worker token is missing or wrong",
    );

    refused(
        cluster.command(&format!("status --expect-local-worker --token-file {worker}")),
        1,
        "no worker on this host",
    );
    cluster.add_worker("w0", &format!("--token-file {worker}"));
    let secrets = [&client, &worker].map(|path| fs::read_to_string(path).unwrap().trim().to_owned());
    fs::write(cluster.path("saved-on-windows"), format!("\u{feff}{}\r\n\r\n", secrets[0])).unwrap();
    cluster.client = format!("--token-file {}", cluster.path("saved-on-windows").display());
    assert_eq!(cluster.json("solve W:W31,33,37:B19,26")["result"], "win");
    assert!(cluster.metrics("").starts_with("HTTP/1.1 401"));
    assert!(cluster.metrics(&format!("Authorization: Bearer {}\r\n", secrets[0])).contains("\nplygrid_workers 1\n"));

    cluster.stop();
    let logs = cluster.log("coordinator") + &cluster.log("w0");
    assert!(secrets.iter().all(|secret| secret.len() == 48 && !logs.contains(secret)));
    let events: Vec<serde_json::Value> =
        cluster.log("coordinator").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        events.iter().any(|event| event["message"] == "task finished" && event["span"]["name"] == "job"),
        "{events:?}"
    );
}

#[test]
fn a_client_s_token_admits_a_worker_only_if_it_is_named_twice() {
    let mut cluster = Cluster::stopped();
    let token = cluster.path("token").display().to_string();
    cluster.client = format!("--token-file {token}");
    for flags in ["--create-tokens", ""] {
        cluster.start_coordinator(plygrid(&format!("coordinator --token-file {token} {flags}")));
        let as_client = plygrid(&format!("worker --coordinator {} --token-file {token}", cluster.url));
        refused(as_client, 1, "the worker token is missing or wrong");
        cluster.add_worker("w0", &format!("--token-file {token}.worker"));
        cluster.await_workers(1);
        cluster.stop();
    }

    fs::remove_file(format!("{token}.worker")).unwrap();
    let coordinator = format!("coordinator --listen 127.0.0.1:0 --data {}", cluster.path("coordinator").display());
    refused(plygrid(&format!("{coordinator} --token-file {token}")), 2, "workers need a token of their own");
    let mut by_variable = plygrid(&coordinator);
    by_variable.env("PLYGRID_TOKEN", fs::read_to_string(&token).unwrap());
    refused(by_variable, 2, "workers need a token of their own");

    cluster.start_coordinator(plygrid(&format!("coordinator --token-file {token} --worker-token-file {token}")));
    cluster.add_worker("w0", &format!("--token-file {token}"));
    cluster.await_workers(1);
}

#[test]
fn listening_beyond_loopback_needs_a_token_or_insecure() {
    let folder = tempfile::tempdir().unwrap();
    for flags in ["--listen 0.0.0.0:0", "--listen 127.0.0.1:0 --http 0.0.0.0:0"] {
        refused(
            plygrid(&format!("coordinator {flags} --data {}", folder.path().display())),
            2,
            "needs a token (--token-file) or --insecure",
        );
    }
}

#[allow(deprecated, reason = "ring is the only provider that is built")]
fn get_over_tls(url: &str, trusted: &rustls::pki_types::CertificateDer, path: &str) -> String {
    let mut roots = rustls::RootCertStore::empty();
    roots.add(trusted.clone()).unwrap();
    let builder = rustls::ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let config =
        builder.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots).with_no_client_auth();
    let session = rustls::ClientConnection::new(config.into(), "127.0.0.1".try_into().unwrap()).unwrap();
    let socket = TcpStream::connect(url.strip_prefix("https://").unwrap()).unwrap();
    let mut stream = rustls::StreamOwned::new(session, socket);
    write!(stream, "GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n").unwrap();
    std::io::read_to_string(stream).unwrap()
}

#[test]
fn tls_serves_those_who_trust_its_certificate() {
    let mut cluster = Cluster::stopped();
    let names: Vec<String> = (1..=254).map(|host| format!("127.0.0.{host}")).collect();
    let [own, other] = [(); 2].map(|()| rcgen::generate_simple_self_signed(names.clone()).unwrap());
    let [certificate, key, stranger] =
        [("cert", own.cert.pem()), ("key", own.signing_key.serialize_pem()), ("other", other.cert.pem())].map(
            |(name, pem)| {
                fs::write(cluster.path(name), pem).unwrap();
                cluster.path(name).display().to_string()
            },
        );
    cluster.start_coordinator(plygrid(&format!("coordinator --tls-cert {certificate} --tls-key {key}")));
    refused(cluster.command(&format!("status --tls-ca {stranger}")), 1, "certificate");
    refused(cluster.command("status"), 2, "https needs --tls-ca");
    refused(
        plygrid(&format!("status --cluster {}", cluster.url.replace("https", "http"))),
        1,
        "no coordinator answers",
    );

    for path in ["/metrics", "/api/v1/cluster", "/"] {
        assert!(get_over_tls(&cluster.http, own.cert.der(), path).starts_with("HTTP/1.1 200"), "{path}");
    }
    let mut plain = TcpStream::connect(cluster.http.trim_start_matches("https://")).unwrap();
    plain.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
    assert!(!std::io::read_to_string(plain).unwrap_or_default().contains("HTTP"));

    cluster.client = format!("--tls-ca {certificate}");
    cluster.add_worker("w0", &cluster.client.clone());
    assert_eq!(cluster.json("solve start --depth 10 --exact")["score"], sequential_score("start --depth 10 --exact"));
}

#[tokio::test]
async fn oversized_and_impossible_requests_are_refused() {
    let cluster = Cluster::with_workers(1);
    let mut jobs = JobsClient::new(dial(&cluster.url, &Default::default()).unwrap());
    let start = JobSpec { position: "start".into(), ..JobSpec::default() };
    for (spec, code) in [
        (JobSpec { moves: " ".repeat(1 << 20), ..start.clone() }, Code::OutOfRange),
        (JobSpec { depth: Some(u32::MAX), ..start.clone() }, Code::InvalidArgument),
        (JobSpec { audit: f64::NAN, ..start.clone() }, Code::InvalidArgument),
        (JobSpec { store: 9, ..start.clone() }, Code::InvalidArgument),
    ] {
        assert_eq!(jobs.submit(spec).await.unwrap_err().code(), code);
    }
    assert_eq!(cluster.json("solve start --depth 4")["state"], "done");
}

#[tokio::test]
async fn a_refusal_names_its_field_or_says_that_it_will_pass() {
    let mut cluster = Cluster::stopped();
    cluster.start_coordinator(plygrid("coordinator --max-jobs 1"));
    let connection = dial(&cluster.url, &Default::default()).unwrap();
    let start = JobSpec { position: "start".into(), ..JobSpec::default() };
    let analysis = Some(plygrid_proto::AnalysisRequest { depth: Some(1), ..Default::default() });
    for (spec, field) in [
        (JobSpec { moves: "32-28 32-28".into(), ..start.clone() }, "moves"),
        (JobSpec { policy: "; try again".into(), ..start.clone() }, "scheduler"),
        (JobSpec { analysis, games: Some(Default::default()), ..start.clone() }, "games"),
    ] {
        let refusal = JobsClient::new(connection.clone()).submit(spec).await.unwrap_err();
        assert_eq!(plygrid_proto::field_at_fault(&refusal).as_deref(), Some(field), "{refusal}");
    }
    let client = plygrid_proto::Client::new(connection, "it");
    client.submit(start.clone()).await.unwrap();
    let full = client.submit(start).await.unwrap_err();
    assert!(matches!(&full, plygrid_proto::ClientError::Busy(cause) if cause.ends_with("; try again later")), "{full}");
}

#[tokio::test]
async fn a_worker_of_another_version_is_refused_with_both_named() {
    let cluster = Cluster::with_workers(0);
    let own = Catalog::default().greeting("odd".into(), 1);
    for (hello, theirs, ours) in [
        (Hello { protocol: 99, ..own.clone() }, "protocol 99", "protocol 3"),
        (Hello { evaluators: "structure/0".into(), ..own.clone() }, "structure/0", "structure/1"),
    ] {
        let first = FromWorker { body: Some(from_worker::Body::Hello(hello)), ..FromWorker::default() };
        let mut work = WorkClient::new(dial(&cluster.url, &Default::default()).unwrap());
        let refusal = work.attach(tokio_stream::iter([first])).await.unwrap_err();
        assert!(
            refusal.code() == Code::FailedPrecondition
                && refusal.message().contains(theirs)
                && refusal.message().contains(ours),
            "{refusal}"
        );
    }
}
