//! Odd Scoring: a move slides a marker one to three cells left and scores as many. The odd score wins.
//!
//! A position's `extra` is the distance to go, and `left` and `right` are the parities of the scores.

use plygrid_game::{Score, Side};

use crate::grid::MAX_CELLS;
use crate::text::{number, settings};
use crate::{Cells, Fault, Kind, Position, Reading, Ruleset, fail_if};

const LONGEST_SLIDE: u64 = 3;

struct OddScoring;

/// Reads the marker's cell, counted from 1 at the left end, and the scores so far as `;X=3;O=2`.
pub fn read(text: &str) -> Result<Reading, Fault> {
    let (body, scores) = settings(text, ["X", "O"])?;
    let cell = number(body, "the marker's cell", 1..=MAX_CELLS)?;
    let [left, right] = scores.map(|score| number(score.unwrap_or("0"), "a score", 0..=MAX_CELLS));
    let (left, right) = (left? % 2, right? % 2);
    let is_odd = (cell + left + right) % 2 != 0;
    fail_if!(is_odd, body, "the cells and the scores must add up to an even number, or there is no winner");
    let position = Position { left: left as Cells, right: right as Cells, empty: 0, extra: cell as u64 - 1 };
    Ok(Reading::of(OddScoring, position))
}

impl Ruleset for OddScoring {
    named!("oddscoring", Kind::Scoring { has_points: false }, on "a strip");

    fn options(&self, position: &Position, side: Side, options: &mut Vec<Position>) {
        let (own, other) = position.sides(side);
        options.extend((1..=LONGEST_SLIDE.min(position.extra)).map(|slide| Position {
            extra: position.extra - slide,
            ..position.with_sides(side, own ^ Cells::from(slide % 2), other)
        }));
    }

    fn write(&self, position: &Position) -> String {
        let odd = |parity, setting| if parity == 1 { setting } else { "" };
        format!("{}{}{}", position.extra + 1, odd(position.left, ";X=1"), odd(position.right, ";O=1"))
    }

    fn name_move(&self, before: &Position, after: &Position, _: Side) -> String {
        (before.extra - after.extra).to_string()
    }

    fn diagram(&self, position: &Position) -> String {
        let [left, right] = [position.left, position.right].map(|parity| if parity == 1 { "odd" } else { "even" });
        format!("{}M\n{} to go; Left is {left} and Right {right}", ".".repeat(position.extra as usize), position.extra)
    }

    fn payoff(&self, position: &Position, _: Side) -> Score {
        position.left as Score - position.right as Score
    }
}
