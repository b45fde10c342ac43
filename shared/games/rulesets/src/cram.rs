//! Cram: either player covers two adjacent free cells with a domino.

use plygrid_game::Side;

use crate::domineering::{dominoes, name_domino, pieces, read_free_cells};
use crate::grid::{Direction, Grid};
use crate::{Component, Fault, Kind, Position, Reading, Ruleset};

struct Cram(Grid);

/// Reads rows of `.#`, or `RxC` for an empty board.
pub fn read(text: &str) -> Result<Reading, Fault> {
    let (grid, position) = read_free_cells(text)?;
    Ok(Reading::of(Cram(grid), position))
}

impl Ruleset for Cram {
    named!("cram", Kind::Impartial);
    drawn_by!(0);
    small_up_to!(12, empty);

    fn options(&self, position: &Position, _: Side, options: &mut Vec<Position>) {
        dominoes(&self.0, position, Direction::Down, options);
        dominoes(&self.0, position, Direction::Right, options);
    }

    fn name_move(&self, before: &Position, after: &Position, _: Side) -> String {
        name_domino(&self.0, before, after)
    }

    fn components(&self, position: &Position, components: &mut Vec<Component>) {
        components.extend(pieces(&self.0, position).map(|piece| Component::from(self.0.standard(&piece))));
    }

    /// The fewer moves are left, the sooner the search ends.
    fn merit(&self, position: &Position, _: Side) -> i32 {
        -4 * self.0.links(position.empty, position.empty)
    }
}
