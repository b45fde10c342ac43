//! A file of JSON lines that grows as work is done, so that the work can resume.

mod index;
mod vintage;

use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::RunError;
pub use index::IndexedJournal;
pub use vintage::Vintage;

const FORMAT: u32 = 2;
/// A longer line counts as damaged.
const MAX_LINE_BYTES: u64 = 64 << 20;
/// Begins the last field of a line, which holds the checksum of all that comes before.
const CHECKSUM_FIELD: &str = ",\"crc32\":";

/// Why a file cannot be resumed from, whatever the work.
#[derive(Debug, thiserror::Error)]
pub enum HeaderError {
    /// The first line is not one that this program wrote.
    #[error("is damaged, or is no journal")]
    Damaged,
    /// A later release wrote it.
    #[error("is in format {0}, and this release knows up to {FORMAT}")]
    TooNew(u32),
}

#[derive(Serialize, Deserialize)]
struct Header<T> {
    format: u32,
    #[serde(flatten)]
    work: T,
}

/// An open journal, which no other process can use. A damaged line is passed over, so its work is done again.
pub struct Journal {
    path: PathBuf,
    file: File,
    /// Format 1 had no checksums.
    needs_checksums: bool,
}

impl Journal {
    /// Opens the file, or makes it. `in_use` is the error if another process has it.
    pub fn open(path: &Path, in_use: &str) -> Result<Journal, RunError> {
        if path.exists() && !path.is_file() {
            return Err(RunError::BadInput(format!("the journal {} must be a regular file", path.display())));
        }
        // Windows cannot truncate a file that was opened to append.
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path);
        let file = file.map_err(cannot_write(path))?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(RunError::failed(in_use));
        }
        Ok(Journal { path: path.into(), file, needs_checksums: false })
    }

    /// Describes the `work` in the first line, if the journal is empty or is to `restart`.
    pub fn begin(&self, work: &impl Serialize, restart: bool) -> Result<(), RunError> {
        if restart || self.raw_lines(0).next().is_none() {
            self.file.set_len(0).map_err(cannot_write(&self.path))?;
            self.add(&Header { format: FORMAT, work })?;
        }
        Ok(())
    }

    /// The work that it was begun for.
    pub fn work<T: DeserializeOwned>(&mut self) -> Result<T, HeaderError> {
        let (_, first) = self.raw_lines(0).next().unwrap_or_default();
        let Header { format, work: () } = serde_json::from_slice(&first).map_err(|_| HeaderError::Damaged)?;
        if format > FORMAT {
            return Err(HeaderError::TooNew(format));
        }
        self.needs_checksums = format != 1;
        self.read(&first).map(|header: Header<T>| header.work).ok_or(HeaderError::Damaged)
    }

    /// The lines that hold a `T`, each with its offset. Use nothing else of the journal while reading them.
    pub fn lines<T: DeserializeOwned>(&self) -> impl Iterator<Item = (u64, T)> {
        self.raw_lines(0).filter_map(|(offset, line)| Some((offset, self.read(&line)?)))
    }

    fn line_at<T: DeserializeOwned>(&self, offset: u64) -> Option<T> {
        self.read(&self.raw_lines(offset).next()?.1)
    }

    fn raw_lines(&self, mut offset: u64) -> impl Iterator<Item = (u64, Vec<u8>)> + use<'_> {
        let mut reader = (&self.file).seek(SeekFrom::Start(offset)).ok().map(|_| BufReader::new(&self.file));
        std::iter::from_fn(move || {
            let start = offset;
            let mut line = Vec::new();
            offset += reader.as_mut()?.take(MAX_LINE_BYTES).read_until(b'\n', &mut line).ok()? as u64;
            (offset > start).then_some((start, line))
        })
    }

    fn read<T: DeserializeOwned>(&self, line: &[u8]) -> Option<T> {
        let line = str::from_utf8(line).ok()?.trim_end();
        let is_sound = match line.rsplit_once(CHECKSUM_FIELD) {
            Some((fields, _)) => line == with_checksum(fields),
            None => !self.needs_checksums,
        };
        if is_sound { serde_json::from_str(line).ok() } else { None }
    }

    /// Appends an object as a line, and gives its offset.
    pub fn add(&self, object: &impl Serialize) -> Result<u64, RunError> {
        let object = serde_json::to_string(object).map_err(RunError::failed)?;
        let line = with_checksum(object.strip_suffix('}').unwrap_or(&object));
        // A line that a crash cut short must not spoil this one. An empty file has no last byte.
        let mut file = &self.file;
        let mut last = *b"\n";
        let _ = file.seek(SeekFrom::End(-1)).and_then(|_| file.read_exact(&mut last));
        let before = if last == *b"\n" { "" } else { "\n" };
        let end = file.seek(SeekFrom::End(0)).map_err(cannot_write(&self.path))?;
        file.write_all(format!("{before}{line}\n").as_bytes()).map_err(cannot_write(&self.path))?;
        Ok(end + before.len() as u64)
    }

    /// Deletes the file.
    pub fn remove(&self) {
        let _ = std::fs::remove_file(&self.path);
    }
}

/// Ends an object that lacks its closing brace.
fn with_checksum(fields: &str) -> String {
    format!("{fields}{CHECKSUM_FIELD}\"{:08x}\"}}", crc32fast::hash(fields.as_bytes()))
}

fn cannot_write(path: &Path) -> impl Fn(io::Error) -> RunError {
    move |error| RunError::Failed(format!("cannot write {}: {error}", path.display()))
}
