//! Atropos: a move colours a circle next to the last one, and may not make three mutual neighbours all different.
//!
//! A position's three sets are the three colours, and `extra` is the last circle while it has an empty neighbour.

use plygrid_game::Side;

use crate::bits::each;
use crate::last_move;
use crate::text::{number, settings};
use crate::triangle::{MAX_SIDE, Triangle};
use crate::{Cells, Fault, Kind, Position, Reading, Ruleset};

/// Values of positions with at most this many empty circles are computed and kept.
const SMALL: u32 = 5;

const SYMBOLS: [char; 4] = ['R', 'G', 'B', '.'];

/// How much the border adds to the side of the empty triangle.
const BORDER: usize = 3;

struct Atropos(Triangle);

/// Reads the side of the empty triangle, or rows of `.RGB` that include the border, and `;last=CELL`.
pub fn read(text: &str) -> Result<Reading, Fault> {
    let (body, [last]) = settings(text, ["last"])?;
    let (triangle, [red, green, blue, _]) = if body.starts_with(|first: char| first.is_ascii_digit()) {
        bordered(number(body, "the side", 1..=MAX_SIDE - BORDER)? + BORDER)
    } else {
        Triangle::read_symbols(body, SYMBOLS)?
    };
    let last = last_move::read(last, red | green | blue, |name| triangle.read_cell(name))?;
    let rules = Atropos(triangle);
    let position = rules.position([red, green, blue], last);
    Ok(Reading::of(rules, position))
}

/// Clockwise, each side alternates its two corners' colours. It repeats the first, or a corner could hold all three.
fn bordered(side: usize) -> (Triangle, [Cells; 4]) {
    let (triangle, mut sets, last) = (Triangle::new(side), [0; 4], side - 1);
    for step in 0..last {
        for (corner, (row, column)) in [(step, step), (last, last - step), (last - step, 0)].into_iter().enumerate() {
            sets[(corner + usize::from(step > 0 && step % 2 == 0)) % 3] |= triangle.cell(row, column);
        }
    }
    (triangle, sets)
}

fn colours(position: &Position) -> [Cells; 3] {
    [position.left, position.right, position.empty]
}

impl Atropos {
    fn position(&self, [left, right, empty]: [Cells; 3], last: Cells) -> Position {
        let binds = self.0.around(last) & !(left | right | empty) != 0;
        Position { left, right, empty, extra: if binds { last_move::pack(last) } else { 0 } }
    }

    fn free(&self, position: &Position) -> Cells {
        self.0.all & !position.cells()
    }

    fn rows(&self, position: &Position) -> String {
        self.0.write_symbols([position.left, position.right, position.empty, self.free(position)], SYMBOLS)
    }

    fn last(&self, position: &Position) -> String {
        last_move::write("last", last_move::unpack(position.extra), |cell| self.0.name(cell))
    }
}

impl Ruleset for Atropos {
    named!("atropos", Kind::Impartial);

    fn board(&self) -> String {
        format!("side {}", self.0.side())
    }

    fn options(&self, position: &Position, _: Side, options: &mut Vec<Position>) {
        let allowed = if position.extra == 0 { self.0.all } else { self.0.around(last_move::unpack(position.extra)) };
        for circle in each(allowed & self.free(position)) {
            let near = colours(position).map(|set| set & self.0.around(circle));
            for colour in (0..3).filter(|colour| self.0.around(near[(colour + 1) % 3]) & near[(colour + 2) % 3] == 0) {
                let mut sets = colours(position);
                sets[colour] |= circle;
                options.push(self.position(sets, circle));
            }
        }
    }

    fn write(&self, position: &Position) -> String {
        self.rows(position) + &self.last(position)
    }

    fn name_move(&self, before: &Position, after: &Position, _: Side) -> String {
        let circle = before.cells() ^ after.cells();
        let colour = colours(after).iter().position(|set| set & circle != 0).unwrap_or_default();
        format!("{}={}", self.0.name(circle), SYMBOLS[colour])
    }

    fn diagram(&self, position: &Position) -> String {
        self.0.draw(&self.rows(position)) + &self.last(position).replace(';', "\n")
    }

    fn is_small(&self, component: &Position) -> bool {
        self.free(component).count_ones() <= SMALL
    }
}
