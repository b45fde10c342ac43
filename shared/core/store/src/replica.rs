//! The table, and the thread that journals it.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, RwLock};
use plygrid_game::Bounds;
use plygrid_search::{Contradiction, Entry, Origin, Table};

use crate::generation::ENTRIES_PER_VALUE;
use crate::journal::Journal;
use crate::{Batch, StoreError};

/// Entries that cost 2 to this power in nodes are worth the disk: replaying one costs about as much as a few nodes.
pub const DURABLE_WORK: u8 = 10;
/// sled allocates in half-megabyte segments, so a smaller cap cannot be kept.
pub const MIN_DISK_BYTES: u64 = 16 << 20;

/// How long an entry may wait for a full value.
const FLUSH_INTERVAL: Duration = Duration::from_secs(2);
/// Batches that may wait for a slow disk. Later ones are dropped, so that search never waits.
const BACKLOG: usize = 1024;
/// How long a disk that has refused a write is left alone.
const RETRY_INTERVAL: Duration = Duration::from_secs(5);
/// Far enough ahead for a bucket to arrive from memory.
const PREFETCH_AHEAD: usize = 12;

/// Where a replica is kept.
#[derive(Clone, Debug)]
pub struct Disk {
    /// The process's data folder. It is locked while the replica lives.
    pub folder: PathBuf,
    /// The most that the journal may occupy; at least [`MIN_DISK_BYTES`].
    pub cap: u64,
}

struct Writer {
    journal: Arc<Mutex<Journal>>,
    /// Each with its epoch, since it may still be waiting when the replica is cleared.
    batches: SyncSender<(u64, Batch)>,
    thread: JoinHandle<()>,
    _lock: File,
}

/// One process's copy of the store. Dropping it writes out what is pending.
pub struct Replica {
    table: Arc<Table>,
    writer: Option<Writer>,
    /// It is held for writing while the table is cleared.
    epoch: RwLock<u64>,
    contradiction: Mutex<Option<Contradiction>>,
}

impl Replica {
    /// A replica with a table of `table_bytes`, warm from `disk` if that is given.
    pub fn open(table_bytes: u64, disk: Option<&Disk>) -> Result<Replica, StoreError> {
        Replica::with(Table::new, table_bytes, disk)
    }

    /// The same with a table that [grows](Table::growing) to that size, for a process that may have little to do.
    pub fn growing(table_bytes: u64, disk: Option<&Disk>) -> Result<Replica, StoreError> {
        Replica::with(Table::growing, table_bytes, disk)
    }

    fn with(
        table: fn(u64) -> std::io::Result<Table>,
        table_bytes: u64,
        disk: Option<&Disk>,
    ) -> Result<Replica, StoreError> {
        let table = table(table_bytes).map_err(|cause| StoreError::Memory(table_bytes, cause.to_string()))?;
        let (epoch, contradiction) = Default::default();
        let mut replica = Replica { table: Arc::new(table), writer: None, epoch, contradiction };
        let Some(disk @ Disk { folder, .. }) = disk else { return Ok(replica) };
        let lock = lock_folder(folder)?;
        let journal = Journal::open(disk, replica.table.clone())?;
        (replica.epoch, replica.contradiction) = (journal.epoch.into(), journal.contradiction.into());
        let journal = Arc::new(Mutex::new(journal));
        let written = journal.clone();
        let (batches, backlog) = mpsc::sync_channel(BACKLOG);
        let thread = std::thread::Builder::new().name("journal".into());
        let thread = thread.spawn(move || write_until_closed(&written, &backlog)).map_err(StoreError::at(folder))?;
        replica.writer = Some(Writer { journal, batches, thread, _lock: lock });
        Ok(replica)
    }

    /// A number that grows each time the cluster's store is cleared. Replicas of different epochs must not mix.
    pub fn epoch(&self) -> u64 {
        *self.epoch.read()
    }

    /// The first bounds that crossed as entries were taken in. Nothing here can be trusted then, until it is cleared.
    pub fn contradiction(&self) -> Option<Contradiction> {
        *self.contradiction.lock()
    }

    /// Forgets every entry, on the disk too, and begins an epoch. No search may be using the table.
    pub fn clear(&self, epoch: u64) {
        let mut held = self.epoch.write();
        self.table.clear();
        (*held, *self.contradiction.lock()) = (epoch, None);
        drop(held);
        if let Some(Err(error)) = self.writer.as_ref().map(|writer| writer.journal.lock().clear(epoch)) {
            tracing::error!("the store is cleared in memory only, so delete it before the next start: {error}");
        }
    }

    /// The table that searches read and write.
    pub fn table(&self) -> &Arc<Table> {
        &self.table
    }

    /// Takes in another replica's entries.
    pub fn absorb(&self, batch: &Batch) {
        self.merge(batch);
        self.persist(batch);
    }

    /// Takes entries into the table alone, if the replica is in their epoch. It is safe beside [`Replica::clear`].
    pub fn absorb_from(&self, epoch: u64, batch: &Batch) {
        if let Some(_held) = self.epoch.try_read().filter(|held| **held == epoch) {
            self.merge(batch);
        }
    }

    fn merge(&self, batch: &Batch) {
        // A table that grows must have room first.
        self.table.count_writes(batch.len() as u64);
        let mut ahead = batch.entries();
        ahead.by_ref().take(PREFETCH_AHEAD).for_each(|entry| self.table.prefetch(entry.key));
        for entry in batch.entries() {
            if let Some(later) = ahead.next() {
                self.table.prefetch(later.key);
            }
            if let Err(contradiction) = self.table.merge(&entry, Origin::Remote) {
                self.contradiction.lock().get_or_insert(contradiction);
            }
        }
    }

    /// Takes in entries of another replica's disk, most of which this one may already have.
    pub fn catch_up(&self, batch: &Batch) {
        let is_known = |entry: &Entry| {
            let held = self.table.get(entry.key, entry.depth);
            held.is_some_and(|held| held.bounds.intersect(entry.bounds) == Some(held.bounds))
        };
        self.absorb(&batch.entries().filter(|entry| !is_known(entry)).collect());
    }

    /// About `bytes` of the newest entries on the disk, for a replica that is catching up. It blocks.
    pub fn newest(&self, bytes: usize) -> Vec<Batch> {
        let read = self.writer.as_ref().map_or(Ok(Vec::new()), |writer| writer.journal.lock().newest(bytes));
        read.inspect_err(|error| tracing::warn!("the store cannot be read for another replica: {error}"))
            .unwrap_or_default()
    }

    /// Whether damaged files were set aside when it was opened.
    pub fn lost_entries(&self) -> bool {
        self.writer.as_ref().is_some_and(|writer| writer.journal.lock().lost_entries)
    }

    /// Queues the costly entries of a batch for the disk.
    pub fn persist(&self, batch: &Batch) {
        let Some(writer) = &self.writer else { return };
        let durable: Batch = batch.entries().filter(is_durable).collect();
        if !durable.is_empty() {
            let _ = writer.batches.try_send((self.epoch(), durable));
        }
    }
}

impl Drop for Replica {
    fn drop(&mut self) {
        if let Some(Writer { journal, batches, thread, _lock }) = self.writer.take() {
            drop(batches);
            let _ = thread.join();
            // sled must have closed before another process can take the lock.
            drop(journal);
        }
    }
}

fn is_durable(entry: &Entry) -> bool {
    entry.work >= DURABLE_WORK && entry.bounds != Bounds::OPEN
}

pub(crate) fn lock_folder(folder: &Path) -> Result<File, StoreError> {
    fs::create_dir_all(folder).map_err(StoreError::at(folder))?;
    let lock = File::create(folder.join("lock")).map_err(StoreError::at(folder))?;
    match lock.try_lock() {
        Ok(()) => Ok(lock),
        Err(TryLockError::WouldBlock) => Err(StoreError::Locked(folder.to_owned())),
        Err(TryLockError::Error(cause)) => Err(StoreError::at(folder)(cause)),
    }
}

fn write_until_closed(journal: &Mutex<Journal>, backlog: &Receiver<(u64, Batch)>) {
    /// Waking for every batch would cost the search more than writing does.
    const NAP: Duration = Duration::from_millis(50);
    let mut pending = Pending { journal, batch: Batch::default(), epoch: 0, since: Instant::now(), failed_at: None };
    loop {
        match backlog.recv_timeout(FLUSH_INTERVAL) {
            Ok(batch) => {
                pending.add(batch);
                std::thread::sleep(NAP);
            }
            Err(RecvTimeoutError::Disconnected) => return pending.flush(),
            Err(RecvTimeoutError::Timeout) => {}
        }
        backlog.try_iter().for_each(|batch| pending.add(batch));
        if pending.since.elapsed() >= FLUSH_INTERVAL {
            pending.flush();
        }
    }
}

/// Entries that are gathered for one write.
struct Pending<'a> {
    journal: &'a Mutex<Journal>,
    batch: Batch,
    epoch: u64,
    since: Instant,
    /// When the disk last refused a write, unless it has taken one since.
    failed_at: Option<Instant>,
}

impl Pending<'_> {
    fn add(&mut self, (epoch, batch): (u64, Batch)) {
        if epoch != self.epoch {
            (self.batch, self.epoch) = (Batch::default(), epoch);
        }
        self.batch.append(&batch);
        if self.batch.len() >= 4 * ENTRIES_PER_VALUE {
            self.flush();
        }
    }

    fn flush(&mut self) {
        let batch = std::mem::take(&mut self.batch);
        let mut journal = self.journal.lock();
        let is_resting = self.failed_at.is_some_and(|failed| failed.elapsed() < RETRY_INTERVAL);
        if batch.is_empty() || is_resting || journal.epoch != self.epoch {
            return;
        }
        let written = journal.append(&batch);
        match (&written, self.failed_at) {
            (Err(error), None) => tracing::warn!("the store goes on in memory only, until the disk works: {error}"),
            (Ok(()), Some(_)) => tracing::info!("the store is written to the disk again"),
            _ => {}
        }
        self.since = Instant::now();
        self.failed_at = written.is_err().then_some(self.since);
    }
}

#[cfg(test)]
mod tests {
    use plygrid_game::Key;

    use super::*;

    #[test]
    fn a_disk_that_has_failed_is_left_alone_for_a_while_and_then_written_again() {
        let folder = tempfile::tempdir().unwrap();
        let disk = Disk { folder: folder.path().into(), cap: MIN_DISK_BYTES };
        let journal = &Mutex::new(Journal::open(&disk, Arc::new(Table::new(0).unwrap())).unwrap());
        let mut pending =
            Pending { journal, batch: Batch::default(), epoch: 0, since: Instant::now(), failed_at: None };
        let is_written = |pending: &mut Pending| {
            let bounds = Bounds::exactly(0);
            let entry = Entry { key: Key::of_pair(1, 7), depth: 9, bounds, best: None, work: 12, is_selective: false };
            pending.add((0, Batch::from_iter([entry])));
            pending.flush();
            !journal.lock().newest(1).unwrap().is_empty()
        };
        fs::remove_dir(disk.folder.join("store")).unwrap();
        assert!(!is_written(&mut pending));
        fs::create_dir(disk.folder.join("store")).unwrap();
        assert!(!is_written(&mut pending));
        pending.failed_at = Some(pending.failed_at.unwrap() - RETRY_INTERVAL);
        assert!(is_written(&mut pending) && pending.failed_at.is_none());
    }
}
