//! Drop-out order: the positions that best play is likeliest to reach come first.
//!
//! A line costs what its moves give away against the best, and a little for each choice on the way.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use plygrid_game::{Score, Side};

use super::{Book, BookMove, NodeId};
use crate::Board;

/// Which lines matter.
#[derive(Clone, Copy, Debug)]
pub struct Interest {
    /// In hundredths of a man. A lower cost gives a deeper and narrower book.
    pub ply_cost: u32,
    /// A side that plays only its best move.
    pub repertoire: Option<Side>,
}

impl Interest {
    /// The usual [`Interest::ply_cost`].
    pub const PLY_COST: u32 = 3;
}

/// A position, and the cheapest line to it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Arrival {
    cost: u32,
    games: Reverse<u32>,
    pub(super) ply: u16,
    pub(super) node: NodeId,
    from: NodeId,
}

impl Book {
    /// The positions from one on. A move to a position that some `games` have reached costs nothing.
    pub(super) fn by_dropout<'a>(
        &'a self,
        start: NodeId,
        interest: Interest,
        games: &'a [u32],
    ) -> impl Iterator<Item = Arrival> {
        let mut is_reached = vec![false; self.nodes.len()];
        let first = Arrival { cost: 0, games: Reverse(0), ply: 0, node: start, from: start };
        let mut waiting = BinaryHeap::from([Reverse(first)]);
        std::iter::from_fn(move || {
            let Reverse(arrival) = std::iter::from_fn(|| waiting.pop()).find(|one| !is_reached[one.0.node as usize])?;
            is_reached[arrival.node as usize] = true;
            let Some(fork) = self.expansion(arrival.node) else { return Some(arrival) };
            let (children, best) = (self.children(fork), Score::from(self.node(arrival.node).value));
            let turn = if fork.code[0] >> 63 == 0 { Side::First } else { Side::Second };
            let ply_cost = if children.len() > 1 { interest.ply_cost } else { 0 };
            for &node in children.iter().filter(|&&child| !is_reached[child as usize]) {
                let loss = best.abs_diff(self.score_of_move_to(node));
                let games = games.get(node as usize).copied().unwrap_or(0);
                if games > 0 || loss == 0 || interest.repertoire != Some(turn) {
                    let cost = arrival.cost.saturating_add(if games > 0 { 0 } else { loss + ply_cost });
                    let ply = arrival.ply.saturating_add(1);
                    waiting.push(Reverse(Arrival { cost, games: Reverse(games), ply, node, from: arrival.node }));
                }
            }
            Some(arrival)
        })
    }

    /// A tree of the likeliest so many expanded positions from a board's on. The result tells whether a move of a
    /// position is the way by which that tree goes on, which for a transposition only one is.
    pub fn likeliest(&self, board: &Board, most: usize) -> impl Fn(&Board, &BookMove) -> bool + use<'_> {
        let interest = Interest { ply_cost: Interest::PLY_COST, repertoire: None };
        let arrivals = self.find(board).into_iter().flat_map(|fork| self.by_dropout(fork.node, interest, &[]));
        let expanded = arrivals.filter(|arrival| self.expansion(arrival.node).is_some()).take(most).skip(1);
        let ways = foldhash::HashSet::from_iter(expanded.map(|arrival| (arrival.from, arrival.node)));
        move |board, played| self.find(board).is_some_and(|fork| ways.contains(&(fork.node, played.node)))
    }
}
