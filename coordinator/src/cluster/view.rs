//! The cluster as an onlooker sees it, and the latency that an onlooker can change.

use std::time::Duration;

use plygrid_proto::{JobSpec, Latency, LinkStatus};

use super::Cluster;
use crate::roster::{Member, Standing};
use crate::views::{LinkView, Overview, StoreView, TreeView, WorkerView};
use crate::{JobId, WorkerId};

impl Cluster {
    /// `delayed` counts the entries that injected latency is keeping from a worker.
    pub(crate) fn overview(&self, now: Duration, delayed: impl Fn(WorkerId) -> usize) -> Overview {
        let link = |link: &LinkStatus| LinkView {
            to: link.to.clone(),
            up: link.up,
            entries: link.entries,
            threshold: link.threshold,
        };
        let describe = |(worker, member): (WorkerId, &Member)| WorkerView {
            id: member.name.clone(),
            threads: member.threads,
            tasks: member.tasks.len(),
            nodes: member.nodes,
            hits: member.hits,
            remote_hits: member.remote_hits,
            entries_behind: delayed(worker) + self.running.values().map(|job| job.relay.unsent(worker)).sum::<usize>(),
            idle: member.tasks.is_empty().then(|| self.why_idle(worker, member)),
            round_trip_us: member.round_trip_us(),
            address: member.contact.as_ref().map(|contact| contact.address.clone()),
            links: member.links.values().map(link).collect(),
        };
        Overview {
            version: env!("CARGO_PKG_VERSION"),
            uptime_seconds: now.as_secs_f64(),
            running_jobs: self.running.len(),
            queued_jobs: self.admission.len(),
            nodes: self.totals.nodes,
            workers: self.roster.members().map(describe).collect(),
            store: StoreView { entries_shared: self.totals.entries_shared, ..StoreView::default() },
        }
    }

    fn why_idle(&self, worker: WorkerId, member: &Member) -> &'static str {
        match (member.standing, self.running.values().find(|job| job.members.contains_key(&worker))) {
            (Standing::Leaving, _) => "it is leaving",
            (Standing::Resting(_), _) => "it stalled, and is being rested",
            (Standing::Ready, Some(job)) => job.schedule.why_idle(),
            (Standing::Ready, None) if self.running.is_empty() => "no job is running",
            (Standing::Ready, None) => {
                "the running jobs have all the workers that they can use, or it lacks their games"
            }
        }
    }

    /// Takes a round trip that was measured without the injected latency.
    pub(crate) fn note_ping(&mut self, worker: WorkerId, round_trip: Duration) {
        self.roster.note_ping(worker, round_trip);
    }

    pub(crate) fn tree(&mut self, id: JobId) -> Option<TreeView> {
        self.running.get_mut(&id)?.view(|worker| self.roster.name(worker))
    }

    /// Returns the jobs that it changed. One that limits its workers is a measurement, and is left alone.
    pub(crate) fn set_latency(&mut self, now: Duration, latency: Latency) -> Vec<JobId> {
        let (is_free, mut changed) = (|spec: &JobSpec| spec.max_workers == 0, Vec::new());
        for job in self.running.values_mut().filter(|job| is_free(&job.spec)) {
            job.set_latency(now, latency);
            changed.push(job.id);
        }
        let waiting =
            self.builds.waiters.iter_mut().filter_map(|(&id, waiter)| Some((id, waiter.submission.job.spec.as_mut()?)));
        for (id, spec) in self.admission.specs().chain(waiting).filter(|(_, spec)| is_free(spec)) {
            spec.latency = Some(latency);
            changed.push(id);
        }
        changed
    }
}
