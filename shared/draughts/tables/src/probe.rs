//! Looking positions up, in tables that are opened when they are first needed.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::{Arc, LazyLock, OnceLock};

use parking_lot::Mutex;
use plygrid_draughts::{Position, Variant};
use plygrid_files::{FileError, Shelf};
use plygrid_memory::Idle;

use crate::allowance::Allowance;
use crate::board::{KINGS, MEN, Placement};
use crate::codes::Code;
use crate::file::Table;
use crate::{MAX_PIECES, MAX_PIECES_IN_PARTS, Outcome, Slice, TableError};

/// One slot for each part of a slice, or one for a whole slice.
type Parts = Box<[OnceLock<Arc<Table>>]>;

/// A file's name and digest.
type Contents = (String, Option<String>);

/// Open tables, which jobs may share.
#[derive(Default)]
struct Cache {
    /// It is locked while a file is read, so that threads do not all read it.
    tables: Mutex<HashMap<Contents, Arc<Table>>>,
    allowance: Allowance,
}

/// One job's use of the tables.
pub struct Tables {
    pieces: u32,
    pub(crate) variant: Variant,
    shelf: Shelf,
    /// Those that it has opened, by variant and material.
    tables: Box<[OnceLock<Parts>]>,
    cache: Arc<Cache>,
    fault: OnceLock<TableError>,
}

impl Tables {
    /// A shelf's tables of up to so many pieces. What one job opens stays open for all, while there is memory for it.
    pub fn shared(shelf: &Shelf, pieces: u32) -> Tables {
        static CACHE: LazyLock<Idle<Arc<Cache>>> = LazyLock::new(Idle::default);
        let empty = || Arc::new(Cache { allowance: Allowance::claimed(), ..Cache::default() });
        Tables::new(shelf, pieces.min(MAX_PIECES_IN_PARTS), CACHE.with(empty, |cache| cache.clone()))
    }

    /// The tables of up to [`MAX_PIECES`] on a shelf, whose memory is the caller's to claim, and is freed with this.
    pub fn on(shelf: &Shelf) -> Tables {
        Tables::new(shelf, MAX_PIECES, Arc::default())
    }

    fn new(shelf: &Shelf, pieces: u32, cache: Arc<Cache>) -> Tables {
        let tables = (0..Variant::ALL.len() as u32 * MAX_PIECES_IN_PARTS.pow(4)).map(|_| OnceLock::new()).collect();
        Tables { pieces, variant: Variant::International, shelf: shelf.clone(), tables, cache, fault: OnceLock::new() }
    }

    /// The same shelf's, with none open.
    pub(crate) fn afresh(&self) -> Tables {
        Tables::on(&self.shelf)
    }

    /// The memory of those that are open.
    #[inline]
    pub(crate) fn bytes(&self) -> usize {
        self.cache.allowance.used()
    }

    /// The same for positions of another variant than international draughts.
    pub fn in_variant(self, variant: Variant) -> Tables {
        Tables { variant, ..self }
    }

    /// The most pieces in a position that it answers for.
    #[inline]
    pub fn pieces(&self) -> u32 {
        self.pieces
    }

    /// What a position is worth when no draw rule but endless play applies. It takes no lock once its block is in
    /// memory. `None` means that it has too many pieces, or that there is a [`Tables::fault`].
    #[inline]
    pub fn probe(&self, position: &Position) -> Option<Outcome> {
        if position.count_pieces() > self.pieces || self.fault.get().is_some() {
            return None;
        }
        self.outcome(position).map_err(|fault| self.fault.set(fault)).ok()
    }

    /// Why a probe has failed, with the name of the missing or damaged file. A job that has one must fail.
    pub fn fault(&self) -> Option<&TableError> {
        self.fault.get()
    }

    pub(crate) fn outcome(&self, position: &Position) -> Result<Outcome, TableError> {
        let placement = position.seen_by_mover();
        // Only a composed position has a mover with nobody to play against.
        if placement[2] | placement[3] == 0 && placement[MEN] | placement[KINGS] != 0 {
            return Ok(Outcome::Win(1));
        }
        Ok(Outcome::of_code(self.code(self.variant, placement)?))
    }

    /// The opponent has a piece, and there are at most [`MAX_PIECES_IN_PARTS`] in all.
    #[inline]
    pub(crate) fn code(&self, variant: Variant, placement: Placement) -> Result<Code, FileError> {
        if placement[MEN] | placement[KINGS] == 0 {
            return Ok(1);
        }
        let slice = Slice::of_placement(variant, placement);
        let slot = self.slot(slice.table());
        let table = slot.get().map_or_else(|| self.open(slice.table(), slot), Ok)?;
        table.code(slice, placement, &self.cache.allowance)
    }

    #[inline]
    fn slot(&self, table: Slice) -> &OnceLock<Arc<Table>> {
        let add_digit = |number, count| number * MAX_PIECES_IN_PARTS + u32::from(count);
        let material = table.material.into_iter().fold(table.variant() as u32, add_digit);
        let [(ours, our_bands), (theirs, their_bands)] = table.bands.map(|band| band.number());
        let slots = || (0..our_bands * their_bands).map(|_| OnceLock::new()).collect();
        &self.tables[material as usize].get_or_init(slots)[ours * their_bands + theirs]
    }

    #[cold]
    fn open<'a>(&self, table: Slice, slot: &'a OnceLock<Arc<Table>>) -> Result<&'a Arc<Table>, FileError> {
        let name = table.file();
        let open = match self.cache.tables.lock().entry((name.clone(), self.shelf.digest(&name))) {
            Entry::Occupied(open) => open.get().clone(),
            Entry::Vacant(place) => {
                let parcel = self.shelf.read(&name)?;
                self.cache.allowance.add_file(&parcel)?;
                place.insert(Arc::new(Table::open(table, parcel)?)).clone()
            }
        };
        Ok(slot.get_or_init(|| open))
    }
}
