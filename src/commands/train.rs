//! `plygrid train`

mod folder;

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use plygrid_draughts::{Learned, Sample, SmallBoard, Structure, Variant, Weights};
use plygrid_game::Key;
use plygrid_memory::Claim;
use plygrid_proto::{JobSpec, SelfPlayRequest, job_spec};
use plygrid_training::Lessons;
use serde_json::json;

use crate::failure::Failure;
use crate::options;
use crate::output::{Output, short_count};
use crate::process::interruptibly;
use crate::progress::Progress;
use crate::target::{LocalStore, TargetOptions, report_of};
use folder::{Batch, Folder, Summary};

/// Some seconds' work for a worker.
const BATCH_GAMES: u64 = 250;
/// A fit uses the games of this many generations, the latest included.
const REMEMBERED: usize = 3;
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

fn games(text: &str) -> Result<u64, String> {
    let count = Some(options::count(text)?).filter(|count| (plygrid_training::LEAST_GAMES..=MAX_GAMES).contains(count));
    count.ok_or_else(|| format!("a generation has {} to {MAX_GAMES} games", plygrid_training::LEAST_GAMES))
}

pub(crate) fn run(options: &Options, output: Output) -> Result<(), Failure> {
    let mut player = options.weights.as_deref().map(options::weights).transpose()?.unwrap_or_default();
    let folder = Folder::open(&options.out)?;
    let (mut plans, mut generations) = (Vec::new(), Vec::new());
    output.converse("Generation   Games  Positions  Loss: fitted  held out  structure's")?;
    for (generation, &games) in (1..).zip(&options.games) {
        plans.push(plan(options, generation, games, &player));
        play(&plans[generation - 1], &folder, &options.target)?;
        let batches = plans[generation.saturating_sub(REMEMBERED)..].concat();
        let Summary { positions, loss, structure_loss, .. } = match folder.summary(generation, &batches)? {
            Some(summary) => summary,
            None => fit(generation, batches, folder.clone(), options.variant, options.seed)?,
        };
        let path = folder.weights_path(generation);
        player = options::weights(&path)?;
        let (shown, fitted, held_out) = (short_count(positions as f64), loss.fitted, loss.held_out);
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
            "weights": path.display().to_string(),
        }));
    }
    let weights = folder.weights_path(options.games.len()).display().to_string();
    output.print(&json!({ "generations": generations, "weights": weights }), &format!("Use --weights {weights}"))
}

fn plan(options: &Options, generation: usize, games: u64, player: &str) -> Vec<Batch> {
    let nodes = options.nodes[generation.min(options.nodes.len()) - 1];
    let batch = |number: u64| Batch {
        generation,
        number,
        seed: Key::of_pair(options.seed, (generation as u64) << 32 | number).low,
        games: (games - number * BATCH_GAMES).min(BATCH_GAMES) as u32,
        nodes,
        player: player.into(),
        game: if options.variant == Variant::International {
            String::new()
        } else {
            format!("draughts/{}", options.variant.name())
        },
    };
    (0..games.div_ceil(BATCH_GAMES)).map(batch).collect()
}

/// Plays the batches that the folder lacks.
fn play(batches: &[Batch], folder: &Folder, target: &TargetOptions) -> Result<(), Failure> {
    let spec = |&&Batch { seed, games, nodes, ref player, ref game, .. }: &&Batch| JobSpec {
        position: game.clone(),
        eval: if player.is_empty() { "structure" } else { "learned" }.into(),
        weights: player.clone(),
        calculation: Some(job_spec::Calculation::SelfPlay(SelfPlayRequest { seed, games, nodes })),
        ..JobSpec::default()
    };
    let missing = Vec::from_iter(batches.iter().filter(|batch| !folder.has(batch)));
    if missing.is_empty() {
        return Ok(());
    }
    let (specs, progress) = (missing.iter().map(spec).collect(), Progress::of(missing.len()));
    target.run_each(specs, LocalStore::for_calculations(), &progress, |place, job| {
        folder.save_games(missing[place], report_of(&job).map_err(|cause| unfinished(&cause))?)
    })?;
    if missing.iter().all(|batch| folder.has(batch)) { Ok(()) } else { Err(unfinished("interrupted")) }
}

fn fit(
    generation: usize,
    batches: Vec<Batch>,
    folder: Folder,
    variant: Variant,
    seed: u64,
) -> Result<Summary, Failure> {
    interruptibly(move |interrupt| {
        let (progress, mut lessons) = (Progress::of(1), Lessons::of(variant));
        progress.say(|| "reading the games".into());
        let mut claim = Claim::default();
        for batch in &batches {
            folder.read_games(batch, &mut lessons)?;
            // The games that are held out take the last quarter, with some to spare.
            claim.cover(lessons.positions() * size_of::<Sample>() * 5 / 4).map_err(Failure::failed)?;
        }
        let weights = lessons.fit(seed, |done, passes| {
            progress.say(|| format!("fitting the weights: pass {} of {passes}", done + 1));
            interrupt.flow()
        });
        let weights: Arc<Weights> = weights.ok_or_else(|| unfinished("interrupted"))?.into();
        let [loss, structure] = if variant == Variant::International {
            [lessons.loss(&Learned::new(weights.clone())), lessons.loss(&Structure::default())]
        } else {
            [SmallBoard::learned(variant, weights.clone()), SmallBoard::structure(variant)]
                .map(|each| lessons.loss(&each))
        };
        let summary = Summary { positions: lessons.positions(), loss, structure_loss: structure.held_out, batches };
        folder.save_fit(generation, &weights, &summary).map(|()| summary)
    })?
}

fn unfinished(cause: &str) -> Failure {
    Failure::Failed(format!("{cause}; the same command goes on from here"))
}
