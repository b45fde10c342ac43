//! The memory of open tables.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use plygrid_files::{FileError, Parcel};
use plygrid_memory::{Claim, room};

/// Probes take no lock, so a block cannot be dropped while a job runs. Blocks therefore get only this part of the room.
const PART_OF_ROOM: usize = 3;

pub(crate) fn no_room(action: &'static str, file: &str, shortage: impl ToString) -> FileError {
    FileError::Disk { action, file: file.into(), cause: shortage.to_string() }
}

/// The bytes in use, and their claim. The default allows everything.
#[derive(Default)]
pub(crate) struct Allowance {
    used: AtomicUsize,
    claim: Option<Mutex<Claim>>,
}

impl Allowance {
    pub(crate) fn claimed() -> Allowance {
        Allowance { claim: Some(Mutex::new(Claim::lasting())), ..Allowance::default() }
    }

    #[inline]
    pub(crate) fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    pub(crate) fn add_file(&self, parcel: &Parcel) -> Result<(), FileError> {
        let (mut claim, bytes) = (self.claim.as_ref().map(Mutex::lock), parcel.as_bytes().len());
        let covered = claim.as_mut().map_or(Ok(()), |claim| claim.cover(self.used() + bytes));
        covered.map_err(|shortage| no_room("open", parcel.name(), shortage))?;
        self.used.fetch_add(bytes, Relaxed);
        Ok(())
    }

    /// Returns whether the block may be kept.
    pub(crate) fn add_block(&self, bytes: usize) -> bool {
        let mut claim = self.claim.as_ref().map(Mutex::lock);
        let wanted = self.used() + bytes;
        let fits = claim.as_mut().is_none_or(|claim| wanted <= room() / PART_OF_ROOM && claim.try_cover(wanted));
        self.used.fetch_add(if fits { bytes } else { 0 }, Relaxed);
        fits
    }
}
