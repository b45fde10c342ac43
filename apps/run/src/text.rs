//! Reading a user's file, however it was saved.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use plygrid_files::{Encoding, as_utf8, decode_text};

use crate::RunError;

/// Some hundred thousand positions, or the largest oracle.
pub(crate) const MAX_FILE_BYTES: u64 = 16 << 20;
/// A pipe or a device may be endless, and that must show before memory runs out.
const MAX_STREAM_BYTES: u64 = 256 << 20;

/// The file's bytes. One beyond the limit is refused, before it is read if its size is known.
pub fn read_file(path: &Path, most_bytes: u64) -> Result<Vec<u8>, RunError> {
    let mut bytes = Vec::new();
    copy_file(path, most_bytes, &mut bytes).map(|()| bytes)
}

/// The same, for bytes that need not be in memory.
pub(crate) fn copy_file(path: &Path, most_bytes: u64, copy: &mut impl Write) -> Result<(), RunError> {
    let is_capped = most_bytes > MAX_STREAM_BYTES && !path.is_file();
    let (most_bytes, of) = if is_capped { (MAX_STREAM_BYTES, " on a pipe or a device") } else { (most_bytes, "") };
    let too_large = || cannot_read(path, format!("it is larger than the limit of {} MiB{of}", most_bytes >> 20));
    let file = std::fs::File::open(path).map_err(|error| cannot_read(path, error))?;
    if file.metadata().is_ok_and(|metadata| metadata.len() > most_bytes) {
        return Err(too_large());
    }
    let length = io::copy(&mut file.take(most_bytes + 1), copy).map_err(|error| cannot_read(path, error))?;
    if length > most_bytes { Err(too_large()) } else { Ok(()) }
}

/// The error for a file that cannot be read.
pub fn cannot_read(path: &Path, cause: impl std::fmt::Display) -> RunError {
    RunError::BadInput(format!("cannot read {}: {cause}", path.display()))
}

/// The file as text with `\n` line ends.
pub fn read_text(path: &Path, most_bytes: u64, encoding: Encoding) -> Result<String, RunError> {
    decode(encoding.recode(&read_file(path, most_bytes)?[..])).map_err(|error| cannot_read(path, error))
}

/// The same for a file that has been read.
pub fn decode(saved: impl Read) -> io::Result<String> {
    let mut utf8 = Vec::new();
    as_utf8(saved).read_to_end(&mut utf8).map(|_| clean(&utf8))
}

/// The same text, a line at a time.
pub(crate) fn read_lines(source: impl Read) -> impl Iterator<Item = io::Result<String>> {
    BufReader::new(as_utf8(source)).lines().flat_map(|line| match line {
        Ok(line) => Vec::from_iter(clean(line.as_bytes()).split('\n').map(|line| Ok(line.into()))),
        Err(error) => vec![Err(error)],
    })
}

/// Files that were joined have byte-order marks within, and DOS ends one with Ctrl-Z.
fn clean(utf8: &[u8]) -> String {
    decode_text(utf8).replace(['\u{feff}', '\u{1a}'], "")
}
