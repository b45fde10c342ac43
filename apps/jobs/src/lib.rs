//! From a job on the wire to the code that runs it. Internal: only `plygrid` is a stable library.

mod analysis;
mod engines;
mod games;
mod lines;
mod request;
mod scores;
mod spec;
mod steps;
mod tables;

use std::sync::Arc;

use plygrid_files::Shelf;
use plygrid_play::Engines;
use plygrid_proto::{Games, JobSpec, Step};
use plygrid_protocols::hub::EngineCommand;
use plygrid_search::{Problem, SetupError};

pub use analysis::{appraisal, appraisals};
pub use games::{MOST_SIMULATED_CORES, Simulator, thought};
pub use lines::{best_lines, lines_root};
use request::Request;
pub use scores::own_scale;
pub use spec::Load;
pub use tables::UseTables;

/// Every game that is built in or has been registered. The default has no files, outside engine or simulator.
#[derive(Clone, Default)]
pub struct Catalog {
    shelf: Shelf,
    engines: Arc<Engines>,
    simulator: Option<Simulator>,
}

impl Catalog {
    /// Jobs find their files on this shelf. The simulator is built on the workers, so they cannot name it themselves.
    pub fn new(shelf: Shelf, simulator: Option<Simulator>) -> Catalog {
        Catalog { shelf, engines: Arc::default(), simulator }
    }

    /// Lets jobs use these Hub engines by their names. Each search thread starts a process when it needs one.
    pub fn offering(self, engines: &[(String, EngineCommand)]) -> Catalog {
        Catalog { engines: Arc::new(Engines::new(engines)), ..self }
    }
}

impl Games for Catalog {
    fn load(&self, spec: &JobSpec) -> Result<Arc<dyn Problem>, SetupError> {
        let shelf = self.shelf.with_digests(spec.file_digests.clone());
        Request::parse(spec)?.load(Catalog { shelf, ..self.clone() })
    }

    fn shelf(&self) -> Shelf {
        self.shelf.clone()
    }

    fn step(&self, spec: &JobSpec, earlier_searches: u32) -> Step {
        steps::step(spec, earlier_searches, &self.shelf)
    }

    fn evaluators(&self) -> String {
        plygrid_catalog::evaluators()
    }

    fn files(&self, spec: &JobSpec) -> Vec<String> {
        let spec = JobSpec { tables: steps::wanted_pieces(spec), ..spec.clone() };
        Request::parse(&spec).map(|request| request.files()).unwrap_or_default()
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
        self.engines.names()
    }
}
