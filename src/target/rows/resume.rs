//! A batch's journal: the results so far, which a later run takes instead of running their jobs.

use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use clap::Args;
use plygrid_game::Key;
use plygrid_proto::{JobSpec, job_spec::Calculation};
use plygrid_run::journal::Journal;
use prost::Message;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tempfile::SpooledTempFile;

use super::Row;
use crate::failure::Failure;
use crate::output::note;

const FORMAT: u32 = 1;
const INDEX_IN_MEMORY_BYTES: usize = 1 << 20;

#[derive(Args)]
pub(crate) struct ResumeOption {
    /// Keep a batch's results in this journal as they come, and do not run again the jobs that it has
    #[arg(long, value_name = "FILE")]
    pub(crate) resume: Option<PathBuf>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Header {
    format: u32,
    #[serde(default)]
    command: String,
    #[serde(default)]
    jobs: String,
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

/// Stands for the jobs in their order, without the options that cannot change a result.
fn digest(specs: impl Iterator<Item = JobSpec>) -> String {
    specs.fold(String::new(), |before, mut spec| {
        (spec.priority, spec.salt, spec.max_workers) = (0, 0, 0);
        if let Some(Calculation::Value(request)) = &mut spec.calculation {
            request.memory_bytes = 0;
        }
        let key = Key::of_bytes(&[before.into_bytes(), spec.encode_to_vec()].concat());
        format!("{:016x}{:016x}", key.high, key.low)
    })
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
        let journal = Journal::open(path, &format!("another batch is using {}", path.display()))?;
        let own = Header { format: FORMAT, command: command.into(), jobs: digest(specs) };
        let refuse = |cause: &str| Err(Failure::BadInput(format!("cannot resume from {}: {cause}", path.display())));
        match journal.header(&own)? {
            Some(header) if header == own => {}
            Some(Header { format, .. }) if format != FORMAT => {
                return refuse(&format!("it is in format {format}, and this release knows {FORMAT}"));
            }
            Some(_) => return refuse("it is of other positions or options; use those, or name another journal"),
            None => return refuse("it is not a batch's journal"),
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
