//! The rules of combinatorial games, a file each, and play in a sum of them.
//!
//! A [`Ruleset`] gives either side's options and knows nothing of turns. A [`Contest`] adds the turn and the way the
//! game is won. Each game's `read` takes the text after its name.

#[macro_use]
mod heading;

mod bits;
mod contest;
mod floor;
mod graph;
mod grid;
mod heaps;
mod hexagons;
mod last_move;
mod law;
mod lead;
mod lines;
mod names;
mod position;
mod ruleset;
mod text;
mod triangle;
mod turns;

pub mod adjex;
pub mod amazons;
pub mod atropos;
pub mod candynim;
pub mod chomp;
pub mod clobber;
pub mod clobbineering;
pub mod colouring;
pub mod connectscore;
pub mod cram;
pub mod domineering;
pub mod fish;
pub mod fjords;
pub mod flume;
pub mod hex;
pub mod impartial;
pub mod konane;
pub mod madrooks;
pub mod nim;
pub mod nodekayles;
pub mod nogo;
pub mod octal;
pub mod oddscoring;
pub mod poset;
pub mod pushpush;
pub mod rule110;
pub mod rule60;
pub mod threesixnine;
pub mod toads;
pub mod tree;
pub mod twixt;
pub mod whex;
pub mod wythoff;

use text::{Parsed, fail_if};

pub use bits::{Bits, Cells, WideCells, each, regions};
pub use contest::{Contest, Situation};
pub use floor::{Floor, Switch};
pub use graph::{Graph, read_graph_file};
pub use grid::{Direction, Grid};
pub use law::Law;
pub use plygrid_cgt::{Dyadic, Simple};
pub use position::{LEFT, Position, RIGHT, side_name};
pub use ruleset::{Appraisal, Candidate, Component, Kind, Reading, Ruleset, Sign};
pub use text::Fault;
