//! Submitting, following and listing jobs.

use std::time::Duration;

use axum::body::Body;
use axum::extract::{Path, RawQuery, State};
use plygrid_coordinator::Console;
use plygrid_jobs::Load;
use plygrid_proto::{FinishedDepth, Job, JobSpec, ListRequest, Player};
use plygrid_run::describe::{job_json, result_rows, summary};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::fields::{Micros, Named, Number, parse, read_object};
use crate::positions::{describe, named};
use crate::reply::{Refusal, Reply, answer, aside};
use crate::spec::JobRequest;

/// Each position of a line is loaded afresh.
const MAX_PLIES: usize = 300;

/// A silent connection is closed after a minute.
const MAX_WAIT_US: u64 = 55_000_000;
const EXPLORING_US: u64 = 45_000_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Patience {
    wait: Option<Micros<MAX_WAIT_US>>,
}

impl Patience {
    /// The job once it has ended, or as it stands when the time is up.
    async fn answer(self, console: &Console, job: Job) -> Reply {
        let Some(wait) = self.wait.filter(|_| !job.has_ended()) else { return Ok(answer(&job_json(&job))) };
        let job = match tokio::time::timeout(Duration::from_micros(wait.0), console.wait(&job.id)).await {
            Ok(ended) => ended?,
            Err(_) => console.get(job.id).await?,
        };
        Ok(answer(&job_json(&job)))
    }
}

fn parse_query<T: DeserializeOwned>(query: Option<String>) -> Result<T, Refusal> {
    let pairs = query.iter().flat_map(|query| query.split('&')).filter(|pair| !pair.is_empty());
    let pairs = pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "true")));
    parse(pairs.map(|(name, value)| (name.into(), value.into())).collect())
}

pub(crate) async fn submit(State(console): State<Console>, RawQuery(query): RawQuery, body: Body) -> Reply {
    let patience: Patience = parse_query(query)?;
    let spec = parse::<JobRequest>(read_object(body).await?)?.spec()?;
    patience.answer(&console, console.submit(spec).await?).await
}

pub(crate) async fn show(State(console): State<Console>, Path(id): Path<String>, RawQuery(query): RawQuery) -> Reply {
    let patience: Patience = parse_query(query)?;
    patience.answer(&console, console.get(id).await?).await
}

pub(crate) async fn cancel(State(console): State<Console>, Path(id): Path<String>) -> Reply {
    Ok(answer(&job_json(&console.cancel(id).await?)))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Page {
    limit: Option<Number<1, 1000>>,
    before: Option<Number<0, { u64::MAX }>>,
}

pub(crate) async fn list(State(console): State<Console>, RawQuery(query): RawQuery) -> Reply {
    let page: Page = parse_query(query)?;
    let limit = page.limit.map_or(0, |limit| limit.0 as u32);
    let before = page.before.map(|id| id.0.to_string()).unwrap_or_default();
    let jobs = console.list(ListRequest { limit, before }).await?;
    Ok(answer(&json!({ "jobs": Value::from_iter(jobs.iter().map(captioned)) })))
}

/// A job's JSON, with what a list of jobs shows beside it.
pub(crate) fn captioned(job: &Job) -> Value {
    let mut json = job_json(job);
    json["input"] = json!(job.spec.as_ref().map(|spec| named(&job.position, spec)));
    json["summary"] = json!(job.evaluation.as_ref().map(|found| summary(found, job)));
    json["submitted_unix_ms"] = json!(job.submitted_unix_ms);
    json
}

pub(crate) async fn progress(State(console): State<Console>, Path(id): Path<String>) -> Reply {
    let job = console.get(id).await?;
    let tree = console.tree(&job).await?;
    aside(move || {
        let (mut json, statistics) = (captioned(&job), job.statistics.clone().unwrap_or_default());
        let depths = statistics.depths.iter().map(|&FinishedDepth { depth, score, nodes, seconds }| {
            json!({ "depth": depth, "score": score, "nodes": nodes, "seconds": seconds })
        });
        let timeline = statistics.workers.iter().map(|share| json!({ "id": share.id, "spans": share.spans }));
        json["details"] = json!(result_rows(&job));
        json["depths"] = Value::from_iter(depths);
        json["timeline"] = Value::from_iter(timeline);
        json["tree"] = json!(tree);
        Ok(answer(&json))
    })
    .await
}

pub(crate) async fn line(State(console): State<Console>, Path(id): Path<String>) -> Reply {
    let job = console.get(id).await?;
    aside(move || {
        let (spec, pv) = (job.spec.unwrap_or_default(), job.evaluation.unwrap_or_default().pv);
        let after = |plies: usize| {
            let JobSpec { position, draw_rules, rules, first, misere, .. } = spec.clone();
            let moves = format!("{} {}", spec.moves, pv[..plies].join(" "));
            let problem = JobSpec { position, moves, draw_rules, rules, first, misere, ..JobSpec::default() }.load();
            problem.ok().map(|problem| (problem.position(), problem.diagram()))
        };
        let later = (1..=pv.len().min(MAX_PLIES)).map_while(after);
        let positions = std::iter::once((job.position, job.diagram)).chain(later);
        let positions =
            positions.map(|(position, diagram)| json!({ "position": named(&position, &spec), "diagram": diagram }));
        Ok(answer(&json!({ "pv": pv, "positions": Value::from_iter(positions) })))
    })
    .await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Variation {
    #[serde(default)]
    moves: String,
    first: Option<Named<Player>>,
}

/// Solves the position after some further moves of a job's game, as a job of its own that finds the first one's results.
pub(crate) async fn explore(State(console): State<Console>, Path(id): Path<String>, body: Body) -> Reply {
    let variation: Variation = parse(read_object(body).await?)?;
    let job = console.get(id).await?;
    let JobSpec { position, moves, first, misere, salt, .. } = job.spec.unwrap_or_default();
    // After the job's own moves, it is no longer open who starts.
    let chosen = variation.first.filter(|_| moves.trim().is_empty()).map(|first| first.0.into());
    let spec = JobSpec {
        position,
        first: Some(chosen.or(first).unwrap_or_default()),
        moves: format!("{moves} {}", variation.moves),
        misere,
        salt,
        name: format!("a line of job {}", job.id),
        time_us: Some(EXPLORING_US),
        ..JobSpec::default()
    };
    let solved = console.wait(&console.submit(spec.clone()).await?.id).await?;
    aside(move || {
        let mut json = describe(&spec)?;
        json["job"] = captioned(&solved);
        Ok(answer(&json))
    })
    .await
}
