//! The simulator, and the experiments on speedup, strength and trees.

pub mod duel;
mod machine;
mod plot;
pub mod positions;
pub mod sim;
pub mod speedup;
pub mod strength;
pub mod tree;

pub use machine::this_machine;
use plygrid_proto::{Client, Evaluation, Job, JobSpec, JobState, Statistics};
pub use plygrid_run::Interrupt;
use plygrid_run::{Files, RunError, Runner, solve_sequentially};
use plygrid_search::Table;

/// A measurement must not depend on the endgame tables that happen to exist.
fn with_named_tables(spec: JobSpec) -> JobSpec {
    JobSpec { tables: Some(spec.tables()), ..spec }
}

/// Runs a job on a cluster. A lost coordinator fails it, since waiting would put the gap into the measurement.
async fn solve_on(client: &Client, spec: JobSpec, interrupt: &Interrupt) -> Result<Job, RunError> {
    Runner::new(client, &Files::default()).solve(with_named_tables(spec), interrupt, |_| {}).await
}

/// Runs a job to its end on this thread, with an empty table.
fn solve_alone(spec: &JobSpec, table_bytes: u64, interrupt: &Interrupt) -> Result<(Evaluation, Statistics), RunError> {
    let table = Table::new(table_bytes).map_err(RunError::failed)?;
    outcome(solve_sequentially(spec, table.into(), |_| interrupt.flow())?, interrupt)
}

/// A finished job's value and figures.
fn outcome(job: Job, interrupt: &Interrupt) -> Result<(Evaluation, Statistics), RunError> {
    interrupt.check()?;
    match (job.state(), job.evaluation, job.statistics) {
        (JobState::Done, Some(evaluation), Some(statistics)) => Ok((evaluation, statistics)),
        (JobState::Cancelled, ..) => Err(RunError::Failed(format!("someone cancelled job {}", job.id))),
        _ => Err(RunError::Failed(format!("the search of {} failed: {}", job.position, job.error))),
    }
}
