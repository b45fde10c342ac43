//! The options of every command that submits searches.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use plygrid_proto::{Job, JobSpec, JobState, Outcome, StoreMode};

use crate::failure::Failure;
use crate::options::{self, LatencyOptions, StoreOptions};
use crate::process::interrupt;
use crate::progress::Progress;
use crate::report::job_json;
use crate::tables::TableOptions;
use crate::target::rows::{Batch, Row};
use crate::target::{LocalStore, TargetOptions};

#[derive(Args)]
pub(crate) struct SearchOptions {
    /// The evaluation of draughts: material, placement, structure or learned [default: the game's strongest]
    #[arg(long, value_name = "NAME", env = "PLYGRID_EVAL")]
    eval: Option<String>,
    /// Weights for the learned evaluation, from `plygrid train` [default: the built-in ones]
    #[arg(long, value_name = "FILE", env = "PLYGRID_WEIGHTS")]
    weights: Option<PathBuf>,
    /// The draws that end a game: fmjd in draughts, fide in chess, repetition or none. fmjd is the FMJD's rules of 2015,
    /// in which a capture restarts the count against a lone king, less the rule of the long diagonal; in English draughts
    /// it is the WCDF's [default: fmjd or fide]
    #[arg(long, value_name = "RULES", env = "PLYGRID_DRAW_RULES")]
    draw_rules: Option<String>,
    /// Promise plain minimax: no forward pruning, extensions, endgame tables or values from other depths
    #[arg(long)]
    exact: bool,
    #[command(flatten)]
    tables: TableOptions,
    /// Switch off techniques of selective search, joined by commas: reductions, probcut, extensions or futility
    #[arg(long, value_name = "NAMES", conflicts_with = "exact")]
    without: Option<String>,

    /// Stop after this depth, in plies
    #[arg(long, value_name = "N", help_heading = "Limits")]
    depth: Option<u32>,
    /// Stop after this long, such as 5s
    #[arg(long, value_name = "DURATION", value_parser = options::duration, help_heading = "Limits")]
    time: Option<Duration>,
    /// Stop after about this many nodes, over all workers, such as 20M
    #[arg(long, value_name = "N", value_parser = options::count, help_heading = "Limits")]
    nodes: Option<u64>,

    #[command(flatten)]
    pub(crate) target: TargetOptions,
    #[command(flatten)]
    sharing: Sharing,
    #[command(flatten)]
    latency: LatencyOptions,
    #[command(flatten)]
    store: StoreOptions,
}

#[derive(Args)]
#[command(next_help_heading = "How to share the work")]
struct Sharing {
    /// Keep the embedded cluster's store in this folder, and start warm from it
    #[arg(long, value_name = "DIR", conflicts_with_all = ["cluster", "sequential"])]
    data: Option<PathBuf>,
    /// How workers share results
    #[arg(long, value_name = "MODE", value_parser = options::choice(options::STORES), ignore_case = true, default_value = "replicated", env = "PLYGRID_STORE")]
    store: StoreMode,
    /// How the tree is split
    #[arg(long, value_name = "NAME", value_parser = options::scheduler(), ignore_case = true, default_value = "adaptive", env = "PLYGRID_SCHEDULER")]
    scheduler: &'static str,
    /// With --store blocking, share nodes of this depth or more [default: 9]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    blocking_depth: Option<u32>,
    /// The fewest nodes worth a task of their own [default: chosen from the round-trip time]
    #[arg(long, value_name = "N", value_parser = options::count)]
    grain: Option<u64>,
    /// Prove this share of the results again on another worker with the store off, such as 5%; disagreement fails the job. Implies --exact
    #[arg(long, value_name = "PERCENT", value_parser = options::percentage, conflicts_with = "sequential")]
    audit: Option<f64>,
    /// From 1 to 100: higher leaves the queue first, and gets workers in proportion [default: 10]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100))]
    priority: Option<u32>,
}

impl SearchOptions {
    /// A position's job, with these options.
    pub(crate) fn spec(&self, position: JobSpec) -> Result<JobSpec, Failure> {
        let sharing = &self.sharing;
        Ok(JobSpec {
            eval: self.eval.clone().unwrap_or_default(),
            draw_rules: self.draw_rules.clone().unwrap_or_default(),
            exact: self.exact,
            without: self.without.clone().unwrap_or_default(),
            weights: self.weights.as_deref().map(options::weights).transpose()?.unwrap_or_default(),
            depth: self.depth,
            time_us: self.time.map(options::micros),
            nodes: self.nodes,
            store: sharing.store.into(),
            blocking_depth: sharing.blocking_depth.unwrap_or(0),
            grain: sharing.grain.unwrap_or(0),
            audit: sharing.audit.unwrap_or(0.0),
            priority: sharing.priority.unwrap_or(0),
            latency: self.latency.latency()?,
            ..position.with_scheduler(sharing.scheduler)
        })
    }

    /// Has the endgame tables that take seconds built for any position, and under any limit.
    pub(crate) fn build_quick_tables(&mut self) {
        self.tables.is_eager = true;
    }

    /// Fails if a signal has stopped the job with nothing proved.
    pub(crate) fn check_finished(&self, job: &Job) -> Result<(), Failure> {
        let is_proved = job.evaluation.as_ref().is_some_and(|found| found.result() != Outcome::Unknown);
        if job.state() != JobState::Cancelled || is_proved || !interrupt()?.is_raised() {
            return Ok(());
        }
        let advice = match self.sharing.data {
            Some(_) => "the same command goes on from the store in --data",
            None if self.target.url(false).is_some() => "the same command goes on from the cluster's store",
            None if self.target.sequential => "--data DIR, in place of --sequential, would have kept its work",
            None => "--data DIR would have kept its work",
        };
        Err(Failure::Failed(format!("the search was interrupted with nothing proved; {advice}")))
    }

    pub(crate) fn table_bytes(&self) -> u64 {
        self.store.table
    }

    fn local_store(&self) -> LocalStore {
        LocalStore {
            table_bytes: self.store.table,
            disk: self.sharing.data.clone().map(|folder| self.store.disk(folder)),
        }
    }

    fn run_as_given(&self, specs: Vec<JobSpec>) -> Result<Vec<Job>, Failure> {
        self.target.run(specs, self.local_store())
    }

    /// Runs jobs whose results go to `take` as they come. It shows the progress.
    pub(crate) fn run_each(
        &self,
        specs: Vec<JobSpec>,
        mut take: impl FnMut(usize, &Job) + Send,
    ) -> Result<(), Failure> {
        let specs = if specs.iter().all(|spec| spec.engine.is_empty()) { self.with_tables(specs)? } else { specs };
        self.target.run_each(specs, self.local_store(), &Progress::hidden(), |place, job| {
            take(place, &job);
            Ok(())
        })
    }

    /// Builds the endgame tables that the jobs need, and returns what gives a job its tables.
    fn provide_tables(
        &self,
        specs: &mut dyn Iterator<Item = JobSpec>,
    ) -> Result<impl Fn(JobSpec) -> JobSpec + use<>, Failure> {
        let site = || self.target.client(self.sharing.data.is_some());
        self.tables.provide(specs, &site, &|specs| self.run_as_given(specs))
    }

    /// The jobs with their endgame tables, which are built first if they must be.
    pub(crate) fn with_tables(&self, specs: Vec<JobSpec>) -> Result<Vec<JobSpec>, Failure> {
        let equip = self.provide_tables(&mut specs.iter().cloned())?;
        Ok(specs.into_iter().map(equip).collect())
    }

    pub(crate) fn run(&self, specs: Vec<JobSpec>) -> Result<Vec<Job>, Failure> {
        self.run_as_given(self.with_tables(specs)?)
    }

    /// As [`Batch::run`], for searches.
    pub(crate) fn run_rows(
        &self,
        mut batch: Batch,
        text: impl Fn(&Job) -> String + Sync,
        take: impl FnMut(Row) -> Result<(), Failure> + Send,
    ) -> Result<(), Failure> {
        let equip = self.provide_tables(&mut batch.specs())?;
        let describe = |job: &Job| {
            crate::tables::advise(job);
            (job_json(job), text(job))
        };
        batch.run(&self.target, self.local_store(), &equip, &describe, take)
    }
}
