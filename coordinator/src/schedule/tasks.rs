//! Choosing a job's next task, and the running task that should give work away.

use plygrid_game::{Bounds, Depth, MoveIndex};
use plygrid_proto::{self as proto, Scheduler, path_to_wire, task::Goal};
use plygrid_search::Horizon;

use super::hunt::Hunt;
use super::{Offer, Purpose, Scale, Schedule};
use crate::error::JobError;
use crate::tree::{ROOT, Want};
use crate::{TaskId, WorkerId};

/// An audit goes first to a free thread, but never waits in a queue or displaces another job.
const AUDIT_NEED: f32 = 0.45;
/// Work that is less likely to be needed is not worth its messages.
const LEAST_NEED: f32 = 0.005;
/// Splitting parts a subtree from the small results that serve it, so open work is preferred unless it is this much
/// less needed.
const SPLIT_DISCOUNT: f32 = 0.35;
/// A node that took more than one of this many pieces at the depth before is expanded without being tried first.
const PIECES_PER_THREAD: u64 = 4;

/// An escort takes a thread that would be idle, and displaces nothing.
const ESCORT_NEED: f32 = 0.3;
/// A position has about this many moves to share out.
const MOST_LANES: usize = 8;

fn lanes(scale: Scale) -> u32 {
    scale.threads.min(MOST_LANES) as u32
}

/// `window` is for the node's mover.
pub(super) fn node_task(path: &[MoveIndex], depth: Depth, horizon: Horizon, window: Bounds) -> proto::Node {
    let (path, (horizon, question)) = (path_to_wire(path), proto::Horizon::to_wire(horizon));
    proto::Node {
        path,
        depth: depth.into(),
        horizon,
        question,
        alpha: window.lower,
        beta: window.upper,
        ..proto::Node::default()
    }
}

impl Schedule {
    /// The most useful task that could start now. `None` may also mean that the tree has news: advance and ask again.
    pub(crate) fn offer(&mut self, scale: Scale, worker: WorkerId) -> Result<Option<Offer>, JobError> {
        if self.next_audited().is_some() {
            return Ok(Some(Offer { need: AUDIT_NEED, worker: None, purpose: Purpose::Audit }));
        }
        // An opening that is being audited has been done.
        let opens = self.is_opening && self.auditor.is_done();
        if self.side_task.is_none() && (opens || self.line.is_some()) {
            let purpose = if opens { Purpose::Opening } else { Purpose::Line };
            return Ok(Some(Offer { need: 1.0, worker: self.line.as_ref().and_then(|line| line.worker), purpose }));
        }
        let adapts = self.kind == Scheduler::Adaptive;
        if self.is_opening && adapts && self.problem.is_selective() && self.problem.calculation().is_none() {
            let is_free = |&lane: &u32| self.tasks.values().all(|&purpose| purpose != Purpose::Escort(lane));
            let purpose = (1..lanes(scale)).find(is_free).map(Purpose::Escort);
            return Ok(purpose.map(|purpose| Offer { need: ESCORT_NEED, worker: None, purpose }));
        }
        let Some(hunt) = &mut self.hunt else { return Ok(None) };
        loop {
            let (threshold, need) = hunt.neediest_pass(Want::Start, adapts);
            if need <= LEAST_NEED {
                return Ok(None);
            }
            let (tree, node) = {
                let node = hunt.tree.neediest(threshold, Want::Start, Some(worker));
                (&mut hunt.tree, node)
            };
            if tree.refresh(node)? {
                continue;
            }
            // What was a large share of the work at the depth before will be so again.
            let share = tree.earlier(ROOT).map_or(0, |root| root.work) / (scale.threads as u64 * PIECES_PER_THREAD);
            let was_large =
                tree.earlier(node).is_some_and(|earlier| !earlier.is_leaf() && earlier.work >= share.max(scale.grain));
            if adapts && was_large && tree.node(node).depth > 1 {
                tree.expand_from_memory(node)?;
                continue;
            }
            let purpose = Purpose::Test { node, threshold, descended: 0, is_hurried: false };
            return Ok(Some(Offer { need, worker: tree.node(node).worker, purpose }));
        }
    }

    /// Whether asking for an offer has changed the tree in a way that [`Schedule::advance`] must see.
    pub(crate) fn has_news(&self) -> bool {
        self.hunt.as_ref().is_some_and(Hunt::has_news)
    }

    /// Makes a task of an offer.
    pub(crate) fn start(&mut self, offer: Offer, task: TaskId, scale: Scale) -> Result<Goal, JobError> {
        self.tasks.insert(task, offer.purpose);
        if offer.purpose == Purpose::Audit
            && let Some(goal) = self.auditor.start(task)
        {
            return Ok(goal);
        }
        if let (Purpose::Test { node, threshold, .. }, Some(Hunt { tree, query, .. })) = (offer.purpose, &mut self.hunt)
        {
            tree.set_task(node, threshold, Some(task))?;

            let split_after = if self.kind == Scheduler::Adaptive { scale.longest } else { 0 };
            let window = tree.node(node).orient(Bounds { lower: threshold - 1, upper: threshold });
            return Ok(Goal::Node(proto::Node {
                split_after,
                ..node_task(&tree.path(node), tree.node(node).depth, query.horizon, window)
            }));
        }
        if let Purpose::Escort(lane) = offer.purpose {
            return Ok(Goal::Deepen(proto::Deepen {
                budget: scale.opening,
                lane,
                lanes: lanes(scale),
                isolated: false,
            }));
        }
        self.side_task = Some(task);
        let isolated = self.auditor.is_on();
        Ok(match &self.line {
            Some(line) => {
                let (depth, window) = line.search();
                Goal::Node(proto::Node { isolated, ..node_task(&line.above, depth, line.horizon, window) })
            }
            None => Goal::Deepen(proto::Deepen {
                budget: match self.kind {
                    Scheduler::Adaptive => scale.opening,
                    Scheduler::Static => 0,
                    Scheduler::Sequential => u64::MAX,
                },
                lane: 0,
                lanes: if self.kind == Scheduler::Adaptive { lanes(scale) } else { 1 },
                isolated,
            }),
        })
    }

    /// A running task that should give work away, because that work is more needed than any that is open.
    pub(crate) fn task_to_hurry(&mut self, scale: Scale, idle_threads: usize) -> Result<Option<TaskId>, JobError> {
        let may_hurry = self.kind == Scheduler::Adaptive
            && scale.threads > 1
            && self.hurried < 1 + idle_threads + scale.threads / 6;
        let Some(hunt) = self.hunt.as_mut().filter(|_| may_hurry) else { return Ok(None) };
        let (threshold, need) = hunt.neediest_pass(Want::Hurry, true);
        if need * SPLIT_DISCOUNT <= hunt.neediest_pass(Want::Start, true).1.max(LEAST_NEED) {
            return Ok(None);
        }
        let node = hunt.tree.neediest(threshold, Want::Hurry, None);
        let task = hunt.tree.hurry(node, threshold)?;
        if let Some(Purpose::Test { is_hurried, .. }) = task.and_then(|task| self.tasks.get_mut(&task)) {
            self.hurried += usize::from(!std::mem::replace(is_hurried, true));
        }
        Ok(task)
    }
}
