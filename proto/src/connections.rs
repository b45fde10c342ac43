//! What plygrid's servers do with connections: silent ones are closed, and only so many are accepted.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use futures_util::stream::{self, Stream, StreamExt};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, Sleep};
use tonic::transport::server::Connected;

/// How long a peer has for its first byte or its TLS handshake. A gRPC peer answers a ping every second after that.
pub const PATIENCE: Duration = Duration::from_secs(5);
const ACCEPT_RETRY: Duration = Duration::from_millis(100);
const WARNING_INTERVAL: Duration = Duration::from_secs(10);

/// Takes connections while there are fewer than `most`. One that has spoken is closed after a silence of `patience`.
pub fn accept<C>(
    incoming: impl Stream<Item = io::Result<C>>,
    most: usize,
    patience: Duration,
) -> impl Stream<Item = Watched<C>> {
    let state = (Box::pin(incoming), Arc::new(Semaphore::new(most)), Warnings(None));
    stream::unfold(state, move |(mut incoming, places, mut warnings)| async move {
        if places.available_permits() == 0 {
            warnings.warn(&format!("all {most} connections that the file limit (ulimit -n) allows are in use"));
        }
        let place = places.clone().acquire_owned().await.ok()?;
        let connection = loop {
            match incoming.next().await? {
                Ok(connection) => break connection,
                Err(error) => warnings.warn(&format!("cannot accept a connection: {error}")),
            }
            tokio::time::sleep(ACCEPT_RETRY).await;
        };
        let timer = Box::pin(tokio::time::sleep(PATIENCE));
        let watched = Watched { connection, timer, patience, was_heard: false, _place: place };
        Some((watched, (incoming, places, warnings)))
    })
}

/// When the last one was logged.
struct Warnings(Option<Instant>);

impl Warnings {
    fn warn(&mut self, warning: &str) {
        if self.0.is_none_or(|last| last.elapsed() >= WARNING_INTERVAL) {
            tracing::warn!("{warning}");
            self.0 = Some(Instant::now());
        }
    }
}

/// A connection that fails when its peer is silent.
pub struct Watched<C> {
    connection: C,
    timer: Pin<Box<Sleep>>,
    patience: Duration,
    /// Since the timer was set. Setting it at every read would cost more.
    was_heard: bool,
    _place: OwnedSemaphorePermit,
}

impl<C: AsyncRead + Unpin> AsyncRead for Watched<C> {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        if let Poll::Ready(read) = Pin::new(&mut self.connection).poll_read(context, buffer) {
            self.was_heard = true;
            return Poll::Ready(read);
        }
        loop {
            ready!(self.timer.as_mut().poll(context));
            if !std::mem::take(&mut self.was_heard) {
                return Poll::Ready(Err(io::ErrorKind::TimedOut.into()));
            }
            let deadline = Instant::now() + self.patience;
            self.timer.as_mut().reset(deadline);
        }
    }
}

impl<C: AsyncWrite + Unpin> AsyncWrite for Watched<C> {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.connection).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        slices: &[io::IoSlice],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.connection).poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.connection.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.connection).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.connection).poll_shutdown(context)
    }
}

impl<C: Connected> Connected for Watched<C> {
    type ConnectInfo = C::ConnectInfo;

    fn connect_info(&self) -> C::ConnectInfo {
        self.connection.connect_info()
    }
}
