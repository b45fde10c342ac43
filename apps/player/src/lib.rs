//! plygrid as a player of draughts: behind the Hub and DXP protocols, in matches, in training and in tuning.

mod backing;
mod contest;
mod dxp;
mod hub;
mod opponents;
mod own_book;
mod scoresheet;
mod self_play;
mod thinker;
mod training;
mod tuning;

pub use contest::{Contest, MatchEvent, Opponent};
pub use dxp::{DxpGame, DxpPlayer};
pub use hub::{refuse_hub, serve_hub};
pub use own_book::OwnBook;
pub use scoresheet::{Scoresheet, read_openings};
pub use self_play::SelfPlay;
pub use thinker::{Settings, built_tables};
pub use training::{Summary, Training};
pub use tuning::tune;

/// How this program calls itself to others.
pub const NAME: &str = concat!("plygrid ", env!("CARGO_PKG_VERSION"));
