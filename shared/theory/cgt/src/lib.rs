//! Values of short combinatorial games under normal play.
//!
//! A [`Values`] holds each canonical form once, so two games are equal exactly when their [`Value`]s are.
//!
//! ```
//! use plygrid_cgt::{Dyadic, Values};
//!
//! let mut values = Values::default();
//! let [three, one] = [3, 1].map(|whole| values.simple(Dyadic::integer(whole).into()));
//! let game = values.construct(&[three], &[one]);
//! assert_eq!(values.write(game)?, "{3|1}");
//! assert_eq!(values.mean(game).to_string(), "2");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arena;
mod atomic_weight;
mod canonical;
mod dyadic;
mod game_tree;
mod infinitesimals;
mod listing;
mod order;
mod parse;
mod print;
mod scanner;
mod simple;
mod sum;
mod svg;
mod thermograph;

pub use arena::{Value, Values};
pub use canonical::mex;
pub use dyadic::Dyadic;
pub use game_tree::{Follower, GameTree};
pub use print::TooLong;
pub use scanner::ParseError;
pub use simple::Simple;
pub use thermograph::Thermograph;
