//! Lazy SMP for a whole job: each voter deepens the root at its own pace, and the best score gives the move.
//!
//! No voter waits for another, so latency costs little.

use plygrid_game::Depth;
use plygrid_search::Finding;

use crate::TaskId;

/// A voter that is more plies than this behind may have a score that the others have refuted.
const MOST_LAG: Depth = 2;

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

    /// The line with the best score, at the depth that all have reached.
    ///
    /// Only a move's owner searches it in full, so a majority would outvote the one voter that knows better.
    pub(super) fn finding(&self) -> Option<Finding> {
        let votes = || self.voters.iter().filter_map(|voter| voter.finding.as_ref());
        let deepest = votes().map(|vote| vote.depth).max()?;
        let recent = votes().filter(|vote| deepest - vote.depth <= MOST_LAG);
        let winner = recent.max_by_key(|vote| (vote.score, vote.depth))?;
        let depth = votes().map(|vote| vote.depth).filter(|&depth| has_caught_up(depth, deepest)).min()?;
        Some(Finding { depth: depth.min(winner.depth), ..winner.clone() })
    }
}

/// A newcomer must not take the job back to its first depths.
fn has_caught_up(depth: Depth, deepest: Depth) -> bool {
    depth >= deepest - deepest / 3
}

#[cfg(test)]
mod tests;
