//! `plygrid lab plot`

use std::path::PathBuf;

use clap::Args;
use plygrid_lab::speedup::{Against, compare};
use serde_json::json;

use crate::failure::Failure;
use crate::options::choice;
use crate::output::{Output, write_file};

const AXES: [(&str, Against, &str); 2] = [("latency", Against::Latency, ""), ("cores", Against::Cores, "")];

#[derive(Args)]
pub(crate) struct Options {
    /// The folders that `lab speedup` wrote, or their summary.json
    #[arg(value_name = "DIR", required = true)]
    sweeps: Vec<PathBuf>,
    /// What to draw speedup against
    #[arg(long, value_name = "AXIS", value_parser = choice(AXES), ignore_case = true, default_value = "latency")]
    against: Against,
    /// The SVG file to write
    #[arg(long, value_name = "FILE", default_value = "speedup.svg")]
    out: PathBuf,
}

pub(super) fn run(options: &Options, output: Output) -> Result<(), Failure> {
    write_file(&options.out, compare(&options.sweeps, options.against)?.as_bytes())?;
    let figure = options.out.display().to_string();
    output.print(&json!({ "figure": figure }), &format!("The figure is {figure}"))
}
