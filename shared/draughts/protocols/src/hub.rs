//! The Hub protocol, version 2.

mod engine;
mod level;
mod line;

pub use engine::{Engine, EngineCommand, Info};
pub use level::Level;
pub use line::{Line, MAX_LINE_BYTES};
