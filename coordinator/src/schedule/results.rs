//! Taking in what became of a job's tasks.

use plygrid_game::{Bounds, Depth, MoveIndex};
use plygrid_proto::{Finished, Found, Split, path_from_wire};
use plygrid_search::{Finding, Frame, Verdict};

use super::tasks::node_task;
use super::{Issued, Line, Plan, Purpose, Schedule, Stage};
use crate::policy::Report;
use crate::{JobError, TaskId, WorkerId};

impl Schedule {
    /// Takes a depth that a task has finished, or a better move for it, unless that would be taking it on trust.
    pub(crate) fn found(&mut self, found: Found) {
        let Found { task, revised: is_revised, .. } = found;
        let finding = Finding::from(found);
        if let Some(voter) = self.panel.place_of(task) {
            self.hear_vote(voter, finding);
        } else if is_revised && self.is_shallow() && self.best().is_some_and(|best| best.depth == finding.depth) {
            self.deepening.revise(finding.score, finding.line);
        } else if !self.auditor.is_on() {
            self.adopt(finding);
        }
    }

    fn adopt(&mut self, finding: Finding) {
        // A reissued task starts again from the first depth.
        let progress = |finding: &Finding| {
            let confirms = self.problem.is_selective() && finding.verdict() != Verdict::Unknown;
            (confirms, finding.depth, finding.drawn, finding.answers.len())
        };
        let is_news = self.best().is_none_or(|best| progress(&finding) > progress(best));
        if is_news && self.is_shallow() {
            self.deepening.adopt(finding);
        }
    }

    fn end_shallow_iterations(&mut self, finding: Finding) {
        self.adopt(finding);
        self.stage = Stage::Between;
        self.cancel_all(|_| true);
        if self.plan == Plan::Single {
            self.deepening.stop();
        }
    }

    /// Takes a task's result from the worker of that name. One that is late or repeated finds its task gone.
    pub(crate) fn finished(&mut self, worker: WorkerId, name: &str, result: Finished) -> Result<(), JobError> {
        let voter = self.panel.place_of(result.task);
        let Some(Issued { purpose, path, depth, descended }) = self.forget(result.task) else { return Ok(()) };
        let (bounds, line) = (Bounds { lower: result.lower, upper: result.upper }, path_from_wire(&result.line));
        match purpose {
            Purpose::Audit => {
                let confirmed = self.auditor.finished(result, name)?;
                confirmed.into_iter().for_each(|found| self.end_shallow_iterations(found.into()));
            }
            Purpose::Shallow => match result.found {
                Some(found) if self.auditor.is_on() && self.is_repeatable => self.auditor.repeat(found, worker, name),
                Some(found) => self.end_shallow_iterations(found.into()),
                None => {}
            },
            Purpose::Voter => {
                if let Some((voter, found)) = voter.zip(result.found) {
                    self.hear_last_vote(voter, found.into());
                }
            }
            Purpose::Line => {
                let Some(Line { above, rest, .. }) = self.line.take() else { return Ok(()) };
                if bounds != Bounds::exactly(rest.value) {
                    let cause = format!("the best line is worth {bounds:?} and not {}", rest.value);
                    return Err(JobError::Contradiction(cause));
                }
                self.deepening.complete_line([above, line].concat());
            }
            Purpose::Policy => {
                // If a split went missing, these bounds belong to some node further down.
                let bounds = if descended == result.descended { bounds } else { Bounds::OPEN };
                self.audit((worker, name), &path, depth, bounds);
                self.policy.hear(result.task, Report::Finished { worker, nodes: result.nodes, bounds, line })?;
            }
        }
        Ok(())
    }

    /// Offers the auditor a worker's claim on a node.
    fn audit(&mut self, (worker, name): (WorkerId, &str), path: &[MoveIndex], depth: Depth, claimed: Bounds) {
        if let Some(query) = self.splitting().filter(|_| claimed != Bounds::OPEN) {
            self.auditor.consider(claimed, worker, name, |window| node_task(path, depth, query.horizon, window));
        }
    }

    /// Takes the frames that a task has given away.
    pub(crate) fn split(&mut self, worker: WorkerId, name: &str, split: Split) -> Result<(), JobError> {
        let is_next = |issued: &Issued| issued.purpose == Purpose::Policy && issued.descended == split.descended;
        let Some(Issued { mut path, mut depth, .. }) =
            self.tasks.get(&split.task).is_some_and(is_next).then(|| self.tasks.remove(&split.task)).flatten()
        else {
            return Ok(());
        };
        let frames = Vec::from_iter(split.frames.into_iter().map(Frame::from));
        for frame in &frames {
            depth = depth.saturating_sub(self.problem.has_depths().into());
            for &(index, claimed) in &frame.moves {
                path.push(index);
                self.audit((worker, name), &path, depth, claimed);
                path.pop();
            }
            path.push(frame.kept);
        }
        let descended = split.descended + frames.len() as u32;
        self.tasks.insert(split.task, Issued { purpose: Purpose::Policy, path, depth, descended });
        self.policy.hear(split.task, Report::Split { worker, nodes: split.nodes, frames })
    }

    /// Reopens a task that its worker will not finish.
    pub(crate) fn lost(&mut self, task: TaskId) -> Result<(), JobError> {
        self.auditor.lost(task);
        match self.forget(task) {
            Some(Issued { purpose: Purpose::Policy, .. }) => self.policy.hear(task, Report::Lost),
            _ => Ok(()),
        }
    }
}
