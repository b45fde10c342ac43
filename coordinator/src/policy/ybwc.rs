//! `ybwc`: the Young Brothers Wait Concept, after Feldmann, Monien, Mysliwietz and Vornberger (1989).
//!
//! Any node may be split, but its younger moves wait until the eldest has been searched. An idle thread steals: a busy
//! one is asked for the top of its stack. The request goes through the coordinator, to the task that is expected to be
//! largest, where the original asks a processor at random.

use std::collections::BTreeSet;

use super::split_points::{SplitPoints, forward_to_points};
use super::{Context, Policy, Report, Scale};
use crate::{JobError, TaskId};

pub(super) struct Ybwc {
    points: SplitPoints,
    /// The tasks that have been asked for work, and have not yet answered.
    asked: BTreeSet<TaskId>,
}

impl Ybwc {
    pub(super) fn new(context: Context) -> Ybwc {
        Ybwc { points: SplitPoints::new(context), asked: BTreeSet::new() }
    }
}

impl Policy for Ybwc {
    forward_to_points!();

    fn hear(&mut self, task: TaskId, report: Report) -> Result<(), JobError> {
        self.asked.remove(&task);
        self.points.hear(task, report)
    }

    fn task_to_split(&mut self, _: Scale, idle_threads: usize) -> Result<Option<TaskId>, JobError> {
        if idle_threads == 0 {
            return Ok(None);
        }
        let (asked, others): (Vec<_>, Vec<_>) = self.points.splittable().partition(|one| self.asked.contains(&one.0));
        let victim = others.into_iter().max_by_key(|&(_, work)| work).map(|(task, _)| task);
        let victim = victim.filter(|_| asked.len() < idle_threads);
        self.asked = asked.into_iter().map(|(task, _)| task).chain(victim).collect();
        Ok(victim)
    }

    fn why_idle(&self) -> &'static str {
        "waiting for an eldest brother, or for a running task to split"
    }
}
