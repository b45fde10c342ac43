//! The games that a coordinator or a worker is handed.

use std::sync::Arc;

use plygrid_files::Shelf;
use plygrid_search::Problem;

use crate::{Hello, JobSpec, PROTOCOL};

/// Turns jobs into problems. The processes of a cluster know no game but through this.
pub trait Games: Send + Sync {
    /// Checks every field of a job, and builds its problem. It may take seconds. The error is for the user.
    fn load(&self, spec: &JobSpec) -> Result<Arc<dyn Problem>, String>;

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
