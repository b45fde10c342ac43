//! Writing out the strategies behind a solved job, in a pass of its own on this thread.

use std::sync::Arc;

use plygrid_jobs::Load;
use plygrid_proof::{Guarantee, Proof, Prover, ProverError};
use plygrid_proto::{Job, JobSpec};
use plygrid_run::{Interrupt, RunError};
use plygrid_search::Table;
use plygrid_solver::Strategist;

/// A proof of what a job found, and its number of positions, which `progress` follows and `limit` bounds. It plays
/// every line out.
pub fn prove(
    job: &Job,
    limit: usize,
    table: Arc<Table>,
    interrupt: &Interrupt,
    progress: impl Fn(usize),
) -> Result<(Proof, usize), RunError> {
    write(job, limit, table, interrupt, &progress, false)
}

/// The same in the second format, which is far shorter, if the game allows it.
pub fn argue(
    job: &Job,
    limit: usize,
    table: Arc<Table>,
    interrupt: &Interrupt,
    progress: impl Fn(usize),
) -> Result<(Proof, usize), RunError> {
    write(job, limit, table, interrupt, &progress, true)
}

fn write(
    job: &Job,
    limit: usize,
    table: Arc<Table>,
    mut interrupt: &Interrupt,
    progress: &dyn Fn(usize),
    may_argue: bool,
) -> Result<(Proof, usize), RunError> {
    let solution =
        job.evaluation.as_ref().and_then(|found| found.solution.as_ref()).filter(|solution| solution.is_whole);
    let solution = solution.ok_or_else(|| RunError::failed("the position was not solved"))?;
    let spec: JobSpec = job.spec.clone().unwrap_or_default();
    let (contest, situation) = plygrid_catalog::read_situation(&spec.setup()).map_err(RunError::failed)?;
    let guarantees = solution
        .prospects
        .iter()
        .flat_map(|one| Guarantee::of_score(one.first().into(), one.score, solution.has_points));
    let mut strategist = Strategist::new(&contest, &situation, table);
    let mut choose = |situation: &_, payoff, positions| {
        progress(positions);
        let chosen = strategist.choose(situation, payoff, &mut interrupt).map_err(|error| error.to_string())?;
        Ok(chosen.map(usize::from))
    };
    let position = if spec.moves.trim().is_empty() { spec.position.clone() } else { job.position.clone() };
    let (contest, situation) = (&contest, &situation);
    let proved = if may_argue {
        Prover { contest, situation, limit, choose }.argue(position, guarantees.collect())
    } else {
        let choose = |situation: &_, payoff, positions| {
            choose(situation, payoff, positions)?.ok_or_else(|| "the solver has no move where it needs one".to_owned())
        };
        Prover { contest, situation, limit, choose }.prove(position, guarantees.collect())
    };
    proved.map_err(|error| match error {
        ProverError::TooLarge(_) => RunError::Failed(format!("{error}; --proof-limit raises that")),
        ProverError::NoMove(cause) => RunError::Failed(cause),
    })
}
