//! Writing out the strategies behind a solved job.

use std::cell::RefCell;
use std::sync::Arc;

use plygrid_jobs::Load;
use plygrid_proof::{Chapter, Format, Guarantee, Proof, Prover, ProverError, prove_by_chains};
use plygrid_proto::job_spec::Calculation;
use plygrid_proto::{Job, JobSpec, LemmaRequest};
use plygrid_rulesets::{Contest, Situation};
use plygrid_run::{Event, Observer, RunError, Session, report_of};
use plygrid_search::Table;
use plygrid_solver::{Judge, Strategist};

use crate::checking::check;

/// A chapter has about this part of each thread's lemmas so far, so that no thread waits long for the last.
const CHAPTERS_PER_THREAD: usize = 16;
const CHAPTER_LEMMAS: (usize, usize) = (500, 20_000);
const MOST_OPEN_IN_A_JOB: usize = 256;
const MOST_ATTEMPTS: u32 = 3;

/// How to write a proof.
#[derive(Clone, Copy)]
pub struct Proving {
    /// Whether it must play every line out.
    pub is_plain: bool,
    /// The most positions that it may have.
    pub limit: usize,
    /// For a proof that is not a list of lemmas, which this thread writes with a table of its own.
    pub table_bytes: u64,
}

fn explain(error: ProverError) -> RunError {
    match error {
        ProverError::TooLarge(_) => RunError::Failed(format!("{error}; --proof-limit raises that")),
        _ => RunError::failed(error),
    }
}

fn show(positions: usize, observer: &dyn Observer) {
    observer.show(&format!("writing the proof: {positions} positions"));
}

impl Proving {
    /// A proof of what a job found in this session, and its number of positions.
    pub fn prove(self, job: &Job, session: Session, observer: &dyn Observer) -> Result<(Proof, usize), RunError> {
        let solution = job.evaluation.as_ref().and_then(|found| found.solution.as_ref());
        let solution = solution.filter(|solution| solution.is_whole);
        let solution = solution.ok_or_else(|| RunError::failed("the position was not solved"))?;
        let spec: JobSpec = job.spec.clone().unwrap_or_default();
        // The job has read the position, so only its size can be at fault here.
        let too_large = |_| RunError::failed("a proof is for boards of at most 128 cells");
        let (contest, situation) = plygrid_catalog::read_situation(&spec.setup()).map_err(too_large)?;
        let guarantees = solution.prospects.iter();
        let guarantees =
            guarantees.flat_map(|one| Guarantee::of_score(one.first().into(), one.score, solution.has_points));
        let mut proof = Proof {
            position: if spec.moves.trim().is_empty() { spec.position.clone() } else { job.position.clone() },
            is_misere: spec.misere,
            guarantees: guarantees.collect(),
            format: if self.is_plain { Format::Plain } else { Format::best_for(&contest, &situation) },
            walk: Vec::new(),
        };
        let positions = match proof.format {
            Format::Lemmas => self.write_sound_lemmas(&mut proof, &spec, &session, observer)?,
            _ => self.write_lines(&mut proof, (&contest, &situation), session, observer)?,
        };
        Ok((proof, positions))
    }

    fn write_lines(
        self,
        proof: &mut Proof,
        (contest, start): (&Contest, &Situation),
        session: Session,
        observer: &dyn Observer,
    ) -> Result<usize, RunError> {
        let mut interrupt = &session.interrupt().clone();
        // Its tables make room for this one.
        drop(session);
        let table = Arc::new(Table::growing(self.table_bytes).map_err(RunError::failed)?);
        let failed = |error: plygrid_search::SearchError| ProverError::Solver(error.to_string());
        let written = if proof.format == Format::Chains {
            let mut judge = Judge::new(contest, 0, table);
            prove_by_chains(proof, (contest, start), self.limit, |situation, positions| {
                show(positions, observer);
                judge.wins(situation, &mut interrupt).map_err(failed)
            })
        } else {
            let mut strategist = Strategist::new(contest, start, table);
            let choose = &mut |situation: &_, payoff, positions| {
                show(positions, observer);
                Ok(strategist.choose(situation, payoff, &mut interrupt).map_err(failed)?.map(usize::from))
            };
            Prover::new(contest, self.limit, choose).prove(proof, start)
        };
        written.map_err(explain)
    }

    /// A job that is run twice takes the marks of its first run for lemmas that someone has written.
    fn write_sound_lemmas(
        self,
        proof: &mut Proof,
        solved: &JobSpec,
        session: &Session,
        observer: &dyn Observer,
    ) -> Result<usize, RunError> {
        let mut attempts = 0;
        loop {
            proof.walk.clear();
            let Manuscript { text, lemmas, is_in_doubt, .. } = self.write_lemmas(proof, solved, session, observer)?;
            proof.walk = text;
            attempts += 1;
            match if is_in_doubt { check(proof, session, observer)?.err() } else { None } {
                None => return Ok(lemmas),
                Some(fault) if attempts == MOST_ATTEMPTS => return Err(RunError::Failed(fault)),
                Some(_) => observer.note("the proof has a gap, as after the loss of a worker, so it is written again"),
            }
        }
    }

    fn write_lemmas(
        self,
        proof: &Proof,
        solved: &JobSpec,
        session: &Session,
        observer: &dyn Observer,
    ) -> Result<Manuscript, RunError> {
        let head = String::from_utf8_lossy(&proof.to_bytes()).into_owned();
        let (proof_salt, threads) = (plygrid_run::fresh_salt(), session.threads()?);
        let manuscript = RefCell::new(Manuscript { is_in_doubt: session.is_remote(), ..Manuscript::default() });
        let next_job = || {
            let mut manuscript = manuscript.borrow_mut();
            let open = manuscript.take_open(threads)?;
            let most_lemmas =
                (manuscript.lemmas / threads / CHAPTERS_PER_THREAD).clamp(CHAPTER_LEMMAS.0, CHAPTER_LEMMAS.1);
            let request = LemmaRequest { head: head.clone(), open, most_lemmas: most_lemmas as u32, proof_salt };
            let JobSpec { position, salt, priority, max_workers, .. } = solved.clone();
            let calculation = Some(Calculation::Lemmas(request));
            Some(((), Some(JobSpec { position, salt, priority, max_workers, calculation, ..JobSpec::default() })))
        };
        session.run(std::iter::from_fn(next_job), &(), |event| {
            let Event::Ended(_, job) = event else { return Ok(()) };
            let mut manuscript = manuscript.borrow_mut();
            manuscript.add(&job)?;
            show(manuscript.lemmas, observer);
            if manuscript.lemmas > self.limit { Err(explain(ProverError::TooLarge(self.limit))) } else { Ok(()) }
        })?;
        session.interrupt().check().map(|()| manuscript.into_inner())
    }
}

/// The chapters of a proof so far.
#[derive(Default)]
struct Manuscript {
    text: Vec<u8>,
    lemmas: usize,
    /// The deepest are last.
    open: Vec<String>,
    has_begun: bool,
    running: usize,
    /// Whether a job may have been run twice.
    is_in_doubt: bool,
}

impl Manuscript {
    /// The work of one more job, if a thread is free and there is any.
    fn take_open(&mut self, threads: usize) -> Option<Vec<String>> {
        if self.running == threads || (self.has_begun && self.open.is_empty()) {
            return None;
        }
        let count = self.open.len().div_ceil(threads - self.running).min(MOST_OPEN_IN_A_JOB);
        self.has_begun = true;
        self.running += 1;
        Some(self.open.split_off(self.open.len() - count))
    }

    fn add(&mut self, job: &Job) -> Result<(), RunError> {
        let Chapter { text, lemmas, open } = serde_json::from_value(report_of(job)?).map_err(RunError::failed)?;
        self.running -= 1;
        self.text.extend(text.trim_end().bytes().chain(*b"\n"));
        self.lemmas += lemmas;
        self.open.extend(open);
        self.is_in_doubt |= job.statistics.as_ref().is_some_and(|spent| spent.tasks > 1);
        Ok(())
    }
}
