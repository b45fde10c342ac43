//! Taking in what became of a job's tasks.

use plygrid_game::Bounds;
use plygrid_proto::{Finished, Split, path_from_wire};
use plygrid_search::{Finding, Horizon, Verdict};

use super::hunt::Hunt;
use super::tasks::node_task;
use super::{Purpose, Schedule};
use crate::error::JobError;
use crate::{TaskId, WorkerId};

impl Schedule {
    /// Takes a depth that the opening task has finished, unless that would be taking it on trust.
    pub(crate) fn found(&mut self, finding: Finding) {
        if !self.auditor.is_on() {
            self.adopt(finding);
        }
    }

    fn adopt(&mut self, finding: Finding) {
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

    fn end_opening(&mut self, finding: Finding) {
        self.adopt(finding);
        self.is_opening = false;
        Vec::from_iter(self.tasks.keys().copied()).into_iter().for_each(|other| self.abandon(other));
        if self.is_sequential() {
            self.deepening.stop();
        }
    }

    /// Takes a task's result from the worker of that name. One that is late or repeated finds its task gone.
    pub(crate) fn finished(&mut self, worker: WorkerId, name: &str, result: Finished) -> Result<(), JobError> {
        let bounds = Bounds { lower: result.lower, upper: result.upper };
        match (self.forget(result.task), &mut self.hunt) {
            (Some(Purpose::Audit), _) => {
                self.auditor.finished(result, name)?.into_iter().for_each(|found| self.end_opening(found.into()));
            }
            (Some(Purpose::Opening | Purpose::Escort(_)), _) if let Some(found) = result.found => {
                if self.auditor.is_on() && self.is_repeatable {
                    self.auditor.repeat(found, worker, name);
                } else {
                    self.end_opening(found.into());
                }
            }
            (Some(Purpose::Line), _) => {
                let Some(line) = self.line.take() else { return Ok(()) };
                if bounds != Bounds::exactly(line.value) && line.horizon != Horizon::Selective {
                    return Err(JobError::Contradiction(format!(
                        "the best line is worth {bounds:?} and not {}",
                        line.value
                    )));
                }
                self.deepening.complete_line([line.above, path_from_wire(&result.line)].concat());
            }
            (Some(Purpose::Test { node, threshold, descended, .. }), Some(Hunt { tree, .. })) => {
                tree.credit(node, worker, result.nodes);
                // If a split went missing, these bounds belong to some node further down.
                let claimed = if descended == result.descended { bounds } else { Bounds::OPEN };
                tree.conclude(node, threshold, claimed)?;
                self.audit_claims(worker, name);
            }
            _ => {}
        }
        Ok(())
    }

    /// Offers the auditor all that the tree has just taken on a worker's word.
    fn audit_claims(&mut self, worker: WorkerId, name: &str) {
        let Some(Hunt { tree, query, .. }) = &mut self.hunt else { return };
        for (node, claimed) in std::mem::take(&mut tree.claims) {
            let search = |window| node_task(&tree.path(node), tree.node(node).depth, query.horizon, window);
            self.auditor.consider(claimed, worker, name, search);
        }
    }

    /// Takes the frames that a task has given away.
    pub(crate) fn split(&mut self, worker: WorkerId, name: &str, split: Split) -> Result<(), JobError> {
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
        let given_away = *node;
        *node = kept.unwrap_or(given_away);
        tree.move_task(split.task, *threshold, given_away, kept)?;
        self.audit_claims(worker, name);
        Ok(())
    }

    /// Reopens a task that its worker will not finish.
    pub(crate) fn lost(&mut self, task: TaskId) -> Result<(), JobError> {
        self.auditor.lost(task);
        match (self.forget(task), &mut self.hunt) {
            (Some(Purpose::Test { node, threshold, .. }), Some(hunt)) => hunt.tree.set_task(node, threshold, None),
            _ => Ok(()),
        }
    }
}
