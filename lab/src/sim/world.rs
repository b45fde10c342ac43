//! The simulator's event loop: the coordinator's cores, the links and the workers' turns.

mod faults;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use plygrid_coordinator::{Cluster, DelayLine, Event, InFlight, JobId, Output, Settings, Submission, WorkerId};
use plygrid_proto::Games;
use plygrid_proto::{
    Contact, FromWorker, Hello, Job, JobSpec, Latency, ToWorker, Totals, Traffic, from_worker, to_worker,
};
use plygrid_run::RunError;
use plygrid_store::{ENTRY_BYTES, Replica};
use prost::Message;

use super::fault_plan::{Fault, FaultPlan};
use super::host::{Delivery, Sent, WorkerHost};
use super::{Injected, Machines, Nanos, Profile, Simulated};

/// Ethernet, IP, TCP, HTTP/2 and gRPC headers.
const FRAMING_BYTES: usize = 80;
const COORDINATOR_TABLE_BYTES: u64 = 16 << 20;
/// How long a worker whose stream was ended takes to dial again.
const REDIAL: Nanos = 3_000_000_000;

/// Where a run's latency comes from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Delay {
    Network(Latency),
    /// The coordinator holds each job's messages in its delay line, as a real one does.
    Injected,
}

enum Happening {
    /// A write reaches the coordinator's link.
    Arrives(WorkerId, Vec<FromWorker>),
    /// It has been decoded, and waits for the scheduler.
    Decoded(WorkerId, Vec<FromWorker>),
    /// A packet has left a worker.
    Leaves(usize, Sent),
    /// A worker has something to do.
    Wakes(usize),
    Tick,
    Strikes(Fault),
    /// The coordinator notices that a stream has ended.
    Noticed(WorkerId),
    /// A worker dials again.
    Rejoins(usize),
    /// The coordinator takes up a job, for the first time or after a crash.
    Submits(JobId),
}

/// Something that serves one request at a time.
#[derive(Clone, Copy, Default)]
pub(super) struct Resource {
    pub(super) free_at: Nanos,
    busy: Nanos,
}

impl Resource {
    /// When a request that comes at `now` is done.
    pub(super) fn serve(&mut self, now: Nanos, duration: Nanos) -> Nanos {
        self.busy += duration;
        self.free_at = self.free_at.max(now) + duration;
        self.free_at
    }
}

pub(super) struct World {
    machines: Machines,
    /// By id from 1, each with the time of its submission.
    submissions: Vec<(Nanos, Submission)>,
    plan: FaultPlan,
    /// Each worker's stream, unless that is broken. A stream's id is its worker's index, modulo their number.
    streams: Vec<Option<WorkerId>>,
    streams_made: u64,
    profile: Profile,
    latency: Latency,
    random: fastrand::Rng,
    /// By time, and then by the order of scheduling.
    agenda: BTreeMap<(Nanos, u64), Happening>,
    sequence: u64,
    cluster: Cluster,
    delays: Option<DelayLine>,
    tick_at: Option<Nanos>,
    /// The scheduler's core first. Messages use the others, or the same one if there are none.
    cores: Vec<Resource>,
    link_in: Resource,
    link_out: Resource,
    workers: Vec<WorkerHost>,
    /// The side of each worker's link that receives.
    worker_links: Vec<Resource>,
    /// The last arrival by worker, direction and kind of traffic: jitter never reorders a lane.
    lanes: Vec<[[Nanos; 2]; 2]>,
    ended: BTreeMap<JobId, Job>,
    last_end: Nanos,
    scheduler_cost: (Duration, Duration),
    writes: u64,
}

pub(super) fn empty_replica(table_bytes: u64, epoch: u64) -> Result<Arc<Replica>, RunError> {
    let replica = Replica::open(table_bytes, None).map_err(RunError::failed)?;
    if epoch != replica.epoch() {
        replica.clear(epoch);
    }
    Ok(Arc::new(replica))
}

fn new_cluster(machines: &Machines, epoch: u64) -> Result<Cluster, RunError> {
    let replica = empty_replica(COORDINATOR_TABLE_BYTES.min(machines.table_bytes), epoch)?;
    Ok(Cluster::new(
        Settings::for_link(machines.profile.link_bits_per_second),
        replica,
        plygrid_run::repertoire(machines.catalog()),
    ))
}

impl World {
    pub(super) fn new(machines: &Machines, delay: Delay, plan: FaultPlan) -> Result<World, RunError> {
        let mut world = World {
            machines: machines.clone(),
            submissions: Vec::new(),
            plan,
            streams: vec![None; machines.workers],
            streams_made: 0,
            profile: machines.profile.clone(),
            latency: if let Delay::Network(latency) = delay { latency } else { Latency::default() },
            random: fastrand::Rng::with_seed(machines.seed),
            agenda: BTreeMap::new(),
            sequence: 0,
            cluster: new_cluster(machines, 0)?,
            delays: (delay == Delay::Injected).then(|| DelayLine::new(machines.seed)),
            tick_at: None,
            cores: vec![Resource::default(); machines.profile.coordinator_cores.max(1)],
            link_in: Resource::default(),
            link_out: Resource::default(),
            workers: (0..machines.workers)
                .map(|worker| WorkerHost::new(machines, worker, 0))
                .collect::<Result<_, _>>()?,
            worker_links: vec![Resource::default(); machines.workers],
            lanes: vec![Default::default(); machines.workers],
            ended: BTreeMap::new(),
            last_end: 0,
            scheduler_cost: Default::default(),
            writes: 0,
        };
        for worker in 0..machines.workers {
            let joined = world.connect(worker);
            world.cluster.handle(Duration::ZERO, joined, &mut Vec::new());
        }
        for (at, fault) in std::mem::take(&mut world.plan.faults) {
            world.schedule(at, Happening::Strikes(fault));
        }
        Ok(world)
    }

    /// Has the coordinator take up a job at a time. Ids count from 1.
    pub(super) fn submit(&mut self, at: Nanos, spec: &JobSpec) -> Result<JobId, RunError> {
        let id = self.submissions.len() as JobId + 1;
        let job =
            Job::queued(id.to_string(), crate::with_named_tables(spec.clone()), &*self.machines.catalog().load(spec)?);
        self.submissions.push((at, Submission { job, checkpoint: None }));
        self.schedule(at, Happening::Submits(id));
        Ok(id)
    }

    fn submission(&mut self, id: JobId) -> &mut Submission {
        &mut self.submissions[id as usize - 1].1
    }

    fn connect(&mut self, worker: usize) -> Event {
        self.streams_made += 1;
        let stream = self.streams_made * self.workers.len() as u64 + worker as u64;
        self.streams[worker] = Some(stream);
        let (name, host) = (format!("worker-{}", worker + 1), &self.workers[worker]);
        let (threads, store_epoch) = (host.threads() as u32, host.replica().epoch());
        let listens = self.machines.profile.packet_ns.is_some() && !self.machines.dial_out_only.contains(&worker);
        let contact = listens.then(Contact::default);
        Event::Joined(
            stream,
            Hello {
                name,
                threads,
                store_epoch,
                contact,
                added_games: plygrid_catalog::added_games(),
                ..Hello::default()
            },
        )
    }

    /// The worker at the far end of a stream that is still whole.
    fn worker_of(&self, stream: WorkerId) -> Option<usize> {
        Some(stream as usize % self.workers.len()).filter(|&worker| self.streams[worker] == Some(stream))
    }

    fn post(&mut self, at: Nanos, worker: usize, delivery: Delivery) {
        if self.workers[worker].post(at, delivery) {
            self.schedule(at, Happening::Wakes(worker));
        }
    }

    fn schedule(&mut self, at: Nanos, happening: Happening) {
        self.sequence += 1;
        self.agenda.insert((at, self.sequence), happening);
    }

    /// Runs one more job, `pause` after the last has ended. Returns it, with the time from its submission to its end.
    pub(super) fn solve(
        &mut self,
        spec: &JobSpec,
        pause: Duration,
        check: impl FnMut() -> Result<(), RunError>,
    ) -> Result<(&Job, Duration), RunError> {
        let at = self.last_end + pause.as_nanos() as Nanos;
        let id = self.submit(at, spec)?;
        self.run(check)?;
        Ok((&self.ended[&id], Duration::from_nanos(self.last_end - at)))
    }

    /// Returns when every job has ended.
    pub(super) fn run(&mut self, mut check: impl FnMut() -> Result<(), RunError>) -> Result<(), RunError> {
        while self.ended.len() < self.submissions.len() {
            check()?;
            let next = self.agenda.pop_first().filter(|next| self.plan.allows(next.0.0));
            let ((now, _), happening) = next.ok_or_else(|| RunError::failed("the simulated cluster hangs"))?;
            match happening {
                Happening::Arrives(worker, messages) => {
                    let bytes = bytes_of(&messages);
                    let received = self.link_in.serve(now, self.profile.wire_time(bytes));
                    let decoded =
                        self.use_message_core(received, self.profile.coordinator_write_time(messages.len(), bytes));
                    self.schedule(decoded, Happening::Decoded(worker, messages));
                }
                Happening::Decoded(worker, messages) => {
                    let messages = messages.into_iter().map(|message| InFlight::Inbound(worker, message));
                    let due = Vec::from_iter(messages.filter_map(|message| self.delay(now, message)));
                    self.deliver(now, due, None)?;
                }
                Happening::Leaves(worker, sent) => self.carry(now, worker, sent),
                Happening::Wakes(worker) => self.wake(now, worker),
                Happening::Tick if self.tick_at == Some(now) => {
                    self.tick_at = None;
                    let release = || self.delays.as_mut()?.release(Duration::from_nanos(now));
                    let due = std::iter::from_fn(release).collect();
                    self.deliver(now, due, Some(Event::Tick))?;
                }
                Happening::Strikes(fault) => self.strike(now, fault)?,
                Happening::Noticed(stream) => self.decide(now, vec![Event::Left(stream)])?,
                Happening::Rejoins(worker) => {
                    let joined = self.connect(worker);
                    self.decide(now, vec![joined])?;
                }
                Happening::Submits(id) => {
                    let submission = self.submission(id).clone();
                    let latency = submission.job.spec.as_ref().and_then(|spec| spec.latency).unwrap_or_default();
                    self.delays.iter_mut().for_each(|delays| delays.add_job(id, latency));
                    self.decide(now, vec![Event::Submit(id, Box::new(submission))])?;
                }
                Happening::Tick => {}
            }
        }
        Ok(())
    }

    /// Hands the message straight back, unless the coordinator holds it.
    fn delay(&mut self, now: Nanos, message: InFlight) -> Option<InFlight> {
        match &mut self.delays {
            Some(delays) => delays.admit(Duration::from_nanos(now), message),
            None => Some(message),
        }
    }

    /// Passes on messages that the coordinator holds no longer, and then handles `last`.
    fn deliver(&mut self, now: Nanos, messages: Vec<InFlight>, last: Option<Event>) -> Result<(), RunError> {
        let (mut events, mut outbound) = (Vec::new(), Vec::new());
        for message in messages {
            match message {
                InFlight::Inbound(stream, message) => events.push(Event::Message(stream, message)),
                other => outbound.push(other),
            }
        }
        self.send(now, now.max(self.cores[0].free_at), outbound);
        self.decide(now, events.into_iter().chain(last).collect())
    }

    fn use_message_core(&mut self, now: Nanos, duration: Nanos) -> Nanos {
        self.writes += 1;
        let first = usize::from(self.cores.len() > 1);
        let core = self.cores[first..].iter_mut().min_by_key(|core| core.free_at);
        core.map_or(now, |core| core.serve(now, duration))
    }

    /// Runs the scheduler on its core, and sends what it says.
    fn decide(&mut self, now: Nanos, events: Vec<Event>) -> Result<(), RunError> {
        let mut outbox = Vec::new();
        let mut done = now.max(self.cores[0].free_at);
        for event in events {
            let entries = match &event {
                Event::Message(_, FromWorker { body: Some(from_worker::Body::Entries(entries)), .. }) => {
                    entries.packed.len() / ENTRY_BYTES
                }
                _ => 0,
            };
            let (steps, sent) = (self.cluster.steps(), outbox.len());
            let started = Instant::now();
            self.cluster.handle(Duration::from_nanos(done), event, &mut outbox);
            self.scheduler_cost.0 += started.elapsed();
            let bytes = outbox[sent..]
                .iter()
                .map(|output| if let Output::Send(_, message) = output { message.encoded_len() } else { 0 });
            let cost = self.profile.scheduler_time(
                1 + outbox.len() - sent,
                self.cluster.steps() - steps,
                entries,
                bytes.sum(),
            );
            self.scheduler_cost.1 += Duration::from_nanos(cost);
            done = self.cores[0].serve(done, cost);
        }
        self.obey(now, done, outbox)
    }

    /// Does what the scheduler had decided by `done`.
    fn obey(&mut self, now: Nanos, done: Nanos, outbox: Vec<Output>) -> Result<(), RunError> {
        let mut outbound = Vec::new();
        for output in outbox {
            match output {
                Output::Ended(id, job) => {
                    self.delays.iter_mut().for_each(|delays| delays.remove_job(id));
                    self.ended.insert(id, *job);
                    self.last_end = done;
                }
                Output::Checkpoint(id, checkpoint) => self.submission(id).checkpoint = Some(*checkpoint),
                Output::Refuted(_) => {}
                Output::Release(stream) => {
                    let Some(worker) = self.worker_of(stream) else { continue };
                    self.streams[worker] = None;
                    self.post(done, worker, Delivery::StreamEnded);
                    self.schedule(done + REDIAL, Happening::Rejoins(worker));
                }
                Output::Send(stream, ToWorker { body: Some(to_worker::Body::Clear(epoch)), .. }) => {
                    self.worker_of(stream).map_or(Ok(()), |worker| self.restart(worker, epoch))?;
                }
                Output::Send(stream, message) => outbound.extend(self.delay(done, InFlight::Outbound(stream, message))),
            }
        }
        self.send(now, done, outbound);

        let deadlines = [self.cluster.next_deadline(), self.delays.as_ref().and_then(DelayLine::next_deadline)];
        let deadline = deadlines.into_iter().flatten().min().map(|deadline| (deadline.as_nanos() as Nanos).max(now));
        if let Some(deadline) = deadline.filter(|&deadline| self.tick_at.is_none_or(|tick| deadline < tick)) {
            self.tick_at = Some(deadline);
            self.schedule(deadline, Happening::Tick);
        }
        Ok(())
    }

    /// Stops a worker's threads and empties its replica.
    fn restart(&mut self, worker: usize, epoch: u64) -> Result<(), RunError> {
        self.workers[worker] = WorkerHost::new(&self.machines, worker, epoch)?;
        Ok(())
    }

    fn send(&mut self, now: Nanos, done: Nanos, outbound: Vec<InFlight>) {
        // What is ready together for one worker leaves in one write.
        let mut writes: Vec<(usize, Vec<ToWorker>)> = Vec::new();
        let mut places = BTreeMap::new();
        for message in outbound {
            let InFlight::Outbound(stream, message) = message else { continue };
            let Some(worker) = self.worker_of(stream) else { continue };
            let place = *places.entry((worker, self.lane(message.traffic()))).or_insert(writes.len());
            if place == writes.len() {
                writes.push((worker, Vec::new()));
            }
            writes[place].1.push(message);
        }
        for (worker, mut messages) in writes {
            let bytes = bytes_of(&messages);
            let encoded = self.use_message_core(done, self.profile.coordinator_write_time(messages.len(), bytes));
            let sent = self.link_out.serve(encoded, self.profile.wire_time(bytes));
            let sent = sent.max(self.worker_links[worker].serve(now, self.profile.wire_time(bytes)));
            let arrives = self.travel(sent, worker, false, messages[0].traffic());
            for message in &mut messages {
                if let Some(to_worker::Body::Entries(entries)) = &mut message.body {
                    self.plan.maybe_damage(now, entries);
                }
            }
            let is_reliable =
                messages.iter().any(|message| self.frees_thread(message) || self.is_calculation(message.job));
            for (arrives, messages) in self.plan.fates(worker, arrives, messages, is_reliable) {
                self.post(arrives, worker, Delivery::Write(messages));
            }
        }
    }

    /// Takes a packet from one worker to another.
    fn carry(&mut self, now: Nanos, from: usize, Sent { peer, mut packet, latency }: Sent) {
        let Some(to) = self.worker_of(peer) else { return };
        // Its bytes came in as they went out, unless others were coming too.
        let wire_time = self.profile.wire_time(bytes_of(std::slice::from_ref(&packet)));
        let received = self.worker_links[to].serve(now.saturating_sub(wire_time), wire_time);
        let delay = latency.drawn_for(Traffic::Store, |range| self.random.u64(range)).as_nanos() as Nanos;
        let arrives = received + delay + self.profile.hop_ns as Nanos + self.machines.layout.between(from, to);
        if let Some(entries) = &mut packet.entries {
            self.plan.maybe_damage(now, entries);
        }
        for (arrives, packet) in self.plan.fates(to, arrives, packet, false) {
            self.post(arrives, to, Delivery::Packet(packet));
        }
    }

    /// Traffic shares a lane unless the two kinds have different delays.
    fn lane(&self, traffic: Traffic) -> usize {
        usize::from(self.latency.delay_for(traffic) != self.latency.delay_for(Traffic::Tasks))
    }

    fn travel(&mut self, sent: Nanos, worker: usize, is_inbound: bool, traffic: Traffic) -> Nanos {
        let delay = self.latency.drawn_for(traffic, |range| self.random.u64(range)).as_nanos() as Nanos;
        let lane = self.lane(traffic);
        let last = &mut self.lanes[worker][usize::from(is_inbound)][lane];
        *last = (sent + delay + self.profile.hop_ns as Nanos + self.machines.layout.distance(worker)).max(*last);
        *last
    }

    /// Lets a worker run for as long as nothing that is yet to be decided could reach it.
    fn wake(&mut self, now: Nanos, worker: usize) {
        let delays =
            [Traffic::Store, Traffic::Tasks].map(|traffic| self.latency.delay_for(traffic).as_nanos() as Nanos);
        let soonest =
            delays[0].min(delays[1]).saturating_sub(1000 * self.latency.jitter_us) + self.profile.hop_ns as Nanos;
        let Some(turn) = self.workers[worker].run(now, now + soonest) else { return };
        for (sent, mut messages) in turn.writes {
            let Some(stream) = self.streams[worker] else { break };
            messages.iter_mut().for_each(|message| self.plan.maybe_alter(now, message));
            let (first, second): (Vec<_>, Vec<_>) =
                messages.into_iter().partition(|message| self.lane(message.traffic()) == 1);
            for messages in [first, second].into_iter().filter(|messages| !messages.is_empty()) {
                let arrives = self.travel(sent, worker, true, messages[0].traffic());
                let is_reliable = messages.iter().any(|message| self.is_calculation(message.job));
                for (arrives, messages) in self.plan.fates(worker, arrives, messages, is_reliable) {
                    self.schedule(arrives, Happening::Arrives(stream, messages));
                }
            }
        }
        for (at, sent) in turn.packets {
            self.schedule(at, Happening::Leaves(worker, sent));
        }
        if let Some(at) = turn.wakes_at {
            self.schedule(at, Happening::Wakes(worker));
        }
    }

    /// The counts of the coordinator that is running now.
    pub(super) fn totals(&self) -> Totals {
        self.cluster.status().totals.unwrap_or_default()
    }

    /// The ended jobs, in order, and the faults that struck them.
    pub(super) fn into_jobs(self) -> (Vec<Job>, Injected) {
        (self.ended.into_values().collect(), self.plan.injected)
    }

    /// The first job, and where the run's time went.
    pub(super) fn conclude(mut self) -> Simulated {
        let mut job = self.ended.remove(&1).unwrap_or_default();
        let seconds = |nanos: Nanos| nanos as f64 / 1e9;
        if let Some(statistics) = &mut job.statistics {
            statistics.seconds = seconds(self.last_end);
            statistics.nodes = self.workers.iter().map(|worker| worker.account().nodes).sum();
        }
        Simulated {
            job,
            search_seconds: seconds(self.workers.iter().map(|worker| worker.account().searching).sum()),
            message_seconds: seconds(self.workers.iter().map(|worker| worker.account().messaging).sum()),
            scheduler_seconds: seconds(self.cores[0].busy),
            link_seconds: seconds(self.link_out.busy),
            scheduler_cost: self.scheduler_cost,
            writes: self.writes,
            coordinator_seconds: seconds(self.cores.iter().map(|core| core.busy).sum()),
        }
    }
}

pub(super) fn bytes_of(messages: &[impl Message]) -> usize {
    FRAMING_BYTES + messages.iter().map(Message::encoded_len).sum::<usize>()
}
