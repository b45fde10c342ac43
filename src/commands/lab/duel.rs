//! `plygrid lab duel`

use std::time::Duration;

use clap::Args;
use plygrid_lab::duel::Duel;
use plygrid_proto::{JobSpec, StoreMode};
use plygrid_run::Files;
use serde_json::json;

use super::{PositionSet, progress_bar};
use crate::access::AccessOptions;
use crate::failure::Failure;
use crate::options::{self, LatencyOptions};
use crate::output::{Output, note, short_count};
use crate::process::{cores, interruptibly};

const DEFAULT_MOVE_TIME: Duration = Duration::from_millis(50);

#[derive(Args)]
pub(crate) struct Options {
    /// The time for each move: compare nodes, depth and results [default: 50ms]
    #[arg(long, visible_alias = "time", value_name = "DURATION", value_parser = options::duration, conflicts_with = "depth")]
    move_time: Option<Duration>,
    /// The depth of each move: compare time
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    depth: Option<u32>,
    /// Games; each opening is played twice, with the sides swapped
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u32).range(1..))]
    games: u32,
    /// The parallel player's embedded workers [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), conflicts_with = "cluster")]
    workers: Option<u16>,
    /// Let a running cluster be the parallel player
    #[arg(long, value_name = "URL")]
    cluster: Option<String>,
    /// How its workers share results
    #[arg(long, value_name = "MODE", value_parser = options::choice(options::STORES), ignore_case = true, default_value = "replicated")]
    store: StoreMode,
    /// How its tree is split
    #[arg(long, value_name = "NAME", value_parser = options::scheduler(), ignore_case = true, default_value = "adaptive")]
    scheduler: &'static str,
    /// Each player's table memory
    #[arg(long, value_name = "SIZE", value_parser = options::table_size, default_value = "256MiB")]
    table: u64,
    #[command(flatten)]
    latency: LatencyOptions,
    #[command(flatten)]
    positions: PositionSet,
    #[command(flatten)]
    access: AccessOptions,
}

pub(crate) fn run(options: &Options, files: &Files, output: Output) -> Result<(), Failure> {
    let template = JobSpec {
        depth: options.depth,
        time_us: options.depth.is_none().then(|| options::micros(options.move_time.unwrap_or(DEFAULT_MOVE_TIME))),
        store: options.store.into(),
        latency: options.latency.latency()?,
        ..options.positions.template().with_scheduler(options.scheduler)
    };
    let workers = options.workers.map_or(cores(), usize::from);
    if workers > cores() {
        note(&format!("warning: {workers} workers outnumber this machine's {} cores", cores()));
    }
    let (openings, games, cluster) = (
        options.positions.load(files)?,
        options.games as usize,
        options.cluster.clone().zip(Some(options.access.credentials()?)),
    );
    let duel = Duel { openings, games, template, cluster, workers, table_bytes: options.table };
    let result = interruptibly(move |interrupt| {
        let bar = progress_bar(games, "games");
        duel.play(interrupt, || bar.inc(1))
    })??;

    let mut text = format!(
        "{} games, {} drawn; the parallel player has {} workers (real)\n\n",
        result.games, result.draws, result.workers
    );
    text += &format!(
        "{:<12}{:>6}{:>8}{:>12}{:>14}{:>12}\n",
        "player", "wins", "moves", "nodes/move", "seconds/move", "mean depth"
    );
    for (name, player) in [("sequential", &result.sequential), ("parallel", &result.parallel)] {
        let moves = player.moves.max(1) as f64;
        let (nodes, seconds) = (short_count(player.nodes as f64 / moves), player.seconds / moves);
        text += &format!(
            "{name:<12}{:>6}{:>8}{nodes:>12}{seconds:>14.4}{:>12.2}\n",
            player.wins, player.moves, player.mean_depth
        );
    }
    let mut json = json!(result);
    json["mode"] = "real".into();
    output.print(&json, &text)
}
