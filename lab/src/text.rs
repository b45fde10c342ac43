//! Reading a user's file, however it was saved, and quoting a user's text.

use std::io::Read;
use std::path::Path;

use crate::LabError;

/// Some hundred thousand positions, or the largest oracle.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// The file's bytes. One beyond the limit is refused, before it is read if its size is known.
pub fn read_file(path: &Path, most_bytes: u64) -> Result<Vec<u8>, LabError> {
    let bad = |cause: String| LabError::BadInput(format!("cannot read {}: {cause}", path.display()));
    let (mut bytes, too_large) =
        (Vec::new(), || bad(format!("it is larger than the limit of {} MiB", most_bytes >> 20)));
    let file = std::fs::File::open(path).map_err(|error| bad(error.to_string()))?;
    if file.metadata().is_ok_and(|metadata| metadata.len() > most_bytes) {
        return Err(too_large());
    }
    let length = file.take(most_bytes + 1).read_to_end(&mut bytes).map_err(|error| bad(error.to_string()))?;
    if length as u64 > most_bytes { Err(too_large()) } else { Ok(bytes) }
}

/// The file as text with `\n` line ends, from UTF-8, UTF-16 with a byte-order mark, or Latin-1.
pub fn read_text(path: &Path) -> Result<String, LabError> {
    let bytes = read_file(path, MAX_FILE_BYTES)?;
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&rest.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    let text = match &bytes[..] {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => {
            String::from_utf8(bytes).unwrap_or_else(|error| error.as_bytes().iter().copied().map(char::from).collect())
        }
    };
    Ok(text.replace(['\u{feff}', '\u{1a}'], "").replace("\r\n", "\n").replace('\r', "\n"))
}

/// The text on one line, without the characters that XML forbids or that a terminal would obey.
pub(crate) fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

/// Text that stays text in HTML and SVG.
pub(crate) fn escape(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
