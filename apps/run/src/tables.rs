//! The endgame tables where a session's jobs run.

use std::collections::BTreeSet;

use plygrid_jobs::UseTables;
use plygrid_proto::{FileInfo, FileListRequest, JobSpec};
use plygrid_tables::{FILE_PREFIX, Slice, stages};

use crate::{Observer, RunError, Session, report_of};

impl Session {
    /// The tables that are there. If they are inspected, each has its counts or its fault.
    pub fn tables(&self, inspect: bool) -> Result<Vec<FileInfo>, RunError> {
        let request = FileListRequest { prefix: FILE_PREFIX.into(), inspect };
        let Some(client) = self.remote_client() else { return Ok(request.answer(&self.files().shelf()).files) };
        Ok(self.ask(|| client.files(request.clone()))?.files)
    }

    /// Those of the tables that are not there, or have been found damaged.
    pub fn missing_tables(&self, wanted: impl IntoIterator<Item = Slice>) -> Result<Vec<Slice>, RunError> {
        let present = BTreeSet::from_iter(self.tables(false)?.into_iter().map(|file| file.name));
        Ok(BTreeSet::from_iter(wanted).into_iter().filter(|table| !present.contains(&table.file())).collect())
    }

    /// Builds tables in an order that works. `announce` hears of each stage, and of how many tables came before it.
    pub fn build_tables(
        &self,
        tables: &[Slice],
        observer: &dyn Observer,
        announce: impl Fn(usize, &[Slice]),
    ) -> Result<(), RunError> {
        let mut done = 0;
        for stage in stages(tables) {
            announce(done, &stage);
            let jobs = self.solve_all(stage.iter().copied().map(JobSpec::building).collect(), observer)?;
            jobs.iter().try_for_each(|job| report_of(job).map(drop))?;
            self.interrupt().check()?;
            done += stage.len();
        }
        Ok(())
    }

    /// Builds the missing tables of up to so many pieces that play can reach from any of the roots.
    pub fn build_tables_for(
        &self,
        roots: &BTreeSet<Slice>,
        pieces: u32,
        observer: &dyn Observer,
    ) -> Result<(), RunError> {
        let missing = self.missing_tables(roots.iter().flat_map(|root| root.reachable(pieces)))?;
        if !missing.is_empty() {
            observer.note(&format!("building the endgame tables that are missing: {}", missing.len()));
        }
        self.build_tables(&missing, observer, |_, _| {})
    }
}
