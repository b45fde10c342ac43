//! Messages, whose fields have fixed widths.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::time::Duration;

use crate::Fault;

/// The longest message, without the NUL that ends it.
pub const MAX_MESSAGE_BYTES: usize = 127;
const NAME_WIDTH: usize = 32;
const SQUARES: usize = 50;

/// A proposal of a game.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    /// Of the protocol: 1.
    pub version: u32,
    /// The initiator's.
    pub name: String,
    /// Whether the receiver is to play White.
    pub follower_is_white: bool,
    /// Each player's time for the game, as [`writable_time`] rounds it.
    pub time: Duration,
    /// Each player's moves in that time; 0 for no limit.
    pub moves: u32,
    /// The first position, as Hub writes it, unless it is the usual one.
    pub position: Option<String>,
}

/// Why the sender ends a game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Reason {
    Unstated,
    SenderLoses,
    Draw,
    SenderWins,
}

impl Reason {
    /// As the receiver would state it.
    pub fn reversed(self) -> Reason {
        match self {
            Reason::SenderLoses => Reason::SenderWins,
            Reason::SenderWins => Reason::SenderLoses,
            same => same,
        }
    }
}

/// What either program can say.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Message {
    /// The receiver answers with [`Message::Accept`].
    Request(Request),
    /// The code is 0 for yes, 1 for a wrong version, 2 for not this game, and 3 for no games at all.
    Accept { name: String, code: u32 },
    /// The squares are the start, the end and those captured.
    Move { seconds: u32, squares: Vec<u32> },
    /// Sent in place of a move, and confirmed by another.
    End { reason: Reason, is_last: bool },
    /// Any text, which needs no answer.
    Chat(String),
    /// Asks to go back to this move, counted from 1.
    TakeBack { number: u32, white_moves: bool },
    /// The code is 0 for yes, 1 for not supported, and 2 for no.
    TakeBackAnswer { code: u32 },
}

/// Three characters of minutes. Scan and Moby Dam also read fractions, which are the only way to a fast game.
fn minutes(time: Duration) -> String {
    let minutes = time.as_secs_f64() / 60.0;
    let (hundredths, tenths) = ((minutes * 100.0).round() as u64, (minutes * 10.0).round() as u64);
    if hundredths < 100 && !time.is_zero() {
        format!(".{:02}", hundredths.max(1))
    } else if tenths < 100 && tenths % 10 != 0 {
        format!("{}.{}", tenths / 10, tenths % 10)
    } else {
        format!("{:03}", (minutes.round() as u64).min(999))
    }
}

fn read_minutes(text: &str) -> Option<Duration> {
    let minutes = text.trim().parse::<f64>().ok().filter(|minutes| (0.0..1000.0).contains(minutes))?;
    Some(Duration::from_millis((minutes * 60_000.0).round() as u64))
}

/// The nearest time that a request can state: from 0.6 s to 999 minutes.
pub fn writable_time(time: Duration) -> Duration {
    read_minutes(&minutes(time)).unwrap_or_default()
}

fn plain(text: &str, width: usize) -> String {
    text.chars().take(width).map(|c| if c == ' ' || c.is_ascii_graphic() { c } else { '?' }).collect()
}

impl Display for Message {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let colour = |is_white: bool| if is_white { 'W' } else { 'Z' };
        let padded = |name: &str| format!("{:NAME_WIDTH$}", plain(name, NAME_WIDTH));
        match self {
            Message::Request(Request { version, name, follower_is_white, time, moves, position }) => {
                let letters = position.as_ref().map(|position| position.replace('b', "z").replace('B', "Z"));
                let start = letters.map_or("A".into(), |letters| format!("B{letters}"));
                let (name, colour, time) = (padded(name), colour(*follower_is_white), minutes(*time));
                write!(formatter, "R{version:02}{name}{colour}{time}{:03}{start}", moves.min(&999))
            }
            Message::Accept { name, code } => write!(formatter, "A{}{code}", padded(name)),
            Message::Move { seconds, squares } => {
                let (ends, captured) = squares.split_at(squares.len().min(2));
                let digits = |squares: &[u32]| squares.iter().map(|square| format!("{square:02}")).collect::<String>();
                write!(formatter, "M{:04}{}{:02}{}", seconds.min(&9999), digits(ends), captured.len(), digits(captured))
            }
            Message::End { reason, is_last } => write!(formatter, "E{}{}", *reason as u8, u8::from(*is_last)),
            Message::Chat(text) => write!(formatter, "C{}", plain(text, MAX_MESSAGE_BYTES - 1)),
            Message::TakeBack { number, white_moves } => write!(formatter, "B{number:03}{}", colour(*white_moves)),
            Message::TakeBackAnswer { code } => write!(formatter, "K{code}"),
        }
    }
}

/// A message of printable ASCII, and how much of it has been read.
struct Fields<'a>(&'a str, usize);

impl Fields<'_> {
    fn read<T>(&mut self, what: &str, width: usize, read: impl FnOnce(&str) -> Option<T>) -> Result<T, Fault> {
        let Fields(text, start) = *self;
        self.1 += width;
        let value = text.get(start..self.1).and_then(read);
        value
            .ok_or_else(|| Fault::Broken(format!("expected {what} at character {} of the message {text:?}", start + 1)))
    }

    fn number(&mut self, what: &str, width: usize) -> Result<u32, Fault> {
        self.read(what, width, |digits| digits.trim().parse().ok())
    }

    fn name(&mut self) -> Result<String, Fault> {
        self.read("a name", NAME_WIDTH, |name| Some(name.trim().into()))
    }

    /// Whether it is `yes` and not `no`.
    fn choice(&mut self, yes: &str, no: &str) -> Result<bool, Fault> {
        self.read(&format!("{yes} or {no}"), 1, |letter| [yes, no].contains(&letter).then_some(letter == yes))
    }

    fn square(&mut self) -> Result<u32, Fault> {
        self.read("a square", 2, |digits| digits.trim().parse().ok().filter(|square| (1..=50).contains(square)))
    }

    fn position(&mut self) -> Result<String, Fault> {
        let turn = if self.choice("W", "Z")? { 'W' } else { 'B' };
        self.read("50 squares of e, w, z, W or Z", SQUARES, |squares| {
            let is_valid = squares.chars().all(|square| "ewzWZ".contains(square));
            is_valid.then(|| format!("{turn}{}", squares.replace('z', "b").replace('Z', "B")))
        })
    }
}

impl FromStr for Message {
    type Err = Fault;

    /// Characters after the last field are passed over.
    fn from_str(text: &str) -> Result<Message, Fault> {
        if text.chars().count() > MAX_MESSAGE_BYTES {
            return Err(Fault::Broken(format!("a message is longer than the limit of {MAX_MESSAGE_BYTES} characters")));
        }
        let text = plain(text, MAX_MESSAGE_BYTES);
        let fields = &mut Fields(&text, 1);
        Ok(match text.chars().next() {
            Some('R') => Message::Request(Request {
                version: fields.number("a version", 2)?,
                name: fields.name()?,
                follower_is_white: fields.choice("W", "Z")?,
                time: fields.read("minutes", 3, read_minutes)?,
                moves: fields.number("a move limit", 3)?,
                position: fields.choice("B", "A")?.then(|| fields.position()).transpose()?,
            }),
            Some('A') => Message::Accept { name: fields.name()?, code: fields.number("a code", 1)? },
            Some('M') => {
                // The time is only informative, so no form of it is refused.
                let seconds = fields.read("seconds", 4, |digits| Some(digits.trim().parse().unwrap_or(0)))?;
                let mut squares = vec![fields.square()?, fields.square()?];
                for _ in 0..fields.number("a count of captures", 2)? {
                    squares.push(fields.square()?);
                }
                Message::Move { seconds, squares }
            }
            Some('E') => {
                let reasons = [Reason::Unstated, Reason::SenderLoses, Reason::Draw, Reason::SenderWins];
                let reason = fields.read("a reason", 1, |digit| reasons.get(digit.parse::<usize>().ok()?).copied())?;
                Message::End { reason, is_last: fields.choice("1", "0")? }
            }
            Some('C') => Message::Chat(text[1..].into()),
            Some('B') => {
                Message::TakeBack { number: fields.number("a move number", 3)?, white_moves: fields.choice("W", "Z")? }
            }
            Some('K') => Message::TakeBackAnswer { code: fields.number("a code", 1)? },
            _ => return Err(Fault::Broken(format!("the message {text:?} is of no known kind"))),
        })
    }
}
