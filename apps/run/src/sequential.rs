//! The best one-thread search, with no cluster: the baseline of every speedup.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use plygrid_proto::{
    Evaluation, Games, Job, JobSpec, JobState, SolveProgress, Statistics, StoreStatistics, WorkerShare,
};
use plygrid_search::{Forecast, Outlook, Step, Table, Tally, Work, search_alone};

use crate::{Files, RunError};

/// Of the job, and of its worker.
const NAME: &str = "sequential";

/// How often a search shows its progress, and so can be cancelled.
#[derive(Clone, Copy)]
pub(crate) struct Pace {
    pub(crate) interval: Duration,
    /// In nodes.
    pub(crate) poll_every: u64,
}

impl Pace {
    pub(crate) const USUAL: Pace = Pace { interval: Duration::from_millis(200), poll_every: 4096 };
}

fn statistics(Tally { nodes, hits, remote_hits, writes }: Tally, elapsed: Duration) -> Option<Statistics> {
    let seconds = elapsed.as_secs_f64();
    let share = WorkerShare { id: NAME.into(), tasks: 1, nodes, busy_seconds: seconds, ..WorkerShare::default() };
    let store = Some(StoreStatistics { hits, remote_hits, writes, ..StoreStatistics::default() });
    Some(Statistics { nodes, seconds, tasks: 1, workers: vec![share], store, ..Statistics::default() })
}

type Progress<'a> = &'a mut dyn FnMut(&Job) -> ControlFlow<()>;

/// Runs one search that needs no files on this thread, with `table` as its only store. `progress` may cancel it.
pub fn solve_sequentially(
    spec: &JobSpec,
    table: Arc<Table>,
    mut progress: impl FnMut(&Job) -> ControlFlow<()>,
) -> Result<Job, RunError> {
    search(spec, &Files::default(), &table, Pace::USUAL, &mut progress)
}

fn search(spec: &JobSpec, files: &Files, table: &Arc<Table>, pace: Pace, progress: Progress) -> Result<Job, RunError> {
    let problem = files.load(spec)?;
    let mut job = Job { state: JobState::Running.into(), ..Job::queued(NAME.into(), spec.clone(), &*problem) };
    let (has_depths, started) = (problem.has_depths(), Instant::now());
    let (mut work, mut next_progress, mut is_cancelled) = (Tally::default(), pace.interval, false);
    let (mut answers, mut forecast, mut wants_outlook) = (Vec::new(), Forecast::default(), false);
    let searched = search_alone(&problem, &mut table.clone().into(), spec.depth_limit(), pace.poll_every, |step| {
        let more = match step {
            Step::Worked(more) => more,
            Step::Found(finding) | Step::Revised(finding) => {
                job.evaluation = Some(Evaluation::of(finding, &problem, spec));
                answers.clone_from(&finding.answers);
                return ControlFlow::Continue(());
            }
            Step::Descended(stack) => {
                if std::mem::take(&mut wants_outlook)
                    && let Work::Solve(questions) = problem.clone().work()
                    && let Some(outlook) = Outlook::of(&*questions, &answers, &stack())
                {
                    let spent = (work.nodes, started.elapsed().as_secs_f64());
                    job.progress = Some(SolveProgress::of(outlook, spent, &mut forecast, table.load()));
                }
                return ControlFlow::Continue(());
            }
        };
        work += more;
        let elapsed = started.elapsed();
        if elapsed >= next_progress {
            (next_progress, job.statistics) = (elapsed + pace.interval, statistics(work, elapsed));
            is_cancelled |= progress(&job).is_break();
            wants_outlook = elapsed >= Pace::USUAL.interval;
        }
        // A limit waits for the first depth.
        let is_spent = (job.evaluation.is_some() || !has_depths) && spec.is_spent(elapsed, work.nodes);
        if is_cancelled || is_spent { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    job.statistics = statistics(work, started.elapsed());
    job.progress.take_if(|_| !is_cancelled && !spec.is_spent(started.elapsed(), work.nodes));
    job.set_state(if is_cancelled { JobState::Cancelled } else { JobState::Done });
    let Err(error) = searched else { return Ok(job) };
    let failed = job.failed(error.to_string(), (&error).into());
    let Some((spec, warning)) = failed.retry() else { return Ok(failed) };
    let mut job = search(&spec, files, table, pace, progress)?;
    job.warn(&warning);
    Ok(job)
}

/// Runs all that a job consists of, as a coordinator would.
pub(crate) fn solve_in_steps(
    spec: &JobSpec,
    files: &Files,
    table: &Arc<Table>,
    pace: Pace,
    progress: Progress,
) -> Result<Job, RunError> {
    let mut job = Job { spec: Some(spec.clone()), ..Job::default() };
    loop {
        let step = files.catalog.step(spec, job.earlier_searches);
        if let Some(build) = step.builds.first() {
            if job.id.is_empty() {
                job = Job::queued(NAME.into(), spec.clone(), &*files.load(spec)?);
            }
            let waiting = Job { activity: step.activity, ..job.clone() };
            let built = match progress(&waiting) {
                ControlFlow::Continue(()) => solve_in_steps(build, files, table, pace, &mut |_| progress(&waiting))?,
                ControlFlow::Break(()) => Job { state: JobState::Cancelled.into(), ..Job::default() },
            };
            match built.state() {
                JobState::Done => continue,
                JobState::Failed => return Ok(job.lacking(&built)),
                _ => return Ok(Job { state: built.state, ..job }),
            }
        }
        job.advice = step.advice;
        let searched =
            search(&step.search, files, table, pace, &mut |state| progress(&state.clone().continuing(&job)))?;
        let ended = searched.continuing(&job);
        match ended.reopened() {
            Some(next) if !step.is_last => job = next,
            _ => return Ok(ended),
        }
    }
}
