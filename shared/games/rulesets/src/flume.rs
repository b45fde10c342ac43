//! Flume: a player places a stone, and again if it has three or four stones beside it. The most stones win.
//!
//! Blocked cells and the ring around the board are neutral stones.

use plygrid_game::{Score, Side};

use crate::bits::each;
use crate::grid::Grid;
use crate::{Cells, Fault, Kind, LEFT, Position, Reading, Ruleset};

struct Flume(Grid);

/// Reads the board inside the ring, as `RxC` or rows of `.XO#`.
pub fn read(text: &str) -> Result<Reading, Fault> {
    let (grid, position) = Grid::read(text, Grid::empty)?;
    Ok(Reading::of(Flume(grid), position))
}

impl Flume {
    fn gives_another_move(&self, cell: Cells, empty: Cells) -> bool {
        (self.0.around(cell) & empty).count_ones() <= 1
    }
}

impl Ruleset for Flume {
    named!("flume", Kind::Scoring { has_points: true });
    drawn_by!(0);
    moves_named_by!(0);

    fn options(&self, position: &Position, side: Side, options: &mut Vec<Position>) {
        options.extend(each(position.empty).map(|cell| position.placing(side, cell)));
    }

    fn moves_again(&self, before: &Position, after: &Position) -> bool {
        self.gives_another_move(before.empty ^ after.empty, after.empty)
    }

    fn payoff(&self, position: &Position, _: Side) -> Score {
        position.left.count_ones() as Score - position.right.count_ones() as Score
    }

    fn bank(&self, position: &Position) -> (Score, Position) {
        let rest = Position::of_empty(position.empty);
        (self.payoff(position, LEFT), if rest.empty == 0 { rest } else { self.0.standard(&rest) })
    }

    /// Free stones come first, then moves that offer the opponent the fewest.
    fn rank(&self, before: &Position, after: &Position, _: Side) -> i32 {
        let neighbours = each(self.0.around(before.empty ^ after.empty) & after.empty);
        let offered = neighbours.filter(|&cell| self.gives_another_move(cell, after.empty)).count() as i32;
        if self.moves_again(before, after) { 1 } else { -offered }
    }
}
