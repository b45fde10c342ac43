//! An opening book: a graph of positions whose leaves have been searched, with their scores backed up by minimax.
//!
//! A position is its pieces and the side to move, so transpositions are merged, and kings can make cycles. Play that
//! goes round one for ever is a draw. The counts of the other draw rules are not followed.

mod dropout;
mod file;
mod growth;
#[cfg(test)]
mod tests;

use foldhash::HashMap;
use plygrid_draughts::{Draughts, Move, Position, Variant};
use plygrid_game::{Game, MoveStyle, Notation, Score, Side};

use crate::{Board, one_ply_earlier};
pub use dropout::Interest;
pub use file::{BookError, MAX_BOOK_BYTES};
pub use growth::{Growth, Leaf};

/// The most expanded positions. A build takes about 1 KiB of memory for each.
pub const MAX_BOOK_POSITIONS: usize = 2_000_000;

/// A bit for each square with a white piece, a black one and a king. The last bit of the first is set if Black moves.
type Code = [u64; 3];
type NodeId = u32;
const ROOT: NodeId = 0;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Waiting,
    Searched,
    Proved,
}

/// A position. Scores are for its side to move.
#[derive(Clone, Copy)]
struct Node {
    state: State,
    depth: u8,
    /// Its search's score, until it is expanded.
    value: i16,
    /// Its place among the forks.
    fork: Option<u32>,
}

/// A position's moves. It is expanded once they all have scores.
#[derive(Clone)]
struct Fork {
    code: Code,
    node: NodeId,
    /// The length of the line by which it was chosen.
    ply: u16,
    /// Of the book's edges, in the order of [`sorted_moves`].
    edges: std::ops::Range<u32>,
    is_expanded: bool,
}

/// One move of an expanded position.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BookMove {
    /// The move.
    pub played: Move,
    /// For its player.
    pub score: Score,
    /// Of the search of the position after it.
    pub depth: u32,
    /// Whether that search proved its score.
    pub is_proved: bool,
    node: NodeId,
}

/// How a player chooses among a book's moves. Both are as in Scan.
#[derive(Clone, Copy, Debug)]
pub struct Variety {
    /// In the book's first so many plies, any move within the margin of the best may be played.
    pub plies: u32,
    /// In hundredths of a man.
    pub margin: u32,
}

impl Default for Variety {
    fn default() -> Variety {
        Variety { plies: 4, margin: 4 }
    }
}

/// A book.
pub struct Book {
    start: Board,
    settings: String,
    nodes: Vec<Node>,
    /// In the order in which they were chosen.
    forks: Vec<Fork>,
    edges: Vec<NodeId>,
    forks_by_code: HashMap<Code, u32>,
}

fn code_of(rules: &Draughts<Variant>, position: &Position) -> Code {
    let mut code = [u64::from(rules.turn(position) == Side::Second) << 63, 0, 0];
    for (square, piece) in rules.contents(position).into_iter().enumerate() {
        let Some(piece) = piece else { continue };
        code[piece.side as usize] |= 1 << square;
        code[2] |= u64::from(piece.is_king) << square;
    }
    code
}

/// A file names a move by its place here, which does not depend on how moves are generated.
fn sorted_moves(rules: &Draughts<Variant>, position: &Position) -> Vec<Move> {
    let mut moves = rules.moves(position);
    moves.sort_by_cached_key(|&legal| rules.write_move(position, legal, MoveStyle::Hub));
    moves
}

impl Book {
    /// An empty book of a board's position. `settings` names the evaluation and the limits of its searches.
    pub fn new(start: &Board, settings: String) -> Book {
        let root = Node { state: State::Searched, depth: 0, value: 0, fork: None };
        let (forks, edges, forks_by_code) = Default::default();
        Book { start: start.without_history(), settings, nodes: vec![root], forks, edges, forks_by_code }
    }

    /// The position that it was built from.
    pub fn start(&self) -> &Board {
        &self.start
    }

    /// As it was given them.
    pub fn settings(&self) -> &str {
        &self.settings
    }

    /// How many positions are expanded.
    pub fn positions(&self) -> usize {
        self.forks.iter().filter(|fork| fork.is_expanded).count()
    }

    /// How many have been searched.
    pub fn searches(&self) -> usize {
        self.nodes[1..].iter().filter(|node| node.state != State::Waiting).count()
    }

    fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    fn children(&self, fork: &Fork) -> &[NodeId] {
        &self.edges[fork.edges.start as usize..fork.edges.end as usize]
    }

    fn has_every_score(&self, fork: &Fork) -> bool {
        self.children(fork).iter().all(|&child| self.node(child).state != State::Waiting)
    }

    fn expansion(&self, id: NodeId) -> Option<&Fork> {
        Some(&self.forks[self.node(id).fork? as usize]).filter(|fork| fork.is_expanded)
    }

    fn score_of_move_to(&self, child: NodeId) -> Score {
        one_ply_earlier(self.node(child).value.into())
    }

    /// Every value starts as a draw, and moves away from that only as far as a side can force it.
    fn back_up(&mut self) {
        let expanded = || self.forks.iter().rev().filter(|fork| fork.is_expanded);
        expanded().for_each(|fork| self.nodes[fork.node as usize].value = 0);
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for fork in expanded() {
                let best = self.children(fork).iter().map(|&child| self.score_of_move_to(child)).max();
                let best = best.unwrap_or_default() as i16;
                has_changed |= std::mem::replace(&mut self.nodes[fork.node as usize].value, best) != best;
            }
        }
    }

    fn find(&self, board: &Board) -> Option<&Fork> {
        let place = self.forks_by_code.get(&code_of(&board.rules, board.position()))?;
        Some(&self.forks[*place as usize]).filter(|fork| fork.is_expanded && board.variant() == self.start.variant())
    }

    /// A position's moves, best first. There are none unless it is expanded.
    pub fn moves(&self, board: &Board) -> Vec<BookMove> {
        let Some(fork) = self.find(board) else { return Vec::new() };
        let describe = |(played, &node): (Move, &NodeId)| {
            let Node { depth, state, .. } = *self.node(node);
            let is_proved = state == State::Proved;
            BookMove { played, score: self.score_of_move_to(node), depth: depth.into(), is_proved, node }
        };
        let legal = sorted_moves(&board.rules, board.position()).into_iter();
        let mut moves = Vec::from_iter(legal.zip(self.children(fork)).map(describe));
        moves.sort_by_key(|one| -one.score);
        moves
    }

    /// For each of these moves, how many expanded positions it leads to.
    pub fn positions_below(&self, moves: &[BookMove]) -> Vec<usize> {
        let count = |some: &[BookMove]| {
            // For each fork, a bit for each move that reaches it, and those that have yet to be passed on.
            let mut reached = vec![(0u64, 0u64); self.forks.len()];
            let reach = |reached: &mut [(u64, u64)], node: NodeId, bits: u64| {
                if let Some(place) = self.node(node).fork {
                    let (all, new) = &mut reached[place as usize];
                    (*all, *new) = (*all | bits, *new | bits & !*all);
                }
            };
            some.iter().enumerate().for_each(|(bit, one)| reach(&mut reached, one.node, 1 << bit));
            while reached.iter().any(|(_, new)| *new != 0) {
                for (place, fork) in self.forks.iter().enumerate() {
                    let new = std::mem::take(&mut reached[place].1);
                    if new != 0 && fork.is_expanded {
                        self.children(fork).iter().for_each(|&child| reach(&mut reached, child, new));
                    }
                }
            }
            let expanded = || reached.iter().zip(&self.forks).filter(|(_, fork)| fork.is_expanded);
            Vec::from_iter((0..some.len()).map(|bit| expanded().filter(|((all, _), _)| all >> bit & 1 == 1).count()))
        };
        moves.chunks(u64::BITS as usize).flat_map(count).collect()
    }

    /// A move to play. With kings on both sides there is none, since a draw may then depend on the moves before.
    pub fn choose(&self, board: &Board, variety: Variety, seed: u64) -> Option<BookMove> {
        let fork = self.find(board).filter(|_| !board.both_have_kings())?;
        let margin = if u32::from(fork.ply) < variety.plies { variety.margin } else { 0 };
        let mut moves = self.moves(board);
        let best = moves.first()?.score;
        moves.retain(|one| best.abs_diff(one.score) <= margin);
        fastrand::Rng::with_seed(seed ^ u64::from(fork.node) << 32).choice(moves)
    }
}
