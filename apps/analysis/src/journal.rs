//! The results so far, a line of JSON each, so that an analysis can resume.

use std::path::Path;

use plygrid_play::Appraisal;
use plygrid_run::RunError;
use plygrid_run::journal::Journal;
use plygrid_svg::printable;
use serde::{Deserialize, Serialize};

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

/// Opens or begins the journal of these games and settings.
pub(super) fn open(path: &Path, games: &str, settings: &str, restart: bool) -> Result<Journal, RunError> {
    let journal = Journal::open(path, &format!("another analysis is using {}", path.display()))?;
    if restart {
        journal.clear()?;
    }
    let cause = match journal.header(&Header { format: FORMAT, games: games.into(), settings: settings.into() })? {
        Some(header) if header.format != FORMAT => {
            format!("is in format {}, and this release knows {FORMAT}", header.format)
        }
        Some(header) if header.games != games => "is of other games: the file or --variant has changed".into(),
        Some(header) if header.settings != settings => {
            format!("was made with other settings ({}) than these ({settings})", printable(&header.settings))
        }
        Some(_) => return Ok(journal),
        None => "is damaged".into(),
    };
    Err(RunError::BadInput(format!("the journal {} {cause}; give --restart to discard it", path.display())))
}
