//! Running jobs, one or millions: submitting them, waiting for them and cancelling them.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use futures_util::stream::{FuturesUnordered, StreamExt};
use plygrid_proto::{Client, ClientError, Job, JobSpec};
use plygrid_search::Table;
use tokio::sync::Mutex;
use tokio::time::sleep;

use crate::on_demand::OnDemand;
use crate::sequential::{Pace, solve_in_steps};
use crate::{Embedded, Files, Interrupt, RunError};

/// How far a batch runs ahead of its oldest unfinished job. This bounds its memory.
const LOOK_AHEAD: usize = 1000;
const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);
const WARNING_INTERVAL: Duration = Duration::from_secs(30);
const CANCEL_TIME: Duration = Duration::from_secs(10);

/// What happens in a batch. `T` is what the caller keeps with each job.
pub enum Event<'a, T> {
    /// A job is under way.
    Progress(&'a Job),
    /// A job has ended, perhaps before an earlier one.
    Ended(&'a mut T, Box<Job>),
    /// An item and all before it are over. It comes without [`Event::Ended`] if it had no job, or if the batch fails.
    Due(T),
}

enum Target {
    Thread(Arc<Table>),
    Cluster(Box<Client>),
    OnDemand(Box<OnDemand>),
}

/// Runs jobs on a cluster or on this thread. It waits out a full queue and a rate limit.
pub struct Runner {
    target: Target,
    pub(crate) files: Files,
    outlasts_restarts: bool,
    /// Whether the coordinator may have taken a job.
    has_submitted: AtomicBool,
    /// Held by the one call that keeps trying, while the others queue. It holds the time of the last warning.
    turn: Mutex<Option<Instant>>,
}

impl Runner {
    /// Runs jobs on a cluster, and fails if its coordinator is lost.
    pub fn new(client: &Client, files: &Files) -> Runner {
        Runner::on(Target::Cluster(client.clone().into()), files)
    }

    /// Runs jobs one after another, and blocks the thread that polls it.
    pub(crate) fn sequential(table: Arc<Table>, files: &Files) -> Runner {
        Runner::on(Target::Thread(table), files)
    }

    /// Runs tiny jobs on the thread that polls it, and the others on a cluster of its own.
    pub(crate) fn on_demand(cluster: OnDemand, files: &Files) -> Runner {
        Runner::on(Target::OnDemand(cluster.into()), files)
    }

    fn on(target: Target, files: &Files) -> Runner {
        Runner {
            target,
            files: files.clone(),
            outlasts_restarts: false,
            has_submitted: AtomicBool::new(false),
            turn: Mutex::new(None),
        }
    }

    /// Waits for a lost coordinator until interrupted. Ask it something first, so that a wrong address is an error.
    pub(crate) fn outlasting_restarts(self) -> Runner {
        Runner { outlasts_restarts: true, ..self }
    }

    pub(crate) fn client(&self) -> Option<&Client> {
        if let Target::Cluster(client) = &self.target { Some(client) } else { None }
    }

    pub(crate) fn is_sequential(&self) -> bool {
        matches!(self.target, Target::Thread(_))
    }

    /// The cluster that it has started, if any.
    pub(crate) fn take_cluster(&mut self) -> Option<Embedded> {
        if let Target::OnDemand(cluster) = &mut self.target { cluster.take_cluster() } else { None }
    }

    fn will_pass(&self, error: &ClientError) -> bool {
        matches!(error, ClientError::Busy(_))
            || (self.outlasts_restarts && matches!(error, ClientError::Unreachable { .. }))
    }

    /// Makes a call that is safe to repeat, until the coordinator takes it.
    pub(crate) async fn call<T, F>(&self, interrupt: &Interrupt, mut call: impl FnMut() -> F) -> Result<T, RunError>
    where
        F: Future<Output = Result<T, ClientError>>,
    {
        let mut turn = None;
        let mut pause = FIRST_PAUSE;
        loop {
            let error = match call().await {
                Err(error) if self.will_pass(&error) => error,
                answer => return Ok(answer?),
            };
            if interrupt.is_raised() {
                return Err(RunError::Failed(format!("interrupted while {error}")));
            }
            let Some(warned_at) = &mut turn else {
                turn = Some(self.turn.lock().await);
                continue;
            };
            if pause == LONGEST_PAUSE && warned_at.is_none_or(|at: Instant| at.elapsed() >= WARNING_INTERVAL) {
                tracing::warn!("waiting, because {error}");
                **warned_at = Some(Instant::now());
            }
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(2 * pause);
        }
    }

    /// Runs a job to its end, and shows `progress` each state before that. An interrupt cancels it.
    pub async fn solve(
        &self,
        spec: JobSpec,
        interrupt: &Interrupt,
        mut progress: impl FnMut(&Job),
    ) -> Result<Job, RunError> {
        let client = match &self.target {
            Target::Cluster(client) => client,
            Target::OnDemand(cluster) => match cluster.attempt(&spec, &self.files) {
                Some(job) => return Ok(job),
                None => cluster.client(&self.files).await?,
            },
            Target::Thread(table) => {
                return solve_in_steps(&spec, &self.files, table, Pace::USUAL, &mut |job| {
                    progress(job);
                    interrupt.flow()
                });
            }
        };
        let too_late = async {
            interrupt.raised().await;
            sleep(CANCEL_TIME).await;
        };
        tokio::select! {
            ended = self.follow(client, spec, interrupt, progress) => ended,
            () = too_late => Err(RunError::Failed("interrupted, and the coordinator did not confirm the cancellation".into())),
        }
    }

    async fn follow(
        &self,
        client: &Client,
        mut spec: JobSpec,
        interrupt: &Interrupt,
        mut progress: impl FnMut(&Job),
    ) -> Result<Job, RunError> {
        // With a key, a submission counts once however often it is repeated.
        if self.outlasts_restarts && spec.key.is_empty() {
            let mut key = [0; 16];
            getrandom::fill(&mut key).map_err(|error| RunError::Failed(error.to_string()))?;
            spec.key = format!("{:032x}", u128::from_le_bytes(key));
        }
        let mut id = self.call(interrupt, || self.submit(client, &spec)).await?;
        loop {
            let ended = tokio::select! {
                biased;
                () = interrupt.raised() => client.cancel(&id).await,
                ended = client.watch(&id, &mut progress) => ended,
            };
            let error = match ended {
                Err(error) if self.will_pass(&error) => error,
                ended => return Ok(ended?),
            };
            sleep(LONGEST_PAUSE).await;
            // A coordinator that comes back without its data may give the id to another job.
            if !matches!(error, ClientError::Busy(_)) {
                id = self.call(interrupt, || self.submit(client, &spec)).await?;
            }
        }
    }

    pub(crate) async fn submit(&self, client: &Client, spec: &JobSpec) -> Result<String, ClientError> {
        let is_engines = self.outlasts_restarts && !spec.engine.is_empty();
        let spec = client.supply(spec.clone(), &self.files.catalog).await?;
        match client.submit(spec).await {
            // After a restart, the workers that offer the engine come back later than the coordinator.
            Err(ClientError::BadInput(cause)) if is_engines && self.has_submitted.load(Ordering::Relaxed) => {
                Err(ClientError::Busy(cause))
            }
            Err(refusal @ (ClientError::BadInput(_) | ClientError::Busy(_) | ClientError::Failed(_))) => Err(refusal),
            submitted => {
                self.has_submitted.store(true, Ordering::Relaxed);
                submitted.map(|job| job.id)
            }
        }
    }

    /// Runs the items' jobs, `in_flight` at a time on a cluster, and takes items only as there is room.
    ///
    /// An interrupt or a failure cancels the jobs under way, and leaves out the rest but never the first. An error from
    /// `listen` does the same, and it then hears no more. A job that has a `sequel` is replaced by it, unheard of.
    pub(crate) async fn run<T, E: From<RunError>>(
        &self,
        mut items: impl Iterator<Item = (T, Option<JobSpec>)>,
        in_flight: usize,
        interrupt: &Interrupt,
        sequel: impl Fn(&mut T, &Job) -> Option<JobSpec>,
        listen: impl FnMut(Event<T>) -> Result<(), E>,
    ) -> Result<(), E> {
        let over = &Interrupt::default();
        let first_error = RefCell::new(None);
        let fail = |error: E| {
            first_error.borrow_mut().get_or_insert(error);
            over.raise();
        };
        let listen = RefCell::new(Some(listen));
        let tell = |event: Event<T>| {
            let heard = listen.borrow_mut().as_mut().map(|listen| listen(event));
            if let Some(Err(error)) = heard {
                listen.take();
                fail(error);
            }
        };
        // A search on this thread leaves nobody to pass the interrupt on.
        let (in_flight, stop) = if self.is_sequential() { (1, interrupt) } else { (in_flight, over) };
        let solve = |spec| self.solve(spec, stop, |job| tell(Event::Progress(job)));
        let start = |place: usize, spec: JobSpec| async move { (place, solve(spec).await) };
        let mut running = FuturesUnordered::new();
        let mut due = 0;
        // The items from place `due` on, each with whether it is over.
        let mut window = VecDeque::new();
        loop {
            while let Some((item, _)) = window.pop_front_if(|(_, is_over)| *is_over) {
                due += 1;
                tell(Event::Due(item));
            }
            let place = due + window.len();
            let has_room = running.len() < in_flight.max(1) && window.len() < LOOK_AHEAD.max(in_flight);
            let is_wanted = place == 0 || !(over.is_raised() || interrupt.is_raised());
            if let Some((item, spec)) = (has_room && is_wanted).then(|| items.next()).flatten() {
                window.push_back((item, spec.is_none()));
                running.extend(spec.map(|spec| start(place, spec)));
                continue;
            }
            let next = tokio::select! {
                next = running.next() => next,
                () = interrupt.raised(), if !over.is_raised() => {
                    over.raise();
                    continue;
                }
            };
            let Some((place, ended)) = next else { break };
            let (item, is_over) = &mut window[place - due];
            if let Some(spec) = ended.as_ref().ok().and_then(|job| sequel(item, job)) {
                running.push(start(place, spec));
                continue;
            }
            *is_over = true;
            match ended {
                Ok(job) => tell(Event::Ended(item, job.into())),
                Err(error) => fail(error.into()),
            }
        }
        first_error.take().map_or(Ok(()), Err)
    }
}
