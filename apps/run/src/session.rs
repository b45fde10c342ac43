//! The one way to run jobs, for the command line and the library alike.

use std::cell::Cell;

use plygrid_proto::{Client, ClientError, ClusterStatus, Credentials, Job, JobSpec, JobState};
use plygrid_store::Replica;
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};

use crate::on_demand::OnDemand;
use crate::runner::{Event, Runner};
use crate::{Embedded, EmbeddedPlan, Files, Interrupt, RunError};

/// A batch keeps this many jobs at the coordinator, or two a thread, which leaves room in its queue for other users.
const JOBS_IN_FLIGHT: usize = 64;
/// What an embedded cluster holds for a job in flight, at its coordinator and its workers, beside any claim.
const BYTES_PER_JOB: usize = 4 << 20;
/// One thread keeps up with the messages of this many workers.
const WORKERS_PER_MESSENGER: usize = 4;
/// A cluster whose workers have yet to join is taken to have so many.
const EXPECTED_THREADS: usize = 16;
/// A search may never end, so its advice waits no longer than this.
const SECONDS_BEFORE_ADVICE: f64 = 1.0;

/// Hears how a session's work is going. `()` ignores it all.
pub trait Observer {
    /// So many jobs are about to run.
    fn expect(&self, _jobs: usize) {}
    /// A job is under way.
    fn follow(&self, _job: &Job) {}
    /// A job has ended.
    fn count_job(&self) {}
    /// How far some work in this process has got.
    fn show(&self, _status: &str) {}
    /// Something that the user should know.
    fn note(&self, _text: &str) {}
}

impl Observer for () {}

/// A place where jobs run. Its cluster and transposition table last from one call to the next.
///
/// Every call blocks. When its interrupt is raised, the jobs under way are cancelled and the rest are left out.
pub struct Session {
    runner: Runner,
    embedded: Option<Embedded>,
    interrupt: Interrupt,
    /// The search threads that it began with.
    threads: usize,
    has_named_activity: Cell<bool>,
    has_advised: Cell<bool>,
    runtime: Runtime,
}

/// Its tasks go on while its caller blocks, as on a pipe that nobody reads.
fn runtime(threads: usize) -> Result<Runtime, RunError> {
    let built = Builder::new_multi_thread().worker_threads(threads.max(1)).enable_all().build();
    built.map_err(|error| RunError::Failed(format!("cannot start: {error}")))
}

fn threads_of(status: &ClusterStatus) -> usize {
    status.workers.iter().map(|worker| worker.threads as usize).sum()
}

impl Session {
    /// Runs jobs on the caller's thread, with no cluster: the baseline of every speedup.
    pub fn sequential(table_bytes: u64, files: &Files, interrupt: &Interrupt) -> Result<Session, RunError> {
        let table = Replica::growing(table_bytes, None).map_err(RunError::failed)?.table().clone();
        Ok(Session::new(runtime(1)?, Runner::sequential(table, files), None, 1, interrupt))
    }

    /// Starts a cluster in this process.
    pub fn embedded(plan: EmbeddedPlan, files: &Files, interrupt: &Interrupt) -> Result<Session, RunError> {
        let runtime = runtime(plan.workers.min(crate::cores()) / WORKERS_PER_MESSENGER)?;
        let threads = plan.workers * plan.threads;
        let embedded = runtime.block_on(Embedded::start(plan, files))?;
        Ok(Session::new(runtime, Runner::new(embedded.client(), files), Some(embedded), threads, interrupt))
    }

    /// The same when a job first needs it. Tiny jobs run on the caller's thread.
    pub fn on_demand(plan: EmbeddedPlan, files: &Files, interrupt: &Interrupt) -> Result<Session, RunError> {
        let threads = plan.workers * plan.threads;
        Ok(Session::new(runtime(1)?, Runner::on_demand(OnDemand::new(plan)?, files), None, threads, interrupt))
    }

    /// Uses a running cluster. Its coordinator must answer now, and is waited for if it is lost later.
    pub fn remote(
        url: &str,
        credentials: &Credentials,
        files: &Files,
        interrupt: &Interrupt,
    ) -> Result<Session, RunError> {
        let runtime = runtime(1)?;
        let client = runtime.block_on(async { Client::dial(url, credentials) })?;
        let runner = Runner::new(&client, files);
        let status = runtime.block_on(runner.call(interrupt, || client.status()))?;
        let threads = threads_of(&status);
        Ok(Session::new(runtime, runner.outlasting_restarts(), None, threads, interrupt))
    }

    fn new(runtime: Runtime, runner: Runner, embedded: Option<Embedded>, threads: usize, stop: &Interrupt) -> Session {
        let (has_named_activity, has_advised) = Default::default();
        Session { runner, embedded, interrupt: stop.clone(), threads, has_named_activity, has_advised, runtime }
    }

    /// The files that its jobs name.
    pub fn files(&self) -> &Files {
        &self.runner.files
    }

    /// What stops its work.
    pub fn interrupt(&self) -> &Interrupt {
        &self.interrupt
    }

    /// The search threads that it has now. It cannot be asked while it runs jobs.
    pub fn threads(&self) -> Result<usize, RunError> {
        let Some(client) = self.remote_client() else { return Ok(self.threads) };
        let threads = threads_of(&self.ask(|| client.status())?);
        Ok(if threads == 0 { EXPECTED_THREADS } else { threads })
    }

    /// Whether its jobs run one after another.
    pub fn is_sequential(&self) -> bool {
        self.runner.is_sequential()
    }

    /// A client of its coordinator, if that is in another process.
    pub(crate) fn remote_client(&self) -> Option<&Client> {
        if self.embedded.is_some() { None } else { self.runner.client() }
    }

    /// Whether its jobs run in another process.
    pub fn is_remote(&self) -> bool {
        self.remote_client().is_some()
    }

    /// Makes a call that is safe to repeat, until the coordinator takes it.
    pub(crate) fn ask<T, F: Future<Output = Result<T, ClientError>>>(
        &self,
        call: impl FnMut() -> F,
    ) -> Result<T, RunError> {
        self.runtime.block_on(self.runner.call(&self.interrupt, call))
    }

    /// Lets an embedded cluster serve its other clients, until it fails or is interrupted.
    pub fn serve(mut self) -> Result<(), RunError> {
        let Some(embedded) = &mut self.embedded else { return Ok(()) };
        self.runtime.block_on(async {
            tokio::select! {
                failure = embedded.failure() => Err(failure),
                () = self.interrupt.raised() => Ok(()),
            }
        })
    }

    /// Leaves a job to a running cluster, and gives its id.
    pub fn submit(&self, spec: JobSpec) -> Result<String, RunError> {
        let client = self.remote_client().ok_or_else(|| RunError::failed("only a running cluster keeps a job"))?;
        Ok(self.runtime.block_on(self.runner.submit(client, &spec))?)
    }

    /// Runs a job to its end.
    pub fn solve(&self, spec: JobSpec, observer: &dyn Observer) -> Result<Job, RunError> {
        self.solve_all(vec![spec], observer)?.pop().ok_or(RunError::Interrupted)
    }

    /// Runs a calculation, and gives its report.
    pub fn calculate(&self, spec: JobSpec, observer: &dyn Observer) -> Result<Value, RunError> {
        report_of(&self.solve(spec, observer)?)
    }

    /// Runs the jobs, and returns them in order. If the cluster fails after some have ended, the others have its error.
    pub fn solve_all(&self, specs: Vec<JobSpec>, observer: &dyn Observer) -> Result<Vec<Job>, RunError> {
        let mut jobs = vec![None; specs.len()];
        observer.expect(specs.len());
        let ran = self.run(specs.into_iter().map(Some).enumerate(), observer, |event| {
            if let Event::Ended(place, job) = event {
                jobs[*place] = Some(*job);
            }
            Ok::<_, RunError>(())
        });
        match ran {
            Ok(()) => Ok(jobs.into_iter().flatten().collect()),
            Err(error) if jobs.iter().all(Option::is_none) => Err(error),
            Err(error) => {
                let lost = Job { state: JobState::Failed.into(), error: error.to_string(), ..Job::default() };
                Ok(jobs.into_iter().map(|job| job.unwrap_or_else(|| lost.clone())).collect())
            }
        }
    }

    /// Runs the items' jobs, and takes items only as there is room. An error from `listen` ends it as an interrupt does.
    pub fn run<T, E: From<RunError>>(
        &self,
        items: impl Iterator<Item = (T, Option<JobSpec>)>,
        observer: &dyn Observer,
        listen: impl FnMut(Event<T>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.run_with_sequels(items, observer, |_, _| None, listen)
    }

    /// The same, but `sequel` sees each job that has ended first, and may name another to take its place.
    pub fn run_with_sequels<T, E: From<RunError>>(
        &self,
        items: impl Iterator<Item = (T, Option<JobSpec>)>,
        observer: &dyn Observer,
        sequel: impl Fn(&mut T, &Job) -> Option<JobSpec>,
        mut listen: impl FnMut(Event<T>) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.threads == 0 {
            note_once("the cluster has no workers; the job will wait for one", &self.has_named_activity, observer);
        }
        let listen = |event: Event<T>| {
            match &event {
                Event::Progress(job) => {
                    observer.follow(job);
                    note_once(&job.activity, &self.has_named_activity, observer);
                    if job.statistics.as_ref().is_some_and(|spent| spent.seconds > SECONDS_BEFORE_ADVICE) {
                        note_once(&job.advice, &self.has_advised, observer);
                    }
                }
                Event::Ended(_, job) => {
                    observer.count_job();
                    note_once(&job.advice, &self.has_advised, observer);
                }
                Event::Due(_) => {}
            }
            listen(event)
        };
        let fitting = if self.is_remote() { usize::MAX } else { plygrid_memory::room() / BYTES_PER_JOB };
        let in_flight = JOBS_IN_FLIGHT.max(2 * self.threads).min(fitting.max(self.threads));
        self.runtime.block_on(self.runner.run(items, in_flight, &self.interrupt, sequel, listen))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Some(embedded) = self.embedded.take().or_else(|| self.runner.take_cluster()) {
            self.runtime.block_on(embedded.stop());
        }
    }
}

fn note_once(text: &str, was_noted: &Cell<bool>, observer: &dyn Observer) {
    if !text.is_empty() && !was_noted.replace(true) {
        observer.note(text);
    }
}

/// A calculation's report, or the reason why it has none.
pub fn report_of(job: &Job) -> Result<Value, RunError> {
    match (job.state(), &job.evaluation) {
        (JobState::Done, Some(found)) => serde_json::from_str(&found.report).map_err(RunError::failed),
        (JobState::Failed, _) => Err(RunError::failed(&job.error)),
        _ => Err(RunError::Interrupted),
    }
}
