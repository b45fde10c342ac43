//! Keeping connections from using up the process's files.

use std::io;
use std::time::Duration;

use futures_util::stream::{BoxStream, Stream, StreamExt};
use plygrid_proto::connections::{PATIENCE, Watched, accept};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;
use tokio_util::either::Either;
use tonic::transport::server::TcpIncoming;

/// HTTP has no pings, and a request may take a while.
const HTTP_PATIENCE: Duration = Duration::from_secs(60);
/// Files that are kept back for the store, the jobs and the runtime.
const RESERVED_FILES: u64 = 64;
/// The part of the connections that HTTP may have.
const HTTP_PART: usize = 8;

/// How many connections gRPC may have, and how many HTTP. It raises the process's file limit as far as it may.
pub(super) fn allowance() -> (usize, usize) {
    #[cfg(unix)]
    let limit = {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let maximum = getrlimit(Resource::Nofile).maximum;
        let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
        getrlimit(Resource::Nofile).current
    };
    #[cfg(not(unix))]
    let limit: Option<u64> = None;
    let files = limit.unwrap_or(u64::MAX).min(1 << 20);
    let connections = (files - RESERVED_FILES.min(files / 2)) as usize;
    let http = connections.div_ceil(HTTP_PART);
    (connections - http, http)
}

/// The connections whose TLS handshakes succeed. A slow one holds up no other.
pub(super) fn secure<C: AsyncRead + AsyncWrite + Unpin>(
    connections: impl Stream<Item = C>,
    tls: TlsAcceptor,
) -> impl Stream<Item = TlsStream<C>> {
    let handshakes = connections.map(move |connection| tokio::time::timeout(PATIENCE, tls.accept(connection)));
    handshakes.buffer_unordered(usize::MAX).filter_map(async |ended| ended.ok()?.ok())
}

type HttpConnection = Either<Watched<TcpStream>, TlsStream<Watched<TcpStream>>>;

/// Guards the pages' connections as gRPC's are.
pub(super) struct HttpListener(BoxStream<'static, HttpConnection>);

impl HttpListener {
    pub(super) fn new(listener: TcpListener, most: usize, tls: Option<TlsAcceptor>) -> HttpListener {
        let connections = accept(TcpIncoming::from(listener), most, HTTP_PATIENCE);
        HttpListener(match tls {
            None => connections.map(Either::Left).boxed(),
            Some(tls) => secure(connections, tls).map(Either::Right).boxed(),
        })
    }
}

impl axum::serve::Listener for HttpListener {
    type Io = HttpConnection;
    type Addr = ();

    async fn accept(&mut self) -> (HttpConnection, ()) {
        let Some(connection) = self.0.next().await else { return std::future::pending().await };
        (connection, ())
    }

    fn local_addr(&self) -> io::Result<()> {
        Ok(())
    }
}
