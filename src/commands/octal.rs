//! `plygrid octal`

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use plygrid_catalog::describe_sequence;
use plygrid_heaps::{Code, FIRST_HEAPS, MAX_HEAPS, NimSequence};
use plygrid_memory::Claim;
use plygrid_proto::{JobSpec, OctalRequest, job_spec::Calculation};
use plygrid_run::{Batch, Files, Interrupt};
use serde_json::Value;

use crate::failure::Failure;
use crate::options::{self, ResumeOption};
use crate::output::{Output, note, short_count, write_file};
use crate::process::interruptibly;
use crate::progress::Progress;
use crate::report::print_reports;
use crate::target::TargetOptions;

/// Steps between looks at the clock: some milliseconds' worth.
const STRIDE: u64 = 20_000_000;
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(30);
/// A value that is printed is held as JSON, and several times as text.
const BYTES_PER_SHOWN: usize = 128;

#[derive(Args)]
pub(crate) struct Options {
    /// Octal codes, such as 0.77; several are spread over the workers
    #[arg(value_name = "CODE", required_unless_present = "digits", conflicts_with = "digits")]
    codes: Vec<Code>,
    /// Sweep every code of up to this many digits instead
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=5))]
    digits: Option<u32>,
    /// Compute at most this many heaps; a proved period ends the run sooner
    #[arg(long, value_name = "N", value_parser = options::count_up_to(MAX_HEAPS, "heaps"), default_value = "100k")]
    heaps: usize,
    /// For one code: how many values to print
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=10_000_000), conflicts_with_all = ["workers", "cluster"])]
    show: Option<u32>,
    /// For one code: draw the values in this SVG file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["workers", "cluster"])]
    plot: Option<PathBuf>,
    /// For one code: resume from this file if it exists, and save to it every 30 s and at the end
    #[arg(long, value_name = "FILE", conflicts_with_all = ["workers", "cluster"])]
    checkpoint: Option<PathBuf>,
    #[command(flatten)]
    resume: ResumeOption,
    #[command(flatten)]
    target: TargetOptions,
}

pub(crate) fn run(options: Options, files: &Files, output: Output) -> Result<(), Failure> {
    if options.codes.len() == 1 && options.resume.resume.is_some() {
        return Err(Failure::BadInput("--resume is for several codes; one takes --checkpoint".into()));
    }
    if let ([code], false) = (&options.codes[..], options.target.names_a_cluster()) {
        return one(*code, options, output);
    }
    if options.plot.is_some() || options.checkpoint.is_some() || options.show.is_some() {
        return Err(Failure::BadInput("--show, --plot and --checkpoint are for a single code".into()));
    }
    let every =
        |digits: u32| (1..8u32.pow(digits)).map(move |code| format!("0.{code:0width$o}", width = digits as usize));
    let swept = options.digits.into_iter().flat_map(every).map(|code| code.trim_end_matches('0').to_owned());
    let codes = Vec::from_iter(options.codes.iter().map(Code::to_string).chain(swept));
    let calculation = Some(Calculation::Octal(OctalRequest { heaps: options.heaps as u64 }));
    let spec =
        |code: &String| JobSpec { position: code.clone(), calculation: calculation.clone(), ..JobSpec::default() };
    if let [code] = &codes[..] {
        return print(&options.target.calculate(spec(code), files)?, output);
    }
    let cell = |value: &Value| if value.is_null() { "-".into() } else { value.to_string() };
    let row =
        |report: &Value| ["period", "preperiod", "largest_value", "heaps"].map(|name| cell(&report[name])).join("\t");
    let batch = Batch::of(codes.iter().map(spec).collect(), files)?.resuming(
        "octal",
        options.resume.resume.as_deref(),
        files,
    )?;
    print_reports(batch, &options.target, files, "# code\tperiod\tpreperiod\tlargest value\theaps", row, output)
}

fn one(code: Code, options: Options, output: Output) -> Result<(), Failure> {
    let mut sequence = match options.checkpoint.as_deref().filter(|path| path.exists()) {
        Some(path) => NimSequence::from_bytes(&code, &plygrid_run::read_file(path, 3 * MAX_HEAPS as u64)?)
            .map_err(|error| Failure::BadInput(format!("cannot resume from {}: {error}", path.display())))?,
        None => NimSequence::new(&code),
    };
    let (heaps, checkpoint) = (options.heaps, options.checkpoint);
    let (sequence, is_finished) = interruptibly(move |interrupt| {
        extend(&mut sequence, heaps, checkpoint.as_deref(), interrupt).map(|is_finished| (sequence, is_finished))
    })??;
    if !is_finished {
        note(&format!("interrupted after {} heaps", sequence.values().len()));
    }
    let (shown, mut claim) = (options.show.map_or(FIRST_HEAPS, |shown| shown as usize), Claim::default());
    let known = if sequence.period().is_some() { shown } else { sequence.values().len() };
    claim.cover(shown.min(known) * BYTES_PER_SHOWN).map_err(Failure::failed)?;
    print(&describe_sequence(&sequence, shown), output)?;
    options.plot.map_or(Ok(()), |path| write_file(&path, sequence.plot_svg().as_bytes()))
}

/// Returns whether it got as far as it was asked to.
fn extend(
    sequence: &mut NimSequence,
    heaps: usize,
    checkpoint: Option<&Path>,
    interrupt: &Interrupt,
) -> Result<bool, Failure> {
    let (progress, mut saved) = (Progress::of(1), None::<Instant>);
    loop {
        let step = sequence.extend(heaps, STRIDE);
        let is_last = step.as_ref().map_or(true, |step| step.finished) || interrupt.is_raised();
        // The first save shows at once whether the file can be written.
        if let Some(path) =
            checkpoint.filter(|_| is_last || saved.is_none_or(|saved| saved.elapsed() >= CHECKPOINT_INTERVAL))
        {
            write_file(path, &sequence.to_bytes())?;
            saved = Some(Instant::now());
        }
        if is_last {
            return step.map(|step| step.finished).map_err(Failure::failed);
        }
        let [done, wanted] = [sequence.values().len(), heaps].map(|count| short_count(count as f64));
        progress.say(|| format!("{done} of {wanted} heaps, with values up to {}", sequence.largest_value()));
    }
}

fn print(report: &Value, output: Output) -> Result<(), Failure> {
    let values = Vec::from_iter(report["values"].as_array().into_iter().flatten().map(Value::to_string));
    let lines = Vec::from_iter(values.chunks(20).map(|line| line.join(" ")));
    let period = match &report["period"] {
        Value::Null => format!("none proved within {} heaps", report["heaps"]),
        period => format!("{period} from heap {}, proved", report["preperiod"]),
    };
    let values = lines.join(&format!("\n{:11}", ""));
    output.print(report, &format!("Period     {period}\nLargest    {}\nValues     {values}", report["largest_value"]))
}
