//! `aphid`: asynchronous parallel hierarchical iterative deepening, after Brockington and Schaeffer (1996).
//!
//! The master searches the top of the tree again and again, and never waits: where a leaf has no result yet, it guesses
//! one. The leaves that it guessed are the slaves' work, each searched with a window at the root's expected value,
//! and by the same slave as before if that is free. A pass that needs no guess has the answer. A costly leaf is
//! exempted, which makes leaves of its children. Unlike the original's, an idle slave does not run ahead to the next depth.

use std::collections::{BTreeMap, BTreeSet};

use plygrid_game::score::INFINITY;
use plygrid_game::{Bounds, MoveIndex, Score};
use plygrid_search::Aspiration;

use super::memory::{Branch, Memory};
use super::{Answer, Context, Iteration, Offer, Policy, Priority, Progress, Report, Scale, Subtree};
use crate::{JobError, TaskId, WorkerId};

/// A leaf is exempted if it is expected to be more than one of this many pieces, and more than a grain.
const PIECES_PER_THREAD: u64 = 8;
/// After this many moves have failed to refute, the others are expected to fail too.
const REFUTATIONS_TRIED: usize = 2;
/// A slave prefers its own leaf to another of up to this many times the size.
const OWNERSHIP: u64 = 4;
const LEAF_PRIORITY: Priority = 0.8;

type NodeId = usize;
const ROOT: NodeId = 0;

/// Knuth and Moore's types of node.
#[derive(Clone, Copy, PartialEq)]
enum Expected {
    Pv,
    Cut,
    All,
}

struct Node {
    branch: Branch,
    /// Best first, once a pass has come to it. A leaf has none.
    children: Option<Vec<NodeId>>,
    /// What is certain, for its mover, and the line below it if that is its value.
    bounds: Bounds,
    line: Vec<MoveIndex>,
}

/// A leaf that the last pass had to guess.
#[derive(Clone, Copy)]
struct Guessed {
    id: NodeId,
    /// For the leaf's mover.
    window: Bounds,
    /// Leaves on the principal variation come first, and then the largest.
    urgency: (bool, u64),
    owner: Option<WorkerId>,
}

pub(super) struct Aphid {
    memory: Memory,
    aspiration: Option<Aspiration>,
    least_exempted: u64,
    nodes: Vec<Node>,
    guessed: Vec<Guessed>,
    running: BTreeMap<TaskId, NodeId>,
    offered: Option<Guessed>,
    needs_pass: bool,
}

impl Aphid {
    pub(super) fn new(context: Context) -> Aphid {
        let (aspiration, least_exempted, nodes, guessed, running, offered, needs_pass) = Default::default();
        Aphid { memory: Memory::new(context), aspiration, least_exempted, nodes, guessed, running, offered, needs_pass }
    }

    fn add(&mut self, branch: Branch) -> NodeId {
        self.nodes.push(Node { branch, children: None, bounds: Bounds::OPEN, line: Vec::new() });
        self.nodes.len() - 1
    }

    fn children(&mut self, id: NodeId) -> Result<Vec<NodeId>, JobError> {
        if let Some(children) = &self.nodes[id].children {
            return Ok(children.clone());
        }
        self.memory.kept = self.nodes.len();
        let branch = &self.nodes[id].branch;
        let is_exempt = self.memory.is_large(branch, self.least_exempted);
        let branches = if is_exempt { self.memory.expand(branch)? } else { Vec::new() };
        let children = branches.into_iter().map(|branch| self.add(branch)).collect();
        Ok(self.nodes[id].children.insert(children).clone())
    }

    /// One pass of fail-soft alpha-beta. It is certain unless it adds to `guessed`. Windows are for the node's mover.
    fn search(
        &mut self,
        id: NodeId,
        window: Bounds,
        root_window: Bounds,
        expected: Expected,
    ) -> Result<Score, JobError> {
        self.memory.news.steps += 1;
        let node = &mut self.nodes[id];
        if let Some(known) = self.memory.known(&node.branch, root_window).filter(|_| node.children.is_none()) {
            node.bounds = known;
        }
        if let Some(score) = node.bounds.answer(window.lower, window.upper) {
            return Ok(score);
        }
        let children = self.children(id)?;
        if children.is_empty() {
            return Ok(self.guess(id, window, root_window, expected));
        }

        let (guesses_before, mut best) = (self.guessed.len(), (-INFINITY, 0));
        for (place, &child) in children.iter().enumerate() {
            let turn_changes = self.nodes[child].branch.child.turn_changes;
            let is_hopeful = expected == Expected::Cut && place < REFUTATIONS_TRIED;
            let below = match expected {
                Expected::Pv if place == 0 => Expected::Pv,
                _ if is_hopeful == turn_changes => Expected::All,
                _ => Expected::Cut,
            };
            let (narrowed, guesses) = (Bounds { lower: window.lower.max(best.0), ..window }, self.guessed.len());
            let score = self.search(child, narrowed.across(turn_changes), root_window.across(turn_changes), below)?;
            let score = if turn_changes { -score } else { score };
            best = if score > best.0 { (score, place) } else { best };
            if score >= window.upper {
                // A certain refutation makes the guesses about its elder brothers pointless.
                if self.guessed.len() == guesses {
                    self.guessed.truncate(guesses_before);
                }
                break;
            }
        }
        if self.guessed.len() == guesses_before {
            self.conclude(id, Bounds::from_search(best.0, window.lower, window.upper), best.1);
        }
        Ok(best.0)
    }

    fn guess(&mut self, id: NodeId, window: Bounds, root_window: Bounds, expected: Expected) -> Score {
        let Node { branch, bounds, .. } = &self.nodes[id];
        let (guess, test) = match expected {
            Expected::Pv => (window.lower.midpoint(window.upper), root_window),
            Expected::Cut => (window.upper, Bounds { lower: window.upper - 1, ..window }),
            Expected::All => (window.lower, Bounds { upper: window.lower + 1, ..window }),
        };
        let possible = guess.clamp(bounds.lower, bounds.upper);
        // A null window is enough to confirm a guess, until one has been proved wrong.
        let window = if possible == guess { test } else { root_window };
        let urgency = (expected == Expected::Pv, self.memory.expected_work(branch));
        self.guessed.push(Guessed { id, window, urgency, owner: self.memory.worker(branch) });
        possible
    }

    /// Keeps an inner node's certain result, which the child at `place` gave.
    fn conclude(&mut self, id: NodeId, bounds: Bounds, place: usize) {
        let mut line = Vec::new();
        if let Some(children) = self.nodes[id].children.as_mut().filter(|_| bounds.lower > -INFINITY) {
            children[..=place].rotate_right(1);
            let best = children[0];
            line.extend(self.nodes[best].branch.path.last().into_iter().chain(&self.nodes[best].line));
        }
        self.memory.learn(&self.nodes[id].branch, bounds, line.first().copied());
        (self.nodes[id].bounds, self.nodes[id].line) = (bounds, line);
    }
}

impl Policy for Aphid {
    fn begin(&mut self, iteration: Iteration, scale: Scale) -> Result<(), JobError> {
        let root = self.memory.begin(&iteration, scale);
        let piece = self.memory.expected_work(&root) / (PIECES_PER_THREAD * scale.threads as u64);
        self.least_exempted = piece.max(scale.grain);
        (self.aspiration, self.needs_pass) = (Some(Aspiration::new(iteration.query)), true);
        self.nodes.clear();
        self.add(root);
        Ok(())
    }

    fn offer(&mut self, _: Scale, worker: WorkerId) -> Result<Option<Offer>, JobError> {
        let urgency = |leaf: &&Guessed| {
            let preference = if leaf.owner == Some(worker) { OWNERSHIP } else { 1 };
            (leaf.urgency.0, leaf.urgency.1.saturating_mul(preference))
        };
        self.offered = self.guessed.iter().rev().max_by_key(urgency).copied();
        Ok(self.offered.map(|leaf| Offer { priority: LEAF_PRIORITY, affinity: leaf.owner }))
    }

    fn start(&mut self, task: TaskId, _: Scale) -> Result<Subtree, JobError> {
        let leaf = self.offered.take().ok_or_else(|| JobError::Failed("no task is on offer".into()))?;
        self.guessed.retain(|other| other.id != leaf.id);
        self.running.insert(task, leaf.id);
        let Branch { path, child, .. } = &self.nodes[leaf.id].branch;
        Ok(Subtree::new(path.clone(), child.depth, leaf.window))
    }

    fn hear(&mut self, task: TaskId, report: Report) -> Result<(), JobError> {
        let Some(id) = self.running.remove(&task) else { return Ok(()) };
        if let Report::Finished { worker, nodes, bounds, line } = report {
            self.memory.credit(&self.nodes[id].branch, worker, nodes);
            (self.nodes[id].bounds, self.nodes[id].line) = (bounds, line);
        }
        self.needs_pass = true;
        Ok(())
    }

    fn advance(&mut self) -> Result<Progress, JobError> {
        while let Some(mut aspiration) = self.aspiration.filter(|_| std::mem::take(&mut self.needs_pass)) {
            let window = aspiration.window();
            self.guessed.clear();
            let score = self.search(ROOT, window, window, Expected::Pv)?;
            if self.guessed.is_empty() {
                let answer = aspiration.answer_or_widen(Bounds::from_search(score, window.lower, window.upper));
                self.memory.remember(&self.nodes[ROOT].line);
                self.memory.news.answer = answer.map(|score| Answer::new(score, self.nodes[ROOT].line.clone()));
                (self.aspiration, self.needs_pass) = (Some(aspiration), answer.is_none());
            }
            let mut unstarted = BTreeSet::from_iter(self.guessed.iter().map(|leaf| leaf.id));
            let untouched = self.running.extract_if(.., |_, id| !unstarted.remove(id));
            self.memory.news.cancelled.extend(untouched.map(|(task, _)| task));
            self.guessed.retain(|leaf| unstarted.contains(&leaf.id));
        }
        Ok(std::mem::take(&mut self.memory.news))
    }

    fn shallow_budget(&self, scale: Scale) -> u64 {
        scale.shallow
    }

    fn why_idle(&self) -> &'static str {
        "every leaf that the master had to guess is being searched"
    }
}
