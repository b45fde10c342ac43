//! PushPush: a move slides the disc until a wall stops it, and the game ends when it stops on a goal.
//!
//! A position's `empty` is the disc's cell. A finished one has no disc, and a 1 in the winner's set.

mod solo;

use plygrid_game::{Score, Side};

use crate::bits::flood;
use crate::grid::{Direction, Grid};
use crate::text::{quote, settings};
use crate::{Cells, Fault, Kind, LEFT, Parsed, Position, RIGHT, Reading, Ruleset, side_name};
pub use solo::read_solo;

const DIRECTIONS: [(Direction, &str); 4] =
    [(Direction::Up, "up"), (Direction::Down, "down"), (Direction::Left, "left"), (Direction::Right, "right")];

/// Who wins when the disc stops on a goal.
#[derive(Clone, Copy, Debug, derive_more::Display, PartialEq, Eq)]
#[display(rename_all = "lowercase")]
pub enum Variant {
    /// Whoever moved it. Endless play is a draw.
    Impartial,
    /// The goal's owner. Endless play is a draw.
    Balanced,
    /// Left. Right wins endless play.
    Roles,
}

struct PushPush {
    variant: Variant,
    grid: Grid,
    /// Every cell that is not a wall.
    floor: Cells,
    /// Each goal's symbol and cell.
    goals: Vec<(char, Cells)>,
}

/// Reads rows of `.#` with a disc `D` and a goal `G`, or goals `X` and `O` in the balanced game.
/// A finished game has `;winner=left` or `;winner=right` in place of the disc.
pub fn read(variant: Variant, text: &str) -> Result<Reading, Fault> {
    let (body, [winner]) = settings(text, ["winner"])?;
    let (rules, disc) = PushPush::read(variant, body, winner.is_none())?;
    let position = match winner {
        None => Position::of_empty(disc),
        Some(winner) if disc != 0 => return Err(Fault::at(winner, "a game that has a winner has no disc")),
        Some(winner) => {
            let side = [LEFT, RIGHT].into_iter().find(|&side| side_name(side).eq_ignore_ascii_case(winner));
            let cause = || format!("the winner is left or right, not {}", quote(winner));
            won_by(side.ok_or_else(|| Fault::at(winner, cause()))?)
        }
    };
    Ok(Reading::of(rules, position))
}

fn won_by(side: Side) -> Position {
    Position::default().with_sides(side, 1, 0)
}

fn winner(position: &Position) -> Option<Side> {
    [LEFT, RIGHT].into_iter().find(|&side| *position == won_by(side))
}

impl PushPush {
    /// The board, and the disc's cell.
    fn read(variant: Variant, rows: &str, needs_disc: bool) -> Parsed<(PushPush, Cells)> {
        let (grid, walls, disc, goals) = if variant == Variant::Balanced {
            let (grid, [_, walls, disc, left, right]) = <Grid>::read_symbols(rows, ['.', '#', 'D', 'X', 'O'])?;
            (grid, walls, disc, vec![('X', left), ('O', right)])
        } else {
            let (grid, [_, walls, disc, goal]) = Grid::read_symbols(rows, ['.', '#', 'D', 'G'])?;
            (grid, walls, disc, vec![('G', goal)])
        };
        let mut pieces = goals.iter().copied().chain(needs_disc.then_some(('D', disc)));
        if let Some((symbol, cells)) = pieces.find(|(_, cells)| !cells.is_power_of_two()) {
            return Err(Fault::at(rows, format!("the board must have one {symbol}, not {}", cells.count_ones())));
        }
        Ok((PushPush { variant, floor: grid.all & !walls, grid, goals }, disc))
    }

    /// The position after a slide, unless the disc cannot go that way.
    fn slide(&self, position: &Position, side: Side, direction: Direction) -> Option<Position> {
        let path = flood(position.empty, self.floor, |cells| self.grid.step(cells, direction)) ^ position.empty;
        let far = path.checked_ilog2()?;
        let stop =
            1 << if matches!(direction, Direction::Down | Direction::Right) { far } else { path.trailing_zeros() };
        Some(match self.goals.iter().find(|&&(_, goal)| goal == stop) {
            None => Position::of_empty(stop),
            Some(_) if self.variant == Variant::Impartial => won_by(side),
            Some(('O', _)) => won_by(RIGHT),
            Some(_) => won_by(LEFT),
        })
    }

    fn endless(&self) -> Score {
        if self.variant == Variant::Roles { -1 } else { 0 }
    }

    fn rows(&self, disc: Cells) -> String {
        let sets = || [('D', disc)].into_iter().chain(self.goals.iter().copied()).chain([('.', self.floor)]);
        self.grid.write_symbols(|cell| sets().find(|(_, set)| set & cell != 0).map_or('#', |(symbol, _)| symbol))
    }
}

fn write_winner(position: &Position, separator: char) -> String {
    winner(position).map_or(String::new(), |side| format!("{separator}winner={}", side_name(side)))
}

impl Ruleset for PushPush {
    fn name(&self) -> String {
        format!("pushpush/{}", self.variant)
    }

    fn board(&self) -> String {
        self.rows(0)
    }

    fn kind(&self) -> Kind {
        Kind::Loopy { endless: self.endless() }
    }

    fn options(&self, position: &Position, side: Side, options: &mut Vec<Position>) {
        options.extend(Direction::ALL.into_iter().filter_map(|direction| self.slide(position, side, direction)));
    }

    fn write(&self, position: &Position) -> String {
        self.rows(position.empty) + &write_winner(position, ';')
    }

    fn name_move(&self, before: &Position, after: &Position, side: Side) -> String {
        let found = DIRECTIONS.into_iter().find(|&(direction, _)| self.slide(before, side, direction) == Some(*after));
        found.map_or("", |(_, name)| name).into()
    }

    fn diagram(&self, position: &Position) -> String {
        self.grid.draw(&self.rows(position.empty), 0) + &write_winner(position, '\n')
    }

    /// A disc that is walled in never reaches a goal, just as in endless play.
    fn payoff(&self, position: &Position, _: Side) -> Score {
        winner(position).map_or(self.endless(), |side| if side == LEFT { 1 } else { -1 })
    }
}
