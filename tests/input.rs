//! Input as people save it or that never ends, text that a terminal would obey, and servers that cannot be trusted or do not answer.

#![cfg(unix)]

use std::fs::{self, File};
use std::net::TcpListener;

use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair, date_time_ymd};

use crate::common::*;

#[test]
fn endless_input_is_refused_with_its_limit_named() {
    let folder = tempfile::tempdir().unwrap();
    for (arguments, cause) in [
        ("replay /dev/zero", "limit of 32 MiB"),
        ("analyze /dev/zero --variant english", "limit of 32 MiB"),
        ("value --batch /dev/zero", "limit of 16 MiB"),
        ("solve gdl:/dev/zero", "limit of 16 MiB"),
        ("solve start --weights /dev/zero", "limit of 16 MiB"),
        ("oracle query /dev/zero 1", "limit of 16 MiB"),
        ("verify /dev/zero", "limit of 256 MiB"),
        ("coordinator --listen 127.0.0.1:0 --token-file /dev/zero", "limit of 1 MiB"),
        ("coordinator --listen 127.0.0.1:0 --tls-cert /dev/zero --tls-key /dev/zero", "limit of 1 MiB"),
        ("store import /dev/zero --data .", "not a store export"),
        ("table cram --rows 1 --cols 1 --resume /dev/zero", "must be a regular file"),
        ("play nim:1,2", "limit of 65536 bytes"),
    ] {
        let mut command = plygrid(arguments);
        command.current_dir(&folder).stdin(File::open("/dev/zero").unwrap());
        refused(command, 2, cause);
    }
}

#[test]
fn the_games_before_an_endless_gap_are_listed() {
    let file = tempfile::Builder::new().suffix(".pdn").tempfile().unwrap();
    fs::write(&file, "[GameType \"20\"]\n1. 32-28 19-23 *\n[Event \"Then nothing\"]\n").unwrap();
    file.as_file().set_len(1 << 40).unwrap();
    let (status, listed) = Process::start(plygrid("replay --json").arg(file.path())).finish();
    let games = listed["games"].as_array().unwrap();
    assert_eq!((status, games[0]["plies"].as_u64()), (Some(2), Some(2)));
    assert!(games.last().unwrap()["error"].as_str().unwrap().contains("limit of 32 MiB"), "{listed}");
}

#[test]
fn no_output_reorders_the_terminal_and_every_script_still_shows() {
    const PLAIN: &str = "שלום-می\u{200c}خواهم-👩\u{200d}🔬";
    let name = format!("{PLAIN}\u{202e}txt\u{2066}");
    let mut cluster = Cluster::with_workers(0);
    cluster.add_worker(&name, "");
    cluster.await_workers(1);
    assert_eq!(cluster.json(&format!("solve nim:1 --name {name}"))["name"], name);
    assert_eq!(cluster.json("status")["workers"][0]["id"], name);
    fs::write(cluster.path("game.pdn"), format!("[White \"{name}\"]\n1. 32-28 *")).unwrap();
    let printed = [
        format!("job list --cluster {}", cluster.url),
        format!("status --cluster {}", cluster.url),
        format!("replay {}", cluster.path("game.pdn").display()),
        format!("replay {name}\u{1b}[2J"),
    ];
    let printed = printed.map(|arguments| plygrid(&arguments).output().unwrap());
    let printed = printed.map(|output| String::from_utf8([output.stdout, output.stderr].concat()).unwrap());
    for text in &printed {
        assert!(text.contains(&format!("{PLAIN}\\u202etxt\\u2066")) && !text.contains('\u{1b}'), "{text}");
    }
    let log = cluster.log("coordinator");
    assert!(log.contains("שלום") && !log.contains(['\u{202e}', '\u{2066}']), "{log}");
}

#[test]
fn a_label_forges_no_row_and_a_value_is_no_formula() {
    let cluster = Cluster::with_workers(1);
    let rules = cluster.path("a\n     9  done\u{202e}.kif");
    fs::copy("examples/gdl/quarry.kif", &rules).unwrap();
    let text = |command: &mut std::process::Command| String::from_utf8(command.output().unwrap().stdout).unwrap();
    let position = format!("gdl:{}", rules.display());
    let solved = text(plygrid(&format!("solve --cluster {}", cluster.url)).arg(&position));
    assert!(solved.contains("a      9  done\\u202e.kif"), "{solved}");
    assert_eq!(text(&mut plygrid(&format!("job list --cluster {}", cluster.url))).lines().count(), 1);
    assert!(!cluster.log("coordinator").contains("\n     9"));
    for picture in ["tree.dot", "tree.svg"].map(|name| cluster.path(name)) {
        text(plygrid("graph --depth 1 --out").arg(&picture).arg(&position));
        let drawn = fs::read_to_string(picture).unwrap();
        assert!(drawn.contains("u202e") && !drawn.contains('\u{202e}'), "{drawn}");
    }
    let table = text(&mut plygrid("table domineering --rows 1..2 --cols 2..3 --show value --format csv"));
    assert!(table.ends_with("1,-1,-1\n2,'+-1,{2|-1/2}\n"), "{table}");
}

#[test]
fn a_line_of_a_batch_means_what_it_does_on_the_command_line() {
    let positions = [
        "domineering:... | #.. | ...",
        "domineering:. # . | . . .",
        "domineering:. . | . #",
        "col:path(3); #=1",
        "nim:3,4",
        "chess:6k1/5ppp/8/8/8/8/8/R3K3 w - - bm Ra8#; hmvc 3; fmvn 40;",
    ];
    let file = tempfile::NamedTempFile::new().unwrap();
    let solve = || plygrid(&format!("solve --json --sequential --depth 2 --batch {}", file.path().display()));
    let lines = positions[..5].iter().flat_map(|text| [format!("{text} # worth {{1|0}}\n"), format!("\"{text}\"\r")]);
    fs::write(&file, String::from_iter(lines) + &positions.join("\n")).unwrap();
    let solved = parse(&solve().output().unwrap());
    let rows = solved["results"].as_array().unwrap();
    let wanted = positions[..5].iter().flat_map(|text| [text; 2]).chain(&positions);
    assert_eq!(Vec::from_iter(rows.iter().map(|row| &row["input"])), Vec::from_iter(wanted));
    assert!(rows[0]["outcome"] == "N" && rows[15]["best_move"] == "Ra8#", "{solved}");
    assert!(rows[15]["position"].as_str().unwrap().ends_with("w - - 3 40"));
    fs::write(&file, "domineering:... | #.. | ..z").unwrap();
    refused(solve(), 2, "not 'z'");
}

#[test]
fn a_byte_order_mark_wins_over_a_named_encoding() {
    let file = tempfile::Builder::new().suffix(".pdn").tempfile().unwrap();
    fs::write(&file, "\u{feff}[Event \"Кубок\"]\n1. 32-28 19-23 *").unwrap();
    let replayed = json(&format!("replay {} --encoding windows-1251", file.path().display()));
    assert_eq!(replayed["games"][0]["tags"]["Event"], "Кубок");
}

#[test]
fn an_empty_variable_is_unset() {
    let names = ["LATENCY", "TOKEN_FILE", "TLS_CA", "MEMORY", "TABLE", "CLUSTER", "WEIGHTS", "TABLE_PIECES", "LOG"];
    for (arguments, field, wanted) in [("solve nim:3,4", "outcome", "N"), ("value nim:2", "value", "*2")] {
        let mut command = plygrid(arguments);
        command.arg("--json").envs(names.map(|name| (format!("PLYGRID_{name}"), "")));
        assert_eq!(parse(&command.output().unwrap())[field], wanted);
    }
}

#[test]
fn a_huge_file_of_edges_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(15 << 20).unwrap();
    refused(plygrid(&format!("solve col:{}", file.path().display())), 2, "limit of 4 MiB");
}

/// A certificate for every loopback address, after `change`. Returns the flags of a server, and the file.
fn certificate(cluster: &Cluster, change: fn(&mut CertificateParams)) -> (String, String) {
    let mut wanted = CertificateParams::new(Vec::from_iter((1..=254).map(|host| format!("127.0.0.{host}")))).unwrap();
    change(&mut wanted);
    let (key, [file, key_file]) = (KeyPair::generate().unwrap(), ["cert", "key"].map(|name| cluster.path(name)));
    fs::write(&file, wanted.self_signed(&key).unwrap().pem()).unwrap();
    fs::write(&key_file, key.serialize_pem()).unwrap();
    (format!("--tls-cert {} --tls-key {}", file.display(), key_file.display()), file.display().to_string())
}

#[test]
fn a_refused_certificate_comes_with_what_to_do() {
    let check = |change, advice| {
        let mut cluster = Cluster::stopped();
        let (flags, trusted) = certificate(&cluster, change);
        cluster.start_coordinator(plygrid(&format!("coordinator {flags}")));
        refused(cluster.command(&format!("status --tls-ca {trusted}")), 1, advice);
        cluster
    };
    check(|wanted| wanted.is_ca = IsCa::Ca(BasicConstraints::Unconstrained), "basicConstraints=critical,CA:FALSE");
    check(|wanted| wanted.not_after = date_time_ymd(2001, 1, 1), "has expired; renew it");
    check(|wanted| wanted.not_before = date_time_ymd(4000, 1, 1), "correct the machines' clocks");
    let misnamed = check(|wanted| wanted.subject_alt_names.clear(), "dial a name that it has");
    let (_, other) = certificate(&misnamed, |_| {});
    refused(misnamed.command(&format!("status --tls-ca {other}")), 1, "not signed by that in --tls-ca");
    let plain = Cluster::with_workers(0);
    let url = plain.url.replace("http", "https");
    refused(plygrid(&format!("status --cluster {url} --tls-ca {other}")), 1, "use http://");
}

#[test]
fn a_server_that_accepts_and_stays_silent_is_given_up() {
    let (place, silent) = (Cluster::stopped(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (address, (_, trusted)) = (silent.local_addr().unwrap(), certificate(&place, |_| {}));
    std::thread::scope(|scope| {
        scope.spawn(|| refused(plygrid(&format!("solve nim:1 --cluster http://{address}")), 1, "is silent"));
        refused(plygrid(&format!("status --cluster https://{address} --tls-ca {trusted}")), 1, "TLS handshake");
    });
}
