//! Speedup sweeps, one at a time, each on a thread of its own.

mod request;

use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;
use plygrid_lab::speedup::{Results, Sweep};
use plygrid_proto::Credentials;
use plygrid_run::{Interrupt, RunError};
use serde_json::{Value, json};

use crate::fields::read_object;
use crate::reply::{Refusal, Reply, answer, aside};

/// Sweeps that are remembered.
const KEPT: usize = 20;
/// A report has its style inside it, and nothing else.
const REPORT_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'; sandbox";

/// What the dashboard's sweeps run on.
#[derive(Clone, Debug)]
pub struct Laboratory {
    /// For the latest sweep's runs and report.
    pub folder: PathBuf,
    /// The `plygrid` binary, for sweeps that start processes.
    pub program: PathBuf,
    /// What that was built from.
    pub commit: Option<&'static str>,
    /// This machine's cores.
    pub cores: usize,
    /// The coordinator's own gRPC address, if it has one that it can dial.
    pub cluster: Option<(String, Credentials)>,
}

#[derive(Default)]
struct Standing {
    made: usize,
    total: usize,
    summary: Option<Results>,
    /// How it ended, with the cause of a failure.
    end: Option<(&'static str, Option<String>)>,
}

struct Started {
    id: u64,
    sweep: Sweep,
    interrupt: Interrupt,
    standing: Mutex<Standing>,
}

impl Started {
    fn run(&self, folder: &std::path::Path) {
        let ran = self.sweep.run_watched(folder, false, &self.interrupt, |progress, so_far| {
            let summary = so_far();
            *self.standing.lock() = Standing { made: progress.made, total: progress.total, summary, end: None };
        });
        let mut standing = self.standing.lock();
        standing.end = Some(match ran {
            Ok(summary) if summary.complete => {
                standing.summary = Some(summary);
                ("done", None)
            }
            Ok(_) | Err(RunError::Interrupted) => ("cancelled", None),
            Err(error) => ("failed", Some(error.to_string())),
        });
    }

    fn results(&self) -> Result<Results, Refusal> {
        let summary = self.standing.lock().summary.clone();
        summary.ok_or_else(|| Refusal::new(StatusCode::CONFLICT, "no position has been finished yet"))
    }

    fn to_json(&self) -> Value {
        let standing = self.standing.lock();
        let (state, error) = standing.end.clone().unwrap_or(("running", None));
        json!({
            "sweep": self.id.to_string(), "state": state, "error": error, "mode": self.sweep.mode.name(),
            "positions": self.sweep.positions.len(), "made": standing.made, "total": standing.total,
            "summary": standing.summary,
        })
    }
}

pub(crate) struct Sweeps {
    laboratory: Laboratory,
    /// Oldest first.
    started: Mutex<Vec<(Arc<Started>, JoinHandle<()>)>>,
}

impl Sweeps {
    pub(crate) fn new(laboratory: Laboratory) -> Sweeps {
        Sweeps { laboratory, started: Mutex::default() }
    }

    fn begin(&self, sweep: Sweep) -> Result<Arc<Started>, Refusal> {
        let mut all = self.started.lock();
        let last = all.last().map(|(last, _)| last);
        if let Some(last) = last.filter(|last| last.standing.lock().end.is_none()) {
            return Err(Refusal::new(StatusCode::CONFLICT, format!("sweep {} is still running", last.id)));
        }
        let id = last.map_or(1, |last| last.id + 1);
        let started = Arc::new(Started { id, sweep, interrupt: Interrupt::default(), standing: Mutex::default() });
        let (running, folder) = (started.clone(), self.laboratory.folder.clone());
        let thread = std::thread::Builder::new().name("sweep".into()).spawn(move || running.run(&folder));
        all.push((started.clone(), thread.map_err(|error| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, error))?));
        if all.len() > KEPT {
            all.remove(0);
        }
        Ok(started)
    }

    fn find(&self, id: &str) -> Result<Arc<Started>, Refusal> {
        let found = self.started.lock().iter().map(|(one, _)| one.clone()).find(|one| id.parse() == Ok(one.id));
        found.ok_or_else(|| Refusal::new(StatusCode::NOT_FOUND, "there is no such sweep"))
    }
}

/// A sweep's processes must not outlive the coordinator.
impl Drop for Sweeps {
    fn drop(&mut self) {
        for (started, thread) in self.started.get_mut().drain(..) {
            started.interrupt.raise();
            let _ = thread.join();
        }
    }
}

pub(crate) async fn start(State(sweeps): State<Arc<Sweeps>>, body: Body) -> Reply {
    let fields = read_object(body).await?;
    aside(move || Ok(answer(&sweeps.begin(sweeps.laboratory.sweep(fields)?)?.to_json()))).await
}

pub(crate) async fn list(State(sweeps): State<Arc<Sweeps>>) -> Response {
    let all = Value::from_iter(sweeps.started.lock().iter().rev().map(|(one, _)| one.to_json()));
    let modes = Value::from_iter(sweeps.laboratory.modes().into_iter().map(|(name, _)| name));
    answer(&json!({ "sweeps": all, "modes": modes }))
}

pub(crate) async fn show(State(sweeps): State<Arc<Sweeps>>, Path(id): Path<String>) -> Reply {
    Ok(answer(&sweeps.find(&id)?.to_json()))
}

pub(crate) async fn cancel(State(sweeps): State<Arc<Sweeps>>, Path(id): Path<String>) -> Reply {
    let started = sweeps.find(&id)?;
    started.interrupt.raise();
    Ok(answer(&started.to_json()))
}

pub(crate) async fn csv(State(sweeps): State<Arc<Sweeps>>, Path(id): Path<String>) -> Reply {
    let csv = sweeps.find(&id)?.results()?.csv();
    let csv = csv.map_err(|error| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, error))?;
    Ok(([(CONTENT_TYPE, "text/csv; charset=utf-8")], csv).into_response())
}

pub(crate) async fn report(State(sweeps): State<Arc<Sweeps>>, Path(id): Path<String>) -> Reply {
    let started = sweeps.find(&id)?;
    let page = aside(move || Ok(started.sweep.report(&started.results()?))).await?;
    Ok(([(CONTENT_TYPE, "text/html; charset=utf-8"), (CONTENT_SECURITY_POLICY, REPORT_POLICY)], page).into_response())
}
