//! What the coordinator makes of a worker's messages.

use std::time::Duration;

use plygrid_game::{Bounds, Key};
use plygrid_proto::{
    Close, Entries, FromWorker, Reply, Request, StoreMode, ToWorker, Totals, from_worker::Body, to_worker,
};
use plygrid_store::{Batch, DURABLE_WORK, Replica};

use super::{Cluster, Output};
use crate::WorkerId;
use crate::error::JobError;
use crate::job::Job;

impl Cluster {
    pub(super) fn hear(
        &mut self,
        now: Duration,
        worker: WorkerId,
        message: FromWorker,
        outbox: &mut Vec<Output>,
    ) -> Result<(), JobError> {
        let effort = message.effort.unwrap_or_default();
        self.roster.count(worker, effort);
        self.totals.nodes += effort.nodes;
        self.totals.entries_shared += effort.unrelayed;
        match (&message.body, self.roster.get(worker)) {
            // What it sent before it was let go may be from an earlier epoch of the store.
            (_, None) => return Ok(()),
            (Some(Body::Contradiction(cause)), Some(member)) => {
                return Err(JobError::Contradiction(format!("{cause}, on worker {}", member.name)));
            }
            (Some(Body::Leaving(_)), _) => {
                self.drain(now, worker, outbox);
                return Ok(());
            }
            _ => {}
        }
        let Some(job) = self.running.get_mut(&message.job).filter(|job| job.members.contains_key(&worker)) else {
            // It is still at work on a job that has ended, so it may have missed the news.
            let close = ToWorker { job: message.job, body: Some(to_worker::Body::Close(Close {})) };
            outbox.extend((message.task != 0).then_some(Output::Send(worker, close)));
            return Ok(());
        };
        job.count_message(&message);
        job.note_effort(now, worker, message.task, effort);
        let is_reporting = message.task != 0;
        if is_reporting && !job.tasks.contains_key(&message.task) {
            job.send(worker, to_worker::Body::Cancel(message.task), outbox);
        }

        let held = |task| job.tasks.get(&task).copied().filter(|held| held.worker == worker);
        match message.body {
            Some(Body::Finished(result)) if let Some(held) = held(result.task) => {
                tracing::debug!(parent: &job.span, task = result.task, worker, nodes = result.nodes, "task finished");
                job.note_round_trip(
                    held.since,
                    now.saturating_sub(held.since).saturating_sub(Duration::from_nanos(result.held_ns)),
                );
                job.note_finished(now, result.task, Bounds { lower: result.lower, upper: result.upper });
                self.roster.release(worker, result.task);
                job.schedule.finished(worker, &self.roster.name(worker), result)?;
            }
            Some(Body::Split(split)) if held(split.task).is_some() => {
                let (task, (above, _)) = (split.task, job.schedule.place(split.task));
                job.note_table_load(split.table_load);
                job.schedule.split(worker, &self.roster.name(worker), split)?;
                job.note_split(now, task, &above);
            }
            Some(Body::Found(found)) if held(found.task).is_some() => job.schedule.found(found),
            Some(Body::Failed(failed)) if held(failed.task).is_some() => {
                let error = format!("worker {} failed: {}", self.roster.name(worker), failed.reason);
                return Err(JobError::Search(failed.cause(), error));
            }
            Some(Body::Entries(entries)) => {
                self.steps += entries.weights.len() as u64;
                job.relay.pool(&entries.weights);
                let batch = verified(entries, job, &mut self.totals);
                share(&self.replica, job, Some(worker), &batch)?;
                // Other entries come with a result, whose answer is a task.
                if is_reporting {
                    job.relay_to(worker, outbox);
                }
            }
            Some(Body::Links(reports)) => {
                job.note_links(worker, &reports.links);
                self.roster.note_links(worker, &reports.links);
            }
            Some(Body::Request(Request { task, entries, key })) => {
                absorb(&self.replica, &verified(entries.unwrap_or_default(), job, &mut self.totals))?;
                let read = match key[..] {
                    [high, low] => self.replica.table().get_all(Key { high, low }).collect(),
                    _ => Batch::default(),
                };
                job.send(worker, to_worker::Body::Reply(Reply { task, entries: Some(read.into()) }), outbox);
            }
            _ => {}
        }
        Ok(())
    }
}

fn verified(entries: Entries, job: &mut Job, totals: &mut Totals) -> Batch {
    let batch = Batch::try_from(entries).unwrap_or_else(|error| {
        tracing::error!(parent: &job.span, "entries dropped: {error}");
        totals.batches_damaged += 1;
        Batch::default()
    });
    job.note_shared(&batch);
    totals.entries_shared += batch.len() as u64;
    batch
}

fn absorb(replica: &Replica, batch: &Batch) -> Result<(), JobError> {
    replica.absorb(batch);
    replica.contradiction().map_or(Ok(()), |crossed| Err(JobError::Contradiction(crossed.to_string())))
}

/// Keeps the costly entries, which are the only ones that the split tree can meet, and relays them all.
pub(super) fn share(replica: &Replica, job: &mut Job, source: Option<WorkerId>, batch: &Batch) -> Result<(), JobError> {
    absorb(replica, &batch.entries().filter(|entry| entry.work >= DURABLE_WORK).collect())?;
    if job.spec.store() == StoreMode::Replicated {
        job.relay.accept(source, batch);
    }
    Ok(())
}
