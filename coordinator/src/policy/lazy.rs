//! `lazy`: Lazy SMP, with the deferral of Weill's ABDADA (1996).
//!
//! Every thread searches the root with the same window, and the first to finish answers for all. Only the store shares
//! the work out: each helper tries moves in an order of its own, finds the others' results, and leaves until last a move
//! that is marked as busy.

use std::collections::BTreeMap;

use plygrid_game::Depth;
use plygrid_search::Aspiration;

use super::{Answer, Context, Iteration, Offer, Policy, Priority, Progress, Report, Scale, Subtree};
use crate::{JobError, TaskId, WorkerId};

/// A helper takes a thread that would be idle, and displaces nothing.
const HELPER_PRIORITY: Priority = 0.3;

#[derive(Default)]
pub(super) struct Lazy {
    root: Option<(Depth, Aspiration)>,
    /// Each helper's task, by its number.
    running: BTreeMap<u32, TaskId>,
    news: Progress,
}

impl Lazy {
    pub(super) fn new(_: Context) -> Lazy {
        Lazy::default()
    }
}

impl Policy for Lazy {
    fn begin(&mut self, Iteration { query, .. }: Iteration, _: Scale) -> Result<(), JobError> {
        self.root = Some((query.depth, Aspiration::new(query)));
        Ok(())
    }

    fn offer(&mut self, scale: Scale, _: WorkerId) -> Result<Option<Offer>, JobError> {
        let priority = if self.running.is_empty() { 1.0 } else { HELPER_PRIORITY };
        Ok((self.running.len() < scale.threads).then(|| Offer::new(priority)))
    }

    fn start(&mut self, task: TaskId, _: Scale) -> Result<Subtree, JobError> {
        let (depth, aspiration) = self.root.ok_or_else(|| JobError::Failed("no task is on offer".into()))?;
        let helper = (0..).zip(self.running.keys()).take_while(|(number, running)| number == *running).count() as u32;
        self.running.insert(helper, task);
        Ok(Subtree { helper, ..Subtree::new(Vec::new(), depth, aspiration.window()) })
    }

    fn hear(&mut self, task: TaskId, report: Report) -> Result<(), JobError> {
        let was_running = self.running.extract_if(.., |_, running| *running == task).next().is_some();
        if let (true, Report::Finished { bounds, line, .. }, Some((_, aspiration))) =
            (was_running, report, &mut self.root)
        {
            self.news.cancelled.extend(std::mem::take(&mut self.running).into_values());
            self.news.answer = aspiration.answer_or_widen(bounds).map(|score| Answer::new(score, line));
        }
        Ok(())
    }

    fn advance(&mut self) -> Result<Progress, JobError> {
        Ok(std::mem::take(&mut self.news))
    }

    fn shallow_budget(&self, scale: Scale) -> u64 {
        scale.shallow
    }
}
