//! What is known of a board that is the whole game. None of it holds in a sum, where a move may be worth wasting.

use std::cell::RefCell;

use foldhash::HashMap;
use plygrid_game::Side;

use super::connections::{HSearch, Threats};
use super::inferior::{fill, vulnerable};
use super::network::{MOST_SPOTS, Network, cells_of};
use crate::bits::{Cells, each};
use crate::hexagons::Hexagons;
use crate::{Appraisal, Candidate, Position};

/// A node's threats are wanted when its parent is opened, when it is played, and when it is opened itself.
const REMEMBERED: usize = 4096;
/// What each cell in the must-play region counts against a move, beside its reach.
const MUST_PLAY_WEIGHT: i32 = 64;
const REACH_WEIGHT: i32 = 16;

/// Its results are by the player's borders and stones, and the empty cells.
#[derive(Default)]
struct Analyst {
    search: HSearch,
    known: HashMap<[Cells; 4], Threats>,
}

fn threats(board: &Hexagons, position: &Position, side: Side) -> Threats {
    thread_local!(static ANALYST: RefCell<Analyst> = RefCell::default());
    ANALYST.with_borrow_mut(|Analyst { search, known }| {
        if known.len() == REMEMBERED {
            known.clear();
        }
        let key = [board.borders(side)[0], board.borders(side)[1], position.sides(side).0, position.empty];
        *known.entry(key).or_insert_with(|| search.run(&Network::new(board, position, side)))
    })
}

pub(super) fn is_in_reach(board: &Hexagons, position: &Position) -> bool {
    position.cells() == board.all() && position.empty.count_ones() as usize <= MOST_SPOTS
}

/// For a position in which nobody has a chain.
pub(super) fn appraise(board: &Hexagons, position: &Position, mover: Side) -> Appraisal {
    let Threats { must_play, reach, work, .. } = threats(board, position, mover.opponent());
    let choices = must_play.count_ones().min(position.empty.count_ones()) as i32;
    Appraisal {
        wins: (must_play == 0).then_some(false),
        promise: REACH_WEIGHT * reach - MUST_PLAY_WEIGHT * choices,
        work,
    }
}

/// Appends the moves that could win, each with its dead and captured cells filled.
pub(super) fn list(board: &Hexagons, position: &Position, side: Side, candidates: &mut Vec<Candidate>) {
    let won = Candidate { position: position.placing(side, position.empty), rank: 0 };
    if threats(board, position, side).wins_first {
        return candidates.push(won);
    }
    let filled = fill(board, position).position;
    if board.has_chain(&filled, side) || board.has_chain(&filled, side.opponent()) {
        return candidates.extend(board.has_chain(&filled, side).then_some(won));
    }
    let must_play = cells_of(threats(board, position, side.opponent()).must_play, position.empty);
    let mut untried = must_play & filled.empty & !vulnerable(board, &filled, side);
    let mut moves = Vec::<(Cells, Position)>::new();
    while let Some(cell) = each(untried).next() {
        let after = fill(board, &filled.placing(side, cell));
        // A move is no better than one that captures or kills its cell.
        let dominated = after.position.sides(side).0 | after.dead;
        untried &= !dominated;
        moves.retain(|(earlier, _)| earlier & dominated == 0);
        moves.push((cell, after.position));
    }
    moves.retain(|(_, after)| !board.has_chain(after, side.opponent()));
    candidates.extend(moves.into_iter().map(|(cell, position)| Candidate { position, rank: board.centrality(cell) }));
}
