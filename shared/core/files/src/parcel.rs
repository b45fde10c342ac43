//! A file as it is stored and sent: its contents behind a version and a checksum.

use std::sync::Arc;

use crate::FileError;

/// The largest file, with its header.
pub const MAX_FILE_BYTES: usize = 256 << 20;

const MAX_NAME_BYTES: usize = 100;
const MARK: &[u8; 8] = b"plygfile";
const FORMAT: u32 = 1;
const HEADER_BYTES: usize = 16;

/// Refuses any name that could mean more than one plain file of a folder, on any system.
pub fn check_name(name: &str) -> Result<(), FileError> {
    let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_".contains(&byte);
    let is_valid = (1..=MAX_NAME_BYTES).contains(&name.len()) && name.bytes().all(is_allowed);
    if is_valid { Ok(()) } else { Err(FileError::BadName(name.chars().take(MAX_NAME_BYTES + 1).collect())) }
}

/// A named file whose checksum holds. Clones share its bytes.
#[derive(Clone)]
pub struct Parcel {
    name: String,
    bytes: Arc<Vec<u8>>,
}

impl Parcel {
    /// Wraps new contents.
    pub fn new(name: &str, contents: &[u8]) -> Result<Parcel, FileError> {
        let checksum = checksum(FORMAT, name, contents);
        Parcel::open(name, [MARK, &FORMAT.to_le_bytes()[..], &checksum.to_le_bytes(), contents].concat())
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
        let Some((header, contents)) = bytes.split_at_checked(HEADER_BYTES).filter(|_| bytes.starts_with(MARK)) else {
            return Err(FileError::Damaged { file, cause: "it has no header" });
        };
        let [found, expected] = [2, 3].map(|word| u32::from_le_bytes(header.as_chunks().0[word]));
        if checksum(found, name, contents) != expected {
            return Err(FileError::Damaged { file, cause: "it fails its checksum" });
        }
        if found > FORMAT {
            return Err(FileError::TooNew { file, found });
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

/// It covers the name, so that one sound file cannot stand in for another.
fn checksum(format: u32, name: &str, contents: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(format);
    [name.as_bytes(), &[0], contents].into_iter().for_each(|part| hasher.update(part));
    hasher.finalize()
}
