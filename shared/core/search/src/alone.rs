//! A whole job on the caller's thread, with nothing shared.

use std::ops::ControlFlow;
use std::sync::Arc;

use plygrid_game::{Depth, MoveIndex, Score};

use crate::{Deepening, Finding, History, Host, Orders, Problem, SearchError, Table, Tally};

/// What a search on the caller's thread tells it.
pub enum Step<'a> {
    /// The work since the last such step.
    Worked(Tally),
    /// The best result so far.
    Found(&'a Finding),
    /// That result with a better move, which the unfinished depth has found.
    Revised(&'a Finding),
}

struct Listening<F> {
    listen: F,
    poll_every: u64,
    latest: Finding,
}

impl<F: FnMut(Step) -> ControlFlow<()>> Listening<F> {
    fn found(&mut self, finding: &Finding) -> ControlFlow<()> {
        self.latest.clone_from(finding);
        (self.listen)(Step::Found(finding))
    }
}

impl<F: FnMut(Step) -> ControlFlow<()>> Host for Listening<F> {
    fn poll(&mut self, work: Tally) -> Orders {
        Orders { stop: (self.listen)(Step::Worked(work)).is_break(), poll_every: self.poll_every, ..Orders::CARRY_ON }
    }

    fn prefer(&mut self, score: Score, line: &[MoveIndex]) {
        if self.latest.revise(score, line) {
            let _ = (self.listen)(Step::Revised(&self.latest));
        }
    }
}

/// Deepens up to `limit` with this table and move ordering, until `listen` breaks. It is told of the work about every
/// `poll_every` nodes. Being stopped is no error.
pub fn search_alone(
    problem: &Arc<dyn Problem>,
    (table, history): (Arc<Table>, &mut History),
    limit: Option<Depth>,
    poll_every: u64,
    listen: impl FnMut(Step) -> ControlFlow<()>,
) -> Result<(), SearchError> {
    let mut deepening = Deepening::new(problem, limit);
    let mut host = Listening { listen, poll_every, latest: Finding::default() };
    let mut searcher = problem.clone().searcher(table);
    let _ = deepening.best().map(|known| host.found(known));
    searcher.swap_history(history);
    let searched = deepening.run(&mut *searcher, &mut host, Listening::found);
    searcher.swap_history(history);
    // A calculation has no depths on the way.
    if problem.calculation().is_some()
        && let Some(found) = deepening.best()
    {
        let _ = host.found(found);
    }
    searched.or_else(|error| if error == SearchError::Stopped { Ok(()) } else { Err(error) })
}
