//! The streams that a worker dials to other workers.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::Mutex;
use plygrid_proto::peers_client::PeersClient;
use plygrid_proto::{Contact, Credentials, Latency, Packet, Peer, Traffic, dial_peer, root_cause};
use plygrid_time::{Clock, Timer};
use prost::Message;
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::Status;

use super::{Listener, Route};
use crate::Links;
use crate::threads::PACING_QUANTUM;

/// Packets that may wait for a link once they are due. Later ones are dropped.
const BACKLOG: usize = 4;
const RETRY: Duration = Duration::from_secs(1);
/// A link that no job has asked after for this long is closed.
const LONGEST_DISUSE: Duration = Duration::from_secs(60);

#[derive(Default)]
struct Flags {
    is_up: AtomicBool,
    is_behind: AtomicBool,
    is_wanted: AtomicBool,
}

/// Each packet with the time at which it is due.
type Due = (Duration, Packet);
type Queue = mpsc::UnboundedSender<Due>;

/// A worker's links, for as long as one stream to the coordinator lasts. Dropping it closes them.
pub(crate) struct Dialler {
    links: Mutex<HashMap<u64, (Queue, Arc<Flags>)>>,
    credentials: Credentials,
    route: Route,
    clock: Clock,
    runtime: Handle,
}

impl Dialler {
    pub(crate) fn new(listener: &Listener, clock: Clock) -> Dialler {
        let (credentials, route) = (listener.credentials.clone(), listener.route);
        Dialler { links: Mutex::default(), credentials, route, clock, runtime: Handle::current() }
    }

    /// Where to dial a peer, unless it is out of reach.
    fn locate(&self, contact: &Contact) -> Option<Contact> {
        let mut address: SocketAddr = contact.address.parse().ok()?;
        if address.ip().is_unspecified() {
            address.set_ip(self.route.coordinator);
        }
        // Loopback means another machine to a worker elsewhere, and one with no token keeps to its own.
        let may_dial =
            if address.ip().is_loopback() { self.route.own.is_loopback() } else { self.credentials.token.is_some() };
        may_dial.then(|| Contact { address: address.to_string(), ..contact.clone() })
    }
}

impl Links for &Dialler {
    fn is_up(&mut self, peer: &Peer) -> bool {
        let Some(contact) = peer.contact.as_ref() else { return false };
        let mut links = self.links.lock();
        if let Some((_, flags)) = links.get(&peer.id).filter(|(queue, _)| !queue.is_closed()) {
            flags.is_wanted.store(true, Relaxed);
            return flags.is_up.load(Relaxed);
        }
        if let Some(contact) = self.locate(contact) {
            let ((queue, due), flags) = (mpsc::unbounded_channel(), Arc::<Flags>::default());
            links.retain(|_, (queue, _)| !queue.is_closed());
            links.insert(peer.id, (queue, flags.clone()));
            let (credentials, clock) = (self.credentials.clone(), self.clock.clone());
            self.runtime.spawn(Link { contact, credentials, clock, due, flags }.keep_up());
        }
        false
    }

    fn send(&mut self, peer: u64, packet: Packet, latency: Latency) -> bool {
        self.clock
            .charge(|done| (done.writes, done.messages, done.bytes) = (1, 1, packet.encoded_len()), PACING_QUANTUM / 6);
        let due = self.clock.now() + latency.drawn_for(Traffic::Store, fastrand::u64);
        let links = self.links.lock();
        let Some((queue, flags)) = links.get(&peer) else { return true };
        let _ = queue.send((due, packet));
        !flags.is_behind.swap(false, Relaxed)
    }
}

struct Link {
    contact: Contact,
    credentials: Credentials,
    clock: Clock,
    due: mpsc::UnboundedReceiver<Due>,
    flags: Arc<Flags>,
}

impl Link {
    /// Dials, and dials again, for as long as a job wants the link.
    async fn keep_up(mut self) {
        let mut has_warned = false;
        while let Err(status) = self.carry().await {
            let was_up = self.flags.is_up.swap(false, Relaxed);
            if was_up || !std::mem::replace(&mut has_warned, true) {
                let cause = root_cause(&status);
                tracing::info!(peer = self.contact.address, "no link to a peer ({cause}), so the coordinator relays");
            }
            self.flags.is_wanted.store(false, Relaxed);
            tokio::time::sleep(RETRY).await;
            while self.due.try_recv().is_ok() {}
            if !self.flags.is_wanted.load(Relaxed) {
                return;
            }
        }
    }

    /// Serves one stream, until it fails or is no longer needed.
    async fn carry(&mut self) -> Result<(), Status> {
        let connection =
            dial_peer(&self.contact, &self.credentials).map_err(|error| Status::unknown(error.to_string()))?;
        let (stream, outgoing) = mpsc::channel(BACKLOG);
        let mut replies = PeersClient::new(connection).share(ReceiverStream::new(outgoing)).await?.into_inner();
        self.flags.is_up.store(true, Relaxed);
        let forward = async {
            let mut timer = Timer::new()?;
            while let Ok(Some((due, packet))) = tokio::time::timeout(LONGEST_DISUSE, self.due.recv()).await {
                while self.clock.now() < due {
                    timer.set(self.clock.until(due))?;
                    timer.rung().await?;
                }
                if stream.try_send(packet).is_err() {
                    self.flags.is_behind.store(true, Relaxed);
                }
            }
            Ok(())
        };
        tokio::select! {
            forwarded = forward => forwarded,
            reply = replies.message() => Err(reply.err().unwrap_or_else(|| Status::unavailable("it closed the stream"))),
        }
    }
}
