//! The envelope of every value in a data folder.

use plygrid_files::{Checksum, Envelope, Flaw};

use crate::StoreError;

const SEAL: Envelope = Envelope::new(&[], Checksum::LeadingWithLength);

/// Wraps a payload for storing.
pub fn seal(version: u32, payload: &[u8]) -> Vec<u8> {
    SEAL.wrap(version, payload)
}

/// The payload of a sealed value whose version is at most `known`.
pub fn unseal(sealed: &[u8], known: u32) -> Result<&[u8], StoreError> {
    match SEAL.open(sealed) {
        Ok((found, _)) if found > known => Err(StoreError::TooNew { found, known }),
        Ok((_, payload)) => Ok(payload),
        Err(Flaw::Altered(_)) => Err(StoreError::Damaged("a record fails its checksum".into())),
        Err(_) => Err(StoreError::Damaged("a record ends early".into())),
    }
}
