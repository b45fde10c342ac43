//! Standard output, as text or as one JSON object.

use std::io::{ErrorKind, Write};

pub(crate) use plygrid_run::{write_file, write_file_with};
pub(crate) use plygrid_svg::{harmless, printable};
use serde_json::Value;

use crate::failure::Failure;

#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub(crate) json: bool,
}

impl Output {
    pub(crate) fn print(self, json: &Value, text: &str) -> Result<(), Failure> {
        print_text(&if self.json { json.to_string() } else { text.trim_end().to_owned() })
    }

    /// Text that comes before the result, and so must not mix with JSON.
    pub(crate) fn converse(self, text: &str) -> Result<(), Failure> {
        if self.json {
            text.split('\n').for_each(note);
            return Ok(());
        }
        print_text(text)
    }
}

/// A reader that has seen enough, such as `head`, is no failure.
pub(crate) fn print_text(text: &str) -> Result<(), Failure> {
    print_if_read(text).map(drop)
}

/// Prints a line, and returns whether anyone still reads.
pub(crate) fn print_if_read(text: &str) -> Result<bool, Failure> {
    match writeln!(std::io::stdout(), "{}", harmless(text)) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::Failed(format!("cannot write the output: {error}")))
        }
        written => Ok(written.is_ok()),
    }
}

/// Standard output, for a long text that is written in whole pieces.
pub(crate) struct Pieces;

impl Write for Pieces {
    fn write(&mut self, piece: &[u8]) -> std::io::Result<usize> {
        match std::io::stdout().write_all(harmless(&String::from_utf8_lossy(piece)).as_bytes()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error),
            _ => Ok(piece.len()),
        }
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// One line on standard error, whatever names it holds.
pub(crate) fn note(line: &str) {
    let _ = writeln!(std::io::stderr(), "{}", printable(line));
}

/// Standard error for the log, which writes an event at a time. Each gets one line, whatever names it holds.
pub(crate) struct Log;

impl Write for Log {
    fn write(&mut self, event: &[u8]) -> std::io::Result<usize> {
        let line = printable(String::from_utf8_lossy(event).trim_end()) + "\n";
        std::io::stderr().write_all(line.as_bytes()).map(|()| event.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// A spreadsheet would calculate `+-1` or `-1/2`, so an apostrophe marks those as text.
pub(crate) fn as_cell(text: &str) -> String {
    let is_formula = text.len() > 1 && text.starts_with(['=', '+', '-', '@']) && text.parse::<i64>().is_err();
    if is_formula { format!("'{text}") } else { text.into() }
}

/// A count with a metric suffix, such as `12.3M`.
pub(crate) fn short_count(count: f64) -> String {
    match [(1e12, 'T'), (1e9, 'G'), (1e6, 'M'), (1e3, 'k')].into_iter().find(|&(unit, _)| count >= unit) {
        Some((unit, suffix)) => format!("{:.1}{suffix}", count / unit),
        None => format!("{count:.0}"),
    }
}
