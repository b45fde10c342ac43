//! The files that a run writes, and the weights that it is given.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::{RunError, read_file};

const MAX_WEIGHTS_BYTES: u64 = 16 << 20;

/// Where endgame tables are kept, unless another folder is named.
pub fn usual_tables_folder() -> Option<PathBuf> {
    variable("PLYGRID_TABLES").or_else(|| Some(cache_folder()?.join("plygrid").join("tables")))
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn cache_folder() -> Option<PathBuf> {
    let below_home = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
    let named = variable(if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_CACHE_HOME" });
    named.filter(|folder| folder.is_absolute()).or_else(|| Some(variable("HOME")?.join(below_home)))
}

/// Reads a file of weights, and gives the name by which a job can use them at any target.
pub fn read_weights(path: &Path) -> Result<String, RunError> {
    let refusal = |cause| RunError::BadInput(format!("cannot use the weights in {}: {cause}", path.display()));
    plygrid_catalog::hold_weights(&read_file(path, MAX_WEIGHTS_BYTES)?).map_err(refusal)
}

/// Replaces a file whole or not at all. A device, a pipe or a link is written to directly.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), RunError> {
    write_file_with(path, |file| file.write_all(bytes))
}

/// The same, for contents that are written piece by piece.
pub fn write_file_with<T>(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> std::io::Result<T>,
) -> Result<T, RunError> {
    let written = if path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
        let file = std::fs::File::create(path).map(BufWriter::new);
        file.and_then(|mut file| write(&mut file).and_then(|outcome| file.flush().map(|()| outcome)))
    } else {
        plygrid_files::replace_file(path, write)
    };
    written.map_err(|error| RunError::Failed(format!("cannot write {}: {error}", path.display())))
}
