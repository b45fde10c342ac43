//! Chomp: a move takes a cell, with all that are as far down and as far right. The top left one cannot be taken.

use plygrid_game::Side;

use crate::bits::{each, first_cells, flood, index};
use crate::grid::{Direction, Grid, MAX_CELLS};
use crate::text::number;
use crate::{Cells, Component, Fault, Kind, Position, Reading, Ruleset, fail_if};

const POISONED: Cells = 1;

struct Chomp {
    grid: Grid,
    /// By cell: what goes with it.
    bites: Vec<Cells>,
}

/// Reads `RxC`, or the lengths of the rows from the top, such as `4,2,2`.
pub fn read(text: &str) -> Result<Reading, Fault> {
    let (grid, cells) = match Grid::read_size(text)? {
        Some(grid) => (grid.clone(), grid.all),
        None => read_rows(text)?,
    };
    let onward = |cells| grid.step(cells, Direction::Down) | grid.step(cells, Direction::Right);
    let bites = each(grid.all).map(|cell| flood(cell, grid.all, onward)).collect();
    Ok(Reading::of(Chomp { grid, bites }, Position::of_empty(cells)))
}

fn read_rows(text: &str) -> Result<(Grid, Cells), Fault> {
    let (mut rows, mut columns, mut longest, mut cells) = (0, 0, MAX_CELLS, 0);
    for row in text.split(',') {
        longest = number(row, if rows == 0 { "a row" } else { "a row, being no longer than the last," }, 1..=longest)?;
        columns = longest.max(columns);
        let area = (rows + 1) * columns;
        fail_if!(area > MAX_CELLS, row, "the rows must fit in a rectangle of at most {MAX_CELLS} cells");
        cells |= first_cells::<Cells>(longest) << (rows * columns);
        rows += 1;
    }
    Ok((Grid::new(rows, columns), cells))
}

impl Ruleset for Chomp {
    named!("chomp", Kind::Impartial);
    moves_named_by!(grid);
    small_up_to!(20, empty);

    fn board(&self) -> String {
        self.grid.identity()
    }

    fn options(&self, position: &Position, _: Side, options: &mut Vec<Position>) {
        let bitten = |cell| Position::of_empty(position.empty & !self.bites[index(cell)]);
        options.extend(each(position.empty & !POISONED).map(bitten));
    }

    fn write(&self, position: &Position) -> String {
        let columns = self.grid.columns;
        let lengths = (0..self.grid.rows)
            .map(|row| (position.empty >> (row * columns) & first_cells::<Cells>(columns)).count_ones());
        Vec::from_iter(lengths.filter(|&length| length != 0).map(|length| length.to_string())).join(",")
    }

    fn diagram(&self, position: &Position) -> String {
        self.grid.diagram(position)
    }

    fn components(&self, position: &Position, components: &mut Vec<Component>) {
        components.extend((position.empty != POISONED).then(|| Component::from(*position)));
    }
}
