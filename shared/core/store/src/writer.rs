//! A replica's side of the disk, and the thread that writes to it.

use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use plygrid_game::Key;
use plygrid_search::Table;

use crate::archive::Archive;
use crate::generation::ENTRIES_PER_VALUE;
use crate::journal::Journal;
use crate::replica::lock_folder;
use crate::{Batch, Disk, StoreError};

/// How long an entry may wait for a full value.
const FLUSH_INTERVAL: Duration = Duration::from_secs(2);
/// Batches that may wait for a slow disk. Later ones are dropped, so that search never waits.
const BACKLOG: usize = 1024;
/// How long a disk that has refused a write is left alone.
const RETRY_INTERVAL: Duration = Duration::from_secs(5);

pub(crate) struct Stored {
    pub(crate) disk: Disk,
    pub(crate) journal: Mutex<Journal>,
    /// It changes only while the journal is locked.
    archive: Mutex<Option<Archive>>,
    wants_archive: AtomicBool,
    /// It comes last, since sled must have closed before another process can take it.
    _lock: File,
}

impl Stored {
    /// Replays the disk into the table.
    pub(crate) fn open(disk: &Disk, table: Arc<Table>) -> Result<Stored, StoreError> {
        let lock = lock_folder(&disk.folder)?;
        let journal = Journal::open(disk, table)?.into();
        Ok(Stored { disk: disk.clone(), journal, archive: None.into(), wants_archive: false.into(), _lock: lock })
    }

    pub(crate) fn clear(&self, epoch: u64) -> Result<(), StoreError> {
        let mut journal = self.journal.lock();
        *self.archive.lock() = None;
        journal.clear(epoch)
    }

    /// The first call has the archive made, and finds nothing.
    pub(crate) fn retrieve(&self, key: Key) -> Option<Batch> {
        self.wants_archive.store(true, Relaxed);
        self.archive.lock().as_mut()?.get(key).ok()
    }

    fn make_archive(&self) -> Result<(), StoreError> {
        let journal = self.journal.lock();
        *self.archive.lock() = Some(Archive::new(&self.disk).map_err(StoreError::at(&self.disk.folder))?);
        let mut added = Ok(());
        let read = journal.read_newest(usize::MAX, |batch| {
            if added.is_ok() {
                added = self.archive(&batch);
            }
        });
        read.and(added)
    }

    fn archive(&self, batch: &Batch) -> Result<(), StoreError> {
        // The lock is taken for each entry, so that no search waits for a whole batch.
        let add = |entry| self.archive.lock().as_mut().map_or(Ok(()), |archive| archive.add(entry));
        batch.entries().try_for_each(add).map_err(StoreError::at(&self.disk.folder))
    }
}

pub(crate) struct Writer {
    pub(crate) stored: Arc<Stored>,
    /// Each with its epoch, since it may still be waiting when the replica is cleared.
    batches: SyncSender<(u64, Batch)>,
    thread: JoinHandle<()>,
}

impl Writer {
    pub(crate) fn start(stored: Stored) -> Result<Writer, StoreError> {
        let stored = Arc::new(stored);
        let written = stored.clone();
        let (batches, backlog) = mpsc::sync_channel(BACKLOG);
        let thread = std::thread::Builder::new().name("journal".into());
        let thread = thread.spawn(move || write_until_closed(&written, &backlog));
        Ok(Writer { thread: thread.map_err(StoreError::at(&stored.disk.folder))?, stored, batches })
    }

    pub(crate) fn offer(&self, epoch: u64, batch: Batch) {
        let _ = self.batches.try_send((epoch, batch));
    }

    /// Writes out what is pending.
    pub(crate) fn finish(self) {
        drop(self.batches);
        let _ = self.thread.join();
    }
}

fn write_until_closed(stored: &Stored, backlog: &Receiver<(u64, Batch)>) {
    /// Waking for every batch would cost the search more than writing does.
    const NAP: Duration = Duration::from_millis(50);
    let mut pending = Pending { stored, batch: Batch::default(), epoch: 0, since: Instant::now(), failed_at: None };
    let mut has_failed = false;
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
        if stored.wants_archive.load(Relaxed) && stored.archive.lock().is_none() && !has_failed {
            let made = stored.make_archive();
            has_failed = made.inspect_err(|error| tracing::warn!("the search cannot use the disk: {error}")).is_err();
        }
    }
}

/// Entries that are gathered for one write.
struct Pending<'a> {
    stored: &'a Stored,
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
        let mut journal = self.stored.journal.lock();
        let is_resting = self.failed_at.is_some_and(|failed| failed.elapsed() < RETRY_INTERVAL);
        if batch.is_empty() || is_resting || journal.epoch != self.epoch {
            return;
        }
        let written = journal.append(&batch).and_then(|()| self.stored.archive(&batch));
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
    use std::fs;

    use plygrid_game::Bounds;
    use plygrid_search::Entry;

    use super::*;
    use crate::MIN_DISK_BYTES;

    #[test]
    fn a_disk_that_has_failed_is_left_alone_for_a_while_and_then_written_again() {
        let folder = tempfile::tempdir().unwrap();
        let disk = Disk { folder: folder.path().into(), cap: MIN_DISK_BYTES };
        let stored = &Stored::open(&disk, Arc::new(Table::new(0).unwrap())).unwrap();
        let mut pending = Pending { stored, batch: Batch::default(), epoch: 0, since: Instant::now(), failed_at: None };
        let is_written = |pending: &mut Pending| {
            let bounds = Bounds::exactly(0);
            let entry = Entry { key: Key::of_pair(1, 7), depth: 9, bounds, best: None, work: 12, is_selective: false };
            pending.add((0, Batch::from_iter([entry])));
            pending.flush();
            !stored.journal.lock().newest(1).unwrap().is_empty()
        };
        fs::remove_dir(disk.folder.join("store")).unwrap();
        assert!(!is_written(&mut pending));
        fs::create_dir(disk.folder.join("store")).unwrap();
        assert!(!is_written(&mut pending));
        pending.failed_at = Some(pending.failed_at.unwrap() - RETRY_INTERVAL);
        assert!(is_written(&mut pending) && pending.failed_at.is_none());
    }
}
