//! Taking in what became of a job's tasks.

use plygrid_game::Bounds;
use plygrid_proto::{Finished, Node, Scheduler, Split, path_from_wire};
use plygrid_search::{Finding, Horizon, Verdict};

use super::audit::Audit;
use super::hunt::Hunt;
use super::tasks::node_task;
use super::{Purpose, Schedule};
use crate::tree::Inconsistent;
use crate::{TaskId, WorkerId};

impl Schedule {
    /// Takes a depth that the opening task has finished.
    pub(crate) fn found(&mut self, finding: Finding) {
        // A reissued opening starts again from the first depth.
        let progress = |finding: &Finding| {
            let confirms = self.problem.is_selective() && finding.verdict() != Verdict::Unknown;
            (confirms, finding.depth, finding.drawn, finding.answers.len())
        };
        let is_news = self.best().is_none_or(|best| progress(&finding) > progress(best));
        if is_news && self.is_opening {
            self.deepening.adopt(&*self.problem, finding);
        }
    }

    /// Takes a task's result. One that is late or repeated finds its task gone.
    pub(crate) fn finished(
        &mut self,
        worker: WorkerId,
        result: Finished,
        name: impl Fn(WorkerId) -> String,
    ) -> Result<(), Inconsistent> {
        let bounds = Bounds { lower: result.lower, upper: result.upper };
        match (self.forget(result.task), &mut self.hunt) {
            (Some(Purpose::Audit), _) => {
                let Some(Audit { node, claimed, by }) = self.auditing.remove(&result.task) else { return Ok(()) };
                if claimed.intersect(bounds).is_none() {
                    return Err(Inconsistent(format!(
                        "AUDIT FAILED at path {:?}, depth {}: worker {} found {claimed:?}, and worker {}, with the store off, {bounds:?}",
                        node.path,
                        node.depth,
                        name(by),
                        name(worker)
                    )));
                }
                self.auditor.agreed += 1;
            }
            (Some(Purpose::Opening | Purpose::Escort(_)), _) if let Some(found) = result.found => {
                self.found(found.into());
                self.is_opening = false;
                Vec::from_iter(self.tasks.keys().copied()).into_iter().for_each(|other| self.abandon(other));
                if self.kind == Scheduler::Sequential {
                    self.deepening.stop();
                }
            }
            (Some(Purpose::Line), _) => {
                let Some(line) = self.line.take() else { return Ok(()) };
                if bounds != Bounds::exactly(line.value) && line.horizon != Horizon::Selective {
                    return Err(Inconsistent(format!("the best line is worth {bounds:?} and not {}", line.value)));
                }
                self.deepening.complete_line([line.above, path_from_wire(&result.line)].concat());
            }
            (Some(Purpose::Test { node, threshold, descended, .. }), Some(Hunt { tree, query, .. })) => {
                tree.credit(node, worker, result.nodes);
                // If a split went missing, these bounds belong to some node further down.
                let claimed = if descended == result.descended { bounds } else { Bounds::OPEN };
                self.auditor.consider(|| {
                    let window = tree.node(node).orient(Bounds { lower: threshold - 1, upper: threshold });
                    let task = node_task(&tree.path(node), tree.node(node).depth, query.horizon, window);
                    Audit { node: Node { isolated: true, ..task }, claimed, by: worker }
                });
                tree.conclude(node, threshold, claimed)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Takes the frames that a task has given away.
    pub(crate) fn split(&mut self, worker: WorkerId, split: Split) -> Result<(), Inconsistent> {
        let (Some(Purpose::Test { node, threshold, descended, is_hurried }), Some(Hunt { tree, .. })) =
            (self.tasks.get_mut(&split.task), &mut self.hunt)
        else {
            return Ok(());
        };
        if split.descended != *descended {
            return Ok(());
        }
        *descended += split.frames.len() as u32;
        self.hurried -= usize::from(std::mem::take(is_hurried));
        tree.credit(*node, worker, split.nodes);
        let kept = tree.graft(*node, split.frames.into_iter().map(Into::into).collect())?;
        tree.move_task(split.task, *threshold, std::mem::replace(node, kept.unwrap_or(*node)), kept)
    }

    /// Counts a worker's death against a task's node, and returns how many have died on it.
    pub(crate) fn blame(&mut self, task: TaskId, worker: WorkerId) -> u32 {
        let node = match (self.tasks.get(&task), &self.hunt) {
            (Some(&Purpose::Test { node, .. }), Some(hunt)) => (hunt.tree.path(node), hunt.tree.node(node).depth),
            _ => (Vec::new(), 0),
        };
        let dead = self.attempts.entry(node).or_default();
        dead.insert(worker);
        dead.len() as u32
    }

    /// Reopens a task that its worker will not finish.
    pub(crate) fn lost(&mut self, task: TaskId) -> Result<(), Inconsistent> {
        self.auditor.waiting.extend(self.auditing.remove(&task));
        match (self.forget(task), &mut self.hunt) {
            (Some(Purpose::Test { node, threshold, .. }), Some(hunt)) => hunt.tree.set_task(node, threshold, None),
            _ => Ok(()),
        }
    }
}
