//! A folder of files, with memory to fall back on.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::{FileError, MAX_FILE_BYTES, Parcel, check_name, replace_file};

/// Tells these files from anything else in the folder.
const EXTENSION: &str = ".plyg";

/// A file that a shelf has.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Listed {
    pub name: String,
    pub bytes: u64,
}

/// Named files. Any number of threads and processes may share the folder.
pub struct Shelf {
    folder: Option<PathBuf>,
    held: Mutex<BTreeMap<String, Parcel>>,
    /// Files that were found damaged. They count as missing, so that a sound copy is fetched or made.
    refused: Mutex<BTreeSet<String>>,
}

impl Shelf {
    /// The folder is made when the first file is stored.
    pub fn new(folder: Option<PathBuf>) -> Shelf {
        Shelf { folder, held: Mutex::default(), refused: Mutex::default() }
    }

    /// Where its files last, if anywhere.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    fn path(&self, name: &str) -> Option<PathBuf> {
        check_name(name).ok().and(self.folder()).map(|folder| folder.join(format!("{name}{EXTENSION}")))
    }

    /// Whether it has the file, and has not found it damaged.
    pub fn has(&self, name: &str) -> bool {
        self.held.lock().contains_key(name)
            || (!self.refused.lock().contains(name) && self.path(name).is_some_and(|path| path.is_file()))
    }

    /// Every file, sound or not, by name.
    pub fn list(&self) -> Vec<Listed> {
        let describe = |item: fs::DirEntry| {
            let name = item.file_name().to_str()?.strip_suffix(EXTENSION)?.to_owned();
            let metadata = self.path(&name)?.metadata().ok().filter(fs::Metadata::is_file)?;
            Some((name, metadata.len()))
        };
        let items = self.folder().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
        let mut sizes: BTreeMap<_, _> = items.filter_map(describe).collect();
        sizes.extend(self.held.lock().iter().map(|(name, parcel)| (name.clone(), parcel.as_bytes().len() as u64)));
        sizes.into_iter().map(|(name, bytes)| Listed { name, bytes }).collect()
    }

    /// Reads and checks a file.
    pub fn read(&self, name: &str) -> Result<Parcel, FileError> {
        check_name(name)?;
        if let Some(parcel) = self.held.lock().get(name) {
            return Ok(parcel.clone());
        }
        let path = self.path(name).ok_or_else(|| FileError::Missing(name.into()))?;
        let (file, mut bytes) = (path.display().to_string(), Vec::new());
        match File::open(&path).and_then(|opened| opened.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Err(FileError::Missing(file)),
            Err(error) => return Err(FileError::Disk { action: "read", file, cause: error.to_string() }),
            Ok(_) => {}
        }
        let opened = Parcel::open_at(name, bytes, file);
        match opened {
            Err(FileError::Damaged { .. } | FileError::TooLarge(_)) => self.refused.lock().insert(name.into()),
            _ => self.refused.lock().remove(name),
        };
        opened
    }

    /// Has the file in memory for as long as this process runs. A job that names it can then be run at any target.
    pub fn hold(&self, parcel: Parcel) {
        self.held.lock().insert(parcel.name().into(), parcel);
    }

    /// Writes the file to the folder, whole or not at all. A shelf without a folder holds it.
    pub fn store(&self, parcel: &Parcel) -> Result<(), FileError> {
        let Some(path) = self.path(parcel.name()) else {
            self.hold(parcel.clone());
            return Ok(());
        };
        self.in_folder(|_| replace_file(&path, |file| file.write_all(parcel.as_bytes())))?;
        self.refused.lock().remove(parcel.name());
        Ok(())
    }

    /// Stores the file, or holds it if the folder cannot be written.
    pub fn keep(&self, parcel: Parcel) {
        if self.store(&parcel).is_err() {
            self.hold(parcel);
        }
    }

    /// The names of the files that are in memory only.
    pub fn unsaved(&self) -> Vec<String> {
        self.held.lock().keys().cloned().collect()
    }

    /// Fails unless a stored file would outlive this process.
    pub fn check_writable(&self) -> Result<(), FileError> {
        self.in_folder(|folder| tempfile::tempfile_in(folder).map(drop))
    }

    /// Makes the folder, and writes to it.
    fn in_folder(&self, write: impl FnOnce(&Path) -> io::Result<()>) -> Result<(), FileError> {
        let failed = |file: String, cause: String| FileError::Disk { action: "write to", file, cause };
        let folder = self.folder().ok_or_else(|| failed("a folder".into(), "none is named".into()))?;
        let written = fs::create_dir_all(folder).and_then(|()| write(folder));
        written.map_err(|error| failed(folder.display().to_string(), error.to_string()))
    }
}
