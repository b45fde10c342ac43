//! The ledger's flat copy: framed records, in the order in which they were written.

use std::fs::File;
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use plygrid_files::replace_file;
use plygrid_store::{StoreError, frame};
use prost::Message;

use super::database::Reader;
use super::record::{FORMAT, Record};

pub(super) const LOG: &str = "jobs.log";

pub(super) struct Log {
    path: PathBuf,
    file: File,
}

impl Log {
    pub(super) fn open(data: &Path) -> Result<Log, StoreError> {
        let path = data.join(LOG);
        // Windows cannot truncate a file that was opened to append.
        let file =
            File::options().create(true).write(true).truncate(false).open(&path).map_err(StoreError::at(&path))?;
        File::open(data).and_then(|folder| folder.sync_all()).ok();
        Ok(Log { path, file })
    }

    /// Its bytes, if it exists. They are mapped, since a long history need not fit in memory.
    pub(super) fn map(data: &Path) -> Result<Option<Mmap>, StoreError> {
        let path = data.join(LOG);
        // SAFETY: only the holder of the folder's lock writes the log, and never while it reads it.
        match File::open(&path).and_then(|file| unsafe { Mmap::map(&file) }) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            mapped => mapped.map(Some).map_err(StoreError::at(&path)),
        }
    }

    /// Replaces it with what the database holds.
    pub(super) fn rewrite(data: &Path, tables: &Reader) -> Result<(), StoreError> {
        let path = data.join(LOG);
        let write = |file: &mut dyn Write| {
            let framed = |record: Record| frame(FORMAT, &record.encode_to_vec());
            let written = tables.for_each(|record| file.write_all(&framed(record)).map_err(StoreError::at(&path)));
            written.map_err(io::Error::other)
        };
        replace_file(&path, write).map_err(StoreError::at(&path))
    }

    pub(super) fn len(&self) -> Result<u64, StoreError> {
        Ok(self.file.metadata().map_err(StoreError::at(&self.path))?.len())
    }

    pub(super) fn append(&mut self, records: &[Record]) -> Result<(), StoreError> {
        let bytes = Vec::from_iter(records.iter().flat_map(|record| frame(FORMAT, &record.encode_to_vec())));
        let written = self.file.seek(SeekFrom::End(0)).and_then(|_| self.file.write_all(&bytes));
        written.and_then(|()| self.file.sync_data()).map_err(StoreError::at(&self.path))
    }

    pub(super) fn truncate(&mut self, length: u64) {
        let _ = self.file.set_len(length);
    }
}
