//! Konane: a stone jumps over an enemy into the empty cell beyond and removes it, and may go on in the same line.

use plygrid_game::Side;

use crate::bits::{each, regions_meeting, union};
use crate::clobber::name_capture;
use crate::grid::{Direction, Grid};
use crate::{Bits, Component, Fault, Kind, LEFT, Law, Position, RIGHT, Reading, Ruleset};

/// Values of components with at most this many stones are computed and kept.
const SMALL: u32 = 6;

struct Konane<C>(Grid<C>);

/// Reads rows of `.XO#`, or `RxC` for a checkerboard without two neighbouring stones in its middle.
pub fn read<C: Bits>(text: &str) -> Result<Reading<C>, Fault> {
    let (grid, position) = Grid::read(text, start)?;
    Ok(Reading::of(Konane(grid), position))
}

fn start<C: Bits>(grid: &Grid<C>) -> Position<C> {
    let middle = grid.cell((grid.rows - 1) / 2, (grid.columns - 1) / 2);
    let empty = middle | grid.step(middle, if grid.columns > 1 { Direction::Right } else { Direction::Down });
    Position { empty, ..grid.checkered().map(|stones| stones & !empty) }
}

impl<C: Bits> Konane<C> {
    /// Where `stones` of `side` land after one jump.
    fn jump(&self, position: &Position<C>, side: Side, stones: C, direction: Direction) -> C {
        self.0.step(self.0.step(stones, direction) & position.sides(side).1, direction) & position.empty
    }

    /// The number of a side's first jumps, and of the stones that make them.
    fn mobility(&self, position: &Position<C>, side: Side) -> (i32, i32) {
        let (own, other) = position.sides(side);
        let jumpers = Direction::ALL.map(|back| self.0.step(self.0.step(position.empty, back) & other, back) & own);
        let all = union(jumpers);
        (jumpers.iter().map(|stones| stones.count_ones() as i32).sum(), all.count_ones() as i32)
    }

    fn landings(&self, position: &Position<C>, side: Side) -> C {
        let jump = |direction| self.jump(position, side, position.sides(side).0, direction);
        union(Direction::ALL.map(jump))
    }
}

impl<C: Bits> Ruleset<C> for Konane<C> {
    named!("konane", Kind::Partisan);
    drawn_by!(0, C);
    splits_locally!();

    fn grid(&self) -> Option<&Grid<C>> {
        Some(&self.0)
    }

    fn options(&self, position: &Position<C>, side: Side, options: &mut Vec<Position<C>>) {
        let (own, other) = position.sides(side);
        for from in each(own & self.0.around(other)) {
            for direction in Direction::ALL {
                let (mut at, mut taken) = (from, C::NONE);
                while let Some(to) = each(self.jump(position, side, at, direction)).next() {
                    (at, taken) = (to, taken | self.0.step(at, direction));
                    let after = position.with_sides(side, own ^ from ^ to, other ^ taken);
                    options.push(Position { empty: position.empty ^ from ^ to ^ taken, ..after });
                }
            }
        }
    }

    fn name_move(&self, before: &Position<C>, after: &Position<C>, side: Side) -> String {
        name_capture(&self.0, before, after, side)
    }

    fn law(&self) -> Option<Law> {
        Some(Law::Jumps { rows: self.0.rows, columns: self.0.columns })
    }

    /// Stones can cross empty cells, so only blocked ones divide the board.
    fn components_after(&self, position: &Position<C>, changed: C, components: &mut Vec<Component<C>>) {
        let landings = self.landings(position, LEFT) | self.landings(position, RIGHT);
        let regions = regions_meeting(position.cells(), changed, |cells| self.0.around(cells));
        for region in regions.filter(|region| region.meets(landings)) {
            components.push(self.0.standard_turning_with_colours(&position.map(|cells| cells & region)));
        }
    }

    fn is_small(&self, component: &Position<C>) -> bool {
        (component.left | component.right).count_ones() <= SMALL
    }

    fn ranks_well(&self) -> bool {
        true
    }

    /// Leaving the opponent few jumps matters most.
    fn rank(&self, _: &Position<C>, after: &Position<C>, side: Side) -> i32 {
        let (own_jumps, own_jumpers) = self.mobility(after, side);
        let (other_jumps, other_jumpers) = self.mobility(after, side.opponent());
        let contacts = self.0.links(after.left, after.right) + self.0.links(after.right, after.left);
        5 * own_jumps - 4 * own_jumpers - 16 * other_jumps - 2 * other_jumpers - 2 * contacts
    }
}
