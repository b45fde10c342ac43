//! Inspecting, exporting and importing a replica whose process is not running.

use std::fs::{self, File};
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use plygrid_search::Table;

use crate::generation::{self, FORMAT, Generation};
use crate::journal::Journal;
use crate::replica::lock_folder;
use crate::{Batch, Disk, StoreError, frame, frames};

/// Begins an export file. An empty record ends it, so that a file cut short is noticed.
const EXPORT_HEADER: &[u8] = b"plygrid store export";
/// Enough to hold the header's record.
const HEAD_BYTES: u64 = 4096;
/// An import may be as large as this, or as the cap on the disk.
const LEAST_IMPORT_LIMIT: u64 = 1 << 30;

/// What a data folder's store holds.
#[derive(Clone, Debug, Default)]
pub struct Inventory {
    /// Generations that read back whole.
    pub generations: usize,
    /// Entries, counting each time that one was written.
    pub entries: u64,
    /// The size of those generations.
    pub bytes: u64,
    /// The greatest depth of an entry.
    pub deepest: u8,
    /// The generations that did not, with the cause.
    pub damaged: Vec<(PathBuf, String)>,
}

/// Reads and checks every entry.
pub fn inspect(data: &Path) -> Result<Inventory, StoreError> {
    scan(data, drop)
}

fn scan(data: &Path, mut visit: impl FnMut(Batch)) -> Result<Inventory, StoreError> {
    let numbers = generation::list(data)?;
    let (_lock, mut inventory) = (lock_folder(data)?, Inventory::default());
    for path in numbers.into_iter().map(|number| generation::path(data, number)) {
        let opened = Generation::open(&path, |batch| {
            inventory.entries += batch.len() as u64;
            inventory.deepest = batch.entries().map(|entry| entry.depth).fold(inventory.deepest, u8::max);
            visit(batch);
        });
        match opened {
            Ok(generation) => {
                (inventory.generations, inventory.bytes) =
                    (inventory.generations + 1, inventory.bytes + generation.bytes()?)
            }
            Err(StoreError::Damaged(cause)) => inventory.damaged.push((path, cause)),
            Err(other) => return Err(other),
        }
    }
    Ok(inventory)
}

/// Writes every readable entry to a new file.
pub fn export(data: &Path, file: &Path) -> Result<Inventory, StoreError> {
    let mut out = BufWriter::new(File::create_new(file).map_err(StoreError::at(file))?);
    let mut written = out.write_all(&frame(FORMAT, EXPORT_HEADER));
    let scanned = scan(data, |batch| {
        if written.is_ok() {
            written = out.write_all(&frame(FORMAT, batch.as_bytes()));
        }
    });
    let closed = written.and_then(|()| out.write_all(&frame(FORMAT, &[]))).and_then(|()| out.flush());
    let exported = closed.map_err(StoreError::at(file)).and(scanned);
    if exported.is_err() {
        let _ = fs::remove_file(file);
    }
    exported
}

/// Adds an export's entries to a replica, and counts them. A file with any damage adds nothing.
pub fn import(disk: &Disk, file: &Path) -> Result<u64, StoreError> {
    let (mut source, mut bytes) = (File::open(file).map_err(StoreError::at(file))?, Vec::new());
    // The header comes first, so that a file of another kind is not read to its end.
    (&mut source).take(HEAD_BYTES).read_to_end(&mut bytes).map_err(StoreError::at(file))?;
    match frames(&bytes, FORMAT).next() {
        Some(Ok(EXPORT_HEADER)) => {}
        Some(Err(too_new @ StoreError::TooNew { .. })) => return Err(too_new),
        _ => return Err(StoreError::Damaged("it is not a store export".into())),
    }
    let limit = disk.cap.max(LEAST_IMPORT_LIMIT);
    let is_too_large = source.metadata().is_ok_and(|metadata| metadata.len() > limit)
        || source.take(limit).read_to_end(&mut bytes).map_err(StoreError::at(file))? as u64 == limit;
    if is_too_large {
        return Err(StoreError::Damaged(format!("it is larger than the limit of {} MiB; raise --disk", limit >> 20)));
    }
    let records = frames(&bytes, FORMAT).skip(1);
    let batches = records.map(|record| Batch::from_bytes(record?.to_vec())).collect::<Result<Vec<_>, _>>()?;
    if !batches.last().is_some_and(Batch::is_empty) {
        return Err(StoreError::Damaged("it is cut short".into()));
    }
    let _lock = lock_folder(&disk.folder)?;
    let mut journal = Journal::open(disk, Arc::new(Table::new(0).map_err(StoreError::at(file))?))?;
    journal.append_all(&batches)?;
    Ok(batches.iter().map(|batch| batch.len() as u64).sum())
}
