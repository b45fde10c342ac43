//! The options that say where a command's jobs run: on this thread, on an embedded cluster, or on a running one.

use clap::Args;
use plygrid_proto::JobSpec;
use plygrid_run::{EmbeddedPlan, Files, Interrupt, Session, usual_threads};
use serde_json::Value;
use tracing::level_filters::LevelFilter;

use crate::access::AccessOptions;
use crate::engines::EngineOptions;
use crate::failure::Failure;
use crate::process::{LogOptions, interruptibly};
use crate::progress::Progress;

/// A calculation stores nothing.
pub(crate) const CALCULATION_TABLE_BYTES: u64 = 1 << 20;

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
    /// Whether only a flag can name a cluster.
    #[arg(skip)]
    pub(crate) ignores_environment: bool,
}

impl TargetOptions {
    /// The coordinator's address, if one is named. A flag that asks for a local run wins over the environment.
    pub(crate) fn url(&self) -> Option<String> {
        let is_local = self.sequential || self.workers.is_some() || self.ignores_environment;
        let from_environment = || std::env::var("PLYGRID_CLUSTER").ok().filter(|url| !url.is_empty() && !is_local);
        self.cluster.clone().or_else(from_environment)
    }

    pub(crate) fn names_a_cluster(&self) -> bool {
        self.cluster.is_some() || self.workers.is_some()
    }

    /// The plan has the table and the disks of a run in this process.
    pub(crate) fn open(&self, plan: EmbeddedPlan, files: &Files, interrupt: &Interrupt) -> Result<Session, Failure> {
        LogOptions::default().start(LevelFilter::WARN);
        match self.url() {
            Some(url) if plan.disk.is_none() => Session::remote(&url, &self.access.credentials()?, files, interrupt),
            _ if self.sequential => Session::sequential(plan.table_bytes, files, interrupt),
            _ => {
                let (workers, threads) = self.workers.map_or((1, usual_threads()), |workers| (workers.into(), 1));
                let engines = self.engines.offered();
                let open =
                    if self.workers.is_some() || plan.disk.is_some() { Session::embedded } else { Session::on_demand };
                open(EmbeddedPlan { workers, threads, tables_grow: true, engines, ..plan }, files, interrupt)
            }
        }
    }

    pub(crate) fn open_for_calculations(&self, files: &Files, interrupt: &Interrupt) -> Result<Session, Failure> {
        self.open(EmbeddedPlan { table_bytes: CALCULATION_TABLE_BYTES, ..EmbeddedPlan::default() }, files, interrupt)
    }

    /// Gives `work` a session for calculations, which a signal interrupts.
    pub(crate) fn with_session<T: Send>(
        &self,
        files: &Files,
        work: impl FnOnce(&Session) -> Result<T, Failure> + Send,
    ) -> Result<T, Failure> {
        interruptibly(|interrupt| work(&self.open_for_calculations(files, interrupt)?))?
    }

    /// The report of one calculation, which is not worth embedding a cluster for, unless that is asked.
    pub(crate) fn calculate(&self, spec: JobSpec, files: &Files) -> Result<Value, Failure> {
        interruptibly(|interrupt| {
            let session = match self.workers.is_some() || self.url().is_some() {
                true => self.open_for_calculations(files, interrupt)?,
                false => Session::sequential(CALCULATION_TABLE_BYTES, files, interrupt)?,
            };
            session.calculate(spec, &Progress::of(1))
        })?
    }
}
