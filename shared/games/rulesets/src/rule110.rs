//! Larsson's Rule 110 game: a move takes some matches, and about as many tokens from the top of a stack.
//!
//! A position's `left` and `right` are the black and the white tokens, from the bottom.

use plygrid_game::Side;

use crate::bits::first_cells;
use crate::grid::MAX_CELLS;
use crate::text::number;
use crate::{Cells, Fault, Kind, Position, Reading, Ruleset, fail_if};

const MAX_MATCHES: usize = 200;

struct Rule110;

/// Reads `tokens,matches,previous`: a `1` or `B` for each black token and a `0` or `W` for each white one, from the
/// bottom, and then the matches that are left and those that the move before took.
pub fn read(text: &str) -> Result<Reading, Fault> {
    let [tokens, matches, previous] = Vec::from_iter(text.split(',').map(str::trim))[..] else {
        return Err(Fault::at(text, "there must be three parts: the tokens, the matches and the previous take"));
    };
    fail_if!(tokens.len() > MAX_CELLS, tokens, "there are more than {MAX_CELLS} tokens");
    let mut black: Cells = 0;
    for (place, token) in tokens.char_indices() {
        fail_if!(!"01bwBW".contains(token), &tokens[place..], "a token is 1 or B if black, and 0 or W if white");
        black |= Cells::from("1bB".contains(token)) << place;
    }
    let count = |text, what| number(text, what, 0..=MAX_MATCHES);
    let counts = [tokens.len(), count(matches, "the matches")?, count(previous, "the previous take")?];
    Ok(Reading::of(Rule110, of_counts(black, counts)))
}

fn of_counts(black: Cells, [tokens, matches, previous]: [usize; 3]) -> Position {
    let stack = first_cells::<Cells>(tokens);
    Position { left: stack & black, right: stack & !black, empty: 0, extra: (matches << 8 | previous) as u64 }
}

fn counts(position: &Position) -> [usize; 3] {
    [position.cells().count_ones() as usize, position.extra as usize >> 8, position.extra as usize & 0xff]
}

impl Ruleset for Rule110 {
    named!("rule110", Kind::Impartial, on "a stack and a heap");

    fn options(&self, position: &Position, _: Side, options: &mut Vec<Position>) {
        let [tokens, matches, previous] = counts(position);
        for take in 1..=matches {
            let shows_black = |rest: usize| {
                position.left & first_cells::<Cells>(rest) & !first_cells::<Cells>(rest.saturating_sub(take)) != 0
            };
            let remaining = tokens.saturating_sub(take + previous)..=tokens.saturating_sub(take - 1);
            let remaining = remaining.filter(|&rest| take < matches || !shows_black(rest));
            options.extend(remaining.map(|rest| of_counts(position.left, [rest, matches - take, take])));
        }
    }

    fn write(&self, position: &Position) -> String {
        let [tokens, matches, previous] = counts(position);
        let stack = String::from_iter((0..tokens).map(|place| if position.left >> place & 1 == 1 { '1' } else { '0' }));
        format!("{stack},{matches},{previous}")
    }

    fn name_move(&self, before: &Position, after: &Position, _: Side) -> String {
        let ([tokens, ..], [rest, _, take]) = (counts(before), counts(after));
        format!("{take}m{}t", tokens - rest)
    }
}
