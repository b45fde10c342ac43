//! The work that takes many jobs: the analysis of a file of draughts games, the check of compositions, a position's best
//! lines and its proof, and the table of a family of positions.

mod analysis;
mod annotate;
mod compositions;
mod draughts_proof;
mod drawing;
mod family;
mod game_file;
mod html;
mod lines;
mod move_tree;
pub mod pictures;
mod plan;
mod proving;
pub mod records;
mod review;
pub mod tabulation;

use plygrid_game::Score;
use plygrid_game::score::{WIN, plies_to_end};
use plygrid_proto::Job;

pub use analysis::Analysis;
pub use compositions::Compositions;
pub use draughts_proof::{DraughtsProof, Flaw};
pub use game_file::GameFile;
pub use lines::best_lines;
pub use proving::prove;

/// A Hub engine's score for a win at once, and the least that stands for any win with its distance.
const ENGINE_WIN: Score = 10_000;
const ENGINE_DECIDED: Score = 9_001;

/// A job's score as plygrid's search would give it.
pub(crate) fn own_scale(score: Score, job: &Job) -> Score {
    let is_engines = job.spec.as_ref().is_some_and(|spec| !spec.engine.is_empty());
    let is_win = is_engines && (ENGINE_DECIDED..=ENGINE_WIN).contains(&score.abs());
    if is_win { score + score.signum() * (WIN - ENGINE_WIN) } else { score }
}

/// The score of a move, from that of the position after it.
pub(crate) fn one_ply_earlier(score: Score) -> Score {
    if plies_to_end(score).is_some() { score.signum() - score } else { -score }
}
