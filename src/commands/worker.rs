//! `plygrid worker`

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use plygrid_lab::this_machine;
use plygrid_proto::{Credentials, MAX_THREADS, dial};
use plygrid_run::Files;
use plygrid_store::Replica;
use plygrid_worker::{Peering, Worker};
use tracing::level_filters::LevelFilter;

use crate::access::AccessOptions;
use crate::engines::EngineOptions;
use crate::failure::Failure;
use crate::options::{LOCAL_CLUSTER, PaceOptions, StoreOptions};
use crate::process::{COMMIT, Interrupts, LogOptions, cores, runtime};

/// One thread keeps up with the messages of this many that search.
const THREADS_PER_MESSENGER: usize = 4;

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
    /// Where to listen for other workers' entries: IP:PORT, auto or off. Beyond loopback it takes a token
    #[arg(long, value_name = "ADDRESS", default_value = "auto", value_parser = peer_listen, env = "PLYGRID_PEER_LISTEN")]
    peer_listen: PeerListen,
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

#[derive(Clone, Copy)]
enum PeerListen {
    Off,
    Auto,
    At(SocketAddr),
}

fn peer_listen(text: &str) -> Result<PeerListen, &'static str> {
    match text {
        "off" => Ok(PeerListen::Off),
        "auto" => Ok(PeerListen::Auto),
        _ => text.parse().map(PeerListen::At).map_err(|_| "write IP:PORT, such as 0.0.0.0:7422, or auto or off"),
    }
}

fn peering(options: &Options, credentials: &Credentials) -> Result<Option<Peering>, Failure> {
    let mut peering = Peering::new(&options.coordinator, credentials.clone())?;
    match options.peer_listen {
        PeerListen::Off => return Ok(None),
        PeerListen::Auto => {}
        PeerListen::At(address) if address.ip().is_loopback() || credentials.token.is_some() => {
            peering.listen = Some(address)
        }
        PeerListen::At(address) => {
            return Err(Failure::BadInput(format!(
                "listening on {address}, beyond loopback, needs a token (--token-file)"
            )));
        }
    }
    Ok(Some(peering))
}

pub(crate) fn run(options: Options, files: &Files) -> Result<(), Failure> {
    options.log.start(LevelFilter::INFO);
    crate::files::log_damage(files);
    let threads = options.threads.map_or(cores().min(MAX_THREADS as usize), |threads| threads as usize);
    runtime(threads.div_ceil(THREADS_PER_MESSENGER))?.block_on(async {
        let (mut interrupts, credentials) = (Interrupts::listen()?, options.access.credentials()?);
        let (channel, peering) = (dial(&options.coordinator, &credentials)?, peering(&options, &credentials)?);
        let disk = options.data.map(|folder| options.store.disk(folder));
        let replica = Replica::open(options.store.table, disk.as_ref()).map_err(Failure::failed)?;
        let name = options
            .name
            .unwrap_or_else(|| format!("{}-{}", sysinfo::System::host_name().unwrap_or_default(), std::process::id()));
        let games = Arc::new(files.catalog.clone().offering(&options.engines.offered()));
        let worker =
            Worker::new(name, threads, replica, options.pace.clock(threads), games).map_err(Failure::failed)?;
        let worker = peering.into_iter().fold(worker.on(this_machine(COMMIT)), Worker::peering);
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
