//! Entries packed for the wire and the disk.

use plygrid_game::score::INFINITY;
use plygrid_game::{Bounds, Key, MoveIndex, Score};
use plygrid_search::Entry;

use crate::StoreError;

/// Little-endian: key high 8, key low 8, lower 2, upper 2, best move 2, depth 1, work 1. The work's
/// top bit marks a selective entry.
pub const ENTRY_BYTES: usize = 24;

/// A run of packed entries.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Batch(Vec<u8>);

impl Batch {
    /// Accepts bytes that match their checksum and hold only possible entries.
    pub fn verified(bytes: Vec<u8>, checksum: u32) -> Result<Batch, StoreError> {
        if crc32fast::hash(&bytes) != checksum {
            return Err(StoreError::Damaged("a batch of entries fails its checksum".into()));
        }
        Batch::from_bytes(bytes)
    }

    pub(crate) fn from_bytes(bytes: Vec<u8>) -> Result<Batch, StoreError> {
        let batch = Batch(bytes);
        let is_possible = |Entry { bounds, depth, .. }| {
            (depth > 0) & (-INFINITY <= bounds.lower) & (bounds.lower <= bounds.upper) & (bounds.upper <= INFINITY)
        };
        // Nearly every batch is sound, so a branch for each entry would only cost time.
        let is_whole = batch.0.len().is_multiple_of(ENTRY_BYTES);
        let is_sound = batch.entries().fold(is_whole, |all, entry| all & is_possible(entry));
        if is_sound { Ok(batch) } else { Err(StoreError::Damaged("a batch holds an impossible entry".into())) }
    }

    /// The bytes and their checksum, for [`Batch::verified`].
    pub fn into_checked(self) -> (Vec<u8>, u32) {
        let checksum = crc32fast::hash(&self.0);
        (self.0, checksum)
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.0.len() / ENTRY_BYTES
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds one entry.
    #[inline]
    pub fn push(&mut self, entry: &Entry) {
        let rest = u64::from(entry.bounds.lower as u16)
            | u64::from(entry.bounds.upper as u16) << 16
            | u64::from(entry.best.unwrap_or(MoveIndex::MAX)) << 32
            | u64::from(entry.depth) << 48
            | u64::from(entry.work) << 56
            | u64::from(entry.is_selective) << 63;
        let words = [entry.key.high.to_le_bytes(), entry.key.low.to_le_bytes(), rest.to_le_bytes()];
        self.0.extend_from_slice(words.as_flattened());
    }

    /// Adds all of another batch.
    pub fn append(&mut self, other: &Batch) {
        self.0.extend_from_slice(&other.0);
    }

    /// Adds a run of another batch's entries.
    pub fn append_part(&mut self, other: &Batch, entries: std::ops::Range<usize>) {
        self.0.extend_from_slice(&other.0[entries.start * ENTRY_BYTES..entries.end * ENTRY_BYTES]);
    }

    /// The entries, in order.
    #[inline]
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.0.as_chunks::<8>().0.as_chunks::<3>().0.iter().map(|&[high, low, rest]| {
            let rest = u64::from_le_bytes(rest);
            Entry {
                key: Key { high: u64::from_le_bytes(high), low: u64::from_le_bytes(low) },
                bounds: Bounds { lower: Score::from(rest as i16), upper: Score::from((rest >> 16) as i16) },
                best: Some((rest >> 32) as MoveIndex).filter(|&best| best != MoveIndex::MAX),
                depth: (rest >> 48) as u8,
                work: (rest >> 56) as u8 & 127,
                is_selective: rest >> 63 == 1,
            }
        })
    }
}

impl FromIterator<Entry> for Batch {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Batch {
        let mut batch = Batch::default();
        entries.into_iter().for_each(|entry| batch.push(&entry));
        batch
    }
}
