//! The protocols by which draughts programs talk: Hub 2 over pipes, and DXP over TCP.
//!
//! Nothing here knows the rules. A position is the side to move, `W` or `B`, and a letter of `wbWBe` for each square.
//! A move is `32-28`, or start, end and captured squares joined by `x`.

pub mod dxp;
pub mod hub;
mod limits;
mod waiting;

pub use limits::{Clock, Limits};
pub use waiting::{Fault, Patience};
