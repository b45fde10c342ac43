//! The one thread that uses the ledger, so that its work is done in order and none is cut off by a stop.

use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::thread::JoinHandle;

use plygrid_store::StoreError;
use tokio::sync::oneshot;

use super::Ledger;

/// The most pieces of work that are done before their records are written.
const GROUP_SIZE: usize = 512;

type Work = Box<dyn FnOnce(&mut Ledger) + Send>;

/// Dropping it waits for the work that was sent.
pub(crate) struct LedgerThread(Option<(Sender<Work>, JoinHandle<()>)>);

impl LedgerThread {
    pub(crate) fn start(mut ledger: Ledger) -> Result<LedgerThread, StoreError> {
        let (sender, received) = mpsc::channel::<Work>();
        let run = move || {
            // Whatever has arrived during one write goes into the next.
            for first in &received {
                std::iter::once(first).chain(received.try_iter()).take(GROUP_SIZE).for_each(|work| work(&mut ledger));
                ledger.commit();
            }
        };
        let thread = std::thread::Builder::new().name("ledger".into()).spawn(run);
        Ok(LedgerThread(Some((sender, thread.map_err(StoreError::at(Path::new("a thread for the jobs")))?))))
    }

    pub(crate) fn send(&self, work: impl FnOnce(&mut Ledger) + Send + 'static) {
        if let Some((sender, _)) = &self.0 {
            let _ = sender.send(Box::new(work));
        }
    }

    /// The work is done even if the caller stops waiting.
    pub(crate) async fn ask<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Ledger) -> T + Send + 'static,
    ) -> Option<T> {
        let (reply, answer) = oneshot::channel();
        self.send(move |ledger| drop(reply.send(work(ledger))));
        answer.await.ok()
    }
}

impl Drop for LedgerThread {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.0.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}
