//! Running the real binary, alone and as a cluster on loopback.

mod api;

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

pub(crate) use api::Api;

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_plygrid");
/// A middle game whose search takes about five times as long with each two plies.
pub(crate) const MIDDLE: &str = "W:W26,30,34-37,39,41-50:B1-7,9-12,14-16,19,23,24";

pub(crate) fn isolate(mut command: Command) -> Command {
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("PLYGRID_")) {
        command.env_remove(name);
    }
    command.env("PLYGRID_TABLES", Path::new(env!("CARGO_TARGET_TMPDIR")).join("tables"));
    // No command may take up a solve that another has left.
    command.env(
        "XDG_CACHE_HOME",
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("cache/{}", plygrid_run::fresh_salt())),
    );
    command.env("PLYGRID_TABLE", "32MiB").env_remove("RUST_BACKTRACE").stdin(Stdio::null());
    command
}

/// The binary with arguments that are split at spaces.
pub(crate) fn plygrid(arguments: &str) -> Command {
    let mut command = isolate(Command::new(BINARY));
    command.args(arguments.split_whitespace());
    command
}

pub(crate) fn parse(output: &Output) -> Value {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

pub(crate) fn json(arguments: &str) -> Value {
    parse(&plygrid(arguments).arg("--json").output().unwrap())
}

/// Expects one line on standard error that holds `cause`, and the exit status.
#[track_caller]
pub(crate) fn refused(mut command: Command, status: i32, cause: &str) {
    let output = command.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    let line = said.lines().find(|line| line.starts_with("error:")).unwrap_or_default();
    assert!(
        line.contains(cause) && output.status.code() == Some(status) && !said.contains("panicked"),
        "{command:?}: {}: {said}",
        output.status
    );
}

pub(crate) fn sequential_score(search: &str) -> Value {
    json(&format!("solve {search} --sequential"))["score"].clone()
}

/// Polls for up to a minute. The limit only turns a hang into a failure.
#[track_caller]
pub(crate) fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(40));
    }
}

/// A child that is killed when dropped.
pub(crate) struct Process(pub(crate) Child);

impl Process {
    pub(crate) fn start(command: &mut Command) -> Process {
        Process(command.stdout(Stdio::piped()).spawn().unwrap())
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    /// Waits for the end, and returns the exit status and the JSON printed, if any.
    pub(crate) fn finish(&mut self) -> (Option<i32>, Value) {
        let printed = self.0.stdout.take().map(std::io::read_to_string).transpose().unwrap().unwrap_or_default();
        (self.0.wait().unwrap().code(), serde_json::from_str(&printed).unwrap_or_default())
    }

    pub(crate) fn stop(mut self) {
        self.signal(Signal::TERM);
        assert_eq!(self.finish().0, Some(0));
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub(crate) struct Cluster {
    pub(crate) workers: Vec<Process>,
    pub(crate) coordinator: Option<Process>,
    pub(crate) url: String,
    pub(crate) http: String,
    /// Added to every client's arguments.
    pub(crate) client: String,
    listen: String,
    folder: TempDir,
}

impl Cluster {
    /// A cluster with nothing running. Each has a loopback address of its own where the system allows, so that no
    /// other test takes its port while it restarts.
    pub(crate) fn stopped() -> Cluster {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        let host = if cfg!(target_os = "linux") { 2 + NEXT.fetch_add(1, Ordering::Relaxed) % 253 } else { 1 };
        let (url, http, client) = Default::default();
        Cluster {
            workers: Vec::new(),
            coordinator: None,
            url,
            http,
            client,
            listen: format!("127.0.0.{host}:0"),
            folder: TempDir::new().unwrap(),
        }
    }

    pub(crate) fn with_workers(count: usize) -> Cluster {
        let mut cluster = Cluster::stopped();
        cluster.start(count);
        cluster
    }

    pub(crate) fn start(&mut self, workers: usize) {
        self.start_coordinator(plygrid("coordinator"));
        (0..workers).for_each(|number| self.add_worker(&format!("w{number}"), ""));
        self.await_workers(workers);
    }

    /// Stops every process as an operator would.
    pub(crate) fn stop(&mut self) {
        self.workers.drain(..).chain(self.coordinator.take()).for_each(Process::stop);
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn log(&self, name: &str) -> String {
        fs::read_to_string(self.path(&format!("{name}.log"))).unwrap()
    }

    fn spawn(&self, name: &str, command: &mut Command) -> Process {
        let log = File::create(self.path(&format!("{name}.log"))).unwrap();
        Process::start(command.arg("--data").arg(self.path(name)).stderr(log))
    }

    /// Starts a coordinator, at the same address as any before it.
    pub(crate) fn start_coordinator(&mut self, mut command: Command) {
        let mut process =
            self.spawn("coordinator", command.args(["--json", "--http=127.0.0.1:0", "--listen", &self.listen]));
        let line = BufReader::new(process.0.stdout.as_mut().unwrap()).lines().next();
        let said: Value =
            serde_json::from_str(&line.unwrap_or_else(|| panic!("{}", self.log("coordinator"))).unwrap()).unwrap();
        (self.url, self.http) = (said["url"].as_str().unwrap().into(), said["http"].as_str().unwrap().into());
        self.listen = self.url.split("//").nth(1).unwrap().into();
        self.coordinator = Some(process);
    }

    pub(crate) fn add_worker(&mut self, name: &str, more: &str) {
        let worker = self
            .spawn(name, &mut plygrid(&format!("worker --threads 1 --name {name} --coordinator {} {more}", self.url)));
        self.workers.push(worker);
    }

    pub(crate) fn command(&self, arguments: &str) -> Command {
        plygrid(&format!("{arguments} --cluster {} --json {}", self.url, self.client))
    }

    pub(crate) fn json(&self, arguments: &str) -> Value {
        parse(&self.command(arguments).output().unwrap())
    }

    pub(crate) fn await_workers(&self, count: usize) {
        eventually("the workers are there", || self.json("status")["workers"].as_array().unwrap().len() == count);
    }

    pub(crate) fn submit(&self, search: &str) -> String {
        self.json(&format!("solve {search} --detach"))["job"].as_str().unwrap().into()
    }

    /// Returns when the job is still running and has finished `depth`.
    pub(crate) fn await_depth(&self, job: &str, depth: u64) {
        eventually("the job is under way", || {
            self.json(&format!("job show {job}"))["depth"].as_u64().unwrap() >= depth
        });
        assert_eq!(self.json(&format!("job show {job}"))["state"], "running");
    }

    /// The response to `GET /metrics`, with its status line.
    pub(crate) fn metrics(&self, headers: &str) -> String {
        use std::io::Write;
        let mut stream = std::net::TcpStream::connect(self.http.trim_start_matches("http://")).unwrap();
        write!(stream, "GET /metrics HTTP/1.1\r\nHost: plygrid\r\nConnection: close\r\n{headers}\r\n").unwrap();
        std::io::read_to_string(stream).unwrap()
    }
}

pub(crate) fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for item in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if item.path().is_dir() {
            copy_folder(&item.path(), &to.join(item.file_name()));
        } else {
            fs::copy(item.path(), to.join(item.file_name())).unwrap();
        }
    }
}
