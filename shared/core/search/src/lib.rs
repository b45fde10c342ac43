//! Alpha-beta search for any game, exact or selective, and the table that it keeps in memory.
//!
//! A [`Problem`] is a root position with its game erased. A [`Searcher`] runs one [`Task`] of it at a time and talks
//! to the outside only through a [`Host`]. [`Deepening`] says which searches a job consists of.

mod alone;
mod alphabeta;
mod aspiration;
mod calculated;
mod census;
mod deepening;
mod history;
mod host;
mod link;
mod mates;
mod move_weights;
mod occupancy;
mod outlook;
mod problem;
mod questions;
mod ranker;
mod root;
mod selectivity;
mod setup;
mod split_point;
mod table;

pub use alone::{Memory, Step, search_alone};
pub use aspiration::Aspiration;
pub use calculated::{Calculate, Calculated};
pub use census::{Census, Method};
pub use deepening::{Deepening, Finding, Query, Verdict};
pub use history::History;
pub use host::{Alone, Company, Frame, Helper, Host, Kept, Orders, Tally};
pub use link::{HostLink, RETRIEVED_WORK};
pub use mates::Mates;
pub use move_weights::{MoveWeights, WEIGHTS, WeightPool, log2};
pub use occupancy::Occupancy;
pub use outlook::{Forecast, Outlook, Standing};
pub use problem::{Answer, Child, Depths, Describe, Horizon, Problem, SearchError, Searcher, Seats, Task, Tree, Work};
pub use questions::{Prospect, Questions, Settled, Solution};
pub use root::Root;
pub use selectivity::{Margin, Selectivity, Technique};
pub use setup::SetupError;
pub use split_point::{SplitPoints, back_off};
pub use table::{Contradiction, Entry, Origin, Probe, Table};

/// For a thread that searches. The deepest search uses well under a tenth of this.
pub const STACK_BYTES: usize = 16 << 20;
