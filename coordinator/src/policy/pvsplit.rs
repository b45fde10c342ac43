//! `pvsplit`: principal-variation splitting, after Marsland and Campbell (1982).
//!
//! The search descends the expected best line. On the way back, each node's other moves are shared out, one thread to
//! a move, and all must end before the node above begins its own. No other node is ever split.

use super::split_points::{SplitPoints, forward_to_points};
use super::{Context, Policy, Report, Scale};
use crate::{JobError, TaskId};

pub(super) struct PvSplit {
    points: SplitPoints,
}

impl PvSplit {
    pub(super) fn new(context: Context) -> PvSplit {
        PvSplit { points: SplitPoints::new(context) }
    }
}

impl Policy for PvSplit {
    forward_to_points!();

    fn hear(&mut self, task: TaskId, report: Report) -> Result<(), JobError> {
        self.points.hear(task, report)
    }

    fn why_idle(&self) -> &'static str {
        "waiting for the last moves of a node on the best line"
    }
}
