//! Waiting for another program, which may die or hang.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

/// How often a wait asks whether to stop. A message wakes it at once.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// Messages that may wait to be read. A program that sends more is held up, and fills no memory.
pub(crate) const BACKLOG: usize = 256;

/// Why another program gave no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// It cannot be reached, or has broken the protocol.
    #[error("{0}")]
    Broken(String),
    /// Its process has ended, or its connection.
    #[error("it has exited, or closed the connection")]
    Gone,
    /// The time allowed has passed.
    #[error("it did not answer in time")]
    Late,
    /// The caller gave up.
    #[error("interrupted")]
    Stopped,
}

/// How long to wait.
pub struct Patience<'a> {
    deadline: Option<Instant>,
    is_stopped: &'a mut dyn FnMut() -> bool,
}

impl<'a> Patience<'a> {
    /// Until `time` from now, if given, or until `is_stopped` says so.
    pub fn new(time: Option<Duration>, is_stopped: &'a mut dyn FnMut() -> bool) -> Patience<'a> {
        Patience { deadline: time.and_then(|time| Instant::now().checked_add(time)), is_stopped }
    }

    /// The next message.
    pub(crate) fn receive<T>(&mut self, messages: &Receiver<T>) -> Result<T, Fault> {
        loop {
            let left = self.deadline.map_or(POLL_INTERVAL, |end| end.saturating_duration_since(Instant::now()));
            if (self.is_stopped)() {
                return Err(Fault::Stopped);
            } else if left.is_zero() {
                return Err(Fault::Late);
            }
            match messages.recv_timeout(left.min(POLL_INTERVAL)) {
                Ok(message) => return Ok(message),
                Err(RecvTimeoutError::Disconnected) => return Err(Fault::Gone),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }
}
