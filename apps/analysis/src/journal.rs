//! The results so far, a line of JSON each, so that an analysis can resume.

use std::path::Path;

use plygrid_play::Appraisal;
use plygrid_run::RunError;
use plygrid_run::journal::Journal;
use plygrid_svg::printable;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Work {
    games: String,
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
    let mut journal = Journal::open(path, &format!("another analysis is using {}", path.display()))?;
    journal.begin(&Work { games: games.into(), settings: settings.into() }, restart)?;
    let cause = match journal.work::<Work>() {
        Ok(work) if work.games != games => "is of other games: the file or --variant has changed".into(),
        Ok(work) if work.settings != settings => {
            format!("was made with other settings ({}) than these ({settings})", printable(&work.settings))
        }
        Ok(_) => return Ok(journal),
        Err(error) => error.to_string(),
    };
    Err(RunError::BadInput(format!("the journal {} {cause}; give --restart to discard it", path.display())))
}
