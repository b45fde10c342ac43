//! Lazy SMP for a whole job: each voter deepens the root at its own pace, and they vote on the move.
//!
//! No voter waits for another, so latency costs little.

use plygrid_game::{Depth, Score};
use plygrid_search::Finding;

use crate::TaskId;

/// What the lowest score counts for in a vote. A higher one counts for as much more.
const LEAST_WEIGHT: Score = 10;

#[derive(Clone, Default)]
struct Voter {
    finding: Option<Finding>,
    task: Option<TaskId>,
    /// Whether it has reached the depth limit.
    has_finished: bool,
}

impl Voter {
    fn is_vacant(&self) -> bool {
        self.task.is_none() && !self.has_finished
    }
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

    /// Deals the moves anew. The voters who stay keep their findings.
    pub(super) fn restart(&mut self, size: usize) {
        self.voters.resize(size, Voter::default());
        for voter in &mut self.voters {
            voter.has_finished = false;
        }
    }

    pub(super) fn has_vacancy(&self) -> bool {
        self.voters.iter().any(Voter::is_vacant)
    }

    /// Gives a task the first vacant place.
    pub(super) fn add(&mut self, task: TaskId) -> Option<usize> {
        let place = self.voters.iter().position(Voter::is_vacant)?;
        self.voters[place].task = Some(task);
        Some(place)
    }

    pub(super) fn place_of(&self, task: TaskId) -> Option<usize> {
        self.voters.iter().position(|voter| voter.task == Some(task))
    }

    pub(super) fn release(&mut self, task: TaskId) {
        if let Some(place) = self.place_of(task) {
            self.voters[place].task = None;
        }
    }

    pub(super) fn finish(&mut self, place: usize) {
        self.voters[place].has_finished = true;
    }

    pub(super) fn is_ending(&self) -> bool {
        self.voters.iter().any(|voter| voter.has_finished)
    }

    pub(super) fn has_finished(&self) -> bool {
        self.voters.iter().all(|voter| voter.has_finished)
    }

    /// Takes a voter's latest finding.
    pub(super) fn hear(&mut self, place: usize, finding: Finding) {
        let voter = &mut self.voters[place];
        // A task that is issued again begins from the first depth.
        if voter.finding.as_ref().is_none_or(|held| finding.depth >= held.depth) {
            voter.finding = Some(finding);
        }
    }

    /// The deepest line of the move with most votes, at the depth that all who vote have reached.
    pub(super) fn finding(&self) -> Option<Finding> {
        let mut votes = Vec::from_iter(self.voters.iter().filter_map(|voter| voter.finding.as_ref()));
        let deepest = votes.iter().map(|vote| vote.depth).max()?;
        votes.retain(|vote| has_caught_up(vote.depth, deepest));
        let lowest = votes.iter().map(|vote| vote.score).min()?;
        let weight = |vote: &&Finding| i64::from(vote.score - lowest + LEAST_WEIGHT) * i64::from(vote.depth);
        let support = |choice: &Finding| -> i64 {
            votes.iter().filter(|vote| vote.line.first() == choice.line.first()).map(weight).sum()
        };
        let winner = *votes.iter().max_by_key(|vote| (support(vote), vote.depth))?;
        Some(Finding { depth: votes.iter().map(|vote| vote.depth).min()?, ..winner.clone() })
    }
}

/// A newcomer's first scores are wild, and a high one would outvote the rest.
fn has_caught_up(depth: Depth, deepest: Depth) -> bool {
    depth >= deepest - deepest / 3
}

#[cfg(test)]
mod tests;
