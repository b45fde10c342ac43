//! Clobber: a stone moves on to an adjacent enemy stone, which is removed.

use plygrid_cgt::Simple;
use plygrid_game::Side;

use crate::grid::Grid;
use crate::position::{each, regions};
use crate::{Component, Fault, Kind, Law, Position, Reading, Ruleset};

struct Clobber(Grid);

/// Reads rows of `.XO#`, or `RxC` for a checkerboard.
pub fn read(text: &str) -> Result<Reading, Fault> {
    let (grid, position) = Grid::read(text, Grid::checkered)?;
    Ok(Reading::of(Clobber(grid), position))
}

/// Appends the position after each capture. Clobbineering has the same ones.
pub(crate) fn captures(grid: &Grid, position: &Position, side: Side, options: &mut Vec<Position>) {
    let (own, other) = position.sides(side);
    for from in each(own & grid.around(other)) {
        options.extend(each(grid.around(from) & other).map(|to| position.moving(side, from, to)));
    }
}

/// `a1xb1`, for any move that takes one piece with another.
pub(crate) fn name_capture(grid: &Grid, before: &Position, after: &Position, side: Side) -> String {
    let (before, after) = (before.sides(side).0, after.sides(side).0);
    format!("{}x{}", grid.name(before & !after), grid.name(after & !before))
}

impl Ruleset for Clobber {
    named!("clobber", Kind::Partisan);
    drawn_by!(0);
    small_up_to!(8, cells());
    edition!(2);

    fn options(&self, position: &Position, side: Side, options: &mut Vec<Position>) {
        captures(&self.0, position, side, options);
    }

    fn name_move(&self, before: &Position, after: &Position, side: Side) -> String {
        name_capture(&self.0, before, after, side)
    }

    fn law(&self) -> Option<Law> {
        Some(Law::Captures { rows: self.0.rows, columns: self.0.columns })
    }

    fn components(&self, position: &Position, components: &mut Vec<Component>) {
        for region in regions(position.left | position.right, |cells| self.0.around(cells)) {
            let stones =
                Position { left: position.left & region, right: position.right & region, ..Position::default() };
            if stones.left != 0 && stones.right != 0 {
                components.push(self.0.standard_with_colours(&stones));
            }
        }
    }

    fn simple_value(&self, component: &Position) -> Option<Simple> {
        self.0.is_own_negative(component).then(Simple::default)
    }

    /// Few contacts between the colours end the game soon, and stones that stay together keep their moves.
    fn merit(&self, position: &Position, side: Side) -> i32 {
        let (own, other) = position.sides(side);
        2 * self.0.links(own, own) - 4 * (self.0.links(own, other) + self.0.links(other, own))
    }
}
