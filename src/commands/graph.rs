//! `plygrid graph`

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use plygrid_analysis::pictures::{Graph, Plan, Shape};
use plygrid_analysis::records;
use plygrid_game::{Depth, MAX_DEPTH};
use plygrid_proto::JobSpec;
use plygrid_run::Files;
use plygrid_search::Table;
use serde_json::json;

use super::lab::progress_bar;
use super::replay::VariantOption;
use crate::failure::Failure;
use crate::options::{self, PlayOptions};
use crate::output::{Output, write_file};

#[derive(Args)]
pub(crate) struct Options {
    /// GAME:TEXT, such as chess:start or nim:2,3
    #[arg(required_unless_present = "game")]
    position: Option<String>,
    /// The plies to draw; with --line or --game, the plies to search from each state
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(Depth).range(..=i64::from(MAX_DEPTH)))]
    depth: Depth,
    /// Draw equal positions as one node
    #[arg(long, conflicts_with_all = ["line", "game"])]
    merge: bool,
    /// Draw the states along these moves
    #[arg(long, value_name = "MOVES")]
    line: Option<String>,
    /// Draw the states along a game of this PDN or PGN file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["position", "line", "moves"])]
    game: Option<PathBuf>,
    /// Which game of the file, counted from 1 [default: 1]
    #[arg(long, value_name = "K", conflicts_with = "position")]
    number: Option<usize>,
    #[command(flatten)]
    variant: VariantOption,
    /// Write FILE.svg or FILE.dot; may be repeated [default: DOT on standard output]
    #[arg(long, value_name = "FILE")]
    out: Vec<PathBuf>,
    /// The longest search for one node's value, which is shown as ? beyond it
    #[arg(long, value_name = "DURATION", value_parser = options::duration, default_value = "250ms")]
    time: Duration,
    /// The evaluation of draughts: material, placement, structure or learned [default: the game's strongest]
    #[arg(long, value_name = "NAME", env = "PLYGRID_EVAL")]
    eval: Option<String>,
    /// Memory for the transposition table
    #[arg(long, value_name = "SIZE", value_parser = options::table_size, default_value = "64MiB", env = "PLYGRID_TABLE")]
    table: u64,
    #[command(flatten)]
    play: PlayOptions,
}

fn format_of(path: &Path) -> Result<fn(&Graph) -> String, Failure> {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("svg") => Ok(Graph::svg),
        Some("dot" | "gv") => Ok(Graph::dot),
        _ => Err(Failure::BadInput(format!("--out {} must end in .svg or .dot", path.display()))),
    }
}

pub(crate) fn run(options: Options, files: &Files, output: Output) -> Result<(), Failure> {
    let formats = options.out.iter().map(|path| format_of(path)).collect::<Result<Vec<_>, _>>()?;
    let (position, line, title) = match &options.game {
        Some(path) => {
            let game = records::find(path, options.number.unwrap_or(1), options.variant.variant, files.encoding)?;
            let title = format!("Game {}. {}", game.number, records::caption(&game));
            (game.start, Some(game.moves.join(" ")), Some(title))
        }
        None => (options.position.unwrap_or_default(), options.line, None),
    };
    let (time_us, eval) = (Some(options::micros(options.time)), options.eval.unwrap_or_default());
    let start = JobSpec { time_us, eval, exact: true, ..options.play.spec(position, files)? };
    let shape = line.map_or(if options.merge { Shape::Merged } else { Shape::Tree }, Shape::Line);
    let (table, bar) = (Arc::new(Table::growing(options.table).map_err(Failure::failed)?), progress_bar(1, "nodes"));
    let graph = Graph::build(&Plan { start, shape, depth: options.depth, title }, &table, |done, count| {
        bar.set_length(count as u64);
        bar.set_position(done as u64);
    });
    bar.finish_and_clear();
    let graph = graph?;
    for (path, format) in options.out.iter().zip(formats) {
        write_file(path, format(&graph).as_bytes())?;
    }
    let summary = format!("Drew {} nodes and {} moves.", graph.nodes.len(), graph.edges.len());
    output.print(&json!(graph), &if options.out.is_empty() { graph.dot() } else { summary })
}
