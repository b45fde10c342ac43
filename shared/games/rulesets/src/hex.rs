//! Hex and Y: a player colours a cell, and wins with a chain that touches all that player's borders.

mod alone;
mod connections;
mod inferior;
mod network;

use plygrid_game::Side;

use crate::bits::each;
use crate::hexagons::Hexagons;
use crate::{Appraisal, Candidate, Cells, Component, Fault, Kind, LEFT, Law, Position, RIGHT, Reading, Ruleset};

/// What a chain does to the rest of the game. Played alone, both forms have the same winner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// It stops both players.
    AllSmall,
    /// It stops only the opponent, so that its owner has a free move for each empty cell.
    NonAllSmall,
}

struct Connection {
    name: &'static str,
    form: Form,
    board: Hexagons,
}

/// Reads `RxC`, or rows of `.XO#`.
pub fn read(form: Form, text: &str) -> Result<Reading, Fault> {
    let (board, position) = Hexagons::read_rhombus(text)?;
    let name = if form == Form::AllSmall { "hex" } else { "hex/non-all-small" };
    Ok(Reading::of(Connection { name, form, board }, position))
}

/// Reads the triangle's side, or rows of `.XO#` that grow by one.
pub fn read_y(form: Form, text: &str) -> Result<Reading, Fault> {
    let (board, position) = Hexagons::read_triangle(text)?;
    let name = if form == Form::AllSmall { "y" } else { "y/non-all-small" };
    Ok(Reading::of(Connection { name, form, board }, position))
}

/// Puts a win first, then a block of the opponent's win, then the middle of the board.
pub(crate) fn rank(board: &Hexagons, before: &Position, cell: Cells, side: Side) -> i32 {
    let wins = |side| i32::from(board.links(before, side) & cell != 0);
    ((2 * wins(side) + wins(side.opponent())) << 20) + board.centrality(cell)
}

impl Connection {
    fn legal(&self, position: &Position, side: Side) -> Cells {
        let has_chain = |side| self.board.has_chain(position, side);
        if has_chain(side.opponent()) || self.form == Form::AllSmall && has_chain(side) { 0 } else { position.empty }
    }
}

impl Ruleset for Connection {
    named!(by name, Kind::Partisan);
    drawn_by!(board);
    moves_named_by!(board);
    small_up_to!(6, empty);
    edition!(2);

    fn options(&self, position: &Position, side: Side, options: &mut Vec<Position>) {
        options.extend(each(self.legal(position, side)).map(|cell| position.placing(side, cell)));
    }

    fn law(&self) -> Option<Law> {
        Some(self.board.law())
    }

    fn components(&self, position: &Position, components: &mut Vec<Component>) {
        if self.legal(position, LEFT) != 0 || self.legal(position, RIGHT) != 0 {
            components.push(self.board.standard(position).into());
        }
    }

    fn rank(&self, before: &Position, after: &Position, side: Side) -> i32 {
        rank(&self.board, before, before.empty ^ after.empty, side)
    }

    fn wins_alone(&self, component: &Position, mover: Side) -> Option<bool> {
        let legal = self.legal(component, mover);
        if legal == 0 {
            Some(false)
        } else if self.board.links(component, mover) & (legal | component.sides(mover).0) != 0 {
            Some(true)
        } else {
            ((self.board.links(component, mover.opponent()) & legal).count_ones() > 1).then_some(false)
        }
    }

    fn appraise_alone(&self, component: &Position, mover: Side) -> Appraisal {
        match alone::is_in_reach(&self.board, component) {
            true => alone::appraise(&self.board, component, mover),
            false => Appraisal::default(),
        }
    }

    fn candidates_alone(&self, component: &Position, side: Side, candidates: &mut Vec<Candidate>) -> bool {
        let is_in_reach = alone::is_in_reach(&self.board, component);
        if is_in_reach {
            alone::list(&self.board, component, side, candidates);
        }
        is_in_reach
    }
}
