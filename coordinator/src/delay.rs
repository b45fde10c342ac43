//! Injected latency: holds messages back, in order, and measures how long it really held them. It reads no clock.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use plygrid_proto::{AchievedLatency, FromWorker, Latency, ToWorker, Traffic};

use crate::{JobId, WorkerId};

/// The percentiles are those of this many latest messages.
const SAMPLES: usize = 1 << 14;

/// A message between the coordinator and a worker.
#[derive(Debug)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "most are outbound, and boxing them would cost more")]
pub enum InFlight {
    /// From the worker.
    Inbound(WorkerId, FromWorker),
    /// To the worker.
    Outbound(WorkerId, ToWorker),
}

/// One direction of one kind of a job's traffic with one worker. Its messages never overtake each other.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Channel {
    worker: WorkerId,
    is_inbound: bool,
    traffic: Traffic,
}

impl InFlight {
    fn route(&self) -> (JobId, Channel) {
        let (job, worker, is_inbound, traffic) = match self {
            InFlight::Inbound(worker, message) => (message.job, *worker, true, message.traffic()),
            InFlight::Outbound(worker, message) => (message.job, *worker, false, message.traffic()),
        };
        (job, Channel { worker, is_inbound, traffic })
    }
}

struct Shaping {
    latency: Latency,
    last_release: HashMap<Channel, Duration>,
    samples: Vec<Duration>,
    count: usize,
    total: Duration,
}

/// Each job has its own latency, so one job's messages can overtake another's.
pub struct DelayLine {
    jobs: HashMap<JobId, Shaping>,
    /// By release time and then arrival, with the job and the time of arrival.
    held: BTreeMap<(Duration, u64), (JobId, Duration, InFlight)>,
    arrivals: u64,
    random: fastrand::Rng,
}

impl DelayLine {
    /// A line with no jobs, whose jitter follows from `seed`.
    pub fn new(seed: u64) -> DelayLine {
        DelayLine { jobs: HashMap::new(), held: BTreeMap::new(), arrivals: 0, random: fastrand::Rng::with_seed(seed) }
    }

    /// Delays a job's messages from now on.
    pub fn add_job(&mut self, job: JobId, latency: Latency) {
        let shaping =
            Shaping { latency, last_release: HashMap::new(), samples: Vec::new(), count: 0, total: Duration::ZERO };
        self.jobs.insert(job, shaping);
    }

    /// Gives a job another latency. Returns the messages that it held, in order, which must go before any new one.
    pub(crate) fn retime(&mut self, job: JobId, latency: Latency) -> Vec<InFlight> {
        self.add_job(job, latency);
        self.held.extract_if(.., |_, held| held.0 == job).map(|(_, (.., message))| message).collect()
    }

    pub(crate) fn held(&self) -> impl Iterator<Item = &InFlight> {
        self.held.values().map(|(.., message)| message)
    }

    /// Delays no more of a job's messages.
    pub fn remove_job(&mut self, job: JobId) {
        self.jobs.remove(&job);
    }

    /// Holds the message, or hands it straight back if its job does not delay such traffic.
    pub fn admit(&mut self, now: Duration, message: InFlight) -> Option<InFlight> {
        let (job, channel) = message.route();
        let Some(shaping) = self.jobs.get_mut(&job) else { return Some(message) };
        if shaping.latency.delay_for(channel.traffic).is_zero() {
            return Some(message);
        }
        let drawn = shaping.latency.drawn_for(channel.traffic, |range| self.random.u64(range));
        let release = shaping.last_release.entry(channel).or_default();
        *release = (now + drawn).max(*release);
        self.arrivals += 1;
        self.held.insert((*release, self.arrivals), (job, now, message));
        None
    }

    /// When a message is next due.
    pub fn next_deadline(&self) -> Option<Duration> {
        self.held.first_key_value().map(|(key, _)| key.0)
    }

    /// The next message that is due.
    pub fn release(&mut self, now: Duration) -> Option<InFlight> {
        let (job, arrived, message) = self.held.first_entry().filter(|first| first.key().0 <= now)?.remove();
        if let Some(shaping) = self.jobs.get_mut(&job) {
            match shaping.samples.get_mut(shaping.count % SAMPLES) {
                Some(oldest) => *oldest = now - arrived,
                None => shaping.samples.push(now - arrived),
            }
            shaping.count += 1;
            shaping.total += now - arrived;
        }
        Some(message)
    }

    pub(crate) fn achieved(&self, job: JobId) -> Option<AchievedLatency> {
        let shaping = self.jobs.get(&job).filter(|shaping| shaping.count > 0)?;
        let mut sorted = shaping.samples.clone();
        sorted.sort_unstable();
        let percentile = |percent: usize| sorted[sorted.len() * percent / 100].as_secs_f64() * 1e6;
        Some(AchievedLatency {
            requested_us: shaping.latency.delay_us,
            median_us: percentile(50),
            mean_us: shaping.total.as_secs_f64() * 1e6 / shaping.count as f64,
            p99_us: percentile(99),
            messages: shaping.count as u64,
        })
    }
}

#[cfg(test)]
mod tests {
    use plygrid_proto::from_worker::Body;

    use super::*;

    fn message(job: JobId, traffic: Traffic, task: u64) -> InFlight {
        let body = (traffic == Traffic::Store).then(|| Body::Entries(Default::default()));
        InFlight::Inbound(1, FromWorker { job, task, body, effort: None })
    }

    fn number(message: InFlight) -> u64 {
        if let InFlight::Inbound(_, message) = message { message.task } else { 0 }
    }

    #[test]
    fn jitter_stays_in_range_and_keeps_order() {
        let mut line = DelayLine::new(0);
        line.add_job(1, Latency { delay_us: 100, jitter_us: 80, on: Traffic::Both.into() });
        let sent_at = |task: u64| Duration::from_micros(30 * task);
        for task in 0..500 {
            assert!(line.admit(sent_at(task), message(1, Traffic::Tasks, task)).is_none());
        }
        let mut delays = Vec::new();
        for task in 0..500 {
            let now = line.next_deadline().unwrap();
            assert!(line.release(now - Duration::from_nanos(1)).is_none());
            assert_eq!(line.release(now).map(number), Some(task));
            delays.push((now - sent_at(task)).as_micros());
        }
        assert!(delays.iter().all(|delay| (20..=180).contains(delay)));
        assert!(delays.iter().any(|&delay| delay < 60) && delays.iter().any(|&delay| delay > 160));
        assert_eq!(line.achieved(1).unwrap().messages, 500);
    }

    #[test]
    fn a_new_latency_lets_go_of_that_job_s_messages_in_order() {
        let (mut line, slow) = (DelayLine::new(0), Latency { delay_us: 900, ..Latency::default() });
        (1..=2).for_each(|job| line.add_job(job, slow));
        for (job, task) in [(1, 1), (2, 2), (1, 3)] {
            assert!(line.admit(Duration::ZERO, message(job, Traffic::Tasks, task)).is_none());
        }
        assert_eq!(Vec::from_iter(line.retime(1, Latency::default()).into_iter().map(number)), [1, 3]);
        assert_eq!(line.admit(Duration::ZERO, message(1, Traffic::Tasks, 4)).map(number), Some(4));
        assert_eq!(line.release(Duration::from_secs(1)).map(number), Some(2));
        assert_eq!(line.held().count(), 0);
    }

    #[test]
    fn only_the_chosen_traffic_of_the_chosen_job_is_held() {
        let mut line = DelayLine::new(0);
        line.add_job(1, Latency { delay_us: 50, jitter_us: 0, on: Traffic::Store.into() });
        assert_eq!(line.admit(Duration::ZERO, message(1, Traffic::Tasks, 1)).map(number), Some(1));
        assert_eq!(line.admit(Duration::ZERO, message(2, Traffic::Store, 2)).map(number), Some(2));
        assert!(line.admit(Duration::ZERO, message(1, Traffic::Store, 3)).is_none());
        assert_eq!(line.release(Duration::from_micros(57)).map(number), Some(3));
        assert!((line.achieved(1).unwrap().median_us - 57.0).abs() < 1e-6);
    }
}
