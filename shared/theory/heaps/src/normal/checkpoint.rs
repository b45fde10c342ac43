//! A sequence as bytes. Only the values are kept; everything else follows from them.

use plygrid_files::{Checksum, Envelope, Flaw};

use super::{FIRST_HEAPS, MAX_HEAPS, NimSequence};
use crate::Code;

const ENVELOPE: Envelope =
    Envelope::new(b"PLYOCTAL", Checksum::Trailing(4, |bytes| crc32fast::hash(bytes).to_le_bytes().into()));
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
        let mut bytes = vec![code.len() as u8];
        bytes.extend(code.bytes());
        bytes.extend((self.values.len() as u64).to_le_bytes());
        bytes.extend(self.values.iter().flat_map(|value| value.to_le_bytes()));
        ENVELOPE.wrap(VERSION, &bytes)
    }

    /// Resumes the game `code` from a checkpoint. A period that the values prove is found again by the next
    /// [`extend`](Self::extend).
    pub fn from_bytes(code: &Code, bytes: &[u8]) -> Result<Self, CheckpointError> {
        use CheckpointError::Damaged;
        const SHORT: CheckpointError = Damaged("it ends early");
        let rest = match ENVELOPE.open(bytes) {
            Ok((VERSION, contents)) => contents,
            Err(Flaw::Altered(VERSION)) => return Err(Damaged("its checksum does not match")),
            Ok((version, _)) | Err(Flaw::Altered(version)) => return Err(CheckpointError::Version(version)),
            Err(Flaw::Foreign) => return Err(CheckpointError::NotACheckpoint),
            Err(Flaw::Short) => return Err(SHORT),
        };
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
