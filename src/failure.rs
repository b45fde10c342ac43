//! How a command fails: one line on standard error, and an exit status.

pub(crate) use plygrid_run::RunError as Failure;

pub(crate) fn exit_status(failure: &Failure) -> u8 {
    if matches!(failure, Failure::BadInput(_)) { 2 } else { 1 }
}

/// Faulty rules are bad input, however late they show.
pub(crate) fn job_failure(cause: String, is_bad_rules: bool) -> Failure {
    if is_bad_rules { Failure::BadInput(cause) } else { Failure::Failed(cause) }
}

/// Refuses an option's value.
pub(crate) fn expected(form: &str) -> Failure {
    Failure::BadInput(format!("expected {form}"))
}
