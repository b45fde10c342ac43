//! The process around a command: its runtime, its log and its signals.

use clap::{Args, ValueEnum};
use plygrid_run::Interrupt;
pub(crate) use plygrid_run::cores;
use tokio::runtime::{Builder, Runtime};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::failure::Failure;
use crate::output::Log;

/// What was checked out when this program was built, if it was built in a clone.
pub(crate) const COMMIT: Option<&str> = option_env!("PLYGRID_BUILT_FROM");

/// As much as a worker's thread has.
const STACK_BYTES: usize = 16 << 20;

/// A runtime with up to `threads` threads. One thread spares every message a hand-over between threads.
pub(crate) fn runtime(threads: usize) -> Result<Runtime, Failure> {
    let mut builder = if threads > 1 { Builder::new_multi_thread() } else { Builder::new_current_thread() };
    builder.worker_threads(threads.max(1));
    builder.enable_all().build().map_err(|error| Failure::Failed(format!("cannot start: {error}")))
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum LogFormat {
    #[default]
    Text,
    Json,
}

#[derive(Args, Default)]
pub(crate) struct LogOptions {
    /// How to write the log on standard error; PLYGRID_LOG sets its level
    #[arg(long, value_name = "FORMAT", value_enum, ignore_case = true, default_value_t, env = "PLYGRID_LOG_FORMAT")]
    log_format: LogFormat,
}

impl LogOptions {
    /// Logs at `level`, unless `PLYGRID_LOG` names another.
    pub(crate) fn start(&self, level: LevelFilter) {
        let level = std::env::var("PLYGRID_LOG").ok().and_then(|named| named.parse().ok()).unwrap_or(level);
        // Libraries stay quiet: at their finer levels they would print request headers, and so tokens.
        let filter = Targets::new().with_target("plygrid", level);
        let layer = tracing_subscriber::fmt::layer().with_target(false).with_ansi(false).with_writer(|| Log);
        let layer = match self.log_format {
            LogFormat::Text => layer.boxed(),
            LogFormat::Json => layer.json().flatten_event(true).boxed(),
        };
        // A command that runs a second round of jobs keeps its first log.
        let _ = tracing_subscriber::registry().with(layer).with(filter).try_init();
    }
}

/// A flag that Ctrl-C and SIGTERM raise from now on.
fn catch_signals() -> Result<Interrupt, Failure> {
    let runtime = runtime(1)?;
    let interrupt = Interrupt::default();
    let raised = interrupt.clone();
    let mut interrupts = {
        let _context = runtime.enter();
        Interrupts::listen()?
    };
    let listen = move || {
        runtime.block_on(interrupts.next());
        raised.raise();
    };
    std::thread::Builder::new().spawn(listen).map_err(Failure::failed)?;
    Ok(interrupt)
}

/// Runs `work` on a thread with room for a search, and gives it that flag. A command calls this once, so that no signal
/// is lost between its stages.
pub(crate) fn interruptibly<T: Send>(work: impl FnOnce(&Interrupt) -> T + Send) -> Result<T, Failure> {
    let interrupt = &catch_signals()?;
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    std::thread::scope(|scope| {
        let thread = thread.spawn_scoped(scope, || work(interrupt)).map_err(Failure::failed)?;
        thread.join().map_err(|_| Failure::failed("the search thread failed"))
    })
}

/// A static glibc loads the modules that `/etc/nsswitch.conf` names, which are built for another and can crash it. This
/// keeps it to the two that it has built in. Call it before any other thread starts.
pub(crate) fn resolve_names_without_modules() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if cfg!(target_feature = "crt-static") {
        use std::ffi::{c_char, c_int};
        unsafe extern "C" {
            fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
        }
        // SAFETY: glibc's `nss.h` declares it so, and both strings end in a zero and last for ever.
        unsafe { __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr()) };
    }
}

/// A parent that is killed cannot stop its children, but its end of their pipe is closed.
pub(crate) fn end_with_stdin() -> Result<(), Failure> {
    let wait = || {
        let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        #[cfg(unix)]
        let _ = rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::TERM);
        #[cfg(not(unix))]
        std::process::exit(1);
    };
    std::thread::Builder::new().spawn(wait).map(drop).map_err(Failure::failed)
}

/// Ctrl-C and SIGTERM. They are caught from the moment that this is made.
pub(crate) struct Interrupts {
    #[cfg(unix)]
    signals: [tokio::signal::unix::Signal; 2],
}

#[cfg(unix)]
impl Interrupts {
    pub(crate) fn listen() -> Result<Interrupts, Failure> {
        use tokio::signal::unix::{SignalKind, signal};
        let listen =
            |kind| signal(kind).map_err(|error| Failure::Failed(format!("cannot listen for signals: {error}")));
        Ok(Interrupts { signals: [listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?] })
    }

    pub(crate) async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.signals;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

#[cfg(not(unix))]
impl Interrupts {
    pub(crate) fn listen() -> Result<Interrupts, Failure> {
        Ok(Interrupts {})
    }

    pub(crate) async fn next(&mut self) {
        let _ = tokio::signal::ctrl_c().await;
    }
}
