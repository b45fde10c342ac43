//! Replacing a file in one step.
//!
//! The new contents go to a temporary file, which its writer keeps locked. One that nobody has locked was left by a
//! process that was killed, and the next writer in that folder deletes it.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;

const TEMPORARY_PREFIX: &str = ".plygrid-partial-";

/// Puts what `write` writes in place of the file at `path`. A failure or a crash leaves the old file whole.
pub fn replace_file<T>(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    delete_abandoned(folder);
    let mut fresh = BufWriter::new(tempfile::Builder::new().prefix(TEMPORARY_PREFIX).make_in(folder, create_locked)?);
    let outcome = write(&mut fresh)?;
    let fresh = fresh.into_inner()?;
    fresh.as_file().sync_all()?;
    fresh.persist(path)?;
    // Not every system can sync a folder.
    File::open(folder).and_then(|folder| folder.sync_all()).ok();
    Ok(outcome)
}

fn create_locked(path: &Path) -> io::Result<File> {
    let file = File::create_new(path)?;
    // Where files cannot be locked, none is deleted.
    file.lock().ok();
    // Another writer may have deleted it before it was locked. This error asks for another name.
    if path.exists() { Ok(file) } else { Err(ErrorKind::AlreadyExists.into()) }
}

fn delete_abandoned(folder: &Path) {
    for item in fs::read_dir(folder).into_iter().flatten().flatten() {
        if item.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX)
            && let Ok(file) = File::options().read(true).write(true).open(item.path())
            && file.try_lock().is_ok()
        {
            fs::remove_file(item.path()).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dead_writer_s_file_is_deleted_and_a_live_one_s_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        let names = || Vec::from_iter(fs::read_dir(&folder).unwrap().map(|item| item.unwrap().path()));
        // A killed writer leaves its file, and no lock.
        let left = replace_file(&path("outer"), |_| Ok(names().remove(0))).unwrap();
        fs::write(&left, "half").unwrap();
        replace_file(&path("outer"), |_| replace_file(&path("inner"), |_| Ok(()))).unwrap();
        assert!(!left.exists() && names().len() == 2, "{:?}", names());
    }
}
