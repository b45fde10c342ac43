//! A worker's links to other workers and from them. Whichever thread polls them does their reading and writing.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::{Mutex, RwLock};
use plygrid_proto::{Contact, Credentials, Latency, PATIENCE, PING_TIMEOUT, Packet, Peer, Traffic};
use plygrid_time::Clock;
use prost::Message;
use tokio::runtime::Handle;

use super::Route;
use super::wire::Wire;
use crate::Links;
use crate::mesh::SHORTEST_READ_INTERVAL;
use crate::threads::PACING_QUANTUM;

const RETRY: Duration = Duration::from_secs(1);
/// A link that has carried nothing for this long is closed.
const LONGEST_DISUSE: Duration = Duration::from_secs(60);

struct Outbound {
    address: SocketAddr,
    /// Unless it is down.
    wire: Option<Wire>,
    /// Packets that wait out the injected latency, each with the time at which it is due.
    held: VecDeque<(Duration, Packet)>,
    has_dropped: bool,
    /// When it may be dialled, when it was last given a packet, and when its socket last moved.
    next_dial: Duration,
    used_at: Duration,
    moved_at: Duration,
    has_failed_before: bool,
}

impl Outbound {
    fn fail(&mut self, now: Duration, cause: &io::Error) {
        if self.wire.take().is_some() || !self.has_failed_before {
            tracing::info!(peer = %self.address, "no link to a peer ({cause}), so the coordinator relays");
        }
        self.has_failed_before = true;
        self.held.clear();
        self.next_dial = now + RETRY;
    }

    /// Writes the packets that are due. One that finds the last still waiting is dropped.
    fn flush(&mut self, now: Duration) -> io::Result<()> {
        let Some(wire) = &mut self.wire else { return Ok(()) };
        let is_behind = wire.is_behind();
        while let Some((_, packet)) = self.held.pop_front_if(|(due, _)| *due <= now) {
            self.has_dropped |= is_behind;
            if !is_behind {
                wire.queue(&packet);
            }
        }
        if wire.flush()? || !is_behind {
            self.moved_at = now;
        }
        if now > self.moved_at + PING_TIMEOUT { Err(io::ErrorKind::TimedOut.into()) } else { Ok(()) }
    }
}

struct Inbound {
    /// Until it has ended.
    wire: Option<Wire>,
    heard_at: Duration,
}

pub(crate) struct Sockets {
    /// By the peer's id.
    outbound: RwLock<BTreeMap<u64, Arc<Mutex<Outbound>>>>,
    inbound: RwLock<Vec<Mutex<Inbound>>>,
    /// When they next need a thread, and when those that come in are next read, in nanoseconds.
    next_poll: AtomicU64,
    next_read: AtomicU64,
    credentials: Credentials,
    route: Route,
    clock: Clock,
    runtime: Handle,
}

impl Sockets {
    pub(super) fn new(credentials: Credentials, route: Route, clock: Clock) -> Sockets {
        let (outbound, inbound, next_poll, next_read) = Default::default();
        Sockets { outbound, inbound, next_poll, next_read, credentials, route, clock, runtime: Handle::current() }
    }

    /// Closes the links to other workers, whose ids may now mean others.
    pub(crate) fn forget_peers(&self) {
        self.outbound.write().clear();
    }

    pub(super) fn add_inbound(&self, wire: Wire) {
        self.inbound.write().push(Mutex::new(Inbound { wire: Some(wire), heard_at: self.clock.now() }));
    }

    /// Closes the links that have ended or are not used, and returns how many come in.
    pub(super) fn tidy(&self) -> usize {
        let now = self.clock.now();
        self.outbound.write().retain(|_, link| now < link.lock().used_at + LONGEST_DISUSE);
        let mut inbound = self.inbound.write();
        // A sender that is alive has closed its end long before.
        inbound.retain_mut(|link| link.get_mut().wire.is_some() && now < link.get_mut().heard_at + 2 * LONGEST_DISUSE);
        inbound.len()
    }

    /// If it is time, writes what is due and hands over what has arrived. It passes over a link that is in use.
    pub(crate) fn poll(&self, read_interval: impl FnOnce() -> Duration, mut take_in: impl FnMut(Packet)) {
        let now = self.clock.now();
        if nanos(now) < self.next_poll.load(Relaxed) {
            return;
        }
        self.next_poll.store(nanos(now + SHORTEST_READ_INTERVAL), Relaxed);
        for mut link in self.outbound.read().values().filter_map(|link| link.try_lock()) {
            self.flush(&mut link, now);
        }
        if nanos(now) < self.next_read.load(Relaxed) {
            return;
        }
        self.next_read.store(nanos(now + read_interval()), Relaxed);
        for mut link in self.inbound.read().iter().filter_map(Mutex::try_lock) {
            match link.wire.as_mut().map(Wire::receive) {
                Some(Ok(packets)) if !packets.is_empty() => {
                    link.heard_at = now;
                    packets.into_iter().for_each(&mut take_in);
                }
                Some(Err(_)) => link.wire = None,
                _ => {}
            }
        }
    }

    fn flush(&self, link: &mut Outbound, now: Duration) {
        if let Err(error) = link.flush(now) {
            link.fail(now, &error);
        }
        if let Some(&(due, _)) = link.held.front() {
            self.next_poll.fetch_min(nanos(due), Relaxed);
        }
    }

    /// Where to dial a peer, unless it is out of reach.
    fn locate(&self, contact: &Contact) -> Option<SocketAddr> {
        let mut address: SocketAddr = contact.address.parse().ok()?;
        if address.ip().is_unspecified() {
            address.set_ip(self.route.coordinator);
        }
        // Loopback means another machine to a worker elsewhere, and one with no token keeps to its own.
        let may_dial =
            if address.ip().is_loopback() { self.route.own.is_loopback() } else { self.credentials.token.is_some() };
        may_dial.then_some(address)
    }

    fn link_to(&self, peer: u64, contact: &Contact) -> Option<Arc<Mutex<Outbound>>> {
        if let Some(link) = self.outbound.read().get(&peer) {
            return Some(link.clone());
        }
        let link = Outbound {
            address: self.locate(contact)?,
            wire: None,
            held: VecDeque::new(),
            has_dropped: false,
            next_dial: Duration::ZERO,
            used_at: self.clock.now(),
            moved_at: Duration::ZERO,
            has_failed_before: false,
        };
        Some(self.outbound.write().entry(peer).or_insert(Arc::new(Mutex::new(link))).clone())
    }

    fn dial(&self, link: Arc<Mutex<Outbound>>, address: SocketAddr, contact: &Contact) {
        // If the coordinator is reached over TLS, so is the peer.
        let certificate = self.credentials.authority.is_some().then(|| contact.certificate.clone());
        let token = self.credentials.token.clone();
        let clock = self.clock.clone();
        self.runtime.spawn(async move {
            let dialled = tokio::time::timeout(PATIENCE, Wire::dial(address, certificate.as_deref(), token.as_ref()));
            match dialled.await.unwrap_or_else(|late| Err(late.into())) {
                Ok(wire) => link.lock().wire = Some(wire),
                Err(error) => link.lock().fail(clock.now(), &error),
            }
        });
    }
}

fn nanos(time: Duration) -> u64 {
    time.as_nanos() as u64
}

impl Links for &Sockets {
    fn is_up(&mut self, peer: &Peer) -> bool {
        let Some(contact) = &peer.contact else { return false };
        let Some(shared) = self.link_to(peer.id, contact) else { return false };
        let mut link = shared.lock();
        if link.wire.is_none() && self.clock.now() >= link.next_dial {
            link.next_dial = Duration::MAX;
            self.dial(shared.clone(), link.address, contact);
        }
        link.wire.is_some()
    }

    fn send(&mut self, peer: u64, packet: Packet, latency: Latency) -> bool {
        self.clock.charge(|done| (done.packets, done.bytes) = (1, packet.encoded_len()), PACING_QUANTUM / 6);
        let Some(link) = self.outbound.read().get(&peer).cloned() else { return true };
        let mut link = link.lock();
        let now = self.clock.now();
        link.used_at = now;
        link.held.push_back((now + latency.drawn_for(Traffic::Store, fastrand::u64), packet));
        self.flush(&mut link, now);
        !std::mem::take(&mut link.has_dropped)
    }
}
