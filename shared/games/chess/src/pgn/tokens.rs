//! PGN's tokens, each with its line. Comments, annotations and most move numbers go no further than here.

use std::collections::VecDeque;
use std::io::{BufReader, Bytes, Read};

use plygrid_files::{blank_length, decode_text};

/// The longest tag or word kept.
const MAX_TOKEN_BYTES: usize = 4096;
const RESULTS: [&str; 4] = ["1-0", "0-1", "1/2", "½"];

pub(super) enum Token {
    Tag(String, String),
    /// The move number 1.
    FirstNumber,
    Move(String),
    Open,
    Close,
    Result(&'static str),
    /// What is wrong with a tag, or with anything else.
    BadTag(String),
    Bad(String),
}

pub(super) struct Tokens<R> {
    /// `None` once it has ended or failed.
    source: Option<Bytes<BufReader<R>>>,
    failure: Option<std::io::Error>,
    ahead: VecDeque<u8>,
    line: usize,
    /// The line ends since anything but a space.
    line_ends: usize,
}

fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

impl<R: Read> Tokens<R> {
    pub(super) fn new(source: R) -> Tokens<R> {
        let source = Some(BufReader::new(source).bytes());
        Tokens { source, failure: None, ahead: VecDeque::new(), line: 1, line_ends: 1 }
    }

    fn peek(&mut self, place: usize) -> Option<u8> {
        while self.ahead.len() <= place {
            match self.source.as_mut()?.next() {
                Some(Ok(byte)) => self.ahead.push_back(byte),
                end => (self.source, self.failure) = (None, end.and_then(Result::err)),
            }
        }
        Some(self.ahead[place])
    }

    fn is_at(&mut self, text: &[u8]) -> bool {
        text.iter().enumerate().all(|(place, &byte)| self.peek(place) == Some(byte))
    }

    fn advance(&mut self) -> Option<u8> {
        let byte = self.peek(0)?;
        self.ahead.pop_front();
        if byte == b'\n' || (byte == b'\r' && self.peek(0) != Some(b'\n')) {
            (self.line, self.line_ends) = (self.line + 1, self.line_ends + 1);
        } else if byte > b' ' {
            self.line_ends = 0;
        }
        Some(byte)
    }

    /// Passes bytes until `stops` says so of the next, and returns the first of them.
    fn take_until(&mut self, mut stops: impl FnMut(&mut Self, u8) -> bool) -> Vec<u8> {
        let mut taken = Vec::new();
        while self.peek(0).is_some_and(|byte| !stops(self, byte)) {
            taken.extend(self.advance().filter(|_| taken.len() <= MAX_TOKEN_BYTES));
        }
        taken
    }

    /// An ellipsis counts as one.
    fn wide_space(&mut self) -> Option<usize> {
        self.peek(0).filter(|byte| !byte.is_ascii())?;
        let next = [0, 1, 2].map(|place| self.peek(place).unwrap_or(0));
        blank_length(&next).or((next == "…".as_bytes()).then_some(next.len()))
    }

    /// A comment that runs into a blank line and an Event tag was left open, and must not swallow that game.
    fn comment(&mut self) -> Option<Token> {
        self.take_until(|tokens, byte| byte == b'}' || (tokens.line_ends > 1 && tokens.is_at(b"[Event \"")));
        if !self.is_at(b"}") {
            return Some(Token::Bad("a comment's { is never closed".into()));
        }
        self.advance();
        None
    }

    fn tag(&mut self) -> Token {
        let head = decode_text(&self.take_until(|_, byte| byte == b'"' || byte == b']' || is_line_end(byte)));
        let name = head[1..].trim();
        let is_name = !name.is_empty() && !name.contains(char::is_whitespace);
        let value = if is_name && self.is_at(b"\"") { self.tag_value() } else { None };
        match value {
            Some(value) if value.len().max(name.len()) < MAX_TOKEN_BYTES => {
                Token::Tag(name.into(), decode_text(&value))
            }
            Some(_) => Token::BadTag(format!("a tag is longer than the limit of {MAX_TOKEN_BYTES} bytes")),
            None => {
                self.take_until(|_, byte| is_line_end(byte));
                Token::BadTag("a tag must be [Name \"value\"], on one line".into())
            }
        }
    }

    /// A value ends at a quote before a bracket, since real files leave other quotes and backslashes unescaped.
    fn tag_value(&mut self) -> Option<Vec<u8>> {
        self.advance();
        let mut value = Vec::new();
        loop {
            self.peek(0).filter(|&byte| !is_line_end(byte))?;
            let is_last_backslash = self.is_at(b"\\\"]") && self.peek(3).is_none_or(is_line_end);
            let mut piece = vec![self.advance()?];
            if piece == b"\\" && !is_last_backslash && matches!(self.peek(0), Some(b'"' | b'\\')) {
                piece = vec![self.advance()?];
            } else if piece == b"\"" {
                piece.extend(self.take_until(|_, byte| byte != b' ' && byte != b'\t'));
                if self.is_at(b"]") {
                    self.advance();
                    return Some(value);
                }
            }
            if value.len() < MAX_TOKEN_BYTES {
                value.extend(piece);
            }
        }
    }

    fn word(&mut self) -> Option<Token> {
        let (mut is_number, mut follows_mark) = (true, false);
        let word = decode_text(&self.take_until(|tokens, byte| {
            let ends = byte <= b' ' || b"{()[;$*,".contains(&byte) || (is_number && byte == b'.');
            let ends = ends || (follows_mark && RESULTS.iter().any(|result| tokens.is_at(result.as_bytes())));
            follows_mark = b"#+!?".contains(&byte);
            is_number &= byte.is_ascii_digit();
            ends || (!byte.is_ascii() && tokens.wide_space().is_some())
        }));
        // In "1. e4 e5; 2. Nf3" the semicolon begins no comment.
        let next = 1 + usize::from(self.is_at(b"; "));
        if self.is_at(b";") && self.peek(next).is_some_and(|byte| byte.is_ascii_digit()) {
            self.advance();
        }
        match word.replace(['–', '—', '‐', '‑', ':'], "-").as_str() {
            "1" => Some(Token::FirstNumber),
            "1-0" => Some(Token::Result("1-0")),
            "0-1" => Some(Token::Result("0-1")),
            "1/2-1/2" | "½-½" | "1/2" => Some(Token::Result("1/2-1/2")),
            "e.p." | "e.p" | "ep" | "N" => None,
            "}" => Some(Token::Bad("a } closes no comment".into())),
            // A null move and castling with zeros look like an annotation and a number.
            "--" | "00" | "000" | "0000" => Some(Token::Move(word)),
            _ if word.bytes().all(|byte| byte.is_ascii_digit()) || !word.contains(char::is_alphanumeric) => None,
            _ => Some(Token::Move(word)),
        }
    }
}

impl<R: Read> Iterator for Tokens<R> {
    type Item = (usize, Token);

    fn next(&mut self) -> Option<(usize, Token)> {
        while let Some(byte) = self.peek(0) {
            let line = self.line;
            let token = match byte {
                b'[' => Some(self.tag()),
                b'{' => self.comment(),
                b'(' => self.advance().map(|_| Token::Open),
                b')' => self.advance().map(|_| Token::Close),
                b'*' => self.advance().map(|_| Token::Result("*")),
                // An annotation's digits are no move number.
                b'$' => {
                    self.advance();
                    self.take_until(|_, byte| !byte.is_ascii_digit());
                    None
                }
                _ if byte == b';' || (byte == b'%' && self.line_ends > 0) => {
                    self.take_until(|_, byte| is_line_end(byte));
                    None
                }
                ..=b' ' | b'.' | b',' => self.advance().and(None),
                _ => match self.wide_space() {
                    Some(length) => {
                        self.ahead.drain(..length);
                        None
                    }
                    None => self.word(),
                },
            };
            if let Some(token) = token {
                return Some((line, token));
            }
        }
        self.failure.take().map(|error| (self.line, Token::Bad(format!("cannot read on: {error}"))))
    }
}
