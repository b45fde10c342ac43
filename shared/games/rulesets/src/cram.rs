//! Cram: either player covers two adjacent free cells with a domino.

use plygrid_game::Side;

use crate::domineering::{dominoes, name_domino, pieces, read_free_cells};
use crate::grid::Direction::{self, Down, Left, Right, Up};
use crate::grid::{Cornered, Grid};
use crate::{Bits, Candidate, Component, Fault, Kind, Law, Position, Reading, Ruleset};

struct Cram<C>(Grid<C>);

/// Reads rows of `.#`, or `RxC` for an empty board.
pub fn read<C: Bits>(text: &str) -> Result<Reading<C>, Fault> {
    let (grid, position) = read_free_cells(text)?;
    Ok(Reading::of(Cram(grid), position))
}

impl<C: Bits> Cram<C> {
    /// Of the dead ends beside one cell only one can be used, and it makes no difference which.
    fn without_twins(&self, position: &Position<C>) -> Position<C> {
        let (grid, empty) = (&self.0, position.empty);
        let [up, down, left, right] = Direction::ALL.map(|direction| grid.step(empty, direction));
        let dead_ends = empty & (up ^ down ^ left ^ right) & !(up & down | left & right);
        let (mut served, mut twins) = (C::NONE, C::NONE);
        for (direction, back) in [(Up, Down), (Down, Up), (Left, Right), (Right, Left)] {
            twins |= grid.step(served, back) & dead_ends;
            served |= grid.step(dead_ends, direction) & empty;
        }
        Position::of_empty(empty ^ twins)
    }
}

impl<C: Bits> Ruleset<C> for Cram<C> {
    named!("cram", Kind::Impartial);
    drawn_by!(0, C);
    splits_locally!();
    small_up_to!(12, empty, C);
    edition!(2);

    fn grid(&self) -> Option<&Grid<C>> {
        Some(&self.0)
    }

    fn options(&self, position: &Position<C>, _: Side, options: &mut Vec<Position<C>>) {
        dominoes(&self.0, position, Down, options);
        dominoes(&self.0, position, Right, options);
    }

    fn name_move(&self, before: &Position<C>, after: &Position<C>, _: Side) -> String {
        name_domino(&self.0, before, after)
    }

    fn components_after(&self, position: &Position<C>, changed: C, components: &mut Vec<Component<C>>) {
        let reduced = self.without_twins(position);
        let pieces = pieces(&self.0, &reduced, changed | reduced.difference(position));
        components.extend(pieces.map(|piece| Component::from(self.0.standard_turning(&piece))));
    }

    fn nim_value(&self, component: &Position<C>) -> Option<u32> {
        self.0.is_own_negative(component).then_some(0)
    }

    /// The middle first, where a component comes apart, and moves that leave few others.
    fn candidates(
        &self,
        piece: &Position<C>,
        side: Side,
        spare: &mut Vec<Position<C>>,
        candidates: &mut Vec<Candidate<C>>,
    ) {
        spare.clear();
        self.options(piece, side, spare);
        if spare.is_empty() {
            return;
        }
        let grid = &self.0;
        let Cornered { height, width, .. } = grid.to_corner(piece);
        let rank = |after: &Position<C>| {
            let places = grid.places(piece.empty ^ after.empty);
            let (rows, columns) = places.fold((0, 0), |sum, place| (sum.0 + place.0, sum.1 + place.1));
            let offsets = [rows.abs_diff(height - 1), columns.abs_diff(width - 1)].map(|offset| offset as i32);
            let [across, along] = if width >= height { offsets } else { [offsets[1], offsets[0]] };
            let upright = after.empty & grid.step(after.empty, Up);
            let squares = (upright & grid.step(upright, Left)).count_ones() as i32;
            3 * squares - 4 * grid.links(after.empty, after.empty) - 4 * across - 2 * along
        };
        candidates.extend(spare.iter().map(|after| Candidate { position: *after, rank: rank(after) }));
    }

    fn law(&self) -> Option<Law> {
        Some(Law::Dominoes { rows: self.0.rows, columns: self.0.columns })
    }
}
