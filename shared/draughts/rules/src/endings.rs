//! What endgame tables need to know of a position.

use plygrid_game::Side;

use crate::draws::king_plies_limit;
use crate::position::Position;
use crate::{Draughts, International, Rules, Variant};

/// The count that begins when an ending of Russian or Brazilian draughts comes down to three pieces.
const SHORTEST_ENDING_PLIES: u32 = 10;

impl Position {
    /// White to move, with no counter running. The sets are as [`Position::seen_by_mover`] gives them.
    #[inline]
    pub fn of_mover([men, kings, their_men, their_kings]: [u64; 4]) -> Position {
        Position::new(men | kings, their_men | their_kings, kings | their_kings, Side::First)
    }

    /// The mover's men and kings and then the opponent's, with the board turned so that the mover plays White.
    /// Square 1 is bit 0, and one unused bit follows every ten squares.
    #[inline]
    pub fn seen_by_mover(&self) -> [u64; 4] {
        let turned = |squares: u64| if self.turn == Side::First { squares } else { squares.reverse_bits() >> 10 };
        let (ours, theirs, kings) = (turned(self.ours), turned(self.theirs), turned(self.kings));
        [ours & !kings, ours & kings, theirs & !kings, theirs & kings]
    }

    /// How many pieces both sides have.
    #[inline]
    pub fn count_pieces(&self) -> u32 {
        (self.ours | self.theirs).count_ones()
    }

    /// The plies after which an FMJD count would draw the game, if none of them began again.
    pub fn plies_left_by_counts(&self) -> u32 {
        self.plies_left(International)
    }

    fn plies_left(&self, rules: impl Rules) -> u32 {
        let in_ending = self.ending_clock.checked_sub(1).map_or(u16::MAX, u16::from);
        king_plies_limit(rules).saturating_sub(self.king_plies).min(in_ending).into()
    }
}

impl<V: Rules> Draughts<V> {
    /// The plies within which no official count can spoil the quickest win of an ending.
    pub fn safe_plies(&self, position: &Position) -> u32 {
        match self.variant() {
            Variant::Russian | Variant::Brazilian => position.plies_left(self.variant()).min(SHORTEST_ENDING_PLIES),
            // On 10x10, no ending of 10 or 32 plies takes longer than that to win.
            variant => position.plies_left(variant),
        }
    }
}
