//! Amazons: a piece moves like a queen, and from there shoots an arrow like a queen, which blocks the cell it hits.

use plygrid_game::Side;

use crate::bits::{each, regions};
use crate::grid::Grid;
use crate::lines::QUEEN;
use crate::{Cells, Component, Fault, Kind, Position, Reading, Ruleset, fail_if};

/// The least side that has room for the usual start.
const MIN_START: usize = 4;

struct Amazons(Grid);

/// Reads rows of `.XO#`, or `RxC` for four pieces each, placed as on the usual 10x10 board.
pub fn read(text: &str) -> Result<Reading, Fault> {
    let is_cramped = <Grid>::read_size(text)?.is_some_and(|grid| grid.rows.min(grid.columns) < MIN_START);
    fail_if!(is_cramped, text, "the usual start needs {MIN_START} rows and columns; write out the rows");
    let (grid, position) = Grid::read(text, start)?;
    Ok(Reading::of(Amazons(grid), position))
}

fn start(grid: &Grid) -> Position {
    let (bottom, last) = (grid.rows - 1, grid.columns - 1);
    let pair = |row, column| grid.cell(row, column) | grid.cell(row, last - column);
    let left = pair(bottom, last / 3) | pair(bottom - bottom / 3, 0);
    let right = pair(0, last / 3) | pair(bottom / 3, 0);
    Position { left, right, empty: grid.all ^ left ^ right, extra: 0 }
}

impl Amazons {
    fn reach(&self, pieces: Cells, empty: Cells) -> Cells {
        self.0.sight(pieces, empty, QUEEN) & empty
    }
}

impl Ruleset for Amazons {
    named!("amazons", Kind::Partisan);
    drawn_by!(0);
    small_up_to!(6, cells());

    fn options(&self, position: &Position, side: Side, options: &mut Vec<Position>) {
        for from in each(position.sides(side).0) {
            for to in each(self.reach(from, position.empty)) {
                let moved @ Position { empty, .. } = position.moving(side, from, to);
                options.extend(each(self.reach(to, empty)).map(|arrow| Position { empty: empty ^ arrow, ..moved }));
            }
        }
    }

    fn name_move(&self, before: &Position, after: &Position, side: Side) -> String {
        let slide = self.0.name_slide(before.sides(side).0, after.sides(side).0);
        format!("{slide}/{}", self.0.name(before.cells() ^ after.cells()))
    }

    fn components(&self, position: &Position, components: &mut Vec<Component>) {
        let around = |cells| self.0.beside(cells, QUEEN);
        let steps = around(position.left | position.right) & position.empty;
        for region in regions(position.cells(), around).filter(|region| region & steps != 0) {
            components.push(self.0.standard_with_colours(&position.map(|cells| cells & region)));
        }
    }

    /// The lead in cells that one move reaches, and in those that only a second does.
    fn rank(&self, _: &Position, after: &Position, side: Side) -> i32 {
        let (own, other) = after.sides(side);
        let [own, other] = [own, other].map(|pieces| {
            let first = self.reach(pieces, after.empty);
            (first.count_ones() + (first | self.reach(first, after.empty)).count_ones()) as i32
        });
        own - other
    }
}
