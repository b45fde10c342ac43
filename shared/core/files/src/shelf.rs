//! A folder of files, with memory to fall back on.
//!
//! A shelf has at most one file of its **own** for each name: what its user built or put there. What another process
//! sent is a **copy**, kept under its name and a digest, so that only a job that names the digest reads it. An own
//! file's digest is its checksum, which costs nothing to read. A client's is a SHA-256, which no other client can match.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::parcel::{HEADER_BYTES, checksum_in};
use crate::{FileError, MAX_FILE_BYTES, Parcel, check_name, replace_file};

/// Tells these files from anything else in the folder.
const EXTENSION: &str = ".plyg";

/// For each name, the digest of the contents that are meant.
pub type Digests = BTreeMap<String, String>;

/// A file that a shelf has.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Listed {
    pub name: String,
    /// Of a copy.
    pub digest: Option<String>,
    pub bytes: u64,
}

/// Named files. Clones share them, and any number of processes may share the folder. The default has no folder.
#[derive(Clone, Debug, Default)]
pub struct Shelf {
    files: Arc<Files>,
    digests: Arc<Digests>,
}

/// By their stems: `NAME`, or for a copy `NAME.DIGEST`.
#[derive(Debug, Default)]
struct Files {
    folder: Option<PathBuf>,
    held: Mutex<BTreeMap<String, Parcel>>,
    /// Files that were found damaged. They count as missing, so that a sound copy is fetched or made.
    refused: Mutex<BTreeSet<String>>,
}

impl Shelf {
    /// The folder is made when the first file is stored.
    pub fn new(folder: Option<PathBuf>) -> Shelf {
        Shelf { files: Arc::new(Files { folder, ..Files::default() }), digests: Arc::default() }
    }

    /// The same shelf, on which these names mean these contents. Any other name means its own file.
    pub fn with_digests(&self, digests: impl IntoIterator<Item = (String, String)>) -> Shelf {
        Shelf { files: self.files.clone(), digests: Arc::new(digests.into_iter().collect()) }
    }

    /// Where its files last, if anywhere.
    pub fn folder(&self) -> Option<&Path> {
        self.files.folder.as_deref()
    }

    /// The digest of the contents that a name means.
    pub fn digest(&self, name: &str) -> Option<String> {
        self.digests.get(name).cloned().or_else(|| self.own_digest(name))
    }

    fn own_digest(&self, name: &str) -> Option<String> {
        check_name(name).ok()?;
        if let Some(parcel) = self.files.held.lock().get(name) {
            return Some(checksum_in(parcel.as_bytes()));
        }
        let mut header = Vec::new();
        File::open(self.path(name)?).ok()?.take(HEADER_BYTES as u64).read_to_end(&mut header).ok()?;
        Some(checksum_in(&header))
    }

    fn stem(&self, name: &str) -> Result<String, FileError> {
        check_name(name)?;
        match self.digests.get(name) {
            Some(digest) if self.own_digest(name).as_ref() != Some(digest) => {
                check_name(digest).map(|()| format!("{name}.{digest}"))
            }
            _ => Ok(name.into()),
        }
    }

    fn path(&self, stem: &str) -> Option<PathBuf> {
        self.folder().map(|folder| folder.join(format!("{stem}{EXTENSION}")))
    }

    /// The size of the file, unless it is missing or has been found damaged.
    pub fn size(&self, name: &str) -> Option<u64> {
        let stem = self.stem(name).ok()?;
        if let Some(parcel) = self.files.held.lock().get(&stem) {
            return Some(parcel.as_bytes().len() as u64);
        }
        if self.files.refused.lock().contains(&stem) { None } else { size_on_disk(&self.path(&stem)?) }
    }

    /// Whether it has the file, and has not found it damaged.
    pub fn has(&self, name: &str) -> bool {
        self.size(name).is_some()
    }

    /// Every file and copy, sound or not, by name.
    pub fn list(&self) -> Vec<Listed> {
        let measure = |item: fs::DirEntry| {
            Some((item.file_name().to_str()?.strip_suffix(EXTENSION)?.to_owned(), size_on_disk(&item.path())?))
        };
        let items = self.folder().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
        let mut sizes: BTreeMap<_, _> = items.filter_map(measure).collect();
        let held = self.files.held.lock();
        sizes.extend(held.iter().map(|(stem, parcel)| (stem.clone(), parcel.as_bytes().len() as u64)));
        let describe = |(stem, bytes): (String, u64)| match stem.split_once('.') {
            Some((name, digest)) => Listed { name: name.into(), digest: Some(digest.into()), bytes },
            None => Listed { name: stem, digest: None, bytes },
        };
        sizes.into_iter().map(describe).filter(|listed| check_name(&listed.name).is_ok()).collect()
    }

    /// The same shelf, on which a listed file's name means that file.
    pub fn at(&self, Listed { name, digest, .. }: &Listed) -> Shelf {
        self.with_digests(digest.clone().map(|digest| (name.clone(), digest)))
    }

    /// Reads and checks a file.
    pub fn read(&self, name: &str) -> Result<Parcel, FileError> {
        let stem = self.stem(name)?;
        if let Some(parcel) = self.files.held.lock().get(&stem) {
            return Ok(parcel.clone());
        }
        let path = self.path(&stem).ok_or_else(|| FileError::Missing(name.into()))?;
        let file = path.display().to_string();
        let mut bytes = Vec::new();
        match File::open(&path).and_then(|opened| opened.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Err(FileError::Missing(file)),
            Err(error) => return Err(FileError::Disk { action: "read", file, cause: error.to_string() }),
            Ok(_) => {}
        }
        let opened = Parcel::open_at(name, bytes, file);
        match opened {
            Err(FileError::Damaged { .. } | FileError::TooLarge(_)) => self.files.refused.lock().insert(stem),
            _ => self.files.refused.lock().remove(&stem),
        };
        opened
    }

    /// Has a file as its own, in memory only. A job that names it can then be run at any target.
    pub fn hold(&self, parcel: Parcel) {
        self.files.held.lock().insert(parcel.name().into(), parcel);
    }

    /// Writes the file to the folder, whole or not at all. A shelf without a folder has it in memory.
    pub fn store(&self, parcel: &Parcel) -> Result<(), FileError> {
        let stem = self.stem(parcel.name())?;
        match self.path(&stem) {
            Some(path) => self.in_folder(|_| replace_file(&path, |file| file.write_all(parcel.as_bytes())))?,
            None => drop(self.files.held.lock().insert(stem.clone(), parcel.clone())),
        }
        self.files.refused.lock().remove(&stem);
        Ok(())
    }

    /// Stores the file, or has it in memory if the folder cannot be written.
    pub fn keep(&self, parcel: Parcel) -> Result<(), FileError> {
        if self.store(&parcel).is_err() {
            let stem = self.stem(parcel.name())?;
            self.files.held.lock().insert(stem, parcel);
        }
        Ok(())
    }

    /// The names of the files that are in memory only.
    pub fn unsaved(&self) -> Vec<String> {
        self.files.held.lock().keys().cloned().collect()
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

fn size_on_disk(path: &Path) -> Option<u64> {
    path.metadata().ok().filter(fs::Metadata::is_file).map(|metadata| metadata.len())
}
