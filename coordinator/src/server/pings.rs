//! Measuring a worker's own round trip. Pings go round the scheduler, so no injected latency delays them.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use plygrid_proto::{Ping, ToWorker, to_worker};

pub(super) const PING_INTERVAL: Duration = Duration::from_secs(1);
/// The shortest of this many counts, since longer ones waited for a core or behind other messages.
const SAMPLES: usize = 8;

pub(super) struct Pings {
    started: Instant,
    latest: VecDeque<Duration>,
    answered: usize,
}

impl Pings {
    pub(super) fn new() -> Pings {
        Pings { started: Instant::now(), latest: VecDeque::new(), answered: 0 }
    }

    pub(super) fn ping(&self) -> ToWorker {
        let ping = Ping { sent_ns: self.started.elapsed().as_nanos() as u64 };
        ToWorker { job: 0, body: Some(to_worker::Body::Ping(ping)) }
    }

    /// Takes an answer, and returns the round trip.
    pub(super) fn take(&mut self, pong: Ping) -> Duration {
        let sample = self.started.elapsed().saturating_sub(Duration::from_nanos(pong.sent_ns));
        self.answered += 1;
        self.latest.truncate(SAMPLES - 1);
        self.latest.push_front(sample);
        self.latest.iter().copied().fold(sample, Duration::min)
    }

    /// Whether the next should follow at once. A new worker needs its samples, and later pings go in pairs, since
    /// the first wakes an idle host.
    pub(super) fn want_another(&self) -> bool {
        self.answered < SAMPLES || !self.answered.is_multiple_of(2)
    }
}
