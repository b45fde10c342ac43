//! Every job and its result, kept twice: in a database, for lookups, and in a flat checksummed log. Either can rebuild
//! the other, so damage to one loses no job. Jobs are written in groups, which share their waits for the disk.

mod checkpoints;
mod database;
mod log;
mod record;
mod recovery;
mod refutations;
mod spool;
mod thread;

use std::path::{Path, PathBuf};

use plygrid_proto::Job;
use plygrid_store::StoreError;
use prost::Message;

use crate::JobId;
use database::Database;
use log::Log;
pub(crate) use record::without_rules;
pub use recovery::{LedgerCheck, check_ledger};
use refutations::Refutation;
pub(crate) use thread::LedgerThread;

/// A group is written as soon as its jobs take this much.
const GROUP_BYTES: usize = 1 << 20;

/// Hears whether a job has reached the disk.
type Recorded = Box<dyn FnOnce(&Ledger, Job, Result<(), &StoreError>) + Send>;

pub(crate) struct Ledger {
    database: Database,
    /// An embedded cluster that keeps nothing has neither.
    log: Option<Log>,
    data: Option<PathBuf>,
    /// As [`ServerOptions::rescue`](crate::ServerOptions::rescue).
    pub(crate) rescue: Option<PathBuf>,
    last_id: JobId,
    refutations: Vec<Refutation>,
    /// The jobs that wait for [`Ledger::commit`].
    group: Vec<(Job, Recorded)>,
    group_bytes: usize,
}

impl Ledger {
    /// Opens both copies, and repairs each from the other. Also returns the unfinished jobs, oldest first and without their rules.
    pub(crate) fn open(data: Option<&Path>) -> Result<(Ledger, Vec<(JobId, Job)>), StoreError> {
        let mut database = data.map_or_else(|| Ok(Database::scratch()), recovery::recover)?;
        let (last_id, unfinished) = match data {
            Some(_) => database.read(|tables| Ok((tables.last_id()?, tables.unfinished()?)))?,
            None => Default::default(),
        };
        let log = data.map(Log::open).transpose()?;
        let refutations = data.map(refutations::read).transpose()?.unwrap_or_default();
        let data = data.map(Path::to_owned);
        Ok((
            Ledger { database, log, data, rescue: None, last_id, refutations, group: Vec::new(), group_bytes: 0 },
            unfinished,
        ))
    }

    /// An id is never used twice, even if its job is refused.
    pub(crate) fn next_id(&mut self) -> JobId {
        self.last_id += 1;
        self.last_id
    }

    /// Adds a job to the next group. `then` is called once it is in both copies on the disk, or has failed and is not
    /// in the log.
    pub(crate) fn record(
        &mut self,
        job: Job,
        then: impl FnOnce(&Ledger, Job, Result<(), &StoreError>) + Send + 'static,
    ) {
        self.group_bytes += job.encoded_len();
        self.group.push((job, Box::new(then)));
        if self.group_bytes >= GROUP_BYTES {
            self.commit();
        }
    }

    /// Writes the group: all of it, or none.
    fn commit(&mut self) {
        if self.group.is_empty() {
            return;
        }
        let group = std::mem::take(&mut self.group);
        self.group_bytes = 0;
        let written = self.write(group.iter().map(|(job, _)| job));
        for (job, then) in group {
            then(self, job, written.as_ref().copied());
        }
    }

    fn write<'a>(&mut self, jobs: impl Iterator<Item = &'a Job>) -> Result<(), StoreError> {
        let length = self.log.as_ref().map(Log::len).transpose()?;
        let recorded = self.database.write(|tables| {
            let mut news = Vec::new();
            for record in jobs.flat_map(record::of) {
                news.extend(tables.add(&record)?.then_some(record));
            }
            news.iter_mut().skip(1).for_each(|record| record.continues_group = true);
            self.log.iter_mut().try_for_each(|log| log.append(&news))
        });
        if let (Err(_), Some((log, length))) = (&recorded, self.log.as_mut().zip(length)) {
            log.truncate(length);
        }
        recorded
    }

    pub(crate) fn get(&mut self, id: JobId) -> Result<Option<Job>, StoreError> {
        Ok(self.database.read(|tables| tables.job(id))?.map(|job| self.review(id, job)))
    }

    /// The job that was submitted with the same key, if it has one.
    pub(crate) fn with_key_of(&mut self, job: &Job) -> Result<Option<Job>, StoreError> {
        let Some(key) = record::key_of(job) else { return Ok(None) };
        if self.group.iter().any(|(other, _)| record::key_of(other) == Some(key)) {
            self.commit();
        }
        self.database.read(|tables| tables.id_with_key(key))?.map_or(Ok(None), |id| self.get(id))
    }

    /// Gives a job the rules with which it was recorded.
    pub(crate) fn restore_rules(&mut self, id: JobId, job: &mut Job) -> Result<(), StoreError> {
        if let (Some(spec), Some(recorded)) = (&mut job.spec, self.get(id)?.and_then(|recorded| recorded.spec)) {
            spec.rules = recorded.rules;
        }
        Ok(())
    }

    /// Up to `limit` jobs with ids below `before`, newest first, without their rules and traces. `None` if they take
    /// more than `most_bytes`.
    pub(crate) fn newest(
        &mut self,
        before: JobId,
        limit: usize,
        most_bytes: usize,
    ) -> Result<Option<Vec<(JobId, Job)>>, StoreError> {
        let mut bytes = 0;
        let mut if_it_fits = |(id, job): (JobId, Job)| {
            bytes += job.encoded_len();
            (bytes <= most_bytes).then_some((id, job))
        };
        let jobs: Option<Vec<_>> = self
            .database
            .read(|tables| tables.newest(before)?.take(limit).map(|row| row.map(&mut if_it_fits)).collect())?;
        Ok(jobs.map(|jobs| jobs.into_iter().map(|(id, job)| (id, self.review(id, job))).collect()))
    }

    /// Deletes the jobs that ended before a time, and counts them.
    pub(crate) fn expire(&mut self, ended_before_unix_ms: u64) -> Result<u64, StoreError> {
        let deleted = self.database.write(|tables| tables.expire(ended_before_unix_ms))?;
        if let Some(data) = self.data.as_ref().filter(|_| deleted > 0) {
            self.database.read(|tables| Log::rewrite(data, tables))?;
            self.log = Some(Log::open(data)?);
        }
        Ok(deleted)
    }
}
