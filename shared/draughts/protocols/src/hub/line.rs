//! One line: `command key=value flag ...`.

use std::fmt::{self, Display};
use std::io::{self, BufRead, ErrorKind, Read};

/// The longest line that is read: room for a game of ten thousand plies.
pub const MAX_LINE_BYTES: usize = 128 * 1024;

/// A command with its fields, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Line {
    command: String,
    fields: Vec<(String, Option<String>)>,
}

impl Line {
    /// A command with no fields.
    pub fn new(command: &str) -> Line {
        Line { command: command.into(), fields: Vec::new() }
    }

    /// Adds a field. The protocol has no escapes, so a quote or a control character in the value is replaced.
    pub fn with(mut self, key: &str, value: impl Display) -> Line {
        self.fields.push((key.into(), Some(value.to_string().replace('"', "'").replace(char::is_control, " "))));
        self
    }

    /// Adds a field with no value.
    pub fn flag(mut self, key: &str) -> Line {
        self.fields.push((key.into(), None));
        self
    }

    /// Any text is a line, since the protocol has unknown words ignored. A quote that is not closed runs to the end.
    pub fn parse(text: &str) -> Line {
        let is_blank = |c: char| c.is_whitespace() || c.is_control() || c == '\u{feff}';
        let text = text.trim_matches(is_blank);
        let (command, mut rest) = text.split_once(is_blank).unwrap_or((text, ""));
        let mut line = Line::new(&command.to_ascii_lowercase());
        while !rest.is_empty() {
            let (key, after) = rest.split_at(rest.find(|c| c == '=' || is_blank(c)).unwrap_or(rest.len()));
            let key = key.to_ascii_lowercase();
            (line, rest) = if let Some(after) = after.strip_prefix('=') {
                let (value, after) = match after.strip_prefix('"') {
                    Some(quoted) => quoted.split_once('"').unwrap_or((quoted, "")),
                    None => after.split_once(is_blank).unwrap_or((after, "")),
                };
                (line.with(&key, value), after)
            } else {
                (if key.is_empty() { line } else { line.flag(&key) }, after)
            };
            rest = rest.trim_start_matches(is_blank);
        }
        line
    }

    /// The next line, or `None` at the end of the input.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidData`] for a line beyond [`MAX_LINE_BYTES`], after which reading can go on.
    pub fn read(input: &mut impl BufRead) -> io::Result<Option<Line>> {
        let mut bytes = Vec::new();
        let length = input.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut bytes)?;
        if length > MAX_LINE_BYTES && !bytes.ends_with(b"\n") {
            input.skip_until(b'\n')?;
            let cause = format!("a line is longer than the limit of {MAX_LINE_BYTES} bytes");
            return Err(io::Error::new(ErrorKind::InvalidData, cause));
        }
        Ok((length > 0).then(|| Line::parse(&String::from_utf8_lossy(&bytes))))
    }

    /// The first word, in lower case.
    pub fn command(&self) -> &str {
        &self.command
    }

    /// The last value given for a key.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.fields.iter().rev().find(|field| field.0 == key)?.1.as_deref()
    }

    /// Whether there is a field of this name, with a value or without.
    pub fn has(&self, key: &str) -> bool {
        self.fields.iter().any(|field| field.0 == key)
    }

    /// A key's value as a finite number, if it is there. The error is for the user.
    pub(super) fn number(&self, key: &str) -> Result<Option<f64>, String> {
        let read = |text: &str| {
            let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
            number.ok_or_else(|| format!("{key} is {text:.40}, which is not a number"))
        };
        self.get(key).map(read).transpose()
    }
}

impl Display for Line {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let needs_quotes = |c: char| c.is_whitespace() || matches!(c, '=' | '\u{feff}');
        formatter.write_str(&self.command)?;
        self.fields.iter().try_for_each(|(key, value)| match value {
            None => write!(formatter, " {key}"),
            Some(value) if value.is_empty() || value.contains(needs_quotes) => write!(formatter, " {key}=\"{value}\""),
            Some(value) => write!(formatter, " {key}={value}"),
        })
    }
}
