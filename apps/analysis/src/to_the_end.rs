//! Solving a position of draughts that has been given no limit.

use std::ops::RangeInclusive;

use plygrid_jobs::UseTables;
use plygrid_proto::{Job, JobSpec, JobState, Outcome};
use plygrid_run::RunError;

/// Fewer are for the endgame tables, and more are beyond a proof.
const PIECES: RangeInclusive<u32> = 6..=16;
const EXACT_NODES: u64 = 5_000_000;
const SELECTIVE_NODES: u64 = 100_000_000;

/// Gives `run` the job, and returns how it ended. A composition is first given two searches with limits: an exact one,
/// which finds a short win or a draw, and a selective one, which finds a long win and proves it.
pub fn solve_to_the_end(
    spec: JobSpec,
    mut run: impl FnMut(Vec<JobSpec>) -> Result<Vec<Job>, RunError>,
) -> Result<Vec<Job>, RunError> {
    let must_be_one_job = spec.audit > 0.0 || spec.trace || !spec.key.is_empty() || !spec.engine.is_empty();
    if !spec.has_limit() && !must_be_one_job && spec.slice().is_some_and(|slice| PIECES.contains(&slice.pieces())) {
        for (exact, nodes) in [(true, EXACT_NODES), (false, SELECTIVE_NODES)] {
            let jobs = run(vec![JobSpec { exact, nodes: Some(nodes), ..spec.clone() }])?;
            let is_open = |job: &Job| {
                job.state() == JobState::Done
                    && job.evaluation.as_ref().is_none_or(|found| found.result() == Outcome::Unknown)
            };
            if !jobs.iter().any(is_open) {
                return Ok(jobs);
            }
        }
    }
    run(vec![spec])
}
