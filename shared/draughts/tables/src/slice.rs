//! Slices by material, their files' names, and the order in which they can be built.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use plygrid_draughts::{Position, Variant};

use crate::MAX_PIECES;
use crate::board::Placement;
use crate::index::Index;

/// What every table's file name begins with.
pub const FILE_PREFIX: &str = "endgame-";

/// The positions in which the mover has so many men and kings, and the opponent so many.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slice(pub(crate) [u8; 4], Variant);

impl Slice {
    /// The slice that a position of international draughts is in.
    pub fn of(position: &Position) -> Slice {
        Slice::of_placement(Variant::International, position.seen_by_mover())
    }

    #[inline]
    pub(crate) fn of_placement(variant: Variant, placement: Placement) -> Slice {
        Slice(placement.map(|squares| squares.count_ones() as u8), variant)
    }

    /// The same material in another variant.
    pub fn in_variant(self, variant: Variant) -> Slice {
        Slice(self.0, variant)
    }

    /// Its rules.
    #[inline]
    pub fn variant(self) -> Variant {
        self.1
    }

    /// As [`Slice::tables`], for any variant.
    pub fn tables_of(variant: Variant, pieces: u32) -> Vec<Slice> {
        Slice::tables(pieces).into_iter().map(|table| table.in_variant(variant)).collect()
    }

    fn all_tables() -> impl Iterator<Item = Slice> {
        Variant::ALL.into_iter().flat_map(|variant| Slice::tables_of(variant, MAX_PIECES))
    }

    /// One slice for each international table of up to so many pieces. Each comes after those that it needs.
    pub fn tables(pieces: u32) -> Vec<Slice> {
        let most = pieces.min(MAX_PIECES);
        let digits = |number: u32| {
            Slice([0, 1, 2, 3].map(|place| (number / most.pow(place) % most) as u8), Variant::International)
        };
        let is_table = |slice: &Slice| slice.has_two_sides() && slice.pieces() <= most && slice.table() == *slice;
        let mut tables = Vec::from_iter((0..most.pow(4)).map(digits).filter(is_table));
        tables.sort_by_key(|&slice| (slice.pieces(), slice.0[0] + slice.0[2], slice));
        tables
    }

    /// The table that has this [`Slice::file`].
    pub fn named(file: &str) -> Option<Slice> {
        Slice::all_tables().find(|table| table.file() == file)
    }

    /// The name of the file that holds it.
    pub fn file(self) -> String {
        let [men, kings, their_men, their_kings] = self.table().0;
        let variant = if self.1 == Variant::International { String::new() } else { format!("{}-", self.1.name()) };
        format!("{FILE_PREFIX}{variant}{men}m{kings}k-{their_men}m{their_kings}k")
    }

    /// The pieces of both sides.
    pub fn pieces(self) -> u32 {
        self.0.into_iter().map(u32::from).sum()
    }

    fn has_two_sides(self) -> bool {
        self.0[0] + self.0[1] > 0 && self.0[2] + self.0[3] > 0
    }

    #[inline]
    pub(crate) fn mirror(self) -> Slice {
        let [men, kings, their_men, their_kings] = self.0;
        Slice([their_men, their_kings, men, kings], self.1)
    }

    /// Of this slice and its mirror image, the one that names their table: that of the side with more.
    #[inline]
    pub(crate) fn table(self) -> Slice {
        let [men, kings, their_men, their_kings] = self.0;
        if (men + kings, kings) >= (their_men + their_kings, their_kings) { self } else { self.mirror() }
    }

    /// The slices of its table, in the order in which they are stored.
    pub(crate) fn halves(self) -> Vec<Slice> {
        let first = self.table();
        if first == first.mirror() { vec![first] } else { vec![first, first.mirror()] }
    }

    /// The tables of up to so many pieces that play from this slice can reach.
    pub fn reachable(self, pieces: u32) -> Vec<Slice> {
        let can_become = |from: &[u8], to: &[u8]| to[0] <= from[0] && to[0] + to[1] <= from[0] + from[1];
        let reaches = |to: Slice| can_become(&self.0[..2], &to.0[..2]) && can_become(&self.0[2..], &to.0[2..]);
        Slice::tables_of(self.1, pieces)
            .into_iter()
            .filter(|&table| reaches(table) || reaches(table.mirror()))
            .collect()
    }

    /// The other tables that one move can lead to, from which its own is built.
    pub fn needs(self) -> Vec<Slice> {
        let is_one_move = |Slice(from, _): Slice, Slice(to, _): Slice| {
            (to[..2] == from[..2] || (to[0] + 1, to[1]) == (from[0], from[1] + 1))
                && to[2] <= from[2]
                && to[3] <= from[3]
        };
        let follows = |table: &Slice| {
            self.halves().into_iter().any(|from| is_one_move(from, *table) || is_one_move(from, table.mirror()))
        };
        Slice::tables_of(self.1, self.pieces())
            .into_iter()
            .filter(|&table| table != self.table())
            .filter(follows)
            .collect()
    }
}

/// Puts tables in stages, each of which needs none of these but the earlier stages'. The largest of a stage is first.
pub fn stages(tables: &[Slice]) -> Vec<Vec<Slice>> {
    let (mut stages, mut stage_of) = (Vec::<Vec<Slice>>::new(), BTreeMap::new());
    for table in Slice::all_tables().filter(|table| tables.contains(table)) {
        let stage = table.needs().iter().filter_map(|need| stage_of.get(need)).max().map_or(0, |last| last + 1);
        stage_of.insert(table, stage);
        stages.resize(stages.len().max(stage + 1), Vec::new());
        stages[stage].push(table);
    }
    let size = |table: &Slice| Reverse(Index::of(*table).len() * table.halves().len());
    stages.iter_mut().for_each(|stage| stage.sort_by_key(size));
    stages
}
