//! What a refusal says beside its text, in gRPC's standard error details.

use plygrid_search::SetupError;
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

/// A refusal that will pass. Its code alone does not tell a full queue from a full disk.
pub fn busy(cause: String) -> Status {
    let details = ErrorDetails::with_retry_info(None);
    Status::with_error_details(Code::ResourceExhausted, format!("{cause}; try again later"), details)
}

pub(crate) fn is_busy(status: &Status) -> bool {
    status.get_details_retry_info().is_some()
}

/// The refusal of a request that is wrongly stated.
pub fn refusal(SetupError { field, cause }: SetupError) -> Status {
    let details = ErrorDetails::with_bad_request_violation(field, &cause);
    Status::with_error_details(Code::InvalidArgument, cause, details)
}

/// The field that such a refusal names.
pub fn field_at_fault(status: &Status) -> Option<String> {
    Some(status.get_details_bad_request()?.field_violations.pop()?.field)
}
