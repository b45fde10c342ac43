//! Wythoff's game: a move takes any number from one of two heaps, or the same number from both.

use plygrid_game::Side;

use crate::heaps::{Tables, of_sizes, sizes};
use crate::text::number;
use crate::{Component, Fault, Kind, Position, Reading, Ruleset};

const MAX_HEAP: usize = 1000;

struct Wythoff(Tables);

/// Reads two heaps, such as `10,6`.
pub fn read(text: &str) -> Result<Reading, Fault> {
    let (first, second) = text.split_once(',').ok_or_else(|| Fault::at(text, "there must be two heaps"))?;
    let heap = |text| number(text, "each of the two heaps", 0..=MAX_HEAP);
    Ok(Reading::of(Wythoff(Tables::default()), of_sizes(heap(first)?, heap(second)?)))
}

/// The values of all pairs below `bound`, row by row. Each line of moves keeps a set of the values on it so far.
fn nim_values(bound: usize) -> Vec<u32> {
    // A value is at most the sum of the heaps, since no play is longer.
    let no_values = vec![0u64; (2 * bound).div_ceil(64)];
    let (mut columns, mut diagonals) = (vec![no_values.clone(); bound], vec![no_values.clone(); 2 * bound]);
    let mut values = Vec::with_capacity(bound * bound);
    for first in 0..bound {
        let mut row = no_values.clone();
        for (column, diagonal) in columns.iter_mut().zip(&mut diagonals[bound - first..]) {
            let mut value = 0;
            for word in 0..row.len() {
                let taken = (row[word] | column[word] | diagonal[word]).trailing_ones();
                value += taken;
                if taken < 64 {
                    break;
                }
            }
            for line in [&mut row, column, diagonal] {
                line[value as usize / 64] |= 1 << (value % 64);
            }
            values.push(value);
        }
    }
    values
}

impl Ruleset for Wythoff {
    named!("wythoff", Kind::Impartial, on "two heaps");

    fn options(&self, position: &Position, _: Side, options: &mut Vec<Position>) {
        let (first, second) = sizes(position);
        options.extend((1..=first).map(|take| of_sizes(first - take, second)));
        options.extend((1..=second).map(|take| of_sizes(first, second - take)));
        options.extend((1..=first.min(second)).map(|take| of_sizes(first - take, second - take)));
    }

    fn write(&self, position: &Position) -> String {
        let (first, second) = sizes(position);
        format!("{first},{second}")
    }

    fn name_move(&self, _: &Position, after: &Position, _: Side) -> String {
        format!("={}", self.write(after).replace(',', "/"))
    }

    fn components(&self, position: &Position, components: &mut Vec<Component>) {
        let (first, second) = sizes(position);
        components
            .extend((first + second != 0).then(|| Component::from(of_sizes(first.max(second), first.min(second)))));
    }

    fn nim_value(&self, component: &Position) -> Option<u32> {
        let (first, second) = sizes(component);
        let (bound, values) = self.0.covering(first.max(second), nim_values);
        Some(values[first * bound + second])
    }
}
