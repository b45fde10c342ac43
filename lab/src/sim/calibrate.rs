//! Measures a [`Profile`] by timing this binary's own code.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use plygrid_game::{Bounds, Key};
use plygrid_proto::{self as proto, FromWorker, JobSpec, Latency, ToWorker, task::Goal, to_worker::Body};
use plygrid_run::{Interrupt, RunError, solve_sequentially};
use plygrid_search::{Entry, Tally};
use plygrid_store::{Batch, Replica};
use plygrid_worker::{Action, Control, Event, Port, Runner, Signals, absorb_entries};

use super::echo::round_trip;
use super::{Machines, Profile, simulate};
use crate::outcome;

/// Each cost is the median of this many measurements, taken in turn with the others.
const ROUNDS: usize = 7;
const DEPTH: u32 = 14;
const WORKER_TABLE_BYTES: u64 = 256 << 20;
/// The baseline gets whichever serves it best.
const BASELINE_TABLE_BYTES: [u64; 2] = [64 << 20, 256 << 20];
/// About what each of 16 workers shares.
const SHARE_PER_MILLION: u32 = 6000;

/// One measurement of everything, and of the baseline with each of its tables.
type Round = (Profile, [f64; 2]);

/// Times the search on `spec`'s position, and messages on loopback. The cluster's shape stays the default.
pub fn calibrate(spec: &JobSpec, interrupt: &Interrupt, progress: impl Fn(usize, usize)) -> Result<Profile, RunError> {
    let spec = JobSpec { depth: Some(DEPTH), ..spec.clone() };
    let mut rounds = Vec::new();
    for round in 0..ROUNDS {
        progress(round, ROUNDS);
        rounds.push(measure(&spec, interrupt)?);
    }
    let median = |cost: &dyn Fn(&Round) -> f64| {
        let mut costs: Vec<f64> = rounds.iter().map(cost).collect();
        costs.sort_by(f64::total_cmp);
        (costs[ROUNDS / 2].max(0.0) * 100.0).round() / 100.0
    };
    Ok(Profile {
        baseline_node_ns: median(&|round| round.1[0]).min(median(&|round| round.1[1])),
        node_ns: median(&|round| round.0.node_ns),
        task_ns: median(&|round| round.0.task_ns),
        worker_write_ns: median(&|round| round.0.worker_write_ns),
        coordinator_write_ns: median(&|round| round.0.coordinator_write_ns),
        message_ns: median(&|round| round.0.message_ns),
        byte_ns: median(&|round| round.0.byte_ns),
        entry_ns: median(&|round| round.0.entry_ns),
        event_ns: median(&|round| round.0.event_ns),
        step_ns: median(&|round| round.0.step_ns),
        relay_entry_ns: median(&|round| round.0.relay_entry_ns),
        relay_byte_ns: median(&|round| round.0.relay_byte_ns),
        hop_ns: median(&|round| round.0.hop_ns),
        ..Profile::default()
    })
}

fn measure(spec: &JobSpec, interrupt: &Interrupt) -> Result<Round, RunError> {
    let replica = |bytes| Replica::open(bytes, None).map_err(RunError::failed);
    let mut baseline = [0.0; 2];
    for (cost, bytes) in baseline.iter_mut().zip(BASELINE_TABLE_BYTES) {
        let job = solve_sequentially(spec, replica(bytes)?.table().clone(), |_| ControlFlow::Continue(()))?;
        let (_, statistics) = outcome(job, interrupt)?;
        *cost = statistics.seconds * 1e9 / statistics.nodes as f64;
    }
    let replica = Arc::new(replica(WORKER_TABLE_BYTES)?);
    let (time, nodes) =
        time_tasks(spec, &replica, Goal::Deepen(proto::Deepen { budget: u64::MAX, ..Default::default() }), 1)?;
    let leaf = Goal::Node(proto::Node { path: vec![0; 6], alpha: 0, beta: 1, ..proto::Node::default() });

    let (single, burst, large) = (round_trip(1, 24)?, round_trip(9, 24)?, round_trip(1, 24 + 8192)?);
    let per_end =
        |more: &super::echo::RoundTrip| (more.worker + more.coordinator - single.worker - single.coordinator) / 4.0;

    // The scheduler's costs keep their proportions, and are scaled to the time that it really takes in a run.
    let known = Profile::default();
    let machines = Machines { workers: 16, table_bytes: 4 << 20, profile: known.clone(), seed: 0 };
    let latency = Some(Latency { delay_us: 100, ..Latency::default() });
    let (taken, charged) = simulate(&JobSpec { latency, ..spec.clone() }, &machines, interrupt)?.scheduler_cost;
    let scale = taken.div_duration_f64(charged);

    let profile = Profile {
        node_ns: time / nodes as f64,
        task_ns: time_tasks(spec, &replica, leaf, 10_000)?.0,
        worker_write_ns: single.worker / 2.0,
        coordinator_write_ns: single.coordinator / 2.0,
        message_ns: per_end(&burst) / 8.0,
        byte_ns: per_end(&large) / 8192.0,
        entry_ns: time_entries(&replica),
        event_ns: known.event_ns * scale,
        step_ns: known.step_ns * scale,
        relay_entry_ns: known.relay_entry_ns * scale,
        relay_byte_ns: known.relay_byte_ns * scale,
        hop_ns: (single.wall - single.worker - single.coordinator) / 2.0,
        ..known
    };
    Ok((profile, baseline))
}

/// A thread with nobody to talk to.
struct Unplugged(u64);

impl Port for Unplugged {
    fn check_in(&mut self, work: Tally) -> Signals {
        self.0 += work.nodes;
        Signals::default()
    }

    fn wait(&mut self) -> Signals {
        Signals::default()
    }

    fn send(&mut self, _: Vec<FromWorker>) {}

    fn now(&self) -> Duration {
        Duration::ZERO
    }
}

/// The nanoseconds that a worker takes for each of `count` tasks, and the nodes in them all.
fn time_tasks(spec: &JobSpec, replica: &Arc<Replica>, goal: Goal, count: u64) -> Result<(f64, u64), RunError> {
    let open = proto::Open { spec: Some(spec.clone()), identity: spec.load().map_err(RunError::BadInput)?.identity() };
    let (mut control, mut runner, mut port, mut actions) = (
        Control::with(1, Arc::new(plygrid_proto::Catalog::default())),
        Runner::new(replica.clone()),
        Unplugged(0),
        Vec::new(),
    );
    let message = |body| Event::Message(ToWorker { job: 1, body: Some(body) });
    control.handle(Duration::ZERO, message(Body::Open(open)), &mut actions);
    let started = Instant::now();
    for id in 1..=count {
        let task =
            proto::Task { id, goal: Some(goal.clone()), share_per_million: SHARE_PER_MILLION, report_every: 5000 };
        control.handle(Duration::ZERO, message(Body::Task(task)), &mut actions);
        if let Some(Action::Start(_, assignment)) = actions.pop() {
            runner.run(assignment, &mut port);
        }
        control.handle(Duration::ZERO, Event::Free(0), &mut actions);
    }
    Ok((started.elapsed().as_nanos() as f64 / count as f64, port.0))
}

/// The nanoseconds that checking and applying one entry takes.
fn time_entries(replica: &Replica) -> f64 {
    let mut random = fastrand::Rng::with_seed(0);
    let mut entry = || Entry {
        key: Key::of_pair(random.u64(..), 0),
        depth: 5,
        bounds: Bounds::exactly(0),
        best: None,
        work: 8,
        is_selective: false,
    };
    let mut message =
        || ToWorker { job: 1, body: Some(Body::Entries((0..256).map(|_| entry()).collect::<Batch>().into())) };
    let messages: Vec<_> = (0..2000).map(|_| message()).collect();
    let started = Instant::now();
    let entries: usize = messages.into_iter().map(|mut message| absorb_entries(&mut message, replica)).sum();
    started.elapsed().as_nanos() as f64 / entries as f64
}
