//! Following each task from its start to its end, for the critical path and for a trace.

use std::time::Duration;

use plygrid_game::{Bounds, MoveIndex};
use plygrid_proto::task::Goal;
use plygrid_proto::traced_task::Ending;
use plygrid_proto::{Node, TracedTask, path_from_wire};

use super::{Held, Job};
use crate::{TaskId, WorkerId};

/// About 10 MiB.
const MOST_TRACED: usize = 200_000;

/// The part of a task since it began or last split.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    worker: WorkerId,
    since: Duration,
    /// How long its worker had been busy with the job by then.
    busy_before: Duration,
    /// The critical path up to it.
    chain: Duration,
    /// The task's place in the trace.
    traced: Option<usize>,
}

impl Job {
    pub(super) fn begin_stretch(&mut self, now: Duration, worker: WorkerId, goal: &Goal) -> Stretch {
        let whole = Node::default();
        let (deepens, node) = if let Goal::Node(node) = goal { (false, node) } else { (true, &whole) };
        let traced = (self.spec.trace && self.trace.len() < MOST_TRACED).then_some(self.trace.len());
        if traced.is_some() {
            let Node { depth, alpha, beta, .. } = *node;
            self.trace.push(TracedTask {
                worker: self.shares.get(&worker).map(|share| share.id.clone()).unwrap_or_default(),
                start_seconds: self.elapsed(now).as_secs_f64(),
                deepens,
                path: node.path.clone(),
                depth,
                alpha,
                beta,
                ..TracedTask::default()
            });
        }
        let chain = self.critical_path.begin(&path_from_wire(&node.path));
        Stretch { worker, since: now, busy_before: self.busy_time(worker), chain, traced }
    }

    fn busy_time(&self, worker: WorkerId) -> Duration {
        let seconds = self.shares.get(&worker).map_or(0.0, |share| share.busy_seconds);
        Duration::try_from_secs_f64(seconds).unwrap_or_default()
    }

    fn end_stretch(&mut self, now: Duration, path: &[MoveIndex], stretch: Stretch) -> Duration {
        // Time on the wire is no work, so a chain is never longer than all the work, nor than the job.
        let busy = self.busy_time(stretch.worker).saturating_sub(stretch.busy_before);
        let chain = stretch.chain + busy.min(now.saturating_sub(stretch.since));
        self.critical_path.end(path, chain);
        chain
    }

    /// Notes that a task has given away the nodes from `above` down to the one that it searches now.
    pub(crate) fn note_split(&mut self, now: Duration, task: TaskId, above: &[MoveIndex]) {
        let Some(Held { stretch, .. }) = self.tasks.get(&task).copied() else { return };
        let chain = self.end_stretch(now, above, stretch);
        self.critical_path.begin(&self.schedule.place(task).0);
        let next = Stretch { since: now, busy_before: self.busy_time(stretch.worker), chain, ..stretch };
        self.tasks.entry(task).and_modify(|held| held.stretch = next);
        stretch.traced.into_iter().for_each(|place| self.trace[place].splits += 1);
    }

    /// Lets go of a task that has a result, before the schedule hears of it.
    pub(crate) fn note_finished(&mut self, now: Duration, task: TaskId, bounds: Bounds) {
        let Some(Held { stretch, .. }) = self.release(now, task, Ending::Finished) else { return };
        self.end_stretch(now, &self.schedule.place(task).0, stretch);
        if let Some(place) = stretch.traced {
            (self.trace[place].lower, self.trace[place].upper) = (bounds.lower, bounds.upper);
        }
    }

    /// Lets go of a task.
    pub(crate) fn release(&mut self, now: Duration, task: TaskId, ending: Ending) -> Option<Held> {
        let held = self.tasks.remove(&task)?;
        if let Some(place) = held.stretch.traced {
            self.trace[place].end_seconds = self.elapsed(now).as_secs_f64();
            self.trace[place].set_ending(ending);
        }
        Some(held)
    }

    /// Lets go of every task.
    pub(crate) fn abandon_tasks(&mut self, now: Duration) -> Vec<(TaskId, Held)> {
        let tasks = Vec::from_iter(self.tasks.keys().copied());
        tasks.into_iter().filter_map(|task| Some((task, self.release(now, task, Ending::Abandoned)?))).collect()
    }
}
