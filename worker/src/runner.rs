//! One search thread: its surroundings, and what it keeps from task to task.

mod host;
mod sharing;

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::Duration;

use lru::LruCache;
use plygrid_proto::FromWorker;
use plygrid_search::{History, SearchError, Searcher, Table, Tally, back_off};
use plygrid_store::Replica;

use crate::control::{Assignment, OpenJob, Signal};
use crate::{Mesh, Receipt, Transfer};
use host::TaskHost;
use sharing::Throttles;

/// Searchers kept, so that jobs that take turns keep their move ordering.
const KEPT_SEARCHERS: NonZeroUsize = NonZeroUsize::new(8).unwrap();
const AUDIT_TABLE_BYTES: u64 = 4 << 20;

/// The signals that a thread has received during its task.
#[derive(Clone, Copy, Debug, Default)]
pub struct Signals {
    stop: bool,
    split_request: Option<u64>,
    replied: bool,
}

impl Signals {
    /// Adds a signal.
    pub fn raise(&mut self, signal: Signal) {
        match signal {
            Signal::Stop => self.stop = true,
            Signal::Split(grain) => self.split_request = Some(grain),
            Signal::Replied => self.replied = true,
        }
    }

    /// The signals raised since the last call. A stop stays raised.
    pub fn take(&mut self) -> Signals {
        std::mem::replace(self, Signals { stop: self.stop, ..Signals::default() })
    }

    /// Whether a thread that waits for the store should wake.
    pub fn end_wait(&self) -> bool {
        self.stop || self.replied
    }
}

/// A search thread's surroundings: a mailbox and a socket in production, a coroutine in the simulator.
pub trait Port {
    /// Accounts for work just done, and takes the new signals.
    fn check_in(&mut self, work: Tally) -> Signals;
    /// Blocks until [`Signals::end_wait`], and takes the new signals.
    fn wait(&mut self) -> Signals;
    /// Sends messages to the coordinator, in one write if it can.
    fn send(&mut self, messages: Vec<FromWorker>);
    /// The worker's clock.
    fn now(&self) -> Duration;
    /// Starts to move files. A simulated worker shares its coordinator's, and so has none to move.
    fn dispatch(&mut self, _transfer: Transfer) -> Option<Receipt> {
        None
    }
    /// Has [`Control::assign_threads`](crate::Control::assign_threads) called, because this thread's team wants mates.
    fn call_mates(&mut self) {}
    /// Calls [`Mesh::pass_on`] with the worker's links, if it has any.
    fn pass_on(&mut self, _mesh: &Mesh) {}
    /// [`Host::pause`](plygrid_search::Host::pause).
    fn pause(&mut self, waits: u32) {
        back_off(waits);
    }
    /// The most nodes that a thread of a team may search between check-ins. A simulator's threads take turns there.
    fn quantum(&self) -> u64 {
        u64::MAX
    }
}

/// What one thread keeps from task to task.
pub struct Runner {
    replica: Arc<Replica>,
    searchers: Searchers,
    throttles: Throttles,
    unmerged_nodes: u64,
}

/// By job id, each with the opening of that job that it was made for.
type Searchers = LruCache<u64, (Arc<OpenJob>, Box<dyn Searcher>)>;

impl Runner {
    /// A thread that searches with the replica's table.
    pub fn new(replica: Arc<Replica>) -> Runner {
        Runner { replica, searchers: LruCache::new(KEPT_SEARCHERS), throttles: Throttles::default(), unmerged_nodes: 0 }
    }

    /// Takes the job's searcher, if it has one.
    fn take_searcher(&mut self, job: &Arc<OpenJob>) -> Option<Box<dyn Searcher>> {
        // A solver's searcher holds much memory, and only a selective one has anything to hand on.
        let spent = self.searchers.iter().filter(|(_, (kept, _))| kept.is_closed() && !kept.is_selective());
        for id in Vec::from_iter(spent.map(|(&id, _)| id)) {
            self.searchers.pop(&id);
        }
        self.searchers.peek(&job.id).filter(|(kept, _)| Arc::ptr_eq(kept, job))?;
        self.searchers.pop(&job.id).map(|(_, searcher)| searcher)
    }

    /// Searches a task to its end, or until it is stopped, and reports.
    pub fn run(&mut self, assignment: Assignment, port: &mut impl Port) {
        let Assignment { job, task, .. } = &assignment;
        let _span = tracing::debug_span!("task", job = job.id, task = task.id).entered();
        let is_isolated = assignment.is_isolated();
        let mut searcher = if is_isolated { None } else { self.take_searcher(job) };
        let mut host = TaskHost::new(&assignment, port, &self.replica, &mut self.throttles, &mut self.unmerged_nodes);

        let search = || -> Result<_, Failure> {
            let table =
                if is_isolated { Arc::new(Table::new(AUDIT_TABLE_BYTES)?) } else { self.replica.table().clone() };
            match host.transfer(Transfer::Obtain, job.missing_files()) {
                Err(SearchError::Stopped) => return Ok(None),
                fetched => fetched?,
            }
            let problem = job.problem()?;
            let fresh = || inherit_ordering(problem.clone().searcher(table), job, &mut self.searchers);
            let searcher = &mut **searcher.get_or_insert_with(fresh);
            let outcome = host.search(problem, searcher);
            Ok(if outcome == Err(SearchError::Stopped) { None } else { Some(outcome?) })
        };
        // A fault in one game's code must fail its job, and not the worker. Any other unwinding is the simulator
        // ending this thread.
        let outcome = catch_unwind(AssertUnwindSafe(search)).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            let Some(text) = text else { resume_unwind(panic) };
            Err(format!("the search panicked: {text}").into())
        });
        let is_reusable = outcome.is_ok() && !is_isolated;
        host.conclude(outcome, assignment.arrived);

        if let Some(searcher) = searcher.filter(|_| is_reusable) {
            self.searchers.put(job.id, (job.clone(), searcher));
        }
    }
}

/// Gives a new selective searcher the move ordering of the last job like it, since a game's moves are too short to
/// learn it again.
fn inherit_ordering(mut searcher: Box<dyn Searcher>, job: &OpenJob, kept: &mut Searchers) -> Box<dyn Searcher> {
    let is_forerunner = |other: &Arc<OpenJob>| other.identity == job.identity && other.spec.salt == job.spec.salt;
    if let Some((_, (_, forerunner))) =
        kept.iter_mut().find(|(_, (other, _))| job.is_selective() && is_forerunner(other))
    {
        let mut history = History::default();
        forerunner.swap_history(&mut history);
        searcher.swap_history(&mut history.clone());
        forerunner.swap_history(&mut history);
    }
    searcher
}

type Failure = Box<dyn std::error::Error>;
