//! The work that takes many jobs: the analysis of a file of draughts games, opening books, the check of compositions, a position's
//! proof, and the table of a family of positions.

mod analysis;
mod annotate;
mod book_building;
mod book_export;
pub mod checking;
mod compositions;
mod draughts_proof;
mod drawing;
mod family;
mod game_file;
mod html;
mod move_tree;
pub mod pictures;
mod plan;
mod proving;
pub mod records;
mod review;
pub mod tabulation;

pub use analysis::Analysis;
pub use book_building::BookBuild;
pub use book_export::BookExport;
pub use compositions::Compositions;
pub use draughts_proof::{DraughtsProof, Flaw};
pub use game_file::{GameFile, Selection};
pub use plygrid_pdn::Game;
pub use proving::Proving;
