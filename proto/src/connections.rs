//! Serving a port: only so many connections are accepted, and silent ones are closed.

use std::error::Error;
use std::io;
use std::pin::pin;
use std::time::{Duration, Instant};

use axum::Router;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto::Builder;
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, BufReader};
use tokio::task::JoinSet;
use tokio_io_timeout::TimeoutReader;
use tokio_stream::{Stream, StreamExt};

use crate::{Identity, PING_INTERVAL, PING_TIMEOUT};

/// How long a peer has for its first byte or its TLS handshake. A gRPC peer answers a ping every second after that.
pub const PATIENCE: Duration = Duration::from_secs(5);
/// HTTP has no pings, and a request may take a while.
const HTTP_PATIENCE: Duration = Duration::from_secs(60);
const ACCEPT_RETRY: Duration = Duration::from_millis(100);
const WARNING_INTERVAL: Duration = Duration::from_secs(10);

/// What a port speaks.
#[derive(Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub enum Protocol {
    Grpc,
    /// gRPC within one process. Silence there means only that the process was paused, so it closes nothing.
    InProcess,
    Http,
}

/// What is served on one port.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Service {
    pub protocol: Protocol,
    pub router: Router,
    /// For TLS.
    pub identity: Option<Identity>,
}

impl Service {
    /// Serves up to `most` connections at once, until no more can come. Dropping it closes them.
    pub async fn serve<C>(self, incoming: impl Stream<Item = io::Result<C>>, most: usize)
    where
        C: AsyncRead + AsyncWrite + Send + 'static,
    {
        let mut incoming = pin!(incoming);
        let mut open = JoinSet::new();
        let mut next_warning = Instant::now();
        let mut warn = |warning: String| {
            if Instant::now() >= next_warning {
                tracing::warn!("{warning}");
                next_warning = Instant::now() + WARNING_INTERVAL;
            }
        };
        while let Some(accepted) = incoming.next().await {
            match accepted {
                Ok(connection) => drop(open.spawn(self.clone().greet(connection))),
                Err(error) => {
                    warn(format!("cannot accept a connection: {error}"));
                    tokio::time::sleep(ACCEPT_RETRY).await;
                }
            }
            while open.try_join_next().is_some() {}
            if open.len() >= most {
                warn(format!("all {most} connections that the file limit (ulimit -n) allows are in use"));
                open.join_next().await;
            }
        }
    }

    async fn greet(self, connection: impl AsyncRead + AsyncWrite + Send + 'static) -> Ended {
        if self.protocol == Protocol::InProcess {
            return self.answer(Box::pin(connection)).await;
        }
        let mut watched = TimeoutReader::new(connection);
        watched.set_timeout(Some(if self.protocol == Protocol::Grpc { PATIENCE } else { HTTP_PATIENCE }));
        let mut connection = BufReader::new(Box::pin(watched));
        tokio::time::timeout(PATIENCE, connection.fill_buf()).await??;
        let Some(identity) = &self.identity else { return self.answer(connection).await };
        let tls = identity.acceptor(if self.protocol == Protocol::Grpc { "h2" } else { "http/1.1" });
        self.answer(tokio::time::timeout(PATIENCE, tls.accept(connection)).await??).await
    }

    async fn answer(self, connection: impl AsyncRead + AsyncWrite + Send + Unpin + 'static) -> Ended {
        let builder = Builder::new(TokioExecutor::new());
        let mut builder = if self.protocol == Protocol::Http { builder.http1_only() } else { builder.http2_only() };
        // A batch watches each of its jobs on a stream of its own.
        builder.http2().max_concurrent_streams(None);
        let interval = (self.protocol == Protocol::Grpc).then_some(PING_INTERVAL);
        builder.http2().timer(TokioTimer::new()).keep_alive_interval(interval).keep_alive_timeout(PING_TIMEOUT);
        builder.serve_connection(TokioIo::new(connection), TowerToHyperService::new(self.router)).await
    }
}

/// How a connection ended, which only its peer cares about.
type Ended = Result<(), Box<dyn Error + Send + Sync>>;
