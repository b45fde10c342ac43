//! Ending a game early: when both players agree on how it stands, or when one claims a result.

use plygrid_draughts::Variant;
use plygrid_game::{Score, Side};
use plygrid_protocols::{Fault, Limits};

use crate::{Board, Player, Poll, Reply};

/// Hub's scores, in hundredths of a man.
const FORCED_WIN: Score = 9_000;
const WINNING: Score = 300;
const LEVEL: Score = 10;
/// With fewer pieces, even a large lead may not win against a king.
const PIECES_TO_WIN: usize = 5;
const AGREED_PLIES: usize = 6;
const LEVEL_PLIES: usize = 16;
const LATE_PIECES: usize = 10;
/// The search that judges a claim.
const CLAIM_NODES: u64 = 200_000;

/// The winner, or `Some(None)` for a draw. `scores` has White's score after each ply, if its player gave one.
pub(crate) fn adjudicate(board: &Board, scores: &[Option<Score>]) -> Option<Option<Side>> {
    let agree = |plies: usize, holds: &dyn Fn(Score) -> bool| {
        scores.len() >= plies && scores.iter().rev().take(plies).all(|score| score.is_some_and(holds))
    };
    let pieces = [Side::First, Side::Second].map(|side| board.count(side));
    for (side, sign) in [(Side::First, 1), (Side::Second, -1)] {
        let is_ahead = |plies, lead| agree(plies, &|score| sign * score >= lead);
        if is_ahead(2, FORCED_WIN) || (pieces[side as usize] >= PIECES_TO_WIN && is_ahead(AGREED_PLIES, WINNING)) {
            return Some(Some(side));
        }
    }
    // On the large board, three pieces catch a king only by a trick that the search would see.
    let is_barren =
        board.variant() == Variant::International && pieces.iter().all(|&count| count <= 3) && board.both_have_kings();
    let is_drawn = (is_barren && agree(AGREED_PLIES, &|score| score.abs() < FORCED_WIN))
        || (pieces[0] + pieces[1] <= LATE_PIECES && agree(LEVEL_PLIES, &|score| score.abs() <= LEVEL));
    is_drawn.then_some(None)
}

/// Whether the rules or the position bear out a claim that `claimant` has won, or else drawn. The position does if a
/// short search by `judge` gives a score on which the game would be adjudicated so.
pub fn bears_out(
    board: &Board,
    claimant: Side,
    has_won: bool,
    judge: &mut dyn Player,
    poll: Poll,
) -> Result<bool, Fault> {
    if board.legal_moves().is_empty() {
        return Ok(has_won && board.turn() != claimant);
    }
    if board.is_drawn() {
        return Ok(!has_won);
    }
    // A claim takes the place of a move, which may be the one that draws.
    let draws = |played| {
        let mut next = board.clone();
        next.play(played);
        next.is_drawn()
    };
    if !has_won && board.turn() == claimant && board.legal_moves().into_iter().any(draws) {
        return Ok(true);
    }
    let limits = Limits { nodes: Some(CLAIM_NODES), ..Limits::default() };
    let Reply::Move { score: Some(score), .. } = judge.choose(board, &limits, None, poll)? else { return Ok(false) };
    let for_white = if board.turn() == Side::First { score } else { -score };
    Ok(adjudicate(board, &[Some(for_white); LEVEL_PLIES]) == Some(has_won.then_some(claimant)))
}
