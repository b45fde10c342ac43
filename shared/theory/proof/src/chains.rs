//! Virtual connections in Hex and Y, by the OR rule.
//!
//! A connection is a set of the player's stones that grows into a chain though the opponent moves first. Its carrier
//! is the free cells that this takes. A threat is a move that makes a connection, and threats whose carriers have no
//! cell in common are a connection, since one move cannot stop them all.

use bit_iter::BitIter;
use foldhash::HashMap;
use plygrid_game::Side;
use plygrid_memory::Claim;
use plygrid_rulesets::{Cells, Contest, LEFT, Law, Situation};

use crate::check::{Checked, refute};
use crate::file::take_number;

/// In place of the number of an earlier connection of the same stones, counted from 1.
pub(crate) const NEW: usize = 0;

/// One player's connections on one board.
pub(crate) struct Connections {
    pub(crate) neighbours: Vec<Cells>,
    pub(crate) borders: Vec<Cells>,
    /// The player's stones and the free cells, at the start.
    pub(crate) stones: Cells,
    pub(crate) free: Cells,
    /// The carriers that have been proved, by the player's stones.
    pub(crate) carriers: HashMap<Cells, Vec<Cells>>,
    pub(crate) count: usize,
}

impl Connections {
    /// `None` unless the situation is one board of such a game.
    pub(crate) fn new(contest: &Contest, situation: &Situation, player: Side) -> Option<Connections> {
        let [(rules, position)] = situation.summands[..] else { return None };
        let Law::Chains { neighbours, borders: [left, right] } = contest.rulesets()[rules].law()? else { return None };
        let (borders, stones) = if player == LEFT { (left, position.left) } else { (right, position.right) };
        Some(Connections { neighbours, borders, stones, free: position.empty, carriers: HashMap::default(), count: 0 })
    }

    pub(crate) fn bytes(&self) -> usize {
        self.count * (plygrid_memory::DOUBLING * size_of::<(Cells, Vec<Cells>)>() + 4 * size_of::<Cells>())
    }

    pub(crate) fn around(&self, cells: Cells) -> Cells {
        BitIter::from(cells).fold(0, |all, number| all | self.neighbours[number])
    }

    /// The stones that are joined to one of `seeds`.
    pub(crate) fn joined(&self, seeds: Cells, stones: Cells) -> Cells {
        let (mut joined, mut fringe) = (0, seeds & stones);
        while fringe != 0 {
            joined |= fringe;
            fringe = self.around(fringe) & stones & !joined;
        }
        joined
    }

    pub(crate) fn has_chain(&self, stones: Cells) -> bool {
        self.borders.iter().fold(stones, |kept, &border| self.joined(border, kept)) != 0
    }

    pub(crate) fn keep(&mut self, stones: Cells, carrier: Cells) -> Cells {
        self.carriers.entry(stones).or_default().push(carrier);
        self.count += 1;
        carrier
    }

    /// Reads a threat, and gives its carrier.
    pub(crate) fn check_threat(&mut self, stones: Cells, walk: &mut &[u8], claim: &mut Claim) -> Checked<Cells> {
        let cell = u32::try_from(take_number(walk)?).map_or(0, |number| Cells::unbounded_shl(1, number));
        if cell & self.free & !stones == 0 {
            return refute("a threat is on a cell that is not free");
        }
        Ok(cell | self.check_connection(stones | cell, walk, claim)?)
    }

    /// The same for a connection.
    pub(crate) fn check_connection(&mut self, stones: Cells, walk: &mut &[u8], claim: &mut Claim) -> Checked<Cells> {
        if self.has_chain(stones) {
            return Ok(0);
        }
        let earlier = take_number(walk)?;
        if earlier != NEW {
            let carrier = self.carriers.get(&stones).and_then(|carriers| carriers.get(earlier - 1));
            return carrier.copied().map_or_else(|| refute("it uses a connection that has not been proved"), Ok);
        }
        let (mut carrier, mut common) = (0, Cells::MAX);
        while common != 0 {
            let threat = self.check_threat(stones, walk, claim)?;
            (carrier, common) = (carrier | threat, common & threat);
        }
        claim.cover(self.bytes())?;
        Ok(self.keep(stones, carrier))
    }
}
