//! The table, with the disk behind it.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, RwLock};
use plygrid_game::{Bounds, Key};
use plygrid_search::{Contradiction, Entry, Origin, Table};

use crate::writer::{Stored, Writer};
use crate::{Batch, ENTRY_BYTES, StoreError};

/// Entries that cost 2 to this power in nodes are worth the disk: replaying one costs about as much as a few nodes.
pub const DURABLE_WORK: u8 = 10;
/// A solve's node costs many of a search's, and a young solve that lost these would repeat much of its work.
pub const CHEAP_WORK: u8 = 4;
/// One solve's cheap entries take at most this part of the cap, before sled doubles them.
const CHEAP_PARTS: u64 = 8;
/// sled allocates in half-megabyte segments, so a smaller cap cannot be kept.
pub const MIN_DISK_BYTES: u64 = 16 << 20;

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

/// One process's copy of the store. Dropping it writes out what is pending.
pub struct Replica {
    table: Arc<Table>,
    writer: OnceLock<Writer>,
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
        let (writer, epoch, contradiction) = Default::default();
        let replica = Replica { table: Arc::new(table), writer, epoch, contradiction };
        disk.map_or(Ok(()), |disk| replica.attach(disk)).map(|()| replica)
    }

    /// Gives a replica that has no disk this one, with what it holds. The table's earlier entries are not written.
    pub fn attach(&self, disk: &Disk) -> Result<(), StoreError> {
        let stored = Stored::open(disk, self.table.clone())?;
        let mut epoch = self.epoch.write();
        let mut journal = stored.journal.lock();
        if journal.epoch < *epoch {
            journal.clear(*epoch)?;
        }
        *epoch = journal.epoch;
        if journal.contradiction.is_some() {
            *self.contradiction.lock() = journal.contradiction;
        }
        drop(journal);
        let _ = self.writer.set(Writer::start(stored)?);
        Ok(())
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
        if let Some(Err(error)) = self.writer.get().map(|writer| writer.stored.clear(epoch)) {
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

    /// Brings a key's costly entries back from the disk, if the table may have lost them. Returns whether it found any.
    pub fn retrieve(&self, key: Key) -> bool {
        let Some(writer) = self.writer.get().filter(|_| self.table.has_turned_over()) else { return false };
        let Some(_held) = self.epoch.try_read() else { return false };
        writer.stored.retrieve(key).inspect(|found| self.merge(found)).is_some_and(|found| !found.is_empty())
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
        let read = self.writer.get().map_or(Ok(Vec::new()), |writer| writer.stored.journal.lock().newest(bytes));
        read.inspect_err(|error| tracing::warn!("the store cannot be read for another replica: {error}"))
            .unwrap_or_default()
    }

    /// Whether damaged files were set aside when it was opened.
    pub fn lost_entries(&self) -> bool {
        self.writer.get().is_some_and(|writer| writer.stored.journal.lock().lost_entries)
    }

    /// Queues the costly entries of a batch for the disk.
    pub fn persist(&self, batch: &Batch) {
        self.persist_from(DURABLE_WORK, batch);
    }

    /// The same for a solve, whose first entries are kept though they are cheap. `counted` is its count of them.
    pub fn persist_solved(&self, batch: &Batch, counted: &AtomicUsize) {
        let Some(writer) = self.writer.get() else { return };
        let bytes =
            counted.fetch_add(batch.entries().filter(|entry| entry.work >= CHEAP_WORK).count(), Relaxed) * ENTRY_BYTES;
        let has_room = (bytes as u64) < writer.stored.disk.cap / CHEAP_PARTS;
        self.persist_from(if has_room { CHEAP_WORK } else { DURABLE_WORK }, batch);
    }

    fn persist_from(&self, least_work: u8, batch: &Batch) {
        let Some(writer) = self.writer.get() else { return };
        let durable: Batch =
            batch.entries().filter(|entry| entry.work >= least_work && entry.bounds != Bounds::OPEN).collect();
        if !durable.is_empty() {
            writer.offer(self.epoch(), durable);
        }
    }
}

impl Drop for Replica {
    fn drop(&mut self) {
        self.writer.take().into_iter().for_each(Writer::finish);
    }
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
