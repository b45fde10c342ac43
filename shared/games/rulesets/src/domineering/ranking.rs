//! Which Domineering moves to try first: those that most raise a player's count of moves over the other's.

use plygrid_game::Side;

use crate::LEFT;
use crate::bits::{Bits, each, flood, index};
use crate::grid::{Direction, Grid};

/// What one move more in those counts is worth: half a free move.
const MOVE: i32 = 128;

/// The two directions in which one player's dominoes point.
#[derive(Clone, Copy)]
struct Axis {
    forward: Direction,
    back: Direction,
}

/// A player's own, and the opponent's.
type Axes = (Axis, Axis);

const VERTICAL: Axis = Axis { forward: Direction::Down, back: Direction::Up };
const HORIZONTAL: Axis = Axis { forward: Direction::Right, back: Direction::Left };

pub(super) struct Ranking {
    /// For Left and for Right, by a domino's first cell: how good its place on the board is.
    places: [Vec<i32>; 2],
}

impl Ranking {
    pub(super) fn new<C: Bits>(grid: &Grid<C>) -> Ranking {
        // Dominoes that tile every second line, from the corners inwards, leave the lines between them to their player.
        let worth = |(along, places): (usize, usize), (across, lines): (usize, usize)| {
            let (along, across) =
                (along.min(places.saturating_sub(along + 2)) as i32, across.min(lines - 1 - across) as i32);
            20 * (across % 2) - 10 * (along % 2) - 2 * across - along
        };
        let cells = grid.places(grid.all).map(|(row, column)| ((row, grid.rows), (column, grid.columns)));
        let (left, right) = cells.map(|(row, column)| (worth(row, column), worth(column, row))).unzip();
        Ranking { places: [left, right] }
    }

    /// Visits each of the side's dominoes, with its rank.
    #[inline]
    pub(super) fn visit<C: Bits>(&self, grid: &Grid<C>, empty: C, side: Side, visit: impl FnMut(C, i32)) {
        match side {
            LEFT => visit_along(grid, empty, (VERTICAL, HORIZONTAL), &self.places[0], visit),
            _ => visit_along(grid, empty, (HORIZONTAL, VERTICAL), &self.places[1], visit),
        }
    }
}

#[inline(always)]
fn visit_along<C: Bits>(grid: &Grid<C>, empty: C, (own, other): Axes, places: &[i32], mut visit: impl FnMut(C, i32)) {
    // The cells with an even number of free cells between them and the end of their run.
    let even_from = |direction| {
        flood(empty & !grid.step(empty, direction), empty, |cells| {
            grid.step(grid.step(cells, direction) & empty, direction)
        })
    };
    let costs_other_a_move = !(even_from(other.forward) & even_from(other.back));
    let (odd_before, odd_after) = (!even_from(own.forward), !even_from(own.back));
    let safe_before = safe_moves(grid, empty, (own, other));
    for first in each(empty & grid.step(empty, own.back)) {
        let second = grid.step(first, own.forward);
        let taken = i32::from(first.meets(costs_other_a_move)) + i32::from(second.meets(costs_other_a_move));
        let spent = 1 + i32::from(first.meets(odd_before) && second.meets(odd_after));
        let safe = safe_moves(grid, empty ^ first ^ second, (own, other)) - safe_before;
        visit(first | second, MOVE * (taken - spent + safe) + places[index(first)]);
    }
}

/// The moves that the opponent can never take away.
#[inline(always)]
fn safe_moves<C: Bits>(grid: &Grid<C>, empty: C, (own, other): Axes) -> i32 {
    let (mut safe, mut count) = (empty & !grid.step(empty, other.forward) & !grid.step(empty, other.back), 0);
    while let Some(cell) = each(safe & grid.step(safe, own.back)).next() {
        (safe, count) = (safe ^ cell ^ grid.step(cell, own.forward), count + 1);
    }
    count
}
