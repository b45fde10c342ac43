//! One job's entries on their way to other workers. It reads no clock or socket.
//!
//! The links take turns, so that a worker makes one write at a time. One that falls behind raises its threshold, and
//! leaves out the cheaper entries.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use plygrid_proto::{self as proto, Direct, Latency, LinkReport, LinkReports, Packet, Peer};
use plygrid_store::{Batch, Replica};

/// Keeps a packet far below the size limit.
const MOST_ENTRIES: usize = 1 << 16;
/// Entries of less work are not stored, so a threshold begins here.
const LEAST_WORK: u8 = 3;
const MOST_WORK: u8 = 24;
/// A link lowers its threshold after it has kept up for this many turns.
const TURNS_TO_RECOVER: u32 = 8;
/// A worker that is searching looks at each link so many times for each packet that it expects, but no sooner than this.
pub const LOOKS_PER_PACKET: u32 = 3;
pub(crate) const SHORTEST_READ_INTERVAL: Duration = Duration::from_micros(200);
const REPORT_INTERVAL: Duration = Duration::from_millis(200);

/// A worker's connections to other workers: sockets in production, a model in the simulator.
pub trait Links {
    /// Whether packets can go to the peer. It is dialled if it has not been.
    fn is_up(&mut self, peer: &Peer) -> bool;
    /// Sends a packet once `latency` has passed. Returns whether the link has kept up since the last one.
    fn send(&mut self, peer: u64, packet: Packet, latency: Latency) -> bool;
}

#[derive(Default)]
struct Link {
    peer: Peer,
    is_up: bool,
    /// How many of the log's batches it has yet to be offered.
    unseen: usize,
    least_work: u8,
    good_turns: u32,
    unreported: u64,
}

impl Link {
    fn adapt(&mut self, has_kept_up: bool) {
        self.good_turns = if has_kept_up { self.good_turns + 1 } else { 0 };
        if !has_kept_up {
            self.least_work = (self.least_work + 1).clamp(LEAST_WORK, MOST_WORK);
        } else if self.good_turns.is_multiple_of(TURNS_TO_RECOVER) {
            self.least_work = self.least_work.saturating_sub(1);
        }
    }
}

#[derive(Default)]
struct State {
    epoch: u64,
    links: Vec<Link>,
    terms: Option<Direct>,
    /// The worker's entries since the last turn.
    own: Batch,
    /// Newest first.
    log: VecDeque<Arc<Batch>>,
    turn: usize,
    next_turn: Duration,
    next_report: Duration,
    received: u64,
}

impl State {
    /// What the next link is to carry, if its turn has come.
    fn take_turn(&mut self, now: Duration, links: &mut dyn Links) -> Option<(&Link, Vec<Arc<Batch>>)> {
        if now < self.next_turn {
            return None;
        }
        let round = Duration::from_nanos(self.terms?.round_ns);
        self.next_turn = now + round.checked_div(self.links.len() as u32)?;
        for link in &mut self.links {
            if std::mem::replace(&mut link.is_up, links.is_up(&link.peer)) != link.is_up {
                self.next_report = now;
            }
        }
        if !self.own.is_empty() {
            self.log.push_front(Arc::new(std::mem::take(&mut self.own)));
            self.links.iter_mut().for_each(|link| link.unseen += 1);
        }

        self.turn = (self.turn + 1) % self.links.len();
        let Link { unseen, is_up, .. } = &mut self.links[self.turn];
        let load = Vec::from_iter(self.log.iter().take(std::mem::take(unseen)).cloned());
        let is_worth_a_write = *is_up && !load.is_empty();
        self.log.truncate(self.links.iter().map(|link| link.unseen).max().unwrap_or(0));
        is_worth_a_write.then_some((&self.links[self.turn], load))
    }
}

/// A job's links, as all of a worker's threads share them.
#[derive(Default)]
pub struct Mesh {
    job: u64,
    state: Mutex<State>,
}

impl Mesh {
    pub(crate) fn new(job: u64) -> Mesh {
        Mesh { job, ..Mesh::default() }
    }

    /// Takes the coordinator's latest plan. What was waiting is dropped.
    pub(crate) fn replan(&self, proto::Mesh { peers, store_epoch }: proto::Mesh) {
        let mut state = self.state.lock();
        let links = peers.into_iter().map(|peer| Link { peer, ..Link::default() }).collect();
        *state = State { epoch: store_epoch, links, terms: state.terms, ..State::default() };
    }

    /// Takes the terms that came with the latest task.
    pub(crate) fn set_terms(&self, terms: Direct) {
        self.state.lock().terms = Some(terms);
    }

    /// How often to look for packets. Each look is a system call for each link.
    pub fn read_interval(&self) -> Duration {
        let round = Duration::from_nanos(self.state.lock().terms.map_or(0, |terms| terms.round_ns));
        SHORTEST_READ_INTERVAL.max(round / LOOKS_PER_PACKET)
    }

    /// Takes a thread's new entries, if any link is up. Returns whether it did.
    pub(crate) fn take_own(&self, batch: &Batch) -> bool {
        let mut state = self.state.lock();
        let is_linked = state.links.iter().any(|link| link.is_up);
        if is_linked {
            state.own.append(batch);
        }
        is_linked
    }

    /// Applies a packet's entries, if they are sound. Returns how many there were.
    pub fn take_in(&self, packet: Packet, replica: &Replica) -> usize {
        let batch = Batch::try_from(packet.entries.unwrap_or_default());
        let batch = batch.inspect_err(|error| tracing::error!("a peer's entries dropped: {error}")).unwrap_or_default();
        replica.absorb_from(packet.store_epoch, &batch);
        self.state.lock().received += batch.len() as u64;
        batch.len()
    }

    /// Sends one link its packet, if a turn is due.
    pub fn pass_on(&self, now: Duration, links: &mut dyn Links) {
        let mut state = self.state.lock();
        let (store_epoch, latency) = (state.epoch, state.terms.and_then(|terms| terms.latency).unwrap_or_default());
        let Some((link, load)) = state.take_turn(now, links) else { return };
        let Link { peer: Peer { id: peer, .. }, least_work, .. } = *link;
        // Copying and checksums need not hold up the other threads.
        drop(state);
        let batch = pack(&load, least_work);
        let entries = batch.len();
        let has_kept_up = links.send(peer, Packet { job: self.job, store_epoch, entries: Some(batch.into()) }, latency);
        if let Some(link) = self.state.lock().links.iter_mut().find(|link| link.peer.id == peer) {
            link.unreported += entries as u64;
            link.adapt(has_kept_up && entries < MOST_ENTRIES);
        }
    }

    /// The entries received since the last call, and the links' states if the coordinator is due to hear of them.
    pub(crate) fn take_news(&self, now: Duration) -> (u64, Option<LinkReports>) {
        let mut state = self.state.lock();
        let received = std::mem::take(&mut state.received);
        // Before the first turn, no link has been dialled.
        if now < state.next_report || state.next_turn.is_zero() {
            return (received, None);
        }
        state.next_report = now + REPORT_INTERVAL;
        let report = |link: &mut Link| LinkReport {
            peer: link.peer.id,
            is_up: link.is_up,
            entries: std::mem::take(&mut link.unreported),
            least_work: link.least_work.into(),
        };
        (received, Some(LinkReports { links: state.links.iter_mut().map(report).collect() }))
    }
}

/// The entries for a link of this threshold.
fn pack(load: &[Arc<Batch>], least_work: u8) -> Batch {
    let mut packed = Batch::default();
    for batch in load {
        let room = MOST_ENTRIES - packed.len();
        match least_work {
            0 => packed.append_part(batch, 0..batch.len().min(room)),
            _ => batch
                .entries()
                .filter(|entry| entry.work >= least_work)
                .take(room)
                .for_each(|entry| packed.push(&entry)),
        }
    }
    packed
}

#[cfg(test)]
mod tests;
