//! A job's specification, parsed into the one kind of work that it asks for.

use std::sync::Arc;

use plygrid_catalog::Setup;
use plygrid_proto::JobSpec;
use plygrid_search::{Problem, SetupError};

use crate::analysis::Analysis;
use crate::engines::EngineSearch;
use crate::games::Match;
use crate::{Catalog, Load, lines};

pub(crate) type Loaded = Result<Arc<dyn Problem>, SetupError>;

/// Each has been checked as far as it can be without loading a game.
#[allow(clippy::large_enum_variant, reason = "it is used at once")]
pub(crate) enum Request<'a> {
    /// A search or a calculation of the catalog's.
    Problem(Setup<'a>),
    Engine(Setup<'a>, EngineSearch),
    Analysis(Analysis),
    Games(Match),
    Lines(&'a JobSpec),
}

impl Request<'_> {
    pub(crate) fn parse(spec: &JobSpec) -> Result<Request<'_>, SetupError> {
        spec.check()?;
        let conflict =
            |field| Err(SetupError::new(field, "a job has at most one calculation, analysis, engine, games or lines"));
        match (&spec.calculation, &spec.analysis, &spec.games, spec.engine.as_str()) {
            (None, None, None, _) if spec.lines > 0 => Ok(Request::Lines(spec)),
            _ if spec.lines > 0 => conflict("lines"),
            (_, None, None, "") => Ok(Request::Problem(spec.setup())),
            (None, None, None, _) => Ok(Request::Engine(spec.setup(), EngineSearch::parse(spec)?)),
            (None, Some(analysis), None, "") => Analysis::parse(spec, analysis).map(Request::Analysis),
            (None, None, Some(games), "") => Match::parse(spec, games).map(Request::Games),
            (_, _, Some(_), "") => conflict("games"),
            (_, _, None, "") => conflict("analysis"),
            _ => conflict("engine"),
        }
    }

    /// The files that it reads.
    pub(crate) fn files(&self) -> Vec<String> {
        match self {
            Request::Problem(setup) | Request::Engine(setup, _) => setup.files(),
            Request::Analysis(analysis) => analysis.search_after(0).setup().files(),
            Request::Games(games) => games.files(),
            Request::Lines(spec) => spec.setup().files(),
        }
    }

    /// `catalog` has the job's own view of the shelf.
    pub(crate) fn load(self, catalog: Catalog) -> Loaded {
        let load = |setup| plygrid_catalog::load(&Setup { shelf: Some(&catalog.shelf), ..setup });
        match self {
            Request::Problem(setup) => load(setup),
            Request::Engine(setup, search) => search.load(load(setup)?, catalog.engines),
            Request::Analysis(analysis) => analysis.load(catalog),
            Request::Games(games) => games.load(catalog),
            Request::Lines(spec) => lines::load(spec, catalog),
        }
    }
}
