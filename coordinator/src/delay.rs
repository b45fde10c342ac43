//! Injected latency: holds messages back, in order, and measures how long it really held them.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use plygrid_proto::{AchievedLatency, Latency, Traffic};

use crate::{JobId, WorkerId};

/// The percentiles are those of this many latest messages.
const SAMPLES: usize = 1 << 14;

/// One direction of one kind of traffic to one worker. Its messages never overtake each other.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Lane {
    pub(super) worker: WorkerId,
    pub(super) is_inbound: bool,
    pub(super) traffic: Traffic,
}

struct Shaping {
    latency: Latency,
    last_release: HashMap<Lane, Duration>,
    samples: Vec<Duration>,
    count: usize,
    total: Duration,
}

pub(super) struct DelayLine<M> {
    jobs: HashMap<JobId, Shaping>,
    /// By release time and then arrival, with the job and the time of arrival.
    held: BTreeMap<(Duration, u64), (JobId, Duration, M)>,
    arrivals: u64,
    random: fastrand::Rng,
}

impl<M> DelayLine<M> {
    pub(super) fn new() -> Self {
        DelayLine { jobs: HashMap::new(), held: BTreeMap::new(), arrivals: 0, random: fastrand::Rng::with_seed(0) }
    }

    pub(super) fn add_job(&mut self, job: JobId, latency: Latency) {
        let shaping =
            Shaping { latency, last_release: HashMap::new(), samples: Vec::new(), count: 0, total: Duration::ZERO };
        self.jobs.insert(job, shaping);
    }

    /// Gives a job another latency. Returns the messages that it held, in order, which must go before any new one.
    pub(super) fn retime(&mut self, job: JobId, latency: Latency) -> Vec<M> {
        self.add_job(job, latency);
        self.held.extract_if(.., |_, held| held.0 == job).map(|(_, (.., message))| message).collect()
    }

    pub(super) fn held(&self) -> impl Iterator<Item = &M> {
        self.held.values().map(|(.., message)| message)
    }

    pub(super) fn remove_job(&mut self, job: JobId) {
        self.jobs.remove(&job);
    }

    /// Holds the message, or hands it straight back if its job does not delay such traffic.
    pub(super) fn admit(&mut self, now: Duration, job: JobId, lane: Lane, message: M) -> Option<M> {
        let Some(shaping) = self.jobs.get_mut(&job) else { return Some(message) };
        let (delay, jitter_ns) = (shaping.latency.delay_for(lane.traffic), 1000 * shaping.latency.jitter_us);
        if delay.is_zero() {
            return Some(message);
        }
        let drawn = delay - Duration::from_nanos(jitter_ns) + Duration::from_nanos(self.random.u64(0..=2 * jitter_ns));
        let release = shaping.last_release.entry(lane).or_default();
        *release = (now + drawn).max(*release);
        self.arrivals += 1;
        self.held.insert((*release, self.arrivals), (job, now, message));
        None
    }

    pub(super) fn next_deadline(&self) -> Option<Duration> {
        self.held.first_key_value().map(|(key, _)| key.0)
    }

    pub(super) fn release(&mut self, now: Duration) -> Option<M> {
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

    pub(super) fn achieved(&self, job: JobId) -> Option<AchievedLatency> {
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
    use super::*;

    fn lane(traffic: Traffic) -> Lane {
        Lane { worker: 1, is_inbound: true, traffic }
    }

    #[test]
    fn jitter_stays_in_range_and_keeps_order() {
        let mut line = DelayLine::new();
        line.add_job(1, Latency { delay_us: 100, jitter_us: 80, on: Traffic::Both.into() });
        let sent_at = |number: u32| Duration::from_micros(30) * number;
        for number in 0..500 {
            assert_eq!(line.admit(sent_at(number), 1, lane(Traffic::Tasks), number), None);
        }
        let mut delays = Vec::new();
        for number in 0..500 {
            let now = line.next_deadline().unwrap();
            assert_eq!(line.release(now - Duration::from_nanos(1)), None);
            assert_eq!(line.release(now), Some(number));
            delays.push((now - sent_at(number)).as_micros());
        }
        assert!(delays.iter().all(|delay| (20..=180).contains(delay)));
        assert!(delays.iter().any(|&delay| delay < 60) && delays.iter().any(|&delay| delay > 160));
        assert_eq!(line.achieved(1).unwrap().messages, 500);
    }

    #[test]
    fn a_new_latency_lets_go_of_that_job_s_messages_in_order() {
        let (mut line, slow) = (DelayLine::new(), Latency { delay_us: 900, ..Latency::default() });
        (1..=2).for_each(|job| line.add_job(job, slow));
        for (job, message) in [(1, 'a'), (2, 'b'), (1, 'c')] {
            assert_eq!(line.admit(Duration::ZERO, job, lane(Traffic::Tasks), message), None);
        }
        assert_eq!(line.retime(1, Latency::default()), ['a', 'c']);
        assert_eq!(line.admit(Duration::ZERO, 1, lane(Traffic::Tasks), 'd'), Some('d'));
        assert_eq!(Vec::from_iter(line.held()), [&'b']);
    }

    #[test]
    fn only_the_chosen_traffic_of_the_chosen_job_is_held() {
        let mut line = DelayLine::new();
        line.add_job(1, Latency { delay_us: 50, jitter_us: 0, on: Traffic::Store.into() });
        assert_eq!(line.admit(Duration::ZERO, 1, lane(Traffic::Tasks), 'a'), Some('a'));
        assert_eq!(line.admit(Duration::ZERO, 2, lane(Traffic::Store), 'b'), Some('b'));
        assert_eq!(line.admit(Duration::ZERO, 1, lane(Traffic::Store), 'c'), None);
        assert_eq!(line.release(Duration::from_micros(57)), Some('c'));
        assert!((line.achieved(1).unwrap().median_us - 57.0).abs() < 1e-6);
    }
}
