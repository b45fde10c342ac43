//! `plygrid check`

use std::path::Path;

use clap::Args;
use plygrid_analysis::{Compositions, records};
use plygrid_proto::{Job, JobSpec};
use serde_json::json;

use super::lab::progress_bar;
use super::replay::{BadGames, VariantOption};
use crate::failure::Failure;
use crate::output::Output;
use crate::searching::SearchOptions;

const DEFAULT_NODES: u64 = 2_000_000;

#[derive(Args)]
#[command(
    after_help = "The side to move is to win, or to draw if the game's Result is a draw. The limits hold for each move that is tried; with none, that is 2M nodes."
)]
pub(crate) struct Options {
    /// A PDN file, whose main lines are the solutions, or one position
    problems: String,
    /// The solution of one position, such as "33-29 19-24 29x20"
    #[arg(long, value_name = "MOVES")]
    solution: Option<String>,
    /// The side to move is to draw, whatever the Result
    #[arg(long)]
    draw: bool,
    #[command(flatten)]
    variant: VariantOption,
    #[command(flatten)]
    search: SearchOptions,
}

pub(crate) fn run(mut options: Options, output: Output) -> Result<(), Failure> {
    let file = Path::new(&options.problems);
    let mut games = if options.solution.is_some() || (options.problems.contains(':') && !file.exists()) {
        let solution = options.solution.unwrap_or_default();
        vec![records::draughts_line(&options.problems, &solution, options.variant.variant)?]
    } else {
        records::draughts_games(file, options.variant.variant)?
    };
    if options.draw {
        games.iter_mut().for_each(|game| game.result = Some("1/2-1/2".into()));
    }
    let mut bad = BadGames::default();
    games.iter().for_each(|game| bad.add(game.error.as_ref()));
    let mut search = options.search.spec(JobSpec::default())?;
    if !search.has_limit() {
        search.nodes = Some(DEFAULT_NODES);
    }

    let (mut compositions, mut fault) = (Compositions::of(games), None);
    let jobs = compositions.jobs(&search);
    let bar = progress_bar(jobs.len(), "moves");
    options.search.build_quick_tables();
    options.search.run_each(jobs, |place, job: &Job| {
        compositions.take(place, job);
        fault = fault.take().or((!job.error.is_empty()).then(|| job.error.clone()));
        bar.inc(1);
    })?;
    bar.finish_and_clear();
    if !compositions.is_whole() {
        return Err(Failure::Failed(format!("not every move was searched: {}", fault.unwrap_or("interrupted".into()))));
    }
    output.print(&json!({ "problems": compositions.verdicts() }), &compositions.summary())?;
    bad.status(file)
}
