//! The search's only window on the world.

use std::sync::Arc;

use derive_more::{AddAssign, Sub};
use plygrid_game::{Bounds, Depth, Key, MoveIndex, Score};

use crate::{Entry, MoveWeights, SplitPoints, Table, back_off};

/// Counts of the work done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, AddAssign, Sub)]
pub struct Tally {
    /// Positions reached, leaves included.
    pub nodes: u64,
    /// Nodes answered from the table.
    pub hits: u64,
    /// Those of the hits that another replica supplied.
    pub remote_hits: u64,
    /// Entries written to the table.
    pub writes: u64,
}

/// What the search is to do until it asks again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Orders {
    /// Give up the task.
    pub stop: bool,
    /// Give away the top of the stack once its node has cost this many nodes.
    pub split_after: u64,
    /// Publish a node that cost this many nodes beyond what published entries below it already stand for.
    pub publish_from: u64,
    /// Tell others of a node that is still being searched after this many nodes, and publish it in any case.
    pub announce_from: u64,
    /// Leave until last a move that another searcher has marked as busy. Only alpha-beta can do without.
    pub heeds_marks: bool,
    /// Fetch before, and publish after, every node of this depth or more.
    pub fetch_from: Depth,
    /// Ask again after about this many nodes.
    pub poll_every: u64,
}

/// The other searchers of a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Company {
    /// Whether other threads with the same table may be searching it.
    pub has_team: bool,
    /// Its place among those that search it in different orders.
    pub helper: Helper,
}

impl Company {
    /// None.
    pub const ALONE: Company = Company { has_team: false, helper: Helper { number: 0, count: 1 } };
}

/// One of the Lazy SMP searchers of a task, which try moves in different orders so as to help each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Helper {
    /// From 0.
    pub number: u16,
    /// At least 1.
    pub count: u16,
}

impl Orders {
    /// Search on, and share nothing.
    pub const CARRY_ON: Orders = Orders {
        stop: false,
        split_after: u64::MAX,
        publish_from: u64::MAX,
        announce_from: u64::MAX,
        heeds_marks: false,
        fetch_from: Depth::MAX,
        poll_every: 512,
    };
}

/// A node that the search gives away, while it goes on with one of its children.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// Every move, most promising first, with what is known of the position after it, for that position's mover.
    pub moves: Vec<(MoveIndex, Bounds)>,
    /// The move that the search keeps.
    pub kept: MoveIndex,
    /// What each of the moves has cost so far, if the search counts that.
    pub nodes: Vec<u64>,
}

/// The node that a search keeps when it splits.
#[derive(Clone, Copy, Debug)]
pub struct Kept {
    /// The depth below it.
    pub depth: Depth,
    /// Of its null window.
    pub beta: Score,
}

/// Whoever runs a search: a worker's thread, a simulator or a plain caller.
pub trait Host {
    /// Reports the work since the last call. It is called at the start and end of a task, and as ordered in between.
    fn poll(&mut self, work: Tally) -> Orders;

    /// The task's other searchers. It is asked once, at the start.
    fn company(&self) -> Company {
        Company::ALONE
    }

    /// Where a selective search offers moves to the host's other threads, if it has any. It is asked once, at the start.
    fn split_points(&self) -> Option<Arc<SplitPoints>> {
        None
    }

    /// Lets a moment pass, because the search has found nothing to do so many times in a row.
    fn pause(&mut self, waits: u32) {
        back_off(waits);
    }

    /// Takes over the top of the stack, outermost node first. The task is now the last frame's kept move, which a
    /// search that can have a team describes.
    fn split(&mut self, _frames: Vec<Frame>, _kept: Option<Kept>) {}

    /// Is offered a solve's outermost open nodes at each poll, to tell how far it is.
    fn watch(&mut self, _stack: &dyn Fn() -> Vec<Frame>) {}

    /// Is offered an exact search's or a solve's weights at each poll, to merge with other searchers'.
    fn merge_weights(&mut self, _weights: &mut MoveWeights) {}

    /// Hears of the task's best line so far in a selective search, whose score is at least this.
    fn prefer(&mut self, _score: Score, _line: &[MoveIndex]) {}

    /// Takes an entry that is worth sharing.
    fn publish(&mut self, _entry: Entry) {}

    /// Brings the key's entries into the table before it returns.
    fn fetch(&mut self, _key: Key) {}

    /// The same from its own disk, for a node that has become costly. Returns whether it found any.
    fn retrieve(&mut self, _key: Key) -> bool {
        false
    }

    /// The table of its searches, for a calculation that builds on them.
    fn table(&self) -> Option<Arc<Table>> {
        None
    }
}

/// A host that shares nothing and never stops the search.
#[derive(Clone, Copy, Debug, Default)]
pub struct Alone {
    /// The work so far.
    pub work: Tally,
}

impl Host for Alone {
    fn poll(&mut self, work: Tally) -> Orders {
        self.work += work;
        Orders { poll_every: 1 << 16, ..Orders::CARRY_ON }
    }
}
