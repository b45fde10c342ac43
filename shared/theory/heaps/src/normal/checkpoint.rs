//! A sequence as bytes. Only the values are kept; everything else follows from them.

use super::{FIRST_HEAPS, MAX_HEAPS, NimSequence};
use crate::Code;

const MAGIC: &[u8; 8] = b"PLYOCTAL";
const VERSION: u32 = 1;

/// Why bytes cannot be resumed from.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CheckpointError {
    /// The bytes do not start like a checkpoint.
    #[error("this is not a checkpoint of an octal game")]
    NotACheckpoint,
    /// The checkpoint has this unknown version.
    #[error("the checkpoint has version {0}, but this program reads version {VERSION}")]
    Version(u32),
    /// The checkpoint was cut short or altered.
    #[error("the checkpoint is damaged: {0}")]
    Damaged(&'static str),
    /// The checkpoint belongs to another game.
    #[error("the checkpoint is for {found}, not {wanted}")]
    OtherCode {
        /// The checkpoint's game.
        found: Code,
        /// The game asked for.
        wanted: Code,
    },
}

impl NimSequence {
    /// A checkpoint, of about two bytes a heap.
    pub fn to_bytes(&self) -> Vec<u8> {
        let code = self.code.to_string();
        let mut bytes = Vec::with_capacity(2 * self.values.len() + 64);
        bytes.extend(MAGIC);
        bytes.extend(VERSION.to_le_bytes());
        bytes.push(code.len() as u8);
        bytes.extend(code.bytes());
        bytes.extend((self.values.len() as u64).to_le_bytes());
        bytes.extend(self.values.iter().flat_map(|value| value.to_le_bytes()));
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// Resumes the game `code` from a checkpoint. A period that the values prove is found again by the next
    /// [`extend`](Self::extend).
    pub fn from_bytes(code: &Code, bytes: &[u8]) -> Result<Self, CheckpointError> {
        use CheckpointError::Damaged;
        const SHORT: CheckpointError = Damaged("it ends early");
        let rest = bytes.strip_prefix(MAGIC).ok_or(CheckpointError::NotACheckpoint)?;
        let (version, rest) = rest.split_first_chunk().ok_or(SHORT)?;
        if *version != VERSION.to_le_bytes() {
            return Err(CheckpointError::Version(u32::from_le_bytes(*version)));
        }
        let (rest, checksum) = rest.split_last_chunk::<4>().ok_or(SHORT)?;
        if *checksum != crc32fast::hash(&bytes[..bytes.len() - 4]).to_le_bytes() {
            return Err(Damaged("its checksum does not match"));
        }
        let (&length, rest) = rest.split_first().ok_or(SHORT)?;
        let (found, rest) = rest.split_at_checked(length.into()).ok_or(SHORT)?;
        let found: Code = String::from_utf8_lossy(found).parse().map_err(|_| Damaged("its code is unreadable"))?;
        if found != *code {
            return Err(CheckpointError::OtherCode { found, wanted: *code });
        }
        let (count, rest) = rest.split_first_chunk().ok_or(SHORT)?;
        let (values, stray) = rest.as_chunks();
        let count_fits = *count == (values.len() as u64).to_le_bytes() && stray.is_empty();
        if !count_fits || !(FIRST_HEAPS..=MAX_HEAPS).contains(&values.len()) {
            return Err(Damaged("it holds the wrong number of values"));
        }
        Ok(Self::resume(code, values.iter().map(|&value| u16::from_le_bytes(value)).collect()))
    }
}
