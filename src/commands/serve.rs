//! `plygrid serve`

use std::path::PathBuf;

use clap::Args;
use plygrid_run::{Embedded, EmbeddedPlan, Service};
use serde_json::json;
use tracing::level_filters::LevelFilter;

use super::coordinator::{laboratory, listen};
use crate::access::token;
use crate::failure::Failure;
use crate::options::{LatencyOptions, StoreOptions};
use crate::output::Output;
use crate::process::{Interrupts, LogOptions, cores, runtime};

#[derive(Args)]
pub(crate) struct Options {
    /// Where to serve the dashboard; port 0 picks a free one
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:7421", env = "PLYGRID_HTTP")]
    http: String,
    /// Embed a cluster of N one-thread workers [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    workers: Option<u16>,
    /// The folder for jobs and the store
    #[arg(long, value_name = "DIR", default_value = "plygrid-data/serve", env = "PLYGRID_DATA")]
    data: PathBuf,
    #[command(flatten)]
    log: LogOptions,
    /// A file with the token that clients must show; or set PLYGRID_TOKEN
    #[arg(long, value_name = "FILE", env = "PLYGRID_TOKEN_FILE", help_heading = "Access")]
    token_file: Option<PathBuf>,
    /// Listen beyond loopback with no token, open to anyone who can reach it
    #[arg(long, env = "PLYGRID_INSECURE", help_heading = "Access")]
    insecure: bool,
    #[command(flatten)]
    latency: LatencyOptions,
    #[command(flatten)]
    store: StoreOptions,
}

pub(crate) fn run(options: Options, output: Output) -> Result<(), Failure> {
    let token = token(options.token_file.as_deref(), "PLYGRID_TOKEN")?;
    let (latency, laboratory) = (options.latency.latency()?.unwrap_or_default(), laboratory(&options.data, None));
    let (workers, disk) = (options.workers.map_or(cores(), usize::from), Some(options.store.disk(options.data)));
    let plan = EmbeddedPlan { disk, ..EmbeddedPlan::new(workers, 1, options.store.table) };
    options.log.start(LevelFilter::WARN);
    runtime(cores() / 4)?.block_on(async {
        let mut interrupts = Interrupts::listen()?;
        let (listener, url) = listen(&options.http, "http", token.is_some() || options.insecure).await?;
        let pages = Box::new(|console| plygrid_dashboard::pages(listener, console, laboratory));
        let service = Some(Service { token, latency, pages });
        let mut cluster = Embedded::start(EmbeddedPlan { service, ..plan }).await?;
        output.print(&json!({ "http": url }), &format!("the dashboard is at {url}; Ctrl-C stops it"))?;
        let ended = tokio::select! {
            failure = cluster.failure() => Err(failure),
            () = interrupts.next() => Ok(()),
        };
        cluster.stop().await;
        ended
    })
}
