//! The games that a coordinator or a worker is handed.

use std::sync::Arc;

use plygrid_files::Shelf;
use plygrid_search::{Problem, SetupError};

use crate::{Hello, JobSpec, PROTOCOL};

/// What a job does next.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// The search or calculation, as workers are to have it.
    pub search: JobSpec,
    /// If not, a search that proves nothing is followed by another step.
    pub is_last: bool,
    /// The jobs that build the files which it lacks. If there are any, the step is asked for again after them.
    pub builds: Vec<JobSpec>,
    /// The same in words.
    pub activity: String,
    /// For a search that leaves its result open.
    pub advice: String,
}

impl Step {
    /// All that there is to a job.
    pub fn only(search: JobSpec) -> Step {
        Step { search, is_last: true, ..Step::default() }
    }
}

/// Turns jobs into problems. The processes of a cluster know no game but through this.
pub trait Games: Send + Sync {
    /// Checks every field of a job, and builds its problem. It may take seconds.
    fn load(&self, spec: &JobSpec) -> Result<Arc<dyn Problem>, SetupError>;

    /// What a job does after so many searches that proved nothing.
    fn step(&self, spec: &JobSpec, _earlier_searches: u32) -> Step {
        Step::only(spec.clone())
    }

    /// Every evaluation, each with its version. Processes that differ here could not share results.
    fn evaluators(&self) -> String;

    /// Where the jobs' files are.
    fn shelf(&self) -> Shelf {
        Shelf::default()
    }

    /// The files that a job reads there.
    fn files(&self, _spec: &JobSpec) -> Vec<String> {
        Vec::new()
    }

    /// The files that it leaves there.
    fn products(&self, _spec: &JobSpec) -> Vec<String> {
        Vec::new()
    }

    /// The games that other processes of the cluster may lack.
    fn added(&self) -> Vec<String> {
        Vec::new()
    }

    /// Those of them that a job needs.
    fn added_for(&self, _spec: &JobSpec) -> Vec<String> {
        Vec::new()
    }

    /// The names of the outside engines that it runs.
    fn engines(&self) -> Vec<String> {
        Vec::new()
    }

    /// What a worker with these games tells its coordinator.
    fn greeting(&self, name: String, threads: usize) -> Hello {
        Hello {
            protocol: PROTOCOL,
            version: env!("CARGO_PKG_VERSION").into(),
            name,
            threads: threads as u32,
            evaluators: self.evaluators(),
            engines: self.engines(),
            added_games: self.added(),
            ..Hello::default()
        }
    }
}
