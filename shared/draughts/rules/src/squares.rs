//! Positions and moves in square numbers, as protocols and files give them.

use plygrid_game::{Game, Side};

use crate::board::{Squares, bits};
use crate::position::{Move, Position};
use crate::{Draughts, Rules};

/// What stands on a square.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    /// White is [`Side::First`].
    pub side: Side,
    /// Whether it has been crowned.
    pub is_king: bool,
}

/// A move in square numbers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MoveSquares {
    /// Where the piece starts.
    pub from: u32,
    /// Where it ends.
    pub to: u32,
    /// The pieces that it takes, in ascending order.
    pub captured: Vec<u32>,
}

impl<V: Rules> Draughts<V> {
    /// What stands on each square, from square 1 on. [`Game::turn`] gives the side to move.
    pub fn contents(&self, position: &Position) -> Vec<Option<Piece>> {
        let variant = self.variant();
        let piece = |square: Squares| {
            let side = [Side::First, Side::Second].into_iter().find(|&side| position.pieces(side) & square != 0)?;
            Some(Piece { side, is_king: position.kings & square != 0 })
        };
        (1..=variant.squares()).map(|number| piece(1 << variant.bit_of(number))).collect()
    }

    /// The position with these contents, from square 1 on. Every draw counter starts at zero.
    pub fn position_of(&self, contents: &[Option<Piece>], turn: Side) -> Result<Position, String> {
        let variant = self.variant();
        if contents.len() != variant.squares() as usize {
            return Err(format!("the board has {} squares, not {}", variant.squares(), contents.len()));
        }
        let (mut pieces, mut kings) = ([0; 2], 0);
        for (number, Piece { side, is_king }) in (1..).zip(contents).filter_map(|(at, &piece)| Some((at, piece?))) {
            let square = 1 << variant.bit_of(number);
            if !is_king && square & variant.row_before_crown(side, 0) != 0 {
                return Err(format!("a man on square {number} would have been crowned"));
            }
            pieces[side as usize] |= square;
            kings |= if is_king { square } else { 0 };
        }
        Ok(self.with_fresh_counts(Position::new(pieces[0], pieces[1], kings, turn)))
    }

    /// A move's squares.
    pub fn move_squares(&self, played: Move) -> MoveSquares {
        let number = |bit| self.variant().number_of(bit);
        let captured = bits(played.captured()).map(number).collect();
        MoveSquares { from: number(played.from()), to: number(played.to()), captured }
    }

    /// The legal move with these squares. The captured ones may come in any order.
    pub fn find_move(&self, position: &Position, squares: &MoveSquares) -> Option<Move> {
        let mut wanted = squares.clone();
        wanted.captured.sort_unstable();
        self.moves(position).into_iter().find(|&legal| self.move_squares(legal) == wanted)
    }
}
