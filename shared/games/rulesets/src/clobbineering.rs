//! Clobbineering: a move is a capture as in Clobber, or a domino as in Domineering, which is vertical for Left.

use plygrid_game::Side;

use crate::bits::{flood, regions};
use crate::clobber::{captures, name_capture};
use crate::domineering::{dominoes, name_domino};
use crate::grid::{Direction, Grid};
use crate::{Component, Fault, Kind, LEFT, Position, Reading, Ruleset};

struct Clobbineering(Grid);

/// Reads rows of `.XO#`, or `RxC` for a checkerboard.
pub fn read(text: &str) -> Result<Reading, Fault> {
    let (grid, position) = Grid::read(text, Grid::checkered)?;
    Ok(Reading::of(Clobbineering(grid), position))
}

impl Ruleset for Clobbineering {
    named!("clobbineering", Kind::Partisan);
    drawn_by!(0);
    small_up_to!(7, cells());

    fn options(&self, position: &Position, side: Side, options: &mut Vec<Position>) {
        captures(&self.0, position, side, options);
        dominoes(&self.0, position, if side == LEFT { Direction::Down } else { Direction::Right }, options);
    }

    fn name_move(&self, before: &Position, after: &Position, side: Side) -> String {
        match before.cells() ^ after.cells() {
            0 => name_capture(&self.0, before, after, side),
            _ => name_domino(&self.0, before, after),
        }
    }

    fn components(&self, position: &Position, components: &mut Vec<Component>) {
        // Stones that are joined to no enemy will never leave their cells.
        let around = |cells| self.0.around(cells);
        let stones = flood(position.left & around(position.right), position.left | position.right, around);
        for region in regions(stones | position.empty, around).filter(|region| !region.is_power_of_two()) {
            components.push(self.0.standard(&position.map(|cells| cells & region)).into());
        }
    }
}
