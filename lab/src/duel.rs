//! A sequential player against a parallel one.

use std::sync::Arc;

use plygrid_jobs::Load;
use plygrid_proto::{Client, Credentials, JobSpec};
use plygrid_run::{Embedded, EmbeddedPlan, Interrupt, RunError, block_on, fresh_salt, solve_sequentially};
use plygrid_search::{Horizon, Table};
use serde::Serialize;

use crate::{outcome, solve_on};

/// A game that lasts this long is scored as a draw.
const MAX_PLIES: usize = 300;

/// A match.
#[derive(Clone, Debug)]
pub struct Duel {
    /// Each is played twice, once with either player first, until there have been `games` games.
    pub openings: Vec<String>,
    /// How many games.
    pub games: usize,
    /// The limit of every move, and how the parallel player searches.
    pub template: JobSpec,
    /// The parallel player's coordinator, or `None` to embed a cluster.
    pub cluster: Option<(String, Credentials)>,
    /// The embedded cluster's workers.
    pub workers: usize,
    /// Each player's table memory.
    pub table_bytes: u64,
}

/// One player's totals. Forced moves are played without a search, and are not counted.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Player {
    /// Games won.
    pub wins: usize,
    /// Moves searched.
    pub moves: u64,
    /// Nodes searched.
    pub nodes: u64,
    /// Time spent searching.
    pub seconds: f64,
    /// The mean of the last finished depth.
    pub mean_depth: f64,
}

/// How a match went.
#[derive(Clone, Debug, Default, Serialize)]
pub struct DuelResult {
    /// Games finished.
    pub games: usize,
    /// Those that nobody won.
    pub draws: usize,
    /// The parallel player's workers.
    pub workers: usize,
    /// The player on one thread.
    pub sequential: Player,
    /// The player on the cluster.
    pub parallel: Player,
}

impl Duel {
    /// Plays the match, or as much of it as comes before an interrupt. `progress` is called after each game.
    pub fn play(&self, interrupt: &Interrupt, progress: impl Fn()) -> Result<DuelResult, RunError> {
        let table = Arc::new(Table::new(self.table_bytes).map_err(RunError::failed)?);
        block_on(async {
            let plan = EmbeddedPlan::new(self.workers, 1, self.table_bytes);
            let (client, _embedded) = match &self.cluster {
                Some((url, credentials)) => (Client::dial(url, credentials)?, None),
                None => Embedded::start(plan, &Default::default())
                    .await
                    .map(|embedded| (embedded.client().clone(), Some(embedded)))?,
            };
            let mut result = DuelResult { workers: client.status().await?.workers.len(), ..DuelResult::default() };
            if result.workers == 0 {
                return Err(RunError::failed("the cluster has no workers"));
            }
            for game in 0..self.games {
                let position = self.openings[game / 2 % self.openings.len()].clone();
                let spec = JobSpec { position, salt: fresh_salt(), ..self.template.clone() };
                match play_game(spec, game % 2 == 0, &table, &client, &mut result, interrupt).await {
                    Err(RunError::Interrupted) => break,
                    played => played?,
                }
                result.games += 1;
                progress();
            }
            Ok(result)
        })
    }
}

async fn play_game(
    mut spec: JobSpec,
    mut parallel_moves: bool,
    table: &Arc<Table>,
    client: &Client,
    result: &mut DuelResult,
    interrupt: &Interrupt,
) -> Result<(), RunError> {
    for _ in 0..MAX_PLIES {
        let problem = spec.load()?;
        if !problem.has_depths() {
            return Err(RunError::BadInput(format!(
                "{} is solved to its end, so there is no play to compare",
                spec.position
            )));
        }
        match problem.ended() {
            Some(0) => break,
            Some(_) => {
                let winner = if parallel_moves { &mut result.sequential } else { &mut result.parallel };
                winner.wins += 1;
                return Ok(());
            }
            None => {}
        }
        let legal = problem.moves(spec.move_style());
        let mut chosen = 0;
        if legal.len() > 1 {
            let (job, player) = if parallel_moves {
                (solve_on(client, spec.clone(), interrupt).await?, &mut result.parallel)
            } else {
                (solve_sequentially(&spec, table.clone(), |_| interrupt.flow())?, &mut result.sequential)
            };
            let (found, statistics) = outcome(job, interrupt)?;
            player.moves += 1;
            player.nodes += statistics.nodes;
            player.seconds += statistics.seconds;
            player.mean_depth += (f64::from(found.depth) - player.mean_depth) / player.moves as f64;
            let place = legal.iter().position(|text| Some(text) == found.pv.first());
            chosen = place.ok_or_else(|| RunError::Failed(format!("no move was found in {}", problem.position())))?;
        }
        parallel_moves ^= problem.children(&[], 1, Horizon::Evaluate).map_err(RunError::failed)?[chosen].turn_changes;
        spec.moves += &format!(" {}", legal[chosen]);
    }
    result.draws += 1;
    Ok(())
}
