//! A simulated worker. Its cores share one table and one link, and pay for searching, messages and applying entries alike.

use std::cell::{Ref, RefCell, RefMut};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, Yielder};
use plygrid_proto::{FromWorker, Latency, Packet, Peer, ToWorker};
use plygrid_run::RunError;
use plygrid_search::{Orders, Tally};
use plygrid_store::Replica;
use plygrid_worker::{
    Action, Assignment, Control, Event, Links, Mesh, Port, Runner, Signals, absorb_entries, report_contradiction,
};

use super::world::{Resource, bytes_of, empty_replica};
use super::{Machines, Nanos, Profile};

/// Only the pages that a search touches are ever backed.
const STACK_BYTES: usize = 4 << 20;
/// The threads of a team take turns after this many nodes, so each sees the others' results at most that much too soon.
const QUANTUM: u64 = 64;
/// A thread that waits at a split point looks for work this often, and more seldom after so many looks.
const SHORT_PAUSE: Nanos = 1000;
const LONG_PAUSE: Nanos = 50_000;
const SHORT_PAUSES: u32 = 500;
/// A packet that would wait longer for its host's link is dropped.
const LONGEST_BACKLOG: Nanos = 10_000_000;
const SLOW_LINK_DELAY: Nanos = 3_000_000_000;

/// Where a worker's core time went.
#[derive(Default)]
pub(super) struct Account {
    pub(super) nodes: u64,
    pub(super) searching: Nanos,
    pub(super) messaging: Nanos,
}

/// What reaches a worker.
pub(super) enum Delivery {
    Write(Vec<ToWorker>),
    Packet(Packet),
    StreamEnded,
}

/// A packet that has left a worker.
pub(super) struct Sent {
    pub(super) peer: u64,
    pub(super) packet: Packet,
    pub(super) latency: Latency,
}

/// What is wrong with the link to a peer.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ailment {
    Cut,
    Slow,
}

/// What a worker did in one turn.
pub(super) struct Turn {
    /// Each write with the time at which it left.
    pub(super) writes: Vec<(Nanos, Vec<FromWorker>)>,
    pub(super) packets: Vec<(Nanos, Sent)>,
    pub(super) wakes_at: Option<Nanos>,
}

/// One search thread's state.
#[derive(Default)]
struct Core {
    clock: Nanos,
    is_busy: bool,
    /// Whether another core has given it a task or a signal while it waited.
    is_roused: bool,
    /// Whether the running task came by a stream that has since ended.
    is_orphaned: bool,
    unsent: Vec<FromWorker>,
    next: Option<Assignment>,
    signals: Signals,
}

struct Machine {
    profile: Profile,
    replica: Arc<Replica>,
    control: Control,
    cores: Vec<Core>,
    /// Until this, no message that is still to be sent can arrive, and no other core does anything.
    horizon: Nanos,
    /// By arrival, and then by the order of posting.
    inbox: BTreeMap<(Nanos, u64), Delivery>,
    posted: u64,
    writes: Vec<(Nanos, Vec<FromWorker>)>,
    packets: Vec<(Nanos, Sent)>,
    link_out: Resource,
    /// By the peer's id, each with the time at which it ends.
    ailments: BTreeMap<u64, (Ailment, Nanos)>,
    account: Account,
}

/// A machine's links, as one of its cores uses them. They were dialled for some earlier job.
struct SimLinks<'a> {
    machine: &'a mut Machine,
    core: usize,
    read_interval: Duration,
}

impl SimLinks<'_> {
    fn has(&self, peer: u64, ailment: Ailment) -> bool {
        let SimLinks { machine, core, .. } = self;
        machine.ailments.get(&peer).is_some_and(|&(has, until)| has == ailment && machine.cores[*core].clock < until)
    }
}

impl Links for SimLinks<'_> {
    fn is_up(&mut self, peer: &Peer) -> bool {
        !self.has(peer.id, Ailment::Cut)
    }

    fn send(&mut self, peer: u64, packet: Packet, latency: Latency) -> bool {
        let is_slow = self.has(peer, Ailment::Slow);
        let SimLinks { machine, core, read_interval } = self;
        let bytes = bytes_of(std::slice::from_ref(&packet));
        machine.spend_on_messages(*core, machine.profile.packet_time(bytes));
        let now = machine.cores[*core].clock;
        if machine.link_out.free_at > now + LONGEST_BACKLOG {
            return false;
        }
        let left = machine.link_out.serve(now, machine.profile.wire_time(bytes));
        // It waits for its receiver to look.
        let left = left + read_interval.as_nanos() as Nanos / 2;
        machine.packets.push((left + if is_slow { SLOW_LINK_DELAY } else { 0 }, Sent { peer, packet, latency }));
        !is_slow
    }
}

impl Machine {
    fn spend_on_messages(&mut self, core: usize, duration: Nanos) {
        self.cores[core].clock += duration;
        self.account.messaging += duration;
    }

    fn flush(&mut self, core: usize) {
        let messages = std::mem::take(&mut self.cores[core].unsent);
        if !messages.is_empty() {
            self.spend_on_messages(core, self.profile.worker_write_time(messages.len(), bytes_of(&messages)));
            // It waits behind the packets that are leaving.
            self.writes.push((self.cores[core].clock.max(self.link_out.free_at), messages));
        }
    }

    /// Each core that has something to do, with the time.
    fn wakes(&self) -> impl Iterator<Item = (Nanos, usize)> {
        let arrival = self.inbox.first_key_value().map(|(key, _)| key.0);
        let wake = move |core: &Core| if core.is_busy || core.is_roused { Some(0) } else { arrival };
        self.cores.iter().enumerate().filter_map(move |(place, core)| Some((wake(core)?.max(core.clock), place)))
    }

    /// Whichever core comes first takes what has arrived, and pays for it.
    fn receive(&mut self, core: usize) {
        while let Some(arrived) = self.inbox.first_entry().filter(|first| first.key().0 <= self.cores[core].clock) {
            let ((_, order), delivery) = arrived.remove_entry();
            match delivery {
                Delivery::Write(messages) => self.read_write(core, messages),
                Delivery::Packet(packet) => self.read_packet(core, packet),
                Delivery::StreamEnded => {
                    // Nothing that was sent on a stream arrives after its end.
                    self.inbox.retain(|key, later| key.1 > order || matches!(later, Delivery::Packet(_)));
                    for core in &mut self.cores {
                        (core.unsent, core.is_orphaned) = (Vec::new(), true);
                    }
                    self.handle(core, Event::Disconnected);
                }
            }
        }
    }

    fn read_write(&mut self, core: usize, messages: Vec<ToWorker>) {
        self.spend_on_messages(core, self.profile.worker_write_time(messages.len(), bytes_of(&messages)));
        for mut message in messages {
            let entries = absorb_entries(&mut message, &self.replica);
            self.note_absorbed(core, message.job, entries);
            self.handle(core, Event::Message(message));
        }
    }

    fn read_packet(&mut self, core: usize, packet: Packet) {
        let (job, bytes) = (packet.job, bytes_of(std::slice::from_ref(&packet)));
        self.spend_on_messages(core, self.profile.packet_time(bytes));
        let Some(mesh) = self.control.mesh(job) else { return };
        let entries = mesh.take_in(packet, &self.replica);
        self.note_absorbed(core, job, entries);
    }

    fn note_absorbed(&mut self, core: usize, job: u64, entries: usize) {
        self.spend_on_messages(core, (self.profile.entry_ns * entries as f64) as Nanos);
        self.cores[core].unsent.extend(report_contradiction(&self.replica, job));
    }

    fn pass_on(&mut self, core: usize, mesh: &Mesh) {
        let now = Duration::from_nanos(self.cores[core].clock);
        mesh.pass_on(now, &mut SimLinks { machine: self, core, read_interval: mesh.read_interval() });
    }

    fn handle(&mut self, core: usize, event: Event) {
        self.consult(core, |control, now, actions| control.handle(now, event, actions));
    }

    fn consult(&mut self, core: usize, decide: impl FnOnce(&mut Control, Duration, &mut Vec<Action>)) {
        let (now, mut actions) = (self.cores[core].clock, Vec::new());
        decide(&mut self.control, Duration::from_nanos(now), &mut actions);
        for action in actions {
            let (Action::Start(thread, _) | Action::Signal(thread, _)) = action;
            let told = &mut self.cores[thread];
            if thread != core && !told.is_busy && !told.is_roused {
                // Waking a thread is most of what a write costs.
                (told.is_roused, told.clock) = (true, told.clock.max(now + self.profile.worker_write_ns as Nanos));
                self.horizon = self.horizon.min(told.clock);
            }
            match action {
                Action::Start(_, assignment) => {
                    (told.next, told.signals, told.is_orphaned) = (Some(assignment), Signals::default(), false)
                }
                Action::Signal(_, signal) => told.signals.raise(signal),
            }
        }
    }
}

/// A search thread's view of its machine.
struct SimPort<'a> {
    machine: &'a RefCell<Machine>,
    core: usize,
    yielder: &'a Yielder<(), ()>,
    /// Nodes since it last took messages and signals.
    unheeding: u64,
}

impl SimPort<'_> {
    fn own(&self) -> RefMut<'_, Core> {
        RefMut::map(self.machine.borrow_mut(), |machine| &mut machine.cores[self.core])
    }

    /// Lets the rest of the world run: until this core's clock if it is busy, and otherwise until something comes.
    fn suspend(&self, is_busy: bool) {
        self.own().is_busy = is_busy;
        self.yielder.suspend(());
    }

    /// Sends what is ready and takes what has arrived, after letting the rest of the world catch up if it must.
    fn synchronise(&self) {
        self.machine.borrow_mut().flush(self.core);
        self.keep_in_step();
        self.machine.borrow_mut().receive(self.core);
    }

    fn keep_in_step(&self) {
        let horizon = self.machine.borrow().horizon;
        if self.own().clock > horizon {
            self.suspend(true);
        }
    }

    fn idle_until(&self, is_ready: impl Fn(&Core) -> bool) {
        self.synchronise();
        while !is_ready(&self.own()) {
            self.machine.borrow_mut().flush(self.core);
            self.suspend(false);
            self.machine.borrow_mut().receive(self.core);
        }
    }

    fn search_for_ever(&mut self, mut runner: Runner) {
        loop {
            self.idle_until(|core| core.next.is_some());
            let Some(assignment) = self.own().next.take() else { continue };
            let overhead = self.machine.borrow().profile.task_ns as Nanos;
            self.machine.borrow_mut().spend_on_messages(self.core, overhead);
            runner.run(assignment, self);
            self.machine.borrow_mut().handle(self.core, Event::Free(self.core));
        }
    }
}

impl Port for SimPort<'_> {
    fn check_in(&mut self, work: Tally) -> Signals {
        let mut machine = self.machine.borrow_mut();
        machine.flush(self.core);
        let duration = (machine.profile.node_ns * work.nodes as f64) as Nanos;
        machine.cores[self.core].clock += duration;
        machine.account.searching += duration;
        machine.account.nodes += work.nodes;
        let is_alone = machine.cores.len() == 1;
        drop(machine);
        // A real thread looks at its mail less often than a team's threads take turns here.
        self.unheeding += work.nodes;
        if !is_alone && self.unheeding < Orders::CARRY_ON.poll_every && work.nodes >= self.quantum() {
            self.keep_in_step();
            return Signals::default();
        }
        self.unheeding = 0;
        self.synchronise();
        self.own().signals.take()
    }

    fn call_mates(&mut self) {
        self.machine.borrow_mut().consult(self.core, Control::assign_threads);
    }

    fn pass_on(&mut self, mesh: &Mesh) {
        self.machine.borrow_mut().pass_on(self.core, mesh);
    }

    fn pause(&mut self, waits: u32) {
        self.own().clock += if waits < SHORT_PAUSES { SHORT_PAUSE } else { LONG_PAUSE };
    }

    fn quantum(&self) -> u64 {
        QUANTUM
    }

    fn wait(&mut self) -> Signals {
        self.idle_until(|core| core.signals.end_wait());
        self.own().signals.take()
    }

    fn send(&mut self, messages: Vec<FromWorker>) {
        let mut core = self.own();
        if !core.is_orphaned {
            core.unsent.extend(messages);
        }
    }

    fn now(&self) -> Duration {
        Duration::from_nanos(self.own().clock)
    }
}

pub(super) struct WorkerHost {
    machine: Rc<RefCell<Machine>>,
    threads: Vec<Coroutine<(), (), ()>>,
    wakes_at: Option<Nanos>,
}

impl WorkerHost {
    /// A worker with an empty replica in `epoch`.
    pub(super) fn new(machines: &Machines, worker: usize, epoch: u64) -> Result<WorkerHost, RunError> {
        let threads = machines.threads[worker % machines.threads.len()];
        let replica = empty_replica(machines.table_bytes, epoch)?;
        let machine = Rc::new(RefCell::new(Machine {
            profile: machines.profile.with_workers_at(machines.layout.speed(worker)),
            replica: replica.clone(),
            control: Control::new(threads, Arc::new(machines.catalog())),
            cores: (0..threads).map(|_| Core::default()).collect(),
            horizon: 0,
            inbox: BTreeMap::new(),
            posted: 0,
            writes: Vec::new(),
            packets: Vec::new(),
            link_out: Resource::default(),
            ailments: BTreeMap::new(),
            account: Account::default(),
        }));
        let start = |core| {
            let (machine, runner) = (machine.clone(), Runner::new(replica.clone()));
            let search = move |yielder: &_, ()| {
                SimPort { machine: &machine, core, yielder, unheeding: 0 }.search_for_ever(runner)
            };
            Ok(Coroutine::with_stack(DefaultStack::new(STACK_BYTES).map_err(RunError::failed)?, search))
        };
        let threads = (0..threads).map(start).collect::<Result<_, RunError>>()?;
        Ok(WorkerHost { machine, threads, wakes_at: None })
    }

    pub(super) fn threads(&self) -> usize {
        self.threads.len()
    }

    pub(super) fn replica(&self) -> Arc<Replica> {
        self.machine.borrow().replica.clone()
    }

    /// Delivers at `arrives`. Returns whether the worker must be woken for it.
    pub(super) fn post(&mut self, arrives: Nanos, delivery: Delivery) -> bool {
        let mut machine = self.machine.borrow_mut();
        machine.posted += 1;
        let order = machine.posted;
        machine.inbox.insert((arrives, order), delivery);
        let can_take_it = |core: &Core| arrives.max(core.clock) < self.wakes_at.unwrap_or(Nanos::MAX);
        let is_sooner = machine.cores.iter().any(can_take_it);
        if is_sooner {
            self.wakes_at = Some(arrives);
        }
        is_sooner
    }

    /// Runs the worker from `now` to about `horizon`, unless this call has been overtaken by an earlier one.
    pub(super) fn run(&mut self, now: Nanos, horizon: Nanos) -> Option<Turn> {
        self.wakes_at.take_if(|at| *at == now)?;
        loop {
            let mut machine = self.machine.borrow_mut();
            let Some((at, place)) = machine.wakes().min().filter(|next| next.0 <= horizon) else { break };
            // Cores that share a table must not run ahead of each other.
            let others = machine.wakes().filter(|other| other.1 != place);
            machine.horizon = others.fold(horizon, |horizon, other| horizon.min(other.0));
            (machine.cores[place].clock, machine.cores[place].is_roused) = (at, false);
            drop(machine);
            self.threads[place].resume(());
        }
        let mut machine = self.machine.borrow_mut();
        self.wakes_at = machine.wakes().min().map(|(at, _)| at);
        let (writes, packets) = (std::mem::take(&mut machine.writes), std::mem::take(&mut machine.packets));
        Some(Turn { writes, packets, wakes_at: self.wakes_at })
    }

    pub(super) fn afflict(&mut self, peer: u64, ailment: Ailment, until: Nanos) {
        self.machine.borrow_mut().ailments.insert(peer, (ailment, until));
    }

    pub(super) fn set_node_cost(&mut self, node_ns: f64) {
        self.machine.borrow_mut().profile.node_ns = node_ns;
    }

    pub(super) fn account(&self) -> Ref<'_, Account> {
        Ref::map(self.machine.borrow(), |machine| &machine.account)
    }
}
