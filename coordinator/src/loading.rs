//! Building a job's problem, which can take seconds and so is done away from the scheduler.

use std::sync::Arc;
use std::time::Duration;

use plygrid_game::Key;
use plygrid_proto::{Games, JobSpec, Step};
use plygrid_search::{Child, Deepening, Horizon, Problem, SearchError, SetupError};

use crate::Submission;
use crate::error::{JobError, guarded};
use crate::policy::{NewPolicy, Schedulers};

/// Every other job waits while the scheduler lists a position's moves. A game that needs longer is not split.
const SLOWEST_EXPANSION: Duration = Duration::from_millis(250);

/// The games and the schedulers that a coordinator is handed.
#[derive(Clone)]
pub struct Repertoire {
    pub(crate) games: Arc<dyn Games>,
    schedulers: Schedulers,
}

impl Repertoire {
    /// Jobs may name any of these.
    pub fn new(games: Arc<dyn Games>, schedulers: Schedulers) -> Repertoire {
        Repertoire { games, schedulers }
    }
}

/// Reads its thread's CPU time. A simulated one stands still.
#[derive(Clone, Copy)]
pub(crate) struct Stopwatch(pub(crate) fn() -> Duration);

impl Stopwatch {
    pub(crate) const STILL: Stopwatch = Stopwatch(|| Duration::ZERO);
    pub(crate) const REAL: Stopwatch = Stopwatch(plygrid_time::thread_time);

    /// The children that `expand` gives, and whether it was too slow for the scheduler.
    pub(crate) fn time(
        self,
        expand: impl FnOnce() -> Result<Vec<Child>, SearchError>,
    ) -> (Result<Vec<Child>, SearchError>, bool) {
        let started = self.0();
        let children = expand();
        (children, self.0() - started > SLOWEST_EXPANSION)
    }
}

/// A job with all the slow parts of its beginning done.
#[derive(Clone)]
pub(crate) struct Loaded {
    /// As the workers are to have it.
    pub(crate) spec: JobSpec,
    pub(crate) step: Step,
    pub(crate) problem: Arc<dyn Problem>,
    pub(crate) deepening: Deepening,
    pub(crate) new_policy: NewPolicy,
    /// The games that a worker must have beside the built-in ones.
    pub(crate) added_games: Vec<String>,
    pub(crate) stopwatch: Stopwatch,
    pub(crate) is_slow_to_split: bool,
}

impl Repertoire {
    /// What a job does next. Only its last search is ever checkpointed.
    pub(crate) fn step(&self, Submission { job, checkpoint }: &Submission) -> Step {
        let earlier_searches = if checkpoint.is_some() { u32::MAX } else { job.earlier_searches };
        self.games.step(&job.spec.clone().unwrap_or_default(), earlier_searches)
    }

    /// The error is for the user.
    pub(crate) fn load(&self, submission: &Submission, stopwatch: Stopwatch) -> Result<Loaded, JobError> {
        guarded(|| self.load_step(submission, self.step(submission), stopwatch))
    }

    pub(crate) fn load_step(
        &self,
        submission: &Submission,
        mut step: Step,
        stopwatch: Stopwatch,
    ) -> Result<Loaded, JobError> {
        let search = std::mem::take(&mut step.search);
        let (spec, problem) = load(&*self.games, search, submission)?;
        let new_policy = self.schedulers.get(spec.policy_name())?;
        let deepening = Deepening::new(&problem, spec.depth_limit());
        let first = deepening.query().filter(|query| matches!(query.horizon, Horizon::End { .. }));
        let is_slow_to_split =
            first.is_some_and(|query| stopwatch.time(|| problem.children(&[], query.depth, query.horizon)).1);
        let added_games = self.games.added_for(&spec);
        Ok(Loaded { spec, step, problem, deepening, new_policy, added_games, stopwatch, is_slow_to_split })
    }
}

fn load(
    games: &dyn Games,
    mut spec: JobSpec,
    Submission { job, checkpoint }: &Submission,
) -> Result<(JobSpec, Arc<dyn Problem>), SetupError> {
    if 0.0 < spec.audit && spec.audit < 1.0 {
        // A sample cannot vouch for what earlier jobs have stored.
        spec.salt ^= Key::of_pair(job.submitted_unix_ms, spec.salt).low;
    }
    let problem = games.load(&spec);
    let fits =
        |problem: &Arc<dyn Problem>| checkpoint.as_ref().is_none_or(|saved| saved.identity == problem.identity());
    if checkpoint.is_some() && !problem.as_ref().is_ok_and(fits) {
        // A job that was checkpointed under earlier defaults keeps them.
        let eval = if spec.eval.is_empty() { "structure".into() } else { spec.eval.clone() };
        let earlier = JobSpec { exact: true, eval, ..spec.clone() };
        if let Some(problem) = games.load(&earlier).ok().filter(fits) {
            return Ok((earlier, problem));
        }
    }
    Ok((spec, problem?))
}
