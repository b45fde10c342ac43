//! The schedule as an onlooker sees it.

use plygrid_proto::Scheduler;

use super::{Purpose, Schedule};
use crate::TaskId;
use crate::views::TreeView;

impl Schedule {
    /// The tree, if the search has been split. `holder` names a task's worker.
    pub(crate) fn view(&self, holder: impl Fn(TaskId) -> Option<String>) -> Option<TreeView> {
        let hunt = self.hunt.as_ref()?;
        let running = self.tasks.iter().filter_map(|(&task, purpose)| match *purpose {
            Purpose::Test { node, .. } => Some((node, holder(task)?)),
            _ => None,
        });
        Some(hunt.tree.view(hunt.threshold, &running.collect()))
    }

    /// Why it has no task for a free worker.
    pub(crate) fn why_idle(&self) -> &'static str {
        match self.kind {
            _ if self.problem.calculation().is_some() => "the job is a single task",
            Scheduler::Sequential => "the job is a sequential search",
            _ if self.is_opening => "the first depths are too short to split",
            _ if self.hunt.is_none() => "the job's last tasks are running",
            Scheduler::Static => "the static split has no open task left",
            Scheduler::Adaptive => "waiting for a running task to split or finish",
        }
    }
}
