//! The workers that a job uses: which they are, how many tasks each is given, and the links between them.

use std::time::Duration;

use plygrid_proto::{self as proto, Contact, LinkReport, Peer, StoreMode, WorkerShare, to_worker::Body};

use super::Job;
use crate::roster::{Member, Roster};
use crate::schedule::Plan;
use crate::{Output, WorkerId};

/// A worker of teams is given this many tasks at once. Its threads move to the others while one is being replaced.
const MOST_TEAMS: usize = 4;
/// A job that limits its workers to those that pay begins with this many.
pub(super) const FIRST_WORKERS: usize = 64;

/// One worker's threads, as a job uses them.
#[derive(Clone, Default)]
pub(crate) struct Enlisted {
    pub(super) threads: usize,
    /// The tasks that it is given at once.
    slots: usize,
    pub(super) has_teams: bool,
    contact: Option<Contact>,
    /// Its own, when it was enlisted.
    round_trip: Option<Duration>,
    /// Whether it has said that all its links are up.
    is_linked: bool,
    /// Whether it has been told of the job.
    pub(crate) is_open: bool,
}

impl Enlisted {
    /// The threads that a task is reckoned to use.
    pub(super) fn width(&self) -> usize {
        self.threads.div_ceil(self.slots)
    }
}

impl Job {
    /// Takes on as many workers as it may use.
    pub(crate) fn enlist(&mut self, roster: &Roster, outbox: &mut Vec<Output>) {
        let allowed = if self.spec.max_workers == 0 { usize::MAX } else { self.spec.max_workers as usize };
        let most = allowed.min(self.useful_workers);
        let mut workers = Vec::from_iter(roster.members());
        // Jobs that need only some workers begin at different ones, and prefer the idle. A measurement takes the first.
        if most < workers.len() && self.spec.max_workers == 0 {
            let first = self.id as usize * FIRST_WORKERS % workers.len();
            workers.rotate_left(first);
            workers.sort_by_key(|&(worker, _)| roster.excess(worker).is_none_or(|excess| excess >= 0));
        }
        for (worker, member) in workers {
            if self.members.len() < most && !self.members.contains_key(&worker) && self.suits(worker, member) {
                self.add_member(worker, member, outbox);
            }
        }
        self.recount();
    }

    /// How many more tasks its workers could be searching.
    pub(crate) fn free_slots(&self) -> usize {
        self.slots.saturating_sub(self.tasks.len())
    }

    /// Whether it may give a worker another task, if that has room.
    pub(crate) fn may_add_task(&self, worker: WorkerId) -> bool {
        let has_voter = || self.schedule.is_voting() && self.tasks.values().any(|held| held.worker == worker);
        self.members.get(&worker).is_some_and(|member| !(member.has_teams && has_voter()))
    }

    /// The threads that a task keeps from other jobs. A voter keeps one, and has for mates those that no job wants.
    pub(crate) fn threads_for_task(&self, worker: WorkerId) -> usize {
        if self.schedule.is_voting() { 1 } else { self.members[&worker].width() }
    }

    fn suits(&mut self, worker: WorkerId, member: &Member) -> bool {
        if !self.spec.engine.is_empty() && !member.engines.contains(&self.spec.engine) {
            return false;
        }
        let Some(game) = self.loaded.added_games.iter().find(|game| !member.added_games.contains(game)) else {
            return true;
        };
        let warning = format!("worker {} lacks the game {game}, and is passed over", member.name);
        if self.passed_over.insert(worker) {
            self.warn(warning);
        }
        false
    }

    fn add_member(&mut self, worker: WorkerId, member: &Member, outbox: &mut Vec<Output>) {
        let suits_teams = self.schedule.uses_teams() && self.spec.store() != StoreMode::Blocking;
        let threads = member.threads;
        let has_teams = suits_teams && threads > 1;
        let most_teams = if self.schedule.plan() == Plan::Panel { 1 } else { MOST_TEAMS };
        let slots = if has_teams { threads.min(most_teams) } else { threads };
        let contact = member.contact.clone();
        let round_trip = member.round_trip;
        self.members.insert(worker, Enlisted { threads, slots, has_teams, contact, round_trip, ..Enlisted::default() });

        let (id, table_bytes) = (member.name.clone(), member.table_bytes);
        self.shares.insert(worker, WorkerShare { id, threads: threads as u32, table_bytes, ..WorkerShare::default() });
        self.relay.add_worker(worker);
        // Of a job that is one task, only the worker that is given it need hear.
        if self.schedule.plan() != Plan::Single {
            self.open_on(worker, outbox);
        }
    }

    pub(crate) fn open_on(&mut self, worker: WorkerId, outbox: &mut Vec<Output>) {
        let open = proto::Open { spec: Some(self.spec.clone()), identity: self.problem.identity() };
        self.send(worker, Body::Open(open), outbox);
        self.members.entry(worker).and_modify(|member| member.is_open = true);
        self.is_introduced = false;
    }

    pub(crate) fn dismiss(&mut self, worker: WorkerId) {
        let Some(member) = self.members.remove(&worker) else { return };
        self.linked -= usize::from(member.is_linked);
        self.recount();
        self.is_introduced = false;
        self.relay.remove_worker(worker);
        if self.shares.get(&worker).is_some_and(|share| share.tasks == 0) {
            self.shares.remove(&worker);
        }
    }

    fn recount(&mut self) {
        self.threads = self.members.values().map(|member| member.threads).sum();
        self.slots = self.members.values().map(|member| member.slots).sum();
        self.listening = self.members.values().filter(|member| member.contact.is_some()).count();
        self.shortest_ping = self.members.values().filter_map(|member| member.round_trip).min().unwrap_or_default();
    }

    /// Tells the workers that listen of their peers, unless they know them.
    pub(crate) fn introduce(&mut self, store_epoch: u64, outbox: &mut Vec<Output>) {
        if std::mem::replace(&mut self.is_introduced, true) {
            return;
        }
        let peer = |(&id, member): (&WorkerId, &Enlisted)| Some(Peer { id, contact: Some(member.contact.clone()?) });
        let peers = Vec::from_iter(self.members.iter().filter_map(peer));
        for (place, own) in peers.iter().enumerate() {
            // Each begins with another peer, so that their first packets do not all go to one.
            let peers = [&peers[place + 1..], &peers[..place]].concat();
            self.send(own.id, Body::Mesh(proto::Mesh { peers, store_epoch }), outbox);
        }
    }

    pub(crate) fn note_links(&mut self, worker: WorkerId, links: &[LinkReport]) {
        let Some(member) = self.members.get_mut(&worker) else { return };
        self.linked -= usize::from(member.is_linked);
        member.is_linked = links.iter().all(|link| link.is_up);
        self.linked += usize::from(member.is_linked);
    }
}
