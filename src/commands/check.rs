//! `plygrid check`

use std::path::Path;

use clap::Args;
use plygrid_analysis::{Compositions, Game, GameFile, records};
use plygrid_proto::JobSpec;
use plygrid_run::Files;

use super::replay::{BadGames, VariantOption};
use crate::failure::Failure;
use crate::options::ResumeOption;
use crate::output::Output;
use crate::progress::Progress;
use crate::report::print_rows;
use crate::searching::SearchOptions;

#[derive(Args)]
#[command(
    after_help = "The side to move is to win, or to draw if the game's Result is a draw. The limits hold for each move that is tried; with none, that is 2M nodes, and fewer for a move that only leads to a level game."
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
    resume: ResumeOption,
    #[command(flatten)]
    variant: VariantOption,
    #[command(flatten)]
    search: SearchOptions,
}

pub(crate) fn run(options: Options, files: &Files, output: Output) -> Result<(), Failure> {
    let search = options.search.spec(JobSpec::default(), files)?;
    let path = Path::new(&options.problems);
    let mut compositions = Compositions::default();
    let mut bad = BadGames::default();
    let mut single = None;
    let mut file = None;
    if options.solution.is_some() || (options.problems.contains(':') && !path.exists()) {
        let solution = options.solution.as_deref().unwrap_or_default();
        compositions.add(single.insert(records::draughts_line(&options.problems, solution, options.variant.variant)?));
    } else {
        file = Some(GameFile::open(path, options.variant.variant, files.encoding, Default::default(), |game| {
            bad.add(game.error.as_ref());
            compositions.add(game);
            Ok(())
        })?);
    }
    if let Some(journal) = &options.resume.resume {
        compositions.resume(journal, problems(&mut file, &single, options.draw)?, &search, files)?;
    }
    options.search.with_session(files, |session| {
        let games = problems(&mut file, &single, options.draw)?;
        let progress = Progress::of(1);
        print_rows("problems", "", output, &progress, |print| {
            compositions.check(games, &search, session, &progress, print)
        })
    })?;
    bad.status(path)
}

/// Those of the file, or the single one.
fn problems(
    file: &mut Option<GameFile>,
    single: &Option<Game>,
    are_draws: bool,
) -> Result<impl Iterator<Item = Game>, Failure> {
    let games = file.as_mut().map(GameFile::games).transpose()?.into_iter().flatten().chain(single.clone());
    Ok(games.map(move |mut game| {
        if are_draws {
            game.result = Some("1/2-1/2".into());
        }
        game
    }))
}
