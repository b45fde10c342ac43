//! Every finished run, appended to a file as it is made, so that a sweep can be resumed.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use plygrid_game::Key;
use plygrid_run::RunError;
use plygrid_run::journal::Journal;
use serde::{Deserialize, Serialize};

use super::{Measurement, Study, Sweep, Trial};

const FORMAT: u32 = 1;

/// One line of `runs.jsonl`.
#[derive(Serialize, Deserialize)]
struct Line {
    format: u32,
    /// Stands for everything besides the trial that the measurement depends on.
    conditions: String,
    mode: String,
    trial: Trial,
    measurement: Measurement,
}

pub(super) struct Notebook {
    journal: Journal,
    conditions: String,
    mode: &'static str,
    measurements: BTreeMap<Trial, Measurement>,
}

impl Notebook {
    /// Runs made under other conditions, or by another build, stay in the file but are not used.
    pub(super) fn open(folder: &Path, study: &Study, resume: bool) -> Result<Notebook, RunError> {
        let path = folder.join("runs.jsonl");
        let failed = |error: std::io::Error| RunError::Failed(format!("cannot use {}: {error}", path.display()));
        fs::create_dir_all(folder).map_err(failed)?;
        let journal = Journal::open(&path, &format!("another sweep is writing to {}", folder.display()))?;

        let Study { sweep, layout, calibration, most_baseline_bytes, .. } = study;
        let Sweep { mode, template, jitter, latency_on, table_bytes, baseline_table_bytes, .. } = sweep;
        let build = Key::of_bytes(&fs::read(&sweep.program).unwrap_or_default());
        let machines = (mode, layout, calibration);
        let tables = (table_bytes, baseline_table_bytes, most_baseline_bytes);
        let described = format!("{:?}", (build, machines, tables, template, jitter, latency_on));
        let conditions = format!("{:016x}", Key::of_bytes(described.as_bytes()).low);
        let measurements = read_lines(&journal).filter(|line| resume && line.conditions == conditions);
        let measurements = measurements.map(|line| (line.trial, line.measurement)).collect();
        Ok(Notebook { journal, conditions, mode: mode.name(), measurements })
    }

    pub(super) fn get(&self, trial: &Trial) -> Option<&Measurement> {
        self.measurements.get(trial)
    }

    pub(super) fn measurements(&self) -> BTreeMap<Trial, Measurement> {
        self.measurements.clone()
    }

    pub(super) fn record(&mut self, trial: Trial, measurement: Measurement) -> Result<(), RunError> {
        let line =
            Line { format: FORMAT, conditions: self.conditions.clone(), mode: self.mode.into(), trial, measurement };
        self.journal.add(&line)?;
        self.measurements.insert(line.trial, line.measurement);
        Ok(())
    }
}

fn read_lines(journal: &Journal) -> impl Iterator<Item = Line> {
    journal.lines::<Line>().map(|(_, line)| line).filter(|line| line.format == FORMAT)
}

#[cfg(test)]
mod tests {
    #[test]
    fn format_1_still_reads() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, include_str!("../../tests/golden/runs-1.jsonl")).unwrap();
        let lines: Vec<_> = super::read_lines(&super::Journal::open(file.path(), "in use").unwrap()).collect();
        assert_eq!(lines.iter().map(|line| line.trial.setting.workers).collect::<Vec<_>>(), [0, 2]);
        assert!(
            lines
                .iter()
                .all(|line| line.measurement.nodes > 1000 && line.measurement.score == lines[0].measurement.score)
        );
    }
}
