//! `plygrid worker`

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use plygrid_proto::{Catalog, MAX_THREADS, dial};
use plygrid_store::Replica;
use plygrid_worker::Worker;
use tracing::level_filters::LevelFilter;

use crate::access::AccessOptions;
use crate::engines::EngineOptions;
use crate::failure::Failure;
use crate::options::{LOCAL_CLUSTER, PaceOptions, StoreOptions};
use crate::process::{Interrupts, LogOptions, cores, runtime};

#[derive(Args)]
pub(crate) struct Options {
    /// The coordinator to work for
    #[arg(long, value_name = "URL", default_value = LOCAL_CLUSTER, env = "PLYGRID_COORDINATOR")]
    coordinator: String,
    /// Search threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_THREADS)), env = "PLYGRID_THREADS")]
    threads: Option<u32>,
    /// The folder for this worker's replica [default: none, so it starts cold]
    #[arg(long, value_name = "DIR", env = "PLYGRID_DATA")]
    pub(super) data: Option<PathBuf>,
    /// Its name in reports [default: HOST-PID]
    #[arg(long, env = "PLYGRID_NAME")]
    name: Option<String>,
    #[command(flatten)]
    engines: EngineOptions,
    #[command(flatten)]
    log: LogOptions,
    #[command(flatten)]
    access: AccessOptions,
    #[command(flatten)]
    store: StoreOptions,
    #[command(flatten)]
    pace: PaceOptions,
}

pub(crate) fn run(options: Options) -> Result<(), Failure> {
    options.log.start(LevelFilter::INFO);
    crate::files::log_damage();
    runtime(1)?.block_on(async {
        let (mut interrupts, channel) =
            (Interrupts::listen()?, dial(&options.coordinator, &options.access.credentials()?)?);
        let disk = options.data.map(|folder| options.store.disk(folder));
        let replica = Replica::open(options.store.table, disk.as_ref()).map_err(Failure::failed)?;
        let name =
            options.name.unwrap_or_else(|| format!("{}-{}", gethostname::gethostname().display(), std::process::id()));
        let threads = options.threads.map_or(cores().min(MAX_THREADS as usize), |threads| threads as usize);
        let games = Arc::new(Catalog::offering(&options.engines.offered()));
        let worker =
            Worker::with(name, threads, replica, options.pace.clock(threads), games).map_err(Failure::failed)?;
        let interrupted_twice = async {
            interrupts.next().await;
            tracing::info!("finishing the running tasks; a second signal hands them back at once");
            worker.drain();
            interrupts.next().await;
        };
        tokio::select! {
            served = worker.serve(channel) => served.map_err(Failure::failed),
            () = interrupted_twice => Ok(()),
        }
    })
}
