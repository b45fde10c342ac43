//! The files of a command or a call: those that its jobs name, its user's texts, and those that it writes.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use plygrid_files::{Encoding, Shelf};
use plygrid_jobs::{Catalog, Simulator};
use plygrid_play::book::{Book, MAX_BOOK_BYTES};
use plygrid_proto::{Games, JobSpec};
use plygrid_search::Problem;

use crate::text::{MAX_FILE_BYTES, cannot_read, read_text};
use crate::{RunError, read_file};

const MAX_WEIGHTS_BYTES: u64 = 16 << 20;
/// Every edge between 128 vertices, both ways, with long names and some other columns.
const MAX_GRAPH_BYTES: u64 = 4 << 20;

/// Where jobs find their files, and how texts are read. The default keeps files in memory only.
#[derive(Clone, Default)]
pub struct Files {
    /// The games, with the shelf of endgame tables and weights.
    pub catalog: Catalog,
    /// That of the user's texts.
    pub encoding: Encoding,
}

impl Files {
    /// Unless a folder is named, tables are kept in `PLYGRID_TABLES`, or else in the user's cache folder.
    pub fn open(folder: Option<PathBuf>, encoding: Encoding, simulator: Simulator) -> Files {
        let usual = || variable("PLYGRID_TABLES").or_else(|| Some(cache_folder()?.join("plygrid").join("tables")));
        Files { catalog: Catalog::new(Shelf::new(folder.or_else(usual)), Some(simulator)), encoding }
    }

    /// The endgame tables and weights.
    pub fn shelf(&self) -> Shelf {
        self.catalog.shelf()
    }

    /// Checks a job that may name files, and builds its problem.
    pub fn load(&self, spec: &JobSpec) -> Result<Arc<dyn Problem>, RunError> {
        self.catalog.load(spec).map_err(RunError::from)
    }

    /// Reads a file of weights, and gives the name by which a job can use them at any target.
    pub fn read_weights(&self, path: &Path) -> Result<String, RunError> {
        let refusal = |cause| RunError::BadInput(format!("cannot use the weights in {}: {cause}", path.display()));
        plygrid_catalog::hold_weights(&self.shelf(), &read_file(path, MAX_WEIGHTS_BYTES)?).map_err(refusal)
    }

    /// An opening book.
    pub fn read_book(&self, path: &Path) -> Result<Book, RunError> {
        Book::from_bytes(&read_file(path, MAX_BOOK_BYTES)?).map_err(|cause| cannot_read(path, cause))
    }

    /// A file as text with `\n` line ends.
    pub fn read_text(&self, path: &Path) -> Result<String, RunError> {
        read_text(path, MAX_FILE_BYTES, self.encoding)
    }

    /// The job with the text of the rules file that its position names, if it names one, and with its graphs.
    pub fn with_rules(&self, spec: JobSpec) -> Result<JobSpec, RunError> {
        let rules =
            plygrid_catalog::rules_file(&spec.position).map(|file| self.read_text(file.as_ref())).transpose()?;
        Ok(JobSpec { rules: rules.unwrap_or_default(), position: self.with_graphs(&spec.position)?, ..spec })
    }

    /// The position with the graph of each file of edges that it names in place of the name.
    pub fn with_graphs(&self, position: &str) -> Result<String, RunError> {
        let read = |file: &str| read_text(file.as_ref(), MAX_GRAPH_BYTES, self.encoding);
        plygrid_catalog::with_graphs(position, read).map_err(|error| RunError::BadInput(error.to_string()))
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub(crate) fn cache_folder() -> Option<PathBuf> {
    let below_home = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
    let named = variable(if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_CACHE_HOME" });
    named.filter(|folder| folder.is_absolute()).or_else(|| Some(variable("HOME")?.join(below_home)))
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
