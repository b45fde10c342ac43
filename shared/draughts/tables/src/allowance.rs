//! The memory of open tables.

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
pub(crate) struct Allowance(Option<Mutex<(usize, Claim)>>);

impl Allowance {
    pub(crate) fn claimed() -> Allowance {
        Allowance(Some(Mutex::new((0, Claim::lasting()))))
    }

    pub(crate) fn add_file(&self, parcel: &Parcel) -> Result<(), FileError> {
        let Some(held) = &self.0 else { return Ok(()) };
        let (used, claim) = &mut *held.lock();
        let wanted = *used + parcel.as_bytes().len();
        claim.cover(wanted).map_err(|shortage| no_room("open", parcel.name(), shortage))?;
        *used = wanted;
        Ok(())
    }

    /// Returns whether the block may be kept.
    pub(crate) fn add_block(&self, bytes: usize) -> bool {
        let Some(held) = &self.0 else { return true };
        let (used, claim) = &mut *held.lock();
        let fits = *used + bytes <= room() / PART_OF_ROOM && claim.try_cover(*used + bytes);
        *used += if fits { bytes } else { 0 };
        fits
    }
}
