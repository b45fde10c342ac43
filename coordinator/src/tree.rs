//! The top of one search tree, with bounds on every node and transpositions merged.
//!
//! Scores here are all for the root's mover, so one threshold means the same at every node.

mod pass;
mod snapshot;
mod view;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use plygrid_game::score::INFINITY;
use plygrid_game::{Bounds, Depth, Key, MoveIndex, Score};
use plygrid_memory::Claim;
use plygrid_search::{Child, Entry, Frame, Horizon};

use crate::WorkerId;
use crate::error::JobError;
use crate::policy::{Context, Progress};
use pass::Pass;
pub(crate) use pass::Want;

pub(crate) type NodeId = usize;
pub(crate) const ROOT: NodeId = 0;

/// A node with its edges, its places in both maps and its views in the passes, and room for each to double.
const NODE_BYTES: usize = 2 * size_of::<Node>() + 384;

pub(crate) struct Node {
    key: Key,
    /// The same at every depth, so it finds the node in the previous tree.
    position: Key,
    pub(crate) depth: Depth,
    ply: usize,
    /// Whether the root's mover moves here.
    pub(crate) maximises: bool,
    pub(crate) bounds: Bounds,
    /// The first parent, and the move from it, give the node its path.
    parents: Vec<NodeId>,
    reached_by: MoveIndex,
    /// Most promising first. Empty in a leaf.
    children: Vec<(MoveIndex, NodeId)>,
    /// Nodes searched at and below it.
    pub(crate) work: u64,
    /// Who last searched here, and so has the small results below.
    pub(crate) worker: Option<WorkerId>,
    is_dirty: bool,
    /// A bit for each worker, modulo 64, that has searched at or below it, at this depth or the one before.
    visitors: u64,
}

impl Node {
    fn root(depth: Depth) -> Node {
        Node {
            key: Key::default(),
            position: Key::default(),
            depth,
            ply: 0,
            maximises: true,
            bounds: Bounds::OPEN,
            parents: Vec::new(),
            reached_by: 0,
            children: Vec::new(),
            work: 0,
            worker: None,
            is_dirty: false,
            visitors: 0,
        }
    }

    /// Turns bounds for the root's mover into bounds for this node's, or back.
    pub(crate) fn orient(&self, bounds: Bounds) -> Bounds {
        bounds.across(!self.maximises)
    }

    pub(crate) fn is_leaf(&self) -> bool {
        self.children.is_empty()
    }

    /// How much of what lies below is in a worker's table: 0, 1 or 2.
    fn familiarity(&self, worker: WorkerId) -> u64 {
        (self.visitors >> (worker % 64) & 1) + u64::from(self.is_leaf() && self.worker == Some(worker))
    }

    fn entry(&self) -> Entry {
        Entry {
            key: self.key,
            depth: self.depth,
            bounds: self.orient(self.bounds).to_stored(self.ply),
            best: self.children.first().map(|&(index, _)| index).filter(|_| self.orient(self.bounds).lower > -INFINITY),
            work: (self.work | 1).ilog2().min(31) as u8,
            is_selective: false,
        }
    }
}

pub(crate) struct Tree {
    context: Context,
    horizon: Horizon,
    nodes: Vec<Node>,
    // Both maps are only looked up, never walked, so their order decides nothing.
    by_key: HashMap<(Key, Depth, bool), NodeId>,
    by_position: HashMap<Key, NodeId>,
    /// The tree of the depth before, for its move order and its workers.
    previous: Option<Box<Tree>>,
    passes: Vec<Pass>,

    /// Deepest first, so that each node is brought up to date once.
    dirty: BinaryHeap<(usize, NodeId)>,
    pub(crate) news: Progress,
    claim: Claim,
}

impl Tree {
    /// A tree of the root and its children, with `first` as the most promising move. `depth` is at least 1.
    pub(crate) fn new(
        context: Context,
        (depth, horizon): (Depth, Horizon),
        mut previous: Option<Box<Tree>>,
        first: Option<MoveIndex>,
    ) -> Result<Tree, JobError> {
        if let Some(previous) = &mut previous {
            (previous.previous, previous.passes) = (None, Vec::new());
        }
        let mut tree = Tree {
            context,
            horizon,
            nodes: vec![Node::root(depth)],
            by_key: HashMap::new(),
            by_position: HashMap::from([(Key::default(), ROOT)]),
            previous,
            passes: Vec::new(),

            dirty: BinaryHeap::new(),
            news: Progress::default(),
            claim: Claim::default(),
        };
        let order: Vec<_> = first.into_iter().chain(tree.remembered_order(ROOT)).collect();
        tree.expand(ROOT, &order)?;
        tree.settle()?;
        Ok(tree)
    }

    pub(crate) fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }

    /// Whether depths count down, so that a line goes on below the tree and the next query is a deeper one.
    pub(crate) fn has_depth_limit(&self) -> bool {
        !matches!(self.horizon, Horizon::End { .. })
    }

    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn leaves(&self) -> usize {
        self.nodes.iter().filter(|node| node.is_leaf()).count()
    }

    /// The number of moves at a node that has been expanded.
    pub(crate) fn width(&self, id: NodeId) -> usize {
        self.nodes[id].children.len()
    }

    pub(crate) fn path(&self, mut id: NodeId) -> Vec<MoveIndex> {
        let mut path = Vec::with_capacity(self.nodes[id].ply);
        while let Some(&parent) = self.nodes[id].parents.first() {
            path.push(self.nodes[id].reached_by);
            id = parent;
        }
        path.reverse();
        path
    }

    /// The same position in the tree of the depth before.
    pub(crate) fn earlier(&self, id: NodeId) -> Option<&Node> {
        let previous = self.previous.as_ref()?;
        Some(&previous.nodes[*previous.by_position.get(&self.nodes[id].position)?])
    }

    fn remembered_order(&self, id: NodeId) -> Vec<MoveIndex> {
        if let Some(earlier) = self.earlier(id).filter(|earlier| !earlier.is_leaf()) {
            return earlier.children.iter().map(|&(index, _)| index).collect();
        }
        let stored = self.context.table.iter().flat_map(|table| table.get_all(self.nodes[id].key));
        Vec::from_iter(stored.filter_map(|entry| Some((entry.depth, entry.best?))).max().map(|(_, best)| best))
    }

    /// Gives a leaf its children, in the order that served at the depth before.
    pub(crate) fn expand_from_memory(&mut self, id: NodeId) -> Result<(), JobError> {
        self.expand(id, &self.remembered_order(id))?;
        self.settle()
    }

    /// Gives a leaf its children: first those in `order`, then the rest by rank.
    fn expand(&mut self, id: NodeId, order: &[MoveIndex]) -> Result<(), JobError> {
        let (depth, path) = (self.nodes[id].depth, self.path(id));
        let (described, is_slow) =
            self.context.stopwatch.time(|| self.context.problem.children(&path, depth, self.horizon));
        self.news.is_slow_to_split |= is_slow && !self.has_depth_limit();
        let mut described: Vec<_> = (0..).zip(described?).collect();
        self.claim.cover((self.nodes.len() + described.len()) * NODE_BYTES)?;
        let places: HashMap<_, _> = order.iter().enumerate().map(|(place, index)| (index, place)).rev().collect();
        described.sort_by_key(|(index, child)| (places.get(index).copied().unwrap_or(usize::MAX), Reverse(child.rank)));
        self.news.steps += 8 * described.len() as u64;

        for (index, child) in described {
            let child_id = self.find_or_add(id, index, &child)?;
            self.nodes[child_id].parents.push(id);
            self.nodes[id].children.push((index, child_id));
        }
        for pass in &mut self.passes {
            pass.adopt_children(&self.nodes, id, &mut self.news);
        }
        self.mark_dirty(id);
        Ok(())
    }

    /// The node for the position after a move from `parent`, which a transposition may have added already.
    fn find_or_add(&mut self, parent: NodeId, index: MoveIndex, child: &Child) -> Result<NodeId, JobError> {
        let Node { ply, maximises, worker, .. } = self.nodes[parent];
        // A key need not say who moves, if the value for the mover is the same either way.
        let maximises = maximises != child.turn_changes;
        let id = *self.by_key.entry((child.key, child.depth, maximises)).or_insert(self.nodes.len());
        if id == self.nodes.len() {
            self.by_position.entry(child.position).or_insert(id);
            self.nodes.push(Node {
                key: child.key,
                position: child.position,
                ply: ply + 1,
                maximises,
                bounds: child.ended.map_or(Bounds::OPEN, Bounds::exactly).across(!maximises),
                reached_by: index,
                ..Node::root(child.depth)
            });
            self.nodes[id].worker = self.earlier(id).and_then(|earlier| earlier.worker).or(worker);
            self.nodes[id].visitors = self.earlier(id).map_or(0, |earlier| earlier.visitors);
            self.consult_store(id)?;
        }
        Ok(id)
    }

    /// Takes what the coordinator's replica knows of a node. Returns whether that was news.
    fn consult_store(&mut self, id: NodeId) -> Result<bool, JobError> {
        let Node { key, depth, ply, .. } = self.nodes[id];
        let stored = self.context.table.as_ref().and_then(|table| table.get(key, depth));
        stored.map_or(Ok(false), |entry| self.tighten(id, entry.bounds.from_stored(ply)))
    }

    /// Asks the replica about a leaf that is about to become a task. Returns whether the tree changed.
    pub(crate) fn refresh(&mut self, id: NodeId) -> Result<bool, JobError> {
        let changed = self.consult_store(id)?;
        self.settle().map(|()| changed)
    }

    /// Adds bounds for the node's own mover. Returns whether they were news.
    fn tighten(&mut self, id: NodeId, bounds: Bounds) -> Result<bool, JobError> {
        let node = &mut self.nodes[id];
        let Some(both) = node.bounds.intersect(node.orient(bounds)) else {
            let (held, path) = (node.orient(node.bounds), self.path(id));
            return Err(JobError::Contradiction(format!(
                "exact results contradict each other at {path:?}: {held:?} and {bounds:?}"
            )));
        };
        let changed = std::mem::replace(&mut node.bounds, both) != both;
        if changed {
            self.mark_dirty(id);
            self.mark_parents_dirty(id);
        }
        Ok(changed)
    }

    /// Takes a finished task's result.
    pub(crate) fn conclude(&mut self, id: NodeId, threshold: Score, bounds: Bounds) -> Result<(), JobError> {
        self.tighten(id, bounds)?;
        self.set_task(id, threshold, None)
    }

    /// Hangs a worker's stack below the node that it was searching. Returns the node that the worker kept.
    pub(crate) fn graft(&mut self, mut id: NodeId, frames: Vec<Frame>) -> Result<NodeId, JobError> {
        for frame in frames {
            if self.nodes[id].is_leaf() {
                let order = Vec::from_iter(frame.moves.iter().map(|&(index, _)| index));
                self.expand(id, &order)?;
            }
            let worker = self.nodes[id].worker;
            self.apportion(id, &frame)?;
            for (index, bounds) in frame.moves {
                self.tighten(self.child(id, index)?, bounds)?;
            }
            id = self.child(id, frame.kept)?;
            self.nodes[id].worker = worker;
        }
        Ok(id)
    }

    /// Shares a node's own work among its moves. A frame has one thread's counts, so it only gives the proportions.
    fn apportion(&mut self, id: NodeId, frame: &Frame) -> Result<(), JobError> {
        let counted = frame.nodes.iter().map(|&nodes| u128::from(nodes)).sum::<u128>().max(1);
        let own = self.nodes[id].work.saturating_sub(self.costs(id).sum());
        for (&(index, _), &nodes) in frame.moves.iter().zip(&frame.nodes) {
            let child = self.child(id, index)?;
            self.nodes[child].work += (u128::from(own) * u128::from(nodes) / counted) as u64;
        }
        Ok(())
    }

    /// The work below each of a node's moves. That of a transposition counts at its first parent.
    fn costs(&self, id: NodeId) -> impl Iterator<Item = u64> {
        let cost = move |&edge: &(_, NodeId)| if self.is_first_way(id, edge) { self.nodes[edge.1].work } else { 0 };
        self.nodes[id].children.iter().map(cost)
    }

    /// Whether a move is the one that gives its child a path.
    fn is_first_way(&self, parent: NodeId, (index, child): (MoveIndex, NodeId)) -> bool {
        self.nodes[child].parents.first() == Some(&parent) && self.nodes[child].reached_by == index
    }

    fn child(&self, id: NodeId, index: MoveIndex) -> Result<NodeId, JobError> {
        let edge = self.nodes[id].children.iter().find(|edge| edge.0 == index);
        edge.map(|edge| edge.1)
            .ok_or_else(|| JobError::Failed(format!("a worker named move {index}, which does not exist")))
    }

    /// Notes that `worker` spent `nodes` at or below a node.
    pub(crate) fn credit(&mut self, mut id: NodeId, worker: WorkerId, nodes: u64) {
        self.nodes[id].worker = Some(worker);
        loop {
            self.nodes[id].work += nodes;
            self.nodes[id].visitors |= 1 << (worker % 64);
            let Some(&parent) = self.nodes[id].parents.first() else { return };
            id = parent;
        }
    }

    /// The best line for a root of exactly `value`, as far as the tree shows it, and the node where it stops.
    pub(crate) fn line(&self, value: Score) -> (Vec<MoveIndex>, NodeId) {
        let (mut line, mut id) = (Vec::new(), ROOT);
        loop {
            let node = &self.nodes[id];
            let wanted = node.orient(Bounds::exactly(value)).lower;
            let attains = |&&(_, child): &&(_, NodeId)| node.orient(self.nodes[child].bounds).lower >= wanted;
            let Some(&(index, child)) = node.children.iter().find(attains) else { return (line, id) };
            line.push(index);
            id = child;
        }
    }

    fn mark_dirty(&mut self, id: NodeId) {
        let node = &mut self.nodes[id];
        if !std::mem::replace(&mut node.is_dirty, true) {
            self.dirty.push((node.ply, id));
        }
    }

    /// Carries every change up, as far as it changes anything.
    fn settle(&mut self) -> Result<(), JobError> {
        while let Some((_, id)) = self.dirty.pop() {
            self.back_up(id)?;
            let mut has_changed = false;
            self.nodes[id].is_dirty = false;
            self.news.steps += 1 + self.nodes[id].children.len() as u64;
            for pass in &mut self.passes {
                has_changed |= pass.update(&self.nodes, id, &mut self.news);
            }
            if has_changed {
                self.mark_parents_dirty(id);
            }
        }
        Ok(())
    }

    fn mark_parents_dirty(&mut self, id: NodeId) {
        (0..self.nodes[id].parents.len()).for_each(|place| self.mark_dirty(self.nodes[id].parents[place]));
    }

    /// Applies minimax to a node's children, and moves the one that gives its lower bound to the front.
    fn back_up(&mut self, id: NodeId) -> Result<(), JobError> {
        let node = &self.nodes[id];
        if node.is_leaf() {
            return Ok(());
        }
        let (mut backed, mut best) = (Bounds::exactly(-INFINITY), 0);
        for (place, &(_, child)) in node.children.iter().enumerate() {
            let bounds = node.orient(self.nodes[child].bounds);
            best = if bounds.lower > backed.lower { place } else { best };
            backed = Bounds { lower: backed.lower.max(bounds.lower), upper: backed.upper.max(bounds.upper) };
        }
        if backed.lower > node.orient(node.bounds).lower {
            self.nodes[id].children[..=best].rotate_right(1);
        }
        if self.tighten(id, backed)? && id != ROOT {
            self.news.learned.push(self.nodes[id].entry());
        }
        Ok(())
    }
}
