//! Ending a game early, when both players agree on how it stands.

use plygrid_draughts::Variant;
use plygrid_game::{Score, Side};

use crate::Board;

/// Hub's scores, in hundredths of a man.
const FORCED_WIN: Score = 9_000;
const WINNING: Score = 300;
const LEVEL: Score = 10;
/// With fewer pieces, even a large lead may not win against a king.
const PIECES_TO_WIN: usize = 5;
const AGREED_PLIES: usize = 6;
const LEVEL_PLIES: usize = 16;
const LATE_PIECES: usize = 10;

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
