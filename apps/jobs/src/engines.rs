//! Jobs for the Hub engines that workers offer.

use std::sync::Arc;

use plygrid_play::Engines;
use plygrid_proto::{JobSpec, check_engine_name};
use plygrid_protocols::Limits;
use plygrid_search::{Calculated, Problem};

use crate::Load;

/// If the job names an engine, it is one task that only a worker can do. A game that is over needs none.
pub(crate) fn load(
    spec: &JobSpec,
    problem: Arc<dyn Problem>,
    engines: &Arc<Engines>,
) -> Result<Arc<dyn Problem>, String> {
    if spec.engine.is_empty() {
        return Ok(problem);
    }
    check_engine_name(&spec.engine)?;
    if !problem.has_depths() || spec.board().is_err() {
        return Err("an engine can search only draughts".into());
    } else if spec.limits() == Limits::default() || spec.depth == Some(0) {
        return Err("an engine needs a limit: a depth of 1 or more, a time or a number of nodes".into());
    } else if spec.exact {
        return Err("an engine's search cannot be promised to be exact".into());
    } else if problem.ended().is_some() {
        return Ok(problem);
    }
    let (engines, name, board) = (engines.clone(), spec.engine.clone(), spec.board()?);
    let (limits, style) = (spec.limits(), spec.move_style());
    Ok(Calculated::finding(problem.position(), move |host| engines.analyse(&name, &board, &limits, style, host)))
}
