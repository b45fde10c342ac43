//! The value of a node and its best move.

use std::ops::ControlFlow;
use std::sync::Arc;

use plygrid_game::Side;
use plygrid_proto::{Evaluation, JobSpec, Outcome};
use plygrid_run::{RunError, solve_sequentially};
use plygrid_search::Table;

use super::Node;

/// Searches `spec`, which leads to the node, and fills in what is found within its time limit.
pub(super) fn appraise(
    node: &mut Node,
    spec: &JobSpec,
    players: &[String; 2],
    table: &Arc<Table>,
) -> Result<(), RunError> {
    let job = solve_sequentially(spec, table.clone(), |_| ControlFlow::Continue(()))?;
    if !spec.rules.is_empty() && job.error.is_empty() {
        take_goals(node, job.evaluation.unwrap_or_default());
        return Ok(());
    }
    let found = job.evaluation.filter(|_| job.error.is_empty()).ok_or(RunError::Failed(job.error))?;
    let score = if node.side == Side::First { found.score } else { -found.score };
    let winner = &players[usize::from(score < 0)];
    node.value = match (found.result(), found.plies) {
        (Outcome::Unknown, _) if spec.depth != Some(found.depth) => return Ok(()),
        (Outcome::Unknown, _) if score == 0 => "0".into(),
        (Outcome::Unknown, _) => format!("{score:+}"),
        (Outcome::Draw, _) => "draw".into(),
        _ if found.solution.is_some_and(|solution| solution.has_points) => format!("{winner} wins, {score:+}"),
        (_, Some(1)) => format!("{winner} wins in 1 ply"),
        (_, Some(plies @ 2..)) => format!("{winner} wins in {plies} plies"),
        _ => format!("{winner} wins"),
    };
    (node.score, node.best_move) = (Some(score), found.pv.into_iter().next());
    Ok(())
}

fn take_goals(node: &mut Node, found: Evaluation) {
    let report: serde_json::Value = serde_json::from_str(&found.report).unwrap_or_default();
    if let Some(goals) = report["goals"].as_array() {
        let goals =
            goals.iter().filter_map(serde_json::Value::as_f64).map(|goal| ((goal * 100.0).round() / 100.0).to_string());
        node.value = Vec::from_iter(goals).join(", ");
        (node.score, node.best_move) = (Some(found.score), found.pv.into_iter().next());
    }
}
