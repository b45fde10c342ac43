//! A coordinator and workers as child processes on loopback, with new and empty stores.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use plygrid_proto::{Client, Credentials};
use plygrid_run::{Interrupt, RunError};
use tempfile::TempDir;

use crate::sim::Profile;

const COORDINATOR_TABLE_BYTES: u64 = 16 << 20;
const START_TIMEOUT: Duration = Duration::from_secs(120);

/// Ends its process when dropped.
struct Started(Child);

impl Started {
    fn failure(&mut self) -> RunError {
        let mut said = String::new();
        let _ = self.0.kill();
        let _ = self.0.stderr.take().map(|mut stderr| stderr.read_to_string(&mut said));
        RunError::Failed(format!(
            "a process of the lab's cluster did not start: {}",
            said.lines().last().unwrap_or("it said nothing")
        ))
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub(super) struct Plan<'a> {
    pub(super) workers: usize,
    pub(super) threads: usize,
    pub(super) table_bytes: u64,
    /// The fraction of its cores that each process is held to, and what it is charged.
    pub(super) pace: Option<(f64, &'a Profile)>,
}

pub(super) struct Processes {
    client: Client,
    _children: Vec<Started>,
    _folder: TempDir,
}

impl Processes {
    /// Returns when every worker has joined.
    pub(super) async fn start(program: &Path, plan: &Plan<'_>, interrupt: &Interrupt) -> Result<Processes, RunError> {
        let &Plan { workers, threads, table_bytes, pace } = plan;
        let folder = TempDir::with_prefix("plygrid-lab-").map_err(RunError::failed)?;
        let start = |name: &str, table_bytes: u64, arguments: &[&str]| {
            let mut command = Command::new(program);
            command.args(arguments).arg("--data").arg(folder.path().join(name)).arg(format!("--table={table_bytes}B"));
            if let Some((fraction, costs)) = pace {
                let tariff = if arguments[0] == "worker" { costs.worker_tariff() } else { costs.coordinator_tariff() };
                command.args([format!("--pace={fraction}"), format!("--tariff={tariff}")]);
            }
            // The user's settings for their own cluster must not reach this one.
            for (variable, _) in
                std::env::vars_os().filter(|(variable, _)| variable.to_string_lossy().starts_with("PLYGRID_"))
            {
                command.env_remove(variable);
            }
            let command =
                command.env("PLYGRID_LOG", "off").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
            command
                .spawn()
                .map(Started)
                .map_err(|error| RunError::Failed(format!("cannot start {}: {error}", program.display())))
        };

        let mut coordinator =
            start("coordinator", COORDINATOR_TABLE_BYTES, &["coordinator", "--listen=127.0.0.1:0", "--json"])?;
        let line = coordinator.0.stdout.as_mut().and_then(|stdout| BufReader::new(stdout).lines().next()?.ok());
        let url = line
            .and_then(|line| Some(serde_json::from_str::<serde_json::Value>(&line).ok()?["url"].as_str()?.to_owned()));
        let url = url.ok_or_else(|| coordinator.failure())?;
        let mut children = vec![coordinator];
        for number in 1..=workers {
            let name = format!("worker-{number}");
            children.push(start(
                &name,
                table_bytes,
                &["worker", &format!("--threads={threads}"), "--coordinator", &url, "--name", &name],
            )?);
        }

        let (client, started) = (Client::dial(&url, &Credentials::default())?, Instant::now());
        while client.status().await?.workers.len() < workers {
            interrupt.check()?;
            for child in &mut children {
                if started.elapsed() > START_TIMEOUT || !matches!(child.0.try_wait(), Ok(None)) {
                    return Err(child.failure());
                }
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Ok(Processes { client, _children: children, _folder: folder })
    }

    pub(super) fn client(&self) -> &Client {
        &self.client
    }
}
