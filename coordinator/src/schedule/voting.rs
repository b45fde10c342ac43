//! The stage in which a [`Panel`](super::Panel) deepens a selective search.

use plygrid_proto::{self as proto, task::Goal};
use plygrid_search::{Finding, Horizon};

use super::{Purpose, Schedule, Stage};
use crate::TaskId;

impl Schedule {
    pub(crate) fn is_voting(&self) -> bool {
        matches!(self.stage, Stage::Voting)
    }

    pub(super) fn is_selective_next(&self) -> bool {
        self.deepening.query().is_some_and(|query| query.horizon == Horizon::Selective)
    }

    pub(super) fn start_panel(&mut self) -> Stage {
        self.panel.restart(self.room_for_voters);
        Stage::Voting
    }

    /// Says how many voters it could run. Returns whether that makes the panel begin again, with its moves dealt anew.
    pub(crate) fn resize_panel(&mut self, voters: usize, may_begin_again: bool) -> bool {
        self.room_for_voters = voters.max(1);
        let is_wrong_size = self.is_voting() && self.room_for_voters != self.panel.size();
        let begins_again = is_wrong_size && may_begin_again && !self.panel.is_ending();
        if begins_again {
            self.stop_panel();
        }
        begins_again
    }

    fn stop_panel(&mut self) {
        self.cancel_all(|purpose| purpose == Purpose::Voter);
        self.stage = Stage::Between;
    }

    pub(super) fn start_voter(&mut self, task: TaskId) -> Option<Goal> {
        let voter = proto::Voter { number: self.panel.add(task)? as u32, count: self.panel.size() as u32 };
        Some(Goal::Deepen(proto::Deepen { budget: u64::MAX, isolated: false, voter: Some(voter) }))
    }

    pub(super) fn hear_vote(&mut self, voter: usize, finding: Finding) {
        self.panel.hear(voter, finding);
        let Some(finding) = self.panel.finding() else { return };
        // Each voter searches only its own moves in full, so the last depth needs them all.
        let limit = self.deepening.limit();
        if limit == Some(finding.depth) && !self.panel.has_finished() {
            return;
        }
        match self.best().map(|best| best.depth) {
            Some(depth) if depth > finding.depth => {}
            Some(depth) if depth == finding.depth => self.deepening.revise(finding.score, finding.line),
            _ => self.deepening.adopt(finding),
        }
        // With no limit, the voters try to prove a long win themselves, and say so when they cannot.
        if !self.is_selective_next() && (limit.is_some() || self.best().is_none_or(Finding::ends_soon)) {
            self.stop_panel();
        }
    }

    /// Takes the finding with which a voter has ended: that of the last depth, or one that no depth would change.
    pub(super) fn hear_last_vote(&mut self, voter: usize, mut finding: Finding) {
        if self.deepening.limit().is_some() {
            self.panel.finish(voter);
            return self.hear_vote(voter, finding);
        }
        if finding.is_selective {
            finding.depth = finding.depth.max(self.deepening.query().map_or(0, |query| query.depth));
        }
        self.deepening.adopt(finding);
        self.stop_panel();
    }
}
