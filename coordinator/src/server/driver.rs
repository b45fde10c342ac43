//! Gives the [`Cluster`] its clock, its timer and its streams.

use std::collections::{HashMap, HashSet};
use std::io;
use std::time::Duration;

use plygrid_proto::store_server::Store;
use plygrid_proto::{
    ClearRequest, ClusterStatus, FromWorker, Hello, Job, Latency, Machine, ToWorker, from_worker, to_worker,
};
use plygrid_store::ENTRY_BYTES;
use plygrid_time::{Clock, Timer, Work};
use prost::Message;
use tokio::sync::{mpsc, oneshot};
use tonic::{Request, Response, Status};

use super::ServerOptions;
use super::jobs::JobService;
use crate::loading::Loaded;
use crate::{Cluster, DelayLine, Event, InFlight, JobId, Output, Overview, Submission, WorkerId};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

/// How far a paced coordinator may run ahead of its clock.
const PACING_QUANTUM: Duration = Duration::from_micros(10);

pub(super) type Downlink = mpsc::Sender<Result<ToWorker, Status>>;

type Order = Box<dyn FnOnce(&mut Driver) + Send>;

/// How the services reach the driver, which obeys them in order.
#[derive(Clone)]
pub(super) struct Handle(mpsc::UnboundedSender<Order>);

pub(super) fn stopping() -> Status {
    Status::unavailable("the coordinator is stopping")
}

impl Handle {
    pub(super) fn new() -> (Handle, mpsc::UnboundedReceiver<Order>) {
        let (sender, orders) = mpsc::unbounded_channel();
        (Handle(sender), orders)
    }

    pub(super) fn tell(&self, order: impl FnOnce(&mut Driver) + Send + 'static) {
        let _ = self.0.send(Box::new(order));
    }

    pub(super) async fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(&mut Driver) -> T + Send + 'static,
    ) -> Result<T, Status> {
        let (reply, answer) = oneshot::channel();
        self.tell(|driver| drop(reply.send(question(driver))));
        answer.await.map_err(|_| stopping())
    }

    /// The workers and the queue.
    pub(super) async fn status(&self) -> Result<ClusterStatus, Status> {
        self.ask(|driver| driver.status()).await
    }
}

#[tonic::async_trait]
impl Store for Handle {
    async fn clear(&self, _request: Request<ClearRequest>) -> Result<Response<ClusterStatus>, Status> {
        self.tell(|driver| driver.decide(Cluster::clear_store));
        self.status().await.map(Response::new)
    }
}

fn count_received(message: &FromWorker, work: &mut Work) {
    // The first message of each write brings the effort.
    (work.writes, work.messages, work.bytes) = (message.effort.is_some().into(), 1, message.encoded_len());
    if let Some(from_worker::Body::Entries(entries)) = &message.body {
        work.entries = entries.packed.len() / ENTRY_BYTES;
    }
}

fn count_decided(steps: u64, outbox: &[Output], work: &mut Work) {
    let mut workers = HashSet::new();
    for output in outbox {
        if let Output::Send(worker, message) = output {
            workers.insert(worker);
            (work.messages, work.bytes) = (work.messages + 1, work.bytes + message.encoded_len());
        }
    }
    (work.nodes, work.writes) = (steps as usize, workers.len());
}

pub(super) struct Driver {
    pub(super) cluster: Cluster,
    orders: mpsc::UnboundedReceiver<Order>,
    jobs: JobService,
    clock: Clock,
    machine: Option<Machine>,
    downlinks: HashMap<WorkerId, Downlink>,
    delays: DelayLine,
    unfinished: usize,
    next_progress: Duration,
}

impl Driver {
    pub(super) fn new(
        cluster: Cluster,
        jobs: JobService,
        options: &ServerOptions,
        orders: mpsc::UnboundedReceiver<Order>,
    ) -> Driver {
        let (downlinks, unfinished) = Default::default();
        Driver {
            cluster,
            orders,
            jobs,
            clock: options.clock.clone(),
            machine: options.machine.clone(),
            downlinks,
            delays: DelayLine::new(0),
            unfinished,
            next_progress: Duration::ZERO,
        }
    }

    pub(super) async fn run(mut self) -> io::Result<()> {
        let (mut timer, mut set_for) = (Timer::new()?, None);
        loop {
            tokio::select! {
                biased;
                Some(order) = self.orders.recv() => order(&mut self),
                rung = timer.rung() => set_for = rung.map(|()| None)?,
            }
            self.do_what_is_due();
            let progress = (self.unfinished > 0).then_some(self.next_progress);
            let deadline =
                [self.cluster.next_deadline(), self.delays.next_deadline(), progress].into_iter().flatten().min();
            // A timer that rings early costs less than setting it after every message.
            if let Some(deadline) = deadline.filter(|&deadline| set_for.is_none_or(|set| deadline < set)) {
                timer.set(self.clock.until(deadline))?;
                set_for = Some(deadline);
            }
        }
    }

    pub(super) fn attach(&mut self, worker: WorkerId, hello: Hello, downlink: Downlink) {
        self.downlinks.insert(worker, downlink);
        self.handle(Event::Joined(worker, hello));
    }

    pub(super) fn hear(&mut self, worker: WorkerId, message: FromWorker) {
        self.clock.charge(|work| count_received(&message, work), PACING_QUANTUM);
        self.pass(InFlight::Inbound(worker, message));
    }

    pub(super) fn detach(&mut self, worker: WorkerId) {
        self.downlinks.remove(&worker);
        self.handle(Event::Left(worker));
    }

    pub(super) fn submit(&mut self, id: JobId, submission: Submission, loaded: Option<Loaded>) {
        self.delays.add_job(id, submission.job.spec.as_ref().and_then(|spec| spec.latency).unwrap_or_default());
        self.unfinished += 1;
        self.decide(|cluster, now, outbox| cluster.submit(now, id, submission, loaded, outbox));
    }

    fn status(&self) -> ClusterStatus {
        ClusterStatus {
            latency: Some(*self.jobs.latency.lock()),
            machine: self.machine.clone(),
            ..self.cluster.status()
        }
    }

    pub(super) fn overview(&self) -> Overview {
        let mut delayed: HashMap<WorkerId, usize> = HashMap::new();
        for parcel in self.delays.held() {
            if let InFlight::Outbound(worker, ToWorker { body: Some(to_worker::Body::Entries(entries)), .. }) = parcel {
                *delayed.entry(*worker).or_default() += entries.packed.len() / ENTRY_BYTES;
            }
        }
        self.cluster.overview(self.clock.now(), |worker| delayed.get(&worker).copied().unwrap_or(0))
    }

    pub(super) fn retime(&mut self, latency: Latency) {
        let jobs = self.cluster.set_latency(self.clock.now(), latency);
        let mut held: Vec<_> = jobs.into_iter().flat_map(|id| self.delays.retime(id, latency)).collect();
        // The answers to inbound messages must not overtake what was already on its way out.
        held.sort_by_key(|parcel| matches!(parcel, InFlight::Inbound(..)));
        held.into_iter().for_each(|parcel| self.deliver(parcel));
    }

    fn do_what_is_due(&mut self) {
        while let Some(parcel) = self.delays.release(self.clock.now()) {
            self.deliver(parcel);
        }
        let now = self.clock.now();
        if self.cluster.next_deadline().is_some_and(|deadline| deadline <= now) {
            self.handle(Event::Tick);
        }
        if now >= self.next_progress {
            self.next_progress = now + PROGRESS_INTERVAL;
            self.cluster.progress(now).for_each(|(id, job)| self.jobs.queue.publish(id, self.with_latency(id, job)));
        }
    }

    fn with_latency(&self, id: JobId, mut job: Job) -> Job {
        if let Some(statistics) = &mut job.statistics {
            statistics.latency = self.delays.achieved(id);
        }
        job
    }

    pub(super) fn handle(&mut self, event: Event) {
        self.decide(|cluster, now, outbox| cluster.handle(now, event, outbox));
    }

    pub(super) fn decide(&mut self, decide: impl FnOnce(&mut Cluster, Duration, &mut Vec<Output>)) {
        let (mut outbox, steps) = (Vec::new(), self.cluster.steps());
        decide(&mut self.cluster, self.clock.now(), &mut outbox);
        self.clock.charge(|work| count_decided(self.cluster.steps() - steps, &outbox, work), PACING_QUANTUM);
        for (id, submission) in self.cluster.take_loads() {
            tokio::spawn(self.jobs.clone().load(id, submission));
        }
        for output in outbox {
            match output {
                Output::Send(worker, message) => self.pass(InFlight::Outbound(worker, message)),
                Output::Release(worker) => drop(self.downlinks.remove(&worker)),
                Output::Checkpoint(id, checkpoint) => self.jobs.save_checkpoint(id, *checkpoint),
                Output::Refuted(epoch) => self.jobs.refute(epoch),
                Output::Ended(id, job) => {
                    self.jobs.conclude(id, self.with_latency(id, *job));
                    self.delays.remove_job(id);
                    self.unfinished -= 1;
                }
            }
        }
    }

    fn pass(&mut self, parcel: InFlight) {
        if let Some(parcel) = self.delays.admit(self.clock.now(), parcel) {
            self.deliver(parcel);
        }
    }

    fn deliver(&mut self, parcel: InFlight) {
        let (worker, message) = match parcel {
            InFlight::Inbound(worker, message) => return self.handle(Event::Message(worker, message)),
            InFlight::Outbound(worker, message) => (worker, message),
        };
        let Some(downlink) = self.downlinks.get(&worker) else { return };
        // Entries only save time, so a worker that falls behind goes without. One that cannot even take its
        // orders has its stream closed, and dials again.
        let is_behind = downlink.max_capacity() - downlink.capacity() > super::work::ENTRY_BACKLOG;
        if !(is_behind && matches!(message.body, Some(to_worker::Body::Entries(_))))
            && downlink.try_send(Ok(message)).is_err()
        {
            self.downlinks.remove(&worker);
        }
    }
}
