//! `plygrid value` and `plygrid compare`

use std::path::PathBuf;

use clap::Args;
use plygrid_proto::{JobSpec, ValueRequest, job_spec::Calculation};
use plygrid_run::{Batch, Files};
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::options::{self, ResumeOption};
use crate::output::{Output, as_cell, write_file};
use crate::report::print_reports;
use crate::target::TargetOptions;

#[derive(Args)]
pub(crate) struct Options {
    /// A short game or a sum, such as domineering:3x3 or "tree:^ + nim:1"
    #[arg(required_unless_present = "batch", conflicts_with_all = ["batch", "resume"])]
    position: Option<String>,
    /// Evaluate each line of this file instead
    #[arg(long, value_name = "FILE", conflicts_with = "svg")]
    batch: Option<PathBuf>,
    #[command(flatten)]
    resume: ResumeOption,
    /// Draw the thermograph in this file
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    #[command(flatten)]
    room: Room,
}

#[derive(Args)]
pub(crate) struct CompareOptions {
    /// A short game or a sum
    first: String,
    /// Another
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    second: String,
    #[command(flatten)]
    room: Room,
}

#[derive(Args)]
struct Room {
    /// The most memory for one value
    #[arg(long, value_name = "SIZE", value_parser = options::table_size, default_value = "2GiB")]
    memory: u64,
    #[command(flatten)]
    target: TargetOptions,
}

impl Room {
    fn spec(&self, position: String, request: ValueRequest) -> JobSpec {
        let calculation = Some(Calculation::Value(ValueRequest { memory_bytes: self.memory, ..request }));
        JobSpec { position, calculation, ..JobSpec::default() }
    }
}

pub(crate) fn run(
    Options { position, batch, resume, svg, room }: Options,
    files: &Files,
    output: Output,
) -> Result<(), Failure> {
    let position = files.with_graphs(&position.unwrap_or_default())?;
    let spec = room.spec(position, ValueRequest { thermograph: svg.is_some(), ..ValueRequest::default() });
    let field = |report: &Value, name: &str| report[name].as_str().map(String::from);
    if let Some(path) = batch {
        let row = |report: &Value| {
            ["value", "temperature", "mean"].map(|name| as_cell(&field(report, name).unwrap_or_default())).join("\t")
        };
        let batch = Batch::of_file(&path, &spec, files)?.resuming("value", resume.resume.as_deref(), files)?;
        return print_reports(batch, &room.target, files, "# position\tvalue\ttemperature\tmean", row, output);
    }
    let mut report = room.target.calculate(spec, files)?;
    let picture = report.as_object_mut().and_then(|report| report.remove("thermograph"));
    if let (Some(path), Some(Value::String(picture))) = (svg, picture) {
        write_file(&path, picture.as_bytes())?;
    }
    let labels = [
        ("Value", "value"),
        ("Outcome", "outcome"),
        ("Temperature", "temperature"),
        ("Mean", "mean"),
        ("Left stop", "left_stop"),
        ("Right stop", "right_stop"),
        ("Atomic weight", "atomic_weight"),
    ];
    let rows = labels.into_iter().filter_map(|(label, name)| Some(format!("{label:<15}{}\n", field(&report, name)?)));
    output.print(&report, &String::from_iter(rows))
}

pub(crate) fn compare(
    CompareOptions { first, second, room }: CompareOptions,
    files: &Files,
    output: Output,
) -> Result<(), Failure> {
    let (first, second) = (files.with_graphs(&first)?, files.with_graphs(&second)?);
    let report = room
        .target
        .calculate(room.spec(first, ValueRequest { compared_with: second, ..ValueRequest::default() }), files)?;
    let relation = report["relation"].as_str().unwrap_or_default();
    output.print(&json!({ "relation": relation }), relation)
}
