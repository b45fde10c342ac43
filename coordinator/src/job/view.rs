//! What a job keeps for onlookers, and the one thing that they can change.

use std::time::Duration;

use plygrid_proto::{FinishedDepth, Latency, SolveProgress, WorkerShare};
use plygrid_search::Work;

use super::Job;
use super::sizes::LONE_TEAM_SHALLOW;
use crate::WorkerId;
use crate::views::TreeView;

impl Job {
    /// Adds the latest finished depth to the job's figures, if it is news.
    pub(crate) fn note_depth(&mut self, now: Duration) {
        let Some(best) = self.schedule.best() else { return };
        let (depth, score) = (u32::from(best.depth), best.score);
        // A selective score that changes has been revised by the next depth.
        let is_new = |last: &FinishedDepth| last.depth != depth || (last.score != score && !best.is_selective);
        if depth > 0 && self.totals.depths.last().is_none_or(is_new) {
            let finished =
                FinishedDepth { depth, score, nodes: self.totals.nodes, seconds: self.elapsed(now).as_secs_f64() };
            self.totals.depths.retain(|earlier| earlier.depth < depth);
            self.totals.depths.push(finished);
        }
    }

    /// Estimates again how far a solve is, which takes a split tree.
    pub(crate) fn note_progress(&mut self, now: Duration) {
        if self.elapsed(now) >= self.round_trip() + LONE_TEAM_SHALLOW {
            self.schedule.end_shallow_solve();
        }
        if let Some(outlook) = self.schedule.outlook() {
            let spent = (self.totals.nodes, self.elapsed(now).as_secs_f64());
            self.progress = SolveProgress::of(outlook, spent, &mut self.forecast, self.progress.table_load);
        }
    }

    pub(crate) fn note_table_load(&mut self, load: f32) {
        self.progress.table_load = load;
    }

    pub(super) fn progress(&self) -> Option<SolveProgress> {
        let is_solve = matches!(self.problem.clone().work(), Work::Solve(_));
        (is_solve && !self.schedule.is_done()).then(|| self.progress.clone())
    }

    /// Notes that no later task can have begun before this.
    pub(crate) fn note_iteration(&mut self) {
        self.critical_path.end_iteration();
    }

    /// Busy stretches are always noted, but they are sent and stored only if someone wants them.
    pub(super) fn reported(&self, share: &WorkerShare) -> WorkerShare {
        let spans = if self.spec.timeline { share.spans.clone() } else { Vec::new() };
        WorkerShare { id: share.id.clone(), spans, ..*share }
    }

    /// The split tree. Whoever asks for it wants the timeline too.
    pub(crate) fn view(&mut self, name: impl Fn(WorkerId) -> String) -> Option<TreeView> {
        self.spec.timeline = true;
        self.schedule.view(|task| Some(name(self.tasks.get(&task)?.worker)))
    }

    /// Task sizes follow the round trip, so that is measured afresh.
    pub(crate) fn set_latency(&mut self, now: Duration, latency: Latency) {
        (self.spec.latency, self.round_trip, self.retimed) = (Some(latency), None, now);
        self.record.spec.iter_mut().for_each(|spec| spec.latency = Some(latency));
    }
}
