//! Cells that need not be tried: dead, captured and vulnerable ones, after Hayward and van Rijswijck (2006).
//!
//! All of it rests on a full board having one winner, so the board must have no blocked cell.

use bit_iter::BitIter;
use plygrid_game::Side;

use super::network::{Network, Spots, cells_of};
use crate::bits::Cells;
use crate::hexagons::Hexagons;
use crate::{LEFT, Position, RIGHT};

/// A position with stones on its dead and captured cells, which has the same winner.
pub(super) struct Filled {
    pub(super) position: Position,
    /// Those whose colour makes no difference. They are given to Left.
    pub(super) dead: Cells,
}

/// By spot: the spots at which the opponent of the network's player would kill it.
fn killers(network: &Network) -> Vec<Spots> {
    let of = |spot: usize| {
        let others = BitIter::from(network.near[spot] & !(1 << spot));
        others.filter(|other| network.is_useless(spot, 1 << other)).map(|other| 1 << other).sum()
    };
    Vec::from_iter((0..network.near.len()).map(of))
}

/// Two spots that each kill the other: if the network's player takes one, the opponent takes the other.
fn captured_pair(network: &Network) -> Option<Spots> {
    let killers = killers(network);
    let partner = |spot: usize| BitIter::from(killers[spot]).find(|&other| killers[other] >> spot & 1 == 1);
    (0..killers.len()).find_map(|spot| Some(1 << spot | 1 << partner(spot)?))
}

pub(super) fn fill(board: &Hexagons, position: &Position) -> Filled {
    let mut filled = Filled { position: *position, dead: 0 };
    while ![LEFT, RIGHT].into_iter().any(|side| board.has_chain(&filled.position, side)) {
        let Position { empty, .. } = filled.position;
        let networks = [LEFT, RIGHT].map(|side| Network::new(board, &filled.position, side));
        // What one player cannot use, the other need not block.
        let is_dead = |&spot: &usize| networks.iter().any(|network| network.is_useless(spot, 0));
        let dead =
            cells_of((0..empty.count_ones() as usize).filter(is_dead).take(1).map(|spot| 1 << spot).sum(), empty);
        if dead != 0 {
            filled = Filled { position: filled.position.placing(LEFT, dead), dead: filled.dead | dead };
        } else if let Some((pair, captor)) =
            networks.iter().zip([RIGHT, LEFT]).find_map(|(network, captor)| Some((captured_pair(network)?, captor)))
        {
            filled.position = filled.position.placing(captor, cells_of(pair, empty));
        } else {
            break;
        }
    }
    filled
}

/// The cells at which a stone of `side` could be killed by the reply. A player who can win can do so elsewhere.
pub(super) fn vulnerable(board: &Hexagons, position: &Position, side: Side) -> Cells {
    let killers = killers(&Network::new(board, position, side));
    let spots = killers.iter().enumerate().filter(|(_, killers)| **killers != 0).map(|(spot, _)| 1 << spot);
    cells_of(spots.sum(), position.empty)
}
