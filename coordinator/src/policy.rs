//! Scheduling policies: how one exact search of the root is cut into tasks.
//!
//! A policy is a pure state machine that knows nothing of messages, clocks or faults. Its owner deepens the search,
//! chooses the workers, reissues what is lost and audits the results.

mod adaptive;
mod aphid;
mod lazy;
mod memory;
mod mtdf;
mod passes;
mod pvsplit;
mod split_points;
mod r#static;
mod ybwc;

use std::collections::BTreeMap;
use std::sync::Arc;

use plygrid_game::{Bounds, Depth, MoveIndex, Score};
use plygrid_proto::Branch;
use plygrid_search::{Entry, Frame, Problem, Query, Table};

use crate::loading::Stopwatch;
use crate::{JobError, TaskId, WorkerId};

/// The chance, from 0 to 1, that a task will turn out to have been needed. Jobs compete for threads by it.
pub type Priority = f32;

/// What one job's policy works on.
#[derive(Clone)]
#[non_exhaustive]
pub struct Context {
    /// The root.
    pub problem: Arc<dyn Problem>,
    /// The owner's replica, unless the job shares nothing or trusts nothing.
    pub table: Option<Arc<Table>>,
    pub(crate) stopwatch: Stopwatch,
}

/// The sizes that suit the cluster as it is now.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Scale {
    /// Search threads that the job may use, with a team counted as one.
    pub threads: usize,
    /// The threads in a team, on average.
    pub(crate) width: usize,
    /// The fewest nodes worth a round trip.
    pub grain: u64,
    /// The nodes that the shallow iterations should take.
    pub shallow: u64,
    /// The most nodes that a task should keep to itself.
    pub longest: u64,
}

/// One search of the root.
#[derive(Clone)]
#[non_exhaustive]
pub struct Iteration {
    /// Its depth, at least 1, its window and the value expected.
    pub query: Query,
    /// The best move of the iteration before.
    pub first_move: Option<MoveIndex>,
    /// The split tree of a checkpoint.
    pub(crate) saved: Vec<Branch>,
}

/// The task that a policy would start next.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Offer {
    /// How likely it is to be needed.
    pub priority: Priority,
    /// The worker whose table would serve it best.
    pub affinity: Option<WorkerId>,
}

impl Offer {
    /// An offer that any worker may take.
    pub fn new(priority: Priority) -> Offer {
        Offer { priority, affinity: None }
    }
}

/// The search of one node.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Subtree {
    /// The moves from the root.
    pub path: Vec<MoveIndex>,
    /// The depth below the node.
    pub depth: Depth,
    /// Alpha and beta, for the node's mover.
    pub window: Bounds,
    /// With a null window, the task gives away every node that has cost this many nodes.
    pub split_after: Option<u64>,
    /// Its number among the tasks that search this node at once, as in Lazy SMP. All but 0 vary the order of moves.
    pub helper: u32,
}

impl Subtree {
    /// A search that splits only when it is asked to.
    pub fn new(path: Vec<MoveIndex>, depth: Depth, window: Bounds) -> Subtree {
        Subtree { path, depth, window, split_after: None, helper: 0 }
    }
}

/// What became of a task.
#[derive(Debug)]
#[non_exhaustive]
pub enum Report {
    /// It has ended.
    #[non_exhaustive]
    Finished {
        /// Who searched it.
        worker: WorkerId,
        /// Its cost since it began or last split.
        nodes: u64,
        /// Fail-soft, for the node's mover. They are open if a split went missing.
        bounds: Bounds,
        /// The best line from the node, if its value is inside the window.
        line: Vec<MoveIndex>,
    },
    /// It has given away the top of its stack, and goes on below the last frame.
    #[non_exhaustive]
    Split {
        /// Who searches it.
        worker: WorkerId,
        /// Its cost since it began or last split.
        nodes: u64,
        /// Outermost first.
        frames: Vec<Frame>,
    },
    /// It will never end, so its node is open again.
    Lost,
}

/// The answer to an iteration.
#[derive(Debug)]
#[non_exhaustive]
pub struct Answer {
    /// The root's value, or a bound outside the query's window.
    pub score: Score,
    /// The principal variation, or its beginning.
    pub line: Vec<MoveIndex>,
    pub(crate) rest: Option<RestOfLine>,
    /// The leaves of the tree that gave it.
    pub(crate) frontier: Option<usize>,
}

impl Answer {
    /// An answer with its whole line.
    pub fn new(score: Score, line: Vec<MoveIndex>) -> Answer {
        Answer { score, line, rest: None, frontier: None }
    }
}

/// The node at which null-window searches leave the principal variation. One more task follows it from there.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RestOfLine {
    pub(crate) depth: Depth,
    /// For the node's mover.
    pub(crate) value: Score,
    pub(crate) worker: Option<WorkerId>,
}

/// What has changed since a policy was last asked.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Progress {
    /// Running tasks that no longer matter. The policy hears no more of them.
    pub cancelled: Vec<TaskId>,
    /// Results for the store.
    pub learned: Vec<Entry>,
    /// It ends the iteration, and cancels whatever still runs.
    pub answer: Option<Answer>,
    /// Nodes visited: the policy's own work, which a simulator charges for.
    pub steps: u64,
    /// Whether the game has held the scheduler up.
    pub(crate) is_slow_to_split: bool,
    pub(crate) began_iteration: bool,
}

/// Cuts each iteration of one job into tasks. It must read no clock and depend on no hash order.
pub trait Policy: Send {
    /// Begins an iteration. The one before has its answer.
    fn begin(&mut self, iteration: Iteration, scale: Scale) -> Result<(), JobError>;

    /// The most useful task that could start now, perhaps on `worker`. It may not be taken.
    fn offer(&mut self, scale: Scale, worker: WorkerId) -> Result<Option<Offer>, JobError>;

    /// Starts the latest offer as `task`.
    fn start(&mut self, task: TaskId, scale: Scale) -> Result<Subtree, JobError>;

    /// Takes in what became of a running task.
    fn hear(&mut self, task: TaskId, report: Report) -> Result<(), JobError>;

    /// Draws the conclusions from what it has heard. It is called after every event.
    fn advance(&mut self) -> Result<Progress, JobError>;

    /// A running task with a null window that should give work away now.
    fn task_to_split(&mut self, _scale: Scale, _idle_threads: usize) -> Result<Option<TaskId>, JobError> {
        Ok(None)
    }

    /// The nodes after which the shallow iterations, which are not split, give way to the policy. The first always runs.
    fn shallow_budget(&self, _scale: Scale) -> u64 {
        0
    }

    /// Whether a worker of several threads should be given only a few tasks, each for a team of them.
    fn uses_teams(&self) -> bool {
        false
    }

    /// The most workers that would pay, in a job of this many nodes.
    fn useful_workers(&self, _nodes: u64, _scale: Scale) -> usize {
        usize::MAX
    }

    /// The split tree of a built-in policy, for checkpoints and the dashboard.
    #[doc(hidden)]
    fn passes(&self) -> Option<&passes::Passes> {
        None
    }

    /// Why it has no task for a free thread.
    fn why_idle(&self) -> &'static str {
        "the scheduler has no open task"
    }
}

pub(crate) type NewPolicy = Arc<dyn Fn(Context) -> Box<dyn Policy> + Send + Sync>;

/// The policies that jobs can choose from, by name. The default has the built-in ones.
#[derive(Clone)]
pub struct Schedulers(BTreeMap<&'static str, NewPolicy>);

impl Default for Schedulers {
    fn default() -> Schedulers {
        let mut schedulers = Schedulers(BTreeMap::new());
        schedulers.insert("adaptive", adaptive::Adaptive::new);
        schedulers.insert("static", r#static::Static::new);
        schedulers.insert("pvsplit", pvsplit::PvSplit::new);
        schedulers.insert("ybwc", ybwc::Ybwc::new);
        schedulers.insert("aphid", aphid::Aphid::new);
        schedulers.insert("lazy", lazy::Lazy::new);
        schedulers
    }
}

impl Schedulers {
    /// Adds a policy, or replaces the one of that name. `new` is called once for each job.
    pub fn insert<P: Policy + 'static>(
        &mut self,
        name: &'static str,
        new: impl Fn(Context) -> P + Send + Sync + 'static,
    ) {
        self.0.insert(name, Arc::new(move |context| Box::new(new(context))));
    }

    /// In alphabetical order.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.0.keys().copied()
    }

    pub(crate) fn get(&self, name: &str) -> Result<NewPolicy, plygrid_search::SetupError> {
        let known = || Vec::from_iter(self.names()).join(", ");
        let unknown = || format!("unknown scheduler {:.40}; choose from {}", name.escape_debug().to_string(), known());
        self.0.get(name).cloned().ok_or_else(|| plygrid_search::SetupError::new("scheduler", unknown()))
    }
}
