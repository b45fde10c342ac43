//! A whole job on the caller's thread, with no cluster.

use std::ops::ControlFlow;
use std::sync::Arc;

use plygrid_game::{Depth, MoveIndex, Score};

use crate::mates::Common;
use crate::{Deepening, Finding, Frame, History, Host, Mates, Orders, Problem, SearchError, SplitPoints, Table, Tally};

/// What a search on the caller's thread tells it.
pub enum Step<'a> {
    /// The work since the last such step.
    Worked(Tally),
    /// The best result so far.
    Found(&'a Finding),
    /// That result with a better move, which the unfinished depth has found.
    Revised(&'a Finding),
    /// A solve's outermost open nodes, on demand.
    Descended(&'a dyn Fn() -> Vec<Frame>),
}

/// What a caller's searches use, and keep from one to the next.
pub struct Memory {
    /// The transposition table.
    pub table: Arc<Table>,
    /// The move ordering of selective searches.
    history: History,
    /// More threads for them.
    pub mates: Option<Mates>,
}

impl Memory {
    /// For one thread, with a new table.
    pub fn new(table_bytes: u64) -> Result<Memory, SearchError> {
        let refuse = |error| SearchError::Failed(format!("no memory for the table: {error}"));
        Ok(Arc::new(Table::new(table_bytes).map_err(refuse)?).into())
    }

    /// Forgets the move ordering, so that a search does not depend on those before it.
    pub fn forget_ordering(&mut self) {
        self.history = History::default();
    }
}

impl From<Arc<Table>> for Memory {
    fn from(table: Arc<Table>) -> Memory {
        Memory { table, history: History::default(), mates: None }
    }
}

struct Listening<'a, F> {
    listen: F,
    table: Arc<Table>,
    team: Option<&'a Common>,
    poll_every: u64,
    latest: Finding,
}

impl<F: FnMut(Step) -> ControlFlow<()>> Listening<'_, F> {
    fn found(&mut self, finding: &Finding) -> ControlFlow<()> {
        self.latest.clone_from(finding);
        (self.listen)(Step::Found(finding))
    }
}

impl<F: FnMut(Step) -> ControlFlow<()>> Host for Listening<'_, F> {
    fn poll(&mut self, mut work: Tally) -> Orders {
        work.nodes += self.team.map_or(0, Common::take_nodes);
        Orders { stop: (self.listen)(Step::Worked(work)).is_break(), poll_every: self.poll_every, ..Orders::CARRY_ON }
    }

    fn split_points(&self) -> Option<Arc<SplitPoints>> {
        self.team.map(|team| team.split_points.clone())
    }

    fn watch(&mut self, stack: &dyn Fn() -> Vec<Frame>) {
        let _ = (self.listen)(Step::Descended(stack));
    }

    fn table(&self) -> Option<Arc<Table>> {
        Some(self.table.clone())
    }

    fn prefer(&mut self, score: Score, line: &[MoveIndex]) {
        if self.latest.revise(score, line) {
            let _ = (self.listen)(Step::Revised(&self.latest));
        }
    }
}

/// Deepens up to `limit`, until `listen` breaks. It is told of the work about every `poll_every` nodes. Being stopped is
/// no error.
pub fn search_alone(
    problem: &Arc<dyn Problem>,
    Memory { table, history, mates }: &mut Memory,
    limit: Option<Depth>,
    poll_every: u64,
    listen: impl FnMut(Step) -> ControlFlow<()>,
) -> Result<(), SearchError> {
    let host = Listening { listen, table: table.clone(), team: None, poll_every, latest: Finding::default() };
    match mates.as_ref().filter(|_| problem.is_selective()) {
        Some(mates) => mates.help(problem, table, &history.clone(), |team| {
            deepen(problem, table, history, limit, Listening { team: Some(team), ..host })
        }),
        None => deepen(problem, table, history, limit, host),
    }
}

fn deepen(
    problem: &Arc<dyn Problem>,
    table: &Arc<Table>,
    history: &mut History,
    limit: Option<Depth>,
    mut host: Listening<impl FnMut(Step) -> ControlFlow<()>>,
) -> Result<(), SearchError> {
    let mut deepening = Deepening::new(problem, limit);
    let mut searcher = problem.clone().searcher(table.clone());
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
