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
fn an_opponent_that_ends_a_game_has_not_crashed() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let peer = std::thread::spawn(move || {
        let (stream, _) = listener.accept().unwrap();
        let mut messages = BufReader::new(&stream).split(0).map(|message| String::from_utf8(message.unwrap()).unwrap());
        ["E00", "E30", "E10"].map(|end| {
            assert!(messages.next().unwrap().starts_with('R'));
            (&stream).write_all(format!("A{:32}0\0{end}\0", "peer").as_bytes()).unwrap();
            messages.find(|message| message.starts_with('E')).unwrap()
        })
    });
    let result = json(&format!("match --opponent dxp:{address} --games 3 --clock 1m --settings depth=2"));
    assert_eq!(["draws", "losses", "wins"].map(|field| result[field].clone()), [1, 1, 1], "{result}");
    assert_eq!((&result["opponent"]["crashes"], &result["terminations"]["adjudication"]), (&0.into(), &2.into()));
    assert_eq!(peer.join().unwrap(), ["E00"; 3]);
}
