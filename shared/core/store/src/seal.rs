//! The envelope of every stored value: a format version and a checksum.

use serde::{Deserialize, Serialize};

use crate::StoreError;

/// Without a limit, a damaged length would abort the process in the allocator.
const MAX_RECORD_BYTES: usize = 16 << 20;

#[derive(Serialize, Deserialize)]
struct Envelope<'a> {
    version: u32,
    checksum: u32,
    payload: &'a [u8],
}

fn configuration() -> impl bincode::config::Config {
    bincode::config::standard().with_fixed_int_encoding().with_limit::<MAX_RECORD_BYTES>()
}

fn checksum(version: u32, payload: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(version);
    hasher.update(payload);
    hasher.finalize()
}

/// Wraps a payload for storing.
pub fn seal(version: u32, payload: &[u8]) -> Vec<u8> {
    let envelope = Envelope { version, checksum: checksum(version, payload), payload };
    bincode::serde::encode_to_vec(envelope, configuration()).expect("integers and bytes always encode")
}

/// The payload of a sealed value whose version is at most `known`.
pub fn unseal(sealed: &[u8], known: u32) -> Result<&[u8], StoreError> {
    let (envelope, _): (Envelope, _) = bincode::serde::borrow_decode_from_slice(sealed, configuration())
        .map_err(|cause| StoreError::Damaged(format!("unreadable record ({cause})")))?;
    if envelope.checksum != checksum(envelope.version, envelope.payload) {
        return Err(StoreError::Damaged("a record fails its checksum".into()));
    }
    if envelope.version > known {
        return Err(StoreError::TooNew { found: envelope.version, known });
    }
    Ok(envelope.payload)
}
