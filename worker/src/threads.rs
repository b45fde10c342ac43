//! The search threads, away from the async runtime, and the mailboxes through which [`Control`] reaches them.

use std::io;
use std::sync::{Arc, Weak};
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::{Condvar, Mutex, RwLock};
use plygrid_proto::{FromWorker, Games, Leaving, Packet, from_worker::Body};
use plygrid_search::{STACK_BYTES, Tally};
use plygrid_store::Replica;
use plygrid_time::{Clock, Work, process_time};
use prost::Message;
use tokio::sync::mpsc::UnboundedSender;

use crate::peers::{Listener, Sockets};
use crate::transfer::FileClient;
use crate::{
    Action, Assignment, Control, Event, Mesh, Port, Receipt, Runner, Signal, Signals, Transfer, report_contradiction,
};

/// How far a paced search may run ahead of its clock. Less would spend the host on waking up.
pub(crate) const PACING_QUANTUM: Duration = Duration::from_micros(60);

pub(crate) type Uplink = UnboundedSender<Vec<FromWorker>>;

#[derive(Default)]
struct Mail {
    /// A task answers on the stream that it came by, so that no answer reaches a later coordinator.
    next: Option<(Assignment, Uplink)>,
    signals: Signals,
    quit: bool,
}

#[derive(Default)]
struct Mailbox {
    mail: Mutex<Mail>,
    changed: Condvar,
}

impl Mailbox {
    fn post(&self, change: impl FnOnce(&mut Mail)) {
        change(&mut self.mail.lock());
        self.changed.notify_one();
    }
}

struct Shared {
    /// Threads drive the control themselves, so a queued task starts without a trip through the runtime.
    control: Mutex<(Control, Option<Uplink>)>,
    mailboxes: Vec<Mailbox>,
    files: Mutex<Option<FileClient>>,
    sockets: RwLock<Option<Arc<Sockets>>>,
    replica: Arc<Replica>,
    clock: Clock,
}

impl Shared {
    fn handle(&self, event: Event) {
        self.consult(|control, now, actions| control.handle(now, event, actions));
    }

    /// Has the control decide something, and does what it says.
    fn consult(&self, decide: impl FnOnce(&mut Control, Duration, &mut Vec<Action>)) {
        let mut actions = Vec::new();
        let (control, uplink) = &mut *self.control.lock();
        decide(control, self.clock.now(), &mut actions);
        let Some(uplink) = uplink else { return };
        for action in actions {
            match action {
                Action::Start(thread, assignment) => self.mailboxes[thread].post(|mail| {
                    (mail.next, mail.signals) = (Some((assignment, uplink.clone())), Signals::default());
                }),
                Action::Signal(thread, signal) => self.mailboxes[thread].post(|mail| mail.signals.raise(signal)),
            }
        }
    }

    fn pass_on(&self, mesh: &Mesh) {
        if let Some(sockets) = &*self.sockets.read() {
            mesh.pass_on(self.clock.now(), &mut &**sockets);
            sockets.poll(|| mesh.read_interval(), |packet| self.take_in(packet));
        }
    }

    fn take_in(&self, packet: Packet) {
        let (job, bytes) = (packet.job, packet.encoded_len());
        let Some(mesh) = self.control.lock().0.mesh(job) else { return };
        let entries = mesh.take_in(packet, &self.replica);
        self.clock.charge(|done| (done.packets, done.bytes, done.entries) = (1, bytes, entries), PACING_QUANTUM);
        if let Some(report) = report_contradiction(&self.replica, job) {
            self.control.lock().1.iter().for_each(|uplink| drop(uplink.send(vec![report.clone()])));
        }
    }

    fn search_until_quit(&self, thread: usize, mut runner: Runner) {
        // On Linux this applies to the one thread, and lets messages and pings interrupt the search at once.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::nice(5);
        let mailbox = &self.mailboxes[thread];
        loop {
            let mut mail = mailbox.mail.lock();
            mailbox.changed.wait_while(&mut mail, |mail| mail.next.is_none() && !mail.quit);
            let Some((assignment, uplink)) = mail.next.take().filter(|_| !mail.quit) else { return };
            drop(mail);
            self.clock.set_working(true);
            runner.run(assignment, &mut ThreadPort { mailbox, uplink, shared: self, clock: &self.clock });
            self.clock.set_working(false);
            self.handle(Event::Free(thread));
        }
    }
}

struct ThreadPort<'a> {
    mailbox: &'a Mailbox,
    uplink: Uplink,
    shared: &'a Shared,
    clock: &'a Clock,
}

impl Port for ThreadPort<'_> {
    fn check_in(&mut self, work: Tally) -> Signals {
        self.clock.charge(|done| done.nodes = work.nodes as usize, PACING_QUANTUM);
        self.mailbox.mail.lock().signals.take()
    }

    fn wait(&mut self) -> Signals {
        self.clock.set_working(false);
        let mut mail = self.mailbox.mail.lock();
        self.mailbox.changed.wait_while(&mut mail, |mail| !mail.signals.end_wait());
        self.clock.set_working(true);
        mail.signals.take()
    }

    fn send(&mut self, mut messages: Vec<FromWorker>) {
        let bytes = || messages.iter().map(Message::encoded_len).sum();
        self.clock
            .charge(|done| (done.writes, done.messages, done.bytes) = (1, messages.len(), bytes()), PACING_QUANTUM / 6);
        if let Some(effort) = messages.first_mut().and_then(|first| first.effort.as_mut()) {
            effort.slipped_ns = self.clock.take_slip().as_nanos() as u64;
            effort.process_cpu_ns = process_time().as_nanos() as u64;
        }
        // If the stream has ended, a stop is on its way.
        let _ = self.uplink.send(messages);
    }

    fn now(&self) -> Duration {
        self.clock.now()
    }

    fn dispatch(&mut self, transfer: Transfer) -> Option<Receipt> {
        self.shared.files.lock().as_ref().map(|files| files.send(transfer))
    }

    fn call_mates(&mut self) {
        self.shared.consult(Control::assign_threads);
    }

    fn pass_on(&mut self, mesh: &Mesh) {
        self.shared.pass_on(mesh);
    }
}

/// Where packets go that arrive while no thread searches. It must not keep the replica open.
pub(crate) struct Inbox {
    shared: Weak<Shared>,
    pub(crate) clock: Clock,
}

impl Inbox {
    pub(crate) fn take_in(&self, packet: Packet) {
        if let Some(shared) = self.shared.upgrade() {
            shared.take_in(packet);
        }
    }
}

/// Running search threads. Dropping this stops them.
pub(crate) struct Threads {
    shared: Arc<Shared>,
    handles: Vec<JoinHandle<()>>,
}

impl Threads {
    pub(crate) fn spawn(
        count: usize,
        replica: &Arc<Replica>,
        clock: Clock,
        games: Arc<dyn Games>,
    ) -> io::Result<Threads> {
        let mailboxes = (0..count).map(|_| Mailbox::default()).collect();
        let shared = Arc::new(Shared {
            control: Mutex::new((Control::new(count, games), None)),
            mailboxes,
            files: Mutex::default(),
            sockets: RwLock::default(),
            replica: replica.clone(),
            clock,
        });
        let mut threads = Threads { shared, handles: Vec::new() };
        for thread in 0..count {
            let (shared, runner) = (threads.shared.clone(), Runner::new(replica.clone()));
            let builder = std::thread::Builder::new().name(format!("search-{thread}")).stack_size(STACK_BYTES);
            threads.handles.push(builder.spawn(move || shared.search_until_quit(thread, runner))?);
        }
        Ok(threads)
    }

    pub(crate) fn games(&self) -> Arc<dyn Games> {
        self.shared.control.lock().0.games.clone()
    }

    pub(crate) fn count(&self) -> usize {
        self.handles.len()
    }

    /// Sends the answers to later tasks up this stream.
    pub(crate) fn connect(&self, uplink: Uplink) {
        self.shared.control.lock().1 = Some(uplink);
    }

    pub(crate) fn inbox(&self) -> Inbox {
        Inbox { shared: Arc::downgrade(&self.shared), clock: self.shared.clock.clone() }
    }

    /// Closes the links to other workers, whose ids may now mean others. Later ones are dialled only if it listens.
    pub(crate) fn relink(&self, listener: Option<&Listener>) {
        let sockets = listener.map(|listener| listener.sockets.clone());
        *self.shared.sockets.write() = sockets.inspect(|sockets| sockets.forget_peers());
    }

    /// Moves the files of later tasks through this client.
    pub(crate) fn move_files_with(&self, files: FileClient) {
        *self.shared.files.lock() = Some(files);
    }

    /// Tells the coordinator that this worker takes no more tasks.
    pub(crate) fn announce_leaving(&self) {
        let leaving = FromWorker { body: Some(Body::Leaving(Leaving {})), ..FromWorker::default() };
        self.shared.control.lock().1.iter().for_each(|uplink| drop(uplink.send(vec![leaving.clone()])));
    }

    /// Returns when no thread has a task.
    pub(crate) async fn until_idle(&self) {
        while !self.shared.control.lock().0.is_idle() {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }

    /// If paced, pays for what has arrived.
    pub(crate) fn charge(&self, count: impl FnOnce(&mut Work)) {
        self.shared.clock.charge(count, PACING_QUANTUM);
    }

    pub(crate) fn handle(&self, event: Event) {
        self.shared.handle(event);
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.relink(None);
        for mailbox in &self.shared.mailboxes {
            mailbox.post(|mail| {
                mail.quit = true;
                mail.signals.raise(Signal::Stop);
            });
        }
        self.handles.drain(..).for_each(|handle| drop(handle.join()));
    }
}
