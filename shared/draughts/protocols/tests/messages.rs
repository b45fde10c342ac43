//! The readers of both protocols, on known text and on mutations of it.

use std::io::{ErrorKind, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use plygrid_protocols::dxp::{Link, Message, Reason, Request, writable_time};
use plygrid_protocols::hub::{Info, Level, Line, MAX_LINE_BYTES};
use plygrid_protocols::{Clock, Fault, Limits, Patience};

fn mutations(samples: &[String]) -> impl Iterator<Item = Vec<u8>> {
    let pieces: [&[u8]; 12] =
        [b" ", b"=", b"\"", b"-", b".", b"9", b"e99", b"nan", b"\r", b"\0", "\u{feff}".as_bytes(), "é".as_bytes()];
    let mut random = fastrand::Rng::with_seed(1);
    (0..30_000).map(move |_| {
        let mut bytes = random.choice(samples).unwrap().clone().into_bytes();
        for _ in 0..random.usize(1..5) {
            let start = random.usize(..=bytes.len());
            let end = bytes.len().min(start + random.usize(..3));
            let new = if random.bool() { vec![random.u8(..)] } else { random.choice(pieces).unwrap().to_vec() };
            bytes.splice(start..end, new.into_iter().filter(|_| random.u8(..4) > 0));
        }
        bytes
    })
}

fn limits(lines: &[&str]) -> Limits {
    let mut level = Level::default();
    lines.iter().for_each(|text| level.add(&Line::parse(text)).unwrap());
    level.limits()
}

#[test]
fn hub_lines_are_read_as_clients_write_them() {
    let line = Line::parse("\u{feff}POS  start moves=\"32-28 19-23\"\tname= other=1\r\n");
    assert_eq!((line.command(), line.has("start"), line.get("moves")), ("pos", true, Some("32-28 19-23")));
    assert_eq!((line.get("name"), line.get("other"), line.get("none")), (Some(""), Some("1"), None));
    assert_eq!(Line::new("error").with("message", "a \"b\"\nquit").to_string(), "error message=\"a 'b' quit\"");

    let (second, none) = (Duration::from_secs(1), Limits::default());
    let clock = Some(Clock { left: second, increment: 2 * second, moves: None });
    assert_eq!(limits(&["level time=-1 inc=2"]), Limits { clock, ..none });
    assert_eq!(Level::line(&Limits { clock, ..none }).to_string(), "level time=-1 inc=2");
    assert_eq!(
        limits(&["level move-time=1", "level depth=9"]),
        Limits { depth: Some(9), move_time: Some(second), ..none }
    );
    assert_eq!(limits(&["level depth=9", "level infinite"]), none);
    assert!(Level::default().add(&Line::parse("level time=nan")).is_err());
}

#[test]
fn a_long_hub_line_is_refused_and_the_next_is_read() {
    let text = format!("{}\nping\n", "x".repeat(3 * MAX_LINE_BYTES));
    let input = &mut text.as_bytes();
    assert_eq!(Line::read(input).unwrap_err().kind(), ErrorKind::InvalidData);
    assert_eq!((Line::read(input).unwrap(), Line::read(input).unwrap()), (Some(Line::new("ping")), None));
}

#[test]
fn mutated_hub_lines_read_back_as_they_are_written() {
    let samples = [
        "level moves=75 time=300.5 inc=2 depth=9 nodes=1000 move-time=0.2",
        "info depth=12 score=-0.29 nodes=123456 pv=\"32-28 19-23 28x19x23\"",
        "done move=32-28 ponder=19-23",
        "pos start moves=\"\"",
    ];
    for bytes in mutations(&samples.map(String::from)) {
        let Some(line) = Line::read(&mut &bytes[..]).unwrap() else { continue };
        assert_eq!(Line::parse(&line.to_string()), line, "{bytes:?}");
        let (mut level, mut info) = (Level::default(), Info::default());
        info.update(&line);
        assert!(info.score.is_none_or(|score| score.abs() <= 10_000));
        if level.add(&line).is_ok() {
            assert_eq!(limits(&[&Level::line(&level.limits()).to_string()]).depth, level.limits().depth);
        }
    }
}

fn request() -> Request {
    let (name, time) = ("plygrid".into(), Duration::from_secs(300));
    Request { version: 1, name, follower_is_white: true, time, moves: 75, position: None }
}

/// <https://github.com/AttackingOrDefending/pydraughts/pull/16>
#[test]
fn a_game_request_has_fields_of_the_right_width() {
    let text = Message::Request(request()).to_string();
    assert_eq!((text.len(), text), (43, format!("R01{:32}W005075A", "plygrid")));
}

#[test]
fn times_are_rounded_to_three_characters_of_minutes() {
    for (given, written) in [(1, 600), (3_750, 3_600), (59_900, 60_000), (90_000, 90_000), (u64::MAX, 59_940_000)] {
        assert_eq!(writable_time(Duration::from_millis(given)), Duration::from_millis(written));
    }
}

#[test]
fn mutated_dxp_messages_are_refused_or_read_back() {
    let set_up = Request { position: Some(format!("BbB{}wW", "e".repeat(46))), ..request() };
    let mut samples = vec![Message::Request(set_up).to_string(), format!("A{:32}0", "Scan")];
    samples.extend(["M0000234903171843", "E21", "Chello", "B012Z", "K0"].map(String::from));
    assert_eq!(samples[2].parse(), Ok(Message::Move { seconds: 0, squares: vec![23, 49, 17, 18, 43] }));
    samples.iter().for_each(|text| assert_eq!(&text.parse::<Message>().unwrap().to_string(), text));
    let mut read = 0;
    for bytes in mutations(&samples) {
        let Ok(mut message) = String::from_utf8_lossy(&bytes).parse::<Message>() else { continue };
        if let Message::Request(request) = &mut message {
            request.time = writable_time(request.time);
        }
        assert_eq!(message.to_string().parse(), Ok(message));
        read += 1;
    }
    assert!(read > 1000);
}

#[test]
fn a_link_parts_joined_messages_and_refuses_a_long_one() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut peer = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let link = Link::new(listener.accept().unwrap().0).unwrap();
    let receive = || link.receive(&mut Patience::new(Some(Duration::from_secs(60)), &mut || false));
    peer.write_all(b"K0\0Chello\0E2").unwrap();
    assert_eq!(receive(), Ok(Message::TakeBackAnswer { code: 0 }));
    peer.write_all(format!("0\0C{}", "x".repeat(200)).as_bytes()).unwrap();
    assert_eq!(receive(), Ok(Message::End { reason: Reason::Draw, is_last: false }));
    assert!(matches!(receive(), Err(Fault::Broken(cause)) if cause.contains("127")));
}
