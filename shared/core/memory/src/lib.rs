//! Shares a process's memory among its jobs.
//!
//! Whatever can grow without bound holds a [`Claim`], and covers its size before it grows. When the [`room`] runs out,
//! what is [`Idle`] is dropped first, then caches are emptied, and then the job that has grown largest fails.
//!
//! Sizes are their holders' estimates. The allocator is not watched, so a search pays nothing for this.

mod allocator;
mod claim;
mod idle;
mod ledger;

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

pub use allocator::trim;
pub use claim::Claim;
pub use idle::Idle;

/// While a hash table doubles it takes this many times its size, since the old one is freed last.
pub const DOUBLING: usize = 3;

static ROOM: AtomicUsize = AtomicUsize::new(usize::MAX);

/// The bytes that all claims together may cover. There is no limit until one is set.
pub fn room() -> usize {
    ROOM.load(Relaxed)
}

/// Sets the [`room`], before any job starts.
pub fn set_room(bytes: usize) {
    ROOM.store(bytes, Relaxed);
}

/// A claim was refused. The text is for the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is not enough memory: --memory leaves {} MiB for the jobs of this process", room() >> 20)]
#[non_exhaustive]
pub struct Shortage;
