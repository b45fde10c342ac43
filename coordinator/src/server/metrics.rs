//! Prometheus metrics over HTTP.

use axum::Router;
use axum::extract::State;
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use plygrid_proto::ClusterStatus;

use super::Console;

pub(super) fn router(console: Console) -> Router {
    Router::new().route("/metrics", get(metrics)).with_state(console)
}

async fn metrics(State(console): State<Console>, headers: HeaderMap) -> Response {
    if !console.gate.admits(headers.get(AUTHORIZATION).map(|value| value.as_bytes())) {
        return (StatusCode::UNAUTHORIZED, "the client token is missing or wrong\n").into_response();
    }
    match console.jobs.driver.status().await {
        Ok(status) => ([(CONTENT_TYPE, "text/plain; version=0.0.4")], render(&status)).into_response(),
        Err(_) => StatusCode::SERVICE_UNAVAILABLE.into_response(),
    }
}

fn render(status: &ClusterStatus) -> String {
    let totals = status.totals.unwrap_or_default();
    let over_workers =
        |figure: fn(&plygrid_proto::WorkerStatus) -> u32| status.workers.iter().map(figure).map(u64::from).sum();
    let metrics: [(&str, &str, u64); 14] = [
        ("workers", "Workers attached", status.workers.len() as u64),
        ("threads", "Search threads attached", over_workers(|worker| worker.threads)),
        ("tasks_held", "Tasks that workers hold", over_workers(|worker| worker.tasks)),
        ("jobs_running", "Jobs running", status.running_jobs.into()),
        ("jobs_queued", "Jobs waiting to run", status.queued_jobs.into()),
        ("jobs_done_total", "Jobs that ended with a result", totals.jobs_done),
        ("jobs_failed_total", "Jobs that failed", totals.jobs_failed),
        ("nodes_total", "Nodes searched", totals.nodes),
        ("tasks_total", "Tasks handed out", totals.tasks),
        ("tasks_reissued_total", "Tasks taken back from lost or stalled workers", totals.tasks_reissued),
        ("workers_lost_total", "Workers that left without saying so", totals.workers_lost),
        ("entries_shared_total", "Entries received from workers", totals.entries_shared),
        ("batches_damaged_total", "Batches of entries that failed their checksum", totals.batches_damaged),
        ("contradictions_total", "Exact results that disagreed, and so cleared the store", totals.contradictions),
    ];
    let line = |(name, help, value): (&str, &str, u64)| {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        format!("# HELP plygrid_{name} {help}.\n# TYPE plygrid_{name} {kind}\nplygrid_{name} {value}\n")
    };
    metrics.into_iter().map(line).collect()
}
