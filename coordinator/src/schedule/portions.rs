//! The stage in which a selective search is divided into portions.

use plygrid_proto as proto;
use plygrid_search::{Finding, Horizon};

use super::{Purpose, Schedule, Stage};
use crate::{JobError, TaskId};

impl Schedule {
    /// Whether its selective depths are searched in portions.
    pub(crate) fn divides(&self) -> bool {
        self.divides
    }

    /// Has it split instead, for workers that know nothing of portions.
    pub(crate) fn forgo_portions(&mut self) {
        if std::mem::take(&mut self.divides) && self.is_divided() {
            self.end_portions();
        }
    }

    pub(super) fn is_divided(&self) -> bool {
        matches!(self.stage, Stage::Divided)
    }

    pub(super) fn is_selective_next(&self) -> bool {
        self.deepening.query().is_some_and(|query| query.horizon == Horizon::Selective)
    }

    pub(super) fn divide(&mut self) -> Result<Stage, JobError> {
        self.division = self.division.anew(&*self.problem, self.seats)?;
        Ok(Stage::Divided)
    }

    /// Says how many tasks it could run. It is divided again if that is far more than it has, or if it `is_due`.
    pub(crate) fn reconsider(&mut self, seats: usize, is_due: bool) {
        self.seats = seats.max(1);
        let gains = seats >= 2 * self.division.seats || (is_due && seats.max(self.division.seats) > 1);
        if self.is_divided() && gains {
            self.end_portions();
        }
    }

    fn end_portions(&mut self) {
        self.cancel_all(|purpose| purpose == Purpose::Portion);
        self.stage = Stage::Between;
    }

    pub(crate) fn portion_of(&self, task: TaskId) -> Option<proto::Portion> {
        self.division.portion_of(task)
    }

    pub(super) fn hear_portion(&mut self, task: TaskId, finding: Finding, is_last: bool) {
        if self.division.hear(task, finding, is_last) && !is_last {
            self.cancel(task);
        }
        let Some(mut finding) = self.division.finding() else { return };
        if self.division.is_finished() {
            // To go deeper would change nothing.
            finding.depth = finding.depth.max(self.deepening.query().map_or(0, |query| query.depth));
        }
        match self.best().map(|best| best.depth) {
            Some(depth) if depth > finding.depth => {}
            Some(depth) if depth == finding.depth => self.deepening.revise(finding.score, finding.line),
            _ => self.deepening.adopt(&*self.problem, finding),
        }
        if self.division.is_finished() || !self.is_selective_next() {
            self.end_portions();
        }
    }
}
