//! A file as it is stored and sent: its contents behind a version and a checksum.

use std::sync::Arc;

use crate::{Checksum, Envelope, FileError, Flaw};

/// The largest file, with its header.
pub const MAX_FILE_BYTES: usize = 256 << 20;

const MAX_NAME_BYTES: usize = 100;
const MARK: &[u8; 8] = b"plygfile";
const FORMAT: u32 = 1;
pub(crate) const HEADER_BYTES: usize = 16;

/// Refuses any name that could mean more than one plain file of a folder, on any system.
pub fn check_name(name: &str) -> Result<(), FileError> {
    let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_".contains(&byte);
    let is_valid = (1..=MAX_NAME_BYTES).contains(&name.len()) && name.bytes().all(is_allowed);
    if is_valid { Ok(()) } else { Err(FileError::BadName(name.chars().take(MAX_NAME_BYTES + 1).collect())) }
}

/// A named file whose checksum holds. Clones share its bytes.
#[derive(Clone, Debug)]
pub struct Parcel {
    name: String,
    bytes: Arc<Vec<u8>>,
}

impl Parcel {
    /// Wraps new contents.
    pub fn new(name: &str, contents: &[u8]) -> Result<Parcel, FileError> {
        Parcel::open(name, Envelope::new(MARK, Checksum::Leading(&label(name))).wrap(FORMAT, contents))
    }

    /// Checks what [`Parcel::as_bytes`] gave.
    pub fn open(name: &str, bytes: Vec<u8>) -> Result<Parcel, FileError> {
        Parcel::open_at(name, bytes, name.into())
    }

    /// `file` is what an error calls it.
    pub(crate) fn open_at(name: &str, bytes: Vec<u8>, file: String) -> Result<Parcel, FileError> {
        check_name(name)?;
        if bytes.len() > MAX_FILE_BYTES {
            return Err(FileError::TooLarge(file));
        }
        match Envelope::new(MARK, Checksum::Leading(&label(name))).open(&bytes) {
            Ok((..=FORMAT, _)) => {}
            Ok((found, _)) => return Err(FileError::TooNew { file, found }),
            Err(Flaw::Altered(_)) => return Err(FileError::Damaged { file, cause: "it fails its checksum" }),
            Err(_) => return Err(FileError::Damaged { file, cause: "it has no header" }),
        }
        Ok(Parcel { name: name.into(), bytes: Arc::new(bytes) })
    }

    /// What jobs call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it holds.
    pub fn contents(&self) -> &[u8] {
        &self.bytes[HEADER_BYTES..]
    }

    /// The header and the contents.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }
}

/// The checksum in a file's header, as text.
pub(crate) fn checksum_in(bytes: &[u8]) -> String {
    let stated = bytes.get(..HEADER_BYTES).and_then(<[u8]>::last_chunk);
    format!("{:08x}", stated.copied().map_or(0, u32::from_le_bytes))
}

/// The checksum covers the name, so that one sound file cannot stand in for another.
fn label(name: &str) -> Vec<u8> {
    [name.as_bytes(), &[0]].concat()
}
