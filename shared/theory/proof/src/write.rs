//! Writing proofs, with a solver's advice. Nothing here is trusted: the checker judges what it writes.

mod lemmas;
mod lines;
mod threats;

use plygrid_memory::Shortage;

pub use lemmas::{Adviser, Author, Chapter};
pub use lines::Prover;
pub use threats::prove_by_chains;

/// Why no proof was made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProverError {
    /// It would pass the limit.
    #[error("the proof has more than {0} positions")]
    TooLarge(usize),
    /// There is no memory to go on.
    #[error(transparent)]
    Shortage(#[from] Shortage),
    /// The source of moves failed.
    #[error("{0}")]
    Solver(String),
    /// It was told to stop.
    #[error("the proof was stopped")]
    Stopped,
    /// It gave none.
    #[error("the solver has no move where its own result needs one")]
    NoMove,
}
