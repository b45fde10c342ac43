//! Why a problem cannot be built.

/// What is wrong with a job as it is stated, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct SetupError {
    /// The name of the field at fault, such as `position` or `moves`.
    pub field: &'static str,
    /// For the user.
    pub cause: String,
}

impl SetupError {
    /// The fault of one field.
    pub fn new(field: &'static str, cause: impl ToString) -> SetupError {
        SetupError { field, cause: cause.to_string() }
    }

    /// Fails with this cause unless the field `is_sound`.
    pub fn unless(is_sound: bool, field: &'static str, cause: impl ToString) -> Result<(), SetupError> {
        if is_sound { Ok(()) } else { Err(SetupError::new(field, cause)) }
    }
}
