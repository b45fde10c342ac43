//! `plygrid quotient`

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use plygrid_heaps::{Code, Deriver, Halt, MAX_QUOTIENT_HEAP, Named, Outcome, Quotient};
use plygrid_proto::{JobSpec, OracleRequest, job_spec::Calculation};
use plygrid_run::{Files, Interrupt, Session, report_of};
use serde_json::{Value, json};

use super::oracle::describe_move;
use crate::failure::Failure;
use crate::options;
use crate::output::{Output, write_file};
use crate::progress::Progress;
use crate::report::outcome_meaning;
use crate::target::TargetOptions;

const SAVING_INTERVAL: Duration = Duration::from_secs(10);
/// The names on one line of the text.
const NAMES_A_LINE: usize = 12;

#[derive(Args)]
pub(crate) struct Options {
    /// An octal code, such as 0.77
    code: Code,
    /// Stop at this heap if no period has been proved
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u16).range(1..=MAX_QUOTIENT_HEAP as i64))]
    heaps: u16,
    /// Stop deriving after this long, such as 30s
    #[arg(long, value_name = "DURATION", value_parser = options::duration)]
    time: Option<Duration>,
    /// Resume from this file if it exists, and save to it every 10 s and at the end
    #[arg(long, value_name = "FILE", alias = "checkpoint")]
    out: Option<PathBuf>,
    /// Give the outcome and a winning move of these heaps, such as 70,9,1000000
    #[arg(long, value_name = "HEAPS", value_delimiter = ',', value_parser = |text: &str| text.trim().parse::<u64>())]
    query: Vec<u64>,
    /// The number of jobs to cut a verification into
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = clap::value_parser!(u32).range(1..=1000))]
    shares: u32,
    #[command(flatten)]
    target: TargetOptions,
}

pub(crate) fn run(options: Options, files: &Files, output: Output) -> Result<(), Failure> {
    options.target.with_session(files, |session| derive_and_print(&options, session, output))
}

fn derive_and_print(options: &Options, session: &Session, output: Output) -> Result<(), Failure> {
    let start = match options.out.as_deref().filter(|path| path.exists()) {
        Some(path) => resume(path, options, session)?,
        None => Quotient::new(options.code),
    };
    let known = start.largest_heap();
    let mut deriver = Deriver::new(start);
    let halt = derive(&mut deriver, options, session.interrupt())?;
    let quotient = deriver.quotient().clone();
    drop(deriver);
    let has_grown = quotient.largest_heap() > known;
    let is_verified = !has_grown || !session.interrupt().is_raised();
    if has_grown
        && is_verified
        && let Some(fault) = find_fault(&quotient, options.shares, session)?
    {
        return Err(Failure::Failed(format!("the quotient is wrong: {fault}")));
    }
    let (mut json, mut text) = describe(&quotient, halt, is_verified);
    if !options.query.is_empty() {
        text += &answer(&quotient, &options.query, &mut json)?;
    }
    output.print(&json, &text)
}

fn resume(path: &Path, options: &Options, session: &Session) -> Result<Quotient, Failure> {
    let refusal = |cause: String| Failure::BadInput(format!("cannot resume from {}: {cause}", path.display()));
    let quotient = session.files().read_text(path)?.parse::<Quotient>().map_err(|error| refusal(error.to_string()))?;
    if *quotient.code() != options.code {
        return Err(refusal(format!("it is a quotient of {}", quotient.code())));
    }
    find_fault(&quotient, options.shares, session)?.map(refusal).map_or(Ok(quotient), Err)
}

/// Returns what ended it, unless that was a period or the last heap.
fn derive(deriver: &mut Deriver, options: &Options, interrupt: &Interrupt) -> Result<Option<Halt>, Failure> {
    let (progress, started, mut saved) = (Progress::of(1), Instant::now(), None::<Instant>);
    let is_due = || interrupt.is_raised() || options.time.is_some_and(|time| started.elapsed() >= time);
    let mut halt = None;
    loop {
        let quotient = deriver.quotient();
        let is_last = halt.is_some() || quotient.period().is_some() || quotient.largest_heap() >= options.heaps.into();
        // The first save shows at once whether the file can be written.
        if is_last || saved.is_none_or(|saved| saved.elapsed() >= SAVING_INTERVAL) {
            options.out.iter().try_for_each(|path| write_file(path, quotient.to_string().as_bytes()))?;
            saved = Some(Instant::now());
        }
        if is_last {
            return Ok(halt);
        }
        progress.say(|| format!("order {} up to heap {}", quotient.order(), quotient.largest_heap()));
        halt = deriver.add_heap(|_| is_due()).err();
    }
}

fn find_fault(quotient: &Quotient, shares: u32, session: &Session) -> Result<Option<String>, Failure> {
    let text = quotient.to_string();
    let spec = |share| JobSpec {
        position: text.clone(),
        calculation: Some(Calculation::Oracle(OracleRequest { counters: 0, share, shares })),
        ..JobSpec::default()
    };
    let jobs = session.solve_all((0..shares).map(spec).collect(), &Progress::of(1))?;
    let reports = jobs.iter().map(report_of).collect::<Result<Vec<_>, _>>()?;
    if reports.len() < shares as usize {
        return Err(Failure::Interrupted);
    }
    Ok(reports.iter().find_map(|report| report["fault"].as_str()).map(String::from))
}

fn describe(quotient: &Quotient, halt: Option<Halt>, is_verified: bool) -> (Value, String) {
    let Named { generators, relations, losing, pretending_function: mut pretending, .. } = quotient.presentation();
    let (period, largest) = (quotient.period(), quotient.largest_heap());
    let reason = halt.map(|halt| halt.to_string());
    let json = json!({
        "code": quotient.code().to_string(),
        "order": quotient.order(),
        "losing_elements": losing.len(),
        "heaps": largest,
        "complete": period.is_some(),
        "period": period.map(|period| period.period),
        "preperiod": period.map(|period| period.preperiod),
        "generators": generators,
        "relations": relations,
        "losing": losing,
        "pretending_function": pretending,
        "verified": is_verified,
        "shortfall": reason,
    });
    let standing = match (period, reason) {
        (Some(period), _) => format!("complete, with period {} from heap {}", period.period, period.preperiod),
        (None, Some(reason)) => format!("partial up to heap {largest}: {reason}"),
        (None, None) => format!("partial up to heap {largest}"),
    };
    pretending.truncate(period.map_or(largest, |period| period.preperiod + period.period));
    let list = |names: &[String]| {
        Vec::from_iter(names.chunks(NAMES_A_LINE).map(|line| line.join(" "))).join(&format!("\n{:11}", ""))
    };
    let rows = [
        ("Quotient", format!("{} is {standing}", quotient.code())),
        ("Order", format!("{}, with {} losing", quotient.order(), losing.len())),
        ("Verified", if is_verified { "in every sum of its heaps" } else { "no: it was interrupted" }.into()),
        ("Generators", list(&generators)),
        ("Relations", list(&relations)),
        ("Losing", list(&losing)),
        ("Heaps", list(&pretending)),
    ];
    (json, rows.iter().map(|(label, text)| format!("{label:11}{text}\n")).collect())
}

fn answer(quotient: &Quotient, heaps: &[u64], json: &mut Value) -> Result<String, Failure> {
    let beyond = || format!("a heap is beyond the quotient, which is partial up to heap {}", quotient.largest_heap());
    let outcome = quotient.outcome(heaps.iter().copied()).ok_or_else(|| Failure::Failed(beyond()))?;
    let winning = quotient.winning_move(heaps);
    (json["outcome"], json["winning_move"]) = (json!(outcome), json!(winning));
    let class = if outcome == Outcome::P { "P" } else { "N" };
    let meaning = outcome_meaning(class).unwrap_or_default();
    Ok(format!("Outcome    {class}: {meaning}\n{}", winning.as_ref().map(describe_move).unwrap_or_default()))
}
