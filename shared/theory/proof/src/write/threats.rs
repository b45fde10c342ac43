//! Finding the threats that make up a connection.

use std::cmp::Reverse;

use bit_iter::BitIter;
use plygrid_game::Side;
use plygrid_memory::Claim;
use plygrid_rulesets::{Cells, Contest, LEFT, Position, Situation};

use super::ProverError;
use crate::chains::{Connections, NEW, PAIR};
use crate::file::push_number;
use crate::{Guarantee, Proof, steps};

/// Gives a proof about one board of Hex or Y its walk, in the fourth format, and returns its number of connections.
///
/// `wins` says whether a situation's mover does, and is told how many connections there are so far.
pub fn prove_by_chains(
    proof: &mut Proof,
    (contest, situation): (&Contest, &Situation),
    limit: usize,
    mut wins: impl FnMut(&Situation, usize) -> Result<bool, ProverError>,
) -> Result<usize, ProverError> {
    let (mut count, mut claim) = (0, Claim::default());
    for &Guarantee { first, player, .. } in &proof.guarantees {
        let start = &contest.with_turn(situation, first);
        let connections = Connections::new(contest, start, player).ok_or(ProverError::NoMove)?;
        let wins = &mut |situation: &Situation, connections: &Connections| {
            if count + connections.count >= limit {
                return Err(ProverError::TooLarge(limit));
            }
            claim.cover(connections.bytes())?;
            wins(situation, count + connections.count)
        };
        push_number(&mut proof.walk, steps::CHAIN);
        let (stones, free) = (connections.stones, connections.free);
        let mut writer = ThreatWriter { connections, start, player, wins, walk: &mut proof.walk };
        if first == player { writer.threat(stones, free) } else { writer.connection(stones, free) }?;
        count += writer.connections.count;
    }
    Ok(count)
}

/// With fewer free cells, a narrower carrier saves less than it costs to find.
const FEWEST_TO_NARROW: usize = 8;

/// Whether a situation's mover wins. It is told of the connections so far.
type Oracle<'a> = &'a mut dyn FnMut(&Situation, &Connections) -> Result<bool, ProverError>;

/// Each method is given the player's stones, and the cells that the opponent has not taken.
struct ThreatWriter<'a> {
    connections: Connections,
    start: &'a Situation,
    player: Side,
    wins: Oracle<'a>,
    walk: &'a mut Vec<u8>,
}

impl ThreatWriter<'_> {
    fn connection(&mut self, stones: Cells, free: Cells) -> Result<Cells, ProverError> {
        if self.connections.has_chain(stones) {
            return Ok(0);
        }
        if let Some((place, carrier)) = self.known(stones, free) {
            push_number(self.walk, PAIR + 1 + place);
            return Ok(carrier);
        }
        if let Some([one, other]) = self.find_pair(stones, free) {
            let numbers = [PAIR, one.trailing_zeros() as usize, other.trailing_zeros() as usize];
            numbers.into_iter().for_each(|number| push_number(self.walk, number));
            let carrier = self.connection(stones | one | other, free ^ one ^ other)?;
            return Ok(self.connections.keep(stones, carrier | one | other));
        }
        push_number(self.walk, NEW);
        let (mut carrier, mut common) = (0, Cells::MAX);
        while common != 0 {
            // The best defence needs the widest answer, which is then likely to serve for the others.
            let defence = self.by_promise(stones, free).into_iter().find(|cell| cell & common != 0);
            let threat = self.threat(stones, free & !defence.ok_or(ProverError::NoMove)?)?;
            (carrier, common) = (carrier | threat, common & threat);
        }
        Ok(self.connections.keep(stones, carrier))
    }

    fn find_pair(&self, stones: Cells, free: Cells) -> Option<[Cells; 2]> {
        let beside = |number: usize| BitIter::from(self.connections.neighbours[number] & free >> number << number);
        let mut pairs = BitIter::from(free).flat_map(|one| beside(one).map(move |other| [1 << one, 1 << other]));
        pairs.find(|&pair| self.connections.is_pair(stones, free, pair))
    }

    fn threat(&mut self, stones: Cells, mut free: Cells) -> Result<Cells, ProverError> {
        let cells = self.by_promise(stones, free);
        let is_done = |&cell: &Cells| {
            self.connections.has_chain(stones | cell) || self.known(stones | cell, free ^ cell).is_some()
        };
        let cell = match cells.iter().copied().find(is_done) {
            Some(cell) => cell,
            None => {
                // A narrow carrier leaves few defences to answer, and serves again more often.
                let spares = if cells.len() < FEWEST_TO_NARROW { &[] } else { &cells[..] };
                for &spare in spares.iter().rev() {
                    free ^= if self.is_won(stones, free ^ spare, self.player)? { spare } else { 0 };
                }
                self.winning_cell(stones, free)?
            }
        };
        push_number(self.walk, cell.trailing_zeros() as usize);
        Ok(cell | self.connection(stones | cell, free ^ cell)?)
    }

    fn winning_cell(&mut self, stones: Cells, free: Cells) -> Result<Cells, ProverError> {
        for cell in self.by_promise(stones, free) {
            if self.is_won(stones | cell, free ^ cell, self.player.opponent())? {
                return Ok(cell);
            }
        }
        Err(ProverError::NoMove)
    }

    /// Whether the player wins, if every other cell is the opponent's.
    fn is_won(&mut self, stones: Cells, free: Cells, mover: Side) -> Result<bool, ProverError> {
        let (rules, start) = self.start.summands[0];
        let others = start.cells() & !stones & !free;
        let (left, right) = if self.player == LEFT { (stones, others) } else { (others, stones) };
        let summands = vec![(rules, Position { left, right, empty: free, ..start })];
        Ok((self.wins)(&Situation { summands, mover }, &self.connections)? == (mover == self.player))
    }

    /// The narrowest connection so far that the opponent has left whole.
    fn known(&self, stones: Cells, free: Cells) -> Option<(usize, Cells)> {
        let carriers = self.connections.carriers.get(&stones)?.iter().copied().enumerate();
        carriers.filter(|(_, carrier)| carrier & !free == 0).min_by_key(|(_, carrier)| carrier.count_ones())
    }

    /// The free cells, first those on the shortest chains, and among them those nearest a chain's middle.
    fn by_promise(&self, stones: Cells, free: Cells) -> Vec<Cells> {
        let mut lengths = [(0, 0); Cells::BITS as usize];
        for &border in &self.connections.borders {
            let mut distances = [Cells::BITS; Cells::BITS as usize];
            let (mut reached, mut fringe, mut distance) = (0, border, 0);
            while fringe != 0 {
                let group = self.connections.joined(fringe, stones);
                let step = (fringe | self.connections.around(group)) & free & !reached;
                BitIter::from(step).for_each(|number| distances[number] = distance);
                (reached, distance) = (reached | group | step, distance + 1);
                fringe = self.connections.around(step) & (free | stones) & !reached;
            }
            for ((sum, squares), distance) in lengths.iter_mut().zip(distances) {
                (*sum, *squares) = (*sum + distance, *squares + distance * distance);
            }
        }
        let mut order = Vec::from_iter(BitIter::from(free));
        let room = |number: usize| (self.connections.neighbours[number] & (free | stones)).count_ones();
        order.sort_by_key(|&number| (lengths[number], Reverse(room(number))));
        order.into_iter().map(|number| 1 << number).collect()
    }
}
