//! Where a command's jobs run: on this thread, on an embedded cluster, or on a running one.

pub(crate) mod rows;

use std::sync::atomic::{AtomicBool, Ordering};

use clap::Args;
use plygrid_jobs::{Catalog, Load};
use plygrid_proto::{Client, ClientError, Job, JobSpec, JobState};
use plygrid_run::batch::{Event, Runner};
use plygrid_run::{Embedded, EmbeddedPlan, Interrupt};
use plygrid_store::{Disk, Replica};
use serde_json::Value;
use tracing::level_filters::LevelFilter;

use crate::access::AccessOptions;
use crate::engines::EngineOptions;
use crate::failure::Failure;
use crate::output::note;
use crate::process::{LogOptions, background_runtime, cores, interrupt, interruptibly, runtime};
use crate::progress::Progress;

/// A batch keeps this many jobs at the coordinator, or two a worker, which leaves room in its queue for other users.
const JOBS_IN_FLIGHT: usize = 64;
/// A calculation stores nothing.
const CALCULATION_TABLE_BYTES: u64 = 1 << 20;

#[derive(Args)]
#[command(next_help_heading = "Where to run")]
pub(crate) struct TargetOptions {
    /// Embed a cluster of N one-thread workers [default: one worker with a thread for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), conflicts_with = "cluster")]
    pub(crate) workers: Option<u16>,
    /// Submit to a running coordinator [env: PLYGRID_CLUSTER]
    #[arg(long, value_name = "URL")]
    pub(crate) cluster: Option<String>,
    /// Run on one thread with no cluster: the baseline of every speedup
    #[arg(long, conflicts_with_all = ["workers", "cluster"])]
    pub(crate) sequential: bool,
    #[command(flatten)]
    engines: EngineOptions,
    #[command(flatten)]
    pub(crate) access: AccessOptions,
}

/// The store of an embedded cluster.
pub(crate) struct LocalStore {
    pub(crate) table_bytes: u64,
    pub(crate) disk: Option<Disk>,
}

impl LocalStore {
    pub(crate) fn for_calculations() -> LocalStore {
        LocalStore { table_bytes: CALCULATION_TABLE_BYTES, disk: None }
    }
}

impl TargetOptions {
    /// The coordinator's address, if one is named. A flag that asks for a local run wins over the environment.
    pub(crate) fn url(&self, is_local: bool) -> Option<String> {
        let is_local = is_local || self.sequential || self.workers.is_some();
        let from_environment = || std::env::var("PLYGRID_CLUSTER").ok().filter(|url| !url.is_empty() && !is_local);
        self.cluster.clone().or_else(from_environment)
    }

    pub(crate) fn client(&self, is_local: bool) -> Result<Option<Client>, Failure> {
        self.url(is_local).map(|url| self.access.client(&url)).transpose()
    }

    pub(crate) fn names_a_cluster(&self) -> bool {
        self.cluster.is_some() || self.workers.is_some()
    }

    /// Runs the jobs, and returns them in order. An interrupt cancels those under way, and leaves out the rest.
    pub(crate) fn run(&self, specs: Vec<JobSpec>, store: LocalStore) -> Result<Vec<Job>, Failure> {
        let (mut jobs, count) = (Vec::new(), specs.len());
        let ran = self.run_each(specs, store, &Progress::of(count), |place, job| {
            jobs.resize(jobs.len().max(place + 1), None);
            jobs[place] = Some(job);
            Ok(())
        });
        let Err(failure) = ran else { return Ok(jobs.into_iter().flatten().collect()) };
        if jobs.is_empty() {
            return Err(failure);
        }
        // What has finished is still worth printing.
        let lost = Job { state: JobState::Failed.into(), error: failure.to_string(), ..Job::default() };
        jobs.resize(count, None);
        Ok(jobs.into_iter().map(|job| job.unwrap_or_else(|| lost.clone())).collect())
    }

    /// Runs the jobs, and gives each to `take` as it ends, with its place.
    pub(crate) fn run_each(
        &self,
        specs: Vec<JobSpec>,
        store: LocalStore,
        progress: &Progress,
        mut take: impl FnMut(usize, Job) -> Result<(), Failure> + Send,
    ) -> Result<(), Failure> {
        specs.iter().try_for_each(|spec| spec.load().map(drop)).map_err(Failure::BadInput)?;
        let is_small = matches!(&specs[..], [spec] if spec.calculation.is_some());
        interruptibly(|interrupt| {
            let items = specs.into_iter().map(Some).enumerate();
            self.stream(items, store, is_small, progress, interrupt, |event| match event {
                Event::Ended(place, job) => take(*place, *job),
                _ => Ok(()),
            })
        })?
    }

    /// Runs a batch here. One that `is_small` is not worth embedding a cluster for, unless that is asked.
    fn stream<T>(
        &self,
        items: impl Iterator<Item = (T, Option<JobSpec>)>,
        store: LocalStore,
        is_small: bool,
        progress: &Progress,
        interrupt: &Interrupt,
        mut listen: impl FnMut(Event<T>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let listen = |event: Event<T>| {
            match &event {
                Event::Progress(job) => {
                    progress.follow(Some(job));
                    crate::tables::advise_if_slow(job, progress);
                }
                Event::Ended(..) => progress.count_job(),
                _ => {}
            }
            listen(event)
        };
        let is_local = store.disk.is_some();
        if self.sequential || (is_small && self.workers.is_none() && self.url(is_local).is_none()) {
            LogOptions::default().start(LevelFilter::WARN);
            let table = Replica::open(store.table_bytes, None).map_err(Failure::failed)?.table().clone();
            return runtime(1)?.block_on(Runner::sequential(table).run(items, 1, interrupt, listen));
        }
        self.with_client(store, async |client| {
            let workers = ask(client, || client.status()).await?.workers.len();
            if workers == 0 {
                note("the cluster has no workers; the job will wait for one");
            }
            // An embedded coordinator never comes back.
            let runner = Runner::new(client);
            let runner = if self.url(is_local).is_some() { runner.outlasting_restarts() } else { runner };
            runner.run(items, JOBS_IN_FLIGHT.max(2 * workers), interrupt, listen).await
        })
    }

    /// Runs `work` with a client of the cluster that is named, or else of an embedded one.
    pub(crate) fn with_client<T>(
        &self,
        store: LocalStore,
        work: impl AsyncFnOnce(&Client) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        LogOptions::default().start(LevelFilter::WARN);
        background_runtime(if self.workers.is_some() { cores() / 4 } else { 1 })?.block_on(async {
            if let Some(client) = self.client(store.disk.is_some())? {
                return work(&client).await;
            }
            let (workers, threads) = self.workers.map_or((1, cores()), |workers| (workers.into(), 1));
            let catalog = Catalog::offering(&self.engines.offered());
            let plan =
                EmbeddedPlan { disk: store.disk, catalog, ..EmbeddedPlan::new(workers, threads, store.table_bytes) };
            let embedded = Embedded::start(plan).await?;
            let done = work(embedded.client()).await;
            embedded.stop().await;
            done
        })
    }

    pub(crate) fn run_calculations(&self, specs: Vec<JobSpec>) -> Result<Vec<Job>, Failure> {
        self.run(specs, LocalStore::for_calculations())
    }

    /// Runs calculations, and gives each one's report or the reason why it has none.
    pub(crate) fn calculate(&self, specs: Vec<JobSpec>) -> Result<Vec<Result<Value, String>>, Failure> {
        let count = specs.len();
        let reports = self.run_calculations(specs)?.into_iter().map(|job| report_of(&job));
        Ok(reports.chain(std::iter::repeat(Err("interrupted".into()))).take(count).collect())
    }
}

/// A calculation's report, or the reason why it has none.
pub(crate) fn report_of(job: &Job) -> Result<Value, String> {
    match (job.state(), &job.evaluation) {
        (JobState::Done, Some(found)) => serde_json::from_str(&found.report).map_err(|error| error.to_string()),
        (JobState::Failed, _) => Err(job.error.clone()),
        _ => Err("interrupted".into()),
    }
}

/// Makes a call that is safe to repeat. A coordinator that has ever answered this command is waited for.
pub(crate) async fn ask<T, F>(client: &Client, call: impl FnMut() -> F) -> Result<T, Failure>
where
    F: Future<Output = Result<T, ClientError>>,
{
    static HAS_ANSWERED: AtomicBool = AtomicBool::new(false);
    LogOptions::default().start(LevelFilter::WARN);
    let runner = Runner::new(client);
    let runner = if HAS_ANSWERED.load(Ordering::Relaxed) { runner.outlasting_restarts() } else { runner };
    let answer = runner.call(interrupt()?, call).await?;
    HAS_ANSWERED.store(true, Ordering::Relaxed);
    Ok(answer)
}
