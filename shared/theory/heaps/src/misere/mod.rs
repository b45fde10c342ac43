//! Misère play: genus symbols and the search that finds them.

mod adder;
mod forms;
mod search;
mod symbol;

pub(crate) use adder::Adder;
pub use search::{GenusError, Heap, genus};
pub use symbol::{Genus, Outcome, ParseGenusError};
