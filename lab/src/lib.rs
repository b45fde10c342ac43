//! Ways to run a job that need no deployment, and the experiments built on them.

pub mod analysis;
pub mod batch;
pub mod describe;
pub mod duel;
mod embedded;
pub mod games;
pub mod graph;
pub mod journal;
mod lines;
pub mod play;
pub mod positions;
mod proving;
pub mod records;
mod sequential;
pub mod sim;
pub mod speedup;
mod text;
pub mod tree;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use plygrid_proto::{Client, Evaluation, Job, JobSpec, JobState, Statistics};
use tokio::sync::Notify;

pub use embedded::{Embedded, EmbeddedPlan};
pub use lines::Lines;
pub use proving::prove;
pub use sequential::solve_sequentially;
pub use text::{read_file, read_text};

/// A flag by which one thread asks a long run on another to stop.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<(AtomicBool, Notify)>);

impl Interrupt {
    /// Asks the run to stop.
    pub fn raise(&self) {
        let (flag, waiters) = &*self.0;
        flag.store(true, Ordering::SeqCst);
        waiters.notify_waiters();
    }

    /// Whether it has been asked to.
    pub fn is_raised(&self) -> bool {
        self.0.0.load(Ordering::SeqCst)
    }

    /// For [`solve_sequentially`]: break if it has.
    pub fn flow(&self) -> std::ops::ControlFlow<()> {
        if self.is_raised() { std::ops::ControlFlow::Break(()) } else { std::ops::ControlFlow::Continue(()) }
    }

    fn check(&self) -> Result<(), LabError> {
        if self.is_raised() { Err(LabError::Interrupted) } else { Ok(()) }
    }

    async fn raised(&self) {
        // Made before the flag is read, so that no raising falls between the two.
        let notified = self.0.1.notified();
        if !self.is_raised() {
            notified.await;
        }
    }
}

/// Why a run could not be made. The text is for the user.
#[derive(Debug, thiserror::Error)]
pub enum LabError {
    /// The request was wrong.
    #[error("{0}")]
    BadInput(String),
    /// An [`Interrupt`] was raised.
    #[error("interrupted")]
    Interrupted,
    /// Anything else.
    #[error("{0}")]
    Failed(String),
}

impl LabError {
    fn failed(cause: impl ToString) -> LabError {
        LabError::Failed(cause.to_string())
    }
}

impl From<plygrid_proto::ClientError> for LabError {
    fn from(error: plygrid_proto::ClientError) -> LabError {
        match error {
            plygrid_proto::ClientError::BadInput(cause) => LabError::BadInput(cause),
            other => LabError::failed(other),
        }
    }
}

/// Runs a future to its end on this thread.
fn block_on<T>(future: impl Future<Output = Result<T, LabError>>) -> Result<T, LabError> {
    tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(LabError::failed)?.block_on(future)
}

/// Runs a job on a cluster. A lost coordinator fails it, since waiting would put the gap into the measurement.
async fn solve_on(client: &Client, spec: JobSpec, interrupt: &Interrupt) -> Result<Job, LabError> {
    batch::Runner::new(client).solve(spec, interrupt, |_| {}).await
}

/// A finished job's value and figures.
fn outcome(job: Job, interrupt: &Interrupt) -> Result<(Evaluation, Statistics), LabError> {
    interrupt.check()?;
    match (job.state(), job.evaluation, job.statistics) {
        (JobState::Done, Some(evaluation), Some(statistics)) => Ok((evaluation, statistics)),
        (JobState::Cancelled, ..) => Err(LabError::Failed(format!("someone cancelled job {}", job.id))),
        _ => Err(LabError::Failed(format!("the search of {} failed: {}", job.position, job.error))),
    }
}

/// A salt that no earlier run has used, so that a run on a warm store starts cold.
fn fresh_salt() -> u64 {
    let nanoseconds = std::time::UNIX_EPOCH.elapsed().map_or(0, |age| age.as_nanos() as u64);
    fastrand::u64(..) ^ nanoseconds
}
