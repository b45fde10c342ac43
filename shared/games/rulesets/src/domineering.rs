//! Domineering: Left covers two free cells with a vertical domino, and Right with a horizontal one.

mod ranking;
mod strips;

use plygrid_game::Side;

use crate::grid::{Direction, Grid};
use crate::position::{each, regions};
use crate::{Candidate, Component, Fault, Floor, Kind, LEFT, Law, Position, Reading, Ruleset};
use ranking::Ranking;
use strips::Strips;

struct Domineering {
    grid: Grid,
    ranking: Ranking,
    strips: Strips,
}

/// Reads rows of `.#`, or `RxC` for an empty board.
pub fn read(text: &str) -> Result<Reading, Fault> {
    let (grid, position) = read_free_cells(text)?;
    Ok(Reading::of(Domineering { ranking: Ranking::new(&grid), strips: Strips::new(&grid), grid }, position))
}

/// Any piece on the board just blocks its cell.
pub(crate) fn read_free_cells(text: &str) -> Result<(Grid, Position), Fault> {
    Grid::read(text, Grid::empty).map(|(grid, position)| (grid, Position::of_empty(position.empty)))
}

/// Appends the position after each domino that points that way.
#[inline]
pub(crate) fn dominoes(grid: &Grid, position: &Position, direction: Direction, options: &mut Vec<Position>) {
    let back = if direction == Direction::Down { Direction::Up } else { Direction::Left };
    let covering = |cell| Position { empty: position.empty ^ cell ^ grid.step(cell, direction), ..*position };
    options.extend(each(position.empty & grid.step(position.empty, back)).map(covering));
}

/// `a1-a2`.
pub(crate) fn name_domino(grid: &Grid, before: &Position, after: &Position) -> String {
    each(before.empty ^ after.empty).map(|cell| grid.name(cell)).collect::<Vec<_>>().join("-")
}

/// The regions of free cells that have room for a domino.
#[inline]
pub(crate) fn pieces<'a>(grid: &'a Grid, position: &Position) -> impl Iterator<Item = Position> + use<'a> {
    regions(position.empty & grid.around(position.empty), |cells| grid.around(cells)).map(Position::of_empty)
}

impl Ruleset for Domineering {
    named!("domineering", Kind::Partisan);
    drawn_by!(grid);
    small_up_to!(8, empty);

    fn options(&self, position: &Position, side: Side, options: &mut Vec<Position>) {
        dominoes(&self.grid, position, if side == LEFT { Direction::Down } else { Direction::Right }, options);
    }

    fn name_move(&self, before: &Position, after: &Position, _: Side) -> String {
        name_domino(&self.grid, before, after)
    }

    fn law(&self) -> Option<Law> {
        Some(Law::Dominoes { rows: self.grid.rows, columns: self.grid.columns })
    }

    fn components(&self, position: &Position, components: &mut Vec<Component>) {
        components.extend(pieces(&self.grid, position).map(|piece| {
            let standard = self.grid.standard(&piece);
            // Turning a board exchanges the roles. That is slow, and rarely finds anything after the first moves.
            let is_nearly_empty = (self.grid.all ^ standard.empty).count_ones() <= 4;
            match is_nearly_empty.then(|| self.grid.transposed(&piece)).flatten() {
                Some(turned) => Component::of_pair(standard, self.grid.standard(&turned)),
                None => standard.into(),
            }
        }));
    }

    fn candidates(&self, component: &Position, side: Side, _: &mut Vec<Position>, candidates: &mut Vec<Candidate>) {
        self.ranking.visit(&self.grid, component.empty, side, |domino, rank| {
            candidates.push(Candidate { position: Position::of_empty(component.empty ^ domino), rank });
        });
    }

    fn ranks_well(&self) -> bool {
        true
    }

    fn floor(&self, component: &Position, side: Side, floor: &mut Floor) -> bool {
        self.strips.floor(component.empty, side, floor);
        true
    }
}
