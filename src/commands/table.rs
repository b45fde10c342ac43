//! `plygrid table`

mod sheet;

use clap::Args;
use plygrid_analysis::tabulation::{Entry, Range, Tabulation};
use plygrid_run::Files;
use serde_json::Value;

use crate::failure::{Failure, expected};
use crate::options::{ResumeOption, TurnOptions, choice};
use crate::output::Output;
use crate::progress::Progress;
use crate::searching::SearchOptions;
use sheet::Format;

const ENTRIES: [(&str, Entry, &str); 7] = [
    ("outcome", Entry::Outcome, "The outcome class, or the score of a scoring game"),
    ("nim", Entry::Nim, "The nim value of an impartial game"),
    ("nim-value", Entry::Nim, "The same"),
    ("value", Entry::Value("value"), "The canonical value of a short game"),
    ("temperature", Entry::Value("temperature"), "Its temperature"),
    ("mean", Entry::Value("mean"), "Its mean"),
    ("atomic-weight", Entry::Value("atomic_weight"), "Its atomic weight, or - if it is not all-small"),
];

#[derive(Args)]
#[command(
    after_help = "In a position, {n} or {2n+1} is a number. After a cell, or cells in brackets, it repeats them."
)]
pub(crate) struct Options {
    /// A position with parameters, such as 'toads:X{a}.{b}O{a}'; or a game that takes RxC or one size
    game: String,
    /// A parameter's values, both ends included, such as n=5..20
    #[arg(long = "for", value_name = "NAME=A..B", value_parser = named_range, value_delimiter = ',')]
    ranges: Vec<(String, Range)>,
    /// The numbers of rows, such as 2..8; or the values of the first parameter that --for leaves out
    #[arg(long, value_name = "A..B", value_parser = range)]
    rows: Option<Range>,
    /// The numbers of columns; or the values of the next parameter
    #[arg(long, value_name = "A..B", value_parser = range, alias = "columns")]
    cols: Option<Range>,
    /// What the entries are [default: nim values where there are any, and otherwise outcomes]
    #[arg(long, value_name = "WHAT", value_parser = choice(ENTRIES), ignore_case = true)]
    show: Option<Entry>,
    /// How to write the table
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: Format,
    #[command(flatten)]
    resume: ResumeOption,
    #[command(flatten)]
    turn: TurnOptions,
    #[command(flatten)]
    search: SearchOptions,
}

fn range(text: &str) -> Result<Range, Failure> {
    let (first, last) =
        text.split_once("..=").or(text.split_once("..")).or(text.split_once('-')).unwrap_or((text, text));
    let range = first.trim().parse().ok().zip(last.trim().parse().ok()).map(|(first, last)| first..=last);
    range.filter(|range| !range.is_empty()).ok_or_else(|| expected("a size, or a rising range such as 2..8"))
}

fn named_range(text: &str) -> Result<(String, Range), Failure> {
    let (name, values) = text.split_once('=').ok_or_else(|| expected("a name and its values, such as n=5..20"))?;
    Ok((name.trim().into(), range(values)?))
}

pub(crate) fn run(options: Options, files: &Files, output: Output) -> Result<(), Failure> {
    let game = options.game.trim().trim_end_matches(':');
    let template = options.search.spec(options.turn.spec(), files)?;
    let mut table = Tabulation::new(game, &options.ranges, [options.rows, options.cols], options.show, template)?;
    let batch = table.batch(files)?.resuming("table", options.resume.resume.as_deref(), files)?;
    let batch = if output.json { batch } else { batch.for_text() };
    let ran = options.search.with_session(files, |session| table.fill(batch, session, &Progress::of(1)));
    if let Some((cells, lines)) = table.finish() {
        let text = options.format.write(&lines, matches!(options.show, Some(Entry::Value(_))));
        output.print(&Value::from_iter([("game", game.into()), ("cells", Value::Array(cells))]), &text)?;
    }
    ran
}
