//! Jobs for the Hub engines that workers offer.

use std::sync::Arc;

use plygrid_play::{Board, Engines};
use plygrid_protocols::Limits;
use plygrid_search::{Calculated, Problem};

use crate::{JobSpec, check_engine_name};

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
    pub(super) fn for_engine(
        &self,
        problem: Arc<dyn Problem>,
        engines: &Arc<Engines>,
    ) -> Result<Arc<dyn Problem>, String> {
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
        let (engines, name, board) = (engines.clone(), self.engine.clone(), self.board()?);
        let (limits, style) = (self.limits(), self.move_style());
        Ok(Calculated::finding(problem.position(), move |host| engines.analyse(&name, &board, &limits, style, host)))
    }
}
