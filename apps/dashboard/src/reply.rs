//! Answers and refusals, as JSON.

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use plygrid_proto::field_at_fault;
use plygrid_search::SetupError;
use serde_json::{Value, json};
use tonic::{Code, Status};

pub(crate) type Reply = Result<Response, Refusal>;

pub(crate) fn answer(value: &Value) -> Response {
    answer_with_text(value.to_string())
}

pub(crate) fn answer_with_text(json: String) -> Response {
    ([(CONTENT_TYPE, "application/json")], json + "\n").into_response()
}

pub(crate) struct Refusal {
    status: StatusCode,
    cause: String,
    field: Option<String>,
}

impl Refusal {
    pub(crate) fn new(status: StatusCode, cause: impl ToString) -> Refusal {
        Refusal { status, cause: cause.to_string(), field: None }
    }

    pub(crate) fn of_field(field: &str, cause: impl ToString) -> Refusal {
        Refusal { field: Some(field.chars().take(40).collect()), ..Refusal::new(StatusCode::BAD_REQUEST, cause) }
    }
}

impl From<SetupError> for Refusal {
    fn from(error: SetupError) -> Refusal {
        Refusal::of_field(error.field, error.cause)
    }
}

impl From<Status> for Refusal {
    fn from(status: Status) -> Refusal {
        let code = match status.code() {
            Code::InvalidArgument => StatusCode::BAD_REQUEST,
            Code::Unauthenticated => StatusCode::UNAUTHORIZED,
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::ResourceExhausted => StatusCode::TOO_MANY_REQUESTS,
            Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Refusal { field: field_at_fault(&status), ..Refusal::new(code, status.message()) }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, answer(&json!({ "error": self.cause, "field": self.field }))).into_response()
    }
}

/// Runs work that can take a while, away from the scheduler's thread.
pub(crate) async fn aside<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, error))?
}
