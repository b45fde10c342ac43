//! Adjex: Hex in which a move must be next to the opponent's last one, if that has an empty neighbour.
//!
//! In a sum a player may move here twice running, so `extra` keeps a last move for each side.

use plygrid_game::Side;

use crate::bits::each;
use crate::hexagons::Hexagons;
use crate::text::settings;
use crate::{Cells, Component, Fault, Kind, LEFT, Position, RIGHT, Reading, Ruleset, hex, last_move};

const SETTINGS: [&str; 2] = ["lastX", "lastO"];

struct Adjex(Hexagons);

/// Reads a Hex board, and each side's last move as `;lastX=a1;lastO=b2`.
pub fn read(text: &str) -> Result<Reading, Fault> {
    let (body, [by_left, by_right]) = settings(text, SETTINGS)?;
    let (board, position) = Hexagons::read_rhombus(body)?;
    let last = |name, stones| last_move::read(name, stones, |name| board.read_cell(name));
    let last_moves = [last(by_left, position.left)?, last(by_right, position.right)?];
    let rules = Adjex(board);
    let position = rules.with_last_moves(position, last_moves);
    Ok(Reading::of(rules, position))
}

/// Left's and Right's.
fn last_moves(position: &Position) -> [Cells; 2] {
    [position.extra, position.extra >> 8].map(last_move::unpack)
}

impl Adjex {
    /// Forgets a last move that has no empty neighbour, since it binds nobody.
    fn with_last_moves(&self, position: Position, moves: [Cells; 2]) -> Position {
        let [left, right] =
            moves.map(|cell| if self.0.around(cell) & position.empty == 0 { 0 } else { last_move::pack(cell) });
        Position { extra: left | right << 8, ..position }
    }

    fn legal(&self, position: &Position, side: Side) -> Cells {
        match last_moves(position)[usize::from(side == LEFT)] {
            _ if self.0.has_chain(position, LEFT) || self.0.has_chain(position, RIGHT) => 0,
            0 => position.empty,
            last => position.empty & self.0.around(last),
        }
    }

    fn write_settings(&self, position: &Position) -> String {
        let named = SETTINGS.into_iter().zip(last_moves(position));
        named.map(|(setting, cell)| last_move::write(setting, cell, |cell| self.0.name(cell))).collect()
    }
}

impl Ruleset for Adjex {
    named!("adjex", Kind::Partisan);
    moves_named_by!(0);
    small_up_to!(5, empty);

    fn board(&self) -> String {
        self.0.identity()
    }

    fn options(&self, position: &Position, side: Side, options: &mut Vec<Position>) {
        let [left, right] = last_moves(position);
        options.extend(each(self.legal(position, side)).map(|cell| {
            self.with_last_moves(position.placing(side, cell), if side == LEFT { [cell, right] } else { [left, cell] })
        }));
    }

    fn write(&self, position: &Position) -> String {
        self.0.write(position) + &self.write_settings(position)
    }

    fn diagram(&self, position: &Position) -> String {
        self.0.diagram(position) + &self.write_settings(position).replace(';', "\n")
    }

    fn components(&self, position: &Position, components: &mut Vec<Component>) {
        // Either both players have a move or neither has.
        components.extend((self.legal(position, LEFT) != 0).then(|| Component::from(*position)));
    }

    fn rank(&self, before: &Position, after: &Position, side: Side) -> i32 {
        hex::rank(&self.0, before, before.empty ^ after.empty, side)
    }

    fn wins_alone(&self, component: &Position, mover: Side) -> Option<bool> {
        (self.0.links(component, mover) & self.legal(component, mover) != 0).then_some(true)
    }
}
