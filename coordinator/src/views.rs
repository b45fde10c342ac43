//! What a dashboard is shown. Each is made only when asked for, and `docs/dashboard.md` defines its JSON.

use std::collections::HashMap;
use std::sync::Arc;

use plygrid_game::{Depth, MoveIndex, MoveStyle, Score};
use plygrid_search::{Horizon, Problem, Work};
use serde::Serialize;

/// The workers and the store at one instant.
#[derive(Debug, Serialize)]
pub struct Overview {
    pub(crate) version: &'static str,
    pub(crate) uptime_seconds: f64,
    pub(crate) running_jobs: usize,
    pub(crate) queued_jobs: usize,
    pub(crate) nodes: u64,
    pub(crate) workers: Vec<WorkerView>,
    pub(crate) store: StoreView,
}

#[derive(Debug, Serialize)]
pub(crate) struct WorkerView {
    pub(crate) id: String,
    pub(crate) threads: usize,
    pub(crate) tasks: usize,
    pub(crate) nodes: u64,
    pub(crate) hits: u64,
    pub(crate) remote_hits: u64,
    pub(crate) entries_behind: usize,
    pub(crate) idle: Option<&'static str>,
    pub(crate) round_trip_us: Option<f64>,
    pub(crate) address: Option<String>,
    pub(crate) links: Vec<LinkView>,
}

#[derive(Debug, Serialize)]
pub(crate) struct LinkView {
    pub(crate) to: String,
    pub(crate) up: bool,
    pub(crate) entries: u64,
    pub(crate) threshold: u64,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct StoreView {
    pub(crate) entries_shared: u64,
    pub(crate) table_bytes: u64,
    pub(crate) disk_bytes: Option<u64>,
    pub(crate) disk_cap_bytes: Option<u64>,
}

/// The top of a running job's split tree.
#[derive(Serialize)]
pub struct TreeView {
    pub(crate) depth: Option<Depth>,
    pub(crate) threshold: Score,
    /// Nodes in the whole tree.
    pub(crate) size: usize,
    /// Parents first.
    pub(crate) nodes: Vec<NodeView>,
    #[serde(skip)]
    pub(crate) problem: Arc<dyn Problem>,
    #[serde(skip)]
    pub(crate) horizon: Horizon,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum NodeState {
    Open,
    Running,
    Cut,
    Done,
}

#[derive(Serialize)]
pub(crate) struct NodeView {
    pub(crate) parent: Option<usize>,
    #[serde(rename = "move")]
    pub(crate) spelled: Option<String>,
    pub(crate) depth: Option<Depth>,
    pub(crate) state: NodeState,
    pub(crate) worker: Option<String>,
    pub(crate) nodes: u64,
    /// Children that were left out.
    pub(crate) hidden: usize,
    #[serde(skip)]
    pub(crate) path: Vec<MoveIndex>,
}

impl TreeView {
    /// Names the moves, which the scheduler need not wait for.
    pub(crate) fn spelled(mut self) -> TreeView {
        if let Work::Solve(questions) = self.problem.clone().work() {
            // Naming a path's moves names those of every node on it, so the deepest go first.
            let mut names = HashMap::<Vec<MoveIndex>, Vec<Option<String>>>::new();
            for NodeView { path, spelled, .. } in self.nodes.iter_mut().rev() {
                let Some((&index, above)) = path.split_last() else { continue };
                if !names.contains_key(above) {
                    let mut along = questions.name_moves(above, self.horizon).into_iter();
                    names
                        .extend((0..=above.len()).map(|ply| (above[..ply].to_vec(), along.next().unwrap_or_default())));
                }
                *spelled = names[above].get(usize::from(index)).cloned().flatten();
            }
            return self;
        }
        for place in 0..self.nodes.len() {
            let NodeView { parent, ref path, .. } = self.nodes[place];
            // The children of a fork are its own position, at two depths.
            if parent.is_some_and(|parent| self.nodes[parent].path != *path) {
                self.nodes[place].spelled = self.problem.spell(path, MoveStyle::Standard).pop();
            }
        }
        self
    }
}
