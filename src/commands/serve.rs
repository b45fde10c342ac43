//! `plygrid serve`

use std::path::PathBuf;

use clap::Args;
use plygrid_run::{EmbeddedPlan, Files, Service, Session, usual_threads};
use serde_json::json;
use tokio::net::TcpListener;
use tracing::level_filters::LevelFilter;

use super::coordinator::{laboratory, listen};
use crate::access::token;
use crate::failure::Failure;
use crate::options::{LatencyOptions, StoreOptions};
use crate::output::Output;
use crate::process::{LogOptions, interruptibly, runtime};

#[derive(Args)]
pub(crate) struct Options {
    /// Where to serve the dashboard; port 0 picks a free one
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:7421", env = "PLYGRID_HTTP")]
    http: String,
    /// Embed a cluster of N one-thread workers [default: one worker, with a thread for each core]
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

pub(crate) fn run(options: Options, files: &Files, output: Output) -> Result<(), Failure> {
    let token = token(options.token_file.as_deref(), "PLYGRID_TOKEN")?;
    let latency = options.latency.latency()?;
    let laboratory = laboratory(&options.data, None);
    options.log.start(LevelFilter::WARN);
    let listening = runtime(1)?;
    let (listener, url) = listening.block_on(listen(&options.http, "http", token.is_some() || options.insecure))?;
    let listener = listener.into_std().map_err(Failure::failed)?;
    let pages = Box::new(|console| Ok(plygrid_dashboard::pages(TcpListener::from_std(listener)?, console, laboratory)));
    let plan = EmbeddedPlan {
        rescue: None,
        workers: options.workers.map_or(1, usize::from),
        threads: if options.workers.is_some() { 1 } else { usual_threads() },
        table_bytes: options.store.table,
        tables_grow: false,
        disk: Some(options.store.disk(options.data)),
        engines: Vec::new(),
        service: Some(Service { token, latency, pages }),
    };
    interruptibly(|interrupt| {
        let session = Session::embedded(plan, files, interrupt)?;
        output.print(&json!({ "http": url }), &format!("the dashboard is at {url}; Ctrl-C stops it"))?;
        session.serve()
    })?
}
