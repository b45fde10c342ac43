//! Proving that one side wins, by depth-first proof-number search (df-pn) that ends in the tables.
//!
//! A state is a position with the counters of the official draw rules, so play has no cycle, and a win holds under
//! the laxer rules too. The quickest win never visits a position twice, so repetition matters only with the positions
//! before the root, and each of those counts as a draw.

use std::sync::Arc;

use foldhash::HashMap;
use plygrid_draughts::{Draughts, DrawRules, Move, Position, Variant};
use plygrid_game::{Game, Key, MAX_DEPTH, MoveIndex, Side};
use plygrid_memory::{Claim, DOUBLING};

use crate::{Poll, TableError, Tables};

const INFINITE: u32 = u32::MAX;
/// The most that an open state's number can be.
const LARGE: u32 = INFINITE / 4;
const MOST_STATES: usize = 3_500_000;
const POLL_EVERY: u64 = 1024;

/// Estimates of the work to prove the win and to refute it.
#[derive(Clone, Copy)]
struct Numbers {
    proof: u32,
    disproof: u32,
    /// Once proved, the most plies that the win takes.
    plies: u32,
}

impl Numbers {
    const REFUTED: Numbers = Numbers { proof: INFINITE, disproof: 0, plies: 0 };

    fn proved(plies: u32) -> Numbers {
        Numbers { proof: 0, disproof: INFINITE, plies }
    }

    /// The number that a side wants to bring to 0, and the other.
    fn seen_by(self, is_winner: bool) -> (u32, u32) {
        if is_winner { (self.proof, self.disproof) } else { (self.disproof, self.proof) }
    }
}

/// How far an attempt at a proof has come.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Attempt {
    /// The win takes at most so many plies. The line is the longest defence to it.
    #[allow(missing_docs)]
    Proved { plies: u32, line: Vec<MoveIndex> },
    /// More nodes might prove it.
    Open,
    /// No more nodes would, though it may still be a win.
    GivenUp,
}

/// The search for one position's proof. Each attempt goes on from the last.
pub struct WinSearch {
    game: Draughts<Variant>,
    tables: Arc<Tables>,
    winner: Side,
    root: Position,
    /// The positions before the root that could occur again.
    earlier: Vec<Key>,
    known: HashMap<Key, Numbers>,
    claim: Claim,
    nodes: u64,
    last_node: u64,
    unreported: u64,
    is_full: bool,
}

impl WinSearch {
    /// For the last of a game's positions, which was played under [`DrawRules::Fmjd`].
    pub fn new(tables: Arc<Tables>, positions: &[Position], winner: Side) -> WinSearch {
        let (game, root) = (Draughts::of(tables.variant, DrawRules::Fmjd), positions[positions.len() - 1]);
        let earlier = positions.iter().rev().skip(1).take(game.reversible_plies(&root));
        let earlier = earlier.map(|position| game.key(position)).collect();
        let (known, nodes, last_node, unreported, is_full) = Default::default();
        let claim = Claim::for_cache();
        WinSearch { game, tables, winner, root, earlier, known, claim, nodes, last_node, unreported, is_full }
    }

    /// Whose win it seeks.
    pub fn winner(&self) -> Side {
        self.winner
    }

    /// Searches about so many more nodes. If the winner is to move, `first` may name the move that must win.
    pub fn attempt(&mut self, first: Option<MoveIndex>, nodes: u64, poll: Poll) -> Result<Attempt, TableError> {
        let first = first.filter(|_| self.game.turn(&self.root) == self.winner);
        let played = first.and_then(|index| self.game.moves(&self.root).get(usize::from(index)).copied());
        let start = played.map_or(self.root, |played| self.game.play(&self.root, played));
        self.last_node = self.nodes.saturating_add(nodes);
        let mut numbers = self.numbers(&start);
        if numbers.proof > 0 && numbers.disproof > 0 {
            numbers = self.search(&start, 0, (INFINITE, INFINITE), poll)?;
        }
        if let Some(fault) = self.tables.fault() {
            return Err(fault.clone());
        }
        Ok(match numbers {
            Numbers { proof: 0, plies, .. } => {
                let line = played.and(first).into_iter().chain(self.longest_defence(start)).collect();
                Attempt::Proved { plies: plies + u32::from(played.is_some()), line }
            }
            _ if numbers.disproof == 0 || self.is_full => Attempt::GivenUp,
            _ => Attempt::Open,
        })
    }

    /// The winner's move in a state of a finished proof.
    pub fn winning_move(&self, position: &Position) -> Option<Move> {
        let plies = |played: Move| {
            let numbers = self.numbers(&self.game.play(position, played));
            (numbers.proof == 0).then_some((numbers.plies, played))
        };
        self.game.moves(position).into_iter().filter_map(plies).min_by_key(|choice| choice.0).map(|choice| choice.1)
    }

    fn longest_defence(&self, mut position: Position) -> Vec<MoveIndex> {
        let mut line = Vec::new();
        loop {
            let moves = self.game.moves(&position);
            let plies = |played: &Move| self.numbers(&self.game.play(&position, *played)).plies;
            let is_winner = self.game.turn(&position) == self.winner;
            let chosen = if is_winner { self.winning_move(&position) } else { moves.iter().copied().max_by_key(plies) };
            let Some(index) = moves.iter().position(|&played| Some(played) == chosen) else { return line };
            line.push(index as MoveIndex);
            position = self.game.play(&position, moves[index]);
        }
    }

    fn key(&self, position: &Position) -> Key {
        self.game.key(position).with(self.game.pressing_counts(position, MAX_DEPTH))
    }

    fn numbers(&self, position: &Position) -> Numbers {
        self.known.get(&self.key(position)).copied().unwrap_or_else(|| self.estimate(position))
    }

    /// The numbers of a state that has not been searched.
    fn estimate(&self, position: &Position) -> Numbers {
        let (moves, is_winner) = (self.game.count_moves(position) as u32, self.game.turn(position) == self.winner);
        if moves == 0 {
            return if is_winner { Numbers::REFUTED } else { Numbers::proved(0) };
        }
        if self.game.is_drawn_by_count(position) || self.earlier.contains(&self.game.key(position)) {
            return Numbers::REFUTED;
        }
        let Some(outcome) = self.tables.probe(position) else {
            let (proof, disproof) = if is_winner { (1, moves) } else { (moves, 1) };
            return Numbers { proof, disproof, plies: 0 };
        };
        let Some(plies) = outcome.plies().filter(|plies| (plies % 2 == 1) == is_winner) else {
            return Numbers::REFUTED;
        };
        let may_repeat = !self.earlier.is_empty() && position.count_pieces() == self.root.count_pieces();
        if plies <= self.game.safe_plies(position) && !may_repeat {
            Numbers::proved(plies)
        } else {
            Numbers { proof: plies, disproof: LARGE, plies: 0 }
        }
    }

    /// Searches until a number reaches its limit. The limits are the mover's own number's and the other's.
    fn search(
        &mut self,
        position: &Position,
        ply: usize,
        (own_limit, other_limit): (u32, u32),
        poll: Poll,
    ) -> Result<Numbers, TableError> {
        if ply > usize::from(MAX_DEPTH) {
            return Ok(Numbers::REFUTED);
        }
        let is_winner = self.game.turn(position) == self.winner;
        let after = self.game.moves(position).into_iter().map(|played| self.game.play(position, played));
        let (after, mut children): (Vec<_>, Vec<_>) = after.map(|next| (next, self.numbers(&next))).unzip();
        self.count(after.len() as u64, poll)?;
        loop {
            let numbers = combine(&children, is_winner);
            let (own, other) = numbers.seen_by(is_winner);
            if own >= own_limit || other >= other_limit || self.nodes >= self.last_node || self.is_full {
                self.keep(position, numbers);
                return Ok(numbers);
            }
            let own_of = |place: &usize| children[*place].seen_by(is_winner).0;
            let best = (0..children.len()).min_by_key(own_of).unwrap_or_default();
            let second = (0..children.len()).filter(|&place| place != best).map(|place| own_of(&place)).min();
            let second = second.unwrap_or(INFINITE);
            // The 1 + ε trick: staying a little longer saves going down and up again.
            let stay = second.saturating_add(second / 4 + 1).min(own_limit);
            let spare = children[best].seen_by(is_winner).1.saturating_add(other_limit - other);
            children[best] = self.search(&after[best], ply + 1, (spare, stay), poll)?;
        }
    }

    fn count(&mut self, nodes: u64, poll: Poll) -> Result<(), TableError> {
        self.nodes += nodes;
        self.unreported += nodes;
        let stops = self.unreported >= POLL_EVERY && poll(std::mem::take(&mut self.unreported));
        if stops { Err(TableError::Stopped) } else { Ok(()) }
    }

    /// When memory runs out, only what is proved stays, since the proof is read from that.
    fn keep(&mut self, position: &Position, numbers: Numbers) {
        let states = self.known.len();
        if states >= MOST_STATES || !self.claim.try_cover(states * DOUBLING * size_of::<(Key, Numbers)>()) {
            self.known.retain(|_, numbers| numbers.proof == 0);
            self.is_full |= 4 * self.known.len() >= 3 * states;
        }
        self.known.insert(self.key(position), numbers);
    }
}

/// The mover needs one move to succeed, and the opponent needs all to fail.
fn combine(children: &[Numbers], is_winner: bool) -> Numbers {
    let pairs = children.iter().map(|child| child.seen_by(is_winner));
    let own = pairs.clone().map(|pair| pair.0).min().unwrap_or(INFINITE);
    let sum: u64 = pairs.map(|pair| u64::from(pair.1)).sum();
    let other = if own == 0 { INFINITE } else { sum.min(LARGE.into()) as u32 };
    let plies = children.iter().filter(|child| child.proof == 0).map(|child| child.plies + 1);
    let plies = if is_winner { plies.min() } else { plies.max() }.unwrap_or(0);
    let (proof, disproof) = if is_winner { (own, other) } else { (other, own) };
    Numbers { proof, disproof, plies }
}
