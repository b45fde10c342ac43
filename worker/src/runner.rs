//! One thread's side of a task: searching it, sharing its results and reporting.

mod transfers;

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::Duration;

use lru::LruCache;
use plygrid_game::{Depth, Key};
use plygrid_proto::from_worker::Body;
use plygrid_proto::{self as proto, Effort, Failed, Finished, Found, FromWorker, Request, Split, StoreMode, task};
use plygrid_search::{
    Deepening, Entry, Frame, Helper, History, Host, Orders, Problem, SearchError, Searcher, Table, Tally, Task, Trials,
    deepen,
};
use plygrid_store::{Batch, Replica, Throttle};

use crate::control::{Assignment, OpenJob, Signal};
use crate::{Receipt, Transfer};

/// Searchers kept, so that jobs that take turns keep their move ordering.
const KEPT_SEARCHERS: NonZeroUsize = NonZeroUsize::new(8).unwrap();
/// A node is marked busy when it has cost this many times the sharing threshold.
const ANNOUNCE_FACTOR: u64 = 10;
const AUDIT_TABLE_BYTES: u64 = 4 << 20;
/// Keeps a message far below the size limit.
const MAX_BATCH_ENTRIES: usize = 16_384;
/// Nodes can be thousands of times slower than the coordinator assumes at first, and a silent task is reissued.
const LONGEST_SILENCE: Duration = Duration::from_millis(500);
/// A depth that is begun within a deepening task's budget may overrun it this many times.
const OVERRUN: u64 = 4;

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
            Signal::Hurry(grain) => self.split_request = Some(grain),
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
}

/// What one thread keeps from task to task.
pub struct Runner {
    replica: Arc<Replica>,
    searchers: Searchers,
    throttle: Throttle,
}

/// By job id, each with the opening of that job that it was made for.
type Searchers = LruCache<u64, (Arc<OpenJob>, Box<dyn Searcher>)>;

impl Runner {
    /// A thread that searches with the replica's table.
    pub fn new(replica: Arc<Replica>) -> Runner {
        Runner { replica, searchers: LruCache::new(KEPT_SEARCHERS), throttle: Throttle::default() }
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
    pub fn run(&mut self, Assignment { job, task, arrived, split_request }: Assignment, port: &mut impl Port) {
        let _span = tracing::debug_span!("task", job = job.id, task = task.id).entered();
        let is_isolated = task.goal.as_ref().is_some_and(|goal| match goal {
            task::Goal::Node(node) => node.isolated,
            task::Goal::Deepen(deepen) => deepen.isolated,
        });
        let mut searcher = if is_isolated { None } else { self.take_searcher(&job) };
        self.throttle.allow(f64::from(task.share_per_million) / 1e6);
        let mut host = TaskHost::new(&job, &task, port, &self.replica, &mut self.throttle);
        host.split_request = split_request;
        host.store = if is_isolated { StoreMode::Off } else { host.store };

        let search = || -> Result<_, Failure> {
            let table =
                if is_isolated { Arc::new(Table::new(AUDIT_TABLE_BYTES)?) } else { host.replica.table().clone() };
            match host.transfer(Transfer::Obtain, job.missing_files()) {
                Err(SearchError::Stopped) => return Ok(None),
                fetched => fetched?,
            }
            let problem = job.problem()?;
            let fresh = || inherit_ordering(problem.clone().searcher(table), &job, &mut self.searchers);
            let searcher = &mut **searcher.get_or_insert_with(fresh);
            let outcome = match &task.goal {
                Some(task::Goal::Node(node)) => host.search_node(node, searcher),
                Some(task::Goal::Deepen(goal)) => host.deepen_root(&**problem, goal, searcher),
                None => Err(SearchError::BadTask),
            };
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
        host.conclude(outcome, arrived);

        if let Some(searcher) = searcher.filter(|_| is_reusable) {
            self.searchers.put(job.id, (job, searcher));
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

struct TaskHost<'a, P> {
    job: &'a OpenJob,
    task: &'a proto::Task,
    port: &'a mut P,
    replica: &'a Replica,
    throttle: &'a mut Throttle,
    store: StoreMode,
    batch: Batch,
    rates_seen: usize,
    /// Since the task began or was last split.
    nodes: u64,
    unreported: Tally,
    reported_at: Duration,
    stopped: bool,
    stop_after: u64,
    split_after: u64,
    split_request: Option<u64>,
    descended: u32,
    helper: Helper,
}

impl<'a, P: Port> TaskHost<'a, P> {
    fn new(
        job: &'a OpenJob,
        task: &'a proto::Task,
        port: &'a mut P,
        replica: &'a Replica,
        throttle: &'a mut Throttle,
    ) -> Self {
        TaskHost {
            job,
            task,
            reported_at: port.now(),
            port,
            replica,
            throttle,
            store: job.spec.store(),
            batch: Batch::default(),
            rates_seen: 0,
            nodes: 0,
            unreported: Tally::default(),
            stopped: false,
            stop_after: u64::MAX,
            split_after: u64::MAX,
            split_request: None,
            descended: 0,
            helper: Orders::CARRY_ON.lane,
        }
    }

    fn search_node(&mut self, node: &proto::Node, searcher: &mut dyn Searcher) -> Result<Finished, SearchError> {
        self.split_after = if node.split_after == 0 { u64::MAX } else { node.split_after };
        self.helper.number = node.helper as u16;
        self.helper.count = self.helper.number.saturating_add(1);
        let task = Task {
            path: &proto::path_from_wire(&node.path),
            depth: Depth::try_from(node.depth).map_err(|_| SearchError::BadTask)?,
            horizon: node.horizon().with_question(node.question),
            alpha: node.alpha,
            beta: node.beta,
        };
        let answer = searcher.run(&task, self)?;
        let (lower, upper, line) = (answer.bounds.lower, answer.bounds.upper, proto::path_to_wire(&answer.line));
        Ok(Finished { lower, upper, line, descended: self.descended, nodes: self.nodes, ..Finished::default() })
    }

    fn deepen_root(
        &mut self,
        problem: &dyn Problem,
        &proto::Deepen { budget, lane, lanes, .. }: &proto::Deepen,
        searcher: &mut dyn Searcher,
    ) -> Result<Finished, SearchError> {
        self.helper = Helper { number: lane as u16, count: (lanes as u16).max(1) };
        let mut deepening = Deepening::new(problem, self.job.spec.depth_limit());
        if deepening.best().is_some() {
            self.stop_after = budget.saturating_mul(OVERRUN);
        }
        let outcome = deepen(problem, searcher, &mut deepening, self, |host, finding| {
            host.send(Some(Body::Found(Found::of(host.task.id, finding))), None);
            host.stop_after = budget.saturating_mul(OVERRUN);
            if host.nodes < budget { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        let finished =
            Finished { found: deepening.best().map(|best| Found::of(self.task.id, best)), ..Finished::default() };
        match outcome {
            Err(SearchError::Stopped) if !self.stopped => Ok(finished),
            other => other
                .and_then(|()| self.transfer(Transfer::Supply, self.job.games.products(&self.job.spec)))
                .map(|()| finished),
        }
    }

    /// A task that was stopped has no result, but still reports its work.
    fn conclude(mut self, outcome: Result<Option<Finished>, Failure>, arrived: Duration) {
        let (task, held_ns) = (self.task.id, self.port.now().saturating_sub(arrived).as_nanos() as u64);
        tracing::debug!(nodes = self.nodes, held_ns, stopped = self.stopped, "task ended");
        let body = match outcome {
            Ok(finished) => finished.map(|finished| Body::Finished(Finished { task, held_ns, ..finished })),
            Err(error) if matches!(error.downcast_ref(), Some(SearchError::Contradiction(_))) => {
                Some(Body::Contradiction(error.to_string()))
            }
            Err(error) => Some(Body::Failed(Failed { task, reason: error.to_string() })),
        };
        self.send(body, None);
    }

    /// Sends the entries that are waiting and then `body`, with the work done since the last report. A periodic
    /// report brings the move-ordering trials.
    fn send(&mut self, body: Option<Body>, periodic: Option<Vec<Trials>>) {
        let task = if periodic.is_some() || matches!(body, Some(Body::Request(_))) { self.task.id } else { 0 };
        let history = periodic.unwrap_or_default();
        let now = self.port.now();
        let busy = now.saturating_sub(std::mem::replace(&mut self.reported_at, now));
        let mut effort = Some(Effort::of(std::mem::take(&mut self.unreported), busy));
        let batch = std::mem::take(&mut self.batch);
        self.replica.persist(&batch);
        let has_entries = !batch.is_empty() || !history.is_empty();
        let entries = has_entries.then(|| Body::Entries(proto::Entries { history, ..batch.into() }));
        let bodies = if entries.is_some() && body.is_some() { vec![entries, body] } else { vec![entries.or(body)] };
        let messages =
            bodies.into_iter().map(|body| FromWorker { job: self.job.id, effort: effort.take(), task, body });
        self.port.send(messages.collect());
    }

    fn heed(&mut self, signals: Signals) {
        self.stopped |= signals.stop;
        self.split_request = signals.split_request.or(self.split_request);
    }

    fn ask(&mut self, request: Request) {
        if !self.stopped {
            self.send(Some(Body::Request(Request { task: self.task.id, ..request })), None);
            let signals = self.port.wait();
            self.heed(signals);
            // Waiting is not work.
            self.reported_at = self.port.now();
        }
    }
}

impl<P: Port> Host for TaskHost<'_, P> {
    fn poll(&mut self, work: Tally, history: &mut History) -> Orders {
        let signals = self.port.check_in(work);
        self.heed(signals);
        self.nodes += work.nodes;
        self.unreported += work;
        self.throttle.observe(work.nodes, 0);
        let is_due = self.unreported.nodes >= self.task.report_every
            || self.batch.len() >= MAX_BATCH_ENTRIES
            || self.port.now().saturating_sub(self.reported_at) >= LONGEST_SILENCE;
        let replicates = self.store == StoreMode::Replicated;
        if replicates {
            self.job.rates.lock().catch_up(&mut self.rates_seen, history);
        }
        if is_due {
            self.send(None, Some(if replicates { history.take_trials() } else { Vec::new() }));
        }

        let split_after = self.split_after.min(self.split_request.unwrap_or(u64::MAX));
        let publish_from = if replicates { self.throttle.threshold() } else { u64::MAX };
        Orders {
            stop: self.stopped || self.nodes >= self.stop_after,
            split_after,
            publish_from,
            announce_from: publish_from.saturating_mul(ANNOUNCE_FACTOR).max(Orders::CARRY_ON.poll_every),
            fetch_from: self.job.spec.blocks_from().filter(|_| self.store == StoreMode::Blocking).unwrap_or(Depth::MAX),
            poll_every: Orders::CARRY_ON.poll_every.min(split_after),
            lane: self.helper,
        }
    }

    fn split(&mut self, frames: Vec<Frame>) {
        let (descended, nodes) = (self.descended, std::mem::take(&mut self.nodes));
        self.descended += frames.len() as u32;
        self.split_request = None;
        let frames = frames.into_iter().map(Into::into).collect();
        self.send(Some(Body::Split(Split { task: self.task.id, descended, frames, nodes })), None);
    }

    fn publish(&mut self, entry: Entry) {
        if self.store == StoreMode::Blocking {
            self.ask(Request { entries: Some(Batch::from_iter([entry]).into()), ..Request::default() });
        } else {
            self.throttle.observe(0, 1);
            self.batch.push(&entry);
        }
    }

    fn fetch(&mut self, key: Key) {
        self.ask(Request { key: vec![key.high, key.low], ..Request::default() });
    }
}
