//! Toads and Frogs: `X` goes right and `O` left, to the next cell or over one enemy, if that cell is empty.

use plygrid_game::Side;

use crate::bits::{each, flood, regions};
use crate::grid::{Cornered, Direction, Grid};
use crate::{Cells, Component, Fault, Kind, LEFT, Position, RIGHT, Reading, Ruleset};

struct Toads(Grid);

/// Reads one or more rows of `.XO#`.
pub fn read(text: &str) -> Result<Reading, Fault> {
    let (grid, [empty, left, right, _]) = Grid::read_symbols(text, ['.', 'X', 'O', '#'])?;
    Ok(Reading::of(Toads(grid), Position { left, right, empty, extra: 0 }))
}

impl Toads {
    fn forward(&self, cells: Cells, side: Side) -> Cells {
        self.0.step(cells, if side == LEFT { Direction::Right } else { Direction::Left })
    }

    /// The pieces of `side` that could move if the `open` cells were empty.
    fn movers(&self, position: &Position, side: Side, open: Cells) -> Cells {
        let ((own, other), behind) = (position.sides(side), self.forward(open, side.opponent()));
        own & (behind | self.forward(behind & other, side.opponent()))
    }
}

impl Ruleset for Toads {
    named!("toads", Kind::Partisan);
    drawn_by!(0);
    small_up_to!(9, cells());

    fn options(&self, position: &Position, side: Side, options: &mut Vec<Position>) {
        for from in each(self.movers(position, side, position.empty)) {
            let next = self.forward(from, side);
            let to = if next & position.empty != 0 { next } else { self.forward(next, side) };
            options.push(position.moving(side, from, to));
        }
    }

    fn name_move(&self, before: &Position, after: &Position, side: Side) -> String {
        self.0.name_slide(before.sides(side).0, after.sides(side).0)
    }

    fn components(&self, position: &Position, components: &mut Vec<Component>) {
        // A piece that can never move can never be jumped either, so it is as good as a wall.
        let freed = |open| self.movers(position, LEFT, open) | self.movers(position, RIGHT, open);
        let live = flood(position.empty, position.cells(), freed);
        let strips = regions(live, |cells| self.forward(cells, LEFT));
        for strip in strips.filter(|strip| strip & !position.empty != 0) {
            let Cornered { position: plus, height: _, width } = self.0.to_corner(&position.map(|cells| cells & strip));
            let mirrored = plus.map(|cells| cells.reverse_bits() >> (Cells::BITS as usize - width));
            components.push(Component::of_pair(plus, mirrored.with_sides(RIGHT, mirrored.left, mirrored.right)));
        }
    }

    fn rank(&self, _: &Position, after: &Position, side: Side) -> i32 {
        let movers = |side| self.movers(after, side, after.empty).count_ones() as i32;
        movers(side) - movers(side.opponent())
    }
}
