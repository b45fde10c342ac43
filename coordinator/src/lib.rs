//! The coordinator: it keeps the jobs, holds the top of each search tree and relays the store.
//!
//! [`Cluster`] makes every decision and touches no clock or socket, so that a simulator can drive the same code as
//! [`Server`] does.

mod cluster;
mod delay;
mod error;
mod job;
mod ledger;
mod loading;
pub mod policy;
mod relay;
mod roster;
mod schedule;
mod server;
mod tree;
mod views;

pub use cluster::{Cluster, Event, Output, Settings, Submission};
pub use delay::{DelayLine, InFlight};
pub use error::JobError;
pub use ledger::{LedgerCheck, check_ledger};
pub use loading::Repertoire;
pub use server::{Console, Pages, Server, ServerError, ServerOptions};
pub use views::{Overview, TreeView};

/// Names a worker's stream. A worker that dials again gets a new one.
pub type WorkerId = u64;
/// Names a job.
pub type JobId = u64;
/// Names a task. One that is issued again gets a new one.
pub type TaskId = u64;
