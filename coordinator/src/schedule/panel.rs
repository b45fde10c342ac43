//! Lazy SMP for a whole job: each voter deepens the root at its own pace, and they vote on the move.
//!
//! No voter waits for another, so latency costs little.

use plygrid_game::{Depth, Score};
use plygrid_search::Finding;

use crate::TaskId;

/// What the lowest score counts for in a vote. A higher one counts for as much more.
const LEAST_SAY: Score = 10;

#[derive(Clone, Default)]
struct Voter {
    finding: Option<Finding>,
    task: Option<TaskId>,
}

/// A voter's place is its number as a Lazy SMP helper.
#[derive(Default)]
pub(super) struct Panel {
    voters: Vec<Voter>,
}

impl Panel {
    pub(super) fn size(&self) -> usize {
        self.voters.len()
    }

    /// Those who stay keep their findings.
    pub(super) fn resize(&mut self, size: usize) {
        self.voters.resize(size, Voter::default());
    }

    pub(super) fn has_vacancy(&self) -> bool {
        self.voters.iter().any(|voter| voter.task.is_none())
    }

    /// Gives a task the first vacant place.
    pub(super) fn seat(&mut self, task: TaskId) -> Option<usize> {
        let place = self.voters.iter().position(|voter| voter.task.is_none())?;
        self.voters[place].task = Some(task);
        Some(place)
    }

    pub(super) fn release(&mut self, task: TaskId) {
        self.voters.iter_mut().for_each(|voter| _ = voter.task.take_if(|held| *held == task));
    }

    /// Takes a task's latest finding.
    pub(super) fn hear(&mut self, task: TaskId, finding: Finding) {
        let Some(voter) = self.voters.iter_mut().find(|voter| voter.task == Some(task)) else { return };
        // A task that is issued again begins from the first depth.
        if voter.finding.as_ref().is_none_or(|held| finding.depth >= held.depth) {
            voter.finding = Some(finding);
        }
    }

    /// The deepest line of the move with most votes, at the depth that all who vote have reached.
    pub(super) fn finding(&self) -> Option<Finding> {
        let mut ballots = Vec::from_iter(self.voters.iter().filter_map(|voter| voter.finding.as_ref()));
        let deepest = ballots.iter().map(|ballot| ballot.depth).max()?;
        ballots.retain(|ballot| has_caught_up(ballot.depth, deepest));
        let lowest = ballots.iter().map(|ballot| ballot.score).min()?;
        let say = |ballot: &&Finding| i64::from(ballot.score - lowest + LEAST_SAY) * i64::from(ballot.depth);
        let votes = |motion: &Finding| -> i64 {
            ballots.iter().filter(|ballot| ballot.line.first() == motion.line.first()).map(say).sum()
        };
        let winner = *ballots.iter().max_by_key(|ballot| (votes(ballot), ballot.depth))?;
        Some(Finding { depth: ballots.iter().map(|ballot| ballot.depth).min()?, ..winner.clone() })
    }
}

/// A newcomer's first scores are wild, and a high one would outvote the rest.
fn has_caught_up(depth: Depth, deepest: Depth) -> bool {
    depth >= deepest - deepest / 3
}

#[cfg(test)]
mod tests;
