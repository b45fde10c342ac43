//! `plygrid train`

use std::path::PathBuf;

use clap::Args;
use plygrid_draughts::Variant;
use plygrid_player::{Summary, Training};
use plygrid_run::{Files, Session};
use serde_json::json;

use crate::failure::Failure;
use crate::options;
use crate::output::{Output, short_count};
use crate::progress::Progress;
use crate::target::TargetOptions;

const MAX_GAMES: u64 = 10_000_000;

#[derive(Args)]
pub(crate) struct Options {
    /// The folder for the games and the weights. A run that was interrupted goes on from it
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The rules: international, english, russian or brazilian
    #[arg(long, value_name = "NAME", value_parser = super::replay::variant, default_value = "international")]
    variant: Variant,
    /// The games of each generation; each takes about 3 KiB of memory in a fit
    #[arg(long, value_name = "N,N,...", value_delimiter = ',', value_parser = games, default_value = "2k,4k,8k,16k")]
    games: Vec<u64>,
    /// A move's search begins no new depth after this many nodes; by generation, the last one repeating
    #[arg(long, value_name = "N,N,...", value_delimiter = ',', value_parser = options::count, default_value = "400")]
    nodes: Vec<u64>,
    /// Chooses the openings. The same seed gives the same games on any number of workers
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// The weights that play the first generation [default: none; the structure evaluation plays]
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,
    #[command(flatten)]
    target: TargetOptions,
}

fn games(text: &str) -> Result<u64, Failure> {
    let count = Some(options::count(text)?).filter(|count| (plygrid_training::LEAST_GAMES..=MAX_GAMES).contains(count));
    count.ok_or_else(|| {
        Failure::BadInput(format!("a generation has {} to {MAX_GAMES} games", plygrid_training::LEAST_GAMES))
    })
}

pub(crate) fn run(options: &Options, files: &Files, output: Output) -> Result<(), Failure> {
    let player = options.weights.as_deref().map(|path| files.read_weights(path)).transpose()?;
    let training = Training::open(&options.out, options.variant, options.seed, player.unwrap_or_default())?;
    options.target.with_session(files, |session| train(training, options, session, output))
}

fn train(mut training: Training, options: &Options, session: &Session, output: Output) -> Result<(), Failure> {
    let mut generations = Vec::new();
    output.converse("Generation   Games  Positions  Loss: fitted  held out  structure's")?;
    for (generation, &games) in (1..).zip(&options.games) {
        let nodes = options.nodes[options.nodes.len().min(generation) - 1];
        let Summary { positions, loss, structure_loss, .. } =
            training.add_generation(games, nodes, session, &Progress::of(1))?;
        let shown = short_count(positions as f64);
        let (fitted, held_out) = (loss.fitted, loss.held_out);
        output.converse(&format!(
            "{generation:>10} {games:>7} {shown:>10} {fitted:>13.5} {held_out:>9.5} {structure_loss:>12.5}"
        ))?;
        generations.push(json!({
            "generation": generation,
            "games": games,
            "positions": positions,
            "fitted_loss": fitted,
            "held_out_loss": held_out,
            "structure_loss": structure_loss,
            "weights": training.weights_path().display().to_string(),
        }));
    }
    let weights = training.weights_path().display().to_string();
    output.print(&json!({ "generations": generations, "weights": weights }), &format!("Use --weights {weights}"))
}
