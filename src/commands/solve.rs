//! `plygrid solve`

use std::path::{Path, PathBuf};

use clap::Args;
use plygrid_analysis::{DraughtsProof, Proving};
use plygrid_jobs::{Load, best_lines, lines_root};
use plygrid_proto::{Job, JobSpec, JobState, Statistics};
use plygrid_run::describe::summary;
use plygrid_run::{Batch, Files, Interrupt, Session};
use serde_json::json;

use crate::failure::Failure;
use crate::options::{self, PlayOptions, ResumeOption};
use crate::output::{Output, note, write_file};
use crate::process::interruptibly;
use crate::progress::Progress;
use crate::report::{print_job, print_rows};
use crate::searching::SearchOptions;

/// A coordinator runs at least this many jobs at once.
const JOBS_AT_ONCE: usize = 16;

#[derive(Args)]
#[command(after_help = "With no limit, the search goes on until the result is proved, or until Ctrl-C.")]
pub(crate) struct Options {
    /// GAME:TEXT, such as draughts:start or domineering:6x6; a sum of those joined by " + "; or a draughts FEN
    #[arg(required_unless_present = "batch", conflicts_with_all = ["batch", "resume"])]
    position: Option<String>,
    /// Solve each line of this file instead
    #[arg(long, value_name = "FILE", conflicts_with_all = ["proof", "detach", "key", "moves"])]
    batch: Option<PathBuf>,
    #[command(flatten)]
    resume: ResumeOption,
    #[command(flatten)]
    play: PlayOptions,
    /// In draughts or chess, give the K best moves, each with its score and line
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u16).range(1..), conflicts_with = "proof")]
    lines: Option<u16>,
    /// Find every winning move of a combinatorial game, or every move that attains the score in draughts or chess
    #[arg(long)]
    all_moves: bool,
    /// Solve a game written in GDL by enumerating every state, even if minimax seems to apply
    #[arg(long)]
    enumerate: bool,
    /// Write a strategy that proves a combinatorial game's result, or a win in draughts, for `plygrid verify`
    #[arg(long, value_name = "FILE", conflicts_with = "detach")]
    proof: Option<PathBuf>,
    /// The most positions in that proof, up to 50M; each takes about 150 bytes of memory
    #[arg(long, value_name = "N", value_parser = options::count_up_to(plygrid_proof::MAX_POSITIONS, "positions"), default_value = "5M", requires = "proof")]
    proof_limit: usize,
    /// Make that proof play every line out, with no step from game theory; it is then far larger
    #[arg(long, requires = "proof")]
    plain_proof: bool,
    /// Print the job's id and return at once; needs a cluster
    #[arg(long, conflicts_with_all = ["workers", "sequential", "data"])]
    detach: bool,
    /// Use at most N workers, those that joined first
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), conflicts_with = "sequential")]
    max_workers: Option<u32>,
    /// Ignore what the store holds
    #[arg(long)]
    cold: bool,
    /// Write each task, with its path, window and ending, as a trace that Perfetto opens
    #[arg(long, value_name = "FILE", conflicts_with_all = ["batch", "lines", "detach", "sequential"])]
    trace: Option<PathBuf>,
    /// A label for the job, in `job list` and the dashboard
    #[arg(long, value_name = "TEXT")]
    name: Option<String>,
    /// Submitting again with the same key gives the first job
    #[arg(long, value_name = "TEXT")]
    key: Option<String>,
    /// Have a Hub engine that a worker offers search the position; its score is never proved
    #[arg(long, value_name = "NAME")]
    engine: Option<String>,
    #[command(flatten)]
    search: SearchOptions,
}

pub(crate) fn run(mut options: Options, files: &Files, output: Output) -> Result<(), Failure> {
    let search = &options.search;
    let spec = search.spec(options.play.spec(options.position.clone().unwrap_or_default(), files)?, files)?;
    let key = options.key.clone().unwrap_or_default();
    let spec = JobSpec {
        max_workers: options.max_workers.unwrap_or(0),
        salt: if options.cold { plygrid_run::cold_salt(&key) } else { 0 },
        trace: options.trace.is_some(),
        all_moves: options.all_moves,
        lines: options.lines.map_or(0, u32::from),
        enumerate: options.enumerate,
        name: options.name.clone().unwrap_or_default(),
        key,
        engine: options.engine.clone().unwrap_or_default(),
        ..spec
    };
    if let Some(path) = &options.batch {
        return batch(
            Batch::of_file(path, &spec, files)?.resuming("solve", options.resume.resume.as_deref(), files)?,
            files,
            search,
            output,
        );
    }
    // In a game that is searched by depths, each move needs a search of its own.
    let ranks_all = spec.all_moves && options.proof.is_none() && lines_root(&spec, &files.catalog).is_ok();
    let spec = JobSpec { lines: spec.lines.max(ranks_all.into()), ..spec };
    // Those are jobs for the whole cluster, unless it must all be one job.
    if spec.lines > 0 && !options.detach && spec.key.is_empty() {
        let root = lines_root(&spec, &files.catalog)?;
        return search.with_session(files, |session| {
            let progress = Progress::of(1);
            let at_once = if session.is_sequential() { 1 } else { JOBS_AT_ONCE };
            let job = best_lines(&spec, &root, at_once, |jobs| session.solve_all(jobs, &progress))?;
            print_job(&job, output)?;
            search.check_finished(&job, session.interrupt())
        });
    }
    let problem = files.load(&spec)?;
    let is_draughts = spec.setup().slice().is_some();
    if options.proof.is_some() && !is_draughts && (problem.seats().is_some() || problem.has_depths()) {
        return Err(Failure::BadInput("--proof is for combinatorial games and draughts, not for chess or GDL".into()));
    }
    if spec.depth.is_some() && !problem.has_depths() && spec.engine.is_empty() {
        note("this game is searched to its end, so --depth has no effect");
    }
    if options.detach {
        search.target.url().ok_or_else(|| Failure::BadInput("--detach needs --cluster URL".into()))?;
        let id = search.open(files, &Interrupt::default())?.submit(spec)?;
        return output.print(&json!({ "job": id }), &id);
    }
    options.search.keep_work_of(&spec, &problem);
    interruptibly(|interrupt| {
        let session = options.search.open(files, interrupt)?;
        let job = session.solve(spec, &Progress::of(1))?;
        // A job that has failed is the one most worth looking into.
        let printed = print_job(&job, output);
        options.trace.iter().try_for_each(|path| write_trace(&job, path))?;
        printed.and(options.search.check_finished(&job, interrupt))?;
        match &options.proof {
            Some(path) => options.write_proof(&job, is_draughts, session, path)?,
            None => drop(session),
        }
        if job.state() == JobState::Done {
            options.search.discard_work();
        }
        Ok(())
    })?
}

fn write_trace(job: &Job, path: &Path) -> Result<(), Failure> {
    let Some(Statistics { trace, tasks, .. }) = &job.statistics else { return Ok(()) };
    if (trace.len() as u64) < *tasks {
        note(&format!("the trace has {} of the job's {tasks} tasks", trace.len()));
    }
    write_file(path, &plygrid_run::trace::to_json([(format!("job {}: {}", job.id, job.position), &trace[..])]))
}

impl Options {
    fn write_proof(&self, job: &Job, is_draughts: bool, session: Session, path: &Path) -> Result<(), Failure> {
        let limit = self.proof_limit;
        let proved = if is_draughts {
            let (shelf, interrupt) = (session.files().shelf(), session.interrupt().clone());
            drop(session);
            DraughtsProof::of(job, limit, &shelf, &interrupt).map(|(proof, size)| (proof.to_text().into_bytes(), size))
        } else {
            let proving = Proving { is_plain: self.plain_proof, limit, table_bytes: self.search.table_bytes() };
            proving.prove(job, session, &Progress::of(1)).map(|(proof, size)| (proof.to_bytes(), size))
        };
        let (bytes, positions) = proved.map_err(|error| Failure::Failed(format!("no proof was written: {error}")))?;
        write_file(path, &bytes)?;
        note(&format!("the proof is {}: {positions} positions in {} bytes", path.display(), bytes.len()));
        Ok(())
    }
}

fn batch(mut batch: Batch, files: &Files, search: &SearchOptions, output: Output) -> Result<(), Failure> {
    if !output.json {
        batch = batch.for_text();
    }
    let width = batch.specs().map(|spec| spec.position.chars().count()).filter(|&width| width <= 60).max().unwrap_or(0);
    let text = |job: &Job| match &job.evaluation {
        Some(found) if job.error.is_empty() => summary(found, job),
        _ => job.error.clone(),
    };
    search.with_session(files, |session| {
        let progress = Progress::of(1);
        print_rows("results", "", output, &progress, |print| {
            batch.solve(session, &progress, text, |mut row| {
                (row.result["line"], row.result["input"]) = (json!(row.line), json!(row.input));
                print(&row.result, &format!("{:width$}  {}", row.input, row.text))
            })
        })
    })
}
