//! The epochs of the store that held a contradiction. Each is an empty file, `refuted-EPOCH-ID`, with the id of the
//! newest job at the time. The jobs' records stay as they were, and lose their results as they are read.

use std::fs;
use std::path::Path;

use plygrid_files::replace_file;
use plygrid_proto::{Job, JobSpec};
use plygrid_store::StoreError;

use super::Ledger;
use crate::JobId;

const PREFIX: &str = "refuted-";
const WARNING: &str = "the result is withdrawn, because the store that the job used was later found to hold a \
                       contradiction; run the job again";

pub(super) struct Refutation {
    epoch: u64,
    last_id: JobId,
}

pub(super) fn read(data: &Path) -> Result<Vec<Refutation>, StoreError> {
    let parse = |item: fs::DirEntry| {
        let name = item.file_name();
        let (epoch, last_id) = name.to_str()?.strip_prefix(PREFIX)?.split_once('-')?;
        Some(Refutation { epoch: epoch.parse().ok()?, last_id: last_id.parse().ok()? })
    };
    Ok(fs::read_dir(data).map_err(StoreError::at(data))?.flatten().filter_map(parse).collect())
}

/// A full audit proves again all that the store says, and these other jobs do not ask it.
fn trusts_the_store(spec: &JobSpec) -> bool {
    let is_search = spec.calculation.is_none() && spec.analysis.is_none() && spec.games.is_none();
    is_search && spec.engine.is_empty() && spec.audit < 1.0
}

impl Ledger {
    /// Withdraws the results of the jobs that have ended in an epoch. After an error that lasts until a restart.
    pub(crate) fn refute(&mut self, epoch: u64) -> Result<(), StoreError> {
        self.refutations.push(Refutation { epoch, last_id: self.last_id });
        let Some(data) = &self.data else { return Ok(()) };
        let path = data.join(format!("{PREFIX}{epoch}-{}", self.last_id));
        replace_file(&path, |_| Ok(())).map_err(StoreError::at(&path))
    }

    /// A recorded job as it stands now.
    pub(super) fn review(&self, id: JobId, mut job: Job) -> Job {
        let applies =
            |refuted: &Refutation| id <= refuted.last_id && job.store_epoch.is_none_or(|own| own == refuted.epoch);
        if job.evaluation.is_some()
            && job.spec.as_ref().is_some_and(trusts_the_store)
            && self.refutations.iter().any(applies)
        {
            job.withdrawn = job.evaluation.take();
            job.warn(WARNING);
        }
        job
    }
}
