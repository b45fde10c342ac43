//! What can go wrong in reading rules, and in following them.

/// Why a rules file was refused, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {cause}")]
pub struct ParseError {
    /// Counts from 1.
    pub line: usize,
    /// Counts characters from 1.
    pub column: usize,
    /// One line of text.
    pub cause: String,
}

/// A question that the reasoner could not answer, nearly always because one step met a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Overrun {
    /// The step tried too many combinations.
    #[error("the rules take too much work in one step")]
    Work,
    /// The step needed too much memory.
    #[error("the rules derive too many facts in one step, for the limit on a step or for --memory")]
    Facts,
    /// A derived term is too deep or too long.
    #[error("the rules build a term beyond the limits on term depth and size; is a recursion unbounded?")]
    TermDepth,
    /// Too many questions wait on one another.
    #[error("the rules depend on one another too deeply")]
    Nesting,
    /// The interpreter met a cycle through `not`, which can happen in rules that only grounding shows to have none.
    #[error("the interpreter met a fact that waits on its own negation")]
    Paradox,
    /// A goal holds whose value is not an integer.
    #[error("a goal value is not an integer")]
    GoalValue,
    /// The caller gave a role, state or joint move that does not fit the machine.
    #[error("the role, state or joint move does not belong to this game")]
    Foreign,
}

/// A line and column of the text.
#[derive(Clone, Copy, Debug, derive_more::Display)]
#[display("{line}:{column}")]
pub(crate) struct Place {
    pub(crate) line: usize,
    pub(crate) column: usize,
}

impl Place {
    pub(crate) const START: Place = Place { line: 1, column: 1 };

    pub(crate) fn error(self, cause: impl Into<String>) -> ParseError {
        ParseError { line: self.line, column: self.column, cause: cause.into() }
    }
}

/// Returns a [`ParseError`] at a [`Place`] if the condition holds. The cause is written as for `format!`.
macro_rules! fail_if {
    ($condition:expr, $place:expr, $($cause:tt)+) => {
        if $condition {
            return Err($place.error(format!($($cause)+)));
        }
    };
}

pub(crate) use fail_if;
