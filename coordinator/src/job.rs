//! A running job: its workers, its tasks and its figures.

mod critical_path;
mod members;
mod sharing;
mod sizes;
mod trace;
mod view;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use plygrid_memory::{Claim, DOUBLING, Shortage};
use plygrid_proto::{
    self as proto, Checkpoint, Effort, Evaluation, JobSpec, JobState, SolveProgress, Statistics, StoreMode,
    StoreStatistics, ToWorker, TracedTask, WorkerShare, task::Goal, to_worker,
};
use plygrid_search::{Forecast, Problem, Table};
use plygrid_store::Batch;
use prost::Message;

use crate::error::guarded;
use crate::loading::Loaded;
use crate::relay::Relay;
use crate::schedule::{Plan, Schedule};
use crate::{JobError, JobId, Output, TaskId, WorkerId};
use critical_path::CriticalPath;
use members::{Enlisted, FIRST_WORKERS};
use trace::Stretch;

pub(crate) const WATCH_INTERVAL: Duration = Duration::from_secs(1);
/// A task has stalled after this many watches in a row at less than this part of the job's usual speed.
const STALLED_WATCHES: u32 = 4;
const STALLED_PART: u32 = 20;
/// A gap of less than this part of a timeline is too short to draw.
const TIMELINE_STEPS: f32 = 400.0;
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(4);

/// A task that a worker holds.
#[derive(Clone, Copy)]
pub(crate) struct Held {
    pub(crate) worker: WorkerId,
    pub(crate) since: Duration,
    /// Nodes reported since the last watch, and how many watches in a row have seen too few.
    recent_nodes: u64,
    poor_watches: u32,
    stretch: Stretch,
}

pub(crate) struct Job {
    pub(crate) id: JobId,
    pub(crate) span: tracing::Span,
    pub(crate) record: proto::Job,
    pub(crate) spec: JobSpec,
    problem: Arc<dyn Problem>,
    /// What it begins with, now or again.
    loaded: Loaded,
    /// Whether it has met a contradiction already.
    pub(crate) was_contradicted: bool,
    pub(crate) schedule: Schedule,
    pub(crate) relay: Relay,
    pub(crate) tasks: BTreeMap<TaskId, Held>,
    /// The workers that it may use.
    pub(crate) members: BTreeMap<WorkerId, Enlisted>,
    pub(crate) threads: usize,
    /// The tasks that they can search at once.
    slots: usize,
    /// The most workers that would pay, for the size that it has reached.
    useful_workers: usize,
    /// How many of its workers listen for others.
    listening: usize,
    /// Whether they know their peers.
    is_introduced: bool,
    /// How many have all their links up.
    linked: usize,
    /// The workers that lack its game.
    passed_over: BTreeSet<WorkerId>,
    shares: BTreeMap<WorkerId, WorkerShare>,
    /// Each worker's CPU time when it began its first task.
    cpu_before: BTreeMap<WorkerId, Duration>,
    critical_path: CriticalPath,
    trace: Vec<TracedTask>,
    totals: Statistics,
    store: StoreStatistics,
    busy: Duration,
    /// Thread time used, counted from the level of the other jobs when this one began.
    pub(crate) served: Duration,
    started: Option<Duration>,
    /// The time and nodes used before the coordinator was restarted.
    earlier: (Duration, u64),
    next_checkpoint: Duration,
    /// The age at which it last changed the size of its panel.
    resized_at: Duration,
    /// The shortest seen. Longer ones include waiting that larger tasks would not cure.
    round_trip: Option<Duration>,
    /// Of any of its workers, when that was enlisted.
    shortest_ping: Duration,
    /// When the injected latency was last changed.
    retimed: Duration,
    /// Of a solve, as at the last watch.
    progress: SolveProgress,
    forecast: Forecast,
    claim: Claim,
}

impl Job {
    pub(crate) fn new(id: JobId, record: proto::Job, loaded: Loaded, table: &Arc<Table>, served: Duration) -> Job {
        let mut job = Job {
            id,
            span: tracing::info_span!("job", id),
            schedule: Schedule::new(&loaded, table),
            // The latency may have been changed while it was being loaded.
            spec: JobSpec { latency: record.spec.as_ref().and_then(|spec| spec.latency), ..loaded.spec.clone() },
            record: proto::Job { advice: loaded.step.advice.clone(), ..record },
            problem: loaded.problem.clone(),
            loaded,
            was_contradicted: false,
            relay: Relay::default(),
            tasks: BTreeMap::new(),
            members: BTreeMap::new(),
            threads: 0,
            slots: 0,
            useful_workers: FIRST_WORKERS,
            listening: 0,
            is_introduced: false,
            linked: 0,
            passed_over: BTreeSet::new(),
            shares: BTreeMap::new(),
            cpu_before: BTreeMap::new(),
            critical_path: CriticalPath::default(),
            trace: Vec::new(),
            totals: Statistics::default(),
            store: StoreStatistics::default(),
            busy: Duration::ZERO,
            served,
            started: None,
            earlier: (Duration::ZERO, 0),
            next_checkpoint: CHECKPOINT_INTERVAL,
            resized_at: Duration::ZERO,
            round_trip: None,
            shortest_ping: Duration::ZERO,
            retimed: Duration::ZERO,
            progress: SolveProgress::default(),
            forecast: Forecast::default(),
            claim: Claim::default(),
        };
        // Only the workers need the rules again.
        job.loaded.spec.rules = String::new();
        if job.loaded.is_slow_to_split {
            job.note_slow_to_split();
        }
        if job.schedule.plan() == Plan::Panel && (job.spec.policy_name() != "adaptive" || job.spec.grain != 0) {
            job.warn("--scheduler and --grain have no effect on a selective search; add --exact to use them".into());
        }
        job
    }

    /// Claims the memory of all that it keeps beside its split tree.
    pub(crate) fn cover(&mut self) -> Result<(), Shortage> {
        let texts = self.spec.rules.len() + 2 * self.spec.position.len();
        let trace = DOUBLING * size_of_val(&self.trace[..]);
        self.claim.cover(texts + trace + self.relay.bytes() + self.critical_path.bytes())
    }

    pub(crate) fn note_slow_to_split(&mut self) {
        self.loaded.is_slow_to_split = true;
        self.warn(JobError::TooSlowToSplit.to_string());
    }

    pub(crate) fn warn(&mut self, warning: String) {
        tracing::warn!(parent: &self.span, "{warning}");
        self.record.warn(&warning);
    }

    /// Forgets all that it has found.
    pub(crate) fn forget(&mut self, table: &Arc<Table>) {
        self.schedule = Schedule::new(&self.loaded, table);
        self.relay = Relay::default();
        self.totals.depths.clear();
    }

    pub(crate) fn send(&mut self, worker: WorkerId, body: to_worker::Body, outbox: &mut Vec<Output>) {
        let message = ToWorker { job: self.id, body: Some(body) };
        self.count_message(&message);
        outbox.push(Output::Send(worker, message));
    }

    pub(crate) fn send_entries(&mut self, worker: WorkerId, entries: proto::Entries, outbox: &mut Vec<Output>) {
        if !entries.packed.is_empty() || !entries.weights.is_empty() {
            self.send(worker, to_worker::Body::Entries(entries), outbox);
        }
    }

    pub(crate) fn count_message(&mut self, message: &impl Message) {
        self.totals.messages += 1;
        self.totals.bytes += message.encoded_len() as u64;
    }

    /// Sends a worker the entries and the pooled weights that it has not seen.
    pub(crate) fn relay_to(&mut self, worker: WorkerId, outbox: &mut Vec<Output>) {
        let unseen = self.relay.take_for(worker, self.pools_weights());
        self.send_entries(worker, unseen, outbox);
    }

    /// Thread time as it counts against the job's share.
    pub(crate) fn weighted(&self, time: Duration) -> Duration {
        time * JobSpec::DEFAULT_PRIORITY / self.spec.weight()
    }

    /// The watches that a message to a worker and its answer can be on their way.
    pub(crate) fn watches_in_flight(&self) -> u32 {
        let longest = self.spec.latency.map_or(0, |latency| latency.delay_us + latency.jitter_us);
        Duration::from_micros(2 * longest).div_duration_f64(WATCH_INTERVAL) as u32
    }

    /// Judges a running task at a watch, allowing it `in_flight` more.
    pub(crate) fn has_stalled(&mut self, task: TaskId, in_flight: u32) -> bool {
        // A calculation has no steady speed, and could only begin again. A worker that has gone is still noticed.
        if self.problem.calculation().is_some() {
            return false;
        }
        // Waiting on a blocking store is slow by design, so there any report will do.
        let is_comparable = self.measured_rate().is_some() && self.spec.store() != StoreMode::Blocking;
        let enough = if is_comparable { self.nodes_in(WATCH_INTERVAL / STALLED_PART) } else { 0 };
        let Some(held) = self.tasks.get_mut(&task) else { return false };
        held.poor_watches = if std::mem::take(&mut held.recent_nodes) > enough { 0 } else { held.poor_watches + 1 };
        // Exponential back-off: the task may only be slow, such as one whose rules take long to compile.
        held.poor_watches >= (STALLED_WATCHES << self.schedule.stalls(task)) + in_flight
    }

    pub(crate) fn checkpoint_if_due(&mut self, now: Duration, store_epoch: u64) -> Option<Checkpoint> {
        let elapsed = self.elapsed(now);
        if elapsed < self.next_checkpoint || !self.is_last_search() {
            return None;
        }
        let checkpoint = self.schedule.checkpoint()?;
        self.next_checkpoint = elapsed + CHECKPOINT_INTERVAL;
        let Statistics { nodes, tasks, .. } = self.totals;
        Some(Checkpoint {
            identity: self.problem.identity(),
            nodes,
            tasks,
            elapsed_ns: elapsed.as_nanos() as u64,
            store_epoch,
            weights: self.relay.weights(),
            ..checkpoint
        })
    }

    pub(crate) fn resume(&mut self, checkpoint: Checkpoint) {
        if checkpoint.identity == self.problem.identity() {
            tracing::info!(parent: &self.span, depth = checkpoint.depth, branches = checkpoint.branches.len(), "resumed from a checkpoint");
            self.earlier = (Duration::from_nanos(checkpoint.elapsed_ns), checkpoint.nodes);
            (self.totals.nodes, self.totals.tasks) = (checkpoint.nodes, checkpoint.tasks);
            self.next_checkpoint += self.earlier.0;
            self.relay.restore_weights(&checkpoint.weights);
            self.schedule.resume(checkpoint);
        }
    }

    pub(crate) fn note_task(&mut self, now: Duration, worker: WorkerId, task: TaskId, goal: &Goal) {
        self.started.get_or_insert(now);
        let stretch = self.begin_stretch(now, worker, goal);
        self.tasks.insert(task, Held { worker, since: now, recent_nodes: 0, poor_watches: 0, stretch });
        self.totals.tasks += 1;
        self.shares.entry(worker).or_default().tasks += 1;
    }

    pub(crate) fn note_effort(&mut self, now: Duration, worker: WorkerId, task: TaskId, effort: Effort) {
        let progress = if effort.moving_files { u64::MAX } else { effort.nodes + 1 };
        if let Some(held) = self.tasks.get_mut(&task) {
            held.recent_nodes = held.recent_nodes.saturating_add(progress);
        }
        let busy = Duration::from_nanos(effort.busy_ns);
        self.totals.nodes += effort.nodes;
        self.store.hits += effort.hits;
        self.store.remote_hits += effort.remote_hits;
        self.store.writes += effort.writes;
        self.store.shared += effort.unrelayed;
        self.store.direct += effort.from_peers;
        self.busy += busy;
        self.served += self.weighted(busy);
        let ended = self.elapsed(now).saturating_sub(self.round_trip() / 2);
        let share = self.shares.entry(worker).or_default();
        share.nodes += effort.nodes;
        share.busy_seconds += busy.as_secs_f64();
        share.slipped_seconds += effort.slipped_ns as f64 / 1e9;
        if effort.process_cpu_ns > 0 {
            let cpu = Duration::from_nanos(effort.process_cpu_ns);
            let before = *self.cpu_before.entry(worker).or_insert(cpu.saturating_sub(busy));
            share.cpu_seconds = cpu.saturating_sub(before).as_secs_f64();
        }
        // A leader reports its mates' time too.
        let lasted = busy / self.members.get(&worker).map_or(1, Enlisted::width) as u32;
        add_span(&mut share.spans, ended.saturating_sub(lasted).as_secs_f32(), ended.as_secs_f32());
    }

    pub(crate) fn note_shared(&mut self, batch: &Batch) {
        self.store.shared += batch.len() as u64;
    }

    pub(crate) fn note_round_trip(&mut self, sent: Duration, sample: Duration) {
        if sent >= self.retimed {
            self.round_trip = Some(self.round_trip.map_or(sample, |shortest| shortest.min(sample)));
        }
    }

    /// Whether several hosts gain from ordering its moves alike, or a solve is old enough to save its order. One that
    /// learned another after a restart would miss many of its own results.
    fn pools_weights(&self) -> bool {
        let is_old_solve = !self.problem.has_depths() && self.next_checkpoint > CHECKPOINT_INTERVAL;
        let is_shared = self.schedule.plan() == Plan::Split && self.spec.store() == StoreMode::Replicated;
        is_shared && (self.members.len() > 1 || is_old_solve)
    }

    fn elapsed(&self, now: Duration) -> Duration {
        self.earlier.0 + self.started.map_or(Duration::ZERO, |started| now.saturating_sub(started))
    }

    /// A limit waits for the first finished depth. An engine keeps to the limits itself.
    fn heeds_limits(&self) -> bool {
        self.schedule.best().is_some() || (!self.problem.has_depths() && self.spec.engine.is_empty())
    }

    /// Whether it is one of the many short tasks of a book, or of a file of games.
    pub(crate) fn is_analysis(&self) -> bool {
        self.spec.analysis.is_some()
    }

    pub(crate) fn is_last_search(&self) -> bool {
        self.loaded.step.is_last
    }

    /// Whether the job has its answer or has reached a limit.
    pub(crate) fn is_over(&self, now: Duration) -> bool {
        self.schedule.is_done() || (self.heeds_limits() && self.spec.is_spent(self.elapsed(now), self.totals.nodes))
    }

    pub(crate) fn next_deadline(&self) -> Option<Duration> {
        let time_up = self
            .started
            .zip(self.spec.time_limit())
            .map(|(started, limit)| started.saturating_add(limit.saturating_sub(self.earlier.0)));
        time_up.filter(|_| self.heeds_limits())
    }

    /// The job as its user sees it.
    pub(crate) fn report(&self, now: Duration, state: JobState, error: String) -> proto::Job {
        let statistics = Statistics {
            seconds: self.elapsed(now).as_secs_f64(),
            audits: self.schedule.audits(),
            frontier: self.schedule.frontier as u64,
            workers: self.shares.values().map(|share| self.reported(share)).collect(),
            store: Some(self.store),
            critical_path_seconds: self.critical_path.length.as_secs_f64(),
            trace: if state == JobState::Running { Vec::new() } else { self.trace.clone() },
            ..self.totals.clone()
        };
        let job = proto::Job { statistics: Some(statistics), progress: self.progress(), ..self.record.clone() };
        let evaluate = |finding| Evaluation::of(finding, &self.problem, &self.spec);
        let search = match guarded(|| Ok(self.schedule.best().map(evaluate))) {
            Ok(evaluation) => proto::Job { state: state.into(), error, evaluation, ..job },
            Err(panic) if state == JobState::Done => {
                proto::Job { state: JobState::Failed.into(), error: panic.to_string(), ..job }
            }
            Err(_) => proto::Job { state: state.into(), error, ..job },
        };
        search.continuing(&self.record)
    }
}

/// Joins the span to the last one if the gap is too short to draw, which also bounds their number.
fn add_span(spans: &mut Vec<f32>, start: f32, end: f32) {
    match spans.last_mut() {
        Some(last) if start - *last < end / TIMELINE_STEPS => *last = end.max(*last),
        _ => spans.extend([start, end]),
    }
}
