//! Moving a job's files for the search threads, which cannot use the network themselves.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use plygrid_files::Shelf;
use plygrid_proto::{Client, ClientError, Connection};
use tokio::runtime::Handle;
use tokio::sync::Mutex;

const ATTEMPTS: usize = 3;
const RETRY: Duration = Duration::from_secs(1);

/// Files to move, by their names on a job's shelf.
#[derive(Clone, Debug)]
pub enum Transfer {
    /// From the coordinator.
    Obtain(Shelf, Vec<String>),
    /// To the coordinator.
    Deliver(Shelf, Vec<String>),
}

/// Where the end of a transfer is announced.
pub type Receipt = mpsc::Receiver<Result<(), ClientError>>;

#[derive(Clone)]
pub(crate) struct FileClient {
    runtime: Handle,
    /// Transfers take turns, so that threads that need the same file fetch it once.
    client: Arc<Mutex<Client>>,
}

impl FileClient {
    pub(crate) fn new(connection: Connection) -> FileClient {
        FileClient { runtime: Handle::current(), client: Arc::new(Mutex::new(Client::new(connection, "its address"))) }
    }

    /// A transfer outlives a task that is stopped, so that a series of short jobs gets its files in the end.
    pub(crate) fn send(&self, transfer: Transfer) -> Receipt {
        let (client, (done, receipt)) = (self.client.clone(), mpsc::channel());
        self.runtime.spawn(async move {
            let client = client.lock().await;
            for attempt in 1.. {
                let outcome = match &transfer {
                    Transfer::Obtain(shelf, names) => client.obtain(shelf, names).await,
                    Transfer::Deliver(shelf, names) => client.deliver(shelf, names).await,
                };
                if attempt == ATTEMPTS || !matches!(outcome, Err(ClientError::Unreachable { .. })) {
                    let _ = done.send(outcome);
                    return;
                }
                tokio::time::sleep(RETRY).await;
            }
        });
        receipt
    }
}
