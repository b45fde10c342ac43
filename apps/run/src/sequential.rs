//! The best one-thread search, with no cluster: the baseline of every speedup.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use plygrid_proto::{Evaluation, Job, JobSpec, JobState, Statistics, StoreStatistics, WorkerShare};
use plygrid_search::{Deepening, History, Host, Orders, SearchError, Table, Tally, deepen};

use crate::RunError;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);
const POLL_EVERY: u64 = 4096;

struct Watch<'a, F> {
    spec: &'a JobSpec,
    job: Job,
    started: Instant,
    work: Tally,
    next_progress: Duration,
    progress: F,
    is_interrupted: bool,
    /// If so, a limit waits for the first one.
    has_depths: bool,
}

impl<F: FnMut(&Job) -> ControlFlow<()>> Watch<'_, F> {
    fn update_statistics(&mut self) {
        let (seconds, Tally { nodes, hits, remote_hits, writes }) = (self.started.elapsed().as_secs_f64(), self.work);
        self.job.statistics = Some(Statistics {
            nodes,
            seconds,
            tasks: 1,
            workers: vec![WorkerShare {
                id: "sequential".into(),
                tasks: 1,
                nodes,
                busy_seconds: seconds,
                ..WorkerShare::default()
            }],
            store: Some(StoreStatistics { hits, remote_hits, writes, shared: 0 }),
            ..Statistics::default()
        });
    }
}

impl<F: FnMut(&Job) -> ControlFlow<()>> Host for Watch<'_, F> {
    fn poll(&mut self, work: Tally, _: &mut History) -> Orders {
        self.work += work;
        let elapsed = self.started.elapsed();
        if elapsed >= self.next_progress {
            self.next_progress = elapsed + PROGRESS_INTERVAL;
            self.update_statistics();
            self.is_interrupted |= (self.progress)(&self.job).is_break();
        }
        let is_spent =
            (self.job.evaluation.is_some() || !self.has_depths) && self.spec.is_spent(elapsed, self.work.nodes);
        Orders { stop: self.is_interrupted || is_spent, poll_every: POLL_EVERY, ..Orders::CARRY_ON }
    }
}

/// Runs a job on this thread, with `table` as its only store. `progress` may cancel it.
pub fn solve_sequentially(
    spec: &JobSpec,
    table: Arc<Table>,
    progress: impl FnMut(&Job) -> ControlFlow<()>,
) -> Result<Job, RunError> {
    let problem = spec.load().map_err(RunError::BadInput)?;
    let job = Job { state: JobState::Running.into(), ..Job::queued("sequential".into(), spec.clone(), &*problem) };
    let (started, work) = (Instant::now(), Tally::default());
    let mut watch = Watch {
        spec,
        job,
        started,
        work,
        next_progress: PROGRESS_INTERVAL,
        progress,
        is_interrupted: false,
        has_depths: problem.has_depths(),
    };
    let mut deepening = Deepening::new(&*problem, spec.depth_limit());
    watch.job.evaluation = deepening.best().map(|finding| Evaluation::of(finding, &*problem, spec));
    let outcome =
        deepen(&*problem, &mut *problem.clone().searcher(table), &mut deepening, &mut watch, |watch, finding| {
            watch.job.evaluation = Some(Evaluation::of(finding, &*problem, spec));
            ControlFlow::Continue(())
        });
    watch.update_statistics();
    let (state, error) = match outcome {
        Err(SearchError::Stopped) if watch.is_interrupted => (JobState::Cancelled, String::new()),
        Ok(()) | Err(SearchError::Stopped) => (JobState::Done, String::new()),
        Err(error) => (JobState::Failed, error.to_string()),
    };
    let evaluation = deepening.best().map(|finding| Evaluation::of(finding, &*problem, spec));
    Ok(Job { state: state.into(), error, evaluation, ..watch.job })
}
