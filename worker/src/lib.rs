//! A worker: it dials the coordinator, and searches the tasks that it is sent on threads of its own.
//!
//! [`Control`] and [`Runner`] hold every decision and touch no clock or socket, so that a simulator can drive the
//! same code as [`Worker`] does.

mod control;
mod courier;
mod engines;
mod link;
mod runner;
mod threads;

pub use control::{Action, Assignment, Control, Event, Signal, absorb_entries, report_contradiction};
pub use courier::{Errand, Receipt};
pub use link::{Worker, WorkerError};
pub use runner::{Port, Runner, Signals};
