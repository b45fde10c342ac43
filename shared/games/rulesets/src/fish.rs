//! Hey, That's My Fish: penguins are placed on one-fish tiles, then slide and take the tile they leave.
//!
//! The fish on each tile belong to the board. A position has the penguins, the free tiles and a tally for each side.

use plygrid_game::{Score, Side};

use crate::bits::each;
use crate::grid::{Grid, MAX_CELLS};
use crate::lines::HEXAGON;
use crate::names::read_set;
use crate::text::{number, settings};
use crate::{Cells, Fault, Kind, LEFT, Position, RIGHT, Reading, Ruleset};

/// How many penguins each side places if the board has none.
const PENGUINS: usize = 2;

/// The most fish that a side could end with.
const MAX_SCORE: usize = 999;

const SYMBOLS: [char; 4] = ['1', '2', '3', '#'];

struct Fish {
    grid: Grid,
    /// The tiles with one, two and three fish.
    tiles: [Cells; 3],
}

/// One side's half of `extra`.
#[derive(Clone, Copy)]
struct Tally {
    caught: usize,
    unplaced: usize,
}

impl Tally {
    fn shift(side: Side) -> u32 {
        if side == LEFT { 0 } else { 32 }
    }

    fn of(position: &Position, side: Side) -> Tally {
        let half = position.extra >> Tally::shift(side);
        Tally { caught: (half as u16).into(), unplaced: ((half >> 16) as u16).into() }
    }

    fn put(self, position: Position, side: Side) -> Position {
        let (half, kept) =
            ((self.caught | self.unplaced << 16) as u64, u64::from(u32::MAX) << Tally::shift(side.opponent()));
        Position { extra: position.extra & kept | half << Tally::shift(side), ..position }
    }
}

/// Reads rows of `123#` or `RxC` of single fish, then `;X=a1,b2;O=c3`, `;place=LEFT,RIGHT` and `;score=LEFT,RIGHT`.
pub fn read(text: &str) -> Result<Reading, Fault> {
    let (body, [left, right, place, score]) = settings(text, ["X", "O", "place", "score"])?;
    let (grid, [ones, twos, threes, _]) = match Grid::read_size(body)? {
        Some(grid) => (grid.clone(), [grid.all, 0, 0, 0]),
        None => Grid::read_symbols(body, SYMBOLS)?,
    };
    let (rules, mut empty) = (Fish { grid, tiles: [ones, twos, threes] }, ones | twos | threes);
    let scores = read_pair(score, "a score", MAX_SCORE - rules.fish(empty))?.unwrap_or_default();
    let mut penguins = |list| read_set(list, &mut empty, |name| rules.grid.read_cell(name));
    let (left, right) = (penguins(left)?, penguins(right)?);
    let unplaced = read_pair(place, "the penguins to place", MAX_CELLS)?.unwrap_or(usually_unplaced(left | right));
    let tally = |side: usize| Tally { caught: scores[side], unplaced: unplaced[side] };
    Ok(Reading::of(rules, tally(1).put(tally(0).put(Position { left, right, empty, extra: 0 }, LEFT), RIGHT)))
}

/// Left's and Right's number, or one for both.
fn read_pair(text: Option<&str>, what: &str, most: usize) -> Result<Option<[usize; 2]>, Fault> {
    let Some(text) = text else { return Ok(None) };
    let (left, right) = text.split_once(',').unwrap_or((text, text));
    Ok(Some([number(left, what, 0..=most)?, number(right, what, 0..=most)?]))
}

fn usually_unplaced(penguins: Cells) -> [usize; 2] {
    [if penguins == 0 { PENGUINS } else { 0 }; 2]
}

impl Fish {
    fn fish(&self, cells: Cells) -> usize {
        (1..).zip(self.tiles).map(|(fish, tiles)| fish * (tiles & cells).count_ones() as usize).sum()
    }

    fn reach(&self, penguins: Cells, position: &Position) -> Cells {
        self.grid.sight(penguins, position.empty, HEXAGON) & position.empty
    }

    /// The fish on each of `cells`.
    fn rows(&self, cells: Cells) -> String {
        self.grid.write_symbols(|cell| SYMBOLS[(self.fish(cell & cells) + 3) % 4])
    }

    fn write_settings(&self, position: &Position) -> String {
        let (mut text, tallies) = (String::new(), [LEFT, RIGHT].map(|side| Tally::of(position, side)));
        for (symbol, penguins) in [('X', position.left), ('O', position.right)].into_iter().filter(|&(_, set)| set != 0)
        {
            text += &format!(";{symbol}={}", Vec::from_iter(each(penguins).map(|cell| self.grid.name(cell))).join(","));
        }
        for (setting, [left, right], usual) in [
            ("place", tallies.map(|tally| tally.unplaced), usually_unplaced(position.left | position.right)),
            ("score", tallies.map(|tally| tally.caught), [0; 2]),
        ] {
            if [left, right] != usual {
                text += &format!(";{setting}={left},{right}");
            }
        }
        text
    }
}

impl Ruleset for Fish {
    named!("fish", Kind::Scoring { has_points: true });

    fn board(&self) -> String {
        self.rows(self.grid.all)
    }

    fn options(&self, position: &Position, side: Side, options: &mut Vec<Position>) {
        let (tally, places) = (Tally::of(position, side), position.empty & self.tiles[0]);
        if places != 0 && tally.unplaced + Tally::of(position, side.opponent()).unplaced > 0 {
            // Nobody slides while a penguin can still be placed.
            if let Some(unplaced) = tally.unplaced.checked_sub(1) {
                let tally = Tally { unplaced, ..tally };
                options.extend(each(places).map(|tile| tally.put(position.placing(side, tile), side)));
            }
            return;
        }
        for from in each(position.sides(side).0) {
            let lifted = Tally { caught: tally.caught + self.fish(from), ..tally }
                .put(position.map(|cells| cells & !from), side);
            options.extend(each(self.reach(from, position)).map(|to| lifted.placing(side, to)));
        }
    }

    fn write(&self, position: &Position) -> String {
        self.rows(position.cells()) + &self.write_settings(position)
    }

    fn name_move(&self, before: &Position, after: &Position, side: Side) -> String {
        let (before, after) = (before.sides(side).0, after.sides(side).0);
        if before & !after == 0 { self.grid.name(before ^ after) } else { self.grid.name_slide(before, after) }
    }

    fn diagram(&self, position: &Position) -> String {
        let (pieces, tiles) = (self.grid.write(position), self.rows(position.empty));
        let cells = pieces.chars().zip(tiles.chars());
        let rows = String::from_iter(cells.map(|(piece, tile)| if piece == '.' { tile } else { piece }));
        self.grid.draw(&rows, 1) + &self.write_settings(position).replace(';', "\n")
    }

    fn payoff(&self, position: &Position, _: Side) -> Score {
        let total = |side| (Tally::of(position, side).caught + self.fish(position.sides(side).0)) as Score;
        total(LEFT) - total(RIGHT)
    }

    fn bank(&self, position: &Position) -> (Score, Position) {
        let [left, right] = [LEFT, RIGHT].map(|side| Tally::of(position, side));
        let rest = Tally { caught: 0, ..right }.put(Tally { caught: 0, ..left }.put(*position, LEFT), RIGHT);
        (left.caught as Score - right.caught as Score, rest)
    }

    /// The fish landed on, and the lead in fish within one slide.
    fn rank(&self, before: &Position, after: &Position, side: Side) -> i32 {
        let (own, other) = after.sides(side);
        let near = |penguins| self.fish(self.reach(penguins, after)) as i32;
        2 * self.fish(before.empty ^ after.empty) as i32 + near(own) - near(other)
    }
}
