//! Building a job's problem, which can take seconds and so is done away from the scheduler.

use std::sync::Arc;
use std::time::Duration;

use plygrid_game::Key;
use plygrid_proto::{self as proto, Checkpoint, JobSpec};
use plygrid_search::{Child, Deepening, Problem, SearchError};

use crate::Submission;
use crate::error::{JobError, guarded};

/// Every other job waits while the scheduler lists a position's moves. A game that needs longer is not split.
const SLOWEST_EXPANSION: Duration = Duration::from_millis(250);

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
    pub(crate) problem: Arc<dyn Problem>,
    pub(crate) deepening: Deepening,
    pub(crate) stopwatch: Stopwatch,
    pub(crate) is_slow_to_split: bool,
}

impl Loaded {
    /// The error is for the user.
    pub(crate) fn of(Submission { job, checkpoint }: &Submission, stopwatch: Stopwatch) -> Result<Loaded, String> {
        let load = || {
            let (spec, problem) = load(job, checkpoint.as_ref()).map_err(JobError::Failed)?;
            Ok(Loaded::with(spec, problem, stopwatch))
        };
        guarded(load).map_err(|error| error.to_string())
    }

    pub(crate) fn with(spec: JobSpec, problem: Arc<dyn Problem>, stopwatch: Stopwatch) -> Loaded {
        let deepening = Deepening::new(&*problem, spec.depth_limit());
        let first = deepening.query().filter(|_| problem.questions().is_some());
        let is_slow_to_split =
            first.is_some_and(|query| stopwatch.time(|| problem.children(&[], query.depth, query.horizon)).1);
        Loaded { spec, problem, deepening, stopwatch, is_slow_to_split }
    }
}

fn load(job: &proto::Job, checkpoint: Option<&Checkpoint>) -> Result<(JobSpec, Arc<dyn Problem>), String> {
    let mut spec = job.spec.clone().unwrap_or_default();
    if 0.0 < spec.audit && spec.audit < 1.0 {
        // A sample cannot vouch for what earlier jobs have stored.
        spec.salt ^= Key::of_pair(job.submitted_unix_ms, spec.salt).low;
    }
    let problem = spec.load();
    let fits = |problem: &Arc<dyn Problem>| checkpoint.is_none_or(|saved| saved.identity == problem.identity());
    if checkpoint.is_some() && !problem.as_ref().is_ok_and(fits) {
        // A job that was checkpointed under earlier defaults keeps them.
        let eval = if spec.eval.is_empty() { "structure".into() } else { spec.eval.clone() };
        let earlier = JobSpec { exact: true, eval, ..spec.clone() };
        if let Some(problem) = earlier.load().ok().filter(fits) {
            return Ok((earlier, problem));
        }
    }
    Ok((spec, problem?))
}
