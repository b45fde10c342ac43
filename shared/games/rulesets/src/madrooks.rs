//! Mad Rooks: a rook that sees an enemy may only capture, and one that sees none may only move to where it does.

use plygrid_game::Side;

use crate::bits::{each, regions};
use crate::clobber::name_capture;
use crate::grid::Grid;
use crate::lines::ROOK;
use crate::{Component, Fault, Kind, Position, Reading, Ruleset};

/// Values of components with at most this many cells, or just two rooks, are computed and kept.
const SMALL: u32 = 6;

struct MadRooks(Grid);

/// Reads rows of `.XO#`, or `RxC` for a checkerboard.
pub fn read(text: &str) -> Result<Reading, Fault> {
    let (grid, position) = Grid::read(text, Grid::checkered)?;
    Ok(Reading::of(MadRooks(grid), position))
}

impl Ruleset for MadRooks {
    named!("madrooks", Kind::Partisan);
    drawn_by!(0);

    fn options(&self, position: &Position, side: Side, options: &mut Vec<Position>) {
        let (own, other) = position.sides(side);
        let engaged = self.0.sight(other, position.empty, ROOK);
        for from in each(own) {
            let targets = if from & engaged != 0 { other } else { engaged & position.empty };
            let reached = self.0.sight(from, position.empty, ROOK) & targets;
            options.extend(each(reached).map(|to| position.moving(side, from, to)));
        }
    }

    fn name_move(&self, before: &Position, after: &Position, side: Side) -> String {
        if is_capture(before, after) {
            name_capture(&self.0, before, after, side)
        } else {
            self.0.name_slide(before.sides(side).0, after.sides(side).0)
        }
    }

    fn components(&self, position: &Position, components: &mut Vec<Component>) {
        let regions = regions(position.cells(), |cells| self.0.around(cells));
        for region in regions.filter(|region| region & position.left != 0 && region & position.right != 0) {
            components.push(self.0.standard_with_colours(&position.map(|cells| cells & region)));
        }
    }

    fn is_small(&self, component: &Position) -> bool {
        component.cells().count_ones() <= SMALL || (component.left | component.right).count_ones() <= 2
    }

    /// Captures come first, and among them those after which the fewest rooks can be taken back.
    fn rank(&self, before: &Position, after: &Position, side: Side) -> i32 {
        let (own, other) = after.sides(side);
        4 * i32::from(is_capture(before, after)) - (self.0.sight(other, after.empty, ROOK) & own).count_ones() as i32
    }
}

fn is_capture(before: &Position, after: &Position) -> bool {
    before.empty & !after.empty == 0
}
