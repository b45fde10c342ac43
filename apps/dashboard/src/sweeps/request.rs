//! From a request to a speedup sweep, within limits that suit a coordinator's machine.

use plygrid_jobs::Load;
use plygrid_lab::positions;
use plygrid_lab::speedup::{Mode, Sweep};
use plygrid_proto::{JobSpec, StoreMode};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Laboratory;
use crate::fields::{Delay, List, Named, Number, choose, parse};
use crate::reply::Refusal;

const MAX_WORKERS: u64 = 64;
const MAX_DEPTH: u64 = 24;
const MAX_POSITIONS: u64 = 100;
/// For each process that a sweep starts.
const TABLE_BYTES: u64 = 64 << 20;
const MOST_BASELINE_BYTES: u64 = 256 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SweepRequest {
    mode: Option<String>,
    workers: Option<List<Number<1, MAX_WORKERS>>>,
    latency: Option<List<Delay>>,
    depth: Option<List<Number<1, MAX_DEPTH>>>,
    scheduler: Option<List<Named<&'static str>>>,
    random: Option<Number<1, MAX_POSITIONS>>,
    seed: Option<Number<0, { u64::MAX }>>,
    store: Option<Named<StoreMode>>,
    from: Option<String>,
}

impl Laboratory {
    pub(super) fn modes(&self) -> Vec<(&'static str, Mode)> {
        let cluster = self.cluster.clone().map(|(url, credentials)| ("cluster", Mode::Cluster(url, credentials)));
        let local = [("sim", Mode::Sim), ("paced", Mode::Paced), ("real", Mode::Real)];
        local.into_iter().chain(cluster).collect()
    }

    /// Choosing the positions takes some searching.
    pub(super) fn sweep(&self, fields: Map<String, Value>) -> Result<Sweep, Refusal> {
        let command = format!("POST /api/v1/sweeps {}", json!(fields));
        let request: SweepRequest = parse(fields)?;
        let mode = choose(self.modes(), request.mode.as_deref().unwrap_or("sim"));
        let mode = mode.map_err(|error| Refusal::of_field("mode", error))?;
        let count = request.random.map_or(10, |count| count.0 as usize);
        let seed = request.seed.map_or(1, |seed| seed.0);
        let from = request.from.unwrap_or("draughts:start".into());
        let start = JobSpec { position: from, ..Sweep::simulated(Vec::new(), 0).template };
        let has_depths = start.load().map_err(|cause| Refusal::of_field("from", cause))?.has_depths();
        let positions = positions::random(count, seed, &start).map_err(|error| Refusal::of_field("from", error))?;
        let mut sweep = Sweep {
            depths: if has_depths { List::map_or(request.depth, &[11], |depth| depth.0 as u32) } else { vec![0] },
            workers: List::map_or(request.workers, &[], |workers| workers.0 as usize),
            latencies_us: List::map_or(request.latency, &[0, 100, 1000], |latency| latency.0),
            stores: vec![request.store.unwrap_or_default().0],
            table_bytes: matches!(mode, Mode::Real | Mode::Paced).then_some(TABLE_BYTES),
            with_one_worker: false,
            program: self.program.clone(),
            cores: self.cores,
            mode,
            schedulers: List::map_or(request.scheduler, &["adaptive"], |scheduler| scheduler.0),
            most_baseline_bytes: MOST_BASELINE_BYTES,
            seed: Some(seed),
            order_seed: seed,
            commit: self.commit,
            command,
            ..Sweep::simulated(positions, 0)
        };
        if sweep.workers.is_empty() {
            sweep.workers = sweep.usual_workers().map_err(|error| Refusal::of_field("mode", error))?;
        }
        Ok(sweep)
    }
}
