//! Moving a job's files for the search threads, which cannot use the network themselves.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use plygrid_proto::{Client, ClientError, Connection};
use tokio::runtime::Handle;
use tokio::sync::Mutex;

const ATTEMPTS: usize = 3;
const RETRY: Duration = Duration::from_secs(1);

/// Files to move, by name.
#[derive(Clone, Debug)]
pub enum Errand {
    /// From the coordinator.
    Obtain(Vec<String>),
    /// To the coordinator.
    Supply(Vec<String>),
}

/// Where the end of an errand is announced.
pub type Receipt = mpsc::Receiver<Result<(), ClientError>>;

#[derive(Clone)]
pub(crate) struct Courier {
    runtime: Handle,
    /// Errands take turns, so that threads that need the same file fetch it once.
    client: Arc<Mutex<Client>>,
}

impl Courier {
    pub(crate) fn new(connection: Connection) -> Courier {
        Courier { runtime: Handle::current(), client: Arc::new(Mutex::new(Client::new(connection, "its address"))) }
    }

    /// An errand outlives a task that is stopped, so that a series of short jobs gets its files in the end.
    pub(crate) fn send(&self, errand: Errand) -> Receipt {
        let (client, (done, receipt)) = (self.client.clone(), mpsc::channel());
        self.runtime.spawn(async move {
            let client = client.lock().await;
            for attempt in 1.. {
                let outcome = match errand.clone() {
                    Errand::Obtain(names) => client.obtain(names).await,
                    Errand::Supply(names) => client.supply(names).await,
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
