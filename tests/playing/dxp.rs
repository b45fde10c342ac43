//! `plygrid dxp`, against itself and against a scripted peer.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{ChildStderr, Stdio};

use rustix::process::Signal;

use crate::common::{Process, json, plygrid, refused};

/// A listening player, its address, and its log, which must stay open.
fn listener(settings: &str) -> (Process, String, BufReader<ChildStderr>) {
    let mut process =
        Process::start(plygrid(&format!("dxp --json --listen :0 --settings {settings}")).stderr(Stdio::piped()));
    let (mut log, mut line) = (BufReader::new(process.0.stderr.take().unwrap()), String::new());
    log.read_line(&mut line).unwrap();
    assert!(line.starts_with("listening at 127.0.0.1:"), "{line}");
    (process, line.split_whitespace().last().unwrap().into(), log)
}

#[test]
fn both_ends_agree_on_whole_games() {
    let (mut process, address, _log) = listener("depth=1,exact,eval=material");
    let strong = "--settings depth=6,exact,eval=structure";
    let first = json(&format!("dxp --connect {address} --games 2 --clock 10m --max-moves 0 {strong}"));
    let second = json(&format!("match --opponent dxp:{address} --games 4 --move-time 10s {strong}"));
    assert_eq!((&first["wins"], &first["games"][1]["colour"]), (&2.into(), &"black".into()));
    assert_eq!((&second["wins"], &second["terminations"]["normal"]), (&4.into(), &4.into()), "{second}");
    assert_eq!(
        (&second["plygrid"]["clock_seconds"], &second["opponent"]["clock_seconds"]),
        (&780.0.into(), &780.0.into())
    );
    let cut_short = json(&format!("match --opponent dxp:{address} --games 3 --max-moves 2 --clock 1m {strong}"));
    assert_eq!((&cut_short["draws"], &cut_short["terminations"]["move_limit"]), (&3.into(), &3.into()));

    process.signal(Signal::INT);
    let (status, theirs) = process.finish();
    assert_eq!((status, &theirs["losses"], &theirs["draws"]), (Some(0), &6.into(), &3.into()));
    assert_eq!(theirs["games"][1]["moves"], first["games"][1]["moves"]);
    refused(plygrid(&format!("match --opponent dxp:{address}")), 1, "cannot connect");
}

#[test]
fn a_follower_keeps_to_the_protocol() {
    let (_process, address, _log) = listener("depth=3");
    let stream = TcpStream::connect(address).unwrap();
    let mut messages = BufReader::new(&stream).split(0).map(|message| String::from_utf8(message.unwrap()).unwrap());
    let mut expect = |sent: &str, answers: &[&str]| {
        (&stream).write_all(format!("{sent}\0").as_bytes()).unwrap();
        for answer in answers {
            let heard = messages.next().unwrap();
            assert!(heard.starts_with(&answer[..1]) && heard.ends_with(&answer[1..]), "{sent}: {heard}, not {answer}");
        }
    };
    let request = |version: &str, rest: &str| format!("R{version}{:32}{rest}", "peer");
    expect(&request("02", "W005075A"), &["A1"]);
    expect(&request("01", &format!("W005075BWw{}", "e".repeat(49))), &["A2", "Ccrowned"]);
    expect(&request("01", "Z000000A"), &["A0"]);
    expect("Cgood luck\0M0000322800", &["M00"]);
    expect("B001W", &["K0"]);
    expect("B009W", &["K2"]);
    expect("M0000322800", &["M00"]);
    expect("E10", &["E00"]);
    // A white man on 28 takes the last black one, on 23.
    let squares: String =
        (1..=50).map(|square| [(28, 'w'), (23, 'z')].iter().find(|at| at.0 == square).map_or('e', |at| at.1)).collect();
    expect(&request("01", &format!("W.05000BW{squares}")), &["A0", "M28190123"]);
    expect("E10", &["E00"]);
    expect(&request("01", "Z005075A"), &["A0"]);
    expect("M0000322100", &["E31"]);
}

#[test]
fn a_match_counts_a_claim_only_if_the_position_bears_it_out() {
    let folder = tempfile::tempdir().unwrap();
    let (openings, pdn) = (folder.path().join("openings"), folder.path().join("games.pdn"));
    // The opponent has Black, and ends the game in place of its first move.
    for (opening, end, counted_as, result) in [
        ("B:W31-50:B1-20", "E30", "unknown", "*"),
        ("B:W31-50:B1-20", "E20", "unknown", "*"),
        ("B:W31-50:B1-20", "E00", "unknown", "*"),
        ("B:W31-50:B1-20", "E10", "wins", "2-0"),
        ("B:W46-48:B1-20", "E30", "losses", "0-2"),
        ("B:WK50,31-40:BK1", "E20", "unknown", "*"),
        ("B:WK50,K49:BK1,K2", "E20", "draws", "1-1"),
    ] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let peer = std::thread::spawn(move || {
            let (stream, _) = listener.accept().unwrap();
            let mut messages = BufReader::new(&stream).split(0).map(Result::unwrap);
            assert!(messages.next().unwrap().starts_with(b"R"));
            (&stream).write_all(format!("A{:32}0\0{end}\0", "peer").as_bytes()).unwrap();
            assert_eq!(messages.next().unwrap(), b"E00");
        });
        std::fs::write(&openings, opening).unwrap();
        std::fs::write(&pdn, "").unwrap();
        let files = format!("--openings {} --pdn {}", openings.display(), pdn.display());
        let summary = json(&format!("match --opponent dxp:{address} --games 1 --clock 1m {files}"));
        peer.join().unwrap();
        for field in ["wins", "draws", "losses", "unknown"] {
            assert_eq!(summary[field], u64::from(field == counted_as), "{opening} {end}: {summary}");
        }
        assert_eq!(summary["opponent"]["crashes"], 0);
        assert!(std::fs::read_to_string(&pdn).unwrap().contains(&format!("[Result \"{result}\"]")));
    }
}

#[test]
fn a_follower_counts_a_claim_only_if_the_position_bears_it_out() {
    let (mut process, address, mut log) = listener("depth=3");
    let stream = TcpStream::connect(address).unwrap();
    let hopeless = format!("BZ{}{}www", "z".repeat(20), "e".repeat(27));
    for (colour, position, end) in [("Z", "A", "E30"), ("Z", "A", "E20"), ("W", &hopeless, "E30")] {
        (&stream).write_all(format!("R01{:32}{colour}005075{position}\0{end}\0", "peer").as_bytes()).unwrap();
        log.read_line(&mut String::new()).unwrap();
    }
    process.signal(Signal::INT);
    let summary = process.finish().1;
    assert_eq!(["unknown", "draws", "losses"].map(|field| summary[field].clone()), [2, 0, 1], "{summary}");
}
