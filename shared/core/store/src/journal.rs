//! The table's journal: rotating generations that keep a byte cap.
//!
//! sled never gives disk back and does not honour its cache limit, so old entries go by deleting a whole database.

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use plygrid_search::{Contradiction, Origin, Table};

use crate::generation::{self, Generation};
use crate::{Batch, Disk, ENTRY_BYTES, MIN_DISK_BYTES, StoreError, epoch, set_aside};

/// Four are kept, and a fifth exists while the oldest is being retired. The sixth part is for sled's overshoot.
const GENERATIONS: usize = 4;
const CAP_PARTS: u64 = 6;
/// sled's memory grows with an open database, so a large cap means more generations and not larger ones.
const MAX_GENERATION_BYTES: u64 = 8 << 20;

pub(crate) struct Journal {
    data: PathBuf,
    table: Arc<Table>,
    generation_bytes: u64,
    most_generations: usize,
    /// Oldest first. The last is the current one, unless it is full.
    numbers: VecDeque<u64>,
    /// How many further generations each is worth, of those that were written with a larger size.
    excess: BTreeMap<u64, usize>,
    is_full: bool,
    /// sled refuses everything after a failed write, so it is then dropped and opened again.
    current: Option<Generation>,
    pub(crate) epoch: u64,
    /// The first that was met in replaying the disk.
    pub(crate) contradiction: Option<Contradiction>,
    /// Whether damaged files were set aside.
    pub(crate) lost_entries: bool,
}

impl Journal {
    /// Replays the disk into the table, and sets aside what is damaged.
    pub(crate) fn open(Disk { folder: data, cap }: &Disk, table: Arc<Table>) -> Result<Journal, StoreError> {
        fs::create_dir_all(data.join("store")).map_err(StoreError::at(data))?;
        let cap = MIN_DISK_BYTES.max(*cap);
        let generation_bytes = (cap / CAP_PARTS).min(MAX_GENERATION_BYTES);
        let most_generations = GENERATIONS.max((cap / generation_bytes * 3 / 4).saturating_sub(1) as usize);
        let mut journal = Journal {
            data: data.clone(),
            table,
            generation_bytes,
            most_generations,
            numbers: VecDeque::new(),
            excess: BTreeMap::new(),
            is_full: false,
            current: None,
            epoch: epoch::read(data)?,
            contradiction: None,
            lost_entries: false,
        };
        let (mut replayed, mut salvaged) = (0, Vec::new());
        for number in generation::list(&journal.data)? {
            let path = generation::path(&journal.data, number);
            journal.current = None;
            let mut read = Vec::new();
            let opened = Generation::open(&path, |batch| {
                replayed += batch.len();
                for entry in batch.entries() {
                    let crossed = journal.table.merge(&entry, Origin::Local).err();
                    journal.contradiction = journal.contradiction.or(crossed);
                }
                journal.table.count_writes(batch.len() as u64);
                read.push(batch);
            });
            match opened {
                Ok(generation) => {
                    let parts = (generation.bytes()? / generation_bytes) as usize;
                    journal.excess.insert(number, parts.saturating_sub(1));
                    journal.current = Some(generation);
                    journal.numbers.push_back(number);
                }
                Err(StoreError::Damaged(cause)) => {
                    set_aside(&journal.data, &path, &cause)?;
                    journal.lost_entries = true;
                    salvaged.append(&mut read);
                }
                Err(other) => return Err(other),
            }
        }
        if let Err(error) = journal.append_all(&salvaged) {
            tracing::warn!("the entries that were whole stay in memory only: {error}");
        }
        tracing::info!(entries = replayed, folder = %journal.data.display(), "store opened");
        Ok(journal)
    }

    /// Writes a batch through to the disk.
    pub(crate) fn append(&mut self, batch: &Batch) -> Result<(), StoreError> {
        let has_filled = self.write(batch)? >= self.generation_bytes;
        if has_filled {
            (self.is_full, self.current) = (true, None);
            self.write(&Batch::default())?;
        }
        while self.numbers.len() > self.most_generations.saturating_sub(self.excess.values().sum()).max(1) {
            self.retire_oldest()?;
        }
        if has_filled {
            // A closed database leaves holes in the heap that the next one fills only in part.
            plygrid_memory::trim();
        }
        Ok(())
    }

    /// Writes many batches, a few to each flush.
    pub(crate) fn append_all(&mut self, batches: &[Batch]) -> Result<(), StoreError> {
        batches.chunks(8).try_for_each(|some| self.append(&some.iter().flat_map(Batch::entries).collect()))
    }

    /// Deletes every generation, and begins an epoch.
    pub(crate) fn clear(&mut self, epoch: u64) -> Result<(), StoreError> {
        (self.current, self.epoch) = (None, epoch);
        self.numbers.clear();
        self.excess.clear();
        for number in generation::list(&self.data)? {
            let path = generation::path(&self.data, number);
            fs::remove_dir_all(&path).map_err(StoreError::at(&path))?;
        }
        epoch::write(&self.data, epoch)
    }

    /// Writes to the current generation, and returns its size.
    fn write(&mut self, batch: &Batch) -> Result<u64, StoreError> {
        let mut current = self.current.take().map_or_else(|| self.open_current(), Ok)?;
        current.write(batch)?;
        self.current.insert(current).bytes()
    }

    fn open_current(&mut self) -> Result<Generation, StoreError> {
        if self.is_full || self.numbers.is_empty() {
            self.numbers.push_back(generation::list(&self.data)?.last().map_or(0, |last| last + 1));
            self.is_full = false;
        }
        let path = generation::path(&self.data, self.numbers.back().copied().unwrap_or(0));
        match Generation::open(&path, drop) {
            Err(StoreError::Damaged(cause)) => {
                set_aside(&self.data, &path, &cause).and_then(|()| Generation::open(&path, drop))
            }
            opened => opened,
        }
    }

    /// Deletes the oldest generation, after carrying forward its costliest entries that searches still use.
    fn retire_oldest(&mut self) -> Result<(), StoreError> {
        let Some(oldest) = self.numbers.pop_front() else { return Ok(()) };
        self.excess.remove(&oldest);
        let (path, mut used) = (generation::path(&self.data, oldest), Vec::new());
        let read = Generation::open(&path, |batch| {
            used.extend(batch.entries().filter_map(|entry| self.table.take_if_used(entry.key, entry.depth)));
        });
        if let Err(error) = read {
            tracing::warn!("{} could not be read as it was retired: {error}", path.display());
        }
        used.sort_by_key(|entry| std::cmp::Reverse(entry.work));
        // sled about doubles what it is given, so this fills at most half of the new generation.
        used.truncate(self.generation_bytes as usize / 4 / ENTRY_BYTES);
        self.write(&used.into_iter().collect())?;
        fs::remove_dir_all(&path).map_err(StoreError::at(&path))
    }

    /// The newest generations' batches, as many generations as it takes to reach `bytes`.
    pub(crate) fn newest(&self, bytes: usize) -> Result<Vec<Batch>, StoreError> {
        let mut batches = Vec::new();
        self.read_newest(bytes, |batch| batches.push(batch)).map(|()| batches)
    }

    /// Shows them to `visit` instead.
    pub(crate) fn read_newest(&self, bytes: usize, mut visit: impl FnMut(Batch)) -> Result<(), StoreError> {
        let mut read = 0;
        for (age, &number) in self.numbers.iter().rev().enumerate() {
            if read >= bytes {
                break;
            }
            let count = |batch: Batch| {
                read += batch.len() * ENTRY_BYTES;
                visit(batch);
            };
            match &self.current {
                Some(current) if age == 0 => drop(current.read(count)?),
                _ => drop(Generation::open(&generation::path(&self.data, number), count)?),
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow;

    use plygrid_game::{Bounds, Key};
    use plygrid_search::{Alone, Deepening, Entry};

    use super::*;

    /// Searches one position, and returns the entries that it would share.
    fn search(table: &Arc<Table>) -> Batch {
        struct Sharing(Alone, Batch);
        impl plygrid_search::Host for Sharing {
            fn poll(&mut self, work: plygrid_search::Tally) -> plygrid_search::Orders {
                plygrid_search::Orders { announce_from: u64::MAX, publish_from: 50, ..self.0.poll(work) }
            }

            fn publish(&mut self, entry: Entry) {
                self.1.push(&entry);
            }
        }
        let problem =
            plygrid_catalog::load(&plygrid_catalog::Setup { position: "start", ..Default::default() }).unwrap();
        let (mut host, mut deepening) =
            (Sharing(Alone::default(), Batch::default()), Deepening::new(&problem, Some(10)));
        deepening
            .run(&mut *problem.clone().searcher(table.clone()), &mut host, |_, _| ControlFlow::Continue(()))
            .unwrap();
        host.1
    }

    #[test]
    fn a_generation_of_a_larger_size_counts_as_several() {
        let (folder, table) = (tempfile::tempdir().unwrap(), Arc::new(Table::new(1 << 20).unwrap()));
        let open = |cap| Journal::open(&Disk { folder: folder.path().into(), cap }, table.clone()).unwrap();
        let (bounds, best) = (Bounds::exactly(0), None);
        let entry = |key| Entry { key: Key::of_pair(key, 1), depth: 1, bounds, best, work: 0, is_selective: false };
        let batch: Batch = (0..4000).map(entry).collect();
        let mut journal = open(1 << 30);
        while journal.numbers.len() < 3 {
            journal.append(&batch).unwrap();
        }
        drop(journal);

        // Two full generations are each worth three of the four that this cap allows.
        let mut journal = open(6 * (MAX_GENERATION_BYTES / 3));
        journal.append(&batch).unwrap();
        assert_eq!(journal.numbers, [1, 2]);
    }

    #[test]
    fn entries_in_use_outlive_their_generation() {
        let folder = tempfile::tempdir().unwrap();
        let disk = Disk { folder: folder.path().into(), cap: MIN_DISK_BYTES };
        let table = Arc::new(Table::new(16 << 20).unwrap());
        let mut journal = Journal::open(&disk, table.clone()).unwrap();
        let shared = search(&table);
        journal.append(&shared).unwrap();
        search(&table);
        let filler = |number| Entry {
            key: Key::of_pair(number, 1),
            depth: 1,
            bounds: Bounds::exactly(0),
            best: None,
            work: 0,
            is_selective: false,
        };
        while journal.numbers.front() == Some(&0) {
            journal.append(&(0..4000).map(filler).collect()).unwrap();
        }
        drop(journal);

        let reopened = Arc::new(Table::new(16 << 20).unwrap());
        Journal::open(&disk, reopened.clone()).unwrap();
        let kept = Vec::from_iter(shared.entries().filter_map(|entry| reopened.get(entry.key, entry.depth)));
        assert!(kept.len() > 10 && kept.len() < shared.len() / 2, "{} of {}", kept.len(), shared.len());
        for entry in kept {
            assert_eq!(Some(entry.bounds), table.get(entry.key, entry.depth).map(|held| held.bounds));
        }
    }
}
