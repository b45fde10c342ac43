//! Which task runs on which thread: a pure state machine.

mod duties;

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use plygrid_files::Shelf;
use plygrid_proto::task::Goal;
use plygrid_proto::{Entries, FromWorker, Games, JobSpec, Open, Task, ToWorker, from_worker, to_worker};
use plygrid_search::{MoveWeights, Problem, SetupError};
use plygrid_store::{Batch, Replica};

use crate::Mesh;
use crate::team::{Team, Unreported};
use duties::Duty;

/// A job that the coordinator has opened.
pub(crate) struct OpenJob {
    pub(crate) id: u64,
    pub(crate) spec: JobSpec,
    pub(crate) games: Arc<dyn Games>,
    /// The rules and the evaluation's version, as the coordinator has them.
    pub(crate) identity: String,
    problem: OnceLock<Result<Arc<dyn Problem>, SetupError>>,
    pub(crate) weights: Mutex<MoveWeights>,
    /// Of the worker.
    pub(crate) threads: usize,
    /// What mates have left for the next leader that reports.
    pub(crate) unreported: Mutex<Unreported>,
    pub(crate) mesh: Arc<Mesh>,
    /// Of a solve, so far.
    persisted_entries: AtomicUsize,
    is_closed: AtomicBool,
}

impl OpenJob {
    /// Queues what its searches have shared for the disk.
    pub(crate) fn persist(&self, replica: &Replica, batch: &Batch) {
        match self.problem.get() {
            Some(Ok(problem)) if !problem.has_depths() => replica.persist_solved(batch, &self.persisted_entries),
            _ => replica.persist(batch),
        }
    }

    fn close(&self) {
        self.is_closed.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::Relaxed)
    }

    pub(crate) fn is_selective(&self) -> bool {
        self.problem().is_ok_and(|problem| problem.is_selective())
    }

    /// This worker's shelf, on which the job's names mean the contents that the coordinator chose.
    pub(crate) fn shelf(&self) -> Shelf {
        self.games.shelf().with_digests(self.spec.file_digests.clone())
    }

    /// The files that must be fetched before the problem can be loaded.
    pub(crate) fn missing_files(&self) -> Vec<String> {
        if self.problem.get().is_some() {
            return Vec::new();
        }
        let shelf = self.shelf();
        self.spec.file_digests.keys().filter(|name| !shelf.has(name)).cloned().collect()
    }

    /// Loading can take seconds, so the first search thread that needs the problem does it.
    pub(crate) fn problem(&self) -> Result<&Arc<dyn Problem>, SetupError> {
        let load = || match self.games.load(&self.spec)? {
            problem if problem.identity() == self.identity => Ok(problem),
            problem => {
                let cause =
                    format!("the worker has {:?} where the coordinator has {:?}", problem.identity(), self.identity);
                Err(SetupError::new("position", cause))
            }
        };
        self.problem.get_or_init(load).as_ref().map_err(SetupError::clone)
    }
}

/// A task, with all that a thread needs to search it.
pub struct Assignment {
    pub(crate) job: Arc<OpenJob>,
    pub(crate) task: Task,
    pub(crate) arrived: Duration,
    /// Set if it was asked to split while it waited.
    pub(crate) split_request: Option<u64>,
    pub(crate) role: Role,
}

impl Assignment {
    /// Whether it is an audit, which has a table of its own and shares nothing.
    pub(crate) fn is_isolated(&self) -> bool {
        self.task.goal.as_ref().is_some_and(|goal| match goal {
            Goal::Node(node) => node.isolated,
            Goal::Deepen(deepen) => deepen.isolated,
        })
    }
}

/// A thread's part in its task.
#[derive(Clone)]
pub(crate) enum Role {
    Alone,
    Leader(Arc<Team>),
    Mate(Arc<Team>),
}

/// What happens to a worker.
#[allow(clippy::large_enum_variant, reason = "the large variant is the usual one, and boxing it would cost more")]
pub enum Event {
    /// The coordinator sent a message.
    Message(ToWorker),
    /// A thread has ended its task, in whatever way.
    Free(usize),
    /// The stream has ended.
    Disconnected,
}

/// A word to a thread about its current task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// Give it up.
    Stop,
    /// Split it once it has cost this many nodes.
    Split(u64),
    /// The store has answered.
    Replied,
}

/// What the driver must do.
#[allow(clippy::large_enum_variant, reason = "an action is carried out at once")]
pub enum Action {
    /// Give a free thread its next task, and clear its signals.
    Start(usize, Assignment),
    /// Tell a busy thread.
    Signal(usize, Signal),
}

/// A worker's jobs, queue and threads.
pub struct Control {
    pub(crate) games: Arc<dyn Games>,
    jobs: BTreeMap<u64, Arc<OpenJob>>,
    queue: VecDeque<Assignment>,
    /// What each busy thread does.
    threads: Vec<Option<Duty>>,
}

impl Control {
    /// A worker with idle threads.
    pub fn new(threads: usize, games: Arc<dyn Games>) -> Control {
        Control { games, jobs: BTreeMap::new(), queue: VecDeque::new(), threads: (0..threads).map(|_| None).collect() }
    }

    /// Decides what follows from an event.
    pub fn handle(&mut self, now: Duration, event: Event, outbox: &mut Vec<Action>) {
        match event {
            Event::Message(ToWorker { job, body: Some(body) }) => self.obey(now, job, body, outbox),
            Event::Message(_) => {}
            Event::Free(thread) => self.vacate(thread, outbox),
            Event::Disconnected => {
                std::mem::take(&mut self.jobs).values().for_each(|open| open.close());
                self.stop(|_, _| true, outbox);
            }
        }
        self.assign_threads(now, outbox);
    }

    fn obey(&mut self, now: Duration, job: u64, body: to_worker::Body, outbox: &mut Vec<Action>) {
        use to_worker::Body;
        match body {
            Body::Open(open) => {
                self.jobs.entry(job).or_insert_with(|| open_job(job, open, &self.games, self.threads.len()));
            }
            Body::Close(_) => {
                self.jobs.remove(&job).inspect(|open| open.close());
                self.stop(|of, _| of == job, outbox);
            }
            // Jobs overtake each other on the way, so the order of the ids says nothing about repeats.
            Body::Task(task) if self.holds(task.id) => {}
            Body::Refill(_) | Body::Clear(_) | Body::Ping(_) => {}
            Body::Task(task) => {
                if let Some(open) = self.jobs.get(&job) {
                    task.direct.into_iter().for_each(|terms| open.mesh.set_terms(terms));
                    let has_team = task.team_weight > 0.0 && self.threads.len() > 1;
                    let role = if has_team { Role::Leader(Arc::new(Team::new(task.clone()))) } else { Role::Alone };
                    self.queue.push_back(Assignment {
                        job: open.clone(),
                        task,
                        arrived: now,
                        split_request: None,
                        role,
                    });
                }
            }
            Body::Mesh(plan) => self.jobs.get(&job).into_iter().for_each(|open| open.mesh.replan(plan.clone())),
            Body::Cancel(id) => self.stop(|_, task| task == id, outbox),
            Body::SplitRequest(request) => {
                self.signal(|_, task| task == request.task, Signal::Split(request.grain), outbox);
                if let Some(queued) = self.queue.iter_mut().find(|queued| queued.task.id == request.task) {
                    queued.split_request = Some(request.grain);
                }
            }
            Body::Reply(reply) => self.signal(|_, task| task == reply.task, Signal::Replied, outbox),
            Body::Entries(entries) => {
                if !entries.weights.is_empty()
                    && let Some(open) = self.jobs.get(&job)
                {
                    open.weights.lock().adopt(&entries.weights);
                }
            }
        }
    }

    /// Where the packets of an open job go.
    pub fn mesh(&self, job: u64) -> Option<Arc<Mesh>> {
        self.jobs.get(&job).map(|open| open.mesh.clone())
    }

    fn holds(&self, task: u64) -> bool {
        let running = self.threads.iter().flatten().filter(|duty| !duty.is_stale()).map(|duty| duty.task);
        running.chain(self.queue.iter().map(|queued| queued.task.id)).any(|held| held == task)
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.threads.iter().all(Option::is_none)
    }

    fn stop(&mut self, is_meant: impl Fn(u64, u64) -> bool, outbox: &mut Vec<Action>) {
        self.queue.retain(|queued| !is_meant(queued.job.id, queued.task.id));
        self.signal(is_meant, Signal::Stop, outbox);
    }
}

fn open_job(id: u64, Open { spec, identity }: Open, games: &Arc<dyn Games>, threads: usize) -> Arc<OpenJob> {
    Arc::new(OpenJob {
        id,
        spec: spec.unwrap_or_default(),
        games: games.clone(),
        identity,
        problem: OnceLock::new(),
        weights: Mutex::default(),
        threads,
        unreported: Mutex::default(),
        mesh: Arc::new(Mesh::new(id)),
        persisted_entries: AtomicUsize::new(0),
        is_closed: AtomicBool::new(false),
    })
}

/// Moves a message's entries into the replica, and returns how many there were. This comes before
/// [`Control::handle`] sees the message, and needs no lock.
pub fn absorb_entries(message: &mut ToWorker, replica: &Replica) -> usize {
    let entries = match &mut message.body {
        Some(to_worker::Body::Entries(entries)) => {
            Entries { packed: std::mem::take(&mut entries.packed), weights: Vec::new(), ..*entries }
        }
        Some(to_worker::Body::Reply(reply)) => reply.entries.take().unwrap_or_default(),
        _ => return 0,
    };
    let batch =
        Batch::try_from(entries).inspect_err(|error| tracing::error!("entries dropped: {error}")).unwrap_or_default();
    replica.absorb(&batch);
    batch.len()
}

/// What to tell the coordinator after taking in entries for `job`, or 0, if bounds have crossed in the replica.
pub fn report_contradiction(replica: &Replica, job: u64) -> Option<FromWorker> {
    let body = from_worker::Body::Contradiction(replica.contradiction()?.to_string());
    Some(FromWorker { job, body: Some(body), ..FromWorker::default() })
}

#[cfg(test)]
mod tests;
