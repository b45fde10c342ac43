//! `plygrid lab calibrate`

use std::path::PathBuf;

use clap::Args;
use plygrid_lab::sim::calibrate;
use plygrid_proto::JobSpec;
use plygrid_run::{Files, Interrupt};
use serde_json::json;

use super::progress_bar;
use crate::failure::Failure;
use crate::output::{Output, write_file};

#[derive(Args)]
pub(crate) struct Options {
    /// The position whose search is timed
    #[arg(default_value = "draughts:W:W26,27,32-34,36-40,42,43,45,47-49:B2-4,6,8,9,11-16,18,19,23,24")]
    position: String,
    /// The evaluation of draughts: material, placement, structure or learned
    #[arg(long, value_name = "NAME", default_value = "placement")]
    eval: String,
    /// Time the selective search of draughts, and not the exact one
    #[arg(long)]
    selective: bool,
    /// Save the profile here, for `lab speedup --profile`
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub(crate) fn run(
    Options { position, eval, selective, out }: Options,
    files: &Files,
    output: Output,
) -> Result<(), Failure> {
    let spec = files.with_rules(JobSpec { position, eval, exact: !selective, ..JobSpec::default() })?;
    let bar = progress_bar(1, "rounds");
    let profile = calibrate(&spec, &Interrupt::default(), |done, rounds| {
        bar.set_length(rounds as u64);
        bar.set_position(done as u64);
    })?;
    drop(bar);
    let text = serde_json::to_string_pretty(&profile).map_err(Failure::failed)?;
    output.print(&json!(profile), &text)?;
    out.map_or(Ok(()), |path| write_file(&path, (text + "\n").as_bytes()))
}
