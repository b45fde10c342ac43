//! Keeping a long solve's work in the user's cache folder, so that the same command takes it up again.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use plygrid_game::Key;
use plygrid_proto::JobSpec;
use plygrid_search::{Problem, Work};
use plygrid_store::{Disk, Replica, StoreError};

use crate::files::cache_folder;

/// A shorter solve does not touch the disk. It is less than the time to a first checkpoint.
const TIME_TO_KEEP: Duration = Duration::from_secs(2);
const TIME_TO_TELL: Duration = Duration::from_secs(30);

/// The folder for a job's work, if it is a solve that goes on until it has its answer.
pub fn folder_for(spec: &JobSpec, problem: &Arc<dyn Problem>) -> Option<PathBuf> {
    let is_warm = spec.salt == 0 && spec.audit == 0.0;
    if !is_warm || spec.has_limit() || !matches!(problem.clone().work(), Work::Solve(_)) {
        return None;
    }
    // A checkpoint fits only the same questions about the same game.
    let JobSpec { position, moves, first, misere, all_moves, rules, enumerate, .. } = spec;
    let request = serde_json::json!([problem.identity(), position, moves, first, misere, all_moves, rules, enumerate]);
    let Key { high, low } = Key::of_bytes(request.to_string().as_bytes());
    Some(cache_folder()?.join("plygrid").join("solves").join(format!("{high:016x}{low:016x}")))
}

/// Whether a solve could be kept there.
pub(crate) fn is_usable(disk: &Disk) -> bool {
    disk.folder
        .parent()
        .is_some_and(|solves| fs::create_dir_all(solves).and_then(|()| tempfile::tempfile_in(solves)).is_ok())
}

/// Gives each worker's replica its part of the folder. It goes on without one that another run is using.
pub(crate) fn attach(disk: &Disk, replicas: &[(String, Arc<Replica>)]) {
    for (name, replica) in replicas {
        match replica.attach(&Disk { folder: disk.folder.join(name), cap: disk.cap }) {
            Ok(()) | Err(StoreError::Locked(_)) => {}
            Err(error) => tracing::warn!("this solve's results are not kept: {error}"),
        }
    }
}

/// Begins to keep a new solve once it has run for a while, and later says so.
pub(crate) async fn attach_later(disk: Disk, replicas: Vec<(String, Arc<Replica>)>) {
    tokio::time::sleep(TIME_TO_KEEP).await;
    tokio::task::block_in_place(|| attach(&disk, &replicas));
    drop(replicas);
    tokio::time::sleep(TIME_TO_TELL - TIME_TO_KEEP).await;
    tracing::warn!("if this solve is stopped, the same command goes on from {}", disk.folder.display());
}
