//! Writing out the strategies behind a solved job, in a pass of its own on this thread.

use std::sync::Arc;

use plygrid_jobs::Load;
use plygrid_proof::{Guarantee, Proof, Prover, ProverError};
use plygrid_proto::{Job, JobSpec};
use plygrid_run::{Interrupt, RunError};
use plygrid_search::Table;
use plygrid_solver::Strategist;

/// A proof of what a job found, and its number of positions, which `progress` follows and `limit` bounds. One that
/// `is_plain` plays every line out. Any other is in the second format, which is far shorter, if the game allows it.
pub fn prove(
    job: &Job,
    is_plain: bool,
    limit: usize,
    table_bytes: u64,
    mut interrupt: &Interrupt,
    progress: impl Fn(usize),
) -> Result<(Proof, usize), RunError> {
    let solution =
        job.evaluation.as_ref().and_then(|found| found.solution.as_ref()).filter(|solution| solution.is_whole);
    let solution = solution.ok_or_else(|| RunError::failed("the position was not solved"))?;
    let spec: JobSpec = job.spec.clone().unwrap_or_default();
    // The job has read the position, so only its size can be at fault here.
    let too_large = |_| RunError::failed("a proof is for boards of at most 128 cells");
    let (contest, situation) = plygrid_catalog::read_situation(&spec.setup()).map_err(too_large)?;
    let guarantees = solution
        .prospects
        .iter()
        .flat_map(|one| Guarantee::of_score(one.first().into(), one.score, solution.has_points));
    let table = Arc::new(Table::new(table_bytes).map_err(RunError::failed)?);
    let mut strategist = Strategist::new(&contest, &situation, table);
    let choose = &mut |situation: &_, payoff, positions| {
        progress(positions);
        let chosen = strategist.choose(situation, payoff, &mut interrupt);
        Ok(chosen.map_err(|error| ProverError::Solver(error.to_string()))?.map(usize::from))
    };
    let position = if spec.moves.trim().is_empty() { spec.position.clone() } else { job.position.clone() };
    let proved = Prover::new(&contest, limit, is_plain, choose).prove(&situation, position, guarantees.collect());
    proved.map_err(|error| match error {
        ProverError::TooLarge(_) => RunError::Failed(format!("{error}; --proof-limit raises that")),
        _ => RunError::failed(error),
    })
}
