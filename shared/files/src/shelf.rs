//! A folder of files, with memory to fall back on.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::{FileError, MAX_FILE_BYTES, Parcel, check_name};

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

    /// Has the file in memory for as long as this process runs. A job that names it can then be run at any venue.
    pub fn hold(&self, parcel: Parcel) {
        self.held.lock().insert(parcel.name().into(), parcel);
    }

    /// Writes the file to the folder, whole or not at all. A shelf without a folder holds it.
    pub fn store(&self, parcel: &Parcel) -> Result<(), FileError> {
        let Some(path) = self.path(parcel.name()) else {
            self.hold(parcel.clone());
            return Ok(());
        };
        let write = |fresh: &Path| {
            let mut file = File::create_new(fresh)?;
            file.write_all(parcel.as_bytes()).and_then(|()| file.sync_all()).and_then(|()| fs::rename(fresh, &path))
        };
        self.with_fresh_path(write)?;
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
        self.with_fresh_path(|fresh| File::create_new(fresh).and_then(|_| fs::remove_file(fresh)))
    }

    /// Gives `write` a path in the folder that no other writer has, and clears it away if that fails.
    fn with_fresh_path(&self, write: impl FnOnce(&Path) -> io::Result<()>) -> Result<(), FileError> {
        let failed = |file: String, cause: String| FileError::Disk { action: "write to", file, cause };
        let folder = self.folder().ok_or_else(|| failed("a folder".into(), "none is named".into()))?;
        // Containers that share a folder can have the same process id.
        let fresh = folder.join(format!(".{:016x}.part", RandomState::new().hash_one(std::process::id())));
        fs::create_dir_all(folder).and_then(|()| write(&fresh)).map_err(|error| {
            let _ = fs::remove_file(&fresh);
            failed(folder.display().to_string(), error.to_string())
        })
    }
}
