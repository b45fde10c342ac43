//! A synthetic tree as text: `branching=8,ordering=0.9,seed=1`.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use plygrid_game::{Game, Key, MAX_DEPTH, MoveIndex, MoveStyle, Notation, Score};

use super::{NAME, Node, Tree, WORST_MOVE};

const DEFAULT: Tree = Tree { branching: 8, ordering: 0.9, transpositions: 0.0, cost: 0, height: 100, seed: 1 };
const KEYS: &str = "branching, ordering, transpositions, cost, height, seed and node";
const MOST_MOVES: MoveIndex = 1000;
/// Some milliseconds.
const MOST_COST: u32 = 1_000_000;

fn number<T: FromStr + PartialOrd + Display>(key: &str, text: &str, range: RangeInclusive<T>) -> Result<T, String> {
    let expected = || format!("{key} must be a number from {} to {}", range.start(), range.end());
    text.parse().ok().filter(|number| range.contains(number)).ok_or_else(expected)
}

fn read_node(text: &str, tree: &Tree) -> Option<Node> {
    let key =
        |text| u128::from_str_radix(text, 16).ok().map(|bits| Key { high: (bits >> 64) as u64, low: bits as u64 });
    let [context, commuted, value, ply] = Vec::from_iter(text.split('/')).try_into().ok()?;
    let node =
        Node { context: key(context)?, commuted: key(commuted)?, value: value.parse().ok()?, ply: ply.parse().ok()? };
    let most = WORST_MOVE * Score::from(node.ply);
    (node.ply <= tree.height && (-most..=most).contains(&node.value)).then_some(node)
}

/// The error is for the user.
pub(super) fn read(text: &str) -> Result<(Tree, Node), String> {
    let (mut tree, mut node, mut seen) = (DEFAULT, None, Vec::new());
    for pair in text.split(',').map(str::trim).filter(|pair| !pair.is_empty() && *pair != "start") {
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        let (key, value) = (key.trim().to_ascii_lowercase(), value.trim());
        match &*key {
            _ if seen.contains(&key) => return Err(format!("{key} is given twice")),
            "branching" => tree.branching = number(&key, value, 1..=MOST_MOVES)?,
            "ordering" => tree.ordering = number(&key, value, 0.0..=1.0)?,
            "transpositions" => tree.transpositions = number(&key, value, 0.0..=1.0)?,
            "cost" => tree.cost = number(&key, value, 0..=MOST_COST)?,
            "height" => tree.height = number(&key, value, 0..=MAX_DEPTH)?,
            "seed" => tree.seed = number(&key, value, 0..=u64::MAX)?,
            "node" => node = Some(value),
            _ => return Err(format!("unknown key {:.40}; the keys are {KEYS}", key.escape_debug().to_string())),
        }
        seen.push(key);
    }
    let node = node.map_or(Some(tree.root()), |text| read_node(text, &tree));
    Ok((tree, node.ok_or("node must be as plygrid wrote it, for a tree of that height")?))
}

impl Tree {
    /// Everything but the seed, which only chooses the root.
    pub(super) fn shape(&self) -> String {
        let Tree { branching, ordering, transpositions, cost, height, .. } = self;
        format!("branching={branching},ordering={ordering},transpositions={transpositions},cost={cost},height={height}")
    }
}

impl Notation for Tree {
    fn write_position(&self, node: &Node) -> String {
        let tree = format!("{NAME}:{},seed={}", self.shape(), self.seed);
        let hex = |key: Key| format!("{:x}", u128::from(key.high) << 64 | u128::from(key.low));
        match self.key(node) == self.key(&self.root()) {
            true => tree,
            false => format!("{tree},node={}/{}/{}/{}", hex(node.context), hex(node.commuted), node.value, node.ply),
        }
    }

    fn diagram(&self, node: &Node) -> String {
        format!("Ply {} of {} in a synthetic tree, worth {} to its mover\n", node.ply, self.height, node.value)
    }

    fn write_move(&self, _: &Node, index: MoveIndex, _: MoveStyle) -> String {
        (index + 1).to_string()
    }

    fn read_move(&self, node: &Node, text: &str) -> Result<MoveIndex, String> {
        if self.can_move(node) {
            Ok(number("a move", text, 1..=self.branching)? - 1)
        } else {
            Err("the game is over".into())
        }
    }
}
