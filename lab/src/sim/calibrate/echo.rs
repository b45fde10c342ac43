//! Measures what a message costs, by bouncing messages over real gRPC on loopback, through the same hand-overs
//! between threads and tasks as in a worker and a coordinator. The worker's two threads share one core, on
//! which the sender keeps busy as a search would.

use std::sync::mpsc::TryRecvError;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use plygrid_proto::work_client::WorkClient;
use plygrid_proto::work_server::{Work, WorkServer};
use plygrid_proto::{
    ClusterStatus, DownloadRequest, Effort, Entries, FromWorker, StatusRequest, ToWorker, UploadReply, dial,
    from_worker, to_worker,
};
use plygrid_run::{RunError, block_on};
use plygrid_time::{keep_to_core, thread_time};
use tokio::sync::{mpsc, oneshot};
use tokio_stream::wrappers::{ReceiverStream, UnboundedReceiverStream};
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Response, Status, Streaming};

const ROUND_TRIPS: u32 = 4000;

struct Echo;

#[tonic::async_trait]
impl Work for Echo {
    type AttachStream = ReceiverStream<Result<ToWorker, Status>>;

    type DownloadStream = ReceiverStream<Result<Entries, Status>>;

    async fn download(&self, _: Request<DownloadRequest>) -> Result<Response<Self::DownloadStream>, Status> {
        Err(Status::unimplemented("an echo has no store"))
    }

    async fn upload(&self, _: Request<Streaming<Entries>>) -> Result<Response<UploadReply>, Status> {
        Err(Status::unimplemented("an echo has no store"))
    }

    async fn roster(&self, _: Request<StatusRequest>) -> Result<Response<ClusterStatus>, Status> {
        Err(Status::unimplemented("an echo has no workers"))
    }

    async fn attach(&self, request: Request<Streaming<FromWorker>>) -> Result<Response<Self::AttachStream>, Status> {
        let (mut incoming, (heard, mut commands), (downlink, outgoing)) =
            (request.into_inner(), mpsc::unbounded_channel(), mpsc::channel(1024));
        tokio::spawn(async move {
            while let Ok(Some(message)) = incoming.message().await {
                let _ = heard.send(message);
            }
        });
        tokio::spawn(async move {
            while let Some(FromWorker { job, body: Some(from_worker::Body::Entries(entries)), .. }) =
                commands.recv().await
            {
                let _ = downlink.try_send(Ok(ToWorker { job, body: Some(to_worker::Body::Entries(entries)) }));
            }
        });
        Ok(Response::new(ReceiverStream::new(outgoing)))
    }
}

/// The cost of one round trip, in nanoseconds. Each side makes one write and takes one.
pub(super) struct RoundTrip {
    pub(super) worker: f64,
    pub(super) coordinator: f64,
    pub(super) wall: f64,
}

/// Bounces bursts of `messages` messages of `bytes` bytes each.
pub(super) fn round_trip(messages: usize, bytes: usize) -> Result<RoundTrip, RunError> {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").map_err(RunError::failed)?;
    listener.set_nonblocking(true).map_err(RunError::failed)?;
    let address = listener.local_addr().map_err(RunError::failed)?.to_string();
    let (stop, stopped) = oneshot::channel::<()>();
    let (uplink, outgoing) = mpsc::unbounded_channel();
    let (replied, replies) = std::sync::mpsc::channel();
    let started = Instant::now();

    let (coordinator, worker) = std::thread::scope(|scope| {
        let server = scope.spawn(|| {
            keep_to_core(0);
            block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener).map_err(RunError::failed)?;
                let server = tonic::transport::Server::builder().add_service(WorkServer::new(Echo));
                tokio::select! {
                    _ = server.serve_with_incoming(TcpIncoming::from(listener).with_nodelay(Some(true))) => {}
                    _ = stopped => {}
                }
                Ok(thread_time())
            })
        });
        let link = scope.spawn(move || {
            keep_to_core(1);
            let _ = block_on(async {
                let stream = WorkClient::new(dial(&address, &Default::default())?)
                    .attach(UnboundedReceiverStream::new(outgoing).flat_map(stream::iter))
                    .await;
                let mut incoming = stream.map_err(RunError::failed)?.into_inner();
                for count in 1.. {
                    incoming.message().await.map_err(RunError::failed)?.ok_or(RunError::Interrupted)?;
                    if count % messages == 0 && replied.send(()).is_err() {
                        break;
                    }
                }
                Ok(())
            });
            thread_time()
        });
        let sender = scope.spawn(move || {
            keep_to_core(1);
            let body = from_worker::Body::Entries(Entries { packed: vec![1; bytes], ..Entries::default() });
            let message = FromWorker {
                job: 1,
                effort: Some(Effort { nodes: 1000, ..Effort::default() }),
                body: Some(body),
                task: 1,
            };
            let mut sending = Duration::ZERO;
            for _ in 0..ROUND_TRIPS {
                let before = thread_time();
                let _ = uplink.send(vec![message.clone(); messages]);
                sending += thread_time() - before;
                while let Err(cause) = replies.try_recv() {
                    if cause == TryRecvError::Disconnected {
                        return Err(RunError::failed("cannot send messages over loopback"));
                    }
                    std::thread::yield_now();
                }
            }
            drop(stop);
            Ok(sending)
        });
        let failed = |_| RunError::failed("a thread of the message test failed");
        let worker = sender.join().map_err(failed)?? + link.join().map_err(failed)?;
        Ok::<_, RunError>((server.join().map_err(failed)??, worker))
    })?;

    let each = |total: Duration| total.as_nanos() as f64 / f64::from(ROUND_TRIPS);
    Ok(RoundTrip { worker: each(worker), coordinator: each(coordinator), wall: each(started.elapsed()) })
}
