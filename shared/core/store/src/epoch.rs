//! A replica's epoch: a number that grows each time its cluster's store is cleared.
//!
//! Results that were derived from a bad entry cannot be told from good ones, and they spread to every disk. So a store
//! is only ever cleared whole, and a replica of another epoch is cleared before it may join.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::time::UNIX_EPOCH;

use plygrid_files::replace_file;

use crate::{StoreError, seal, set_aside, unseal};

const FORMAT: u32 = 1;
const FILE: &str = "epoch";

/// The epoch of a data folder, which is 0 until its first clearing.
pub(crate) fn read(data: &Path) -> Result<u64, StoreError> {
    let path = data.join(FILE);
    let sealed = match fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(0),
        read => read.map_err(StoreError::at(&path))?,
    };
    let number = |payload: &[u8]| payload.try_into().map_err(|_| StoreError::Damaged("it is not a number".into()));
    match unseal(&sealed, FORMAT).and_then(number) {
        Err(StoreError::Damaged(cause)) => {
            set_aside(data, &path, &cause)?;
            // The time is an epoch that no other replica can be in.
            let unused = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
            write(data, unused).map(|()| unused)
        }
        read => read.map(u64::from_le_bytes),
    }
}

pub(crate) fn write(data: &Path, epoch: u64) -> Result<(), StoreError> {
    let path = data.join(FILE);
    replace_file(&path, |file| file.write_all(&seal(FORMAT, &epoch.to_le_bytes()))).map_err(StoreError::at(&path))
}
