//! Reads the Game Description Language, and plays its games fast.
//!
//! Text becomes a [`Description`], which is compiled once to a [`Machine`]. Each thread then asks its own
//! [`Reasoner`] about states and moves.
//!
//! ```
//! use plygrid_gdl::{Description, Machine};
//!
//! let rules = "(role cat) (legal cat nap) (<= (next rested) (does cat nap)) (<= terminal (true rested))";
//! let machine = std::sync::Arc::new(Machine::compile(&Description::parse(rules)?)?);
//! let mut reasoner = machine.reasoner();
//! let start = reasoner.initial()?;
//! let mut moves = Vec::new();
//! reasoner.legal(&start, 0, &mut moves)?;
//! let end = reasoner.next(&start, &moves)?;
//! assert_eq!(reasoner.write_state(&end), ["rested"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod circuit;
mod description;
mod engine;
mod error;
mod formula;
mod graph;
mod ground;
mod interpreter;
mod lower;
mod machine;
mod program;
mod project;
mod reasoner;
mod rule;
mod state;
mod stratify;
mod symbols;
mod syntax;
mod terms;

pub use description::Description;
pub use error::{Overrun, ParseError};
pub use machine::Machine;
pub use reasoner::Reasoner;
pub use state::{Move, State};
