//! Which tables follow from which, and so the order in which they can be built.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::Slice;

impl Slice {
    /// The tables of up to so many pieces that play from this slice can reach.
    pub fn reachable(self, pieces: u32) -> Vec<Slice> {
        let mut tables = Slice::tables_of(self.variant, pieces);
        tables.retain(|&table| self.can_become(table) || self.can_become(table.mirror()));
        tables
    }

    /// With the same side to move.
    fn can_become(self, to: Slice) -> bool {
        [(self, to), (self.mirror(), to.mirror())].into_iter().all(|(from, to)| {
            let ([men, kings, ..], [later_men, later_kings, ..]) = (from.material, to.material);
            let goes_back = to.bands[0].squares() & !from.bands[0].room() != 0;
            later_men <= men && later_men + later_kings <= men + kings && !goes_back
        })
    }

    /// The other tables that one move can lead to, from which its own is built.
    pub fn needs(self) -> Vec<Slice> {
        let (halves, mut tables) = (self.halves(), Slice::tables_of(self.variant, self.pieces()));
        let follows = |to: Slice| halves.iter().any(|from| from.moves_to(to) || from.moves_to(to.mirror()));
        tables.retain(|&table| table != self.table() && follows(table));
        tables
    }

    /// `to` is seen by the side that has moved.
    fn moves_to(self, to: Slice) -> bool {
        let (from, after, variant) = (self.material, to.material, self.variant);
        let is_kept_or_crowned = after[..2] == from[..2] || (after[0] + 1, after[1]) == (from[0], from[1] + 1);
        let bands_follow = || {
            self.bands[0].after_a_step(variant, from[0]) & to.bands[0].stand(variant) != 0
                && self.bands[1].stand(variant) & to.bands[1].stand(variant) != 0
        };
        let is_step_of_part = self.is_part() && to.pieces() == self.pieces();
        is_kept_or_crowned && after[2] <= from[2] && after[3] <= from[3] && (!is_step_of_part || bands_follow())
    }
}

/// Puts tables in stages, each of which needs none of these but the earlier stages'. The largest of a stage is first.
pub fn stages(tables: &[Slice]) -> Vec<Vec<Slice>> {
    let (tables, mut stages, mut stage_of) = (BTreeSet::from_iter(tables), Vec::<Vec<Slice>>::new(), BTreeMap::new());
    let most = tables.iter().map(|table| table.pieces()).max().unwrap_or(0);
    for table in Slice::all_up_to(most).filter(|table| tables.contains(table)) {
        let stage = table.needs().iter().filter_map(|need| stage_of.get(need)).max().map_or(0, |last| last + 1);
        stage_of.insert(table, stage);
        stages.resize(stages.len().max(stage + 1), Vec::new());
        stages[stage].push(table);
    }
    stages.iter_mut().for_each(|stage| stage.sort_by_key(|table| Reverse(table.places())));
    stages
}
