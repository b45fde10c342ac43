//! Measures a [`Profile`] by timing this binary's own code.
//!
//! A write costs more in the middle of a search, whose data has displaced its own, than in a loop. So its cost is raised
//! until the simulator spends on messages what a real cluster of two workers did.

mod echo;
mod rig;
mod steps;

use plygrid_jobs::Load;
use plygrid_proto::JobSpec;
use plygrid_run::{Interrupt, RunError};
use serde_json::{Value, json};

use super::profile::{BASELINE_TABLE_BYTES, WORKER_TABLE_BYTES};
use super::{Machines, Profile, simulate};
use crate::solve_alone;
use crate::speedup::baseline::table_sizes;
use rig::{Rig, Usage};

/// Each cost is the median of this many measurements, taken in turn with the others.
const ROUNDS: usize = 7;
/// The search that is timed is one ply deeper than this allows.
const PROBE_US: u64 = 400_000;
/// Reports are most frequent early in a search, as they are throughout on a large cluster. So messages are timed in
/// this many searches that together are as long as one.
const SHORT_SEARCHES: u64 = 10;

/// One measurement of everything.
struct Round {
    /// Its `node_ns` is that of two busy cores.
    profile: Profile,
    /// A node of the sequential search: with each size of table, and with a twin on another core.
    by_table: Vec<f64>,
    in_company: f64,
    /// The coordinator's CPU time over the searches'.
    coordinator_share: f64,
}

fn rounded(figure: f64) -> f64 {
    (figure * 1000.0).round() / 1000.0
}

fn median(figures: impl Iterator<Item = f64>) -> f64 {
    let mut figures = Vec::from_iter(figures);
    figures.sort_by(f64::total_cmp);
    rounded(figures[figures.len() / 2])
}

/// The differences between tables are smaller than a machine's noise, which only ever adds time. So each has its least
/// time, and none costs less than a smaller one.
fn table_factors(sizes: &[u64], rounds: &[Round]) -> Vec<(u64, f64)> {
    let least =
        |place: usize| rounds.iter().flat_map(|round| &round.by_table[place..]).copied().fold(f64::MAX, f64::min);
    let usual = least(sizes.partition_point(|&bytes| bytes < BASELINE_TABLE_BYTES).min(sizes.len() - 1));
    sizes.iter().enumerate().map(|(place, &bytes)| (bytes, rounded(least(place) / usual))).collect()
}

/// Times searches of `spec`'s position, alone and on two workers. The cluster's shape stays the default.
pub fn calibrate(spec: &JobSpec, interrupt: &Interrupt, progress: impl Fn(usize, usize)) -> Result<Profile, RunError> {
    if cfg!(not(unix)) {
        return Err(RunError::failed("calibration needs each thread's CPU time, which this system does not give"));
    }
    // Its runs take turns, and the largest has the tables of two workers.
    plygrid_memory::Claim::holding(2 * super::WORKER_TABLE_BYTES as usize).map_err(RunError::failed)?;
    let mut spec = spec.clone();
    if spec.load()?.has_depths() {
        let (found, _) =
            solve_alone(&JobSpec { time_us: Some(PROBE_US), ..spec.clone() }, BASELINE_TABLE_BYTES, interrupt)?;
        spec.depth = Some(found.depth + 1);
    }
    let sizes = Vec::from_iter(table_sizes(plygrid_memory::room() as u64));
    let mut rounds = Vec::new();
    for round in 0..ROUNDS {
        progress(round, ROUNDS);
        rounds.push(measure_round(&spec, &sizes, interrupt)?);
    }

    let mut profile = json!(Profile::default());
    let costs = profile.as_object_mut().into_iter().flatten().filter(|(name, _)| name.ends_with("_ns"));
    for (name, cost) in costs {
        *cost = Value::from(median(rounds.iter().filter_map(|round| json!(round.profile)[name].as_f64())));
    }
    let mut profile: Profile = serde_json::from_value(profile).map_err(RunError::failed)?;
    profile.game = Some(spec.load()?.identity());
    profile.table_factors = table_factors(&sizes, &rounds);

    // A worker's own overhead is what it takes beyond a sequential search that is as crowded.
    let overhead = median(rounds.iter().map(|round| round.profile.node_ns / round.in_company)).max(1.0);
    let alone = overhead * profile.baseline_node_ns_with(WORKER_TABLE_BYTES);
    let has_spare_core = std::thread::available_parallelism().is_ok_and(|cores| cores.get() > rig::WORKERS);
    let stolen = if has_spare_core { 0.0 } else { median(rounds.iter().map(|round| round.coordinator_share)) };
    profile.crowding = rounded(((1.0 + stolen) * profile.node_ns / alone).max(1.0));
    profile.node_ns = rounded(alone);
    Ok(profile)
}

fn measure_round(spec: &JobSpec, sizes: &[u64], interrupt: &Interrupt) -> Result<Round, RunError> {
    let node_ns = |bytes| solve_alone(spec, bytes, interrupt).map(|(_, run)| 1e9 * run.seconds / run.nodes as f64);
    let by_table: Vec<f64> = sizes.iter().map(|&bytes| node_ns(bytes)).collect::<Result<_, _>>()?;
    let (_, baseline) = solve_alone(spec, BASELINE_TABLE_BYTES, interrupt)?;
    let baseline_node_ns = 1e9 * baseline.seconds / baseline.nodes as f64;
    let in_company = std::thread::scope(|scope| {
        let twin = scope.spawn(|| node_ns(WORKER_TABLE_BYTES));
        let own = node_ns(WORKER_TABLE_BYTES)?;
        Ok::<_, RunError>(own.midpoint(twin.join().map_err(|_| RunError::failed("a search thread failed"))??))
    })?;

    let rig = Rig::start()?;
    let short = JobSpec { nodes: Some(1 + baseline.nodes / SHORT_SEARCHES), ..spec.clone() };
    let mut real = Usage::default();
    for _ in 0..SHORT_SEARCHES {
        real += rig.run(&short, interrupt)?;
    }
    // It comes last, so that its nodes do not pay for opening the journals.
    let long = rig.run(spec, interrupt)?;
    drop(rig);

    let known = Profile { baseline_node_ns, node_ns: 1e9 * long.search / long.nodes, ..Profile::default() };
    let mut profile = steps::measure(&short, known, interrupt)?;
    // The real workers have no links either.
    let machines =
        Machines { profile: Profile { packet_ns: None, ..profile.clone() }, ..Machines::new(rig::WORKERS, 16 << 20) };
    let simulated = simulate(&short, &machines, interrupt)?;
    let messages = simulated.job.statistics.map_or(0.0, |statistics| statistics.messages as f64);
    let unexplained = |real_seconds: f64, charged_seconds: f64| {
        1e9 * (real_seconds * messages / real.messages - charged_seconds).max(0.0) / simulated.writes as f64
    };
    profile.worker_write_ns += unexplained(real.links, simulated.message_seconds);
    profile.coordinator_write_ns += unexplained(real.coordinator, simulated.coordinator_seconds);
    Ok(Round { profile, by_table, in_company, coordinator_share: long.coordinator / long.search })
}
