//! A position's best moves.

use plygrid_proto::{Evaluation, Job};
use serde_json::{Value, json};

use super::{job_json, job_status, job_text, result_name, verdict};
use crate::failure::Failure;
use crate::output::Output;

pub(crate) fn print_lines(job: &Job, lines: &[Evaluation], output: Output) -> Result<(), Failure> {
    let (mut json, mut text) = (job_json(job), job_text(job));
    json["lines"] = Value::from_iter(lines.iter().map(|line| {
        json!({
            "move": line.pv[0], "score": line.score, "result": result_name(line.result()), "plies": line.plies,
            "depth": line.depth, "selective": line.selective, "pv": line.pv,
        })
    }));
    for (rank, line) in (1..).zip(lines) {
        text += &format!("\n{rank}. {}: {}\n   {}", line.pv[0], verdict(line), line.pv.join(" "));
    }
    output.print(&json, &text).and(job_status(job))
}
