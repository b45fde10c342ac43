//! A job that is one calculation, which one worker makes and nobody splits.

use std::sync::Arc;

use crate::{Describe, Finding, Host, Problem, SearchError, Work};

/// Gives a finding with a report. It polls its host as a search would.
pub type Calculate = dyn Fn(&mut dyn Host) -> Result<Finding, SearchError> + Send + Sync;

/// A calculation as a [`Problem`] with no moves.
pub struct Calculated {
    name: String,
    calculate: Arc<Calculate>,
}

impl Calculated {
    /// `name` says what is calculated.
    pub fn of(
        name: String,
        calculate: impl Fn(&mut dyn Host) -> Result<String, SearchError> + Send + Sync + 'static,
    ) -> Arc<dyn Problem> {
        Calculated::finding(name, move |host| calculate(host).map(|report| Finding { report, ..Finding::default() }))
    }

    /// The same for one that gives a score too.
    pub fn finding(
        name: String,
        calculate: impl Fn(&mut dyn Host) -> Result<Finding, SearchError> + Send + Sync + 'static,
    ) -> Arc<dyn Problem> {
        Arc::new(Calculated { name, calculate: Arc::new(calculate) })
    }
}

impl Problem for Calculated {
    fn identity(&self) -> String {
        "calculation".into()
    }

    fn position(&self) -> String {
        self.name.clone()
    }

    fn description(&self) -> Option<&dyn Describe> {
        None
    }

    fn work(self: Arc<Self>) -> Work {
        Work::Calculate(self.calculate.clone())
    }
}
