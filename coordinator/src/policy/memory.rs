//! What the classic policies remember of the top of the tree: each node's best move, cost and worker.

use std::cmp::Reverse;
use std::collections::HashMap;

use plygrid_game::{Bounds, Key, MoveIndex};
use plygrid_memory::Claim;
use plygrid_search::{Child, Entry, Horizon};

use super::{Context, Iteration, Progress, Scale};
use crate::{JobError, WorkerId};

/// An iteration costs about this many times the one before.
const GROWTH: u64 = 6;
/// A solve has no earlier iteration, and is taken to have this many grains for each thread.
const GRAINS_IN_A_SOLVE: u64 = 16;
/// Policies walk their trees recursively.
const MOST_PLIES: usize = 64;
/// A note or a branch with its path, and room for its table to double.
const NODE_BYTES: usize = 384;

/// A node near the root.
#[derive(Clone)]
pub(super) struct Branch {
    pub(super) path: Vec<MoveIndex>,
    pub(super) child: Child,
    /// Its share of its parent's nodes, for want of a history of its own.
    inherited_work: u64,
}

#[derive(Clone, Copy, Default)]
struct Note {
    best: Option<MoveIndex>,
    /// Nodes searched at and below it.
    work: u64,
    worker: Option<WorkerId>,
}

/// By path. They are only looked up, so their order decides nothing.
type Notes = HashMap<Vec<MoveIndex>, Note>;

pub(super) struct Memory {
    context: Context,
    horizon: Horizon,
    now: Notes,
    /// Of the iteration before.
    before: Notes,
    pub(super) news: Progress,
    /// The branches that its policy keeps for a whole iteration.
    pub(super) kept: usize,
    claim: Claim,
}

impl Memory {
    pub(super) fn new(context: Context) -> Memory {
        let (horizon, now, before, news) = Default::default();
        Memory { context, horizon, now, before, news, kept: 0, claim: Claim::default() }
    }

    /// Begins an iteration, and gives its root.
    pub(super) fn begin(&mut self, &Iteration { query, first_move, .. }: &Iteration, scale: Scale) -> Branch {
        let is_solve = matches!(query.horizon, Horizon::End { .. });
        let ended = std::mem::take(&mut self.now);
        // A search for a draw says little about the next depth, and one question of a solve nothing about the next.
        if std::mem::replace(&mut self.horizon, query.horizon) == Horizon::Evaluate {
            self.before = ended;
        }
        self.remember(first_move.as_slice());
        let (key, position) = (Key::default(), Key::default());
        let child = Child { key, position, depth: query.depth, rank: 0, turn_changes: false, ended: None };
        let inherited_work =
            if is_solve { GRAINS_IN_A_SOLVE * scale.threads as u64 * scale.grain } else { GROWTH * scale.shallow };
        Branch { path: Vec::new(), child, inherited_work }
    }

    fn recall<T>(&self, path: &[MoveIndex], part: impl Fn(&Note) -> Option<T>) -> Option<T> {
        [&self.now, &self.before].into_iter().find_map(|notes| part(notes.get(path)?))
    }

    /// Who searched here last.
    pub(super) fn worker(&self, branch: &Branch) -> Option<WorkerId> {
        self.recall(&branch.path, |note| note.worker)
    }

    /// The nodes that a search of it is expected to take.
    pub(super) fn expected_work(&self, branch: &Branch) -> u64 {
        let work = |notes: &Notes| notes.get(&branch.path).map(|note| note.work).filter(|&work| work > 0);
        let grown = work(&self.before).map_or(branch.inherited_work, |work| work.saturating_mul(GROWTH));
        grown.max(work(&self.now).unwrap_or(0))
    }

    /// Whether it has moves to share out, and is expected to take `nodes` or more.
    pub(super) fn is_large(&self, branch: &Branch, nodes: u64) -> bool {
        let has_plies = branch.child.depth > 1 || matches!(self.horizon, Horizon::End { .. });
        has_plies && branch.path.len() < MOST_PLIES && self.expected_work(branch) >= nodes
    }

    /// Its best move in the latest search that found one.
    fn best(&self, branch: &Branch) -> Option<MoveIndex> {
        let stored = self.context.table.iter().flat_map(|table| table.get_all(branch.child.key));
        let deepest = stored.filter_map(|entry| Some((entry.depth, entry.best?))).max();
        self.recall(&branch.path, |note| note.best).or(deepest.map(|(_, best)| best))
    }

    /// Its children: first the one that was best, and then the costliest.
    pub(super) fn expand(&mut self, branch: &Branch) -> Result<Vec<Branch>, JobError> {
        let Context { problem, stopwatch, .. } = &self.context;
        let (children, is_slow) = stopwatch.time(|| problem.children(&branch.path, branch.child.depth, self.horizon));
        self.news.is_slow_to_split |= is_slow && !problem.has_depths();
        let children = children?;
        self.claim.cover((self.now.len() + self.before.len() + self.kept + children.len()) * NODE_BYTES)?;
        self.news.steps += 8 * children.len() as u64;

        let best = self.best(branch);
        // Alpha-beta's tree grows by about the root of the branching factor with each ply.
        let inherited_work = self.expected_work(branch) / children.len().isqrt().max(1) as u64;
        let below = |(index, child)| Branch { path: [&branch.path[..], &[index]].concat(), child, inherited_work };
        let mut branches = Vec::from_iter((0..).zip(children).map(below));
        branches.sort_by_cached_key(|one| {
            Reverse((one.path.last() == best.as_ref(), one.child.rank, self.expected_work(one)))
        });
        Ok(branches)
    }

    /// What is known of it with no search, for its mover, if that settles `window`. A stored value inside the window
    /// does not, since it has no line.
    pub(super) fn known(&self, Branch { path, child, .. }: &Branch, window: Bounds) -> Option<Bounds> {
        if path.is_empty() {
            return None;
        }
        let stored = || {
            let table = self.context.table.as_ref()?;
            let bounds = table.get(child.key, child.depth)?.bounds.from_stored(path.len());
            (bounds.lower >= window.upper || bounds.upper <= window.lower).then_some(bounds)
        };
        child.ended.map(Bounds::exactly).or_else(stored)
    }

    /// Notes that `worker` spent `nodes` on it.
    pub(super) fn credit(&mut self, branch: &Branch, worker: WorkerId, nodes: u64) {
        for ply in 0..=branch.path.len() {
            let note = self.now.entry(branch.path[..ply].to_vec()).or_default();
            (note.work, note.worker) = (note.work + nodes, Some(worker));
        }
    }

    /// Notes a principal variation.
    pub(super) fn remember(&mut self, line: &[MoveIndex]) {
        for (ply, &index) in line.iter().enumerate() {
            self.now.entry(line[..ply].to_vec()).or_default().best = Some(index);
        }
    }

    /// Notes and shares what its children have proved of a node, for its mover.
    pub(super) fn learn(&mut self, Branch { path, child, .. }: &Branch, bounds: Bounds, best: Option<MoveIndex>) {
        let note = self.now.entry(path.clone()).or_default();
        note.best = best.or(note.best);
        let (work, bounds) = ((note.work | 1).ilog2().min(31) as u8, bounds.to_stored(path.len()));
        if !path.is_empty() {
            self.news.learned.push(Entry {
                key: child.key,
                depth: child.depth,
                bounds,
                best,
                work,
                is_selective: false,
            });
        }
    }
}
