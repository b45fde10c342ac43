//! Jobs as JSON and in words, for the command line and the dashboard alike.

mod general;
mod lines;
mod progress;
mod solution;

use plygrid_game::score::plies_to_end;
use plygrid_proto::{Evaluation, Job, JobState, Outcome};
use serde_json::{Value, json};

use progress::estimate;
pub use progress::progress_line;
pub use solution::outcome_meaning;

/// What is still shown of a result that has been withdrawn.
const WITHDRAWN_FIELDS: [&str; 7] = ["result", "plies", "score", "depth", "pv", "outcome", "goals"];

/// A job's state, as JSON names it.
pub fn state_name(job: &Job) -> &'static str {
    match job.state() {
        JobState::Queued => "queued",
        JobState::Running => "running",
        JobState::Done => "done",
        JobState::Cancelled => "cancelled",
        JobState::Failed => "failed",
    }
}

/// An outcome, as JSON names it.
pub fn result_name(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Unknown => "unknown",
        Outcome::Win => "win",
        Outcome::Loss => "loss",
        Outcome::Draw => "draw",
    }
}

/// A job's position, with its variant if the text alone would not say.
pub fn full_position(job: &Job) -> String {
    job.spec.as_ref().map_or_else(|| job.position.clone(), |spec| crate::positions::with_variant(&job.position, spec))
}

/// The object that `solve --json` prints.
pub fn job_json(job: &Job) -> Value {
    let (found, statistics) = (job.evaluation.as_ref(), job.statistics.clone().unwrap_or_default());
    let store = statistics.store.unwrap_or_default();
    let workers = statistics.workers.iter().map(|share| {
        json!({ "id": share.id, "tasks": share.tasks, "nodes": share.nodes, "busy_seconds": share.busy_seconds })
    });
    let mut json = json!({
        "job": job.id,
        "name": job.name(),
        "state": state_name(job),
        "error": (!job.error.is_empty()).then_some(&job.error),
        "warning": (!job.warning.is_empty()).then_some(&job.warning),
        "position": job.position,
        "full_position": full_position(job),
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
        "critical_path_seconds": (statistics.critical_path_seconds > 0.0).then_some(statistics.critical_path_seconds),
        "frontier": statistics.frontier,
        "audits": statistics.audits,
        "messages": statistics.messages,
        "bytes": statistics.bytes,
        "workers": Value::from_iter(workers),
        "store": { "hits": store.hits, "remote_hits": store.remote_hits, "writes": store.writes, "shared": store.shared, "direct": store.direct },
        "latency": statistics.latency.map(|latency| json!({
            "requested_us": latency.requested_us,
            "median_us": latency.median_us,
            "mean_us": latency.mean_us,
            "p99_us": latency.p99_us,
            "messages": latency.messages,
        })),
    });
    if let Some(former) = &job.withdrawn {
        let mut former = job_json(&Job { evaluation: Some(former.clone()), withdrawn: None, ..job.clone() });
        json["withdrawn"] = Value::from_iter(WITHDRAWN_FIELDS.map(|name| (name, former[name].take())));
    }
    if let Some(solution) = found.and_then(|found| found.solution.as_ref()) {
        solution::add_fields(solution, &mut json);
    }
    if let Some(progress) = &job.progress {
        json["progress"] = progress::to_json(progress);
    }
    lines::add_fields(job, &mut json);
    match found.and_then(report) {
        Some(Value::Object(fields)) if fields.contains_key("goals") => {
            fields.into_iter().for_each(|(name, value)| json[name] = value)
        }
        Some(report) => json["report"] = report,
        None if is_general(job) => (json["goals"], json["score"]) = (Value::Null, Value::Null),
        None => {}
    }
    json
}

/// Whether the game is written in GDL.
fn is_general(job: &Job) -> bool {
    job.spec.as_ref().is_some_and(|spec| plygrid_catalog::rules_file(&spec.position).is_some())
}

fn report(found: &Evaluation) -> Option<Value> {
    serde_json::from_str(&found.report).ok()
}

/// The value in a few words.
pub fn verdict(found: &Evaluation) -> String {
    verdict_for(found, "")
}

/// The same with the side that a score is for, and any further best moves or how far the solve is.
pub fn summary(found: &Evaluation, job: &Job) -> String {
    let moves = found.lines.iter().map(|line| format!("{} {}", line.pv[0], lines::brief(line)));
    let moves = Vec::from_iter(moves).join(", ");
    let further = job.progress.as_ref().filter(|_| !job.has_ended()).and_then(estimate).unwrap_or(moves);
    verdict_for(found, for_mover(job)) + if further.is_empty() { "" } else { "; " } + &further
}

/// A FEN of draughts begins with the side to move, and one of chess has it second.
fn for_mover(job: &Job) -> &'static str {
    let of_draughts = job.position.split(':').find(|part| ["W", "B"].contains(part));
    match of_draughts.or(job.position.split(' ').nth(1)) {
        Some("W" | "w") => " for White",
        Some("B" | "b") => " for Black",
        _ => " for the side to move",
    }
}

/// A number with its noun, such as "1 task" or "2 plies".
pub fn counted(count: impl std::fmt::Display, noun: &str) -> String {
    match (count.to_string().as_str(), noun) {
        ("1", _) => format!("1 {noun}"),
        (_, "ply") => format!("{count} plies"),
        _ => format!("{count} {noun}s"),
    }
}

/// A score, in men or pawns.
fn in_pieces(score: i32) -> String {
    format!("{:+.2}", f64::from(score) / 100.0)
}

fn verdict_for(found: &Evaluation, whose: &str) -> String {
    match (found.result(), found.plies) {
        _ if let Some(solution) = &found.solution => solution::verdict(solution),
        _ if let Some(report) = report(found) => general::verdict(&report).unwrap_or("calculated".into()),
        (Outcome::Unknown, _) if let Some(plies) = plies_to_end(found.score) => {
            let result = if found.score > 0 { "win" } else { "loss" };
            format!("probably a {result}{whose} in {} at depth {}, not proved", counted(plies, "ply"), found.depth)
        }
        (Outcome::Unknown, _) => format!("score {}{whose} at depth {}", in_pieces(found.score), found.depth),
        (result, Some(plies)) => {
            let bound = if plies > found.depth { "at most " } else { "" };
            format!("{} in {bound}{}, proved", result_name(result), counted(plies, "ply"))
        }
        (result, None) => format!("{}, proved", result_name(result)),
    }
}

/// What a job has found, as labelled rows. The first is its result.
pub fn result_rows(job: &Job) -> Vec<(&'static str, String)> {
    let is_general = is_general(job);
    let found = job.evaluation.as_ref().filter(|found| !is_general || !found.report.is_empty());
    let unfinished = match job.withdrawn {
        Some(_) => "withdrawn",
        None if is_general => "not solved",
        None => "no depth has finished",
    };
    let mut rows = vec![("Result", found.map_or(unfinished.into(), |found| verdict_for(found, for_mover(job))))];
    if let Some(solution) = job.evaluation.as_ref().and_then(|found| found.solution.as_ref()) {
        rows.extend(solution::rows(solution));
    } else if let Some((found, report)) = found.and_then(|found| Some((found, report(found)?))) {
        rows.extend(if is_general { general::rows(&report) } else { vec![("Report", found.report.clone())] });
        rows.extend((!found.pv.is_empty()).then(|| ("Best line", found.pv.join(" "))));
    } else if let Some(found) = job.evaluation.as_ref().filter(|found| !found.pv.is_empty()) {
        rows.extend([("Best move", found.pv[0].clone()), ("Best line", found.pv.join(" "))]);
        rows.extend(lines::rows(job));
    }
    rows.extend(job.progress.iter().flat_map(progress::rows));
    rows
}
