//! A cluster behind a player. It runs on threads of its own, so that nothing it does can keep the player from moving.

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use plygrid_play::Thinking;
use plygrid_proto::{Client, Credentials, Job, JobSpec, JobState, Latency};
use plygrid_protocols::Limits;
use plygrid_run::{Embedded, EmbeddedPlan, Files, Interrupt, RunError, Runner};
use tokio::runtime::{Builder, Runtime};
use tokio::time::{sleep, timeout};

/// How often a waiting player looks for orders.
const POLL_INTERVAL: Duration = Duration::from_millis(5);
const PROBE_INTERVAL: Duration = Duration::from_millis(500);
/// A cluster that searches nothing for this long is given up. It reports five times a second.
const SILENCE: Duration = Duration::from_secs(1);
/// How long a cancelled job's last word is waited for.
const GRACE: Duration = Duration::from_millis(50);
/// Clients kill their engines, so no job may be endless. One that runs out is followed by one twice as long.
const FIRST_LEASE: Duration = Duration::from_secs(15);

pub(super) struct Backing {
    client: Client,
    files: Files,
    /// As last measured, or nothing while the cluster is of no use.
    round_trip: Arc<Mutex<Option<RoundTrip>>>,
    embedded: Option<Embedded>,
    runtime: Option<Runtime>,
}

#[derive(Clone, Copy, Default)]
struct RoundTrip {
    wire: Duration,
    /// What the cluster injects into a job that names no latency of its own.
    usual_latency: Option<Latency>,
}

fn runtime() -> Result<Runtime, RunError> {
    Builder::new_multi_thread().worker_threads(1).enable_all().build().map_err(RunError::failed)
}

/// The time from here to the cluster's furthest worker and back, if it answers and has more threads than the player.
async fn measure(client: &Client, own_threads: usize) -> Option<RoundTrip> {
    let asked = Instant::now();
    let status = timeout(SILENCE, client.status()).await.ok()?.ok()?;
    let threads: usize = status.workers.iter().map(|worker| worker.threads as usize).sum();
    let furthest = status.workers.iter().filter_map(|worker| worker.round_trip_us).fold(0.0, f64::max);
    let wire = asked.elapsed() + Duration::from_micros(furthest as u64);
    (threads > own_threads).then_some(RoundTrip { wire, usual_latency: status.latency })
}

impl Backing {
    pub(super) fn embedded(plan: EmbeddedPlan, files: &Files) -> Result<Backing, RunError> {
        let runtime = runtime()?;
        let embedded = runtime.block_on(Embedded::start(plan, files))?;
        let client = embedded.client().clone();
        let round_trip = Arc::new(Mutex::new(Some(RoundTrip::default())));
        Ok(Backing { client, files: files.clone(), round_trip, embedded: Some(embedded), runtime: Some(runtime) })
    }

    /// A cluster that is not there now is used once it is.
    pub(super) fn remote(
        url: &str,
        credentials: &Credentials,
        files: &Files,
        own_threads: usize,
    ) -> Result<Backing, RunError> {
        let runtime = runtime()?;
        let client = runtime.block_on(async { Client::dial(url, credentials) })?;
        // The first call also connects.
        let first = runtime.block_on(async {
            measure(&client, own_threads).await?;
            measure(&client, own_threads).await
        });
        let round_trip = Arc::new(Mutex::new(first));
        let (prober, latest) = (client.clone(), round_trip.clone());
        runtime.spawn(async move {
            loop {
                sleep(PROBE_INTERVAL).await;
                let measured = measure(&prober, own_threads).await;
                *latest.lock() = measured;
            }
        });
        Ok(Backing { client, files: files.clone(), round_trip, embedded: None, runtime: Some(runtime) })
    }

    /// What asking the cluster would add to this search, or nothing while it is of no use.
    pub(super) fn round_trip(&self, spec: &JobSpec) -> Option<Duration> {
        let RoundTrip { wire, usual_latency } = (*self.round_trip.lock())?;
        Some(wire + spec.latency.or(usual_latency).unwrap_or_default().round_trip())
    }

    /// Has the cluster search. Returns whether it saw the search through.
    pub(super) fn consult(&self, spec: &JobSpec, limits: &Limits, thinking: &mut Thinking) -> bool {
        let (mut lease, mut nodes) = (FIRST_LEASE, spec.nodes);
        while !thinking.is_over(0) {
            let time = thinking.time_left().map_or(lease, |left| left.min(lease));
            let spec = JobSpec { time_us: Some(time.as_micros() as u64), nodes, ..spec.clone() };
            let cancel = Interrupt::default();
            let Some(job) = self.follow(spec, limits.clock.is_some(), thinking, &cancel) else {
                cancel.raise();
                self.round_trip.lock().take_if(|_| self.embedded.is_none());
                return false;
            };
            let statistics = job.statistics.unwrap_or_default();
            if statistics.seconds < lease.as_secs_f64() {
                break;
            }
            (lease, nodes) = (lease.saturating_mul(2), nodes.map(|nodes| nodes.saturating_sub(statistics.nodes)));
        }
        true
    }

    /// Runs one job until it ends or the time is up. Gives nothing if the cluster failed.
    fn follow(&self, spec: JobSpec, is_on_clock: bool, thinking: &mut Thinking, cancel: &Interrupt) -> Option<Job> {
        let (states, updates) = channel();
        self.runtime.as_ref()?.spawn(run(Runner::new(&self.client, &self.files), spec, states, cancel.clone()));
        let part = |parts: u32| thinking.time_left().map_or(Duration::MAX, |left| left / parts);
        // An embedded cluster can be slow, but it cannot vanish.
        let (first_wait, silence, grace) = match (&self.embedded, is_on_clock) {
            (Some(_), false) => (10 * SILENCE, 10 * SILENCE, SILENCE),
            (Some(_), true) => (10 * SILENCE, 10 * SILENCE, part(5).min(SILENCE)),
            (None, false) => (part(2).clamp(GRACE, SILENCE), SILENCE, GRACE),
            (None, true) => (part(2).min(SILENCE), SILENCE, part(5).min(GRACE)),
        };
        let (mut deadline, mut counted) = (Instant::now() + first_wait, None);
        loop {
            let left = thinking.time_left().filter(|left| !left.is_zero());
            let wait = left.map_or(POLL_INTERVAL, |left| left.min(POLL_INTERVAL));
            match updates.recv_timeout(wait) {
                Ok(job) => {
                    let nodes = job.statistics.as_ref().map_or(0, |statistics| statistics.nodes);
                    if !cancel.is_raised() && counted < Some(nodes) {
                        deadline = Instant::now() + silence;
                    }
                    let was_over = thinking.is_over(nodes.saturating_sub(counted.replace(nodes).unwrap_or(0)));
                    if let Some(thought) = plygrid_jobs::thought(&job) {
                        thinking.record(thought);
                    }
                    match job.state() {
                        JobState::Done => return Some(job),
                        JobState::Cancelled if was_over => return Some(job),
                        JobState::Cancelled | JobState::Failed => return None,
                        JobState::Queued | JobState::Running => {}
                    }
                }
                Err(RecvTimeoutError::Timeout) if Instant::now() < deadline => {}
                Err(_) => return None,
            }
            if thinking.is_over(0) && !cancel.is_raised() {
                cancel.raise();
                deadline = Instant::now() + grace;
            }
        }
    }
}

impl Drop for Backing {
    fn drop(&mut self) {
        // Dropping a runtime would wait for a name look-up that hangs.
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

/// Sends each state of a job. A lost coordinator is not waited for, since the player must move.
async fn run(runner: Runner, spec: JobSpec, states: Sender<Job>, cancel: Interrupt) -> Option<()> {
    let ended = runner.solve(spec, &cancel, |job| drop(states.send(job.clone()))).await;
    states.send(ended.ok()?).ok()
}
