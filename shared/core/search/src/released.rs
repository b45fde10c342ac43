//! The first release's names for what has been renamed.

pub use crate::Helper as Lane;
