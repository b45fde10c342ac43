//! A file of JSON lines that grows as work is done, so that the work can resume.

use std::fs::{File, TryLockError};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::RunError;

/// A longer line counts as damaged.
const MAX_LINE_BYTES: u64 = 64 << 20;

/// An open journal, which no other process can use. A damaged line is passed over, so its work is done again.
#[non_exhaustive]
pub struct Journal {
    path: PathBuf,
    file: File,
}

impl Journal {
    /// Opens the file, or begins it. `in_use` is the error if another process has it.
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
        Ok(Journal { path: path.into(), file })
    }

    /// The first line, which is `fresh` if the journal was empty, or `None` if it is damaged.
    pub fn header<T: Serialize + DeserializeOwned>(&self, fresh: &T) -> Result<Option<T>, RunError> {
        if self.file.metadata().is_ok_and(|metadata| metadata.len() == 0) {
            self.add(fresh)?;
        }
        Ok(self.line_at(0))
    }

    /// The lines that hold a `T`, each with its offset. Use nothing else of the journal while reading them.
    pub fn lines<T: DeserializeOwned>(&self) -> impl Iterator<Item = (u64, T)> {
        self.lines_from(0).filter_map(|(offset, line)| Some((offset, line?)))
    }

    /// The line at an offset that [`Journal::lines`] gave.
    pub fn line_at<T: DeserializeOwned>(&self, offset: u64) -> Option<T> {
        self.lines_from(offset).next()?.1
    }

    fn lines_from<T: DeserializeOwned>(&self, mut offset: u64) -> impl Iterator<Item = (u64, Option<T>)> {
        let mut reader = (&self.file).seek(SeekFrom::Start(offset)).ok().map(|_| BufReader::new(&self.file));
        std::iter::from_fn(move || {
            let (start, mut line) = (offset, Vec::new());
            offset += reader.as_mut()?.take(MAX_LINE_BYTES).read_until(b'\n', &mut line).ok()? as u64;
            (offset > start).then(|| (start, serde_json::from_slice(&line).ok()))
        })
    }

    /// Appends a line.
    pub fn add(&self, line: &impl Serialize) -> Result<(), RunError> {
        let (mut file, mut last) = (&self.file, *b"\n");
        // A line that a crash cut short must not spoil this one. An empty file has no last byte.
        let _ = file.seek(SeekFrom::End(-1)).and_then(|_| file.read_exact(&mut last));
        let before = if last == *b"\n" { "" } else { "\n" };
        let line = serde_json::to_string(line).map_err(RunError::failed)?;
        let written = file.seek(SeekFrom::End(0)).and_then(|_| file.write_all(format!("{before}{line}\n").as_bytes()));
        written.map_err(cannot_write(&self.path))
    }

    /// Forgets every line.
    pub fn clear(&self) -> Result<(), RunError> {
        self.file.set_len(0).map_err(cannot_write(&self.path))
    }

    /// Deletes the file.
    pub fn remove(&self) {
        let _ = std::fs::remove_file(&self.path);
    }
}

fn cannot_write(path: &Path) -> impl Fn(std::io::Error) -> RunError {
    move |error| RunError::Failed(format!("cannot write {}: {error}", path.display()))
}
