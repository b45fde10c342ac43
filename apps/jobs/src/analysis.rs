//! Jobs that search a run of one game's positions.

use plygrid_play::{Appraisal, appraise};
use plygrid_proto::{AnalysisRequest, Evaluation, Games, Job, JobSpec, Outcome};
use plygrid_search::{Calculated, SearchError, SetupError};
use serde::{Deserialize, Serialize};

use crate::request::Loaded;
use crate::{Catalog, Load};

const MAX_POSITIONS: usize = 1000;
const DEFAULT_TABLE_BYTES: u64 = 16 << 20;
const TABLE_BYTES: std::ops::RangeInclusive<u64> = 64 << 10..=1 << 30;

/// What a search found, as an analysis keeps it.
pub fn appraisal(found: Evaluation) -> Appraisal {
    Appraisal { score: found.score, depth: found.depth, proved: found.result() != Outcome::Unknown, pv: found.pv }
}

#[derive(Serialize, Deserialize)]
struct Report {
    positions: Vec<Appraisal>,
}

/// The result of a job with [`JobSpec::analysis`], in the order of play.
pub fn appraisals(job: &Job) -> Option<Vec<Appraisal>> {
    serde_json::from_str(&job.evaluation.as_ref()?.report).ok().map(|report: Report| report.positions)
}

/// One calculation, which searches a position and those after it.
pub(crate) struct Analysis {
    /// The search of the first position.
    first: JobSpec,
    moves: Vec<String>,
    table_bytes: u64,
}

impl Analysis {
    pub(crate) fn parse(spec: &JobSpec, request: &AnalysisRequest) -> Result<Analysis, SetupError> {
        let AnalysisRequest { depth, time_us, nodes, .. } = *request;
        let first = JobSpec { analysis: None, depth, time_us, nodes, ..spec.clone() };
        let moves = Vec::from_iter(request.moves.split_whitespace().take(MAX_POSITIONS).map(str::to_owned));
        let table_bytes = if request.table_bytes == 0 { DEFAULT_TABLE_BYTES } else { request.table_bytes };
        let require = |is_sound, cause: &str| SetupError::unless(is_sound, "analysis", cause);
        require(
            !spec.has_limit(),
            "the limits of an analysis belong in its request, where they hold for each position",
        )?;
        require(first.has_limit(), "an analysis needs a depth, a time or a number of nodes for each position")?;
        let fits = moves.len() < MAX_POSITIONS && TABLE_BYTES.contains(&table_bytes);
        require(fits, &format!("an analysis has up to {MAX_POSITIONS} positions, and a table of 64KiB to 1GiB"))?;
        Ok(Analysis { first, moves, table_bytes })
    }

    pub(crate) fn search_after(&self, plies: usize) -> JobSpec {
        JobSpec { moves: format!("{} {}", self.first.moves, self.moves[..plies].join(" ")), ..self.first.clone() }
    }

    pub(crate) fn load(self, catalog: Catalog) -> Loaded {
        let first = catalog.load(&self.first)?;
        SetupError::unless(first.has_depths(), "analysis", "an analysis is of draughts or chess")?;
        let plies = self.moves.len();
        catalog.load(&self.search_after(plies))?;
        Ok(Calculated::of(format!("{} positions from {}", plies + 1, first.position()), move |host| {
            let last_first = (0..=plies).rev().map(|plies| catalog.load(&self.search_after(plies)));
            let resources = (self.first.limits(), self.table_bytes);
            let mut positions = appraise(last_first, resources, self.first.move_style(), host)?;
            positions.reverse();
            serde_json::to_string(&Report { positions }).map_err(|error| SearchError::Failed(error.to_string()))
        }))
    }
}
