//! `plygrid lab tree`

use clap::Args;
use plygrid_lab::tree;
use plygrid_run::{Files, Interrupt};
use serde_json::json;

use super::{PositionSet, progress_bar};
use crate::failure::Failure;
use crate::output::Output;

#[derive(Args)]
pub(crate) struct Options {
    /// The depth; the full tree is searched, so each ply takes about ten times as long
    #[arg(long, value_name = "N", default_value_t = 6, value_parser = clap::value_parser!(u8).range(1..=40))]
    depth: u8,
    #[command(flatten)]
    positions: PositionSet,
}

pub(crate) fn run(options: &Options, files: &Files, output: Output) -> Result<(), Failure> {
    let positions = options.positions.load(files)?;
    let bar = progress_bar(positions.len(), "positions");
    let shape =
        tree::measure(&positions, &options.positions.eval, options.depth, &Interrupt::default(), || bar.inc(1))?;
    drop(bar);
    let mut text = format!(
        "{} positions to depth {}: branching factor {:.2}, {} leaves (equal to perft)\n\n{:<12}{:>14}{:>8}{:>10}\n",
        shape.positions, shape.depth, shape.branching_factor, shape.leaves, "method", "nodes", "saves", "per ply"
    );
    for row in &shape.methods {
        text += &format!(
            "{:<12}{:>14}{:>7.1}%{:>10.2}\n",
            row.method,
            row.nodes,
            100.0 * row.saves,
            row.effective_branching_factor
        );
    }
    output.print(&json!(shape), &text)
}
