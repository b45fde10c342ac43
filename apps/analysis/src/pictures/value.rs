//! The value of a node and its best move.

use std::ops::ControlFlow;
use std::sync::Arc;

use plygrid_game::Side;
use plygrid_proto::{Evaluation, JobSpec, Outcome};
use plygrid_run::{RunError, solve_sequentially};
use plygrid_search::Table;

use super::Node;

impl Node {
    /// Searches `spec`, which leads to the node, and fills in what is found within its time limit.
    pub(super) fn appraise(&mut self, spec: &JobSpec, players: &[String], table: &Arc<Table>) -> Result<(), RunError> {
        let job = solve_sequentially(spec, table.clone(), |_| ControlFlow::Continue(()))?;
        if !spec.rules.is_empty() && job.error.is_empty() {
            self.take_goals(job.evaluation.unwrap_or_default());
            return Ok(());
        }
        let found = job.evaluation.filter(|_| job.error.is_empty()).ok_or(RunError::Failed(job.error))?;
        let score = if self.side == Side::First { found.score } else { -found.score };
        let winner = &players[usize::from(score < 0)];
        self.value = match (found.result(), found.plies) {
            (Outcome::Unknown, _) if spec.depth != Some(found.depth) => return Ok(()),
            (Outcome::Unknown, _) if score == 0 => "0".into(),
            (Outcome::Unknown, _) => format!("{score:+}"),
            (Outcome::Draw, _) => "draw".into(),
            _ if found.solution.is_some_and(|solution| solution.has_points) => format!("{winner} wins, {score:+}"),
            (_, Some(1)) => format!("{winner} wins in 1 ply"),
            (_, Some(plies @ 2..)) => format!("{winner} wins in {plies} plies"),
            _ => format!("{winner} wins"),
        };
        (self.score, self.best_move) = (Some(score), found.pv.into_iter().next());
        Ok(())
    }

    fn take_goals(&mut self, found: Evaluation) {
        let report: serde_json::Value = serde_json::from_str(&found.report).unwrap_or_default();
        if let Some(goals) = report["goals"].as_array() {
            let rounded = |goal: f64| ((goal * 100.0).round() / 100.0).to_string();
            let goals = goals.iter().filter_map(serde_json::Value::as_f64).map(rounded);
            self.value = Vec::from_iter(goals).join(", ");
            (self.score, self.best_move) = (Some(found.score), found.pv.into_iter().next());
        }
    }
}
