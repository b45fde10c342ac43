//! What the first release had in this crate, and now has a crate of its own.

pub use plygrid_analysis::{self as analysis, Lines, prove, records};
pub use plygrid_pictures as graph;
pub use plygrid_player as play;
pub use plygrid_run::{
    Embedded, EmbeddedPlan, RunError as LabError, describe, games, read_file, read_text, solve_sequentially,
};
