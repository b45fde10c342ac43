//! International, English, Russian and Brazilian draughts: rules, notation and evaluation.

mod board;
mod calm;
mod capture;
mod draws;
mod endings;
mod evaluation;
mod fen;
mod learned;
mod notation;
mod position;
mod rules;
mod squares;
mod variant;

pub use draws::DrawRules;
pub use evaluation::{SmallBoard, SquareValues, Structure};
pub use fen::FenError;
pub use learned::{Fit, Learned, Sample, Weights, WeightsError};
pub use position::{Move, Position};
pub use rules::Draughts;
pub use squares::{MoveSquares, Piece};
pub use variant::{Brazilian, English, International, Rules, Russian, Variant};
