//! The stage in which a [`Panel`](super::Panel) deepens a selective search.

use plygrid_proto::{self as proto, task::Goal};
use plygrid_search::{Finding, Horizon};

use super::{Purpose, Schedule, Stage};
use crate::TaskId;

impl Schedule {
    /// Whether its selective depths are left to a panel.
    pub(crate) fn votes(&self) -> bool {
        self.votes
    }

    pub(super) fn is_voting(&self) -> bool {
        matches!(self.stage, Stage::Voting)
    }

    pub(super) fn is_selective_next(&self) -> bool {
        self.deepening.query().is_some_and(|query| query.horizon == Horizon::Selective)
    }

    pub(super) fn convene(&mut self) -> Stage {
        self.panel.resize(self.seats);
        Stage::Voting
    }

    /// Says how many tasks it could run. Returns whether that makes the panel begin again, with its moves shared anew.
    pub(crate) fn reseat(&mut self, seats: usize, may_begin_again: bool) -> bool {
        self.seats = seats.max(1);
        let begins_again = may_begin_again && self.is_voting() && self.seats != self.panel.size();
        if begins_again {
            self.adjourn();
        }
        begins_again
    }

    fn adjourn(&mut self) {
        self.cancel_all(|purpose| purpose == Purpose::Voter);
        self.stage = Stage::Between;
    }

    pub(super) fn start_voter(&mut self, task: TaskId) -> Option<Goal> {
        let (lane, lanes) = (self.panel.seat(task)? as u32, self.panel.size() as u32);
        Some(Goal::Deepen(proto::Deepen { budget: u64::MAX, lane, lanes, votes: true, isolated: false }))
    }

    pub(super) fn hear_voter(&mut self, task: TaskId, finding: Finding) {
        if !self.tasks.contains_key(&task) {
            return;
        }
        // A worker of the first release proves its wins itself.
        if !finding.is_selective {
            return self.hear_last_word(finding);
        }
        self.panel.hear(task, finding);
        let Some(finding) = self.panel.finding() else { return };
        match self.best().map(|best| best.depth) {
            Some(depth) if depth > finding.depth => {}
            Some(depth) if depth == finding.depth => self.deepening.revise(finding.score, finding.line),
            _ => self.deepening.adopt(&*self.problem, finding),
        }
        // The voters try to prove a long win themselves, and say so when they cannot.
        if !self.is_selective_next() && self.best().is_none_or(Finding::ends_soon) {
            self.adjourn();
        }
    }

    /// Takes a finding that no greater depth would change.
    pub(super) fn hear_last_word(&mut self, mut finding: Finding) {
        if finding.is_selective {
            finding.depth = finding.depth.max(self.deepening.query().map_or(0, |query| query.depth));
        }
        self.deepening.adopt(&*self.problem, finding);
        self.adjourn();
    }
}
