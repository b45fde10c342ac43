//! Choosing a job's next task, and the running task that should give work away.

use plygrid_game::{Bounds, Depth, MoveIndex};
use plygrid_proto::{self as proto, path_to_wire, task::Goal};
use plygrid_search::Horizon;

use super::{Issued, Line, Plan, Purpose, Schedule};
use crate::policy::{Offer, Priority, RestOfLine, Scale, Subtree};
use crate::{JobError, TaskId, WorkerId};

const CERTAIN: Priority = 1.0;
/// An audit goes first to a free thread, but never waits in a queue or displaces another job.
const AUDIT_PRIORITY: Priority = 0.45;
/// A voter may displace another job's task. It lasts too long to wait behind one.
const VOTER_PRIORITY: Priority = 0.6;

/// An offer, and what its task would be for.
#[derive(Clone, Copy)]
pub(crate) struct Bid {
    pub(crate) offer: Offer,
    purpose: Purpose,
}

/// `window` is for the node's mover.
pub(super) fn node_task(path: &[MoveIndex], depth: Depth, horizon: Horizon, window: Bounds) -> proto::Node {
    let (path, (horizon, question)) = (path_to_wire(path), proto::Horizon::to_wire(horizon));
    let Bounds { lower: alpha, upper: beta } = window;
    proto::Node { path, depth: depth.into(), horizon, question, alpha, beta, ..proto::Node::default() }
}

impl Line {
    fn task(&self) -> proto::Node {
        let RestOfLine { depth, value, .. } = self.rest;
        node_task(&self.above, depth, self.horizon, Bounds { lower: value - 1, upper: value + 1 })
    }
}

impl Schedule {
    /// The worker whose claim the next task checks.
    pub(crate) fn next_audited(&self) -> Option<WorkerId> {
        self.auditor.next_audited()
    }

    /// Whether a task can be taken from its worker and begun again with little loss.
    pub(crate) fn can_recall(&self, task: TaskId) -> bool {
        self.tasks.contains_key(&task) && self.plan != Plan::Single
    }

    /// The most useful task that could start now. `None` may also mean that there is news: advance and ask again.
    pub(crate) fn bid(&mut self, scale: Scale, worker: WorkerId) -> Result<Option<Bid>, JobError> {
        let bid = |priority, purpose| Bid { offer: Offer::new(priority), purpose };
        Ok(match &self.line {
            _ if self.next_audited().is_some() => Some(bid(AUDIT_PRIORITY, Purpose::Audit)),
            Some(line) if self.side_task.is_none() => {
                Some(Bid { offer: Offer { priority: CERTAIN, affinity: line.rest.worker }, purpose: Purpose::Line })
            }
            _ if self.splitting().is_some() => {
                self.policy.offer(scale, worker)?.map(|offer| Bid { offer, purpose: Purpose::Policy })
            }
            _ if self.is_voting() => self.panel.has_vacancy().then(|| bid(VOTER_PRIORITY, Purpose::Voter)),
            // Shallow iterations that are being audited have been done.
            _ if !self.is_shallow() || !self.auditor.is_done() => None,
            _ => self.side_task.is_none().then(|| bid(CERTAIN, Purpose::Shallow)),
        })
    }

    /// Whether asking for a bid has found something that [`Schedule::advance`] must see.
    pub(crate) fn has_news(&self) -> bool {
        self.splitting().is_some() && self.policy.passes().is_some_and(|passes| passes.has_news())
    }

    /// Makes a task of the latest bid.
    pub(crate) fn start(&mut self, Bid { purpose, .. }: Bid, task: TaskId, scale: Scale) -> Result<Goal, JobError> {
        let isolated = self.auditor.is_on();
        let budget = if self.plan == Plan::Single { u64::MAX } else { self.policy.shallow_budget(scale) };
        let goal = match purpose {
            Purpose::Shallow => Some(Goal::Deepen(proto::Deepen { budget, isolated, voter: None })),
            Purpose::Voter => self.start_voter(task),
            Purpose::Audit => self.auditor.start(task),
            Purpose::Line => self.line.as_ref().map(|line| Goal::Node(proto::Node { isolated, ..line.task() })),
            Purpose::Policy => {
                let Subtree { path, depth, window, split_after, helper } = self.policy.start(task, scale)?;
                let node = self.splitting().map(|query| node_task(&path, depth, query.horizon, window));
                node.map(|node| Goal::Node(proto::Node { split_after: split_after.unwrap_or(0), helper, ..node }))
            }
        };
        if let Purpose::Shallow | Purpose::Line = purpose {
            self.side_task = Some(task);
        }
        let (path, depth) = match &goal {
            Some(Goal::Node(node)) => (proto::path_from_wire(&node.path), node.depth as Depth),
            _ => Default::default(),
        };
        self.tasks.insert(task, Issued { purpose, path, depth, descended: 0 });
        goal.ok_or_else(|| JobError::Failed("a task was started that was no longer on offer".into()))
    }

    /// A running task that should give work away.
    pub(crate) fn task_to_split(&mut self, scale: Scale, idle_threads: usize) -> Result<Option<TaskId>, JobError> {
        self.splitting().map_or(Ok(None), |_| self.policy.task_to_split(scale, idle_threads))
    }
}
