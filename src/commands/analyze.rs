//! `plygrid analyze`

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use plygrid_analysis::{Analysis, Selection};
use plygrid_proto::JobSpec;
use plygrid_run::Files;

use super::lab::progress_bar;
use super::replay::{BadGames, VariantOption, refuse_to_overwrite};
use crate::failure::Failure;
use crate::output::{Output, Pieces, note, write_file_with};
use crate::progress::Progress;
use crate::searching::SearchOptions;

pub(super) const DEFAULT_NODES: u64 = 1_000_000;
/// Few engines count nodes alike.
const DEFAULT_ENGINE_TIME_US: u64 = 200_000;
/// How often progress goes to a log, which cannot show a bar.
const NOTE_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Args)]
#[command(after_help = "The limits hold for each position. With none, that is 1M nodes, or 200ms of an engine.")]
pub(crate) struct Options {
    /// Draughts games in PDN
    file: PathBuf,
    #[command(flatten)]
    variant: VariantOption,
    /// Only the games with these places in the file, from 1, joined by commas
    #[arg(long, value_name = "N,..", value_delimiter = ',', value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    game: Vec<usize>,
    /// Only the games in which a player's name holds this text
    #[arg(long, value_name = "NAME")]
    player: Option<String>,
    /// Write FILE.pdn, FILE.json or FILE.html; may be repeated [default: all three, as NAME.analysis.* in this folder]
    #[arg(long, value_name = "FILE")]
    out: Vec<PathBuf>,
    /// Have a Hub engine that the workers offer search the positions
    #[arg(long, value_name = "NAME")]
    engine: Option<String>,
    /// Discard the journal of an interrupted analysis, and begin again
    #[arg(long)]
    restart: bool,
    #[command(flatten)]
    search: SearchOptions,
}

type Format = fn(&mut Analysis, &mut dyn Write) -> io::Result<()>;

fn format_of(path: &Path) -> Result<Format, Failure> {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("pdn") => Ok(Analysis::write_pdn),
        Some("json") => Ok(Analysis::write_json),
        Some("html" | "htm") => Ok(Analysis::write_html),
        _ => Err(Failure::BadInput(format!("--out {} must end in .pdn, .json or .html", path.display()))),
    }
}

pub(crate) fn run(mut options: Options, files: &Files, output: Output) -> Result<(), Failure> {
    let file = &options.file;
    if options.out.is_empty() {
        let stem = Path::new(file.file_stem().unwrap_or_default()).with_added_extension("analysis");
        options.out = ["pdn", "json", "html"].map(|format| stem.with_added_extension(format)).into();
    }
    let formats = options
        .out
        .iter()
        .map(|out| refuse_to_overwrite(file, out).and(format_of(out)))
        .collect::<Result<Vec<_>, _>>()?;
    let mut search =
        options.search.spec(JobSpec { engine: options.engine.unwrap_or_default(), ..JobSpec::default() }, files)?;
    if !search.has_limit() && search.engine.is_empty() {
        search.nodes = Some(DEFAULT_NODES);
    } else if !search.has_limit() {
        search.time_us = Some(DEFAULT_ENGINE_TIME_US);
    }
    let journal = options.out[0].with_added_extension("journal");
    let wanted = (options.variant.variant, Selection { numbers: options.game, player: options.player });
    let mut bad = BadGames::default();
    let mut analysis = Analysis::open(file, wanted, search, &journal, options.restart, files, |game| {
        game.warnings.iter().chain(&game.error).for_each(|fault| note(&format!("warning: {fault}")));
        bad.add(game.error.as_ref());
    })?;
    let written = search_all(&mut analysis, &mut options.search, files).and_then(|()| {
        for (path, format) in options.out.iter().zip(formats) {
            write_file_with(path, |out| format(&mut analysis, out))?;
        }
        let names = Vec::from_iter(options.out.iter().map(|out| out.display().to_string())).join(", ");
        let printed = match output.json {
            true => analysis.write_json(&mut Pieces),
            false => analysis.write_summary(&mut Pieces).and_then(|()| writeln!(Pieces, "Wrote {names}.")),
        };
        printed.map_err(|error| Failure::Failed(format!("cannot write the output: {error}")))
    });
    analysis.close(written.is_ok());
    written?;
    let failed = |cause| Err(Failure::Failed(format!("{cause}; run the same command to try the rest again")));
    analysis.failure().map_or_else(|| bad.status(file), failed)
}

fn search_all(analysis: &mut Analysis, search: &mut SearchOptions, files: &Files) -> Result<(), Failure> {
    let (earlier, all) = analysis.progress();
    note(&match earlier {
        0 => format!("analysing {all} positions"),
        _ => format!("resuming after {earlier} of {all} positions"),
    });
    if earlier == all {
        return Ok(());
    }
    let bar = progress_bar(all - earlier, "positions");
    bar.tick();
    let mut noted_at = Instant::now();
    let advance = move |done: usize| {
        bar.set_position((done - earlier) as u64);
        if bar.is_hidden() && noted_at.elapsed() >= NOTE_INTERVAL {
            note(&format!("{done} of {all} positions"));
            noted_at = Instant::now();
        }
    };
    let table_bytes = search.take_table_bytes();
    search.with_session(files, |session| analysis.search(session, table_bytes, &Progress::hidden(), advance))
}
