//! A simulated worker. Its cores share one table and one link, and pay for searching, messages and applying entries alike.

use std::cell::{Ref, RefCell, RefMut};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, Yielder};
use plygrid_proto::{FromWorker, ToWorker};
use plygrid_run::RunError;
use plygrid_search::Tally;
use plygrid_store::Replica;
use plygrid_worker::{Action, Assignment, Control, Event, Port, Runner, Signals, absorb_entries, report_contradiction};

use super::world::{bytes_of, empty_replica};
use super::{Machines, Nanos, Profile};

/// Only the pages that a search touches are ever backed.
const STACK_BYTES: usize = 4 << 20;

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
    StreamEnded,
}

/// What a worker did in one turn.
pub(super) struct Turn {
    /// Each write with the time at which it left.
    pub(super) writes: Vec<(Nanos, Vec<FromWorker>)>,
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
    /// No message that is still to be sent can arrive before this.
    horizon: Nanos,
    /// By arrival, and then by the order of posting.
    inbox: BTreeMap<(Nanos, u64), Delivery>,
    posted: u64,
    writes: Vec<(Nanos, Vec<FromWorker>)>,
    account: Account,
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
            self.writes.push((self.cores[core].clock, messages));
        }
    }

    /// When a core has something to do.
    fn next_wake(&self) -> Option<Nanos> {
        let arrival = self.inbox.first_key_value().map(|(key, _)| key.0);
        let wake = |core: &Core| if core.is_busy || core.is_roused { Some(core.clock) } else { arrival };
        self.cores.iter().filter_map(wake).min()
    }

    /// Whichever core comes first takes what has arrived, and pays for it.
    fn receive(&mut self, core: usize) {
        while let Some(arrived) = self.inbox.first_entry().filter(|first| first.key().0 <= self.cores[core].clock) {
            let ((_, order), delivery) = arrived.remove_entry();
            let Delivery::Write(messages) = delivery else {
                // Nothing that was sent on a stream arrives after its end.
                self.inbox.retain(|key, _| key.1 > order);
                for core in &mut self.cores {
                    (core.unsent, core.is_orphaned) = (Vec::new(), true);
                }
                self.handle(core, Event::Disconnected);
                continue;
            };
            self.spend_on_messages(core, self.profile.worker_write_time(messages.len(), bytes_of(&messages)));
            for mut message in messages {
                let entries = absorb_entries(&mut message, &self.replica);
                self.spend_on_messages(core, (self.profile.entry_ns * entries as f64) as Nanos);
                self.cores[core].unsent.extend(report_contradiction(&self.replica, message.job));
                self.handle(core, Event::Message(message));
            }
        }
    }

    fn handle(&mut self, core: usize, event: Event) {
        let (now, mut actions) = (self.cores[core].clock, Vec::new());
        self.control.handle(Duration::from_nanos(now), event, &mut actions);
        for action in actions {
            let (Action::Start(thread, _) | Action::Signal(thread, _)) = action;
            let told = &mut self.cores[thread];
            if thread != core && !told.is_busy {
                (told.is_roused, told.clock) = (true, told.clock.max(now));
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
        let horizon = self.machine.borrow().horizon;
        if self.own().clock > horizon {
            self.suspend(true);
        }
        self.machine.borrow_mut().receive(self.core);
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
        drop(machine);
        self.synchronise();
        self.own().signals.take()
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
    pub(super) fn new(machines: &Machines, threads: usize, speed: f64, epoch: u64) -> Result<WorkerHost, RunError> {
        let replica = empty_replica(machines.table_bytes, epoch)?;
        let machine = Rc::new(RefCell::new(Machine {
            profile: machines.profile.with_workers_at(speed),
            replica: replica.clone(),
            control: Control::with(threads, Arc::new(plygrid_proto::Catalog::default())),
            cores: (0..threads).map(|_| Core::default()).collect(),
            horizon: 0,
            inbox: BTreeMap::new(),
            posted: 0,
            writes: Vec::new(),
            account: Account::default(),
        }));
        let start = |core| {
            let (machine, runner) = (machine.clone(), Runner::new(replica.clone()));
            let search = move |yielder: &_, ()| SimPort { machine: &machine, core, yielder }.search_for_ever(runner);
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
        // Cores that share a table must not run ahead of each other.
        self.machine.borrow_mut().horizon = if self.threads.len() > 1 { now } else { horizon };
        for (place, thread) in self.threads.iter_mut().enumerate() {
            let mut core = RefMut::map(self.machine.borrow_mut(), |machine| &mut machine.cores[place]);
            if !core.is_busy || core.clock <= now {
                (core.clock, core.is_roused) = (core.clock.max(now), false);
                drop(core);
                thread.resume(());
            }
        }
        let mut machine = self.machine.borrow_mut();
        self.wakes_at = machine.next_wake().map(|at| at.max(now));
        Some(Turn { writes: std::mem::take(&mut machine.writes), wakes_at: self.wakes_at })
    }

    pub(super) fn set_node_cost(&mut self, node_ns: f64) {
        self.machine.borrow_mut().profile.node_ns = node_ns;
    }

    pub(super) fn account(&self) -> Ref<'_, Account> {
        Ref::map(self.machine.borrow(), |machine| &machine.account)
    }
}
