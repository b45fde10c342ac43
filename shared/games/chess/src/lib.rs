//! Chess on `cozy-chess`: enough for perft, mate search and replaying PGN. Strength is not a goal.

mod fen;
mod material;
mod notation;
mod pgn;
mod position;
mod rules;

pub use fen::without_clocks;
pub use material::Material;
pub use pgn::{MAX_NESTING, read_pgn, warnings};
pub use position::Position;
pub use rules::{Chess, DrawRules};
