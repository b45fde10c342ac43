//! A worker: it dials the coordinator, and searches the tasks that it is sent on threads of its own.
//!
//! [`Control`] and [`Runner`] hold every decision and touch no clock or socket, so that a simulator can drive the
//! same code as [`Worker`] does.

mod control;
mod link;
mod mesh;
mod peers;
mod runner;
mod team;
mod threads;
mod transfer;

pub use control::{Action, Assignment, Control, Event, Signal, absorb_entries, report_contradiction};
pub use link::{Worker, WorkerError};
pub use mesh::{LOOKS_PER_PACKET, Links, Mesh};
pub use peers::Peering;
pub use runner::{Port, Runner, Signals};
pub use transfer::{Receipt, Transfer};
