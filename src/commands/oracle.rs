//! `plygrid oracle`

use std::path::{Path, PathBuf};

use clap::Subcommand;
use plygrid_heaps::{BuildLimits, Code, MAX_COUNTERS, MAX_ORACLE_HEAP, MAX_TABLE_ENTRIES, Move, Oracle, Verification};
use plygrid_proto::{JobSpec, OracleRequest, job_spec::Calculation};
use plygrid_run::{Batch, Files, Row};
use serde_json::{Value, json};

use super::genus;
use crate::failure::Failure;
use crate::options::{self, ResumeOption};
use crate::output::{Output, short_count, write_file};
use crate::process::interruptibly;
use crate::progress::Progress;
use crate::target::TargetOptions;

#[derive(Subcommand)]
pub(crate) enum Action {
    /// Derive an oracle for misère play of an octal game
    Build {
        /// The game, such as 0.351
        code: Code,
        /// Stop at this heap if no period has been proved
        #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u16).range(1..=MAX_ORACLE_HEAP as i64))]
        heaps: u16,
        /// Stop if the addition table would need more entries than this, at most 100k [default: 20k]
        #[arg(long, value_name = "N", value_parser = options::count_up_to(MAX_TABLE_ENTRIES, "entries"))]
        table_entries: Option<usize>,
        /// Stop after this much work, roughly in table look-ups [default: 4G]
        #[arg(long, value_name = "N", value_parser = options::count)]
        steps: Option<u64>,
        /// Where to write it [default: CODE.oracle]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Give the genus, outcome and a winning move of any heaps
    Query {
        /// The oracle
        file: PathBuf,
        /// The heaps, such as 9,9,6,1000000
        #[arg(required = true, value_delimiter = ',', value_parser = |text: &str| text.trim().parse::<u64>())]
        heaps: Vec<u64>,
    },
    /// Compare an oracle with the rules on every position up to a size
    Verify {
        /// The oracle
        file: PathBuf,
        /// The most counters in a position
        #[arg(long, value_name = "N", default_value_t = 40, value_parser = clap::value_parser!(u32).range(..=MAX_COUNTERS as i64))]
        counters: u32,
        /// The number of jobs to cut the work into
        #[arg(long, value_name = "N", default_value_t = 16, value_parser = clap::value_parser!(u32).range(1..=10_000))]
        shares: u32,
        /// Write the result into the file's standing; this drops its comments
        #[arg(long)]
        record: bool,
        #[command(flatten)]
        resume: ResumeOption,
        #[command(flatten)]
        target: Box<TargetOptions>,
    },
}

pub(crate) fn run(action: Action, files: &Files, output: Output) -> Result<(), Failure> {
    match action {
        Action::Build { code, heaps, table_entries, steps, out } => {
            let usual = BuildLimits::default();
            let (table_entries, work) = (table_entries.unwrap_or(usual.table_entries), steps.unwrap_or(usual.work));
            build(
                code,
                BuildLimits { heaps: heaps.into(), table_entries, work },
                &out.unwrap_or(format!("{code}.oracle").into()),
                output,
            )
        }
        Action::Query { file, heaps } => query(&read(&file, files)?, &heaps, output),
        Action::Verify { file, counters, shares, record, resume, target } => {
            let mut oracle = read(&file, files)?;
            let verification = verify(&oracle, counters, shares, &resume, &target, files)?;
            oracle.record(&verification);
            if record {
                write_file(&file, oracle.to_string().as_bytes())?;
            }
            print_verification(&oracle, verification, output)
        }
    }
}

fn read(path: &Path, files: &Files) -> Result<Oracle, Failure> {
    let parsed = files.read_text(path)?.parse();
    let mut oracle: Oracle = parsed.map_err(|error| Failure::BadInput(format!("{}, {error}", path.display())))?;
    oracle.repeat_proof();
    Ok(oracle)
}

/// Every answer says how far it can be trusted.
fn print(oracle: &Oracle, mut json: Value, text: &str, output: Output) -> Result<(), Failure> {
    (json["code"], json["standing"]) = (json!(oracle.code().to_string()), json!(oracle.standing().to_string()));
    output.print(&json, &format!("{text}Oracle     {} is {}", oracle.code(), oracle.standing()))
}

fn build(code: Code, limits: BuildLimits, path: &Path, output: Output) -> Result<(), Failure> {
    let built = interruptibly(move |interrupt| {
        let progress = Progress::of(1);
        Oracle::build(&code, limits, |work| {
            progress.say(|| format!("{} steps", short_count(work as f64)));
            interrupt.is_raised()
        })
    })?;
    let (oracle, shortfall) = (&built.oracle, built.shortfall.map(|shortfall| shortfall.to_string()));
    write_file(path, oracle.to_string().as_bytes())?;
    let symbols = Vec::from_iter(('A'..).zip(oracle.symbols()));
    let json = json!({
        "file": path.to_string_lossy(),
        "period": oracle.period().map(|period| period.period),
        "preperiod": oracle.period().map(|period| period.preperiod),
        "heaps": oracle.heap_labels(),
        "symbols": Value::from_iter(symbols.iter().map(|(name, cycle)| json!({ "name": name, "p": cycle.period, "s": cycle.preperiod }))),
        "table_entries": oracle.table_entries(),
        "shortfall": shortfall,
    });
    let period = oracle.period().map(|period| format!("{} from heap {}", period.period, period.preperiod));
    let symbols =
        Vec::from_iter(symbols.iter().map(|(name, cycle)| format!("{name} ({}, {})", cycle.period, cycle.preperiod)));
    let text = format!(
        "Heaps      {}\nSymbols    {}\nPeriod     {}\nFile       {}\n",
        oracle.heap_labels().join(" "),
        if symbols.is_empty() { "none".into() } else { symbols.join(", ") },
        period.unwrap_or(format!("not found: {}", shortfall.unwrap_or_default())),
        path.display()
    );
    print(oracle, json, &text, output)
}

fn list(heaps: &[u64]) -> String {
    if heaps.is_empty() { "nothing".into() } else { Vec::from_iter(heaps.iter().map(u64::to_string)).join(",") }
}

pub(super) fn describe_move(winning: &Move) -> String {
    format!("Move       from a heap of {}, leave {}\n", winning.heap, list(&winning.leaves))
}

fn query(oracle: &Oracle, heaps: &[u64], output: Output) -> Result<(), Failure> {
    let answer = oracle.query(heaps).map_err(|error| Failure::BadInput(error.to_string()))?;
    let (mut json, mut text) = genus::describe(&answer.genus);
    json["winning_move"] = json!(answer.winning_move);
    text.extend(answer.winning_move.as_ref().map(describe_move));
    print(oracle, json, &text, output)
}

fn verify(
    oracle: &Oracle,
    counters: u32,
    shares: u32,
    resume: &ResumeOption,
    target: &TargetOptions,
    files: &Files,
) -> Result<Verification, Failure> {
    let spec = |share| JobSpec {
        position: oracle.to_string(),
        calculation: Some(Calculation::Oracle(OracleRequest { counters, share, shares })),
        ..JobSpec::default()
    };
    let batch = Batch::of((0..shares).map(spec).collect(), files)?.resuming(
        "oracle verify",
        resume.resume.as_deref(),
        files,
    )?;
    let mut verifications = Vec::new();
    let take = |row: Row| {
        verifications.push(serde_json::from_value(row.result));
        Ok(())
    };
    // A share with no report fails the batch.
    target.with_session(files, |session| batch.calculate(session, &Progress::of(1), |_| String::new(), take))?;
    Ok(Verification::merge(verifications.into_iter().collect::<Result<Vec<_>, _>>().map_err(Failure::failed)?))
}

fn print_verification(oracle: &Oracle, verification: Verification, output: Output) -> Result<(), Failure> {
    let Verification { counters, checked, counterexample } = verification;
    let json = json!({ "valid": counterexample.is_none(), "counters": counters, "checked": checked, "counterexample": counterexample });
    print(oracle, json, &format!("Checked    {checked} positions of up to {counters} counters\n"), output)?;
    counterexample.map_or(Ok(()), |wrong| {
        let (heaps, claimed, actual) = (list(&wrong.heaps), wrong.claimed, wrong.actual);
        Err(Failure::Failed(format!(
            "the first counterexample is {heaps}: the oracle gives {claimed}, and the rules {actual}"
        )))
    })
}
