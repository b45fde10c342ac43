//! A training run's folder: a file for each batch of games, and each generation's weights and summary.

use std::path::{Path, PathBuf};

use plygrid_draughts::Weights;
use plygrid_run::{RunError, write_file};
use plygrid_training::{Lessons, Loss, PlayedGame};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const FORMAT: u32 = 1;
const MAX_FILE_BYTES: u64 = 64 << 20;

/// Everything that a batch's games depend on.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Batch {
    pub(super) generation: usize,
    pub(super) number: u64,
    pub(super) seed: u64,
    pub(super) games: u32,
    pub(super) nodes: u64,
    /// The name of the weights, or empty for the structure evaluation.
    pub(super) player: String,
    /// Such as `draughts/english`, or empty for international draughts.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(super) game: String,
}

#[derive(Deserialize)]
struct Games {
    batch: Batch,
    games: Vec<PlayedGame>,
}

/// How a generation's weights were fitted.
#[derive(Serialize, Deserialize)]
pub struct Summary {
    /// What was fitted to.
    pub(super) batches: Vec<Batch>,
    /// The positions in those.
    pub positions: usize,
    /// That of the weights.
    pub loss: Loss,
    /// That of the structure evaluation, on the games that were held out.
    pub structure_loss: f64,
}

#[derive(Deserialize)]
struct Versioned {
    format: u32,
}

pub(super) struct Folder(PathBuf);

impl Folder {
    pub(super) fn open(path: &Path) -> Result<Folder, RunError> {
        let made = std::fs::create_dir_all(path.join("games"));
        made.map_err(|error| RunError::BadInput(format!("cannot make the folder {}: {error}", path.display())))?;
        Ok(Folder(path.into()))
    }

    pub(super) fn weights_path(&self, generation: usize) -> PathBuf {
        self.0.join(format!("generation-{generation}.weights"))
    }

    fn games_path(&self, batch: &Batch) -> PathBuf {
        self.0.join("games").join(format!("{}-{:05}.json", batch.generation, batch.number))
    }

    pub(super) fn has(&self, batch: &Batch) -> bool {
        self.games_path(batch).exists()
    }

    pub(super) fn save_games(&self, batch: &Batch, games: Value) -> Result<(), RunError> {
        let file = json!({ "format": FORMAT, "batch": batch, "games": games });
        write_file(&self.games_path(batch), file.to_string().as_bytes())
    }

    pub(super) fn read_games(&self, batch: &Batch, lessons: &mut Lessons) -> Result<(), RunError> {
        let path = self.games_path(batch);
        let file: Games = read(&path)?;
        if file.batch != *batch {
            return Err(refuse(&path, "it is of a run with other settings; use those, or another folder"));
        }
        let add = |(number, game)| lessons.add(game).map_err(|cause| damaged(&path, format!("game {number}: {cause}")));
        (1..).zip(&file.games).try_for_each(add)
    }

    /// The generation's summary, if its weights were fitted to just these batches of its own. They name the weights
    /// that played them, and so stand for the earlier generations too.
    pub(super) fn summary(&self, generation: usize, own: &[Batch]) -> Result<Option<Summary>, RunError> {
        let weights = self.weights_path(generation);
        let path = weights.with_extension("json");
        let summary = (path.exists() && weights.exists()).then(|| read::<Summary>(&path)).transpose()?;
        Ok(summary.filter(|summary| summary.batches.ends_with(own)))
    }

    pub(super) fn save_fit(&self, generation: usize, weights: &Weights, summary: &Summary) -> Result<(), RunError> {
        let (path, mut file) = (self.weights_path(generation), json!(summary));
        file["format"] = FORMAT.into();
        write_file(&path, weights.as_bytes())?;
        write_file(&path.with_extension("json"), file.to_string().as_bytes())
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T, RunError> {
    let bytes = plygrid_run::read_file(path, MAX_FILE_BYTES)?;
    let Versioned { format } = serde_json::from_slice(&bytes).map_err(|cause| damaged(path, cause))?;
    if format > FORMAT {
        return Err(refuse(path, &format!("it has format version {format}, and this release reads version {FORMAT}")));
    }
    serde_json::from_slice(&bytes).map_err(|cause| damaged(path, cause))
}

fn damaged(path: &Path, cause: impl std::fmt::Display) -> RunError {
    refuse(path, &format!("it is damaged ({cause}); remove it, and it will be made again"))
}

fn refuse(path: &Path, cause: &str) -> RunError {
    RunError::BadInput(format!("cannot use {}: {cause}", path.display()))
}
