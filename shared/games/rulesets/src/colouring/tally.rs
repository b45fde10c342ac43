//! A lower bound on a position of Col, by counting.
//!
//! The player gives up all vertices but a set of which no two are neighbours. The opponent is freed of all edges but a
//! matching. What is left is single vertices and pairs, whose values add up.

use crate::bits::Bits;
use crate::grid::Direction::{self, Down, Left, Right, Up};
use crate::grid::Grid;
use crate::{Floor, Switch};

/// A number, perhaps plus star.
#[derive(Clone, Copy)]
pub(super) struct Tally {
    pub(super) halves: i64,
    has_star: bool,
}

/// Adds to `chosen` as many of the `candidates` as it readily can, so that no two are neighbours.
#[inline(always)]
fn spread<C: Bits>(grid: &Grid<C>, mut chosen: C, candidates: C) -> C {
    loop {
        let free = candidates & !(chosen | grid.around(chosen));
        if free.is_empty() {
            return chosen;
        }
        // No two of these are neighbours, and the first free cell is always one.
        chosen |= free & !(grid.step(free, Down) | grid.step(free, Right));
    }
}

/// Pairs as many of `firsts` as it readily can with neighbours among the `unpaired`. Returns how many.
#[inline(always)]
fn pair_off<C: Bits>(grid: &Grid<C>, firsts: C, unpaired: &mut C, ways: &[(Direction, Direction)]) -> i64 {
    let mut pairs = 0;
    for &(forward, back) in ways {
        loop {
            let able = firsts & *unpaired & grid.step(*unpaired, back);
            if able.is_empty() {
                break;
            }
            let chosen = able & !grid.step(able, forward);
            *unpaired ^= chosen | grid.step(chosen, forward);
            pairs += i64::from(chosen.count_ones());
        }
    }
    pairs
}

impl Tally {
    /// For the player to whom the first set is open, against one to whom the second is.
    #[inline]
    pub(super) fn of<C: Bits>(grid: &Grid<C>, (own, other): (C, C)) -> Tally {
        let count = |cells: C| i64::from(cells.count_ones());
        let kept = spread(grid, spread(grid, C::NONE, own & !other), own);
        let mut unpaired = other & !kept;
        let lost = pair_off(grid, other, &mut unpaired, &[(Right, Left), (Down, Up)]);
        unpaired |= other & kept;
        // A contested vertex beside one of the opponent's is worth -1/2 with it, and star alone.
        let shared = pair_off(grid, kept, &mut unpaired, &[(Right, Left), (Down, Up), (Left, Right), (Up, Down)]);
        let halves = 2 * (count(kept & !other) - lost - count(unpaired & !kept)) - shared;
        Tally { halves, has_star: count(unpaired & kept) % 2 == 1 }
    }

    #[inline]
    pub(super) fn add_to(self, floor: &mut Floor) {
        floor.add(Switch { mean: Switch::moves(self.halves).mean / 2, heat: self.has_star.then_some(0) });
    }
}
