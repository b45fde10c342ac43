//! Several threads that share a table searching one node exactly and together, as in ABDADA.
//!
//! Each searches the whole node, and counts itself into the nodes that it opens. They keep together at the top, and
//! part where a move is too small for more of them. So a team goes through the tree in much the order that one thread
//! would, and the top of its stack stays free to be given away. No thread waits, and any one of them finds the answer.

use std::cmp::Reverse;
use std::ops::Range;

use plygrid_game::{Depth, Evaluation, Game, Score};

use super::{Candidate, Node, Scratch, Search, bring_best_forward};
use crate::SearchError;

/// Teammates share out the nodes of this depth or more. Smaller ones would not repay the cache misses.
pub(super) const COUNTED_DEPTH: Depth = 5;
/// Below this depth, a thread counts itself in only where a teammate is near, since each count is a cache miss.
pub(super) const ALWAYS_COUNTED_DEPTH: Depth = 8;
/// A node of this depth keeps one thread busy, and each further ply twice as many.
const DEPTH_FOR_ONE: Depth = 12;
/// Nodes between looks at whether another thread has finished an open node.
const LOOK_EVERY: u64 = 256;

/// What a thread would gain by taking a move next, least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Prospect {
    /// The table has its result, which changes nothing.
    Failed,
    /// It has all the threads that it can use. The fewer the better.
    Full(Reverse<u16>),
    /// Another process is busy with it.
    Elsewhere,
    Free,
    /// Teammates are in it, and it has room for more.
    Joinable,
    Refutes,
}

/// How many threads a node of this depth can keep busy.
fn room(depth: Depth) -> u16 {
    2u16.saturating_pow(depth.saturating_sub(DEPTH_FOR_ONE).into())
}

impl<G: Game, E: Evaluation<G>> Search<'_, G, E> {
    /// Whether a teammate is in the open node at `height`, and its moves are large enough to be shared out.
    #[inline(always)]
    pub(super) fn has_company(&mut self, depth: Depth, height: usize) -> bool {
        if depth <= self.counted_from {
            return false;
        }
        let open = &mut self.scratch.stack[height];
        open.has_company = open.is_counted && self.table.occupancy.threads_in(open.key, depth) > 1;
        open.has_company
    }

    /// Counts the thread into the nodes below those that a teammate has come to since they were opened.
    pub(super) fn greet_teammates(&mut self) {
        let mut has_company = false;
        for open in self.scratch.stack.iter_mut().take_while(|open| open.depth >= self.counted_from) {
            if has_company && !open.is_counted {
                self.table.occupancy.enter(open.key, open.depth);
                open.is_counted = true;
            }
            // Only the last node that is always counted, and those below it, can have a child that is not.
            let matters = open.is_counted && open.depth <= self.always_counted_from;
            has_company = matters && self.table.occupancy.threads_in(open.key, open.depth) > 1;
        }
    }

    /// Brings the best candidate to the start of `rest`. ABDADA's deferral: one that another searcher is in waits
    /// until the end, when its result may have arrived.
    #[inline(never)]
    pub(super) fn pick_deferring(
        &mut self,
        node: &Node<G::State>,
        below: Depth,
        rest: Range<usize>,
        heeds_marks: bool,
    ) -> Candidate<G::Move> {
        loop {
            let candidate = bring_best_forward(&mut self.scratch.candidates[rest.clone()]);
            if candidate.is_deferred {
                return candidate;
            }
            let (probe, _, key) = self.probe_child(&node.state, candidate.played, below);
            let is_taken = (heeds_marks && probe.is_busy)
                || (below >= self.always_counted_from && self.table.occupancy.threads_in(key, below) > 0);
            if !is_taken {
                return candidate;
            }
            self.scratch.candidates[rest.start] = Candidate { rank: i32::MIN, is_deferred: true, ..candidate };
        }
    }

    /// Brings the candidate in which this thread is of most use to `place`.
    #[inline(never)]
    pub(super) fn pick_in_company(
        &mut self,
        node: &Node<G::State>,
        depth: Depth,
        (first, place, end): (usize, usize, usize),
        alpha: Score,
    ) -> Candidate<G::Move> {
        let favourite = bring_best_forward(&mut self.scratch.candidates[place..end]);
        self.scratch.prospects.clear();
        for other in place..end {
            let prospect = self.prospect(node, self.scratch.candidates[other].played, depth - 1, alpha);
            if other == place && prospect == Prospect::Failed {
                return favourite;
            }
            self.scratch.prospects.push(prospect);
        }
        let Scratch { candidates, prospects, .. } = &mut *self.scratch;
        // Young Brothers Wait: until the eldest has failed, the others are probably not needed. One move that has
        // failed out of turn may be a transposition.
        let waits = place == first && prospects.iter().filter(|&&prospect| prospect == Prospect::Failed).count() < 2;
        let worth = |&other: &usize| match prospects[other - place] {
            Prospect::Full(_) if waits => (Prospect::Joinable, candidates[other].rank),
            Prospect::Elsewhere if place == first => (Prospect::Free, candidates[other].rank),
            prospect => (prospect, candidates[other].rank),
        };
        let best = (place..end).rev().max_by_key(worth).unwrap_or(place);
        candidates.swap(place, best);
        candidates[place]
    }

    /// The look counts as a node, which is about what it costs.
    fn prospect(&mut self, node: &Node<G::State>, played: G::Move, below: Depth, alpha: Score) -> Prospect {
        self.link.work.nodes += 1;
        let (probe, turn_changes, key) = self.probe_child(&node.state, played, below);
        let bounds = probe.bounds.from_stored(node.ply + 1).across(turn_changes);
        match self.table.occupancy.threads_in(key, below) {
            _ if bounds.lower > alpha => Prospect::Refutes,
            _ if bounds.upper <= alpha => Prospect::Failed,
            0 if probe.is_busy => Prospect::Elsewhere,
            0 => Prospect::Free,
            threads if threads < room(below) => Prospect::Joinable,
            threads => Prospect::Full(Reverse(threads)),
        }
    }

    /// Begins to unwind to the outermost open node that the table now answers, if there is one.
    pub(super) fn look_for_overtaking(&mut self) {
        if self.link.work.nodes < self.next_look {
            return;
        }
        self.next_look = self.link.work.nodes + LOOK_EVERY;
        let mut counted = self
            .scratch
            .stack
            .iter()
            .enumerate()
            .skip(self.link.given_away)
            .take_while(|(_, open)| open.depth >= COUNTED_DEPTH);
        self.overtaken = counted.find_map(|(height, open)| {
            let beta = open.beta?;
            let bounds = match self.selectivity {
                Some(_) => self.table.probe_selective(open.key, open.depth).bounds,
                None => self.table.get(open.key, open.depth)?.bounds,
            };
            Some((height, bounds.from_stored(open.ply.into()).answer(beta - 1, beta)?))
        });
        if self.overtaken.is_some() {
            self.ending = Some(Err(SearchError::Stopped));
        }
    }

    /// The score of the node at `height`, if that is where the search has been unwinding to.
    #[inline(always)]
    pub(super) fn take_overtaking(&mut self, height: usize) -> Option<Score> {
        let (_, score) = self.overtaken.take_if(|overtaken| overtaken.0 == height)?;
        self.ending = None;
        Some(score)
    }
}

/// A game's panic must not leave its nodes looking occupied.
impl<G: Game, E> Drop for Search<'_, G, E> {
    fn drop(&mut self) {
        for open in self.scratch.stack.drain(..).filter(|open| open.is_counted) {
            self.table.occupancy.leave(open.key, open.depth);
        }
    }
}
