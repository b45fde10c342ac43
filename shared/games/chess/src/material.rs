//! Counting the pieces.

use cozy_chess::{Move, Piece};
use plygrid_game::{Evaluation, Score};

use crate::{Chess, Position};

/// A pawn is 100, a knight or bishop 300, a rook 500 and a queen 900.
#[derive(Clone, Copy, Debug)]
pub struct Material;

fn worth(piece: Piece) -> Score {
    match piece {
        Piece::Pawn => 100,
        Piece::Knight | Piece::Bishop => 300,
        Piece::Rook => 500,
        Piece::Queen => 900,
        Piece::King => 0,
    }
}

impl Evaluation<Chess> for Material {
    fn identity(&self) -> String {
        "chess-material/1".into()
    }

    fn tally(&self, Position { board, .. }: &Position) -> Score {
        let count = |colour, piece| board.colored_pieces(colour, piece).len() as Score;
        let mover = board.side_to_move();
        Piece::ALL.into_iter().map(|piece| worth(piece) * (count(mover, piece) - count(!mover, piece))).sum()
    }

    #[inline]
    fn gain(&self, position: &Position, played: Move) -> Score {
        position.victim(played).map_or(0, worth) + played.promotion.map_or(0, |piece| worth(piece) - worth(Piece::Pawn))
    }
}
