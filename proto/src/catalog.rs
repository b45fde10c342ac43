//! The catalog as [`Games`]: each kind of job, translated into the terms of the crate that does it.
//!
//! It is in this crate, behind the feature `catalog`, because the first release made these methods of the messages.

mod analysis;
mod engines;
mod games;
mod tables;

use std::sync::Arc;

use plygrid_catalog::{Calculation, Setup, TableUse};
use plygrid_play::Engines;
use plygrid_protocols::hub::EngineCommand;
use plygrid_search::Problem;

pub use games::{MOST_SIMULATED_CORES, Simulator, register_simulator};

use crate::{Games, Hello, JobSpec, SelfPlayRequest, ValueRequest, job_spec};

/// Every game that is built in or has been registered. The default offers no outside engine.
#[derive(Clone, Default)]
pub struct Catalog(Arc<Engines>);

impl Catalog {
    /// Lets jobs use these Hub engines by their names. Each search thread starts a process when it needs one.
    pub fn offering(engines: &[(String, EngineCommand)]) -> Catalog {
        Catalog(Arc::new(Engines::new(engines)))
    }
}

impl Games for Catalog {
    fn load(&self, spec: &JobSpec) -> Result<Arc<dyn Problem>, String> {
        spec.check()?;
        if let Some(games) = &spec.games {
            return spec.load_games(games);
        }
        let problem = plygrid_catalog::load(&spec.setup()).map_err(|error| error.to_string())?;
        spec.for_engine(spec.for_analysis(problem)?, &self.0)
    }

    fn evaluators(&self) -> String {
        plygrid_catalog::evaluators()
    }

    fn files(&self, spec: &JobSpec) -> Vec<String> {
        spec.files()
    }

    fn products(&self, spec: &JobSpec) -> Vec<String> {
        spec.setup().products()
    }

    fn added(&self) -> Vec<String> {
        plygrid_catalog::added_games()
    }

    fn added_for(&self, spec: &JobSpec) -> Vec<String> {
        spec.setup().added_games()
    }

    fn engines(&self) -> Vec<String> {
        self.0.names()
    }
}

impl Hello {
    /// This build's greeting.
    pub fn of(name: String, threads: usize) -> Hello {
        Catalog::default().greeting(name, threads)
    }
}

impl JobSpec {
    /// Checks every field, and builds the problem. The error is for the user.
    pub fn load(&self) -> Result<Arc<dyn Problem>, String> {
        Catalog::default().load(self)
    }

    /// The same for a position whose moves are to be listed.
    pub fn load_with_moves(&self) -> Result<Arc<dyn Problem>, String> {
        let problem = Some(self.load()?).filter(|problem| problem.description().is_some());
        problem.ok_or_else(|| "the position has too many moves to list; `plygrid solve` takes it".into())
    }

    /// The fields that state the problem.
    pub fn setup(&self) -> Setup<'_> {
        let JobSpec { position, moves, eval, draw_rules, .. } = self;
        let first = self.first.map(|_| self.first().into());
        let calculation = self.calculation.as_ref().map(|calculation| match calculation {
            job_spec::Calculation::Value(ValueRequest { compared_with, thermograph, memory_bytes }) => {
                Calculation::Value { compared_with, thermograph: *thermograph, memory_bytes: *memory_bytes }
            }
            &job_spec::Calculation::SelfPlay(SelfPlayRequest { seed, games, nodes }) => {
                Calculation::SelfPlay { seed, games, nodes }
            }
            job_spec::Calculation::Octal(octal) => Calculation::Octal { heaps: octal.heaps },
            job_spec::Calculation::Table(_) => Calculation::Table,
            job_spec::Calculation::Oracle(oracle) => {
                Calculation::Oracle { counters: oracle.counters, share: (oracle.share, oracle.shares) }
            }
        });
        let is_exact = self.exact || self.audit > 0.0;
        Setup {
            position,
            moves,
            eval,
            draw_rules,
            first,
            calculation,
            rules: &self.rules,
            enumerate: self.enumerate,
            misere: self.misere,
            all_moves: self.all_moves,
            salt: self.salt,
            tables: TableUse { pieces: if is_exact { 0 } else { self.tables }, time_limit: self.time_limit() },
            selective: self.has_limit() && !is_exact,
            without: &self.without,
            weights: &self.weights,
        }
    }

    /// The files that the job needs. Its client supplies them, and its workers fetch them, from shelf to shelf.
    pub fn files(&self) -> Vec<String> {
        self.files_of_players().unwrap_or_else(|| self.setup().files())
    }
}
