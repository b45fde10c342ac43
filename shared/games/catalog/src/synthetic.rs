//! Synthetic trees, whose shape is chosen and whose every node follows from a seed.
//!
//! They are incremental trees: each move costs its player a random amount, except one that costs nothing, and a node's
//! true value is the sum along its path. A move that *commutes* leaves the same moves on offer, so that playing such
//! moves in another order reaches the same node.

mod text;

use std::ops::ControlFlow;

use plygrid_game::score::loss_at;
use plygrid_game::{Evaluation, Game, Key, MoveIndex, Score, Side};

use crate::draughts::erase;
use crate::{Loaded, Setup, SetupError};

pub(crate) const NAME: &str = "synthetic";
/// The most that a move costs its player.
const WORST_MOVE: Score = 100;

#[derive(Clone, Copy, Debug)]
struct Tree {
    branching: MoveIndex,
    /// The chance that a node's first move is its best.
    ordering: f64,
    /// The chance that a move commutes.
    transpositions: f64,
    /// Rounds of hashing that are wasted on each node.
    cost: u32,
    /// The plies in a game. Whoever is ahead at its end wins.
    height: u8,
    seed: u64,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    /// Stands for the path up to the last move that did not commute, and decides the moves on offer.
    context: Key,
    /// The sum of the moves since.
    commuted: Key,
    /// For the side to move.
    value: Score,
    ply: u8,
}

/// Whether random bits fall within a chance.
fn happens(bits: u64, chance: f64) -> bool {
    f64::from(bits as u32) < chance * (1u64 << 32) as f64
}

impl Tree {
    fn root(&self) -> Node {
        Node { context: Key::of_pair(self.seed, 0), commuted: Key::default(), value: 0, ply: 0 }
    }

    fn best_move(&self, offer: Key) -> MoveIndex {
        let others = u64::from(self.branching - 1);
        if others == 0 || happens(offer.high, self.ordering) { 0 } else { 1 + (offer.low % others) as MoveIndex }
    }
}

impl Game for Tree {
    type State = Node;
    type Move = MoveIndex;

    fn identity(&self) -> String {
        format!("{NAME}-1 {}", self.shape())
    }

    fn turn(&self, node: &Node) -> Side {
        if node.ply.is_multiple_of(2) { Side::First } else { Side::Second }
    }

    fn for_each_move<B>(&self, node: &Node, visit: impl FnMut(MoveIndex) -> ControlFlow<B>) -> ControlFlow<B> {
        (0..if node.ply < self.height { self.branching } else { 0 }).try_for_each(visit)
    }

    fn play(&self, node: &Node, index: MoveIndex) -> Node {
        let offer = node.context.with(self.turn(node) as u64);
        let played = offer.with(index.into());
        std::hint::black_box((0..self.cost).fold(played, |key, round| key.with(round.into())));
        let loss = if index == self.best_move(offer) { 0 } else { 1 + (played.low % WORST_MOVE as u64) as Score };
        let commuted = node.commuted.plus(played);
        let (context, commuted) = match happens(played.high, self.transpositions) {
            true => (node.context, commuted),
            false => (commuted.with(index.into()), Key::default()),
        };
        Node { context, commuted, value: loss - node.value, ply: node.ply + 1 }
    }

    fn key(&self, node: &Node) -> Key {
        node.context.plus(node.commuted).with((node.value as u64) << 8 | u64::from(node.ply))
    }

    fn score_when_stuck(&self, node: &Node, ply: usize) -> Score {
        let has_won = node.value > 0 || (node.value == 0 && self.turn(node) == Side::First);
        if has_won { -loss_at(ply) } else { loss_at(ply) }
    }
}

/// The true value, with noise that grows as the ordering worsens. Without it, each iteration would leave the next a
/// perfect order.
impl Evaluation<Tree> for Tree {
    fn identity(&self) -> String {
        "noisy-1".into()
    }

    // A gain would tell the search which move is best.
    fn tally(&self, _: &Node) -> Score {
        0
    }

    fn gain(&self, _: &Node, _: MoveIndex) -> Score {
        0
    }

    fn evaluate(&self, node: &Node, _: Score) -> Score {
        let most = ((1.0 - self.ordering) * f64::from(WORST_MOVE)).round() as Score;
        node.value + (self.key(node).low as u32 % (2 * most as u32 + 1)) as Score - most
    }
}

pub(crate) fn load(setup: &Setup) -> Loaded {
    setup.refuse_combinatorial_options("a synthetic tree")?;
    let text = setup.position.split_once(':').map_or("", |(_, text)| text);
    let (tree, node) =
        text::read(text).map_err(|cause| SetupError::new("position", format!("bad position: {cause}")))?;
    erase(tree, tree, node, &Setup { selective: false, ..*setup })
}

#[cfg(test)]
mod tests;
