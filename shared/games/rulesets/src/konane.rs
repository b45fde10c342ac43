//! Konane: a stone jumps over an enemy into the empty cell beyond and removes it, and may go on in the same line.

use plygrid_game::Side;

use crate::clobber::name_capture;
use crate::grid::{Direction, Grid};
use crate::position::{each, regions};
use crate::{Cells, Component, Fault, Kind, LEFT, Position, RIGHT, Reading, Ruleset};

/// Values of components with at most this many stones are computed and kept.
const SMALL: u32 = 8;

struct Konane(Grid);

/// Reads rows of `.XO#`, or `RxC` for a checkerboard without two neighbouring stones in its middle.
pub fn read(text: &str) -> Result<Reading, Fault> {
    let (grid, position) = Grid::read(text, start)?;
    Ok(Reading::of(Konane(grid), position))
}

fn start(grid: &Grid) -> Position {
    let middle = grid.cell((grid.rows - 1) / 2, (grid.columns - 1) / 2);
    let empty = middle | grid.step(middle, if grid.columns > 1 { Direction::Right } else { Direction::Down });
    Position { empty, ..grid.checkered().map(|stones| stones & !empty) }
}

impl Konane {
    /// Where `stones` of `side` land after one jump.
    fn jump(&self, position: &Position, side: Side, stones: Cells, direction: Direction) -> Cells {
        self.0.step(self.0.step(stones, direction) & position.sides(side).1, direction) & position.empty
    }

    /// The number of a side's first jumps, and of the stones that make them.
    fn mobility(&self, position: &Position, side: Side) -> (i32, i32) {
        let (own, other) = position.sides(side);
        let jumpers = Direction::ALL.map(|back| self.0.step(self.0.step(position.empty, back) & other, back) & own);
        let all = jumpers.iter().fold(0, |all, stones| all | stones);
        (jumpers.iter().map(|stones| stones.count_ones() as i32).sum(), all.count_ones() as i32)
    }

    fn landings(&self, position: &Position, side: Side) -> Cells {
        let jump = |direction| self.jump(position, side, position.sides(side).0, direction);
        Direction::ALL.into_iter().fold(0, |all, direction| all | jump(direction))
    }
}

impl Ruleset for Konane {
    named!("konane", Kind::Partisan);
    drawn_by!(0);

    fn options(&self, position: &Position, side: Side, options: &mut Vec<Position>) {
        let (own, other) = position.sides(side);
        for from in each(own & self.0.around(other)) {
            for direction in Direction::ALL {
                let (mut at, mut taken) = (from, 0);
                while let to @ 1.. = self.jump(position, side, at, direction) {
                    (at, taken) = (to, taken | self.0.step(at, direction));
                    let after = position.with_sides(side, own ^ from ^ to, other ^ taken);
                    options.push(Position { empty: position.empty ^ from ^ to ^ taken, ..after });
                }
            }
        }
    }

    fn name_move(&self, before: &Position, after: &Position, side: Side) -> String {
        name_capture(&self.0, before, after, side)
    }

    /// Stones can cross empty cells, so only blocked ones divide the board.
    fn components(&self, position: &Position, components: &mut Vec<Component>) {
        let landings = self.landings(position, LEFT) | self.landings(position, RIGHT);
        for region in regions(position.cells(), |cells| self.0.around(cells)).filter(|region| region & landings != 0) {
            components.push(self.0.standard_with_colours(&position.map(|cells| cells & region)));
        }
    }

    fn is_small(&self, component: &Position) -> bool {
        (component.left | component.right).count_ones() <= SMALL
    }

    /// Leaving the opponent few jumps matters most.
    fn rank(&self, _: &Position, after: &Position, side: Side) -> i32 {
        let (own_jumps, own_jumpers) = self.mobility(after, side);
        let (other_jumps, other_jumpers) = self.mobility(after, side.opponent());
        let contacts = self.0.links(after.left, after.right) + self.0.links(after.right, after.left);
        5 * own_jumps - 4 * own_jumpers - 16 * other_jumps - 2 * other_jumpers - 2 * contacts
    }
}
