//! Storage for a database that is not kept: memory while it is small, and then a temporary file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use parking_lot::Mutex;
use redb::{BackendError, StorageBackend};
use tempfile::SpooledTempFile;

const MEMORY_BYTES: usize = 1 << 20;

#[derive(Debug)]
pub(super) struct Spool(Mutex<SpooledTempFile>);

impl Default for Spool {
    fn default() -> Spool {
        Spool(Mutex::new(SpooledTempFile::new(MEMORY_BYTES)))
    }
}

impl Spool {
    pub(super) fn copy_of(path: &Path) -> io::Result<Spool> {
        let mut spool = Spool::default();
        io::copy(&mut File::open(path)?, spool.0.get_mut())?;
        Ok(spool)
    }
}

impl StorageBackend for Spool {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.0.lock().seek(SeekFrom::End(0))?)
    }

    fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<(), BackendError> {
        let mut file = self.0.lock();
        Ok(file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(bytes))?)
    }

    fn write(&self, offset: u64, bytes: &[u8]) -> Result<(), BackendError> {
        let mut file = self.0.lock();
        Ok(file.seek(SeekFrom::Start(offset)).and_then(|_| file.write_all(bytes))?)
    }

    fn set_len(&self, length: u64) -> Result<(), BackendError> {
        Ok(self.0.lock().set_len(length)?)
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        Ok(())
    }
}
