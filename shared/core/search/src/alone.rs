//! A whole job on the caller's thread, with nothing shared.

use std::ops::ControlFlow;
use std::sync::Arc;

use plygrid_game::Depth;

use crate::{Deepening, Finding, History, Host, Orders, Problem, SearchError, Table, Tally, deepen};

/// What a search on the caller's thread tells it.
#[non_exhaustive]
pub enum Step<'a> {
    /// The work since the last such step.
    Worked(Tally),
    /// The best result so far.
    Found(&'a Finding),
}

struct Listening<F>(F, u64);

impl<F: FnMut(Step) -> ControlFlow<()>> Host for Listening<F> {
    fn poll(&mut self, work: Tally, _: &mut History) -> Orders {
        Orders { stop: self.0(Step::Worked(work)).is_break(), poll_every: self.1, ..Orders::CARRY_ON }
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
    let (mut deepening, mut host) = (Deepening::new(&**problem, limit), Listening(listen, poll_every));
    let mut searcher = problem.clone().searcher(table);
    let _ = deepening.best().map(|known| host.0(Step::Found(known)));
    searcher.swap_history(history);
    let searched =
        deepen(&**problem, &mut *searcher, &mut deepening, &mut host, |host, found| host.0(Step::Found(found)));
    searcher.swap_history(history);
    // A calculation has no depths on the way.
    let _ = deepening.best().filter(|_| problem.calculation().is_some()).map(|found| host.0(Step::Found(found)));
    searched.or_else(|error| if error == SearchError::Stopped { Ok(()) } else { Err(error) })
}
