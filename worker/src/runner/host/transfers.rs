//! A task's wait for its files to move.

use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use plygrid_files::Shelf;
use plygrid_proto::{Effort, FromWorker};
use plygrid_search::{SearchError, Tally};

use super::TaskHost;
use crate::{Port, Transfer};

/// How often a waiting task looks for a stop, and tells the coordinator that it is alive.
const HEARTBEAT: Duration = Duration::from_millis(100);

impl<P: Port> TaskHost<'_, P> {
    /// Returns when the named files have moved.
    pub(crate) fn transfer(
        &mut self,
        kind: fn(Shelf, Vec<String>) -> Transfer,
        names: Vec<String>,
    ) -> Result<(), SearchError> {
        let Some(receipt) = (!names.is_empty()).then(|| self.port.dispatch(kind(self.job.shelf(), names))).flatten()
        else {
            return Ok(());
        };
        let started = self.port.now();
        let outcome = loop {
            match receipt.recv_timeout(HEARTBEAT) {
                Ok(outcome) => break outcome.map_err(|error| SearchError::Failed(error.to_string())),
                Err(RecvTimeoutError::Disconnected) => break Err(SearchError::Stopped),
                Err(RecvTimeoutError::Timeout) => {}
            }
            let signals = self.port.check_in(Tally::default());
            self.heed(signals);
            if self.stopped {
                break Err(SearchError::Stopped);
            }
            let effort = Some(Effort { moving_files: true, ..Effort::default() });
            self.port.send(vec![FromWorker { job: self.job.id, effort, task: self.task.id, body: None }]);
        };
        // Waiting is not work.
        self.reported_at += self.port.now().saturating_sub(started);
        outcome
    }
}
