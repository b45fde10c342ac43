//! A job that is one calculation, which one worker makes and nobody splits.

use std::sync::Arc;

use plygrid_game::{Depth, MoveIndex, MoveStyle, Score, Side};

use crate::{Answer, Child, Finding, Horizon, Host, Problem, SearchError, Searcher, Table, Task};

/// Gives a finding with a report. It polls its host as a search would.
pub type Calculate = dyn Fn(&mut dyn Host) -> Result<Finding, SearchError> + Send + Sync;

/// A calculation as a [`Problem`] with no moves.
pub struct Calculated {
    name: String,
    calculate: Box<Calculate>,
}

impl Calculated {
    /// `name` says what is calculated.
    pub fn of(
        name: String,
        calculate: impl Fn(&mut dyn Host) -> Result<String, SearchError> + Send + Sync + 'static,
    ) -> Arc<dyn Problem> {
        let calculate =
            move |host: &mut dyn Host| calculate(host).map(|report| Finding { report, ..Finding::default() });
        Arc::new(Calculated { name, calculate: Box::new(calculate) })
    }
}

impl Problem for Calculated {
    fn identity(&self) -> String {
        "calculation".into()
    }

    fn position(&self) -> String {
        self.name.clone()
    }

    fn diagram(&self) -> String {
        String::new()
    }

    fn mover(&self) -> Side {
        Side::First
    }

    fn moves(&self, _: MoveStyle) -> Vec<String> {
        Vec::new()
    }

    fn spell(&self, _: &[MoveIndex], _: MoveStyle) -> Vec<String> {
        Vec::new()
    }

    fn perft(&self, depth: Depth) -> u64 {
        u64::from(depth == 0)
    }

    fn ended(&self) -> Option<Score> {
        None
    }

    fn calculation(&self) -> Option<&Calculate> {
        Some(&*self.calculate)
    }

    fn children(&self, _: &[MoveIndex], _: Depth, _: Horizon) -> Result<Vec<Child>, SearchError> {
        Err(SearchError::BadTask)
    }

    fn searcher(self: Arc<Self>, _: Arc<Table>) -> Box<dyn Searcher> {
        Box::new(NoSearch)
    }
}

struct NoSearch;

impl Searcher for NoSearch {
    fn run(&mut self, _: &Task, _: &mut dyn Host) -> Result<Answer, SearchError> {
        Err(SearchError::BadTask)
    }
}
