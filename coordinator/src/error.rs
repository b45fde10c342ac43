//! Why a running job cannot go on.

use std::panic::{AssertUnwindSafe, catch_unwind};

use plygrid_memory::Shortage;
use plygrid_proto::Cause;
use plygrid_search::{SearchError, SetupError};

/// The text is for the user.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum JobError {
    /// Exact results disagree, so a worker or the store is wrong.
    #[error("{0}")]
    Contradiction(String),
    /// A search failed.
    #[error("{1}")]
    Search(Cause, String),
    /// The job must begin again as one task.
    #[error("{}", SearchError::TooSlowToSplit)]
    TooSlowToSplit,
    /// The job is wrongly stated.
    #[error(transparent)]
    Setup(#[from] SetupError),
    /// The job does not fit.
    #[error("on the coordinator, {0}")]
    Memory(#[from] Shortage),
    /// Anything else.
    #[error("{0}")]
    Failed(String),
}

impl From<SearchError> for JobError {
    fn from(error: SearchError) -> JobError {
        match error {
            SearchError::TooSlowToSplit => JobError::TooSlowToSplit,
            _ => JobError::Search((&error).into(), error.to_string()),
        }
    }
}

/// Runs work that calls a game's code. A panic there fails the job, and not the coordinator.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T, JobError>) -> Result<T, JobError> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(JobError::Failed(format!("the job panicked on the coordinator: {}", text.unwrap_or("no message"))))
    })
}
