//! One sled database of the journal: packed batches under consecutive keys.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{Batch, ENTRY_BYTES, StoreError, guarded, open_database, seal, sled_error, unseal};

pub(crate) const FORMAT: u32 = 1;
/// Entries in one sled value. Smaller values cost several times as much disk and time.
pub(crate) const ENTRIES_PER_VALUE: usize = 1000;
/// Holds the number of values flushed. Finding fewer shows that sled has rolled back.
const COUNT_FILE: &str = "count";

pub(crate) struct Generation {
    path: PathBuf,
    database: sled::Db,
    values: u64,
}

/// The generations in a data folder, oldest first, by number.
pub(crate) fn list(data: &Path) -> Result<Vec<u64>, StoreError> {
    let folder = data.join("store");
    let names = fs::read_dir(&folder).map_err(StoreError::at(&folder))?.flatten().map(|item| item.file_name());
    let mut numbers: Vec<u64> = names.filter_map(|name| name.to_str()?.strip_prefix("gen-")?.parse().ok()).collect();
    numbers.sort_unstable();
    Ok(numbers)
}

pub(crate) fn path(data: &Path, number: u64) -> PathBuf {
    data.join("store").join(format!("gen-{number:08}"))
}

impl Generation {
    /// Opens or creates a generation, checks all of it, and shows `visit` its batches in order.
    pub(crate) fn open(path: &Path, visit: impl FnMut(Batch)) -> Result<Generation, StoreError> {
        guarded(|| {
            let mut generation = Generation { path: path.to_owned(), database: open_database(path)?, values: 0 };
            generation.values = generation.read(visit)?;
            // A crash can leave the file empty or behind, but never ahead.
            let recorded = fs::read(path.join(COUNT_FILE)).unwrap_or_default();
            let flushed = if recorded.is_empty() { None } else { unseal(&recorded, FORMAT)?.try_into().ok() };
            match flushed.map(u64::from_le_bytes) {
                Some(flushed) if flushed > generation.values => {
                    Err(StoreError::Damaged(format!("it holds {} of the {flushed} values written", generation.values)))
                }
                _ => Ok(generation),
            }
        })
    }

    /// Shows `visit` the batches in order, and counts them.
    pub(crate) fn read(&self, mut visit: impl FnMut(Batch)) -> Result<u64, StoreError> {
        let mut count = 0;
        for value in self.database.iter().values() {
            visit(Batch::from_bytes(unseal(&value.map_err(sled_error(&self.path))?, FORMAT)?.to_vec())?);
            count += 1;
        }
        Ok(count)
    }

    /// Writes a batch through to the disk.
    pub(crate) fn write(&mut self, batch: &Batch) -> Result<(), StoreError> {
        for value in batch.as_bytes().chunks(ENTRIES_PER_VALUE * ENTRY_BYTES) {
            self.database.insert(self.values.to_be_bytes(), seal(FORMAT, value)).map_err(StoreError::at(&self.path))?;
            self.values += 1;
        }
        self.database.flush().map_err(StoreError::at(&self.path))?;
        fs::write(self.path.join(COUNT_FILE), seal(FORMAT, &self.values.to_le_bytes()))
            .map_err(StoreError::at(&self.path))
    }

    pub(crate) fn bytes(&self) -> Result<u64, StoreError> {
        self.database.size_on_disk().map_err(StoreError::at(&self.path))
    }
}
