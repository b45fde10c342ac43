//! Replacing a file in one step.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// Puts what `write` writes in place of the file at `path`. A failure or a crash leaves the old file whole.
pub fn replace_file<T>(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // A temporary file is private by default, and this one is to be like any other.
    let create = |path: &Path| File::create_new(path);
    let mut fresh = BufWriter::new(tempfile::Builder::new().make_in(folder, create)?);
    let outcome = write(&mut fresh)?;
    let fresh = fresh.into_inner()?;
    fresh.as_file().sync_all()?;
    fresh.persist(path)?;
    // Not every system can sync a folder.
    File::open(folder).and_then(|folder| folder.sync_all()).ok();
    Ok(outcome)
}
