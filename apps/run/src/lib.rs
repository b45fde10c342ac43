//! Running jobs: on this thread, on a cluster in this process, or on one elsewhere.

mod batch;
pub mod describe;
mod embedded;
mod files;
pub mod games;
mod interrupt;
pub mod journal;
pub mod memory;
mod on_demand;
pub mod positions;
mod repertoire;
pub mod rescue;
mod runner;
mod sequential;
mod session;
mod tables;
mod target;
pub mod text;
pub mod trace;

pub use batch::{Batch, Row, resume};
pub use embedded::{Embedded, EmbeddedPlan, Service, usual_threads};
pub use files::{Files, write_file, write_file_with};
pub use interrupt::Interrupt;
pub use repertoire::{register_scheduler, repertoire, scheduler_names};
pub use runner::{Event, Runner};
pub use sequential::solve_sequentially;
pub use session::{Observer, Session, report_of};
pub use target::{Target, solve};
pub use text::read_file;

/// Why a run could not be made. The text is for the user.
#[derive(Clone, Debug, thiserror::Error)]
pub enum RunError {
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

impl RunError {
    /// [`RunError::BadInput`] with any cause.
    pub fn bad(cause: impl ToString) -> RunError {
        RunError::BadInput(cause.to_string())
    }

    /// [`RunError::Failed`] with any cause.
    pub fn failed(cause: impl ToString) -> RunError {
        RunError::Failed(cause.to_string())
    }
}

impl From<plygrid_search::SetupError> for RunError {
    fn from(error: plygrid_search::SetupError) -> RunError {
        RunError::BadInput(error.cause)
    }
}

impl From<plygrid_proto::ClientError> for RunError {
    fn from(error: plygrid_proto::ClientError) -> RunError {
        match error {
            plygrid_proto::ClientError::BadInput(cause) => RunError::BadInput(cause),
            other => RunError::failed(other),
        }
    }
}

/// The cores that this process may use.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// A salt that no earlier run has used, so that a run on a warm store starts cold.
pub fn fresh_salt() -> u64 {
    getrandom::u64().expect("the system has a source of random numbers")
}

/// The same for a job with a key, which must be the same job when it is submitted again.
pub fn cold_salt(key: &str) -> u64 {
    if key.is_empty() { fresh_salt() } else { plygrid_game::Key::of_bytes(key.as_bytes()).low }
}

/// Runs a future to its end on this thread.
pub fn block_on<T>(future: impl Future<Output = Result<T, RunError>>) -> Result<T, RunError> {
    tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(RunError::failed)?.block_on(future)
}
