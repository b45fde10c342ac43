//! The results so far, a line of JSON each, so that an analysis can resume.

use std::fs::{File, TryLockError};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use plygrid_proto::Appraisal;
use serde::{Deserialize, Serialize};

use crate::LabError;
use crate::text::printable;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    #[serde(default)]
    games: String,
    #[serde(default)]
    settings: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    /// From 1.
    pub(super) game: usize,
    /// The place of the first position in its game, from 0.
    pub(super) first: usize,
    pub(super) positions: Vec<Appraisal>,
}

pub(super) struct Journal {
    path: PathBuf,
    file: File,
    fault: Option<String>,
}

impl Journal {
    /// Opens or begins the journal of these games and settings. A damaged line is passed over, and so searched again.
    pub(super) fn open(
        path: &Path,
        games: &str,
        settings: &str,
        restart: bool,
    ) -> Result<(Journal, Vec<Entry>), LabError> {
        let failed = |error| LabError::Failed(format!("cannot write {}: {error}", path.display()));
        let mut file = File::options().read(true).append(true).create(true).open(path).map_err(failed)?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(LabError::Failed(format!("another analysis is using {}", path.display())));
        }
        let mut bytes = Vec::new();
        if restart { file.set_len(0) } else { file.read_to_end(&mut bytes).map(drop) }.map_err(failed)?;
        let mut lines = bytes.split(|&byte| byte == b'\n');
        let mut journal = Journal { path: path.into(), file, fault: None };
        let cause = match lines.next().map(serde_json::from_slice::<Header>) {
            _ if bytes.is_empty() => {
                journal.add(&Header { format: FORMAT, games: games.into(), settings: settings.into() });
                return Ok((journal, Vec::new()));
            }
            Some(Ok(header)) if header.format != FORMAT => {
                format!("is in format {}, and this release knows {FORMAT}", header.format)
            }
            Some(Ok(header)) if header.games != games => "is of other games: the file or --variant has changed".into(),
            Some(Ok(header)) if header.settings != settings => {
                format!("was made with other settings ({}) than these ({settings})", printable(&header.settings))
            }
            Some(Ok(_)) => {
                // A line that a crash cut short must not spoil the next.
                journal.file.write_all(if bytes.ends_with(b"\n") { b"" } else { b"\n" }).map_err(failed)?;
                return Ok((journal, lines.filter_map(|line| serde_json::from_slice(line).ok()).collect()));
            }
            _ => "is damaged".into(),
        };
        Err(LabError::BadInput(format!("the journal {} {cause}; give --restart to discard it", path.display())))
    }

    /// A failure is only noted, since the results are still in memory.
    pub(super) fn add(&mut self, line: &impl Serialize) {
        let written = serde_json::to_string(line)
            .map_err(Into::into)
            .and_then(|line| self.file.write_all((line + "\n").as_bytes()));
        if let Err(error) = written {
            self.fault.get_or_insert(format!("cannot write {}: {error}", self.path.display()));
        }
    }

    pub(super) fn fault(&self) -> Option<&str> {
        self.fault.as_deref()
    }

    pub(super) fn remove(&self) {
        let _ = std::fs::remove_file(&self.path);
    }
}
