//! Keeping connections from using up the process's files.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use futures_util::stream::{BoxStream, StreamExt};
use plygrid_proto::connections::{Watched, accept};
use tokio::net::{TcpListener, TcpStream};
use tonic::transport::server::{Connected, TcpIncoming};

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

/// Guards the pages' connections as gRPC's are.
pub(super) struct HttpListener(BoxStream<'static, Watched<TcpStream>>, SocketAddr);

impl HttpListener {
    pub(super) fn new(listener: TcpListener, most: usize) -> io::Result<HttpListener> {
        let address = listener.local_addr()?;
        Ok(HttpListener(accept(TcpIncoming::from(listener), most, HTTP_PATIENCE).boxed(), address))
    }
}

impl axum::serve::Listener for HttpListener {
    type Io = Watched<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        let Some(watched) = self.0.next().await else { return std::future::pending().await };
        let peer = watched.connect_info().remote_addr().unwrap_or(self.1);
        (watched, peer)
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.1)
    }
}
