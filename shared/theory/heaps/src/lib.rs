//! Octal games: nim values and periods, misère genus, oracles and quotients.
//!
//! Nothing here reads a clock, a file or a thread. Long computations either advance in bounded steps
//! ([`NimSequence::extend`]) or poll a `stop` callback, which is given the work done so far and returns true to stop.

mod code;
mod lines;
mod meter;
mod mex;
mod misere;
mod normal;
mod oracle;
mod period;
mod quotient;

/// Numbers its members in the order of their arrival.
type Numbering<T> = indexmap::IndexSet<T, foldhash::fast::RandomState>;

pub use code::{Code, CodeError, MAX_DIGITS};
pub use lines::LineError;
pub use mex::nim_values;
pub use misere::{Genus, GenusError, Heap, Outcome, ParseGenusError, genus};
pub use normal::{CheckpointError, FIRST_HEAPS, MAX_HEAPS, NimSequence, SequenceError, Step};
pub use oracle::{
    Answer, BeyondOracle, BuildLimits, Built, Counterexample, MAX_COUNTERS, MAX_ORACLE_BYTES, MAX_ORACLE_HEAP,
    MAX_TABLE_ENTRIES, Move, Oracle, Shortfall, Standing, Verification, VerifyError, verify,
};
pub use period::Period;
pub use quotient::{Deriver, Halt, MAX_ORDER, MAX_QUOTIENT_HEAP, Named, Quotient, QuotientError};
