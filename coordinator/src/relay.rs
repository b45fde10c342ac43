//! Passes each worker's shared entries on to the others, in batches: a pure state machine.
//!
//! A busy worker reports at intervals, and each report is answered with what that worker has not seen. This needs no
//! timer, spreads the load over the interval, and costs the coordinator one wake-up for both directions.

use std::collections::BTreeMap;
use std::ops::Range;

use plygrid_proto::Entries;
use plygrid_search::WeightPool;
use plygrid_store::{Batch, ENTRY_BYTES};

use crate::WorkerId;

/// Keeps a message far below the size limit.
const MAX_LOG_ENTRIES: usize = 1 << 16;
/// Many workers can join a job at once, and tasks would wait behind their entries.
const MOST_FOR_A_NEWCOMER: usize = 1 << 10;

#[derive(Default)]
struct Reader {
    /// The log up to here has been sent.
    sent: usize,
    /// Later parts of the log that came from this worker.
    own: Vec<Range<usize>>,
    /// How many changes to the pool it has been sent.
    changes_seen: u64,
}

/// One job's entries that some worker has yet to be sent, and the pool of the weights that order its moves.
#[derive(Default)]
pub(crate) struct Relay {
    log: Batch,
    readers: BTreeMap<WorkerId, Reader>,
    pool: WeightPool,
}

impl Relay {
    pub(crate) fn add_worker(&mut self, worker: WorkerId) {
        let sent = self.log.len().saturating_sub(MOST_FOR_A_NEWCOMER);
        self.readers.insert(worker, Reader { sent, ..Reader::default() });
    }

    pub(crate) fn bytes(&self) -> usize {
        self.log.len() * ENTRY_BYTES + self.pool.bytes()
    }

    pub(crate) fn remove_worker(&mut self, worker: WorkerId) {
        self.readers.remove(&worker);
    }

    /// Takes entries, to be sent on to every worker but their source.
    pub(crate) fn accept(&mut self, source: Option<WorkerId>, batch: &Batch) {
        let start = self.log.len();
        self.log.append(batch);
        if let Some(reader) = source.and_then(|source| self.readers.get_mut(&source)) {
            reader.own.push(start..self.log.len());
        }
    }

    pub(crate) fn pool(&mut self, changes: &[u32]) {
        self.pool.add(changes, self.readers.len());
    }

    /// The whole pool, for a checkpoint.
    pub(crate) fn weights(&self) -> Vec<u32> {
        self.pool.since(&mut 0)
    }

    pub(crate) fn restore_weights(&mut self, weights: &[u32]) {
        self.pool.add(weights, 1);
    }

    /// The entries that a worker has not seen, and `with_weights`, the pool's latest.
    pub(crate) fn take_for(&mut self, worker: WorkerId, with_weights: bool) -> Entries {
        let Some(reader) = self.readers.get_mut(&worker) else { return Entries::default() };
        let mut unseen = Entries::from(reader.catch_up(&self.log));
        if with_weights {
            unseen.weights = self.pool.since(&mut reader.changes_seen);
        }
        unseen
    }

    /// How many entries a worker has yet to be sent.
    pub(crate) fn unsent(&self, worker: WorkerId) -> usize {
        let unsent = |reader: &Reader| self.log.len() - reader.sent - reader.own.iter().map(Range::len).sum::<usize>();
        self.readers.get(&worker).map_or(0, unsent)
    }

    /// If the log is full, empties it, and returns what each worker had not seen.
    pub(crate) fn take_overflow(&mut self) -> Vec<(WorkerId, Entries)> {
        if self.log.len() < MAX_LOG_ENTRIES {
            return Vec::new();
        }
        let log = std::mem::take(&mut self.log);
        self.readers
            .iter_mut()
            .map(|(&worker, reader)| (worker, std::mem::take(reader).catch_up(&log).into()))
            .collect()
    }
}

impl Reader {
    fn catch_up(&mut self, log: &Batch) -> Batch {
        let mut unseen = Batch::default();
        for own in self.own.drain(..).chain(std::iter::once(log.len()..log.len())) {
            unseen.append_part(log, self.sent..own.start);
            self.sent = own.end;
        }
        unseen
    }
}

#[cfg(test)]
mod tests;
