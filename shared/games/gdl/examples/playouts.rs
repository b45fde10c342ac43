//! The playout benchmark: state changes a second in uniformly random games, on one thread.
//!
//! `cargo run --release -p plygrid-gdl --example playouts -- FILE`

use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, Instant};

use plygrid_gdl::{Description, Machine};

const DURATION: Duration = Duration::from_secs(2);
const GAMES_AT_A_TIME: u64 = 1024;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: playouts FILE")?;
    let machine = Arc::new(Machine::compile(&Description::parse(&std::fs::read_to_string(path)?)?)?);
    let (mut reasoner, started, mut states) = (machine.reasoner(), Instant::now(), 0);
    while started.elapsed() < DURATION {
        states += reasoner.playouts(GAMES_AT_A_TIME, states)?;
    }
    let kind = if machine.is_circuit() { "circuit" } else { "interpreter" };
    println!("{:.0} states a second, on the {kind}", states as f64 / started.elapsed().as_secs_f64());
    Ok(())
}
