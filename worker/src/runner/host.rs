//! One thread's side of a task: searching it, sharing its results and reporting.

mod teamwork;
mod transfers;

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use plygrid_game::{Depth, Key, MoveIndex, Score};
use plygrid_proto::from_worker::Body;
use plygrid_proto::{self as proto, Effort, Failed, Finished, Found, FromWorker, Request, Split, StoreMode, task};
use plygrid_search::{
    Company, Deepening, Entry, Finding, Frame, Helper, Host, Kept, MoveWeights, Orders, Problem, SearchError, Searcher,
    SplitPoints, Table, Tally, Task,
};
use plygrid_store::{Batch, Replica};

use super::sharing::{Sharing, Throttles};
use super::{Failure, Port, Signals};
use crate::Transfer;
use crate::control::{Assignment, OpenJob, Role};
use crate::team::Unreported;
use teamwork::{NODES_BEFORE_CALLING, NODES_PER_DEPOSIT};

/// Keeps a message far below the size limit.
const MAX_BATCH_ENTRIES: usize = 16_384;
/// Nodes can be thousands of times slower than the coordinator assumes at first, and a silent task is reissued.
const LONGEST_SILENCE: Duration = Duration::from_millis(500);
/// A depth that is begun within a deepening task's budget may overrun it this many times.
const OVERRUN: u64 = 4;
/// A task that deepens reports at least this often in its age, and after this many nodes.
const REPORTS_IN_AGE: u64 = 100;
const MOST_NODES_PER_REPORT: u64 = 300_000;
/// A message costs as much as some hundreds of nodes, which is more than the first depths do.
const NODES_BEFORE_TELLING: u64 = 2000;
/// Merging its weights takes a thread as long as some hundreds of nodes.
const NODES_PER_MERGE: u64 = 16_000;
/// About 50 µs of each kind of search. A team polls sooner, since that is when its threads look at each other's results.
const POLL_EVERY: u64 = 2048;
const TEAM_POLL_EVERY: u64 = 1024;
const VOTER_POLL_EVERY: u64 = 512;

pub(super) struct TaskHost<'a, P> {
    job: &'a OpenJob,
    task: &'a proto::Task,
    role: &'a Role,
    port: &'a mut P,
    replica: &'a Replica,
    sharing: Sharing<'a>,
    store: StoreMode,
    /// Since the task began or was last split.
    nodes: u64,
    /// The thread's nodes since it merged its weights, in this task or earlier ones.
    unmerged_nodes: &'a mut u64,
    unreported: Unreported,
    /// The count of nodes at which a leader without mates calls for them.
    next_call: u64,
    /// The leader's splits that a mate has followed.
    splits_seen: u32,
    reported_at: Duration,
    stopped: bool,
    stop_after: u64,
    split_after: u64,
    split_request: Option<u64>,
    descended: u32,
    /// As its goal has it.
    helper: Helper,
    /// Its last finished depth, if it deepens.
    latest: Finding,
    is_voter: bool,
}

impl<'a, P: Port> TaskHost<'a, P> {
    pub(super) fn new(
        assignment: &'a Assignment,
        port: &'a mut P,
        replica: &'a Replica,
        throttles: &'a mut Throttles,
        unmerged_nodes: &'a mut u64,
    ) -> Self {
        let Assignment { job, task, role, split_request, .. } = assignment;
        TaskHost {
            job,
            task,
            role,
            reported_at: port.now(),
            port,
            replica,
            sharing: Sharing::new(task, throttles),
            store: if assignment.is_isolated() { StoreMode::Off } else { job.spec.store() },
            nodes: 0,
            unmerged_nodes,
            unreported: Unreported::default(),
            next_call: NODES_BEFORE_CALLING,
            splits_seen: 0,
            stopped: false,
            stop_after: u64::MAX,
            split_after: u64::MAX,
            split_request: *split_request,
            descended: 0,
            helper: Company::ALONE.helper,
            latest: Finding::default(),
            is_voter: false,
        }
    }

    pub(super) fn search(
        &mut self,
        problem: &Arc<dyn Problem>,
        searcher: &mut dyn Searcher,
    ) -> Result<Finished, SearchError> {
        match self.role {
            Role::Mate(team) => self.follow_leader(team, problem, searcher),
            _ => self.pursue(self.task, problem, searcher),
        }
    }

    fn pursue(
        &mut self,
        task: &proto::Task,
        problem: &Arc<dyn Problem>,
        searcher: &mut dyn Searcher,
    ) -> Result<Finished, SearchError> {
        if let Some(task::Goal::Deepen(proto::Deepen { voter: Some(voter), .. })) = task.goal {
            self.helper = Helper { number: voter.number as u16, count: (voter.count as u16).max(1) };
        }
        match &task.goal {
            Some(task::Goal::Node(node)) => self.search_node(node, searcher),
            Some(task::Goal::Deepen(_)) if self.is_mate() && problem.is_selective() => {
                searcher.help(self).map(|()| Finished::default())
            }
            Some(task::Goal::Deepen(goal)) => self.deepen_root(problem, goal, searcher),
            None => Err(SearchError::BadTask),
        }
    }

    fn search_node(&mut self, node: &proto::Node, searcher: &mut dyn Searcher) -> Result<Finished, SearchError> {
        self.split_after = if node.split_after == 0 || self.is_mate() { u64::MAX } else { node.split_after };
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
        Ok(Finished { lower, upper, line, descended: self.descended, nodes: self.take_nodes(), ..Finished::default() })
    }

    fn deepen_root(
        &mut self,
        problem: &Arc<dyn Problem>,
        goal: &proto::Deepen,
        searcher: &mut dyn Searcher,
    ) -> Result<Finished, SearchError> {
        let budget = if self.is_mate() { u64::MAX } else { goal.budget };
        let mut deepening = Deepening::new(problem, self.job.spec.depth_limit());
        if goal.voter.is_some() {
            self.is_voter = true;
            deepening = deepening.for_voter();
        }
        if deepening.best().is_some() {
            self.stop_after = budget.saturating_mul(OVERRUN);
        }
        let outcome = deepening.run(searcher, self, |host, finding| {
            host.latest.clone_from(finding);
            // A voter's proof ends its task, and goes with the result.
            if !host.is_voter || (finding.is_selective && host.nodes >= NODES_BEFORE_TELLING) {
                host.tell_latest(false);
            }
            host.stop_after = budget.saturating_mul(OVERRUN);
            if host.nodes < budget { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        let finished =
            Finished { found: deepening.best().map(|best| Found::of(self.task.id, best)), ..Finished::default() };
        match outcome {
            Err(SearchError::Stopped) if !self.stopped => Ok(finished),
            other => other
                .and_then(|()| self.transfer(Transfer::Deliver, self.job.games.products(&self.job.spec)))
                .map(|()| finished),
        }
    }

    fn tell_latest(&mut self, revised: bool) {
        if !self.is_mate() {
            self.send(Some(Body::Found(Found { revised, ..Found::of(self.task.id, &self.latest) })), false);
        }
    }

    /// A task that was stopped has no result, but still reports its work.
    pub(super) fn conclude(mut self, outcome: Result<Option<Finished>, Failure>, arrived: Duration) {
        let (task, held_ns) = (self.task.id, self.port.now().saturating_sub(arrived).as_nanos() as u64);
        tracing::debug!(nodes = self.nodes, held_ns, stopped = self.stopped, "task ended");
        let body = match outcome {
            Ok(finished) => finished.map(|finished| Body::Finished(Finished { task, held_ns, ..finished })),
            Err(error) if matches!(error.downcast_ref(), Some(SearchError::Contradiction(_))) => {
                Some(Body::Contradiction(error.to_string()))
            }
            Err(error) => {
                let cause = error.downcast_ref::<SearchError>().map_or(proto::Cause::Other, Into::into);
                Some(Body::Failed(Failed { task, reason: error.to_string(), cause: cause.into() }))
            }
        };
        self.sharing.hand_over(&self.job.mesh, self.port);
        self.send(body, false);
    }

    /// Sends the entries that are waiting and then `body`, with the work done since the last report. A periodic
    /// report brings the changes to the weights. A mate leaves its entries and work for a leader, unless it has failed.
    fn send(&mut self, body: Option<Body>, is_periodic: bool) {
        let task = if is_periodic || matches!(body, Some(Body::Request(_))) { self.task.id } else { 0 };
        let now = self.port.now();
        self.unreported.busy += now.saturating_sub(std::mem::replace(&mut self.reported_at, now));
        match self.role {
            Role::Mate(_) if body.is_none() => return self.job.unreported.lock().gather(&mut self.unreported),
            Role::Leader(_) => self.unreported.gather(&mut self.job.unreported.lock()),
            _ => {}
        }
        let Unreported { work, busy, batch, unrelayed } = std::mem::take(&mut self.unreported);
        let (from_peers, links) = self.job.mesh.take_news(now);
        let mut effort = Some(Effort { unrelayed, from_peers, ..Effort::of(work, busy) });
        self.job.persist(self.replica, &batch);
        let weights =
            if is_periodic && self.task.pools_weights { self.job.weights.lock().take_changes() } else { Vec::new() };
        let has_entries = !batch.is_empty() || !weights.is_empty();
        let entries = has_entries.then(|| Body::Entries(proto::Entries { weights, ..batch.into() }));
        let mut bodies = Vec::from_iter([entries, links.map(Body::Links), body].into_iter().filter(Option::is_some));
        // The effort needs a message to ride on.
        bodies.resize(bodies.len().max(1), None);
        let messages =
            bodies.into_iter().map(|body| FromWorker { job: self.job.id, effort: effort.take(), task, body });
        self.port.send(messages.collect());
    }

    fn report_every(&self) -> u64 {
        match self.task.goal {
            _ if self.is_mate() => NODES_PER_DEPOSIT,
            // It may last for the whole job, so no later task will bring new terms.
            Some(task::Goal::Deepen(_)) => {
                self.task.report_every.max((self.nodes / REPORTS_IN_AGE).min(MOST_NODES_PER_REPORT))
            }
            _ => self.task.report_every,
        }
    }

    fn heed(&mut self, signals: Signals) {
        self.stopped |= signals.stop;
        self.split_request = signals.split_request.or(self.split_request);
    }

    fn ask(&mut self, request: Request) {
        if !self.stopped {
            self.send(Some(Body::Request(Request { task: self.task.id, ..request })), false);
            let signals = self.port.wait();
            self.heed(signals);
            // Waiting is not work.
            self.reported_at = self.port.now();
        }
    }
}

impl<P: Port> Host for TaskHost<'_, P> {
    fn poll(&mut self, work: Tally) -> Orders {
        let signals = self.port.check_in(work);
        self.heed(signals);
        self.nodes += work.nodes;
        *self.unmerged_nodes += work.nodes;
        self.unreported.work += work;
        self.sharing.count_nodes(work.nodes);
        let is_left_behind = self.keep_with_team(work.nodes);
        let is_due = self.unreported.work.nodes >= self.report_every()
            || self.unreported.batch.len() >= MAX_BATCH_ENTRIES
            || self.port.now().saturating_sub(self.reported_at) >= LONGEST_SILENCE;
        let replicates = self.store == StoreMode::Replicated;
        // Mates are many, and would contend for the job's locks.
        if replicates && (is_due || !self.is_mate()) {
            self.sharing.hand_over(&self.job.mesh, self.port);
        }
        if is_due {
            self.send(None, true);
        }

        let split_after = self.split_after.min(self.split_request.unwrap_or(u64::MAX));
        let quantum = if self.company().has_team { self.port.quantum() } else { u64::MAX };
        let (publish_from, announce_from) = if replicates { self.sharing.thresholds() } else { (u64::MAX, u64::MAX) };
        let poll_every = match self.role {
            _ if self.is_voter => VOTER_POLL_EVERY,
            Role::Alone => POLL_EVERY,
            _ => TEAM_POLL_EVERY,
        };
        Orders {
            stop: self.stopped || is_left_behind || self.nodes >= self.stop_after,
            split_after,
            publish_from,
            announce_from,
            // A team knows better where its own threads are.
            heeds_marks: replicates && (self.task.pools_weights || !self.company().has_team),
            fetch_from: self.job.spec.blocks_from().filter(|_| self.store == StoreMode::Blocking).unwrap_or(Depth::MAX),
            poll_every: poll_every.min(split_after).min(quantum),
        }
    }

    fn merge_weights(&mut self, weights: &mut MoveWeights) {
        let has_company = self.job.threads > 1 || self.task.pools_weights;
        // A thread that finds another at it tries again at its next poll.
        if has_company
            && *self.unmerged_nodes >= NODES_PER_MERGE
            && let Some(mut common) = self.job.weights.try_lock()
        {
            weights.merge_with(&mut common, self.job.threads);
            *self.unmerged_nodes = 0;
        }
    }

    fn company(&self) -> Company {
        Company { has_team: !matches!(self.role, Role::Alone), helper: self.helper }
    }

    fn split_points(&self) -> Option<Arc<SplitPoints>> {
        match self.role {
            Role::Alone => None,
            Role::Leader(team) | Role::Mate(team) => Some(team.split_points.clone()),
        }
    }

    fn pause(&mut self, waits: u32) {
        self.port.pause(waits);
    }

    fn split(&mut self, frames: Vec<Frame>, kept: Option<Kept>) {
        if let (Role::Leader(team), Some(kept)) = (self.role, kept) {
            team.descend(&frames, kept);
        }
        let (descended, nodes) = (self.descended, self.take_nodes());
        self.descended += frames.len() as u32;
        self.split_request = None;
        let is_solve = frames.iter().any(|frame| !frame.nodes.is_empty());
        let table_load = if is_solve { self.replica.table().load() } else { 0.0 };
        let frames = frames.into_iter().map(Into::into).collect();
        self.send(Some(Body::Split(Split { task: self.task.id, descended, frames, nodes, table_load })), false);
    }

    fn prefer(&mut self, score: Score, line: &[MoveIndex]) {
        if self.latest.revise(score, line) && self.nodes >= NODES_BEFORE_TELLING {
            self.tell_latest(true);
        }
    }

    fn publish(&mut self, entry: Entry) {
        if self.store == StoreMode::Blocking {
            self.ask(Request { entries: Some(Batch::from_iter([entry]).into()), ..Request::default() });
        } else {
            self.sharing.publish(&entry, &mut self.unreported);
        }
    }

    fn fetch(&mut self, key: Key) {
        self.ask(Request { key: vec![key.high, key.low], ..Request::default() });
    }

    fn retrieve(&mut self, key: Key) -> bool {
        self.store != StoreMode::Off && self.replica.retrieve(key)
    }

    fn table(&self) -> Option<Arc<Table>> {
        Some(self.replica.table().clone())
    }
}
