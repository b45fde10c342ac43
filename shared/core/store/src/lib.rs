//! One process's replica of the transposition store.
//!
//! Lookups are served by the table in memory. sled is its journal, written off the search path and replayed at
//! start. A late, lost, repeated or evicted entry only costs time, so replicas need no consensus.

mod archive;
mod batch;
mod database;
mod epoch;
mod error;
mod frames;
mod generation;
mod journal;
pub mod offline;
mod replica;
mod seal;
mod throttle;
mod writer;

pub use batch::{Batch, ENTRY_BYTES};
pub use database::{guarded, open_database, set_aside, sled_error};
pub use error::StoreError;
pub use frames::{frame, frames};
pub use replica::{CHEAP_WORK, DURABLE_WORK, Disk, MIN_DISK_BYTES, Replica};
pub use seal::{seal, unseal};
pub use throttle::Throttle;
