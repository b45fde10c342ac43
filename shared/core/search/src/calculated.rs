//! A job that is one calculation, which one worker makes and nobody splits.

use std::sync::Arc;

use crate::{Describe, Finding, Host, Problem, SearchError, Work};

/// Gives a finding with a report. It polls its host as a search would.
pub type Calculate = dyn Fn(&mut dyn Host) -> Result<Finding, SearchError> + Send + Sync;

/// A calculation as a [`Problem`], which has no moves unless it takes the place of a search.
pub struct Calculated {
    identity: String,
    name: String,
    search: Option<Arc<dyn Problem>>,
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
        Arc::new(Calculated { identity: "calculation".into(), name, search: None, calculate: Arc::new(calculate) })
    }

    /// One that answers for a search, and is in all else like it. `how` ends its identity.
    pub fn in_place_of(
        search: Arc<dyn Problem>,
        how: &str,
        calculate: impl Fn(&mut dyn Host) -> Result<Finding, SearchError> + Send + Sync + 'static,
    ) -> Arc<dyn Problem> {
        let identity = format!("{} {how}", search.identity());
        Arc::new(Calculated { identity, name: search.position(), search: Some(search), calculate: Arc::new(calculate) })
    }
}

impl Problem for Calculated {
    fn identity(&self) -> String {
        self.identity.clone()
    }

    fn position(&self) -> String {
        self.name.clone()
    }

    fn description(&self) -> Option<&dyn Describe> {
        self.search.as_ref()?.description()
    }

    fn work(self: Arc<Self>) -> Work {
        Work::Calculate(self.calculate.clone())
    }
}
