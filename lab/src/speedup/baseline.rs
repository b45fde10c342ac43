//! The sequential search that speedups are measured against, with the table that suits it.
//!
//! Too small a table makes it search more nodes, and too large a one makes each node dearer. It gets the smallest that
//! it does not overfill: a search that does so is given up, and made again with a larger one.

use std::ops::ControlFlow;
use std::sync::Arc;

use plygrid_proto::Job;
use plygrid_run::{Interrupt, RunError, solve_sequentially};
use plygrid_search::Table;
use plygrid_time::thread_time;

use super::measure::read;
use super::memory::reserve;
use super::{Measurement, Mode, Setting, Sweep, Trial};

pub(super) const SMALLEST_TABLE_BYTES: u64 = 4 << 20;
pub(super) const LARGEST_TABLE_BYTES: u64 = 4 << 30;
const STEP: u64 = 4;
const SLOT_BYTES: u64 = 16;
/// The depth whose time is measured for an estimate, and how much longer each further ply takes.
const ESTIMATED_DEPTH: u32 = 12;
const GROWTH: f64 = 2.3;

/// The sizes to choose from, up to `most`.
pub(crate) fn table_sizes(most: u64) -> impl Iterator<Item = u64> {
    let most = most.clamp(SMALLEST_TABLE_BYTES, LARGEST_TABLE_BYTES);
    std::iter::successors(Some(SMALLEST_TABLE_BYTES), |bytes| Some(bytes * STEP))
        .take_while(move |&bytes| bytes <= most)
}

/// The entries written for each slot of the table.
pub(super) fn load(writes: u64, table_bytes: u64) -> f64 {
    (writes * SLOT_BYTES) as f64 / table_bytes as f64
}

fn overfills(job: &Job, table_bytes: u64) -> bool {
    let store = job.statistics.as_ref().and_then(|statistics| statistics.store);
    store.is_some_and(|store| load(store.writes, table_bytes) > 1.0)
}

pub(super) fn measure(sweep: &Sweep, trial: &Trial, interrupt: &Interrupt) -> Result<Measurement, RunError> {
    let spec = sweep.spec(trial);
    let sizes = match sweep.baseline_table_bytes {
        0 => Vec::from_iter(table_sizes(sweep.most_baseline_bytes.min(sweep.bytes_for_a_run()))),
        chosen => vec![chosen],
    };
    let mut place = 0;
    loop {
        let (table_bytes, can_grow) = (sizes[place], place + 1 < sizes.len());
        let is_too_small = |job: &Job| can_grow && overfills(job, table_bytes);
        let _claim = reserve(table_bytes, interrupt)?;
        let table = Arc::new(Table::new(table_bytes).map_err(RunError::failed)?);
        let started = thread_time();
        let listen = |job: &Job| if is_too_small(job) { ControlFlow::Break(()) } else { interrupt.flow() };
        let job = solve_sequentially(&spec, table.clone(), listen)?;
        let cpu_seconds = Some((thread_time() - started).as_secs_f64()).filter(|&seconds| seconds > 0.0);
        if is_too_small(&job) {
            place += 1;
            continue;
        }
        let real =
            Measurement { table_bytes, cpu_seconds, threads: vec![1], timeline: Vec::new(), ..read(job, interrupt)? };
        if let Mode::Real = sweep.mode {
            return Ok(real);
        }
        let seconds = real.nodes as f64 * sweep.profile.baseline_node_ns_with(table_bytes) / 1e9;
        return Ok(Measurement { seconds, busy_seconds: seconds, cpu_seconds: None, ..real });
    }
}

/// About the seconds that it takes for all the positions.
pub(super) fn estimate(sweep: &Sweep, depth: u32, interrupt: &Interrupt) -> Result<f64, RunError> {
    let (setting, mut seconds) = (Setting::baseline(depth.min(ESTIMATED_DEPTH)), 0.0);
    for position in &sweep.positions {
        let spec = sweep.spec(&Trial { position: position.clone(), repeat: 0, setting });
        seconds += crate::solve_alone(&spec, SMALLEST_TABLE_BYTES, interrupt)?.1.seconds;
    }
    Ok(seconds * GROWTH.powi((depth - setting.depth).min(20) as i32))
}
