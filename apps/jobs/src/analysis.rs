//! Jobs that search a run of one game's positions.

use std::sync::Arc;

use plygrid_catalog::MAX_MOVES_BYTES;
use plygrid_play::{Appraisal, appraise};
use plygrid_proto::{AnalysisRequest, Evaluation, Games, Job, JobSpec, Outcome};
use plygrid_search::{Calculated, Problem, SearchError};
use serde::{Deserialize, Serialize};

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

/// If the job is an analysis, it is one calculation. `first` is its first position.
pub(crate) fn load(catalog: &Catalog, spec: &JobSpec, first: Arc<dyn Problem>) -> Result<Arc<dyn Problem>, String> {
    let Some(request) = spec.analysis.clone() else { return Ok(first) };
    let plies = request.moves.split_whitespace().count();
    let table_bytes = if request.table_bytes == 0 { DEFAULT_TABLE_BYTES } else { request.table_bytes };
    if !first.has_depths() || !spec.engine.is_empty() {
        return Err("an analysis is of draughts or chess, and by plygrid's own search".into());
    } else if spec.has_limit() {
        return Err("the limits of an analysis belong in its request, where they hold for each position".into());
    } else if request.depth.is_none() && request.time_us.is_none() && request.nodes.is_none() {
        return Err("an analysis needs a depth, a time or a number of nodes for each position".into());
    } else if plies >= MAX_POSITIONS || request.moves.len() > MAX_MOVES_BYTES || !TABLE_BYTES.contains(&table_bytes) {
        return Err(format!("an analysis has up to {MAX_POSITIONS} positions, and a table of 64KiB to 1GiB"));
    }
    let base = JobSpec { analysis: None, ..spec.clone() };
    catalog.load(&after(&base, &request, plies))?;
    let catalog = catalog.clone();
    Ok(Calculated::of(format!("{} positions from {}", plies + 1, first.position()), move |host| {
        let last_first = (0..=plies).rev().map(|plies| catalog.load(&after(&base, &request, plies)));
        let limits = after(&base, &request, 0).limits();
        let mut positions = appraise(last_first, (limits, table_bytes), base.move_style(), host)?;
        positions.reverse();
        serde_json::to_string(&Report { positions }).map_err(|error| SearchError::Failed(error.to_string()))
    }))
}

/// The search of the position after some of the request's moves.
fn after(spec: &JobSpec, request: &AnalysisRequest, plies: usize) -> JobSpec {
    let moves = request.moves.split_whitespace().take(plies).fold(spec.moves.clone(), |moves, one| moves + " " + one);
    JobSpec { moves, depth: request.depth, time_us: request.time_us, nodes: request.nodes, ..spec.clone() }
}
