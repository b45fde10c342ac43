//! Jobs for the Hub engines that workers offer.

use std::sync::Arc;

use plygrid_play::Board;
use plygrid_protocols::Limits;
use plygrid_search::{Calculated, Finding, Problem, SearchError};

use crate::{ClusterStatus, Evaluation, JobSpec};

const MAX_NAME_BYTES: usize = 40;

/// Refuses any text that could not be an engine's name. The error is for the user.
pub fn check_engine_name(name: &str) -> Result<(), String> {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    let refusal =
        || format!("an engine's name is 1 to {MAX_NAME_BYTES} letters, digits, dots, - or _, and never a command");
    if is_plain && (1..=MAX_NAME_BYTES).contains(&name.len()) { Ok(()) } else { Err(refusal()) }
}

impl JobSpec {
    /// The position after the moves, if it is one of draughts. The error is for the user.
    pub fn board(&self) -> Result<Board, String> {
        let mut board = Board::read(Default::default(), &self.position)?;
        board.play_all(&self.moves).map(|()| board)
    }

    /// The limits, as a player takes them.
    pub fn limits(&self) -> Limits {
        Limits { depth: self.depth, nodes: self.nodes, move_time: self.time_limit(), clock: None }
    }

    /// If the job names an engine, it is one task that only a worker can do. A game that is over needs none.
    pub(crate) fn for_engine(&self, problem: Arc<dyn Problem>) -> Result<Arc<dyn Problem>, String> {
        if self.engine.is_empty() {
            return Ok(problem);
        }
        check_engine_name(&self.engine)?;
        if !problem.has_depths() || self.board().is_err() {
            return Err("an engine can search only draughts".into());
        } else if self.limits() == Limits::default() || self.depth == Some(0) {
            return Err("an engine needs a limit: a depth of 1 or more, a time or a number of nodes".into());
        } else if self.exact {
            return Err("an engine's search cannot be promised to be exact".into());
        } else if problem.ended().is_some() {
            return Ok(problem);
        }
        let refusal =
            format!("the engine {} runs only on a worker that offers it, and not with --sequential", self.engine);
        Ok(Calculated::of(problem.position(), move |_| Err(SearchError::Failed(refusal.clone()))))
    }
}

impl ClusterStatus {
    /// Refuses an engine that no worker offers. The error is for the user.
    pub fn check_engine(&self, name: &str) -> Result<(), String> {
        check_engine_name(name)?;
        let offered: std::collections::BTreeSet<_> =
            self.workers.iter().flat_map(|worker| &worker.engines).map(String::as_str).collect();
        if offered.contains(name) {
            return Ok(());
        }
        let others = if offered.is_empty() { "none".into() } else { Vec::from_iter(offered).join(", ") };
        Err(format!(
            "no worker offers the engine {name} (on offer: {others}); start one with --offer-engine {name}=COMMAND"
        ))
    }
}

impl Evaluation {
    /// An engine's word, which proves nothing.
    pub(crate) fn of_engine(Finding { score, depth, report, .. }: &Finding) -> Evaluation {
        let pv = report.split_whitespace().map(str::to_owned).collect();
        Evaluation { score: *score, depth: (*depth).into(), pv, ..Evaluation::default() }
    }
}
