//! Virtual connections in Hex and Y, by the OR rule.
//!
//! A connection is a set of the player's stones that grows into a chain though the opponent moves first. Its carrier
//! is the free cells that this takes. A threat is a move that makes a connection, and threats whose carriers have no
//! cell in common are a connection, since one move cannot stop them all.
//!
//! The player gets one of any two free cells, by answering the one with the other. If either does for both, as in a
//! bridge, they are a pair, and both count as stones.

use bit_iter::BitIter;
use foldhash::HashMap;
use plygrid_game::Side;
use plygrid_memory::Claim;
use plygrid_rulesets::{Cells, Contest, LEFT, Law, Situation};

use crate::check::{Checked, refute, require};
use crate::file::take_number;

/// How a connection begins. Any higher number is that of an earlier one of the same stones.
pub(crate) const NEW: usize = 0;
pub(crate) const PAIR: usize = 1;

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
    /// The second format has none.
    pub(crate) has_pairs: bool,
}

impl Connections {
    /// `None` unless the situation is one board of such a game.
    pub(crate) fn new(contest: &Contest, situation: &Situation, player: Side) -> Option<Connections> {
        let [(rules, position)] = situation.summands[..] else { return None };
        let Law::Chains { neighbours, borders: [left, right] } = contest.rulesets()[rules].law()? else { return None };
        let (borders, stones) = if player == LEFT { (left, position.left) } else { (right, position.right) };
        let (free, carriers) = (position.empty, HashMap::default());
        Some(Connections { neighbours, borders, stones, free, carriers, count: 0, has_pairs: true })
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

    /// Whether a chain within some stones and free cells can do without either of two more, if it has the other.
    pub(crate) fn is_pair(&self, stones: Cells, free: Cells, [one, other]: [Cells; 2]) -> bool {
        let does_for = |own: Cells, lost: Cells| {
            let group = self.joined(own, stones | own);
            self.around(lost) & (stones | free) & !lost & !(group | self.around(group)) == 0
                && self.borders.iter().all(|border| border & lost == 0 || border & group != 0)
        };
        one != other && does_for(one, other) && does_for(other, one)
    }

    pub(crate) fn keep(&mut self, stones: Cells, carrier: Cells) -> Cells {
        self.carriers.entry(stones).or_default().push(carrier);
        self.count += 1;
        carrier
    }

    fn read_free_cell(&self, stones: Cells, walk: &mut &[u8]) -> Checked<Cells> {
        let cell = u32::try_from(take_number(walk)?).map_or(0, |number| Cells::unbounded_shl(1, number));
        if cell & self.free & !stones == 0 { refute("it takes a cell that is not free") } else { Ok(cell) }
    }

    /// Reads a threat, and gives its carrier.
    pub(crate) fn check_threat(&mut self, stones: Cells, walk: &mut &[u8], claim: &mut Claim) -> Checked<Cells> {
        let cell = self.read_free_cell(stones, walk)?;
        Ok(cell | self.check_connection(stones | cell, walk, claim)?)
    }

    /// The same for a connection.
    pub(crate) fn check_connection(&mut self, stones: Cells, walk: &mut &[u8], claim: &mut Claim) -> Checked<Cells> {
        if self.has_chain(stones) {
            return Ok(0);
        }
        let carrier = match take_number(walk)? {
            NEW => self.check_threats(stones, walk, claim)?,
            PAIR if self.has_pairs => self.check_pair(stones, walk, claim)?,
            number => {
                let place = number - 1 - usize::from(self.has_pairs);
                let carrier = self.carriers.get(&stones).and_then(|carriers| carriers.get(place));
                return carrier.copied().map_or_else(|| refute("it uses a connection that has not been proved"), Ok);
            }
        };
        claim.cover(self.bytes())?;
        Ok(self.keep(stones, carrier))
    }

    fn check_threats(&mut self, stones: Cells, walk: &mut &[u8], claim: &mut Claim) -> Checked<Cells> {
        let (mut carrier, mut common) = (0, Cells::MAX);
        while common != 0 {
            let threat = self.check_threat(stones, walk, claim)?;
            (carrier, common) = (carrier | threat, common & threat);
        }
        Ok(carrier)
    }

    fn check_pair(&mut self, stones: Cells, walk: &mut &[u8], claim: &mut Claim) -> Checked<Cells> {
        let [one, other] = [self.read_free_cell(stones, walk)?, self.read_free_cell(stones, walk)?];
        let carrier = self.check_connection(stones | one | other, walk, claim)?;
        require(self.is_pair(stones, carrier, [one, other]), "one cell of a pair does not do for the other")?;
        Ok(carrier | one | other)
    }
}
