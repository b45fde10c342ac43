//! Proves a sample of the workers' claims again, on another worker and with the store off.

use std::collections::{BTreeMap, VecDeque};

use plygrid_game::Bounds;
use plygrid_game::score::INFINITY;
use plygrid_proto::{Deepen, Finished, Found, Node, task::Goal};

use crate::error::JobError;
use crate::{TaskId, WorkerId};

/// What a worker said.
enum Claim {
    /// Bounds on a node, to be proved by a search with its window.
    Bounds(Node, Bounds),
    /// The result of a whole job that was not split.
    Whole(Found),
}

struct Audit {
    claim: Claim,
    by: WorkerId,
    /// The worker may have left before its audit ends.
    name: String,
}

#[derive(Default)]
pub(super) struct Auditor {
    share: f64,
    /// Grows by `share` with each claim, so that the sample is even and needs no randomness.
    credit: f64,
    waiting: VecDeque<Audit>,
    running: BTreeMap<TaskId, Audit>,
    pub(super) agreed: u64,
}

impl Auditor {
    pub(super) fn new(share: f64) -> Auditor {
        // However small the share, the first claim is audited.
        Auditor { share, credit: 1.0 - share / 2.0, ..Auditor::default() }
    }

    pub(super) fn is_on(&self) -> bool {
        self.share > 0.0
    }

    pub(super) fn is_done(&self) -> bool {
        self.waiting.is_empty() && self.running.is_empty()
    }

    /// The worker whose claim the next audit checks.
    pub(super) fn next_audited(&self) -> Option<WorkerId> {
        self.waiting.front().map(|audit| audit.by)
    }

    /// Samples a claim. `search` gives the task for its node with a window.
    pub(super) fn consider(&mut self, claimed: Bounds, by: WorkerId, name: &str, search: impl Fn(Bounds) -> Node) {
        self.credit += self.share;
        if self.credit < 1.0 || !self.is_on() {
            return;
        }
        self.credit -= 1.0;
        // A fail-soft bound says more than its task asked, so each is tested by a null window of its own.
        let Bounds { lower, upper } = claimed;
        let at_least = (lower > -INFINITY).then_some(Bounds { lower: lower - 1, upper: lower });
        let at_most = (upper < INFINITY).then_some(Bounds { lower: upper, upper: upper + 1 });
        for window in at_least.into_iter().chain(at_most) {
            let claim = Claim::Bounds(Node { isolated: true, ..search(window) }, claimed);
            self.waiting.push_back(Audit { claim, by, name: name.into() });
        }
    }

    pub(super) fn repeat(&mut self, found: Found, by: WorkerId, name: &str) {
        self.waiting.push_back(Audit { claim: Claim::Whole(found), by, name: name.into() });
    }

    /// Makes a task of the next audit.
    pub(super) fn start(&mut self, task: TaskId) -> Option<Goal> {
        let audit = self.running.entry(task).or_insert(self.waiting.pop_front()?);
        Some(match &audit.claim {
            Claim::Bounds(node, _) => Goal::Node(node.clone()),
            Claim::Whole(_) => Goal::Deepen(Deepen { budget: u64::MAX, isolated: true, ..Deepen::default() }),
        })
    }

    /// Forgets the claims that nothing rests on any more.
    pub(super) fn drop_pending(&mut self) {
        (self.waiting, self.running) = Default::default();
    }

    pub(super) fn lost(&mut self, task: TaskId) {
        self.waiting.extend(self.running.remove(&task));
    }

    /// Takes the result of an audit by the worker `auditor`. Returns the whole job's result, if that is now confirmed.
    pub(super) fn finished(&mut self, result: Finished, auditor: &str) -> Result<Option<Found>, JobError> {
        let Some(Audit { claim, name, .. }) = self.running.remove(&result.task) else { return Ok(None) };
        let failed = |place: String, claimed: String, found: String| {
            Err(JobError::Contradiction(format!(
                "AUDIT FAILED {place}: worker {name} gave {claimed}, and worker {auditor}, with the store off, {found}"
            )))
        };
        let bounds = Bounds { lower: result.lower, upper: result.upper };
        let confirmed = match claim {
            Claim::Bounds(node, claimed) if claimed.intersect(bounds).is_none() => {
                let place = format!("at path {:?}, depth {}", node.path, node.depth);
                return failed(place, format!("{claimed:?}"), format!("{bounds:?}"));
            }
            Claim::Bounds(..) => None,
            Claim::Whole(claimed) => {
                let (claimed, found) =
                    (Found { task: 0, ..claimed }, Found { task: 0, ..result.found.unwrap_or_default() });
                if claimed != found {
                    return failed("at the root".into(), format!("{claimed:?}"), format!("{found:?}"));
                }
                Some(found)
            }
        };
        self.agreed += 1;
        Ok(confirmed)
    }
}
