//! Listening for other workers.

mod dialling;

use std::error::Error;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};

use futures_util::stream::{self, BoxStream, StreamExt};
use plygrid_proto::peers_server::{Peers, PeersServer};
use plygrid_proto::{
    ClientError, Contact, Credentials, Gate, Identity, PEER_NAME, Packet, Protocol, Service, ShareReply,
};
use tokio::task::JoinSet;
use tonic::service::Routes;
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Response, Status, Streaming};

use crate::WorkerError;
use crate::threads::Inbox;
pub(crate) use dialling::Dialler;

/// Far more links than a worker is given, and far fewer files than a process may have.
const MOST_CONNECTIONS: usize = 512;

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
            .map_err(|error| format!("cannot listen for workers on {address}: {error}"))
        {
            Ok(listening) => *listener = Some(listening),
            Err(error) if self.listen.is_some() => return Err(io::Error::other(error).into()),
            Err(error) => tracing::warn!("{error}"),
        }
        Ok(())
    }

    fn listen_on(&self, address: SocketAddr, route: Route, inbox: Inbox) -> Result<Listener, Box<dyn Error>> {
        let incoming = TcpIncoming::bind(address)?.with_nodelay(Some(true));
        // On the coordinator's host it does not know by which address others reach it, but they do.
        let ip = if address.ip().is_unspecified() && !route.own.is_loopback() { route.own } else { address.ip() };
        let address = SocketAddr::new(ip, incoming.local_addr()?.port());
        // With TLS, its certificate is its own, and the coordinator vouches for it by passing it on.
        let (mut identity, mut certificate) = (None, String::new());
        if self.credentials.authority.is_some() {
            let made = rcgen::generate_simple_self_signed([PEER_NAME.into()])?;
            certificate = made.cert.pem();
            identity = Some(Identity::from_pem(certificate.as_bytes(), made.signing_key.serialize_pem().as_bytes())?);
        }
        let peers = PeersServer::with_interceptor(inbox, Gate::new(self.credentials.token.clone(), "worker"));
        let service = Service { protocol: Protocol::Grpc, router: Routes::new(peers).into_axum_router(), identity };
        let mut serving = JoinSet::new();
        serving.spawn(service.serve(incoming, MOST_CONNECTIONS));
        tracing::info!(%address, "listening for other workers");
        Ok(Listener { address, route, certificate, credentials: self.credentials.clone(), _serving: serving })
    }
}

/// It listens until it is dropped.
pub(crate) struct Listener {
    address: SocketAddr,
    route: Route,
    certificate: String,
    credentials: Credentials,
    _serving: JoinSet<()>,
}

impl Listener {
    pub(crate) fn contact(&self) -> Contact {
        Contact { address: self.address.to_string(), certificate: self.certificate.clone() }
    }
}

#[tonic::async_trait]
impl Peers for Inbox {
    type ShareStream = BoxStream<'static, Result<ShareReply, Status>>;

    async fn share(&self, request: Request<Streaming<Packet>>) -> Result<Response<Self::ShareStream>, Status> {
        let (inbox, mut packets) = (self.clone(), request.into_inner());
        let read = async move {
            while let Some(packet) = packets.message().await? {
                inbox.take_in(packet);
            }
            Ok(ShareReply {})
        };
        Ok(Response::new(stream::once(read).boxed()))
    }
}
