//! Looking up a journal's results, which are in no order, and too many for memory.

use std::cell::{Cell, RefCell};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::SpooledTempFile;

use super::Journal;
use crate::RunError;

const IN_MEMORY_BYTES: usize = 1 << 20;
const SLOT_BYTES: usize = size_of::<u64>();

/// A journal of numbered results. A line may hold several in a row.
pub struct IndexedJournal {
    /// The file.
    pub journal: Journal,
    /// For each result, the offset of its line, or 0, where the header is.
    offsets: RefCell<SpooledTempFile>,
    filled: Cell<usize>,
}

impl IndexedJournal {
    /// `places` says which results a line holds.
    pub fn of<T: DeserializeOwned>(journal: Journal, places: impl Fn(T) -> Range<usize>) -> Result<Self, RunError> {
        let offsets = SpooledTempFile::new(IN_MEMORY_BYTES).into();
        let indexed = IndexedJournal { journal, offsets, filled: Cell::new(0) };
        indexed.journal.lines().try_for_each(|(offset, line)| indexed.mark(places(line), offset))?;
        Ok(indexed)
    }

    /// How many results it has.
    pub fn filled(&self) -> usize {
        self.filled.get()
    }

    /// How many of these results it lacks.
    pub fn lacks(&self, places: Range<usize>) -> usize {
        places.filter(|&place| self.offset(place) == 0).count()
    }

    /// The line that holds a result.
    pub fn get<T: DeserializeOwned>(&self, place: usize) -> Option<T> {
        let offset = self.offset(place);
        if offset == 0 { None } else { self.journal.line_at(offset) }
    }

    /// Appends the line that holds these results.
    pub fn put(&self, places: Range<usize>, line: &impl Serialize) -> Result<(), RunError> {
        self.mark(places, self.journal.add(line)?)
    }

    fn offset(&self, place: usize) -> u64 {
        let mut slot = [0; SLOT_BYTES];
        self.at(place, |offsets| offsets.read_exact(&mut slot)).map_or(0, |()| u64::from_le_bytes(slot))
    }

    fn mark(&self, places: Range<usize>, offset: u64) -> Result<(), RunError> {
        self.filled.update(|filled| filled + self.lacks(places.clone()));
        let written = self.at(places.start, |offsets| offsets.write_all(&offset.to_le_bytes().repeat(places.len())));
        written.map_err(|error| RunError::Failed(format!("cannot index {}: {error}", self.journal.path.display())))
    }

    fn at(&self, place: usize, work: impl FnOnce(&mut SpooledTempFile) -> io::Result<()>) -> io::Result<()> {
        let mut offsets = self.offsets.borrow_mut();
        offsets.seek(SeekFrom::Start((place * SLOT_BYTES) as u64))?;
        work(&mut offsets)
    }
}
