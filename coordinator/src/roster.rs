//! The workers that are attached, and the tasks that each holds.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use plygrid_proto::{Contact, Effort, Hello, LinkReport, LinkStatus, Machine, WorkerStatus};

use crate::{JobId, TaskId, WorkerId};

/// Whether a worker may be given tasks.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Standing {
    Ready,
    /// It stalled, and is passed over until this time.
    Resting(Duration),
    #[default]
    Leaving,
}

#[derive(Default)]
pub(crate) struct Member {
    pub(crate) name: String,
    /// Its process, which may have had other streams.
    pub(crate) instance: u64,
    pub(crate) threads: usize,
    pub(crate) contact: Option<Contact>,
    /// By the worker at the far end.
    pub(crate) links: BTreeMap<WorkerId, LinkStatus>,
    pub(crate) table_bytes: u64,
    machine: Option<Machine>,
    /// Without any injected latency.
    pub(crate) round_trip: Option<Duration>,
    pub(crate) engines: Vec<String>,
    pub(crate) added_games: Vec<String>,
    /// In the order sent, which is the order in which the worker starts them.
    pub(crate) tasks: Vec<(JobId, TaskId)>,
    /// The threads that each of them is reckoned to use.
    widths: Vec<usize>,
    pub(crate) standing: Standing,
    /// Since it joined.
    pub(crate) nodes: u64,
    pub(crate) hits: u64,
    pub(crate) remote_hits: u64,
}

impl Member {
    pub(crate) fn round_trip_us(&self) -> Option<f64> {
        self.round_trip.map(|round_trip| round_trip.as_nanos() as f64 / 1e3)
    }

    /// The threads that its tasks want beyond those that it has; negative if threads are idle. `None` if it is not ready.
    fn excess(&self) -> Option<isize> {
        (self.standing == Standing::Ready).then(|| self.widths.iter().sum::<usize>() as isize - self.threads as isize)
    }
}

#[derive(Default)]
pub(crate) struct Roster {
    members: BTreeMap<WorkerId, Member>,
    /// The ready workers.
    by_excess: BTreeSet<(isize, WorkerId)>,
    idle_threads: usize,
}

impl Roster {
    pub(crate) fn join(&mut self, worker: WorkerId, hello: Hello) {
        let is_taken = self.members.values().any(|member| member.name == hello.name);
        let name = if is_taken { format!("{}#{worker}", hello.name) } else { hello.name.clone() };
        let instance = if hello.instance == 0 { worker } else { hello.instance };
        let threads = hello.threads as usize;
        let Hello { contact, table_bytes, machine, engines, added_games, .. } = hello;
        self.members.insert(
            worker,
            Member {
                name,
                instance,
                threads,
                contact,
                table_bytes,
                machine,
                engines,
                added_games,
                ..Member::default()
            },
        );
        self.set_standing(worker, Standing::Ready);
    }

    pub(crate) fn leave(&mut self, worker: WorkerId) -> Option<Member> {
        let standing = self.members.get(&worker)?.standing;
        self.set_standing(worker, Standing::Leaving);
        self.members.values_mut().for_each(|member| drop(member.links.remove(&worker)));
        self.members.remove(&worker).map(|member| Member { standing, ..member })
    }

    pub(crate) fn get(&self, worker: WorkerId) -> Option<&Member> {
        self.members.get(&worker)
    }

    pub(crate) fn name(&self, worker: WorkerId) -> String {
        self.members.get(&worker).map_or_else(|| format!("number {worker}"), |member| member.name.clone())
    }

    /// In the order in which they joined.
    pub(crate) fn members(&self) -> impl ExactSizeIterator<Item = (WorkerId, &Member)> {
        self.members.iter().map(|(&worker, member)| (worker, member))
    }

    pub(crate) fn threads(&self) -> usize {
        self.members.values().map(|member| member.threads).sum()
    }

    pub(crate) fn idle_threads(&self) -> usize {
        self.idle_threads
    }

    pub(crate) fn ready_workers(&self) -> usize {
        self.by_excess.len()
    }

    /// Changes a member, and keeps the index in step.
    fn change(&mut self, worker: WorkerId, change: impl FnOnce(&mut Member)) {
        let Some(member) = self.members.get_mut(&worker) else { return };
        if let Some(excess) = member.excess() {
            self.by_excess.remove(&(excess, worker));
            self.idle_threads -= excess.min(0).unsigned_abs();
        }
        change(member);
        if let Some(excess) = member.excess() {
            self.by_excess.insert((excess, worker));
            self.idle_threads += excess.min(0).unsigned_abs();
        }
    }

    pub(crate) fn set_standing(&mut self, worker: WorkerId, standing: Standing) {
        self.change(worker, |member| member.standing = standing);
    }

    pub(crate) fn assign(&mut self, worker: WorkerId, job: JobId, task: TaskId, width: usize) {
        self.change(worker, |member| {
            member.tasks.push((job, task));
            member.widths.push(width);
        });
    }

    pub(crate) fn release(&mut self, worker: WorkerId, task: TaskId) {
        self.change(worker, |member| {
            if let Some(place) = member.tasks.iter().position(|held| held.1 == task) {
                member.tasks.remove(place);
                member.widths.remove(place);
            }
        });
    }

    pub(crate) fn count(&mut self, worker: WorkerId, effort: Effort) {
        let Some(member) = self.members.get_mut(&worker) else { return };
        member.nodes += effort.nodes;
        member.hits += effort.hits;
        member.remote_hits += effort.remote_hits;
    }

    pub(crate) fn note_ping(&mut self, worker: WorkerId, round_trip: Duration) {
        self.members.entry(worker).and_modify(|member| member.round_trip = Some(round_trip));
    }

    pub(crate) fn note_links(&mut self, worker: WorkerId, reports: &[LinkReport]) {
        for report in reports {
            let Some(to) = self.members.get(&report.peer).map(|peer| peer.name.clone()) else { continue };
            let Some(member) = self.members.get_mut(&worker) else { return };
            let link = member.links.entry(report.peer).or_default();
            let (entries, threshold) = (link.entries.saturating_add(report.entries), 1 << report.least_work.min(63));
            *link = LinkStatus { from: member.name.clone(), to, up: report.is_up, entries, threshold };
        }
    }

    /// `None` if the worker is not ready.
    pub(crate) fn excess(&self, worker: WorkerId) -> Option<isize> {
        self.members.get(&worker)?.excess()
    }

    pub(crate) fn holds_other_jobs(&self, worker: WorkerId, job: JobId) -> bool {
        self.members.get(&worker).is_some_and(|member| member.tasks.iter().any(|held| held.0 != job))
    }

    /// Each ready worker with its excess, the least loaded first.
    pub(crate) fn by_load(&self) -> impl Iterator<Item = (isize, WorkerId)> {
        self.by_excess.iter().copied()
    }

    /// The task that the most loaded worker would start last, if it is waiting there.
    pub(crate) fn longest_waiting(&self) -> Option<(JobId, TaskId)> {
        let &(_, worker) = self.by_excess.last().filter(|(excess, _)| *excess > 0)?;
        let member = &self.members[&worker];
        member.tasks.get(member.threads..)?.last().copied()
    }

    pub(crate) fn links(&self) -> impl Iterator<Item = &LinkStatus> {
        self.members.values().flat_map(|member| member.links.values())
    }

    pub(crate) fn status(&self) -> Vec<WorkerStatus> {
        let describe = |member: &Member| WorkerStatus {
            id: member.name.clone(),
            threads: member.threads as u32,
            tasks: member.tasks.len() as u32,
            nodes: member.nodes,
            engines: member.engines.clone(),
            table_bytes: member.table_bytes,
            round_trip_us: member.round_trip_us(),
            machine: member.machine.clone(),
        };
        self.members.values().map(describe).collect()
    }
}
