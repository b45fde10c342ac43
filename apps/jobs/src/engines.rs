//! Jobs for the Hub engines that workers offer.

use std::sync::Arc;

use plygrid_game::MoveStyle;
use plygrid_play::{Board, Engines};
use plygrid_proto::{JobSpec, check_engine_name};
use plygrid_protocols::Limits;
use plygrid_search::{Calculated, Problem, SetupError};

use crate::Load;
use crate::request::Loaded;

/// One task, which only a worker with that engine can do.
pub(crate) struct EngineSearch {
    name: String,
    /// An error waits until the game has been loaded, whose own says more.
    board: Option<Board>,
    limits: Limits,
    style: MoveStyle,
}

impl EngineSearch {
    pub(crate) fn parse(spec: &JobSpec) -> Result<EngineSearch, SetupError> {
        check_engine_name(&spec.engine)?;
        let cause = "an engine needs a limit: a depth of 1 or more, a time or a number of nodes";
        SetupError::unless(spec.has_limit() && spec.depth != Some(0), "depth", cause)?;
        SetupError::unless(!spec.exact, "exact", "an engine's search cannot be promised to be exact")?;
        Ok(EngineSearch {
            name: spec.engine.clone(),
            board: spec.board().ok(),
            limits: spec.limits(),
            style: spec.move_style(),
        })
    }

    /// `problem` is plygrid's own search of the position. A game that is over needs no engine.
    pub(crate) fn load(self, problem: Arc<dyn Problem>, engines: Arc<Engines>) -> Loaded {
        let EngineSearch { name, board, limits, style } = self;
        let board = board.ok_or_else(|| SetupError::new("engine", "an engine can search only draughts"))?;
        if problem.ended().is_some() {
            return Ok(problem);
        }
        Ok(Calculated::finding(problem.position(), move |host| engines.analyse(&name, &board, &limits, style, host)))
    }
}
