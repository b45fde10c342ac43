//! DXP, the DamExchange protocol, version 1.

mod link;
mod message;

pub use link::Link;
pub use message::{MAX_MESSAGE_BYTES, Message, Reason, Request, writable_time};

/// The port on which a program listens, unless it is told another.
pub const DEFAULT_PORT: u16 = 27531;
