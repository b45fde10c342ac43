//! Young Brothers Wait: how a selective search shares a node's later moves with the other threads of its host.
//!
//! The owner of a [split point](crate::split_point) searches its moves just as any other thread does. When none is
//! left, it helps the threads that still have one. With no other thread, the tree is exactly the sequential search's.

use std::sync::Arc;

use plygrid_game::{Depth, Evaluation, Game, MoveIndex, Score};

use super::{Node, Search};
use crate::split_point::{Best, Brother, Shared, SplitPoint};
use crate::{SearchError, Selectivity, SplitPoints};

/// The moves of a shallower node are searched sooner than another thread could come for them.
const SPLIT_DEPTH: Depth = 4;
/// Below this depth an offer costs a noticeable part of its node, so it is made only while a thread is idle.
const ALWAYS_SPLIT_DEPTH: Depth = 7;

/// One thread's place among its search's split points.
pub(super) struct Membership {
    all: Arc<SplitPoints>,
    /// The innermost one that it is searching a move of.
    within: Arc<SplitPoint>,
    /// Whether the search is unwinding because that has closed.
    is_cut_off: bool,
    /// The one at the root, for its owner, with the score that the host has last been told.
    root: Option<(Arc<SplitPoint>, Score)>,
}

impl Membership {
    pub(super) fn new(all: Arc<SplitPoints>) -> Membership {
        Membership { within: all.top.clone(), all, is_cut_off: false, root: None }
    }
}

impl<G: Game, E: Evaluation<G>> Search<'_, G, E> {
    /// Begins to unwind if the move that it is in is no longer wanted.
    #[inline(always)]
    pub(super) fn heeds_cut_off(&mut self) -> bool {
        let Some(own) = self.membership.as_mut().filter(|own| own.within.is_closed()) else { return false };
        if self.ending.is_none() {
            own.is_cut_off = true;
            self.ending = Some(Err(SearchError::Stopped));
        }
        true
    }

    /// Whether to offer the later moves of a node of this depth.
    #[inline(always)]
    pub(super) fn offers_at(&self, depth: Depth) -> bool {
        let is_wanted = |own: &Membership| depth >= ALWAYS_SPLIT_DEPTH || own.all.has_idle_thread();
        depth >= SPLIT_DEPTH && self.membership.as_ref().is_some_and(is_wanted)
    }

    /// Whether it is below a move that a split point has lent it.
    pub(super) fn has_loan(&self) -> bool {
        self.membership.as_ref().is_some_and(|own| !Arc::ptr_eq(&own.within, &own.all.top))
    }

    /// Offers the `brothers` of the node on top of the stack, and returns when its result is known.
    pub(super) fn share_moves(
        &mut self,
        how: Selectivity,
        node: &Node<G::State>,
        (below, beta): (Depth, Score),
        best: Best,
        mut brothers: Vec<Brother>,
    ) -> Best {
        let is_root = self.scratch.stack.len() == 1 && !self.has_loan();
        let Some(own) = &mut self.membership else { return best };
        brothers.reverse();
        let is_pv = beta > best.alpha + 1;
        let line = if is_pv { self.scratch.lines[node.ply].clone() } else { Vec::new() };
        let path = self.scratch.path[..node.ply].to_vec();
        let point = SplitPoint::new(path, below, beta, Shared::new(best, line, brothers));
        let offer = own.all.offer(point, own.within.clone());
        if is_root && is_pv {
            own.root = Some((offer.point.clone(), best.alpha));
        }

        self.work_below(how, node, &offer.point);
        if is_root {
            self.tell_best_line();
            self.membership.iter_mut().for_each(|own| own.root = None);
        }
        let Shared { best, line, .. } = &*offer.point.shared.lock();
        if is_pv {
            self.scratch.lines[node.ply].clone_from(line);
        }
        // It may have been closed from outside, with moves still untried.
        self.heeds_cut_off();
        *best
    }

    /// Tells the host if some thread has found a better move at the root.
    pub(super) fn tell_best_line(&mut self) {
        let Some((root, told)) = self.membership.as_mut().and_then(|own| own.root.as_mut()) else { return };
        let shared = root.shared.lock();
        if shared.best.alpha > *told {
            *told = shared.best.alpha;
            let line = shared.line.clone();
            drop(shared);
            self.link.host.prefer(*told, &line);
        }
    }

    /// Searches the moves that any thread offers below the root, until the host stops it.
    pub(super) fn help(&mut self, how: Selectivity, root: &Node<G::State>) {
        if let Some(top) = self.membership.as_ref().map(|own| own.all.top.clone()) {
            self.work_below(how, root, &top);
        }
    }

    /// Searches what is offered at `point` and below it, until it closes. `node` is its node.
    fn work_below(&mut self, how: Selectivity, node: &Node<G::State>, point: &Arc<SplitPoint>) {
        let Some(all) = self.membership.as_ref().map(|own| own.all.clone()) else { return };
        while self.may_work_at(point) {
            let offers = all.offers();
            match point.best_offer() {
                Some(offer) => self.go_to(how, node, &offer, &all),
                None => all.idle_in(|| {
                    let mut waits = 0u32;
                    while all.offers() == offers && self.may_work_at(point) {
                        self.link.host.pause(waits);
                        self.poll();
                        waits = waits.saturating_add(1);
                    }
                }),
            }
        }
    }

    fn may_work_at(&self, point: &SplitPoint) -> bool {
        !point.is_closed() && self.ending.is_none()
    }

    /// Plays the moves from `node` down to `point`, and searches its moves while it has any.
    fn go_to(&mut self, how: Selectivity, node: &Node<G::State>, point: &Arc<SplitPoint>, all: &SplitPoints) {
        let first = self.scratch.candidates.len();
        self.list_moves(node, None, |_, _| 0);
        let move_at = |search: &mut Self, index: MoveIndex| {
            search.scratch.path[node.ply] = index;
            search.scratch.candidates[first + usize::from(index)].played
        };
        if let Some(&index) = point.path.get(node.ply) {
            let played = move_at(self, index);
            self.after_move(node, played, (0, 1), |search, child, _, _| {
                search.go_to(how, child, point, all);
                0
            });
        } else {
            let outer = self.move_within(point.clone());
            while self.ending.is_none()
                && let Some(loan) = point.lend(all)
            {
                let played = move_at(self, loan.brother.index);
                let depths = (point.below, loan.brother.reduction);
                let score = self.try_move(how, node, played, depths, (loan.alpha, loan.alpha + 1, point.beta));
                if self.ending.is_none() {
                    loan.settle(score, &self.scratch.lines[node.ply + 1]);
                }
            }
            outer.map(|outer| self.move_within(outer));
        }
        self.scratch.candidates.truncate(first);
    }

    /// Changes the split point that it heeds, which ends any unwinding from the last. Returns that one.
    fn move_within(&mut self, point: Arc<SplitPoint>) -> Option<Arc<SplitPoint>> {
        let own = self.membership.as_mut()?;
        if std::mem::take(&mut own.is_cut_off) {
            self.ending.take_if(|ending| *ending == Err(SearchError::Stopped));
        }
        Some(std::mem::replace(&mut own.within, point))
    }
}
