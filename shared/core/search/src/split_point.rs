//! Split points, as in Young Brothers Wait: nodes whose first move has failed, and whose other moves any of a host's
//! threads may search.
//!
//! They form a tree, in which each lies below a move of the one around it. A split point refers to no thread's stack,
//! so its owner may leave at any time.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::time::Duration;

use parking_lot::Mutex;
use plygrid_game::score::INFINITY;
use plygrid_game::{Depth, MoveIndex, Score};

/// A thread that has found no work so many times in a row lets others have its core, and then sleeps.
const WAITS_BEFORE_YIELDING: u32 = 100;
const WAITS_BEFORE_SLEEPING: u32 = 2000;
const NAP: Duration = Duration::from_micros(50);

/// Waits for a moment, and for longer after many `waits` in a row.
pub fn back_off(waits: u32) {
    match waits {
        ..WAITS_BEFORE_YIELDING => (0..8).for_each(|_| std::hint::spin_loop()),
        WAITS_BEFORE_YIELDING..WAITS_BEFORE_SLEEPING => std::thread::yield_now(),
        _ => std::thread::sleep(NAP),
    }
}

/// What the moves of a node have shown so far.
#[derive(Clone, Copy)]
pub(crate) struct Best {
    pub(crate) alpha: Score,
    pub(crate) score: Score,
    /// Of the last move that raised alpha, among the candidates of the node's owner.
    pub(crate) place: Option<usize>,
}

impl Best {
    pub(crate) fn above(alpha: Score) -> Best {
        Best { alpha, score: -INFINITY, place: None }
    }

    /// Takes a move's score. Returns whether it raised alpha.
    #[inline(always)]
    pub(crate) fn take(&mut self, place: usize, score: Score) -> bool {
        self.score = self.score.max(score);
        let is_better = score > self.alpha;
        if is_better {
            self.alpha = score;
            self.place = Some(place);
        }
        is_better
    }
}

/// A move after a node's first.
#[derive(Clone, Copy)]
pub(crate) struct Brother {
    pub(crate) place: usize,
    pub(crate) index: MoveIndex,
    pub(crate) reduction: Depth,
}

/// What changes at a split point.
pub(crate) struct Shared {
    pub(crate) best: Best,
    /// The line of the best move, on the principal variation.
    pub(crate) line: Vec<MoveIndex>,
    /// The moves that nobody has taken, with the next one last.
    pub(crate) waiting: Vec<Brother>,
    running: usize,
    inner: Vec<Arc<SplitPoint>>,
}

impl Shared {
    pub(crate) fn new(best: Best, line: Vec<MoveIndex>, waiting: Vec<Brother>) -> Shared {
        Shared { best, line, waiting, running: 0, inner: Vec::new() }
    }
}

pub(crate) struct SplitPoint {
    /// The moves from the root to its node.
    pub(crate) path: Vec<MoveIndex>,
    /// The depth below each move, before its reduction.
    pub(crate) below: Depth,
    pub(crate) beta: Score,
    pub(crate) shared: Mutex<Shared>,
    /// Set once its result is known, or no longer wanted.
    is_closed: AtomicBool,
}

impl SplitPoint {
    pub(crate) fn new(path: Vec<MoveIndex>, below: Depth, beta: Score, shared: Shared) -> Arc<SplitPoint> {
        Arc::new(SplitPoint { path, below, beta, shared: Mutex::new(shared), is_closed: AtomicBool::new(false) })
    }

    #[inline(always)]
    pub(crate) fn is_closed(&self) -> bool {
        self.is_closed.load(Acquire)
    }

    /// Stops every thread in it and below it. Locks are always taken from the outside in.
    fn close(&self, shared: &mut Shared) {
        self.is_closed.store(true, Release);
        shared.waiting.clear();
        for inner in shared.inner.drain(..) {
            inner.close(&mut inner.shared.lock());
        }
    }

    /// The split point with most depth that has a move to give, from this one down.
    pub(crate) fn best_offer(self: &Arc<Self>) -> Option<Arc<SplitPoint>> {
        let shared = self.shared.lock();
        if !shared.waiting.is_empty() {
            return Some(self.clone());
        }
        shared.inner.iter().filter_map(SplitPoint::best_offer).max_by_key(|point| point.below)
    }

    /// Takes its next move.
    pub(crate) fn lend<'a>(&'a self, all: &'a SplitPoints) -> Option<Loan<'a>> {
        let mut shared = self.shared.lock();
        let brother = shared.waiting.pop()?;
        shared.running += 1;
        Some(Loan { brother, alpha: shared.best.alpha, point: self, all })
    }
}

/// A move that a thread has taken. Unless it is settled it goes back, so a thread may be stopped, or panic.
pub(crate) struct Loan<'a> {
    pub(crate) brother: Brother,
    /// As it was when the move was taken.
    pub(crate) alpha: Score,
    point: &'a SplitPoint,
    all: &'a SplitPoints,
}

impl Loan<'_> {
    /// Takes the move's score, and the line after it.
    pub(crate) fn settle(self, score: Score, line: &[MoveIndex]) {
        let point = self.point;
        let mut shared = point.shared.lock();
        shared.running -= 1;
        if !point.is_closed() {
            if shared.best.take(self.brother.place, score) {
                shared.line.clear();
                shared.line.push(self.brother.index);
                shared.line.extend_from_slice(if score < point.beta { line } else { &[] });
            }
            if score >= point.beta || (shared.waiting.is_empty() && shared.running == 0) {
                point.close(&mut shared);
            }
        }
        std::mem::forget(self);
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let mut shared = self.point.shared.lock();
        shared.running -= 1;
        if !self.point.is_closed() {
            shared.waiting.push(self.brother);
            self.all.offers.fetch_add(1, Release);
        }
    }
}

/// The split points of one selective search, which its threads have in common.
pub struct SplitPoints {
    /// It has no moves, and holds the outermost ones.
    pub(crate) top: Arc<SplitPoint>,
    /// Counts the times that moves were offered, so that an idle thread need not take locks to see that none were.
    offers: AtomicU64,
    /// The threads that are waiting for one.
    idle: AtomicU32,
}

impl Default for SplitPoints {
    fn default() -> SplitPoints {
        let nothing = Shared::new(Best::above(-INFINITY), Vec::new(), Vec::new());
        let top = SplitPoint::new(Vec::new(), 0, INFINITY, nothing);
        SplitPoints { top, offers: AtomicU64::new(0), idle: AtomicU32::new(0) }
    }
}

impl SplitPoints {
    pub(crate) fn offers(&self) -> u64 {
        self.offers.load(Acquire)
    }

    #[inline(always)]
    pub(crate) fn has_idle_thread(&self) -> bool {
        self.idle.load(Relaxed) > 0
    }

    /// Counts the calling thread as idle while it runs `wait`.
    pub(crate) fn idle_in(&self, wait: impl FnOnce()) {
        self.idle.fetch_add(1, Relaxed);
        wait();
        self.idle.fetch_sub(1, Relaxed);
    }

    /// Lets other threads find `point`, which lies below a move of `outer`.
    pub(crate) fn offer(&self, point: Arc<SplitPoint>, outer: Arc<SplitPoint>) -> Offer {
        let mut around = outer.shared.lock();
        if outer.is_closed.load(Relaxed) {
            point.close(&mut point.shared.lock());
        } else {
            around.inner.push(point.clone());
        }
        drop(around);
        self.offers.fetch_add(1, Release);
        Offer { point, outer }
    }
}

/// An owner's hold on its split point, which closes when this is dropped.
pub(crate) struct Offer {
    pub(crate) point: Arc<SplitPoint>,
    outer: Arc<SplitPoint>,
}

impl Drop for Offer {
    fn drop(&mut self) {
        self.outer.shared.lock().inner.retain(|inner| !Arc::ptr_eq(inner, &self.point));
        self.point.close(&mut self.point.shared.lock());
    }
}
