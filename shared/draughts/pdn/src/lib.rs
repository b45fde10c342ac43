//! Portable Draughts Notation 3.0, read as it is found and written strictly.
//!
//! [`read`] gives the games of a file or of some bytes. A [`Game`] displays as strict PDN.
//!
//! ```
//! use plygrid_draughts::Variant;
//! use plygrid_pdn::Game;
//!
//! let tags = vec![("Result".into(), "1-1".into())];
//! let text = Game::from_moves(Variant::International, tags, "start", ["32-28", "19-23"]).unwrap().to_string();
//! let game = plygrid_pdn::read(text.as_bytes(), None).next().unwrap();
//! assert_eq!(game.record().moves, ["32-28", "19-23"]);
//! ```

mod game;
mod game_type;
mod line;
mod reader;
mod replay;
mod split;
mod tags;
mod tokens;
mod writer;

pub use game::{Game, Item};
pub use reader::{bytes_to_read, read};
