//! Loading a job on a real coordinator, where it is also settled which files it reads.

use plygrid_game::Key;
use plygrid_proto::{Games, JobSpec};
use plygrid_search::SetupError;

use crate::error::guarded;
use crate::loading::{Loaded, Stopwatch};
use crate::{JobError, Repertoire, Submission};

/// It can take seconds. The error is for the user.
pub(super) fn load(repertoire: &Repertoire, submission: Submission) -> Result<Loaded, JobError> {
    guarded(|| {
        let mut step = repertoire.step(&submission);
        let missing = choose_files(&*repertoire.games, &mut step.search)?;
        // A job that is wrongly stated may seem to need anything.
        let loaded = repertoire.load_step(&submission, step, Stopwatch::REAL)?;
        match missing.first() {
            Some(name) if loaded.step.builds.is_empty() => Err(lacking(name).into()),
            _ => Ok(loaded),
        }
    })
}

fn lacking(name: &str) -> SetupError {
    SetupError::new(
        "file_digests",
        format!("the job needs the file {:.100}, which is missing", name.escape_debug().to_string()),
    )
}

/// Gives the job the digest of every file that it reads, so that no worker uses other contents. Returns the missing.
fn choose_files(games: &dyn Games, spec: &mut JobSpec) -> Result<Vec<String>, SetupError> {
    let mut sent = std::mem::take(&mut spec.file_digests);
    // What a job builds will serve every client, so it must not rest on one client's files.
    if !games.products(spec).is_empty() {
        sent.clear();
    }
    // Nor may entries that rest on them reach a job that has other files.
    for digest in sent.values() {
        spec.salt = Key::of_bytes(digest.as_bytes()).with(spec.salt).low;
    }
    let shelf = games.shelf().with_digests(sent.clone());
    // No build can take the place of a client's copy.
    if let Some(name) = sent.keys().find(|name| !shelf.has(name)) {
        return Err(lacking(name));
    }
    let mut missing = Vec::new();
    for name in games.files(spec) {
        match shelf.digest(&name) {
            Some(digest) if shelf.has(&name) => drop(spec.file_digests.insert(name, digest)),
            _ => missing.push(name),
        }
    }
    Ok(missing)
}
