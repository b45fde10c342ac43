//! The worker's stream to the coordinator.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{FutureExt, StreamExt, stream};
use plygrid_proto::work_client::WorkClient;
use plygrid_proto::{
    CATCH_UP_BYTES, Connection, Contact, DownloadRequest, Failed, FromWorker, Games, Hello, MAX_MESSAGE_BYTES, Machine,
    from_worker, root_cause, to_worker,
};
use plygrid_store::{Batch, Replica};
use plygrid_time::Clock;
use prost::Message;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tokio_util::sync::CancellationToken;
use tonic::{Code, Status};

use crate::peers::Listener;
use crate::threads::{Threads, Uplink};
use crate::transfer::FileClient;
use crate::{Event, Peering, absorb_entries, report_contradiction};

const FIRST_RETRY: Duration = Duration::from_millis(50);
const LONGEST_RETRY: Duration = Duration::from_secs(1);

/// Why a worker cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum WorkerError {
    /// The system gave it no threads, or no port.
    #[error("the worker cannot start: {0}")]
    Threads(#[from] std::io::Error),
    /// Trying again would not help.
    #[error("the coordinator refused this worker: {0}")]
    Refused(String),
}

/// A worker with its threads started. Dropping it stops them, and hands its tasks back.
pub struct Worker {
    name: String,
    instance: u64,
    pub(crate) threads: Threads,
    replica: Arc<Replica>,
    draining: CancellationToken,
    peering: Option<Peering>,
    machine: Option<Machine>,
}

impl Worker {
    /// Starts `threads` search threads that share the replica, for jobs of these games.
    pub fn new(
        name: String,
        threads: usize,
        replica: impl Into<Arc<Replica>>,
        clock: Clock,
        games: Arc<dyn Games>,
    ) -> Result<Worker, WorkerError> {
        let replica = replica.into();
        Ok(Worker {
            name,
            instance: fastrand::u64(..),
            threads: Threads::spawn(threads, &replica, clock, games)?,
            replica,
            draining: CancellationToken::new(),
            peering: None,
            machine: None,
        })
    }

    /// Exchanges entries with other workers directly. Without this it only dials out, and the coordinator relays them.
    pub fn peering(mut self, peering: Peering) -> Worker {
        self.peering = Some(peering);
        self
    }

    /// Tells its coordinator where it runs.
    pub fn on(mut self, machine: Machine) -> Worker {
        self.machine = Some(machine);
        self
    }

    /// Makes [`Worker::serve`] finish the tasks that it has begun, take no more, and return.
    pub fn drain(&self) {
        self.draining.cancel();
        self.threads.announce_leaving();
    }

    /// Works for the coordinator, and dials again whenever the stream ends, until it is drained or refused.
    pub async fn serve(&self, connection: Connection) -> Result<(), WorkerError> {
        self.threads.move_files_with(FileClient::new(connection.clone()));
        let (client, mut retry, mut logged) = (WorkClient::new(connection), FIRST_RETRY, None);
        let mut listener = None;
        loop {
            if let Some(peering) = &self.peering {
                peering.keep_listening(&mut listener, self.threads.inbox()).await?;
            }
            self.threads.relink(listener.as_ref());
            let (contact, mut was_attached) = (listener.as_ref().map(Listener::contact), false);
            let ending = self.attach(client.clone(), contact, &mut was_attached).await;
            self.threads.handle(Event::Disconnected);
            if self.draining.is_cancelled() {
                return Ok(());
            }
            let ending = match ending {
                Ok(epoch) => {
                    self.clear(epoch).await;
                    continue;
                }
                Err(ending) => ending,
            };
            if matches!(ending.code(), Code::FailedPrecondition | Code::InvalidArgument | Code::Unauthenticated) {
                return Err(WorkerError::Refused(ending.message().into()));
            }
            let cause = root_cause(&ending);
            if was_attached || logged.as_ref() != Some(&cause) {
                tracing::warn!("no coordinator ({cause}); trying again until there is one");
            }
            logged = Some(cause);
            retry = if was_attached { FIRST_RETRY } else { retry };
            tokio::time::sleep(retry).await;
            retry = LONGEST_RETRY.min(2 * retry);
        }
    }

    async fn clear(&self, epoch: u64) {
        // A search that is still stopping would write what it has derived from the old entries.
        self.threads.until_idle().await;
        let replica = self.replica.clone();
        let _ = tokio::task::spawn_blocking(move || replica.clear(epoch)).await;
        tracing::warn!(epoch, "the cluster's store is in another epoch, so this replica was cleared");
    }

    /// Serves one stream. Returns the epoch in which the replica must begin afresh, or why the stream ended.
    async fn attach(
        &self,
        mut client: WorkClient<Connection>,
        contact: Option<Contact>,
        was_attached: &mut bool,
    ) -> Result<u64, Status> {
        let (uplink, outgoing) = mpsc::unbounded_channel();
        let hello = Hello {
            store_epoch: self.replica.epoch(),
            instance: self.instance,
            contact,
            machine: self.machine.clone(),
            table_bytes: self.replica.table().bytes(),
            ..self.threads.games().greeting(self.name.clone(), self.threads.count())
        };
        let _ = uplink.send(vec![FromWorker { body: Some(from_worker::Body::Hello(hello)), ..FromWorker::default() }]);
        report_if_corrupt(&self.replica, 0, &uplink);
        self.threads.connect(uplink.clone());
        let mut incoming = tokio::select! {
            biased;
            () = self.draining.cancelled() => return Err(Status::cancelled("draining")),
            attached = client.attach(UnboundedReceiverStream::new(outgoing).flat_map(stream::iter).map(within_limit)) => attached?.into_inner(),
        };
        *was_attached = true;
        tracing::info!(name = self.name, threads = self.threads.count(), "attached to the coordinator");
        let mut transfers = JoinSet::new();
        transfers.spawn(download(client.clone(), self.replica.clone(), uplink.clone()));
        loop {
            // A message that needs no waiting for came in the same write as the one before.
            let ready = incoming.message().now_or_never();
            let writes = usize::from(ready.is_none());
            let next = if let Some(next) = ready { next } else { incoming.message().await };
            let Some(mut message) = next? else { break };
            if let Some(to_worker::Body::Ping(ping)) = message.body {
                let pong = FromWorker { body: Some(from_worker::Body::Pong(ping)), ..FromWorker::default() };
                let _ = uplink.send(vec![pong]);
                continue;
            }
            self.threads.charge(|done| (done.writes, done.messages, done.bytes) = (writes, 1, message.encoded_len()));
            match message.body {
                Some(to_worker::Body::Refill(_)) => drop(transfers.spawn(upload(client.clone(), self.replica.clone()))),
                Some(to_worker::Body::Clear(epoch)) => {
                    transfers.shutdown().await;
                    return Ok(epoch);
                }
                _ => {
                    if let entries @ 1.. = absorb_entries(&mut message, &self.replica) {
                        self.threads.charge(|done| done.entries = entries);
                        report_if_corrupt(&self.replica, message.job, &uplink);
                    }
                    self.threads.handle(Event::Message(message));
                }
            }
        }
        Err(Status::unavailable("the coordinator closed the stream"))
    }
}

/// Fails a task whose result is too large to send. It would end the stream, and do so again on every other worker.
fn within_limit(message: FromWorker) -> FromWorker {
    let task = match &message.body {
        Some(from_worker::Body::Finished(finished)) => finished.task,
        Some(from_worker::Body::Found(found)) => found.task,
        Some(from_worker::Body::Split(split)) => split.task,
        _ => return message,
    };
    let bytes = message.encoded_len();
    if bytes <= MAX_MESSAGE_BYTES {
        return message;
    }
    let reason = format!("its report is {bytes} bytes long, and a cluster takes {MAX_MESSAGE_BYTES}; use --sequential");
    FromWorker { body: Some(from_worker::Body::Failed(Failed { task, reason, ..Failed::default() })), ..message }
}

/// Tells the coordinator if the replica cannot be trusted.
fn report_if_corrupt(replica: &Replica, job: u64, uplink: &Uplink) {
    if let Some(report) = report_contradiction(replica, job) {
        let _ = uplink.send(vec![report]);
    }
}

/// Catches up with the coordinator's replica, beside the search. Failing only costs time.
async fn download(mut client: WorkClient<Connection>, replica: Arc<Replica>, uplink: Uplink) -> Result<(), Status> {
    let (mut incoming, mut received) = (client.download(DownloadRequest {}).await?.into_inner(), 0);
    while let Some(entries) = incoming.message().await? {
        let batch = Batch::try_from(entries).map_err(|error| Status::data_loss(error.to_string()))?;
        replica.catch_up(&batch);
        report_if_corrupt(&replica, 0, &uplink);
        received += batch.len();
    }
    tracing::info!(entries = received, "caught up with the coordinator's store");
    Ok(())
}

async fn upload(mut client: WorkClient<Connection>, replica: Arc<Replica>) -> Result<(), Status> {
    let batches = tokio::task::spawn_blocking(move || replica.newest(CATCH_UP_BYTES)).await.unwrap_or_default();
    client.upload(stream::iter(batches.into_iter().map(Into::into))).await.map(drop)
}
