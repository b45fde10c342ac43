//! The work that takes many jobs: the analysis of a file of draughts games, the check of compositions, a position's
//! proof, and the table of a family of positions.

mod analysis;
mod annotate;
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

use plygrid_jobs::{one_ply_earlier, own_scale};

pub use analysis::Analysis;
pub use compositions::Compositions;
pub use draughts_proof::{DraughtsProof, Flaw};
pub use game_file::GameFile;
pub use plygrid_pdn::Game;
pub use proving::Proving;
