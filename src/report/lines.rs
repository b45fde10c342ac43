//! A position's best moves.

use plygrid_proto::{Evaluation, Job};
use serde_json::{Value, json};

use super::{job_json, job_status, job_text, result_name, verdict};
use crate::failure::Failure;
use crate::output::Output;

/// Prints the first `count` of the moves, and if asked all those that are as good as the best.
pub(crate) fn print_lines(
    job: &Job,
    ranked: &[Evaluation],
    count: Option<usize>,
    lists_all_moves: bool,
    output: Output,
) -> Result<(), Failure> {
    let (mut json, mut text) = (job_json(job), job_text(job));
    if lists_all_moves {
        let best =
            Vec::from_iter(ranked.iter().take_while(|line| line.score == ranked[0].score).map(|line| &*line.pv[0]));
        (json["best_moves"], json["all_moves"]) = (json!(best), json!(true));
        text += &format!("Best moves {}\n", best.join(" "));
    }
    if let Some(count) = count {
        json["lines"] = Value::from_iter(ranked.iter().take(count).map(|line| {
            json!({
                "move": line.pv[0], "score": line.score, "result": result_name(line.result()), "plies": line.plies,
                "depth": line.depth, "selective": line.selective, "pv": line.pv,
            })
        }));
        for (rank, line) in (1..=count).zip(ranked) {
            text += &format!("\n{rank}. {}: {}\n   {}", line.pv[0], verdict(line), line.pv.join(" "));
        }
    }
    output.print(&json, &text).and(job_status(job))
}
