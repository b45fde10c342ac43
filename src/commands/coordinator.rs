//! `plygrid coordinator`

use std::io::ErrorKind;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use plygrid_coordinator::{Server, ServerOptions, Settings};
use plygrid_dashboard::Laboratory;
use plygrid_lab::this_machine;
use plygrid_proto::{Credentials, Identity, Token};
use plygrid_run::Files;
use serde_json::json;
use tokio::net::TcpListener;
use tonic::transport::server::TcpIncoming;
use tracing::level_filters::LevelFilter;

use crate::access::{create_token, read_pem, token};
use crate::failure::Failure;
use crate::options::{self, LatencyOptions, PaceOptions, StoreOptions};
use crate::output::Output;
use crate::process::{COMMIT, Interrupts, LogOptions, cores, runtime};

/// The scheduler uses one core and the connections the others.
const THREADS: usize = 4;

#[derive(Args)]
pub(crate) struct Options {
    /// Where to serve gRPC; port 0 picks a free one
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:7420", env = "PLYGRID_LISTEN")]
    listen: String,
    /// Where to serve the dashboard, and Prometheus metrics at /metrics
    #[arg(long, value_name = "HOST:PORT", env = "PLYGRID_HTTP")]
    http: Option<String>,
    /// The folder for jobs and the store
    #[arg(long, value_name = "DIR", default_value = "plygrid-data/coordinator", env = "PLYGRID_DATA")]
    pub(super) data: PathBuf,
    /// Refuse a job when this many are queued or running
    #[arg(long, value_name = "N", default_value_t = ServerOptions::MAX_JOBS, env = "PLYGRID_MAX_JOBS")]
    max_jobs: usize,
    /// Delete each job this long after it has ended, such as 30d [default: never]
    #[arg(long, value_name = "DURATION", value_parser = options::duration, env = "PLYGRID_RETENTION")]
    retention: Option<Duration>,
    /// The most to send each second in relaying entries [default: what suits a 10 Gbit/s link]
    #[arg(long, value_name = "SIZE", value_parser = options::size, env = "PLYGRID_RELAY_BANDWIDTH")]
    relay_bandwidth: Option<u64>,
    #[command(flatten)]
    log: LogOptions,
    #[command(flatten)]
    pace: PaceOptions,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    latency: LatencyOptions,
    #[command(flatten)]
    store: StoreOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Access")]
struct Access {
    /// A file with the token that clients must show; or set PLYGRID_TOKEN
    #[arg(long, value_name = "FILE", env = "PLYGRID_TOKEN_FILE")]
    token_file: Option<PathBuf>,
    /// A file with the token that workers must show; or set PLYGRID_WORKER_TOKEN [default: --token-file with .worker added]
    #[arg(long, value_name = "FILE", env = "PLYGRID_WORKER_TOKEN_FILE")]
    worker_token_file: Option<PathBuf>,
    /// Put a new random token in each of those two files that does not exist
    #[arg(long, requires = "token_file")]
    create_tokens: bool,
    /// Listen beyond loopback with no token, open to anyone who can reach it
    #[arg(long, env = "PLYGRID_INSECURE")]
    insecure: bool,
    /// Serve gRPC and HTTP over TLS with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "tls_key", env = "PLYGRID_TLS_CERT")]
    tls_cert: Option<PathBuf>,
    /// The certificate's PEM private key
    #[arg(long, value_name = "FILE", requires = "tls_cert", env = "PLYGRID_TLS_KEY")]
    tls_key: Option<PathBuf>,
}

impl Access {
    /// The clients' token and the workers'. A worker affects results, so a client's token never admits one unasked.
    fn tokens(&self) -> Result<(Option<Token>, Option<Token>), Failure> {
        let read = |file: Option<&Path>, variable| {
            if let (Some(file), true) = (file, self.create_tokens) {
                create_token(file)?;
            }
            token(file, variable)
        };
        let client = read(self.token_file.as_deref(), "PLYGRID_TOKEN")?;
        let mut worker = read(self.worker_token_file.as_deref(), "PLYGRID_WORKER_TOKEN")?;
        if worker.is_none()
            && let Some(beside) = self.token_file.as_ref().map(|file| file.with_added_extension("worker"))
            && (self.create_tokens || beside.exists())
        {
            worker = read(Some(&beside), "PLYGRID_WORKER_TOKEN")?;
            tracing::info!(file = %beside.display(), "workers must show the token in this file");
        }
        if client.is_some() && worker.is_none() {
            return Err(Failure::BadInput(
                "workers need a token of their own: add --create-tokens to make one, or give --worker-token-file; \
                 to let clients attach as workers, name the same file twice"
                    .into(),
            ));
        }
        Ok((client, worker))
    }

    fn identity(&self) -> Result<Option<Identity>, Failure> {
        let Some((chain, key)) = self.tls_cert.as_ref().zip(self.tls_key.as_ref()) else { return Ok(None) };
        let identity = Identity::from_pem(&read_pem(chain)?, &read_pem(key)?);
        identity.map(Some).map_err(|error| Failure::BadInput(error.to_string()))
    }
}

pub(crate) fn run(options: Options, files: &Files, output: Output) -> Result<(), Failure> {
    options.log.start(LevelFilter::INFO);
    let threads = if cores() >= THREADS { THREADS } else { 1 };
    let (client_token, worker_token) = options.access.tokens()?;
    let may_be_public = client_token.is_some() || options.access.insecure;
    let latency = options.latency.latency()?;
    let server_options = ServerOptions {
        rescue: None,
        settings: options
            .relay_bandwidth
            .map_or_else(Settings::default, |relay_bandwidth| Settings { relay_bandwidth }),
        table_bytes: options.store.table,
        disk: Some(options.store.disk(options.data.clone())),
        latency: latency.unwrap_or_default(),
        recalls_latency: latency.is_none(),
        machine: Some(this_machine(COMMIT)),
        max_jobs: Some(options.max_jobs),
        retention: options.retention,
        suspends_unfinished: false,
        is_in_process: false,
        client_token,
        worker_token,
        identity: options.access.identity()?,
        clock: options.pace.clock(THREADS),
    };
    crate::files::log_damage(files);
    runtime(threads)?.block_on(async {
        let mut interrupts = Interrupts::listen()?;
        let scheme = if server_options.identity.is_some() { "https" } else { "http" };
        let (listener, url) = listen(&options.listen, scheme, may_be_public).await?;
        let (http, http_url) = match &options.http {
            Some(address) => Some(listen(address, scheme, may_be_public).await?).unzip(),
            None => (None, None),
        };
        // A coordinator does not know who signed its certificate, so under TLS it cannot dial itself.
        let credentials = Credentials { token: server_options.client_token.clone(), authority: None };
        let own = listener.local_addr().ok().filter(|_| scheme == "http").map(|own| (local_url(own), credentials));
        let laboratory = laboratory(&options.data, own);
        let server = Server::open(server_options, plygrid_run::repertoire(files.catalog.clone())).map_err(Failure::failed)?;
        let http = http.map(|listener| plygrid_dashboard::pages(listener, server.console(), laboratory));
        let page = http_url.as_ref().map(|url| format!(", with the dashboard at {url}")).unwrap_or_default();
        output.print(&json!({ "url": url, "http": http_url }), &format!("listening on {url}{page}"))?;
        tokio::select! {
            served = server.serve(TcpIncoming::from(listener).with_nodelay(Some(true)), http) => served.map_err(Failure::failed),
            () = interrupts.next() => Ok(()),
        }
    })
}

fn local_url(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    format!("http://{address}")
}

pub(super) fn laboratory(data: &Path, cluster: Option<(String, Credentials)>) -> Laboratory {
    // Without /proc, a process cannot ask where it came from. Only sweeps that start processes need to know.
    let program = std::env::current_exe().unwrap_or_else(|_| "plygrid".into());
    Laboratory { folder: data.join("sweep"), program, commit: COMMIT, cores: cores(), cluster }
}

/// The listener and its URL.
pub(super) async fn listen(address: &str, scheme: &str, may_be_public: bool) -> Result<(TcpListener, String), Failure> {
    let failed = |error: std::io::Error| match error.kind() {
        ErrorKind::InvalidInput => Failure::BadInput(format!("cannot listen on {address:?}: write HOST:PORT")),
        _ => Failure::Failed(format!("cannot listen on {address}: {error}")),
    };
    let resolved: Vec<_> = tokio::net::lookup_host(address).await.map_err(failed)?.collect();
    if !may_be_public && !resolved.iter().all(|socket| socket.ip().is_loopback()) {
        return Err(Failure::BadInput(format!(
            "listening on {address}, beyond loopback, needs a token (--token-file) or --insecure"
        )));
    }
    let listener = TcpListener::bind(&resolved[..]).await.map_err(failed)?;
    let url = format!("{scheme}://{}", listener.local_addr().map_err(failed)?);
    Ok((listener, url))
}
