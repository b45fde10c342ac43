//! Reading both copies of the ledger, in either format, and repairing each from the other.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use plygrid_store::{StoreError, frames, guarded, open_database, set_aside, sled_error, unseal};

use super::database::{Count, Database, Writer};
use super::log::{LOG, Log};
use super::record::{self, FORMAT, id_of};

const FOLDER: &str = "jobs";
const DATABASE: &str = "jobs/db";
/// In format 1 the folder was a sled database, and had this file.
const SLED_MARK: &str = "jobs/conf";
/// Where that database waits while it is migrated.
const SLED_FOLDER: &str = "jobs-format-1";

/// What is wrong with a copy.
type Fault = Option<String>;

/// Turns damage into a fault, and passes any other error on.
fn fault_of<T>(read: Result<T, StoreError>) -> Result<Result<T, String>, StoreError> {
    match read {
        Err(StoreError::Damaged(cause)) => Ok(Err(cause)),
        other => other.map(Ok),
    }
}

/// Adds the jobs of a database in format 1.
fn merge_sled(folder: &Path, tables: &mut Writer) -> Result<Fault, StoreError> {
    let merged = guarded(|| {
        for value in open_database(folder)?.iter().values() {
            let records = record::decode(unseal(&value.map_err(sled_error(folder))?, FORMAT)?)?;
            records.iter().try_for_each(|record| tables.add(record).map(drop))?;
        }
        Ok(())
    });
    Ok(fault_of(merged)?.err())
}

/// The two copies, compared.
struct Merged {
    jobs: u64,
    log_fault: Fault,
    database_fault: Fault,
}

/// Adds the log's records to the database.
fn merge_log(log: &[u8], tables: &mut Writer) -> Result<Merged, StoreError> {
    let (mut log_fault, mut logged, mut behind) = (None, Count::default(), 0);
    let (mut unfinished, mut texts) = (BTreeSet::new(), BTreeSet::new());
    let mut groups_behind = 0;
    for payload in frames(log, FORMAT) {
        let records = fault_of(payload.and_then(record::decode))?;
        for mut record in records.map_err(|cause| log_fault = Some(cause)).unwrap_or_default() {
            let begins_group = !std::mem::take(&mut record.continues_group);
            let is_news = tables.add(&record)?;
            groups_behind += u64::from(is_news && begins_group);
            texts.extend((!record.text.is_empty()).then(|| record::digest_of(&record.text)));
            let Some(job) = &record.job else { continue };
            behind += u64::from(is_news);
            if job.has_ended() {
                logged.ended += 1;
                unfinished.remove(&id_of(job)?);
            } else {
                unfinished.insert(id_of(job)?);
            }
        }
    }
    (logged.jobs, logged.texts) = (logged.ended + unfinished.len() as u64, texts.len() as u64);
    let all = tables.count()?;
    let is_log_behind = logged.jobs < all.jobs || logged.ended < all.ended || logged.texts < all.texts;
    Ok(Merged {
        jobs: all.jobs,
        log_fault: log_fault.or(is_log_behind.then(|| "it lacks the latest state of some jobs".into())),
        // The log is written first, so a crash can leave the database one group behind.
        database_fault: (behind > 1 && groups_behind > 1).then(|| format!("it lacks {behind} records")),
    })
}

/// The log's bytes, unless a later release wrote any of them.
fn read_log(data: &Path) -> Result<Option<memmap2::Mmap>, StoreError> {
    let log = Log::map(data)?;
    let too_new =
        frames(log.as_deref().unwrap_or_default(), FORMAT).find(|read| matches!(read, Err(StoreError::TooNew { .. })));
    too_new.transpose()?;
    Ok(log)
}

pub(super) fn recover(data: &Path) -> Result<Database, StoreError> {
    let (log, folder, sled) = (read_log(data)?, data.join(FOLDER), data.join(SLED_FOLDER));
    if data.join(SLED_MARK).exists() {
        fs::rename(&folder, &sled).map_err(StoreError::at(&folder))?;
    }
    let open = || {
        fs::create_dir_all(&folder).map_err(StoreError::at(&folder))?;
        Database::open(&data.join(DATABASE))
    };
    let mut database = fault_of(open())?.or_else(|cause| set_aside(data, &folder, &cause).and_then(|()| open()))?;
    let (sled_fault, merged) = database.write(|tables| {
        let sled_fault = sled.exists().then(|| merge_sled(&sled, tables)).transpose()?;
        Ok((sled_fault, merge_log(log.as_deref().unwrap_or_default(), tables)?))
    })?;
    let had_log = log.is_some();
    drop(log);

    if let Some(cause) = merged.log_fault.as_ref().filter(|_| had_log) {
        set_aside(data, &data.join(LOG), cause)?;
    }
    if merged.log_fault.is_some() || sled_fault.is_some() {
        database.read(|tables| Log::rewrite(data, tables))?;
    }
    match &sled_fault {
        Some(Some(cause)) => set_aside(data, &sled, cause)?,
        Some(None) => fs::remove_dir_all(&sled).map_err(StoreError::at(&sled))?,
        None => {}
    }
    let jobs = merged.jobs;
    match (&sled_fault, merged.log_fault, merged.database_fault) {
        (Some(_), ..) => tracing::info!(jobs, "the jobs were migrated to format {FORMAT}"),
        (_, Some(_), _) => tracing::warn!(jobs, "the job log was rebuilt"),
        (.., Some(_)) => tracing::warn!(jobs, "the job database was rebuilt"),
        _ => {}
    }
    Ok(database)
}

/// The state of a stopped coordinator's jobs.
#[derive(Clone, Debug, Default)]
pub struct LedgerCheck {
    /// Jobs in either copy.
    pub jobs: usize,
    /// Each copy that is damaged or behind, with the cause.
    pub damaged: Vec<(PathBuf, String)>,
}

/// Reads both copies of the jobs in a data folder, and changes neither. A worker's folder has none.
pub fn check_ledger(data: &Path) -> Result<LedgerCheck, StoreError> {
    let (log, folder, path) = (read_log(data)?, data.join(FOLDER), data.join(DATABASE));
    let is_sled = data.join(SLED_MARK).exists();
    let opened = if path.exists() && !is_sled { fault_of(Database::copy_of(&path))? } else { Ok(Database::scratch()) };
    let unreadable = opened.as_ref().err().cloned();
    let (sled_fault, merged) = opened.unwrap_or_else(|_| Database::scratch()).write(|tables| {
        let sled_fault = if is_sled { merge_sled(&folder, tables)? } else { None };
        Ok((sled_fault, merge_log(log.as_deref().unwrap_or_default(), tables)?))
    })?;
    let faults = [(data.join(LOG), merged.log_fault), (folder, unreadable.or(sled_fault).or(merged.database_fault))];
    let damaged = faults.into_iter().filter_map(|(path, fault)| Some((path, fault?))).collect();
    Ok(LedgerCheck { jobs: merged.jobs as usize, damaged })
}
