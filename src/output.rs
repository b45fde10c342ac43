//! Standard output, as text or as one JSON object, and the files that commands write.

use std::io::{BufWriter, ErrorKind, Write};
use std::path::Path;

use serde_json::Value;

use crate::failure::Failure;

#[derive(Clone, Copy)]
pub(crate) struct Output {
    json: bool,
}

impl Output {
    pub(crate) fn new(json: bool) -> Output {
        Output { json }
    }

    pub(crate) fn print(self, json: &Value, text: &str) -> Result<(), Failure> {
        print_text(&if self.json { json.to_string() } else { text.trim_end().to_owned() })
    }

    pub(crate) fn is_json(self) -> bool {
        self.json
    }

    /// Text that comes before the result, and so must not mix with JSON.
    pub(crate) fn converse(self, text: &str) -> Result<(), Failure> {
        if self.json {
            note(text);
            return Ok(());
        }
        print_text(text)
    }
}

/// A reader that has seen enough, such as `head`, is no failure.
pub(crate) fn print_text(text: &str) -> Result<(), Failure> {
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::Other(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

/// A line on standard error.
pub(crate) fn note(line: &str) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

/// A count with a metric suffix, such as `12.3M`.
pub(crate) fn short_count(count: f64) -> String {
    match [(1e12, 'T'), (1e9, 'G'), (1e6, 'M'), (1e3, 'k')].into_iter().find(|&(unit, _)| count >= unit) {
        Some((unit, suffix)) => format!("{:.1}{suffix}", count / unit),
        None => format!("{count:.0}"),
    }
}

/// Replaces a file whole or not at all. A device, a pipe or a link is written to directly.
pub(crate) fn write_file(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    write_file_with(path, |file| file.write_all(bytes))
}

/// The same, for contents that are written piece by piece.
pub(crate) fn write_file_with<T>(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<std::fs::File>) -> std::io::Result<T>,
) -> Result<T, Failure> {
    let fresh = path.with_added_extension(format!("{}.part", std::process::id()));
    let fill = |path: &Path| {
        let mut file = BufWriter::new(std::fs::File::create(path)?);
        std::io::Result::Ok((write(&mut file)?, file.into_inner()?))
    };
    let is_special = path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file());
    let written = if is_special {
        fill(path).map(|(outcome, _)| outcome)
    } else {
        let replace = |(outcome, file): (T, std::fs::File)| {
            file.sync_all().and_then(|()| std::fs::rename(&fresh, path)).map(|()| outcome)
        };
        fill(&fresh).and_then(replace).inspect_err(|_| drop(std::fs::remove_file(&fresh)))
    };
    written.map_err(|error| Failure::Other(format!("cannot write {}: {error}", path.display())))
}
