//! How much a job's tasks share, by which road, and how often.

use std::time::Duration;

use plygrid_proto::{self as proto, Direct, StoreMode};
use plygrid_store::{CHEAP_WORK, DURABLE_WORK, ENTRY_BYTES};

use super::Job;
use super::sizes::NOMINAL_NODES_PER_SECOND;
use crate::WorkerId;
use crate::policy::Priority;
use crate::schedule::Plan;

/// A report and its answer cost a worker some 70 µs, and the coordinator as much.
const SHORTEST_BATCHING: Duration = Duration::from_micros(600);
/// A selective job is often one move of a game, whose few milliseconds cannot pay for many reports.
const SHORTEST_SELECTIVE_BATCHING: Duration = Duration::from_micros(1200);
const SHORTEST_LONE_BATCHING: Duration = Duration::from_millis(3);
const LONGEST_BATCHING: Duration = Duration::from_millis(30);
const REPORTS_IN_AGE: u32 = 25;
const TIME_PER_REPORT: Duration = Duration::from_micros(25);
/// The core time in which a worker sends one packet, and so receives one.
const TIME_PER_PACKET: Duration = Duration::from_micros(200);
/// A packet is cheaper than a report. So while links carry the entries, they take turns so many times as often as
/// reports would come, and reports come so many times as seldom. They still carry the weights, which must not drift apart.
const PACKETS_PER_BATCH: u32 = 4;
const BATCHES_PER_REPORT: u32 = 2;

/// Entries for each node that a thread searches: the most that it shares by each road, and the most that it applies.
const MOST_RELAYED: f64 = 0.015;
const MOST_DIRECT: f64 = 0.03;
const MOST_RECEIVED: f64 = 0.2;
/// About what the disk keeps, of a search and of a young solve.
const DURABLE_SHARE: f64 = 1.0 / (1 << DURABLE_WORK) as f64;
const CHEAP_SHARE: f64 = 0.5 / (1 << CHEAP_WORK) as f64;
/// Each link is two open files at a worker.
const MOST_LINKED_WORKERS: usize = 256;
/// The relay is starved if it has the bandwidth for less than this part of the entries that workers could apply.
const STARVED_PART: f64 = 0.25;
/// The part of its bandwidth that the relay spends beside links, on the entries that are worth its speed.
const EXPRESS_PART: f64 = 0.25;
/// Even a task that is hardly needed has some claim to the threads of its worker.
const LEAST_WEIGHT: Priority = 0.001;

fn per_million(per_node: f64) -> u32 {
    (per_node * 1e6).ceil() as u32
}

impl Job {
    /// How long results wait to be batched. Stale results cost more the more workers there are, and less as a job grows.
    fn batching(&self, now: Duration) -> Duration {
        let workers = self.members.len().max(1) as u32;
        let shortest = match (self.schedule.plan() == Plan::Panel, workers) {
            (false, _) => SHORTEST_BATCHING,
            (true, 1) => SHORTEST_LONE_BATCHING,
            (true, _) => SHORTEST_SELECTIVE_BATCHING,
        };
        (self.elapsed(now) / (REPORTS_IN_AGE * workers)).clamp(shortest, LONGEST_BATCHING)
    }

    /// The time in which a worker can afford a packet for each of its links.
    fn shortest_round(&self) -> Duration {
        TIME_PER_PACKET * (self.listening.saturating_sub(1) * self.members.len()) as u32 / self.threads as u32
    }

    /// The entries that a node may share: through the relay, and over links if there are any. `bandwidth` is what a host may
    /// send, in bytes a second.
    fn allowances(&self, now: Duration, bandwidth: u64) -> (f64, Option<f64>) {
        let workers = self.members.len() as f64;
        if workers <= 1.0 || self.schedule.plan() == Plan::Single {
            return (if self.problem.has_depths() { DURABLE_SHARE } else { CHEAP_SHARE }, None);
        }
        let nodes_per_second = self.nodes_in(Duration::from_secs(1)).max(1) as f64;
        // The limits stand for shares of a thread's time, so slower nodes can afford more entries each.
        let is_exact_search = self.problem.has_depths() && self.schedule.plan() == Plan::Split;
        let slowness = if is_exact_search { 1.0 } else { (NOMINAL_NODES_PER_SECOND / nodes_per_second).max(1.0) };
        let by_cpu = |most: f64| ((MOST_RECEIVED / workers).min(most) * slowness).min(1.0);
        // Each worker is sent every entry once, and the relay sends it to all the others.
        let by_link = bandwidth as f64 / ENTRY_BYTES as f64 / nodes_per_second / self.threads as f64;
        let relayed = by_cpu(MOST_RELAYED).min(by_link / (workers - 1.0));
        let direct = by_cpu(MOST_DIRECT).min(by_link);

        let may_link =
            (2..=MOST_LINKED_WORKERS).contains(&self.listening) && self.spec.store() == StoreMode::Replicated;
        // Entries that come late are worth little, so the relay is better until it is starved, or links are sooner.
        let is_starved = relayed < STARVED_PART * by_cpu(MOST_RELAYED);
        let do_links_gain = is_starved || 2 * self.shortest_round() <= self.batching(now);
        match (may_link && do_links_gain, self.linked == self.members.len()) {
            (false, _) => (relayed, None),
            (true, false) => (relayed, Some(direct)),
            (true, true) => (DURABLE_SHARE.min(EXPRESS_PART * relayed), Some(direct)),
        }
    }

    /// A task for `worker` with no id or goal yet, but with the job's terms for sharing.
    pub(crate) fn terms(&self, now: Duration, worker: WorkerId, priority: Priority, bandwidth: u64) -> proto::Task {
        let (relayed, direct) = self.allowances(now, bandwidth);
        let has_team = self.members.get(&worker).is_some_and(|member| member.has_teams);
        // The coordinator must have time to answer every report.
        let reporters = if has_team { self.slots } else { self.members.len() };
        let batching = self.batching(now);
        let direct = direct.map(|share| {
            let round = (batching / PACKETS_PER_BATCH).max(self.shortest_round());
            Direct {
                share_per_million: per_million(share),
                round_ns: round.as_nanos() as u64,
                latency: self.spec.latency,
            }
        });
        let is_linked = direct.is_some() && self.linked == self.members.len();
        let batching = if is_linked { LONGEST_BATCHING.min(batching * BATCHES_PER_REPORT) } else { batching };
        proto::Task {
            share_per_million: per_million(relayed),
            report_every: self.nodes_in(batching.max(TIME_PER_REPORT * reporters as u32)).max(1),
            team_weight: if has_team { priority.max(LEAST_WEIGHT) } else { 0.0 },
            direct,
            pools_weights: self.pools_weights(),
            ..proto::Task::default()
        }
    }
}
