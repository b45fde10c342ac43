//! A flat file of sealed records, in which damage to one does not hide the others.

use crate::{StoreError, seal, unseal};

/// Begins each record, so that a reader can find the next one after damage.
const MARK: &[u8; 4] = b"plyg";

/// One record as it is appended to a file: the mark, the sealed value's length, and the sealed value.
pub fn frame(version: u32, payload: &[u8]) -> Vec<u8> {
    let sealed = seal(version, payload);
    [MARK, &(sealed.len() as u32).to_le_bytes()[..], &sealed].concat()
}

/// Each record's payload, and an error for each damaged stretch.
pub fn frames(mut bytes: &[u8], known: u32) -> impl Iterator<Item = Result<&[u8], StoreError>> {
    let total = bytes.len();
    std::iter::from_fn(move || {
        let offset = total - bytes.len();
        let sealed = bytes.strip_prefix(MARK).and_then(|rest| {
            let (length, rest) = rest.split_first_chunk()?;
            rest.split_at_checked(u32::from_le_bytes(*length) as usize)
        });
        match sealed.map(|(sealed, rest)| (unseal(sealed, known), rest)) {
            Some((read @ (Ok(_) | Err(StoreError::TooNew { .. })), rest)) => {
                bytes = rest;
                Some(read)
            }
            _ => {
                let after = bytes.get(1..)?;
                bytes = &after[after.windows(MARK.len()).position(|window| window == MARK).unwrap_or(after.len())..];
                Some(Err(StoreError::Damaged(format!("no whole record at byte {offset}"))))
            }
        }
    })
}
