//! How a command fails: one line on standard error, and an exit status.

use std::process::ExitCode;

use plygrid_proto::ClientError;
use plygrid_run::RunError;

pub(crate) enum Failure {
    /// Exit status 2.
    BadInput(String),
    /// Exit status 1.
    Other(String),
}

impl Failure {
    pub(crate) fn other(cause: impl ToString) -> Failure {
        Failure::Other(cause.to_string())
    }

    /// Faulty rules are bad input, however late they show.
    pub(crate) fn of_job(cause: String, is_bad_rules: bool) -> Failure {
        if is_bad_rules { Failure::BadInput(cause) } else { Failure::Other(cause) }
    }

    pub(crate) fn into_cause(self) -> String {
        let (Failure::BadInput(cause) | Failure::Other(cause)) = self;
        cause
    }

    pub(crate) fn report(self) -> ExitCode {
        let (status, cause) = match self {
            Failure::BadInput(cause) => (2, cause),
            Failure::Other(cause) => (1, cause),
        };
        crate::output::note(&format!("error: {cause}"));
        ExitCode::from(status)
    }
}

impl From<RunError> for Failure {
    fn from(error: RunError) -> Failure {
        match error {
            RunError::BadInput(cause) => Failure::BadInput(cause),
            other => Failure::other(other),
        }
    }
}

impl From<ClientError> for Failure {
    fn from(error: ClientError) -> Failure {
        RunError::from(error).into()
    }
}
