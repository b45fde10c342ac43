//! What a position is worth, and the code that stores it.

use plygrid_game::Score;
use plygrid_game::score::loss_at;

use crate::codes::Code;

/// For the side to move, with the plies to the end of the game under best play.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Outcome {
    Win(u32),
    Draw,
    Loss(u32),
}

impl Outcome {
    /// The side that cannot move has lost, so the length of a game says who wins it.
    #[inline]
    pub(crate) fn after(plies: u32) -> Outcome {
        if plies % 2 == 1 { Outcome::Win(plies) } else { Outcome::Loss(plies) }
    }

    #[inline]
    pub(crate) fn of_code(code: Code) -> Outcome {
        code.checked_sub(1).map_or(Outcome::Draw, |plies| Outcome::after(plies.into()))
    }

    /// The plies, unless it is a draw.
    #[inline]
    pub fn plies(self) -> Option<u32> {
        match self {
            Outcome::Win(plies) | Outcome::Loss(plies) => Some(plies),
            Outcome::Draw => None,
        }
    }

    /// The score of a position that is `ply` plies from the root.
    #[inline]
    pub fn score(self, ply: usize) -> Score {
        match self {
            Outcome::Win(plies) => -loss_at(ply + plies as usize),
            Outcome::Draw => 0,
            Outcome::Loss(plies) => loss_at(ply + plies as usize),
        }
    }
}
