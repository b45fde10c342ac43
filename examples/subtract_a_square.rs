//! A combinatorial game from outside: a move takes a square number of beans from the heap.
//!
//! `cargo run --release --example subtract_a_square -- value "squares:29 + nim:3"`

use std::process::ExitCode;

use plygrid::game::Side;
use plygrid::ruleset::{Kind, Position, Reading, Ruleset};

/// A position's `extra` is the heap.
struct Squares;

fn heap(beans: u64) -> Position {
    Position { extra: beans, ..Position::default() }
}

impl Ruleset for Squares {
    fn name(&self) -> String {
        "squares".into()
    }

    fn board(&self) -> String {
        String::new()
    }

    fn kind(&self) -> Kind {
        Kind::Impartial
    }

    fn options(&self, position: &Position, _: Side, options: &mut Vec<Position>) {
        options.extend((1..=position.extra.isqrt()).map(|root| heap(position.extra - root * root)));
    }

    fn write(&self, position: &Position) -> String {
        position.extra.to_string()
    }

    fn name_move(&self, before: &Position, after: &Position, _: Side) -> String {
        format!("take{}", before.extra - after.extra)
    }
}

fn read(text: &str) -> Result<Reading, String> {
    let beans: u8 = text.parse().map_err(|_| format!("{text:?} is not a heap from 0 to 255"))?;
    Ok(Reading::of(Squares, heap(beans.into())))
}

fn main() -> Result<ExitCode, plygrid::SetupError> {
    plygrid::register_ruleset("the size of the heap", "squares:29", read)?;
    Ok(plygrid::main())
}
