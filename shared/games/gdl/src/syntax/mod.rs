//! All syntaxes are read into the same trees, with KIF's names for the connectives.

mod kif;
mod prolog;

use crate::error::{ParseError, Place, fail_if};

const MAX_BYTES: usize = 768 << 10;
const MAX_NESTING: usize = 100;
const MAX_NAME_BYTES: usize = 256;

/// A variable, or a name with any number of arguments.
#[derive(Debug)]
pub(crate) struct Expr {
    /// As written, so a KIF variable includes its `?`.
    pub(crate) name: String,
    pub(crate) is_variable: bool,
    pub(crate) args: Vec<Expr>,
    pub(crate) place: Place,
}

impl Expr {
    fn apply(name: &str, args: Vec<Expr>, place: Place) -> Expr {
        Expr { name: name.to_owned(), is_variable: false, args, place }
    }

    /// Calls `visit` on this node and then on all below it, in reading order.
    pub(crate) fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.args.iter().for_each(|arg| arg.walk(visit));
    }
}

/// About how many names a file has outside its lines of comment, if it is not too long to read.
pub(crate) fn count_words(text: &str) -> Result<usize, ParseError> {
    fail_if!(text.len() > MAX_BYTES, Place::START, "the file is larger than the limit of {} KiB", MAX_BYTES >> 10);
    let code = text.lines().filter(|line| !line.trim_start().starts_with([';', '%']));
    let words = code.flat_map(|line| line.split(|c: char| c.is_whitespace() || "(),&|~".contains(c)));
    Ok(words.filter(|word| !word.is_empty()).count())
}

/// Reads the facts and rules of a file.
pub(crate) fn read(text: &str) -> Result<Vec<Expr>, ParseError> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let cursor = Cursor { rest: text, place: Place::START };
    if is_kif(text) { kif::read(cursor) } else { prolog::read(cursor) }
}

/// KIF opens with a comment or a bracket, or else with bare words and then one of those at the start of a line.
fn is_kif(text: &str) -> bool {
    let is_word = |line: &str| line.chars().all(|c| c.is_alphanumeric() || c == '_');
    text.lines().map(str::trim).find(|line| !is_word(line)).is_some_and(|line| line.starts_with(['(', ';', ')']))
}

fn check_nesting(depth: usize, place: Place) -> Result<(), ParseError> {
    fail_if!(depth > MAX_NESTING, place, "nesting is deeper than the limit of {MAX_NESTING}");
    Ok(())
}

fn check_name(name: &str, place: Place) -> Result<(), ParseError> {
    fail_if!(name.len() > MAX_NAME_BYTES, place, "a name is longer than the limit of {MAX_NAME_BYTES} bytes");
    match name.chars().find(|c| c.is_control()) {
        Some(control) => Err(place.error(format!("unexpected character {control:?}"))),
        None => Ok(()),
    }
}

/// The unread text, and where it starts.
struct Cursor<'a> {
    rest: &'a str,
    place: Place,
}

impl<'a> Cursor<'a> {
    fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        for (at, c) in taken.char_indices() {
            if c == '\n' || c == '\r' && !self.rest[at..].starts_with("\r\n") {
                self.place = Place { line: self.place.line + 1, column: 1 };
            } else {
                self.place.column += 1;
            }
        }
        self.rest = rest;
        taken
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()))
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.rest.starts_with(token);
        if found {
            self.take(token.len());
        }
        found
    }

    /// Skips white space, and comments that run from `marker` to the end of the line.
    fn skip_blank(&mut self, marker: &str) {
        self.take_while(char::is_whitespace);
        while self.eat(marker) {
            self.take_while(|c| c != '\n' && c != '\r');
            self.take_while(char::is_whitespace);
        }
    }
}
