//! `plygrid perft`

use std::time::Instant;

use clap::Args;
use plygrid_game::{Depth, MAX_DEPTH};
use plygrid_jobs::Load;
use plygrid_proto::JobSpec;
use plygrid_run::Files;
use plygrid_search::SearchError;
use serde_json::json;

use crate::failure::{Failure, job_failure};
use crate::options::PositionOptions;
use crate::output::{Output, short_count};

#[derive(Args)]
pub(crate) struct Options {
    #[command(flatten)]
    position: PositionOptions,
    /// The length of the sequences, in plies
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(Depth).range(..=i64::from(MAX_DEPTH)))]
    depth: Depth,
}

pub(crate) fn run(Options { position, depth }: Options, files: &Files, output: Output) -> Result<(), Failure> {
    // Perft ignores draws, so their counters need not be kept.
    let problem = JobSpec { draw_rules: "none".into(), ..position.spec(files)? }.load_with_moves()?;
    let started = Instant::now();
    let failure = |error: SearchError| job_failure(error.to_string(), matches!(error, SearchError::BadRules(_)));
    let leaves = problem.perft(depth).map_err(failure)?;
    let seconds = started.elapsed().as_secs_f64();
    let text =
        format!("{leaves} leaves in {seconds:.3} s ({} a second)", short_count(leaves as f64 / seconds.max(1e-6)));
    output.print(&json!({ "depth": depth, "leaves": leaves, "seconds": seconds }), &text)
}
