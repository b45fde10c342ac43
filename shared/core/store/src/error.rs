//! What can go wrong with stored data.

use std::path::{Path, PathBuf};

/// A failure of the store. Each names the place.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// Two processes were given one folder.
    #[error("the data folder {} is locked by another process; give each process its own --data", .0.display())]
    Locked(PathBuf),
    /// The system refused a read or write.
    #[error("cannot use {}: {cause}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: String,
    },
    /// The table could not be allocated.
    #[error("cannot allocate a table of {0} bytes: {1}")]
    Memory(u64, String),
    /// Bytes are not what was written.
    #[error("damaged data: {0}")]
    Damaged(String),
    /// A later release wrote the data.
    #[error("the data is in format {found}, and this release reads up to {known}; use a newer plygrid")]
    TooNew {
        /// The version on disk.
        found: u32,
        /// The newest that this release reads.
        known: u32,
    },
}

impl StoreError {
    /// Turns a system or sled error at `path` into a store error.
    pub fn at<E: ToString>(path: &Path) -> impl Fn(E) -> StoreError {
        move |cause| StoreError::Io { path: path.to_owned(), cause: cause.to_string() }
    }
}
