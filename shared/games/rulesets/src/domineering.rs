//! Domineering: Left covers two free cells with a vertical domino, and Right with a horizontal one.

mod ranking;
mod strips;

use plygrid_game::Side;

use crate::bits::{each, regions_meeting};
use crate::grid::{Direction, Grid};
use crate::{Bits, Candidate, Component, Fault, Floor, Kind, LEFT, Law, Position, Reading, Ruleset};
use ranking::Ranking;
use strips::Strips;

struct Domineering<C> {
    grid: Grid<C>,
    ranking: Ranking,
    strips: Strips<C>,
}

/// Reads rows of `.#`, or `RxC` for an empty board.
pub fn read<C: Bits>(text: &str) -> Result<Reading<C>, Fault> {
    let (grid, position) = read_free_cells(text)?;
    Ok(Reading::of(Domineering { ranking: Ranking::new(&grid), strips: Strips::new(&grid), grid }, position))
}

/// Any piece on the board just blocks its cell.
pub(crate) fn read_free_cells<C: Bits>(text: &str) -> Result<(Grid<C>, Position<C>), Fault> {
    Grid::read(text, Grid::empty).map(|(grid, position)| (grid, Position::of_empty(position.empty)))
}

/// Appends the position after each domino that points that way.
#[inline]
pub(crate) fn dominoes<C: Bits>(
    grid: &Grid<C>,
    position: &Position<C>,
    direction: Direction,
    options: &mut Vec<Position<C>>,
) {
    let back = if direction == Direction::Down { Direction::Up } else { Direction::Left };
    let covering = |cell| Position { empty: position.empty ^ cell ^ grid.step(cell, direction), ..*position };
    options.extend(each(position.empty & grid.step(position.empty, back)).map(covering));
}

/// `a1-a2`.
pub(crate) fn name_domino<C: Bits>(grid: &Grid<C>, before: &Position<C>, after: &Position<C>) -> String {
    each(before.empty ^ after.empty).map(|cell| grid.name(cell)).collect::<Vec<_>>().join("-")
}

/// The regions of free cells that have room for a domino. Each must touch a cell that has `changed`.
#[inline]
pub(crate) fn pieces<'a, C: Bits>(
    grid: &'a Grid<C>,
    position: &Position<C>,
    changed: C,
) -> impl Iterator<Item = Position<C>> + use<'a, C> {
    let seeds = changed | grid.around(changed);
    regions_meeting(position.empty & grid.around(position.empty), seeds, |cells| grid.around(cells))
        .map(Position::of_empty)
}

impl<C: Bits> Ruleset<C> for Domineering<C> {
    named!("domineering", Kind::Partisan);
    drawn_by!(grid, C);
    splits_locally!();
    small_up_to!(10, empty, C);

    fn grid(&self) -> Option<&Grid<C>> {
        Some(&self.grid)
    }

    fn options(&self, position: &Position<C>, side: Side, options: &mut Vec<Position<C>>) {
        dominoes(&self.grid, position, if side == LEFT { Direction::Down } else { Direction::Right }, options);
    }

    fn name_move(&self, before: &Position<C>, after: &Position<C>, _: Side) -> String {
        name_domino(&self.grid, before, after)
    }

    fn law(&self) -> Option<Law> {
        Some(Law::Dominoes { rows: self.grid.rows, columns: self.grid.columns })
    }

    fn components_after(&self, position: &Position<C>, changed: C, components: &mut Vec<Component<C>>) {
        components.extend(pieces(&self.grid, position, changed).map(|piece| {
            let standard = self.grid.standard(&piece);
            // Turning a board exchanges the roles. That is slow, and rarely finds anything after the first moves.
            let is_nearly_empty = (self.grid.all ^ standard.empty).count_ones() <= 4;
            let shape = is_nearly_empty.then(|| self.grid.to_corner(&piece));
            match shape.filter(|shape| shape.height <= self.grid.columns && shape.width <= self.grid.rows) {
                Some(shape) => Component::of_pair(standard, self.grid.standard(&self.grid.transposed(&shape).position)),
                None => standard.into(),
            }
        }));
    }

    fn candidates(
        &self,
        component: &Position<C>,
        side: Side,
        _: &mut Vec<Position<C>>,
        candidates: &mut Vec<Candidate<C>>,
    ) {
        self.ranking.visit(&self.grid, component.empty, side, |domino, rank| {
            candidates.push(Candidate { position: Position::of_empty(component.empty ^ domino), rank });
        });
    }

    fn ranks_well(&self) -> bool {
        true
    }

    fn floor(&self, component: &Position<C>, side: Side, floor: &mut Floor) -> bool {
        self.strips.floor(component.empty, side, floor);
        true
    }
}
