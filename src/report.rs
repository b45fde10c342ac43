//! Jobs as JSON and as text.

mod general;
mod lines;
mod solution;

use plygrid_game::score::plies_to_end;
use plygrid_proto::{Evaluation, Job, JobState, Outcome, Statistics};
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::output::{Output, short_count};
pub(crate) use lines::print_lines;
pub(crate) use solution::outcome_meaning;

/// Workers beyond this many are left to the JSON.
const LISTED_WORKERS: usize = 16;

pub(crate) fn state_name(job: &Job) -> &'static str {
    match job.state() {
        JobState::Queued => "queued",
        JobState::Running => "running",
        JobState::Done => "done",
        JobState::Cancelled => "cancelled",
        JobState::Failed => "failed",
    }
}

pub(crate) fn result_name(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Unknown => "unknown",
        Outcome::Win => "win",
        Outcome::Loss => "loss",
        Outcome::Draw => "draw",
    }
}

pub(crate) fn job_json(job: &Job) -> Value {
    let (found, statistics) = (job.evaluation.as_ref(), job.statistics.clone().unwrap_or_default());
    let store = statistics.store.unwrap_or_default();
    let workers = statistics.workers.iter().map(|share| {
        json!({ "id": share.id, "tasks": share.tasks, "nodes": share.nodes, "busy_seconds": share.busy_seconds })
    });
    let mut json = json!({
        "job": job.id,
        "state": state_name(job),
        "error": (!job.error.is_empty()).then_some(&job.error),
        "position": job.position,
        "result": result_name(found.map_or(Outcome::Unknown, Evaluation::result)),
        "plies": found.and_then(|found| found.plies),
        "score": found.map(|found| found.score),
        "selective": found.is_some_and(|found| found.selective),
        "depth": found.map_or(0, |found| found.depth),
        "best_move": found.and_then(|found| found.pv.first()),
        "pv": found.map_or(&[][..], |found| &found.pv),
        "nodes": statistics.nodes,
        "seconds": statistics.seconds,
        "tasks": statistics.tasks,
        "frontier": statistics.frontier,
        "audits": statistics.audits,
        "messages": statistics.messages,
        "bytes": statistics.bytes,
        "workers": Value::from_iter(workers),
        "store": { "hits": store.hits, "remote_hits": store.remote_hits, "writes": store.writes, "shared": store.shared },
        "latency": statistics.latency.map(|latency| json!({
            "requested_us": latency.requested_us,
            "median_us": latency.median_us,
            "mean_us": latency.mean_us,
            "p99_us": latency.p99_us,
            "messages": latency.messages,
        })),
    });
    if let Some(solution) = found.and_then(|found| found.solution.as_ref()) {
        solution::add_fields(solution, &mut json);
    }
    match found.and_then(report) {
        Some(Value::Object(fields)) if fields.contains_key("goals") => {
            fields.into_iter().for_each(|(name, value)| json[name] = value)
        }
        Some(report) => json["report"] = report,
        None if job.spec.as_ref().is_some_and(|spec| !spec.rules.is_empty()) => {
            (json["goals"], json["score"]) = (Value::Null, Value::Null)
        }
        None => {}
    }
    json
}

fn report(found: &Evaluation) -> Option<Value> {
    serde_json::from_str(&found.report).ok()
}

/// The value in a few words.
pub(crate) fn verdict(found: &Evaluation) -> String {
    match (found.result(), found.plies) {
        _ if let Some(solution) = &found.solution => solution::verdict(solution),
        _ if let Some(report) = report(found) => general::verdict(&report).unwrap_or("calculated".into()),
        (Outcome::Unknown, _) if let Some(plies) = plies_to_end(found.score) => {
            let result = if found.score > 0 { "win" } else { "loss" };
            format!("probably a {result} in {plies} plies at depth {}, not proved", found.depth)
        }
        (Outcome::Unknown, _) => format!("score {:+} at depth {}", found.score, found.depth),
        (result, Some(plies)) => {
            let bound = if plies > found.depth { "at most " } else { "" };
            format!("{} in {bound}{plies} {}, proved", result_name(result), if plies == 1 { "ply" } else { "plies" })
        }
        (result, None) => format!("{}, proved", result_name(result)),
    }
}

pub(crate) fn effort(statistics: &Statistics) -> String {
    let (nodes, seconds) = (statistics.nodes as f64, statistics.seconds);
    format!("{} nodes in {seconds:.3} s ({} a second)", short_count(nodes), short_count(nodes / seconds.max(1e-6)))
}

fn job_text(job: &Job) -> String {
    let mut text = format!("{}\n{}\n\n", job.diagram, job.position);
    let mut row = |label: &str, value: String| text += &format!("{label:<11}{value}\n");
    if job.state() != JobState::Done {
        row("Job", format!("{} is {}", job.id, state_name(job)));
    }
    let is_general = job.spec.as_ref().is_some_and(|spec| !spec.rules.is_empty());
    let found = job.evaluation.as_ref().filter(|found| !is_general || !found.report.is_empty());
    row("Result", found.map_or(if is_general { "not solved" } else { "no depth has finished" }.into(), verdict));
    if let Some(solution) = job.evaluation.as_ref().and_then(|found| found.solution.as_ref()) {
        solution::rows(solution).for_each(|(label, text)| row(label, text));
    } else if let Some((found, report)) = found.and_then(|found| Some((found, report(found)?))) {
        let rows = if is_general { general::rows(&report) } else { vec![("Report", found.report.clone())] };
        let line = (!found.pv.is_empty()).then(|| ("Best line", found.pv.join(" ")));
        rows.into_iter().chain(line).for_each(|(label, text)| row(label, text));
    } else if let Some(found) = job.evaluation.as_ref().filter(|found| !found.pv.is_empty()) {
        row("Best move", found.pv[0].clone());
        row("Best line", found.pv.join(" "));
    }
    let Some(statistics) = &job.statistics else { return text };
    row("Search", format!("{}, {} tasks", effort(statistics), statistics.tasks));
    let store = statistics.store.unwrap_or_default();
    let [hits, remote, writes, shared] =
        [store.hits, store.remote_hits, store.writes, store.shared].map(|count| short_count(count as f64));
    row("Store", format!("{hits} hits ({remote} remote), {writes} writes ({shared} shared)"));
    if statistics.audits > 0 {
        row("Audit", format!("{} tasks were repeated with the store off, and agreed", statistics.audits));
    }
    if let Some(latency) = statistics.latency {
        row(
            "Latency",
            format!(
                "{} us asked; {:.0} us median and {:.0} us p99 achieved",
                latency.requested_us, latency.median_us, latency.p99_us
            ),
        );
    }
    if (2..=LISTED_WORKERS).contains(&statistics.workers.len()) {
        for (place, share) in statistics.workers.iter().enumerate() {
            let figures = format!("{}: {} nodes, {} tasks", share.id, short_count(share.nodes as f64), share.tasks);
            row(if place == 0 { "Workers" } else { "" }, figures);
        }
    }
    text
}

/// Prints a job. A failed job fails the command.
pub(crate) fn print_job(job: &Job, output: Output) -> Result<(), Failure> {
    output.print(&job_json(job), &job_text(job)).and(job_status(job))
}

fn job_status(job: &Job) -> Result<(), Failure> {
    if job.state() == JobState::Failed {
        Err(Failure::of_job(format!("job {} failed: {}", job.id, job.error)))
    } else {
        Ok(())
    }
}

/// Fails unless all `wanted` jobs of a batch were done.
pub(crate) fn batch_status(jobs: &[Job], wanted: usize) -> Result<(), Failure> {
    let done = jobs.iter().filter(|job| job.state() == JobState::Done).count();
    let cause = jobs.iter().find(|job| job.state() == JobState::Failed).map_or("interrupted", |job| &job.error);
    if done == wanted {
        Ok(())
    } else {
        Err(Failure::Other(format!("only {done} of {wanted} jobs were done: {cause}")))
    }
}

/// Prints a batch of calculations, as tab-separated rows under a header. One without a report fails the command.
pub(crate) fn print_reports(
    inputs: &[String],
    reports: Vec<Result<Value, String>>,
    header: &str,
    row: impl Fn(&Value) -> String,
    output: Output,
) -> Result<(), Failure> {
    let (mut results, mut text, mut status) = (Vec::new(), format!("{header}\n"), Ok(()));
    for (input, report) in inputs.iter().zip(reports) {
        text += &format!("{input}\t{}\n", report.as_ref().map_or_else(|cause| format!("error: {cause}"), &row));
        let mut result = report.unwrap_or_else(|cause| {
            status = Err(Failure::Other(format!("{input} has no result: {cause}")));
            json!({ "error": cause })
        });
        result["input"] = json!(input);
        results.push(result);
    }
    output.print(&json!({ "results": Value::from(results) }), &text).and(status)
}
