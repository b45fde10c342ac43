//! The Rule 60 game: a move takes some matches, and at most as many tokens as the move before took matches.
//! The last match may go only if no token remains.

use plygrid_game::Side;

use crate::text::number;
use crate::{Component, Fault, Kind, Position, Reading, Ruleset};

/// The most of each number. A position has up to about its square in options.
const MAX_COUNT: usize = 200;

/// Values of positions with at most this many tokens and matches together are computed and kept.
const SMALL: u8 = 16;

struct Rule60;

/// Reads `tokens,matches,previous`, where the last is the number of matches that the move before took.
pub fn read(text: &str) -> Result<Reading, Fault> {
    let [tokens, matches, previous] = Vec::from_iter(text.split(','))[..] else {
        return Err(Fault::at(text, "there must be three numbers: tokens, matches and the previous take"));
    };
    let count = |text, what| number(text, what, 0..=MAX_COUNT).map(|count| count as u8);
    let counts = [count(tokens, "the tokens")?, count(matches, "the matches")?, count(previous, "the previous take")?];
    Ok(Reading::of(Rule60, of_counts(counts)))
}

fn of_counts([tokens, matches, previous]: [u8; 3]) -> Position {
    Position { extra: u32::from_le_bytes([tokens, matches, previous, 0]).into(), ..Position::default() }
}

fn counts(position: &Position) -> [u8; 3] {
    let [tokens, matches, previous, ..] = position.extra.to_le_bytes();
    [tokens, matches, previous]
}

impl Ruleset for Rule60 {
    named!("rule60", Kind::Impartial, on "two heaps");

    fn options(&self, position: &Position, _: Side, options: &mut Vec<Position>) {
        let [tokens, matches, previous] = counts(position);
        for take in 1..=matches {
            let remaining = (tokens.saturating_sub(previous)..=tokens).filter(|&rest| take < matches || rest == 0);
            options.extend(remaining.map(|rest| of_counts([rest, matches - take, take])));
        }
    }

    fn write(&self, position: &Position) -> String {
        counts(position).map(|count| count.to_string()).join(",")
    }

    fn name_move(&self, before: &Position, after: &Position, _: Side) -> String {
        let ([tokens, ..], [rest, _, take]) = (counts(before), counts(after));
        format!("{take}m{}t", tokens - rest)
    }

    fn components(&self, position: &Position, components: &mut Vec<Component>) {
        let [tokens, matches, previous] = counts(position);
        if matches > 1 || matches == 1 && previous >= tokens {
            components.push(of_counts([tokens, matches, previous.min(tokens)]).into());
        }
    }

    fn is_small(&self, component: &Position) -> bool {
        let [tokens, matches, _] = counts(component);
        tokens.saturating_add(matches) <= SMALL
    }
}
