//! Slices by material, their parts, and their files' names.

mod order;

use std::collections::BTreeSet;
use std::sync::OnceLock;

use plygrid_draughts::{Position, Variant};

use crate::band::Band;
use crate::board::{Placement, board, crowning_row, singles, turned};
use crate::index::Index;
use crate::{MAX_PIECES, MAX_PIECES_IN_PARTS};
pub use order::stages;

/// What every table's file name begins with.
pub const FILE_PREFIX: &str = "endgame-";

/// The positions in which the mover has so many men and kings, and the opponent so many; or a part of those.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slice {
    /// In the order of a [`Placement`].
    pub(crate) material: [u8; 4],
    variant: Variant,
    /// The mover's and the opponent's.
    pub(crate) bands: [Band; 2],
}

impl Slice {
    /// The slice that a position is in, or its part if the slice is built in parts.
    pub fn holding(variant: Variant, position: &Position) -> Slice {
        Slice::of_placement(variant, position.seen_by_mover())
    }

    #[inline]
    pub(crate) fn of_placement(variant: Variant, placement: Placement) -> Slice {
        let whole = Slice::of_material(variant, placement.map(|squares| squares.count_ones() as u8));
        if whole.pieces() == MAX_PIECES_IN_PARTS { whole.part(placement[0], turned(placement[2])) } else { whole }
    }

    #[inline]
    fn of_material(variant: Variant, material: [u8; 4]) -> Slice {
        Slice { material, variant, bands: Default::default() }
    }

    /// The part with these men, each side's as it sees them.
    #[inline]
    fn part(self, men: u64, their_men: u64) -> Slice {
        Slice { bands: [Band::of(men, their_men), Band::of(their_men, men)], ..self }
    }

    /// The slice of this [`Slice::balance`], with either side first.
    pub fn of_balance(variant: Variant, balance: &str) -> Option<Slice> {
        let mut slices = Slice::up_to(variant, MAX_PIECES_IN_PARTS).flat_map(|table| table.whole().halves());
        slices.find(|slice| slice.balance().eq_ignore_ascii_case(balance.trim()))
    }

    /// The slice that this is a part of, or else itself.
    #[inline]
    pub fn whole(self) -> Slice {
        Slice::of_material(self.variant, self.material)
    }

    #[inline]
    pub(crate) fn is_part(self) -> bool {
        self != self.whole()
    }

    /// Its rules.
    #[inline]
    pub fn variant(self) -> Variant {
        self.variant
    }

    /// One slice for each table of up to so many pieces. Each comes after those that it needs.
    pub fn tables_of(variant: Variant, pieces: u32) -> Vec<Slice> {
        Slice::up_to(variant, pieces).collect()
    }

    /// Listing the parts takes a millisecond, so each number of pieces is listed only when it is reached.
    fn up_to(variant: Variant, pieces: u32) -> impl Iterator<Item = Slice> {
        const SIZES: usize = MAX_PIECES_IN_PARTS as usize + 1;
        static LISTED: [[OnceLock<Vec<Slice>>; SIZES]; Variant::ALL.len()] =
            [const { [const { OnceLock::new() }; _] }; _];
        let listed = move |pieces: u32| {
            LISTED[variant as usize][pieces as usize].get_or_init(|| Slice::with_exactly(variant, pieces))
        };
        (2..=pieces.min(MAX_PIECES_IN_PARTS)).flat_map(listed).copied()
    }

    fn with_exactly(variant: Variant, pieces: u32) -> Vec<Slice> {
        let digits = |number: u32| [0, 1, 2, 3].map(|place| (number / pieces.pow(place) % pieces) as u8);
        let slices = (0..pieces.pow(4)).map(|number| Slice::of_material(variant, digits(number)));
        let slices =
            slices.filter(|slice| slice.has_two_sides() && slice.pieces() == pieces && slice.table() == *slice);
        let cut = |slice: Slice| if pieces == MAX_PIECES_IN_PARTS { slice.parts() } else { vec![slice] };
        let mut tables = Vec::from_iter(slices.flat_map(cut));
        tables.sort_by_key(|&slice| (slice.material[0] + slice.material[2], slice));
        tables
    }

    /// The tables of every variant in turn.
    fn all_up_to(pieces: u32) -> impl Iterator<Item = Slice> {
        Variant::ALL.into_iter().flat_map(move |variant| Slice::up_to(variant, pieces))
    }

    /// The tables into which a whole slice's table is cut. Kings alone are not cut, since they move in cycles.
    pub(crate) fn parts(self) -> Vec<Slice> {
        let open = board(self.variant) & !crowning_row(self.variant);
        let hindmost = |men: u8| if men == 0 { vec![0] } else { singles(open).skip(usize::from(men) - 1).collect() };
        let (ours, theirs) = (hindmost(self.material[0]), hindmost(self.material[2]));
        let parts = ours.iter().flat_map(|&man| theirs.iter().map(move |&their_man| self.part(man, their_man)));
        BTreeSet::from_iter(parts.filter(|part| part.table() == *part)).into_iter().collect()
    }

    /// The table that has this [`Slice::file`].
    pub fn named(file: &str) -> Option<Slice> {
        Slice::all_up_to(MAX_PIECES).chain(Slice::all_up_to(MAX_PIECES_IN_PARTS)).find(|table| table.file() == file)
    }

    /// Its material, such as `1m2k-0m3k` for a man and two kings against three kings.
    pub fn balance(self) -> String {
        let [men, kings, their_men, their_kings] = self.material;
        format!("{men}m{kings}k-{their_men}m{their_kings}k")
    }

    /// The name of the file that holds it.
    pub fn file(self) -> String {
        let (table, variant) = (self.table(), self.variant);
        let rules = if variant == Variant::International { String::new() } else { format!("{}-", variant.name()) };
        let [ours, theirs] = table.bands.map(|band| band.last_square(variant));
        let part = if table.is_part() { format!("-{ours}-{theirs}") } else { String::new() };
        format!("{FILE_PREFIX}{rules}{}{part}", table.balance())
    }

    /// The pieces of both sides.
    #[inline]
    pub fn pieces(self) -> u32 {
        self.material.into_iter().map(u32::from).sum()
    }

    fn has_two_sides(self) -> bool {
        self.material[..2] != [0, 0] && self.material[2..] != [0, 0]
    }

    #[inline]
    pub(crate) fn mirror(self) -> Slice {
        let ([men, kings, their_men, their_kings], [band, their_band]) = (self.material, self.bands);
        Slice { material: [their_men, their_kings, men, kings], bands: [their_band, band], ..self }
    }

    /// Of this slice and its mirror image, the one that names their table: that of the side with more.
    #[inline]
    pub(crate) fn table(self) -> Slice {
        let ([men, kings, their_men, their_kings], [band, their_band]) = (self.material, self.bands);
        let is_first = (men + kings, kings, band) >= (their_men + their_kings, their_kings, their_band);
        if is_first { self } else { self.mirror() }
    }

    /// The slices of its table, in the order in which they are stored.
    pub(crate) fn halves(self) -> Vec<Slice> {
        let first = self.table();
        if first == first.mirror() { vec![first] } else { vec![first, first.mirror()] }
    }

    /// The places in its table.
    pub(crate) fn places(self) -> usize {
        Index::of(self).len() * self.halves().len()
    }
}
