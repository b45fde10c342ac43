//! Where a command's jobs run: on this thread, on an embedded cluster, or on a running one.

use std::cell::RefCell;
use std::collections::BTreeSet;

use clap::Args;
use futures_util::stream::{self, StreamExt, TryStreamExt};
use plygrid_lab::{Embedded, EmbeddedPlan, solve_sequentially};
use plygrid_proto::{Client, Job, JobSpec, JobState};
use plygrid_store::{Disk, Replica};
use serde_json::Value;
use tracing::level_filters::LevelFilter;

use crate::access::AccessOptions;
use crate::engines::EngineOptions;
use crate::failure::Failure;
use crate::output::note;
use crate::process::{Interrupts, LogOptions, cores, interruptibly, runtime};
use crate::progress::Progress;

/// A batch keeps this many jobs at the coordinator, or two a worker, which leaves room in its queue for other users.
const JOBS_IN_FLIGHT: usize = 64;
/// A calculation stores nothing.
const CALCULATION_TABLE_BYTES: u64 = 1 << 20;

#[derive(Args)]
#[command(next_help_heading = "Where to run")]
pub(crate) struct Venue {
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

/// Hears of each job as it ends, with its place in the batch, and shows the progress.
pub(crate) type Listener = Box<dyn FnMut(usize, &Job) + Send>;

impl Venue {
    pub(crate) fn is_sequential(&self) -> bool {
        self.sequential
    }

    /// The coordinator, if one is named. A flag that asks for a local run wins over the environment.
    pub(crate) fn client(&self, is_local: bool) -> Result<Option<Client>, Failure> {
        let is_local = is_local || self.sequential || self.workers.is_some();
        let from_environment = || std::env::var("PLYGRID_CLUSTER").ok().filter(|url| !url.is_empty() && !is_local);
        self.cluster.clone().or_else(from_environment).map(|url| self.access.client(&url)).transpose()
    }

    pub(crate) fn names_a_cluster(&self) -> bool {
        self.cluster.is_some() || self.workers.is_some()
    }

    /// Runs the jobs, and returns them in order. An interrupt cancels those under way, and leaves out the rest.
    pub(crate) fn run(&self, specs: Vec<JobSpec>, store: LocalStore) -> Result<Vec<Job>, Failure> {
        self.run_with(specs, store, None)
    }

    pub(crate) fn run_with(
        &self,
        specs: Vec<JobSpec>,
        store: LocalStore,
        listener: Option<Listener>,
    ) -> Result<Vec<Job>, Failure> {
        specs.iter().try_for_each(|spec| spec.load().map(drop)).map_err(Failure::BadInput)?;
        if self.sequential {
            return alone(specs, store.table_bytes, listener);
        }
        self.with_client(store, async |client| on_cluster(client, specs, listener).await)
    }

    /// Runs `work` with a client of the cluster that is named, or else of an embedded one.
    pub(crate) fn with_client<T>(
        &self,
        store: LocalStore,
        work: impl AsyncFnOnce(&Client) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        LogOptions::default().start(LevelFilter::WARN);
        runtime(if self.workers.is_some() { cores() / 4 } else { 1 })?.block_on(async {
            if let Some(client) = self.client(store.disk.is_some())? {
                return work(&client).await;
            }
            let (workers, threads) = self.workers.map_or((1, cores()), |workers| (workers.into(), 1));
            let plan = EmbeddedPlan { workers, threads, table_bytes: store.table_bytes, disk: store.disk };
            let embedded = Embedded::start_offering(&plan, &self.engines.offered()).await?;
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
        let is_alone = count == 1 && !self.names_a_cluster() && std::env::var_os("PLYGRID_CLUSTER").is_none();
        let jobs = match is_alone {
            true => alone(specs, CALCULATION_TABLE_BYTES, None)?,
            false => self.run_calculations(specs)?,
        };
        let report = |job: Job| match (job.state(), job.evaluation) {
            (JobState::Done, Some(found)) => serde_json::from_str(&found.report).map_err(|error| error.to_string()),
            (JobState::Failed, _) => Err(job.error),
            _ => Err("interrupted".into()),
        };
        Ok(jobs.into_iter().map(report).chain(std::iter::repeat(Err("interrupted".into()))).take(count).collect())
    }
}

fn progress_of(specs: &[JobSpec], listener: Option<&Listener>) -> Progress {
    if listener.is_some() { Progress::hidden() } else { Progress::of(specs.len()) }
}

async fn on_cluster(client: &Client, specs: Vec<JobSpec>, listener: Option<Listener>) -> Result<Vec<Job>, Failure> {
    let workers = client.status().await?.workers.len();
    if workers == 0 {
        note("the cluster has no workers; the job will wait for one");
    }
    let (mut interrupts, progress) = (Interrupts::listen()?, &progress_of(&specs, listener.as_ref()));
    let listener = &RefCell::new(listener);
    // The ids of the jobs under way, and whether they are to be cancelled.
    let state = &RefCell::new((BTreeSet::new(), false));
    let run = |(place, spec): (usize, JobSpec)| async move {
        let id = client.submit(spec).await?.id;
        let is_cancelled = state.borrow().1;
        state.borrow_mut().0.insert(id.clone());
        let job =
            if is_cancelled { client.cancel(&id).await? } else { client.wait(&id, |job| progress.follow(job)).await? };
        state.borrow_mut().0.remove(&id);
        progress.count_job();
        listener.borrow_mut().iter_mut().for_each(|listener| listener(place, &job));
        Ok::<_, Failure>((place, job))
    };
    let wanted = stream::iter(specs.into_iter().enumerate()).take_while(|_| std::future::ready(!state.borrow().1));
    let cancel = async {
        interrupts.next().await;
        state.borrow_mut().1 = true;
        let under_way = state.borrow().0.clone();
        for id in under_way {
            client.cancel(&id).await?;
        }
        std::future::pending::<Result<Vec<(usize, Job)>, Failure>>().await
    };
    let mut jobs = tokio::select! {
        jobs = wanted.map(run).buffer_unordered(JOBS_IN_FLIGHT.max(2 * workers)).try_collect() => jobs?,
        failed = cancel => failed?,
    };
    jobs.sort_by_key(|&(place, _)| place);
    Ok(jobs.into_iter().map(|(_, job)| job).collect())
}

fn alone(specs: Vec<JobSpec>, table_bytes: u64, mut listener: Option<Listener>) -> Result<Vec<Job>, Failure> {
    let table = Replica::open(table_bytes, None).map_err(Failure::other)?.table().clone();
    Ok(interruptibly(move |interrupt| {
        let progress = progress_of(&specs, listener.as_ref());
        let solve = |(place, spec): (usize, &JobSpec)| {
            let watch = |job: &Job| {
                progress.follow(Some(job));
                interrupt.flow()
            };
            solve_sequentially(spec, table.clone(), watch).inspect(|job| {
                progress.count_job();
                listener.iter_mut().for_each(|listener| listener(place, job));
            })
        };
        let wanted = specs.iter().enumerate().take_while(|&(place, _)| place == 0 || !interrupt.is_raised());
        wanted.map(solve).collect::<Result<_, _>>()
    })??)
}
