//! Every finished run, appended to a file as it is made, so that a sweep can be resumed.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use plygrid_game::Key;
use plygrid_run::RunError;
use plygrid_run::journal::Journal;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::hosts::Hosts;
use super::{Measurement, Sweep, Trial};

/// Format 1 gave schedulers by number, and 2 lacks the workers used and their round trip.
const FORMAT: u32 = 3;

/// One line of `runs.jsonl`.
#[derive(Serialize, Deserialize)]
struct Line {
    format: u32,
    /// Stands for everything besides the trial that the measurement depends on.
    conditions: String,
    mode: String,
    trial: Value,
    measurement: Measurement,
}

pub(super) struct Notebook {
    journal: Journal,
    conditions: String,
    mode: &'static str,
    measurements: HashMap<Value, Measurement>,
}

impl Notebook {
    /// Runs made under other conditions, on other machines or by another build stay in the file but are not used.
    pub(super) fn open(folder: &Path, sweep: &Sweep, hosts: &Hosts, resume: bool) -> Result<Notebook, RunError> {
        let path = folder.join("runs.jsonl");
        let failed = |error: io::Error| RunError::Failed(format!("cannot use {}: {error}", path.display()));
        fs::create_dir_all(folder).map_err(failed)?;
        let journal = Journal::open(&path, &format!("another sweep is writing to {}", folder.display()))?;

        let Sweep { mode, template, jitter, latency_on, .. } = sweep;
        let build = digest_of(&sweep.program).unwrap_or_default();
        let machines = (mode, hosts.conditions(mode), &sweep.layout, &sweep.profile);
        let tables = (sweep.table_bytes, sweep.baseline_table_bytes, sweep.most_baseline_bytes);
        let described = format!("{:?}", (build, machines, tables, template, jitter, latency_on));
        let conditions = format!("{:016x}", Key::of_bytes(described.as_bytes()).low);
        let measurements = read_lines(&journal).filter(|line| resume && line.conditions == conditions);
        let measurements = measurements.map(|line| (line.trial, line.measurement)).collect();
        Ok(Notebook { journal, conditions, mode: mode.name(), measurements })
    }

    pub(super) fn get(&self, trial: &Trial) -> Option<&Measurement> {
        self.measurements.get(&json!(trial))
    }

    pub(super) fn record(&mut self, trial: Trial, measurement: Measurement) -> Result<(), RunError> {
        let line = Line {
            format: FORMAT,
            conditions: self.conditions.clone(),
            mode: self.mode.into(),
            trial: json!(trial),
            measurement,
        };
        self.journal.add(&line)?;
        self.measurements.insert(line.trial, line.measurement);
        Ok(())
    }
}

fn read_lines(journal: &Journal) -> impl Iterator<Item = Line> {
    journal.lines::<Line>().map(|(_, line)| line).filter(|line| line.format <= FORMAT)
}

/// It is read in blocks, since a program can be larger than a coordinator's memory.
fn digest_of(program: &Path) -> io::Result<Key> {
    let mut reader = BufReader::with_capacity(1 << 20, File::open(program)?);
    let mut digest = Key::default();
    while let block @ [_, ..] = reader.fill_buf()? {
        digest = digest.with(Key::of_bytes(block).low);
        let length = block.len();
        reader.consume(length);
    }
    Ok(digest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_still_reads() {
        for format in 1..=FORMAT {
            let file = tempfile::NamedTempFile::new().unwrap();
            fs::copy(format!("{}/tests/golden/runs-{format}.jsonl", env!("CARGO_MANIFEST_DIR")), &file).unwrap();
            let mut lines = Vec::from_iter(read_lines(&Journal::open(file.path(), "in use").unwrap()));
            lines.sort_by_key(|line| line.trial["workers"].as_u64());
            assert_eq!(Vec::from_iter(lines.iter().map(|line| &line.trial["workers"])), [0, 2]);
            assert!(lines[1].measurement.nodes > 1000 && lines[1].measurement.score == lines[0].measurement.score);
        }
    }
}
