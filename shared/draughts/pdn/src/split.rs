//! Finding where a game ends, and the faults of grammar within it. No rules are needed for that.

use memchr::memchr_iter;
use plygrid_files::decode_text;

use crate::tags::{self, quote};
use crate::tokens::{Fault, Kind, Lexer, Token};

const MAX_TAGS: usize = 1000;
/// Those of one game that are reported.
pub(crate) const MAX_WARNINGS: usize = 20;

/// One game's text, cut into tokens.
#[derive(Default)]
pub(crate) struct Sheet {
    pub(crate) bytes: Vec<u8>,
    /// The line of the first byte.
    pub(crate) first_line: usize,
    /// Where the game itself begins.
    pub(crate) start: u32,
    pub(crate) tags: Vec<(String, String)>,
    pub(crate) tag_starts: Vec<u32>,
    /// Without the tags and the result.
    pub(crate) tokens: Vec<Token>,
    pub(crate) squares: Vec<u32>,
    pub(crate) result: Option<String>,
    /// What spoils the game before any move is played, and where.
    pub(crate) fault: Option<(u32, String)>,
    pub(crate) warnings: Vec<(u32, String)>,
}

pub(crate) fn count_lines(bytes: &[u8]) -> usize {
    let lone_returns = memchr_iter(b'\r', bytes).filter(|&at| bytes.get(at + 1) != Some(&b'\n'));
    memchr_iter(b'\n', bytes).count() + lone_returns.count()
}

impl Sheet {
    pub(crate) fn line_at(&self, offset: u32) -> usize {
        self.first_line + count_lines(&self.bytes[..offset as usize])
    }

    pub(crate) fn text(&self, token: &Token) -> String {
        decode_text(&self.bytes[token.span()])
    }

    /// A tag's value and where it stands.
    pub(crate) fn tag(&self, name: &str) -> Option<(&str, u32)> {
        let place = self.tags.iter().position(|(known, _)| known.eq_ignore_ascii_case(name))?;
        Some((&self.tags[place].1, self.tag_starts[place]))
    }
}

/// The first game of `text`, if it has one, and how far the search for its end looked.
pub(crate) fn first_game(text: &[u8]) -> (Option<Sheet>, usize) {
    let sheet = Sheet { tokens: Vec::with_capacity(256), ..Sheet::default() };
    let mut splitter =
        Splitter { text, lexer: Lexer::new(text), sheet, end: 0, open: Vec::new(), plies: 0, has_body: false };
    splitter.read();
    let Splitter { lexer, mut sheet, end, open, .. } = splitter;
    if let Some(offset) = lexer.first_escape.filter(|&offset| offset < end) {
        sheet.warnings.push((offset as u32, r"a line end is spelled out as \r or \n, and is read as a space".into()));
    }
    if text[..end].contains(&0xef) && decode_text(&text[..end]).contains(char::REPLACEMENT_CHARACTER) {
        let cause = "some letters are not in the encoding of the file's start, and are lost; give --encoding";
        sheet.warnings.push((sheet.start, cause.into()));
    }
    for place in open {
        sheet.tokens[place].kind = Kind::Bad(Fault::OpenVariation);
    }
    ((end > 0).then(|| Sheet { bytes: text[..end].to_vec(), squares: lexer.squares, ..sheet }), lexer.seen)
}

struct Splitter<'a> {
    text: &'a [u8],
    lexer: Lexer<'a>,
    sheet: Sheet,
    /// Of the last token taken.
    end: usize,
    /// The variations that are open.
    open: Vec<usize>,
    /// In the main line, since any new position.
    plies: usize,
    /// Whether anything but tags and comments has come.
    has_body: bool,
}

impl Splitter<'_> {
    fn read(&mut self) {
        while let Some(token) = self.lexer.next() {
            if self.end == 0 {
                self.sheet.start = token.start;
            }
            if self.begins_next_game(&token) {
                if !self.close_moves() {
                    self.warn(self.end as u32, "the game has no terminator, such as * or a result".into());
                }
                return;
            }
            let is_attached = token.start as usize == self.end;
            self.end = token.end as usize;
            match token.kind {
                Kind::Result if is_attached && self.marks_forced_move(&token) => {
                    self.take(Token { kind: Kind::Nag(7), ..token })
                }
                Kind::Result if self.open.is_empty() => return self.finish(token),
                Kind::Tag | Kind::BadTag => self.take_tag(token),
                Kind::Move { .. } if self.joins_last_capture(&token) => {}
                _ => self.take(token),
            }
        }
        self.close_moves();
    }

    fn warn(&mut self, offset: u32, cause: String) {
        if self.sheet.warnings.len() < MAX_WARNINGS {
            self.sheet.warnings.push((offset, cause));
        }
    }

    fn begins_next_game(&self, token: &Token) -> bool {
        let tags = &self.sheet.tags;
        match token.kind {
            // What stands above the first tags, unless it has moves, is a title.
            Kind::Tag | Kind::BadTag if self.has_body => !tags.is_empty() || self.plies > 0,
            Kind::Tag => {
                let is_repeated = |tags| tags::find(tags, &self.lexer.tag.0).is_some();
                is_repeated(&tags[..tags.len().min(1)])
                    || (count_lines(&self.text[self.end..token.start as usize]) > 1 && is_repeated(tags))
            }
            Kind::Number(1, false) => self.open.is_empty() && self.plies > 1,
            _ => false,
        }
    }

    /// Whether this is a `*` right after a move, with more moves to come.
    fn marks_forced_move(&mut self, token: &Token) -> bool {
        let follows_move = matches!(self.sheet.tokens.last(), Some(Token { kind: Kind::Move { .. }, .. }));
        let next = self.lexer.next().map(|next| next.kind);
        self.lexer.at = self.end;
        follows_move
            && self.text[token.span()] == *b"*"
            && !matches!(next, None | Some(Kind::Tag | Kind::BadTag | Kind::Number(1, false)))
    }

    /// A capture may be written hop by hop. No reply could start where the move before it ended.
    fn joins_last_capture(&mut self, hop: &Token) -> bool {
        let is_capture = |token: &Token| decode_text(&self.text[token.span()]).contains(['x', 'X', ':', '×', 'х', 'Х']);
        let (Some(last), Kind::Move { first: start, count: more, .. }) = (self.sheet.tokens.last_mut(), hop.kind)
        else {
            return false;
        };
        let (Kind::Move { first, count, is_algebraic }, squares) = (last.kind, &mut self.lexer.squares) else {
            return false;
        };
        let goes_on = first + u32::from(count) == start && squares[start as usize - 1] == squares[start as usize];
        let Some(count) = count.checked_add(more - 1).filter(|_| goes_on && is_capture(last) && is_capture(hop)) else {
            return false;
        };
        squares.remove(start as usize);
        *last = Token { kind: Kind::Move { first, count, is_algebraic }, end: hop.end, ..*last };
        true
    }

    fn take_tag(&mut self, token: Token) {
        if std::mem::take(&mut self.has_body) {
            let title = Token { kind: Kind::Text, start: self.sheet.start, end: token.start };
            self.warn(title.start, "the text above the tags is no part of a game, and is kept as a comment".into());
            (self.sheet.tokens, self.open) = (vec![title], Vec::new());
        }
        if self.sheet.tags.is_empty() && self.sheet.fault.is_none() {
            self.sheet.start = token.start;
        }
        if token.kind == Kind::Tag && self.sheet.tags.len() < MAX_TAGS {
            self.sheet.tags.push(std::mem::take(&mut self.lexer.tag));
            return self.sheet.tag_starts.push(token.start);
        }
        self.sheet.tokens.push(Token { kind: Kind::Text, ..token });
        let cause = || match token.kind {
            Kind::Tag => format!("it has more tags than the limit of {MAX_TAGS}"),
            _ => format!("{} is not a tag such as [Event \"Name\"]", quote(&decode_text(&self.text[token.span()]))),
        };
        self.sheet.fault.get_or_insert_with(|| (token.start, cause()));
    }

    fn take(&mut self, mut token: Token) {
        let tokens = &mut self.sheet.tokens;
        self.has_body |= !matches!(token.kind, Kind::Comment | Kind::LineComment);
        match token.kind {
            Kind::Move { .. } => self.plies += usize::from(self.open.is_empty()),
            Kind::Setup if self.open.is_empty() => self.plies = 0,
            Kind::Open(_) => self.open.push(tokens.len()),
            Kind::Close => match self.open.pop() {
                Some(place) => tokens[place].kind = Kind::Open(tokens.len() as u32),
                None => token.kind = Kind::Bad(Fault::StrayClose),
            },
            Kind::Result => token.kind = Kind::Text,
            // As in "12 . 32-28".
            Kind::Dot if matches!(tokens.last(), Some(Token { kind: Kind::Number(..), .. })) => return,
            Kind::Dot => return self.warn(token.start, "a stray dot stands among the moves".into()),
            Kind::Bad(Fault::Junk) => {
                let is_nested =
                    |last: &Token| last.kind == Kind::Comment && self.text[last.span()][1..].contains(&b'{');
                token.kind =
                    Kind::Bad(if tokens.last().is_some_and(is_nested) { Fault::NestedComment } else { Fault::Junk });
            }
            _ => {}
        }
        tokens.push(token);
    }

    /// Judges the last token of the moves. Returns whether it was a result that looks like something else.
    fn close_moves(&mut self) -> bool {
        let Some(&last) = self.sheet.tokens.last() else { return false };
        let text = &self.text[last.span()];
        let is_result = || self.sheet.tag("Result").is_some_and(|tag| tag.0.as_bytes() == text);
        let quoted = || quote(&decode_text(text));
        match last.kind {
            Kind::Number(..) => self.warn(last.start, format!("the move number {} has no move", quoted())),
            // Some programs end an unfinished game so.
            Kind::Bad(Fault::Dash) if self.sheet.result.is_none() && self.open.is_empty() => {
                self.sheet.tokens.pop();
                return true;
            }
            Kind::Move { .. } if self.sheet.result.is_none() && is_result() => {
                let cause = format!("the result {} looks like a move; only * should end such a game", quoted());
                self.warn(last.start, cause);
                self.sheet.tokens.pop();
                self.sheet.result = Some(decode_text(text));
                return true;
            }
            _ => {}
        }
        false
    }

    /// Takes the result, any repetition of it, and the comments on its line or at the end of the file.
    fn finish(&mut self, token: Token) {
        let text = decode_text(&self.text[token.span()]);
        self.sheet.result = Some(match self.lexer.squares[..] {
            _ if text.contains(['/', '½', '.']) => "1/2-1/2".into(),
            [.., white, black] if text != "*" => format!("{white}-{black}"),
            _ => text,
        });
        self.close_moves();
        let mut later = Vec::new();
        while let Some(token) = self.lexer.next() {
            match token.kind {
                Kind::Result if later.is_empty() => self.end = token.end as usize,
                Kind::Comment | Kind::LineComment => {
                    if later.is_empty() && count_lines(&self.text[self.end..token.start as usize]) == 0 {
                        self.sheet.tokens.push(token);
                        self.end = token.end as usize;
                    } else {
                        later.push(token);
                    }
                }
                _ => return,
            }
        }
        self.end = later.last().map_or(self.end, |last| last.end as usize);
        self.sheet.tokens.extend(later);
    }
}
