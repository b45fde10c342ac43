//! A batch's journal: the results so far, which a later run takes instead of running their jobs.

use std::collections::BTreeSet;
use std::path::Path;

use plygrid_catalog::FIRST_WEIGHTS;
use plygrid_game::Key;
use plygrid_proto::{JobSpec, job_spec::Calculation};
use prost::Message;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::journal::{IndexedJournal, Journal};
use crate::{Files, Observer, RunError};

/// What a journal's results depend on.
#[derive(Serialize, Deserialize)]
struct Work {
    command: String,
    /// A digest of the jobs in their order, without the options that cannot change a result.
    jobs: String,
    /// The rules and evaluations that give their scores, with the versions of these. Format 1 lacks them.
    evaluations: Option<BTreeSet<String>>,
}

impl Work {
    fn of(command: &str, specs: impl Iterator<Item = JobSpec>, files: &Files) -> Work {
        let mut work = Work { command: command.into(), jobs: String::new(), evaluations: None };
        let evaluations = work.evaluations.insert(BTreeSet::new());
        for mut spec in specs {
            if let Some(problem) = files.load(&spec).ok().filter(|problem| problem.has_depths()) {
                evaluations.insert(problem.identity());
            }
            if spec.weights == FIRST_WEIGHTS {
                // They were the built-in ones when the digest was made.
                spec.weights.clear();
            }
            if let Some(Calculation::Value(request)) = &mut spec.calculation {
                request.memory_bytes = 0;
            }
            let encoded = JobSpec { priority: 0, salt: 0, max_workers: 0, tables: None, ..spec }.encode_to_vec();
            let key = Key::of_bytes(&[work.jobs.as_bytes(), &encoded].concat());
            work.jobs = format!("{:016x}{:016x}", key.high, key.low);
        }
        work
    }

    fn evaluates_as(&self, stored: &Work) -> bool {
        stored.evaluations.is_none() || stored.evaluations == self.evaluations
    }
}

/// A line of the journal.
#[derive(Deserialize)]
pub struct Entry {
    place: usize,
    /// As it was given to [`put`].
    pub result: serde_json::Map<String, Value>,
    pub(super) text: String,
}

/// Opens or begins the journal of these `count` jobs, to which its [`Vintage`](crate::journal::Vintage) has been applied.
pub fn open(
    path: &Path,
    command: &str,
    count: usize,
    specs: impl Iterator<Item = JobSpec>,
    files: &Files,
) -> Result<IndexedJournal, RunError> {
    let work = Work::of(command, specs, files);
    let mut journal = Journal::open(path, &format!("another batch is using {}", path.display()))?;
    journal.begin(&work, false)?;
    let cause = match journal.work::<Work>() {
        Ok(stored) if stored.command != work.command || stored.jobs != work.jobs => {
            "is of other positions or options; use those, or name another journal".into()
        }
        Ok(stored) if !work.evaluates_as(&stored) => {
            "was scored by another version of the evaluation; name another journal".into()
        }
        Ok(_) => {
            return IndexedJournal::of(
                journal,
                |Entry { place, .. }| if place < count { place..place + 1 } else { 0..0 },
            );
        }
        Err(error) => error.to_string(),
    };
    Err(RunError::BadInput(format!("cannot resume from {}: it {cause}", path.display())))
}

/// Keeps the result of the job at `place`, as a JSON object and in words.
pub fn put(journal: &IndexedJournal, place: usize, result: &Value, text: &str) -> Result<(), RunError> {
    journal.put(place..place + 1, &json!({ "place": place, "result": result, "text": text }))
}

/// Says how many of the `count` jobs are left to run.
pub fn announce(journal: Option<&IndexedJournal>, count: usize, observer: &dyn Observer) {
    let earlier = journal.map_or(0, IndexedJournal::filled);
    if earlier > 0 {
        observer.note(&format!("resuming after {earlier} of {count} jobs"));
    }
    observer.expect(count - earlier);
}
