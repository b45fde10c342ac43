//! Townsend's 3-6-9: a player places a neutral stone, and scores for each line through it with 3, 6 or 9 stones.
//!
//! The stones are a position's `left`.

use plygrid_game::{Score, Side};

use crate::bits::{each, index};
use crate::grid::Grid;
use crate::lead::read_lead;
use crate::text::settings;
use crate::{Cells, Fault, Kind, LEFT, Position, Reading, Ruleset, fail_if};

const LONGEST_SIDE: usize = 9;

struct ThreeSixNine {
    grid: Grid,
    /// By cell: its row, its column and its two diagonals.
    lines: Vec<[Cells; 4]>,
}

/// Reads `RxC` or rows of `.XO#`, in which either colour is just a stone, and then `;score=` with Left's lead.
pub fn read(text: &str) -> Result<Reading, Fault> {
    let (body, [score]) = settings(text, ["score"])?;
    let (grid, position) = Grid::read(body, Grid::empty)?;
    fail_if!(grid.rows.max(grid.columns) > LONGEST_SIDE, body, "a side has at most {LONGEST_SIDE} cells");
    let names = |cell: Cells| {
        let (row, column) = grid.place(index(cell));
        [row, column, row + column, row + LONGEST_SIDE - column]
    };
    let line = |cell, way: usize| each(grid.all).filter(|&other| names(other)[way] == names(cell)[way]).sum();
    let lines = each(grid.all).map(|cell| std::array::from_fn(|way| line(cell, way))).collect();
    let position = Position { left: position.left | position.right, right: 0, ..position };
    Ok(Reading::of(ThreeSixNine { grid, lines }, position.with_lead(read_lead(score)?)))
}

impl ThreeSixNine {
    /// For a stone on a free cell.
    fn points(&self, position: &Position, cell: Cells) -> usize {
        let counts = self.lines[index(cell)].map(|line| 1 + (line & position.left).count_ones() as usize);
        counts.into_iter().filter(|count| count % 3 == 0).sum::<usize>() / 3
    }
}

impl Ruleset for ThreeSixNine {
    named!("3-6-9", Kind::Scoring { has_points: true });
    moves_named_by!(grid);

    fn board(&self) -> String {
        self.grid.identity()
    }

    fn options(&self, position: &Position, side: Side, options: &mut Vec<Position>) {
        let after = |cell| position.placing(LEFT, cell).scoring(side, self.points(position, cell));
        options.extend(each(position.empty).map(after));
    }

    fn write(&self, position: &Position) -> String {
        self.grid.write(position) + &position.write_lead()
    }

    fn diagram(&self, position: &Position) -> String {
        self.grid.diagram(position) + &position.write_lead().replace(';', "\n")
    }

    fn payoff(&self, position: &Position, _: Side) -> Score {
        position.lead()
    }

    fn bank(&self, position: &Position) -> (Score, Position) {
        let rest = position.with_lead(0);
        (position.lead(), if rest.empty == 0 { rest } else { self.grid.standard(&rest) })
    }

    /// The points that it gets, less the most that it offers.
    fn rank(&self, before: &Position, after: &Position, _: Side) -> i32 {
        let offered = each(after.empty).map(|cell| self.points(after, cell)).max().unwrap_or(0);
        (after.lead() - before.lead()).abs() - offered as i32
    }
}
