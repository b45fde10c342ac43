//! `plygrid status`

use clap::Args;
use plygrid_lab::speedup::latency_name;
use plygrid_proto::{LinkStatus, WorkerStatus};
use plygrid_run::block_on;
use plygrid_run::describe::counted;
use serde_json::{Value, json};

use super::latency;
use crate::failure::Failure;
use crate::options::ClusterOptions;
use crate::output::{Output, printable, short_count};

#[derive(Args)]
pub(crate) struct Options {
    #[command(flatten)]
    cluster: ClusterOptions,
    /// Fail unless a worker on this host, with its default name, is attached: a health check, with the worker token
    #[arg(long)]
    expect_local_worker: bool,
}

pub(crate) fn run(options: &Options, output: Output) -> Result<(), Failure> {
    let status = block_on(async {
        let client = options.cluster.client()?;
        Ok(if options.expect_local_worker { client.roster().await } else { client.status().await }?)
    })?;
    let prefix = format!("{}-", sysinfo::System::host_name().unwrap_or_default());
    if options.expect_local_worker && !status.workers.iter().any(|worker| worker.id.starts_with(&prefix)) {
        return Err(Failure::failed("no worker on this host is attached"));
    }
    let (running, queued) = (status.running_jobs, status.queued_jobs);
    let latency = status.latency.unwrap_or_default();
    let mut text = format!(
        "plygrid {}: {}, {} running, {queued} queued; {}\n",
        status.version,
        counted(status.workers.len(), "worker"),
        counted(running, "job"),
        latency::in_words(latency)
    );
    let width = status.workers.iter().map(|worker| worker.id.chars().count()).max().unwrap_or(0);
    for worker in &status.workers {
        let nodes = short_count(worker.nodes as f64);
        let engines = worker.engines.iter().map(|name| format!(", engine {name}")).collect::<String>();
        let links = Vec::from_iter(status.links.iter().filter(|link| link.from == worker.id));
        let up = links.iter().filter(|link| link.up).count();
        let links = if links.is_empty() { String::new() } else { format!(", {up} of {} links up", links.len()) };
        let round_trip = worker.round_trip_us.map(|micros| format!(", round trip {}", latency_name(micros as u64)));
        let round_trip = round_trip.unwrap_or_default();
        let WorkerStatus { id, threads, tasks, .. } = worker;
        text += &printable(&format!(
            "  {id:<width$}  {}, {}, {nodes} nodes{round_trip}{links}{engines}",
            counted(threads, "thread"),
            counted(tasks, "task")
        ));
        text.push('\n');
    }
    let workers = status.workers.iter().map(|worker| {
        let WorkerStatus { id, threads, tasks, nodes, engines, table_bytes, round_trip_us, .. } = worker;
        json!({
            "id": id, "threads": threads, "tasks": tasks, "nodes": nodes, "engines": engines,
            "table_bytes": table_bytes, "round_trip_us": round_trip_us,
        })
    });
    let links = status.links.iter().map(|LinkStatus { from, to, up, entries, threshold }| {
        json!({ "from": from, "to": to, "up": up, "entries": entries, "threshold": threshold })
    });
    let mut json = latency::to_json(latency);
    json["version"] = json!(status.version);
    json["workers"] = Value::from_iter(workers);
    json["links"] = Value::from_iter(links);
    json["running_jobs"] = json!(running);
    json["queued_jobs"] = json!(queued);
    output.print(&json, &text)
}
