//! Listening for other workers.

mod sockets;
mod wire;

use std::error::Error;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use plygrid_proto::{ClientError, Contact, Credentials, PATIENCE, Token};
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;

use crate::WorkerError;
use crate::threads::Inbox;
pub(crate) use sockets::Sockets;
use wire::Wire;

/// Twice the links that a worker is given, and fewer files than a process may have.
const MOST_CONNECTIONS: usize = 512;
/// How often the links are polled while no thread searches.
const IDLE_POLL: Duration = Duration::from_millis(50);

/// How a worker lets other workers reach it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Peering {
    /// The coordinator's `HOST:PORT`.
    coordinator: String,
    credentials: Credentials,
    /// By default, any free port of the address from which it reaches the coordinator.
    pub listen: Option<SocketAddr>,
}

/// The two ends of a worker's way to the coordinator. Its own is the address that other workers are likeliest to reach.
#[derive(Clone, Copy)]
struct Route {
    own: IpAddr,
    coordinator: IpAddr,
}

impl Peering {
    /// For a worker that dials this coordinator.
    pub fn new(url: &str, credentials: Credentials) -> Result<Peering, ClientError> {
        let coordinator = plygrid_proto::locate(url, &credentials)?;
        Ok(Peering { coordinator, credentials, listen: None })
    }

    async fn route(&self) -> Option<Route> {
        tokio::net::lookup_host(&self.coordinator).await.ok()?.find_map(|coordinator| {
            let any =
                if coordinator.is_ipv4() { IpAddr::from(Ipv4Addr::UNSPECIFIED) } else { Ipv6Addr::UNSPECIFIED.into() };
            // Connecting a UDP socket only looks up the route.
            let socket = UdpSocket::bind((any, 0)).ok()?;
            socket
                .connect(coordinator)
                .and_then(|()| socket.local_addr())
                .ok()
                .map(|own| Route { own: own.ip(), coordinator: coordinator.ip() })
        })
    }

    /// Listens, unless it does already. It does not if the coordinator has no address yet, or if that would take a token.
    pub(crate) async fn keep_listening(
        &self,
        listener: &mut Option<Listener>,
        inbox: Inbox,
    ) -> Result<(), WorkerError> {
        let Some(route) = self.route().await else { return Ok(()) };
        let address = self.listen.unwrap_or((route.own, 0).into());
        let has_moved = |listener: &Listener| self.listen.is_none() && listener.address.ip() != route.own;
        listener.take_if(|listener| has_moved(listener));
        if listener.is_some() || !(address.ip().is_loopback() || self.credentials.token.is_some()) {
            return Ok(());
        }
        match self
            .listen_on(address, route, inbox)
            .await
            .map_err(|error| format!("cannot listen for workers on {address}: {error}"))
        {
            Ok(listening) => *listener = Some(listening),
            Err(error) if self.listen.is_some() => return Err(io::Error::other(error).into()),
            Err(error) => tracing::warn!("{error}"),
        }
        Ok(())
    }

    async fn listen_on(&self, address: SocketAddr, route: Route, inbox: Inbox) -> Result<Listener, Box<dyn Error>> {
        let incoming = TcpListener::bind(address).await?;
        // On the coordinator's host it does not know by which address others reach it, but they do.
        let ip = if address.ip().is_unspecified() && !route.own.is_loopback() { route.own } else { address.ip() };
        let address = SocketAddr::new(ip, incoming.local_addr()?.port());
        // With TLS, its certificate is its own, and the coordinator vouches for it by passing it on.
        let (certificate, tls) = self.credentials.authority.is_some().then(wire::certify).transpose()?.unzip();
        let sockets = Arc::new(Sockets::new(self.credentials.clone(), route, inbox.clock.clone()));
        let mut serving = JoinSet::new();
        serving.spawn(serve(incoming, tls, self.credentials.token.clone(), sockets.clone(), inbox));
        tracing::info!(%address, "listening for other workers");
        Ok(Listener { address, certificate: certificate.unwrap_or_default(), sockets, _serving: serving })
    }
}

/// Opens the links that other workers dial, and keeps all links moving while the worker is idle.
async fn serve(
    incoming: TcpListener,
    tls: Option<TlsAcceptor>,
    token: Option<Token>,
    sockets: Arc<Sockets>,
    inbox: Inbox,
) {
    let mut opening = JoinSet::new();
    let mut ticks = tokio::time::interval(IDLE_POLL);
    ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    let mut room = MOST_CONNECTIONS;
    loop {
        tokio::select! {
            Ok((stream, _)) = incoming.accept(), if opening.len() < room => {
                let (tls, token) = (tls.clone(), token.clone());
                let accepted = async move { Wire::accept(stream, tls.as_ref(), token.as_ref()).await };
                opening.spawn(tokio::time::timeout(PATIENCE, accepted));
            }
            Some(opened) = opening.join_next() => {
                if let Ok(Ok(Ok(wire))) = opened {
                    sockets.add_inbound(wire);
                    room = room.saturating_sub(1);
                }
            }
            _ = ticks.tick() => {
                sockets.poll(|| Duration::ZERO, |packet| inbox.take_in(packet));
                room = MOST_CONNECTIONS.saturating_sub(sockets.tidy());
            }
        }
    }
}

/// It listens until it is dropped.
pub(crate) struct Listener {
    address: SocketAddr,
    certificate: String,
    pub(crate) sockets: Arc<Sockets>,
    _serving: JoinSet<()>,
}

impl Listener {
    pub(crate) fn contact(&self) -> Contact {
        Contact { address: self.address.to_string(), certificate: self.certificate.clone() }
    }
}
