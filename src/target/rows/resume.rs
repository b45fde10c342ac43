//! A batch's journal: the results so far, which a later run takes instead of running their jobs.

use std::collections::BTreeSet;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use clap::Args;
use plygrid_game::Key;
use plygrid_jobs::Load;
use plygrid_proto::{JobSpec, job_spec::Calculation};
use plygrid_run::journal::Journal;
use prost::Message;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tempfile::SpooledTempFile;

use super::Row;
use crate::failure::Failure;
use crate::output::note;

/// The built-in weights of the only release whose journals do not name their evaluations.
const FIRST_WEIGHTS: [&str; 4] = [
    "97373ce38ee07ae1b65c88e8772df8ed",
    "fd246fbf0be276a5ca148e6bda1c88d2",
    "c72ee1a747d5bfd5cee6a21b1acaba24",
    "6aa03f465ad28050e8b147bed9f94bed",
];
const INDEX_IN_MEMORY_BYTES: usize = 1 << 20;

#[derive(Args)]
pub(crate) struct ResumeOption {
    /// Keep a batch's results in this journal as they come, and do not run again the jobs that it has
    #[arg(long, value_name = "FILE")]
    pub(crate) resume: Option<PathBuf>,
}

/// What a journal's results depend on.
#[derive(Serialize, Deserialize)]
struct Work {
    command: String,
    /// A digest of the jobs in their order, without the options that cannot change a result.
    jobs: String,
    /// The rules and evaluations that give their scores, with the versions of these. Format 1 lacks them.
    evaluations: Option<BTreeSet<String>>,
    #[serde(skip)]
    has_later_weights: bool,
}

impl Work {
    fn of(command: &str, specs: impl Iterator<Item = JobSpec>) -> Work {
        let mut work =
            Work { command: command.into(), jobs: String::new(), evaluations: None, has_later_weights: false };
        let evaluations = work.evaluations.insert(BTreeSet::new());
        for mut spec in specs {
            if let Some(problem) = spec.load().ok().filter(|problem| problem.has_depths()) {
                let identity = problem.identity();
                let has_built_in_weights = spec.weights.is_empty() && identity.contains("learned");
                work.has_later_weights |=
                    has_built_in_weights && !FIRST_WEIGHTS.iter().any(|&hash| identity.contains(hash));
                evaluations.insert(identity);
            }
            if let Some(Calculation::Value(request)) = &mut spec.calculation {
                request.memory_bytes = 0;
            }
            let encoded = JobSpec { priority: 0, salt: 0, max_workers: 0, ..spec }.encode_to_vec();
            let key = Key::of_bytes(&[work.jobs.as_bytes(), &encoded].concat());
            work.jobs = format!("{:016x}{:016x}", key.high, key.low);
        }
        work
    }

    fn evaluates_as(&self, stored: &Work) -> bool {
        if stored.evaluations.is_some() { stored.evaluations == self.evaluations } else { !self.has_later_weights }
    }
}

#[derive(Deserialize)]
struct Entry {
    place: usize,
    result: serde_json::Map<String, Value>,
    text: String,
}

pub(super) struct Finished {
    journal: Journal,
    /// Each place's offset in the journal, or 0. The entries are in no order, and too many for memory.
    index: Mutex<SpooledTempFile>,
}

fn slot(place: usize) -> SeekFrom {
    SeekFrom::Start((place * size_of::<u64>()) as u64)
}

impl Finished {
    /// Opens or begins the journal of these `count` jobs.
    pub(super) fn open(
        path: &Path,
        command: &str,
        count: usize,
        specs: impl Iterator<Item = JobSpec>,
    ) -> Result<Finished, Failure> {
        let work = Work::of(command, specs);
        let mut journal = Journal::open(path, &format!("another batch is using {}", path.display()))?;
        journal.begin(&work, false)?;
        let refuse = |cause: &str| Err(Failure::BadInput(format!("cannot resume from {}: it {cause}", path.display())));
        match journal.work::<Work>() {
            Ok(stored) if stored.command != work.command || stored.jobs != work.jobs => {
                return refuse("is of other positions or options; use those, or name another journal");
            }
            Ok(stored) if !work.evaluates_as(&stored) => {
                return refuse("was scored by another version of the evaluation; name another journal");
            }
            Ok(_) => {}
            Err(error) => return refuse(&error.to_string()),
        }
        let (mut index, mut found) = (SpooledTempFile::new(INDEX_IN_MEMORY_BYTES), 0);
        for (offset, entry) in journal.lines::<Entry>().filter(|(_, entry)| entry.place < count) {
            let indexed = index.seek(slot(entry.place)).and_then(|_| index.write_all(&offset.to_le_bytes()));
            indexed.map_err(|error| Failure::Failed(format!("cannot index {}: {error}", path.display())))?;
            found += 1;
        }
        if found > 0 {
            note(&format!("resuming after {found} of {count} jobs"));
        }
        Ok(Finished { journal, index: index.into() })
    }

    /// A job's result and text, if it was done.
    pub(super) fn get(&self, place: usize) -> Option<(Value, String)> {
        let (mut index, mut offset) = (self.index.lock().ok()?, [0; size_of::<u64>()]);
        index.seek(slot(place)).and_then(|_| index.read_exact(&mut offset)).ok()?;
        let entry: Entry = self.journal.line_at(u64::from_le_bytes(offset))?;
        Some((entry.result.into(), entry.text))
    }

    pub(super) fn add(&self, row: &Row) -> Result<(), Failure> {
        self.journal.add(&serde_json::json!({ "place": row.place, "result": row.result, "text": row.text }))
    }
}
