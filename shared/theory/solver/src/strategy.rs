//! Good moves for one situation after another, as writing a proof needs them.

use std::sync::Arc;

use plygrid_game::{MoveIndex, Score};
use plygrid_rulesets::{Cells, Contest, Kind, Situation};
use plygrid_search::{Host, SearchError, Table};

use crate::arena::Start;
use crate::loopy::Retrograde;
use crate::points::Points;
use crate::puzzle::salt;
use crate::search::Solver;
use crate::sums::Sums;

enum Method {
    Sums(Box<Solver<Sums<Cells>>>),
    Points(Box<Solver<Points<Cells>>>),
    Loopy(Retrograde<Cells>),
}

/// Searches on the caller's thread.
pub struct Strategist(Method);

impl Strategist {
    /// For the situations that follow from `start`.
    pub fn new(contest: &Contest, start: &Situation, table: Arc<Table>) -> Strategist {
        Strategist(match contest.kind() {
            Kind::Loopy { .. } => Method::Loopy(Retrograde::solve(contest, start)),
            Kind::Scoring { .. } => Method::Points(Box::new(Solver::new(Points::new(contest, salt(0)), table))),
            _ => Method::Sums(Box::new(Solver::new(Sums::new(contest, salt(0)), table))),
        })
    }

    /// A move that gets the mover at least `target`, where a win without points is 1, if there is one.
    pub fn choose(
        &mut self,
        situation: &Situation,
        target: Score,
        host: &mut dyn Host,
    ) -> Result<Option<MoveIndex>, SearchError> {
        let (start, window) = (Start { situation: situation.clone(), heap: 0 }, (target - 1, target));
        let answer = match &mut self.0 {
            Method::Sums(solver) => solver.run(&start, &[], window, host)?,
            Method::Points(solver) => solver.run(&start, &[], window, host)?,
            Method::Loopy(all) => return Ok(all.get(situation).and_then(|(_, best)| best)),
        };
        Ok(answer.line.first().copied())
    }
}
