//! From a request to a speedup sweep, within limits that suit a coordinator's machine.

use plygrid_jobs::Load;
use plygrid_lab::positions;
use plygrid_lab::speedup::{Mode, Sweep};
use plygrid_proto::JobSpec;

use super::Laboratory;
use crate::fields::{Fields, STORES, choice, delay, number, scheduler};
use crate::reply::Refusal;

const MAX_WORKERS: u64 = 64;
const MAX_DEPTH: u64 = 24;
const MAX_POSITIONS: u64 = 100;
/// For each process that a sweep starts.
const TABLE_BYTES: u64 = 64 << 20;
const MOST_BASELINE_BYTES: u64 = 256 << 20;

impl Laboratory {
    pub(super) fn modes(&self) -> Vec<(&'static str, Mode)> {
        let cluster = self.cluster.clone().map(|(url, credentials)| ("cluster", Mode::Cluster(url, credentials)));
        let local = [("sim", Mode::Sim), ("paced", Mode::Paced), ("real", Mode::Real)];
        local.into_iter().chain(cluster).collect()
    }

    /// Choosing the positions takes some searching.
    pub(super) fn sweep(&self, mut fields: Fields) -> Result<Sweep, Refusal> {
        let (request, mut modes) = (format!("POST /api/v1/sweeps {fields}"), self.modes());
        let places = Vec::from_iter(modes.iter().enumerate().map(|(place, mode)| (mode.0, place)));
        let mode = modes.swap_remove(fields.take("mode", choice(&places))?.unwrap_or(0)).1;
        let workers = fields.list("workers", number(1..=MAX_WORKERS))?.unwrap_or(vec![2, 4, 8, 16]);
        let latencies_us = fields.list("latency", delay)?.unwrap_or(vec![0, 100, 1000]);
        let depths = fields.list("depth", number(1..=MAX_DEPTH))?.unwrap_or(vec![11]);
        let count = fields.take("random", number(1..=MAX_POSITIONS))?.unwrap_or(10) as usize;
        let seed = fields.take("seed", number(0..=u64::MAX))?.unwrap_or(1);
        let store = fields.take("store", choice(STORES))?.unwrap_or_default();
        let schedulers = fields.list("scheduler", scheduler)?.unwrap_or(vec!["adaptive"]);
        let from = Some(fields.text("from")?).filter(|from| !from.is_empty()).unwrap_or("draughts:start".into());
        fields.finish()?;

        let start = JobSpec { position: from, ..Sweep::simulated(Vec::new(), 0).template };
        let has_depths = start.load().map_err(|cause| Refusal::of_field("from", cause))?.has_depths();
        let positions = positions::random(count, seed, &start).map_err(|error| Refusal::of_field("from", error))?;
        Ok(Sweep {
            depths: if has_depths { depths.into_iter().map(|depth| depth as u32).collect() } else { vec![0] },
            workers: workers.into_iter().map(|workers| workers as usize).collect(),
            latencies_us,
            stores: vec![store],
            table_bytes: matches!(mode, Mode::Real | Mode::Paced).then_some(TABLE_BYTES),
            with_one_worker: false,
            program: self.program.clone(),
            cores: self.cores,
            mode,
            schedulers,
            most_baseline_bytes: MOST_BASELINE_BYTES,
            seed: Some(seed),
            command: request,
            ..Sweep::simulated(positions, 0)
        })
    }
}
