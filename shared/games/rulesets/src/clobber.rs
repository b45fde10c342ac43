//! Clobber: a stone moves on to an adjacent enemy stone, which is removed.

use plygrid_cgt::Simple;
use plygrid_game::Side;

use crate::bits::{each, regions_meeting};
use crate::grid::Grid;
use crate::{Bits, Component, Fault, Kind, Law, Position, Reading, Ruleset};

struct Clobber<C>(Grid<C>);

/// Reads rows of `.XO#`, or `RxC` for a checkerboard.
pub fn read<C: Bits>(text: &str) -> Result<Reading<C>, Fault> {
    let (grid, position) = Grid::read(text, Grid::checkered)?;
    Ok(Reading::of(Clobber(grid), position))
}

/// Appends the position after each capture. Clobbineering has the same ones.
pub(crate) fn captures<C: Bits>(grid: &Grid<C>, position: &Position<C>, side: Side, options: &mut Vec<Position<C>>) {
    let (own, other) = position.sides(side);
    for from in each(own & grid.around(other)) {
        options.extend(each(grid.around(from) & other).map(|to| position.moving(side, from, to)));
    }
}

/// `a1xb1`, for any move that takes one piece with another.
pub(crate) fn name_capture<C: Bits>(grid: &Grid<C>, before: &Position<C>, after: &Position<C>, side: Side) -> String {
    let (before, after) = (before.sides(side).0, after.sides(side).0);
    format!("{}x{}", grid.name(before & !after), grid.name(after & !before))
}

impl<C: Bits> Ruleset<C> for Clobber<C> {
    named!("clobber", Kind::Partisan);
    drawn_by!(0, C);
    splits_locally!();
    small_up_to!(9, cells(), C);
    edition!(2);

    fn grid(&self) -> Option<&Grid<C>> {
        Some(&self.0)
    }

    fn options(&self, position: &Position<C>, side: Side, options: &mut Vec<Position<C>>) {
        captures(&self.0, position, side, options);
    }

    fn name_move(&self, before: &Position<C>, after: &Position<C>, side: Side) -> String {
        name_capture(&self.0, before, after, side)
    }

    fn law(&self) -> Option<Law> {
        Some(Law::Captures { rows: self.0.rows, columns: self.0.columns })
    }

    fn components_after(&self, position: &Position<C>, changed: C, components: &mut Vec<Component<C>>) {
        let seeds = changed | self.0.around(changed);
        for region in regions_meeting(position.left | position.right, seeds, |cells| self.0.around(cells)) {
            let stones =
                Position { left: position.left & region, right: position.right & region, ..Position::default() };
            if !stones.left.is_empty() && !stones.right.is_empty() {
                components.push(self.0.standard_turning_with_colours(&stones));
            }
        }
    }

    fn simple_value(&self, component: &Position<C>) -> Option<Simple> {
        self.0.is_own_negative(component).then(Simple::default)
    }

    /// Few contacts between the colours end the game soon, and stones that stay together keep their moves.
    fn merit(&self, position: &Position<C>, side: Side) -> i32 {
        let (own, other) = position.sides(side);
        2 * self.0.links(own, own) - 4 * (self.0.links(own, other) + self.0.links(other, own))
    }
}
