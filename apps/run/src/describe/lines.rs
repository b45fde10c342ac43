//! A position's best moves.

use plygrid_proto::{Evaluation, Job, JobSpec, Outcome};
use serde_json::{Value, json};

use super::{in_pieces, result_name, verdict};

/// The job's options and its lines, if it asks for any.
fn lines_of(job: &Job) -> Option<(&JobSpec, &[Evaluation])> {
    let spec = job.spec.as_ref().filter(|spec| spec.lines > 0)?;
    Some((spec, job.evaluation.as_ref().map_or(&[], |found| &found.lines)))
}

fn best_moves(lines: &[Evaluation]) -> Vec<&str> {
    lines.iter().take_while(|line| line.score == lines[0].score).map(|line| &*line.pv[0]).collect()
}

pub(super) fn add_fields(job: &Job, json: &mut Value) {
    let Some((spec, lines)) = lines_of(job) else { return };
    if spec.all_moves {
        json["all_moves"] = json!(true);
        json["best_moves"] = json!(best_moves(lines));
    }
    json["lines"] = Value::from_iter(lines.iter().take(spec.lines as usize).map(|line| {
        json!({
            "move": line.pv[0], "score": line.score, "result": result_name(line.result()), "plies": line.plies,
            "depth": line.depth, "selective": line.selective, "pv": line.pv,
        })
    }));
}

pub(super) fn rows(job: &Job) -> Vec<(&'static str, String)> {
    let Some((spec, lines)) = lines_of(job) else { return Vec::new() };
    let mut rows = Vec::from_iter(spec.all_moves.then(|| ("Best moves", best_moves(lines).join(" "))));
    for (rank, line) in (1..=spec.lines).zip(lines) {
        let label = if rank == 1 { "Lines" } else { "" };
        rows.push((label, format!("{rank}. {}: {}; {}", line.pv[0], verdict(line), line.pv.join(" "))));
    }
    rows
}

/// A line's result or score, in one word.
pub(super) fn brief(line: &Evaluation) -> String {
    if line.result() == Outcome::Unknown { in_pieces(line.score) } else { result_name(line.result()).into() }
}
