//! The empty cells of a board as one player's chains would join them.

use bit_iter::BitIter;
use plygrid_game::Side;

use crate::Position;
use crate::bits::{Cells, each, index, regions};
use crate::hexagons::Hexagons;

/// A set of empty cells, each by its place among them.
pub(super) type Spots = u64;

pub(super) const MOST_SPOTS: usize = Spots::BITS as usize;

/// The cells that are these spots of `empty`.
pub(super) fn cells_of(spots: Spots, empty: Cells) -> Cells {
    each(empty).enumerate().filter(|(place, _)| spots >> place & 1 == 1).map(|(_, cell)| cell).sum()
}

pub(super) struct Network {
    /// By spot: itself and those that it touches, directly or through the player's stones.
    pub(super) near: Vec<Spots>,
    /// The spots beside each of the player's groups, but for those that have become part of a border.
    pub(super) groups: Vec<Spots>,
    /// The spots that touch each of the player's borders, directly or through the player's stones.
    pub(super) borders: Vec<Spots>,
    /// By border: the places in `groups` of those that touch it.
    pub(super) groups_on_borders: [Vec<usize>; 3],
}

impl Network {
    /// The position must have at most [`MOST_SPOTS`] empty cells.
    pub(super) fn new(board: &Hexagons, position: &Position, side: Side) -> Network {
        let mut spot_of = [0; Cells::BITS as usize];
        each(position.empty).zip(0..).for_each(|(cell, place)| spot_of[index(cell)] = place);
        let spots = |cells: Cells| each(cells & position.empty).map(|cell| 1 << spot_of[index(cell)]).sum::<Spots>();

        let near = Vec::from_iter(each(position.empty).map(|cell| spots(cell | board.neighbours(cell))));
        let borders = Vec::from_iter(board.borders(side).iter().map(|&border| spots(border)));
        let mut network = Network { near, groups: Vec::new(), borders, groups_on_borders: Default::default() };
        // Of two borders, either acts as a chain. One of three does not: stones on it are joined only if they touch.
        let borders_join = network.borders.len() == 2;
        for group in regions(position.sides(side).0, |cells| board.around(cells)) {
            let (beside, mut is_in_border) = (spots(board.around(group)), false);
            for (border, _) in board.borders(side).iter().enumerate().filter(|(_, cells)| **cells & group != 0) {
                network.borders[border] |= beside;
                network.groups_on_borders[border].extend((!borders_join).then_some(network.groups.len()));
                is_in_border = borders_join;
            }
            if !is_in_border {
                network.groups.push(beside);
            }
        }
        for &joined in network.groups.iter().chain(network.borders.iter().filter(|_| borders_join)) {
            BitIter::from(joined).for_each(|place| network.near[place] |= joined);
        }
        network
    }

    /// Whether no chain could need a spot, once the spots in `lost` are the opponent's: it is simplicial.
    pub(super) fn is_useless(&self, spot: usize, lost: Spots) -> bool {
        let around = self.near[spot] & !lost;
        let own_borders = || self.borders.iter().filter(|&&border| border >> spot & 1 == 1);
        BitIter::from(around).all(|other| around & !self.near[other] == 0)
            && own_borders().all(|border| around & !border == 0)
            && own_borders().count() < self.borders.len()
    }
}
