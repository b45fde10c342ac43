//! `plygrid moves`

use clap::Args;
use plygrid_jobs::Load;
use plygrid_run::Files;
use serde_json::json;

use crate::failure::Failure;
use crate::options::PositionOptions;
use crate::output::Output;

#[derive(Args)]
pub(crate) struct Options {
    #[command(flatten)]
    position: PositionOptions,
}

pub(crate) fn run(options: Options, files: &Files, output: Output) -> Result<(), Failure> {
    let spec = options.position.spec(files)?;
    let problem = spec.load_with_moves()?;
    let mut moves = problem.moves(spec.move_style());
    // Ties in GDL are broken in the order of the rules, so that order is kept.
    if problem.seats().is_none() {
        moves.sort_by_cached_key(|text| {
            text.split(['-', 'x']).map(|part| (part.len(), part.to_owned())).collect::<Vec<_>>()
        });
    }
    output.print(&json!({ "position": problem.position(), "moves": moves }), &moves.join("\n"))
}
