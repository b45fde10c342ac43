//! Times the steps of a cluster's work one by one. The scheduler and the applying of entries are timed in the middle of
//! a search. Writes are timed in a loop, which gives only their least cost.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use plygrid_game::{Bounds, Key};
use plygrid_jobs::Load;
use plygrid_proto::{self as proto, FromWorker, JobSpec, ToWorker, task::Goal, to_worker::Body};
use plygrid_run::{Interrupt, RunError, fresh_salt};
use plygrid_search::{Entry, Step, Tally, search_alone};
use plygrid_store::{Batch, Replica};
use plygrid_worker::{Action, Control, Event, LOOKS_PER_PACKET, Port, Runner, Signals, absorb_entries};

use super::echo::{RoundTrip, round_trip};
use crate::sim::profile::WORKER_TABLE_BYTES;
use crate::sim::{Machines, Profile, simulate};

const TASKS: u64 = 2000;
/// About what each of 16 workers is sent, and how often.
const BATCH_ENTRIES: usize = 512;
const BATCH_NODES: u64 = 4096;
/// About how many nodes lie between two packets of a worker that has one link.
const PACKET_NODES: u64 = 20_000;
const BATCHES: usize = 300;

/// `spec` is a short search.
pub(super) fn measure(spec: &JobSpec, known: Profile, interrupt: &Interrupt) -> Result<Profile, RunError> {
    let replica = Arc::new(Replica::open(WORKER_TABLE_BYTES, None).map_err(RunError::failed)?);
    let (single, burst, large) = (round_trip(1, 24)?, round_trip(9, 24)?, round_trip(1, 24 + 8192)?);
    let per_end =
        |more: &RoundTrip| (more.worker + more.coordinator - single.worker - single.coordinator).max(0.0) / 4.0;

    let machines = Machines { profile: known.clone(), ..Machines::new(16, 4 << 20) };
    let (taken, charged) = simulate(spec, &machines, interrupt)?.scheduler_cost;
    let scale = taken.div_duration_f64(charged);
    Ok(Profile {
        task_ns: time_tasks(spec, &replica)?.unwrap_or(known.task_ns),
        worker_write_ns: single.worker / 2.0,
        coordinator_write_ns: single.coordinator / 2.0,
        message_ns: per_end(&burst) / 8.0,
        byte_ns: per_end(&large) / 8192.0,
        packet_ns: Some(time_packets(spec, &replica)?),
        entry_ns: time_entries(spec, &replica)?,
        event_ns: known.event_ns * scale,
        step_ns: known.step_ns * scale,
        relay_entry_ns: known.relay_entry_ns * scale,
        relay_byte_ns: known.relay_byte_ns * scale,
        hop_ns: (single.wall - single.worker - single.coordinator).max(0.0) / 2.0,
        ..known
    })
}

/// A thread with nobody to talk to.
struct Unplugged;

impl Port for Unplugged {
    fn check_in(&mut self, _: Tally) -> Signals {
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

/// The nanoseconds that a worker takes for a task of one node, if the game has such.
fn time_tasks(spec: &JobSpec, replica: &Arc<Replica>) -> Result<Option<f64>, RunError> {
    let problem = spec.load()?;
    if !problem.has_depths() {
        return Ok(None);
    }
    let open = proto::Open { spec: Some(spec.clone()), identity: problem.identity() };
    let leaf = Goal::Node(proto::Node { path: vec![0], alpha: 0, beta: 1, ..proto::Node::default() });
    let (mut control, mut actions) = (Control::new(1, Arc::new(plygrid_jobs::Catalog::default())), Vec::new());
    let mut runner = Runner::new(replica.clone());
    let message = |body| Event::Message(ToWorker { job: 1, body: Some(body) });
    control.handle(Duration::ZERO, message(Body::Open(open)), &mut actions);
    let mut started = Instant::now();
    for id in 0..=TASKS {
        let task = proto::Task {
            id,
            goal: Some(leaf.clone()),
            share_per_million: 1,
            report_every: u64::MAX,
            ..proto::Task::default()
        };
        control.handle(Duration::ZERO, message(Body::Task(task)), &mut actions);
        if let Some(Action::Start(_, assignment)) = actions.pop() {
            runner.run(assignment, &mut Unplugged);
        }
        control.handle(Duration::ZERO, Event::Free(0), &mut actions);
        // The first task loads the game.
        if id == 0 {
            started = Instant::now();
        }
    }
    Ok(Some(started.elapsed().as_nanos() as f64 / TASKS as f64))
}

/// The nanoseconds that checking and applying one entry takes, between the nodes of a search.
fn time_entries(spec: &JobSpec, replica: &Replica) -> Result<f64, RunError> {
    let mut random = fastrand::Rng::with_seed(0);
    let mut entry = || {
        let key = Key::of_pair(random.u64(..), 0);
        Entry { key, depth: 5, bounds: Bounds::exactly(0), best: None, work: 8, is_selective: false }
    };
    let (mut time, mut entries) = (Duration::ZERO, 0);
    let apply = |_: Step| {
        let batch = Batch::from_iter((0..BATCH_ENTRIES).map(|_| entry()));
        let (mut message, started) = (ToWorker { job: 1, body: Some(Body::Entries(batch.into())) }, Instant::now());
        entries += absorb_entries(&mut message, replica);
        time += started.elapsed();
        if entries < BATCHES * BATCH_ENTRIES { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let memory = &mut replica.table().clone().into();
    search_alone(&spec.load()?, memory, spec.depth_limit(), BATCH_NODES, apply).map_err(RunError::failed)?;
    Ok(time.as_nanos() as f64 / entries.max(1) as f64)
}

/// The nanoseconds that one end of a link takes for a small packet, between the nodes of a search.
fn time_packets(spec: &JobSpec, replica: &Replica) -> Result<f64, RunError> {
    let connect = || {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let sender = TcpStream::connect(listener.local_addr()?)?;
        let (receiver, _) = listener.accept()?;
        sender.set_nodelay(true)?;
        receiver.set_nonblocking(true).map(|()| (sender, receiver))
    };
    let (mut sender, mut receiver) = connect().map_err(RunError::failed)?;
    let (mut time, mut packets) = (Duration::ZERO, 0);
    let mut arrived = Vec::new();
    let pass = |_: Step| {
        let started = Instant::now();
        let written = sender.write_all(&[0; 256]);
        // Most looks find nothing. Each ends with the news that a read would block.
        for _ in 0..LOOKS_PER_PACKET {
            let _ = receiver.read_to_end(&mut arrived);
        }
        time += started.elapsed();
        packets += 1;
        if packets < BATCHES && written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let problem = JobSpec { salt: fresh_salt(), ..spec.clone() }.load()?;
    let memory = &mut replica.table().clone().into();
    search_alone(&problem, memory, spec.depth_limit(), PACKET_NODES, pass).map_err(RunError::failed)?;
    Ok(time.as_nanos() as f64 / (2 * packets.max(1)) as f64)
}
