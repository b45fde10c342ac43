//! The words of PDN. Moves become square numbers here, with no allocation of their own.

use std::ops::Range;

use plygrid_draughts::Variant;
use plygrid_files::blank_length;

use crate::tags;

pub(crate) const RESULTS: [&str; 7] = ["1-0", "0-1", "1/2-1/2", "2-0", "0-2", "1-1", "0-0"];
/// The last two are the Cyrillic letter that looks like x.
const SEPARATORS: [&str; 7] = ["×", "–", "—", "‑", "−", "х", "Х"];
/// The Cyrillic letters that look like files.
const LOOKALIKES: [(&str, u8); 6] = [("а", b'a'), ("с", b'c'), ("е", b'e'), ("А", b'a'), ("С", b'c'), ("Е", b'e')];
/// In the short notation, `gh4`, a move begins with a file alone. That is this number plus the file's letter, which is
/// beyond every board and which no digits can give.
pub(crate) const FILE_ALONE: u32 = u32::MAX - 0xff;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Its squares are these of [`Lexer::squares`].
    Move {
        first: u32,
        count: u16,
        is_algebraic: bool,
    },
    /// A move number, and whether it has the dots of the second player.
    Number(u32, bool),
    Strength,
    Nag(u32),
    Comment,
    LineComment,
    /// Text outside any comment that is kept as one.
    Text,
    /// With the place of its `Close` among the game's tokens, once that is known.
    Open(u32),
    Close,
    Setup,
    Result,
    /// Its name and value are in [`Lexer::tag`].
    Tag,
    BadTag,
    Dot,
    Bad(Fault),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Junk,
    Dash,
    NestedComment,
    OpenComment,
    OpenVariation,
    StrayClose,
}

impl Fault {
    pub(crate) fn describe(self, text: &str) -> String {
        match self {
            Fault::Junk => {
                let foreign = text.chars().find(|symbol| !symbol.is_ascii());
                let foreign = foreign.map(|symbol| format!("; it holds {symbol:?}, U+{:04X}", u32::from(symbol)));
                format!("{} is not a move, a comment or a result{}", tags::quote(text), foreign.unwrap_or_default())
            }
            Fault::Dash => "a dash stands for an unknown move".into(),
            Fault::NestedComment => "a comment lies inside a comment, which ends at the first }".into(),
            Fault::OpenComment => "a comment's { is never closed".into(),
            Fault::OpenVariation => "a variation's ( is never closed".into(),
            Fault::StrayClose => "a ) closes no variation".into(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub(crate) kind: Kind,
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Token {
    pub(crate) fn span(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

pub(crate) struct Lexer<'a> {
    text: &'a [u8],
    pub(crate) at: usize,
    /// How far it has looked, give or take a few hundred bytes.
    pub(crate) seen: usize,
    pub(crate) squares: Vec<u32>,
    pub(crate) tag: (String, String),
    /// Where a line end was first spelled out as `\r` or `\n`.
    pub(crate) first_escape: Option<usize>,
}

impl<'a> Lexer<'a> {
    pub(crate) fn new(text: &'a [u8]) -> Lexer<'a> {
        Lexer { text, at: 0, seen: 0, squares: Vec::with_capacity(256), tag: Default::default(), first_escape: None }
    }

    fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    fn eat(&mut self, word: &str) -> bool {
        let is_there = self.rest().starts_with(word.as_bytes());
        self.at += if is_there { word.len() } else { 0 };
        is_there
    }

    fn eat_while(&mut self, wanted: impl Fn(u8) -> bool) -> usize {
        let count = self.rest().iter().take_while(|&&byte| wanted(byte)).count();
        self.at += count;
        self.seen = self.seen.max(self.at);
        count
    }

    /// Passes over spaces of any width, control characters, punctuation, and line ends that a program has spelled out.
    fn skip_space(&mut self) {
        loop {
            self.eat_while(|byte| byte <= b' ' || byte == b',');
            match *self.rest() {
                [b';', ..] if self.is_between_moves() => self.at += 1,
                [b'\\', b'r' | b'n', ..] => {
                    self.first_escape.get_or_insert(self.at);
                    self.at += 2;
                }
                [0x80..=0xff, ..] if let Some(length) = blank_length(self.rest()) => self.at += length,
                _ => return,
            }
        }
    }

    /// Whether a semicolon only parts moves, as in "1. 32-27 17-21; 2. 34-29". Any other begins a comment.
    fn is_between_moves(&mut self) -> bool {
        let semicolon = self.at;
        let last = self.text[..semicolon].iter().rfind(|byte| !b" \t".contains(byte));
        self.at += 1;
        self.eat_while(|byte| b" \t".contains(&byte));
        let is_move_next = self.peek().is_none_or(|byte| byte.is_ascii_digit() || b"{()*$.\r\n".contains(&byte))
            || self.is_at_named_move();
        self.at = semicolon;
        is_move_next && last.is_some_and(|byte| byte.is_ascii_digit() || b"!?)}".contains(byte))
    }

    fn is_at_named_move(&mut self) -> bool {
        self.first_square(true).is_some() && self.next_square(true).is_some()
    }

    pub(crate) fn next(&mut self) -> Option<Token> {
        self.skip_space();
        let (start, first) = (self.at, self.peek()?);
        let kind = self.word(first).unwrap_or_else(|| {
            self.at = start + 1;
            self.eat_while(|byte| byte > b' ' && !b"{}()[".contains(&byte));
            let is_dash = self.text[start..self.at].iter().all(|&byte| byte == b'-');
            Kind::Bad(if is_dash { Fault::Dash } else { Fault::Junk })
        });
        self.seen = self.seen.max(self.at);
        Some(Token { kind, start: start as u32, end: self.at as u32 })
    }

    fn word(&mut self, first: u8) -> Option<Kind> {
        let is_strength = |byte| matches!(byte, b'!' | b'?');
        if first.is_ascii_alphanumeric() || self.lookalike().is_some() {
            return if self.eat("1/2-1/2") || self.eat("0.5-0.5") { Some(Kind::Result) } else { self.number_or_move() };
        }
        if self.eat("*") || self.eat("½-½") || self.eat("½–½") {
            return Some(Kind::Result);
        }
        if self.eat("…") {
            return Some(Kind::Number(0, true));
        }
        self.at += 1;
        Some(match first {
            b'[' => {
                let (length, tag) = tags::read(&self.text[self.at - 1..]);
                self.at += length - 1;
                tag.map(|tag| self.tag = tag).map_or(Kind::BadTag, |()| Kind::Tag)
            }
            b'{' => self.comment(),
            b'%' | b';' => {
                self.eat_while(|byte| !matches!(byte, b'\n' | b'\r'));
                Kind::LineComment
            }
            b'(' => {
                let inside = self.at;
                if self.eat_while(is_strength) > 0 && self.eat(")") {
                    return Some(Kind::Strength);
                }
                self.at = inside;
                Kind::Open(0)
            }
            b')' => Kind::Close,
            b'!' | b'?' => {
                self.eat_while(is_strength);
                Kind::Strength
            }
            b'$' => Kind::Nag(self.number()?),
            b'.' if self.eat_while(|byte| byte == b'.') > 0 => Kind::Number(0, true),
            b'.' => Kind::Dot,
            b'/' if self.eat("FEN") => {
                self.eat_while(|byte| !matches!(byte, b'/' | b'\n' | b'\r'));
                self.eat("/").then_some(Kind::Setup)?
            }
            _ => None?,
        })
    }

    /// A comment that runs into the next game's tags and then meets another `{`, or no `}`, was never closed.
    fn comment(&mut self) -> Kind {
        let mut next_game = None;
        loop {
            self.eat_while(|byte| !matches!(byte, b'{' | b'}' | b'['));
            match (self.peek(), next_game) {
                (Some(b'}'), _) => {
                    self.at += 1;
                    return Kind::Comment;
                }
                (None, _) | (Some(b'{'), Some(_)) => {
                    self.at = next_game.unwrap_or(self.at);
                    return Kind::Bad(Fault::OpenComment);
                }
                (_, None) if matches!(self.text[self.at - 1], b'\n' | b'\r') && tags::starts_tag(self.rest()) => {
                    next_game = Some(self.at);
                }
                _ => {}
            }
            self.at += 1;
        }
    }

    #[inline]
    fn number(&mut self) -> Option<u32> {
        let (start, mut number) = (self.at, 0);
        while let Some(digit @ b'0'..=b'9') = self.peek() {
            number = (number * 10 + u64::from(digit - b'0')).min(FILE_ALONE.into());
            self.at += 1;
        }
        self.seen = self.seen.max(self.at);
        (self.at > start).then_some(number as u32)
    }

    /// A light square is number 0, which no move has.
    fn square(&mut self, is_algebraic: bool) -> Option<u32> {
        if !is_algebraic {
            return self.number();
        }
        let (length, file) = self.file()?;
        let rank = *self.rest().get(length).filter(|rank| matches!(rank, b'1'..=b'8'))?;
        self.at += length + 1;
        Some(Variant::Russian.number_of_name(file, rank).unwrap_or(0))
    }

    fn first_square(&mut self, is_algebraic: bool) -> Option<u32> {
        self.square(is_algebraic).or_else(|| {
            let (length, file) = self.file()?;
            self.at += length;
            Some(FILE_ALONE + u32::from(file))
        })
    }

    /// The length of the next letter, and its file.
    fn file(&self) -> Option<(usize, u8)> {
        let letter = self.peek()?.to_ascii_lowercase();
        if matches!(letter, b'a'..=b'h') { Some((1, letter)) } else { self.lookalike() }
    }

    /// The length of such a letter, and its file.
    fn lookalike(&self) -> Option<(usize, u8)> {
        self.peek().filter(|byte| !byte.is_ascii())?;
        let found = LOOKALIKES.iter().find(|(letter, _)| self.rest().starts_with(letter.as_bytes()));
        found.map(|&(letter, file)| (letter.len(), file))
    }

    fn separator(&mut self) -> bool {
        match self.peek() {
            Some(b'-' | b'x' | b'X' | b':') => {
                self.at += 1;
                true
            }
            Some(0x80..) => SEPARATORS.into_iter().any(|separator| self.eat(separator)),
            _ => false,
        }
    }

    fn next_square(&mut self, is_algebraic: bool) -> Option<u32> {
        if is_algebraic && let Some(square) = self.square(true) {
            return Some(square);
        }
        let is_apart = self.eat_while(|byte| byte == b' ') > 0;
        self.separator().then(|| self.eat_while(|byte| byte <= b' '))?;
        // In "32-28 - 2." the dash is a missing move.
        self.square(is_algebraic).filter(|_| !(is_apart && self.peek() == Some(b'.')))
    }

    fn number_or_move(&mut self) -> Option<Kind> {
        let first = self.squares.len();
        let is_algebraic = !self.peek()?.is_ascii_digit();
        let from = self.first_square(is_algebraic)?;
        self.squares.push(from);
        let mut end = self.at;
        while let Some(square) = self.next_square(is_algebraic) {
            self.squares.push(square);
            end = self.at;
        }
        self.at = end;
        match self.squares[first..] {
            _ if self.peek().is_some_and(|byte| byte.is_ascii_alphanumeric()) => None,
            [_] if is_algebraic => None,
            [_] => Some(Kind::Number(from, self.eat_while(|byte| byte == b'.') > 1)),
            [0, 0..=2] | [1 | 2, 0] | [1, 1]
                if !is_algebraic && self.text[..end].iter().rfind(|byte| !byte.is_ascii_digit()) != Some(&b'x') =>
            {
                Some(Kind::Result)
            }
            ref squares => {
                Some(Kind::Move { first: first as u32, count: squares.len().try_into().ok()?, is_algebraic })
            }
        }
    }
}
