//! The ledger's indexed copy, in redb, whose cache keeps to its limit however long the history is.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use plygrid_proto::Job;
use plygrid_store::{StoreError, guarded};
use prost::Message;
use redb::{ReadOnlyTable, ReadableDatabase, ReadableTable, ReadableTableMetadata, Table, TableDefinition};

use super::record::{Record, damaged, digest_of, id_of, key_of, texts_of, without_rules};
use super::spool::Spool;
use crate::JobId;

const CACHE_BYTES: usize = 2 << 20;

const JOBS: TableDefinition<JobId, &[u8]> = TableDefinition::new("jobs");
const KEYS: TableDefinition<&str, JobId> = TableDefinition::new("keys");
const TEXTS: TableDefinition<&[u8], &str> = TableDefinition::new("texts");
const LAST_ID: TableDefinition<(), JobId> = TableDefinition::new("last id");

pub(super) struct Database {
    /// `None` for one that does not outlive the process.
    path: Option<PathBuf>,
    /// redb refuses everything after a failed write, so it is then dropped and opened again.
    open: Option<redb::Database>,
}

/// Tells an error that is the system's fault from one that is the data's.
fn failure(error: impl Into<redb::Error>) -> StoreError {
    match error.into() {
        redb::Error::Io(cause) if cause.raw_os_error().is_some() => {
            StoreError::at(Path::new("the job database"))(cause)
        }
        redb::Error::DatabaseAlreadyOpen => StoreError::Locked("jobs".into()),
        other => StoreError::Damaged(other.to_string()),
    }
}

impl Database {
    /// Opens or creates the file, and checks all of it.
    pub(super) fn open(path: &Path) -> Result<Database, StoreError> {
        let mut database = Database { path: Some(path.to_owned()), open: None };
        database.with(|_| Ok(())).map(|()| database)
    }

    /// An empty one, which moves to a temporary file when it grows large.
    pub(super) fn scratch() -> Database {
        Database { path: None, open: None }
    }

    /// The same with the contents of a file, which it leaves as it is.
    pub(super) fn copy_of(path: &Path) -> Result<Database, StoreError> {
        let spool = Spool::copy_of(path).map_err(StoreError::at(path))?;
        Ok(Database { path: None, open: Some(guarded(|| connect(|builder| builder.create_with_backend(spool)))?) })
    }

    fn with<T>(&mut self, work: impl FnOnce(&redb::Database) -> Result<T, StoreError>) -> Result<T, StoreError> {
        let done = guarded(|| {
            let database = match (self.open.take(), &self.path) {
                (Some(database), _) => database,
                (None, Some(path)) => connect(|builder| builder.create(path))?,
                (None, None) => connect(|builder| builder.create_with_backend(Spool::default()))?,
            };
            work(self.open.insert(database))
        });
        let failed = self.open.take_if(|_| done.is_err() && self.path.is_some());
        let _ = guarded(|| Ok(failed.map(redb::Database::close)));
        done
    }

    pub(super) fn read<T>(&mut self, read: impl FnOnce(&Reader) -> Result<T, StoreError>) -> Result<T, StoreError> {
        self.with(|database| {
            let transaction = database.begin_read().map_err(failure)?;
            read(&Reader {
                jobs: transaction.open_table(JOBS).map_err(failure)?,
                keys: transaction.open_table(KEYS).map_err(failure)?,
                texts: transaction.open_table(TEXTS).map_err(failure)?,
                last_id: transaction.open_table(LAST_ID).map_err(failure)?,
            })
        })
    }

    /// Makes all the changes or none, and returns when they are on the disk.
    pub(super) fn write<T>(
        &mut self,
        change: impl FnOnce(&mut Writer) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        self.with(|database| transact(database, change))
    }
}

/// Opens a database, and checks all of it.
fn connect(
    open: impl FnOnce(&redb::Builder) -> Result<redb::Database, redb::DatabaseError>,
) -> Result<redb::Database, StoreError> {
    let database = open(redb::Builder::new().set_cache_size(CACHE_BYTES).set_check_integrity_on_open(true));
    let database = database.map_err(failure)?;
    // A table must exist before it can be read.
    transact(&database, |_| Ok(())).map(|()| database)
}

fn transact<T>(
    database: &redb::Database,
    change: impl FnOnce(&mut Writer) -> Result<T, StoreError>,
) -> Result<T, StoreError> {
    let transaction = database.begin_write().map_err(failure)?;
    let done = change(&mut Writer {
        jobs: transaction.open_table(JOBS).map_err(failure)?,
        keys: transaction.open_table(KEYS).map_err(failure)?,
        texts: transaction.open_table(TEXTS).map_err(failure)?,
        last_id: transaction.open_table(LAST_ID).map_err(failure)?,
    })?;
    transaction.commit().map_err(failure)?;
    Ok(done)
}

fn record_of(jobs: &impl ReadableTable<JobId, &'static [u8]>, id: JobId) -> Result<Option<Record>, StoreError> {
    jobs.get(id).map_err(failure)?.map(|bytes| Record::decode(bytes.value()).map_err(damaged)).transpose()
}

/// Every job's record, oldest first.
fn records(
    jobs: &impl ReadableTable<JobId, &'static [u8]>,
    before: JobId,
) -> Result<impl DoubleEndedIterator<Item = Result<(JobId, Record), StoreError>>, StoreError> {
    Ok(jobs.range(..before).map_err(failure)?.map(|row| {
        let (id, bytes) = row.map_err(failure)?;
        Ok((id.value(), Record::decode(bytes.value()).map_err(damaged)?))
    }))
}

fn has_ended(record: &Record) -> bool {
    record.job.as_ref().is_some_and(Job::has_ended)
}

pub(super) struct Reader {
    jobs: ReadOnlyTable<JobId, &'static [u8]>,
    keys: ReadOnlyTable<&'static str, JobId>,
    texts: ReadOnlyTable<&'static [u8], &'static str>,
    last_id: ReadOnlyTable<(), JobId>,
}

impl Reader {
    /// A record's job, with its long texts put back.
    fn whole(&self, Record { job, digests, .. }: Record) -> Result<Job, StoreError> {
        let mut job = job.unwrap_or_default();
        for (text, digest) in texts_of(&mut job).zip(digests) {
            text.extend(self.texts.get(&digest[..]).map_err(failure)?.as_ref().map(|stored| stored.value()));
        }
        Ok(job)
    }

    /// The same without its rules.
    fn brief(&self, mut record: Record) -> Result<Job, StoreError> {
        record.digests.iter_mut().take(1).for_each(Vec::clear);
        self.whole(record).map(without_rules)
    }

    pub(super) fn job(&self, id: JobId) -> Result<Option<Job>, StoreError> {
        record_of(&self.jobs, id)?.map(|record| self.whole(record)).transpose()
    }

    pub(super) fn id_with_key(&self, key: &str) -> Result<Option<JobId>, StoreError> {
        Ok(self.keys.get(key).map_err(failure)?.map(|id| id.value()))
    }

    pub(super) fn newest(
        &self,
        before: JobId,
    ) -> Result<impl Iterator<Item = Result<(JobId, Job), StoreError>>, StoreError> {
        let untraced = |(id, record)| {
            let mut job = self.brief(record)?;
            job.statistics.iter_mut().for_each(|statistics| statistics.trace = Vec::new());
            Ok((id, job))
        };
        Ok(records(&self.jobs, before)?.rev().map(move |row| row.and_then(untraced)))
    }

    pub(super) fn unfinished(&self) -> Result<Vec<(JobId, Job)>, StoreError> {
        let unfinished =
            records(&self.jobs, JobId::MAX)?.filter(|row| !row.as_ref().is_ok_and(|row| has_ended(&row.1)));
        unfinished.map(|row| row.and_then(|(id, record)| Ok((id, self.brief(record)?)))).collect()
    }

    pub(super) fn last_id(&self) -> Result<JobId, StoreError> {
        let deleted = self.last_id.get(()).map_err(failure)?.map_or(0, |id| id.value());
        Ok(self.jobs.last().map_err(failure)?.map_or(0, |(id, _)| id.value()).max(deleted))
    }

    /// Visits records from which the whole database can be built again.
    pub(super) fn for_each(&self, mut visit: impl FnMut(Record) -> Result<(), StoreError>) -> Result<(), StoreError> {
        if let last_id @ 1.. = self.last_id()? {
            visit(Record { last_id, ..Record::default() })?;
        }
        for row in self.texts.iter().map_err(failure)? {
            visit(Record { text: row.map_err(failure)?.1.value().into(), ..Record::default() })?;
        }
        records(&self.jobs, JobId::MAX)?.try_for_each(|row| visit(row?.1))
    }
}

/// How much a copy of the ledger holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Count {
    pub(super) jobs: u64,
    pub(super) ended: u64,
    pub(super) texts: u64,
}

pub(super) struct Writer<'a> {
    jobs: Table<'a, JobId, &'static [u8]>,
    keys: Table<'a, &'static str, JobId>,
    texts: Table<'a, &'static [u8], &'static str>,
    last_id: Table<'a, (), JobId>,
}

impl Writer<'_> {
    /// Returns whether the record was news. A job has two at most: one when it is queued, and one when it has ended.
    pub(super) fn add(&mut self, record: &Record) -> Result<bool, StoreError> {
        let Some(job) = &record.job else {
            return if record.text.is_empty() {
                self.reserve(record.last_id).map(|()| false)
            } else {
                self.add_text(&record.text)
            };
        };
        let id = id_of(job)?;
        if record_of(&self.jobs, id)?.is_some_and(|held| has_ended(&held) || !job.has_ended()) {
            return Ok(false);
        }
        // A job that is run again takes over the key.
        if let Some(key) = key_of(job)
            && self.keys.get(key).map_err(failure)?.is_none_or(|holder| holder.value() < id)
        {
            self.keys.insert(key, id).map_err(failure)?;
        }
        self.jobs.insert(id, &record.encode_to_vec()[..]).map_err(failure).map(|_| true)
    }

    fn add_text(&mut self, text: &str) -> Result<bool, StoreError> {
        let digest = digest_of(text);
        if self.texts.get(&digest[..]).map_err(failure)?.is_some() {
            return Ok(false);
        }
        self.texts.insert(&digest[..], text).map_err(failure).map(|_| true)
    }

    /// Keeps ids up to this one from being used again.
    fn reserve(&mut self, id: JobId) -> Result<(), StoreError> {
        let reserved = self.last_id.get(()).map_err(failure)?.map_or(0, |id| id.value());
        self.last_id.insert((), id.max(reserved)).map_err(failure).map(drop)
    }

    pub(super) fn count(&self) -> Result<Count, StoreError> {
        let mut count = Count { texts: self.texts.len().map_err(failure)?, ..Count::default() };
        for row in records(&self.jobs, JobId::MAX)? {
            count.jobs += 1;
            count.ended += u64::from(has_ended(&row?.1));
        }
        Ok(count)
    }

    /// Deletes the jobs that ended before a time, and the texts that only they had. Returns how many jobs.
    pub(super) fn expire(&mut self, before_unix_ms: u64) -> Result<u64, StoreError> {
        let (mut expired, mut needed) = (Vec::new(), HashSet::new());
        for row in records(&self.jobs, JobId::MAX)? {
            let (id, Record { job, digests, .. }) = row?;
            let job = job.unwrap_or_default();
            if job.has_ended() && job.ended_unix_ms.max(job.submitted_unix_ms) < before_unix_ms {
                expired.push(id);
            } else {
                needed.extend(digests);
            }
        }
        for &id in &expired {
            self.jobs.remove(id).map_err(failure)?;
        }
        self.keys.retain(|_, id| expired.binary_search(&id).is_err()).map_err(failure)?;
        self.texts.retain(|digest, _| needed.contains(digest)).map_err(failure)?;
        self.reserve(expired.last().copied().unwrap_or(0))?;
        Ok(expired.len() as u64)
    }
}
