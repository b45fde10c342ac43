//! The costliest entries in a file that is looked up by key, for a solve that has outgrown its table.
//!
//! It is an index of the journal, and is made from that when a search first wants it. So it is never synced, and has no
//! name in its folder.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use plygrid_game::Key;
use plygrid_search::{Entry, RETRIEVED_WORK};

use crate::{Batch, Disk, ENTRY_BYTES};

/// It takes at most this part of the disk's cap, beside the journal.
const CAP_PART: u64 = 8;
/// A checksum, a count, and so many entries.
const BUCKET_BYTES: usize = 256;
const HEAD_BYTES: usize = 5;
const ENTRIES_PER_BUCKET: usize = (BUCKET_BYTES - HEAD_BYTES) / ENTRY_BYTES;

pub(crate) struct Archive {
    file: File,
    buckets: u64,
}

impl Archive {
    pub(crate) fn new(disk: &Disk) -> io::Result<Archive> {
        let buckets = (disk.cap / CAP_PART / BUCKET_BYTES as u64).max(1);
        let file = tempfile::tempfile_in(&disk.folder)?;
        file.set_len(buckets * BUCKET_BYTES as u64)?;
        Ok(Archive { file, buckets })
    }

    fn seek(&mut self, key: Key) -> io::Result<&mut File> {
        self.file.seek(SeekFrom::Start(key.low % self.buckets * BUCKET_BYTES as u64))?;
        Ok(&mut self.file)
    }

    /// A bucket that fails its checksum counts as empty.
    fn bucket(&mut self, key: Key) -> io::Result<Batch> {
        let mut bytes = [0; BUCKET_BYTES];
        self.seek(key)?.read_exact(&mut bytes)?;
        let [a, b, c, d, count, packed @ ..] = bytes;
        let packed = packed.get(..usize::from(count) * ENTRY_BYTES).unwrap_or_default();
        Ok(Batch::verified(packed.to_vec(), u32::from_le_bytes([a, b, c, d])).unwrap_or_default())
    }

    pub(crate) fn get(&mut self, key: Key) -> io::Result<Batch> {
        Ok(self.bucket(key)?.entries().filter(|entry| entry.key == key).collect())
    }

    /// In a full bucket, the entry that cost least gives way.
    pub(crate) fn add(&mut self, entry: Entry) -> io::Result<()> {
        if entry.work < RETRIEVED_WORK || entry.is_selective {
            return Ok(());
        }
        let mut entries = Vec::from_iter(self.bucket(entry.key)?.entries());
        entries.retain(|held| (held.key, held.depth, held.bounds) != (entry.key, entry.depth, entry.bounds));
        entries.insert(entries.partition_point(|held| held.work > entry.work), entry);
        entries.truncate(ENTRIES_PER_BUCKET);
        let count = entries.len() as u8;
        let (packed, checksum) = Batch::from_iter(entries).into_checked();
        self.seek(entry.key)?.write_all(&[&checksum.to_le_bytes()[..], &[count], &packed].concat())
    }
}

#[cfg(test)]
mod tests {
    use plygrid_game::Bounds;

    use super::*;

    fn entry(key: u64, work: u8) -> Entry {
        Entry { key: Key::of_pair(key, 3), depth: 1, bounds: Bounds::exactly(1), best: None, work, is_selective: false }
    }

    #[test]
    fn a_full_bucket_keeps_its_costliest_entries_and_a_damaged_one_gives_none() {
        let folder = tempfile::tempdir().unwrap();
        let mut archive = Archive::new(&Disk { folder: folder.path().into(), cap: 0 }).unwrap();
        let all = Vec::from_iter((0..30).map(|key| entry(key, (key * 7 % 30) as u8)));
        all.iter().chain(&all).for_each(|&entry| archive.add(entry).unwrap());
        for entry in &all {
            let kept = Vec::from_iter(archive.get(entry.key).unwrap().entries());
            assert_eq!(kept, Vec::from_iter((entry.work >= 20).then_some(*entry)));
        }
        archive.file.seek(SeekFrom::Start(HEAD_BYTES as u64 + 16)).unwrap();
        archive.file.write_all(&[0]).unwrap();
        assert!(all.iter().all(|entry| archive.get(entry.key).unwrap().is_empty()));
    }
}
