//! Clearing the store, on request or after a contradiction.
//!
//! Nobody can tell which of two crossed bounds is wrong, or what was derived from it. So every replica is emptied, and
//! every running job begins again. The workers' streams are ended, which discards all that is on its way, and a
//! worker is let in again only when its replica is in the new epoch.

use std::time::Duration;

use plygrid_proto::JobState;
use plygrid_store::Batch;

use super::{Cluster, Event, Output};
use crate::JobId;

impl Cluster {
    /// Empties every replica of the store, and begins the running jobs again.
    pub fn clear_store(&mut self, now: Duration, outbox: &mut Vec<Output>) {
        self.clear(now, "a client asked for it to be cleared", outbox);
        self.handle(now, Event::Tick, outbox);
    }

    /// Takes entries that a worker has uploaded, unless they were asked for before a clearing.
    pub(crate) fn refill(&mut self, now: Duration, epoch: u64, batch: &Batch, outbox: &mut Vec<Output>) {
        if epoch == self.replica.epoch() {
            self.replica.catch_up(batch);
        }
        self.handle(now, Event::Tick, outbox);
    }

    /// `id` is the job that met the contradiction, if any did.
    pub(super) fn contradicted(&mut self, now: Duration, id: JobId, cause: &str, outbox: &mut Vec<Output>) {
        self.totals.contradictions += 1;
        if let Some(job) = self.running.get_mut(&id) {
            let verdict = match job.was_contradicted {
                true => Some("The store had been cleared since the job began, so a worker is giving wrong results"),
                false if job.spec.audit > 0.0 => Some("A stored entry or a worker is wrong"),
                false => None,
            };
            job.was_contradicted = true;
            if let Some(verdict) = verdict {
                job.forget(self.replica.table());
                job.record.set_cause(plygrid_proto::Cause::Contradiction);
                let error = format!("{cause}. {verdict}. Every replica of the store is now cleared");
                self.end(now, id, JobState::Failed, error, outbox);
            }
        }
        outbox.push(Output::Refuted(self.replica.epoch()));
        self.clear(now, cause, outbox);
    }

    fn clear(&mut self, now: Duration, cause: &str, outbox: &mut Vec<Output>) {
        self.replica.clear(self.replica.epoch() + 1);
        tracing::warn!(epoch = self.replica.epoch(), "the store is cleared: {cause}");
        for worker in Vec::from_iter(self.roster.members().map(|(worker, _)| worker)) {
            self.roster.leave(worker);
            self.running.values_mut().for_each(|job| job.dismiss(worker));
            outbox.push(Output::Release(worker));
        }
        for job in self.running.values_mut() {
            job.abandon_tasks(now);
            job.forget(self.replica.table());
            job.warn(format!("the job began again on an empty store: {cause}"));
        }
    }
}
