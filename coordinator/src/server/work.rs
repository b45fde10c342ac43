//! The service that workers attach to.

use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use plygrid_memory::{Claim, room};
use plygrid_proto::work_server::Work;
use plygrid_proto::{
    CATCH_UP_BYTES, ClusterStatus, Contact, DownloadRequest, Entries, FromWorker, Hello, MAX_THREADS, Refill,
    StatusRequest, ToWorker, UploadReply, from_worker, refusal, root_cause, to_worker,
};
use plygrid_store::{Batch, Replica};
use prost::Message;
use tokio::sync::{Semaphore, mpsc};
use tokio::time::MissedTickBehavior;
use tokio_stream::Stream;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status, Streaming};

use super::driver::{Downlink, Handle, stopping};
use super::pings::{PING_INTERVAL, Pings};
use crate::{Cluster, WorkerId};

/// Messages that may wait for one worker, and how many of them before entries are dropped.
const BACKLOG: usize = 1 << 14;
pub(super) const ENTRY_BACKLOG: usize = 64;
const MAX_NAME_BYTES: usize = 200;
const MAX_CERTIFICATE_BYTES: usize = 4096;
const MAX_MACHINE_BYTES: usize = 1024;

/// Each download is held in memory, of which it takes at most this part.
const DOWNLOAD_PART: usize = 8;
const DOWNLOADS: usize = 2;
/// How many of the first workers to attach are asked to refill a damaged replica.
const REFILLERS: u64 = 2;

pub(super) struct WorkService {
    driver: Handle,
    replica: Arc<Replica>,
    /// What a worker of this build would say.
    greeting: Hello,
    /// The epoch in which its replica lost entries, if it did.
    damaged_in: Option<u64>,
    downloads: Arc<Semaphore>,
    last_worker: AtomicU64,
}

impl WorkService {
    pub(super) fn new(driver: Handle, replica: Arc<Replica>, greeting: Hello) -> WorkService {
        let damaged_in = replica.lost_entries().then(|| replica.epoch());
        let downloads = Arc::new(Semaphore::new(DOWNLOADS));
        WorkService { driver, replica, greeting, damaged_in, downloads, last_worker: AtomicU64::new(0) }
    }
}

fn check(hello: &Hello, own: &Hello) -> Result<(), Status> {
    let describe = |Hello { protocol, version, evaluators, .. }: &Hello| {
        let (version, evaluators) = (version.escape_debug().to_string(), evaluators.escape_debug().to_string());
        format!("plygrid {version:.40} with protocol {protocol} and evaluators {evaluators:.400}")
    };
    if (hello.protocol, &hello.evaluators) != (own.protocol, &own.evaluators) {
        let [theirs, ours] = [hello, own].map(describe);
        return Err(Status::failed_precondition(format!("the worker is {theirs}; the coordinator is {ours}")));
    }
    let refuse = |cause| Err(Status::invalid_argument(cause));
    if !(1..=MAX_THREADS).contains(&hello.threads) {
        return refuse(format!("a worker has 1 to {MAX_THREADS} threads, not {}", hello.threads));
    }
    if hello.name.len() > MAX_NAME_BYTES || hello.name.contains(char::is_control) {
        return refuse(format!("a worker's name is at most {MAX_NAME_BYTES} bytes of plain text"));
    }
    if let Some(Contact { address, certificate }) = &hello.contact
        && (address.parse::<SocketAddr>().is_err() || certificate.len() > MAX_CERTIFICATE_BYTES)
    {
        return refuse(format!(
            "a worker's contact is IP:PORT and a certificate of at most {MAX_CERTIFICATE_BYTES} bytes"
        ));
    }
    if hello.machine.as_ref().is_some_and(|machine| machine.encoded_len() > MAX_MACHINE_BYTES) {
        return refuse(format!("a worker describes its machine in at most {MAX_MACHINE_BYTES} bytes"));
    }
    hello.engines.iter().try_for_each(|name| plygrid_proto::check_engine_name(name)).map_err(refusal)
}

/// Gives the driver a worker's stream, and pings the worker, until the stream ends.
async fn attend(
    driver: Handle,
    worker: WorkerId,
    hello: Hello,
    mut incoming: Streaming<FromWorker>,
    downlink: Downlink,
) {
    let name = hello.name.clone();
    // The driver ends the stream by dropping its sender, so no other may be kept.
    let weak_downlink = downlink.downgrade();
    driver.tell(move |driver| driver.attach(worker, hello, downlink));
    let send = |message| {
        if let Some(downlink) = weak_downlink.upgrade() {
            let _ = downlink.try_send(Ok(message));
        }
    };
    let mut pings = Pings::new();
    let mut ticks = tokio::time::interval(PING_INTERVAL);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        let received = tokio::select! {
            biased;
            received = incoming.message() => received,
            _ = ticks.tick() => {
                send(pings.ping());
                continue;
            }
        };
        match received {
            Ok(Some(FromWorker { body: Some(from_worker::Body::Pong(pong)), .. })) => {
                let round_trip = pings.take(pong);
                driver.tell(move |driver| driver.cluster.note_ping(worker, round_trip));
                if pings.want_another() {
                    send(pings.ping());
                }
            }
            Ok(Some(message)) => driver.tell(move |driver| driver.hear(worker, message)),
            Ok(None) => break tracing::info!(name, "worker left"),
            Err(status) => break tracing::info!(name, cause = root_cause(&status), "worker's stream broke"),
        }
    }
    driver.tell(move |driver| driver.detach(worker));
}

#[tonic::async_trait]
impl Work for WorkService {
    type AttachStream = ReceiverStream<Result<ToWorker, Status>>;

    type DownloadStream = Pin<Box<dyn Stream<Item = Result<Entries, Status>> + Send>>;

    async fn download(&self, _request: Request<DownloadRequest>) -> Result<Response<Self::DownloadStream>, Status> {
        let permit = self.downloads.clone().acquire_owned().await;
        let replica = self.replica.clone();
        let bytes = CATCH_UP_BYTES.min(room() / DOWNLOAD_PART);
        let read = move || Claim::for_request(bytes).map(|claim| (replica.newest(bytes), claim));
        let read = tokio::task::spawn_blocking(read).await.map_err(|_| stopping())?;
        let (batches, claim) = read.map_err(|shortage| Status::resource_exhausted(shortage.to_string()))?;
        let entries = batches.into_iter().map(move |batch| {
            let _held_until_the_end = (&permit, &claim);
            Ok(batch.into())
        });
        Ok(Response::new(Box::pin(tokio_stream::iter(entries))))
    }

    async fn upload(&self, request: Request<Streaming<Entries>>) -> Result<Response<UploadReply>, Status> {
        let epoch = self.damaged_in.ok_or_else(|| Status::failed_precondition("no refill was asked for"))?;
        let (mut incoming, mut received) = (request.into_inner(), 0);
        while let Some(entries) = incoming.message().await? {
            let batch = Batch::try_from(entries).map_err(|error| Status::data_loss(error.to_string()))?;
            received += batch.len();
            let refill = move |cluster: &mut Cluster, now, outbox: &mut _| cluster.refill(now, epoch, &batch, outbox);
            self.driver.ask(move |driver| driver.decide(refill)).await?;
        }
        tracing::info!(entries = received, "store refilled from a worker");
        Ok(Response::new(UploadReply {}))
    }

    async fn roster(&self, _request: Request<StatusRequest>) -> Result<Response<ClusterStatus>, Status> {
        self.driver.status().await.map(Response::new)
    }

    async fn attach(&self, request: Request<Streaming<FromWorker>>) -> Result<Response<Self::AttachStream>, Status> {
        let mut incoming = request.into_inner();
        let Some(from_worker::Body::Hello(hello)) = incoming.message().await?.and_then(|first| first.body) else {
            return Err(Status::invalid_argument("a worker's stream must begin with Hello"));
        };
        check(&hello, &self.greeting)?;
        let worker = self.last_worker.fetch_add(1, Ordering::Relaxed) + 1;
        tracing::info!(name = hello.name, threads = hello.threads, "worker joined");
        let (downlink, outgoing) = mpsc::channel(BACKLOG);
        if self.damaged_in == Some(hello.store_epoch) && worker <= REFILLERS {
            let _ = downlink.try_send(Ok(ToWorker { job: 0, body: Some(to_worker::Body::Refill(Refill {})) }));
        }
        tokio::spawn(attend(self.driver.clone(), worker, hello, incoming, downlink));
        Ok(Response::new(ReceiverStream::new(outgoing)))
    }
}
