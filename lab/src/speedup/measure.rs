//! Making one run, in whichever mode.

use std::collections::BTreeMap;

use plygrid_proto::{Client, Credentials, Job, JobSpec};
use plygrid_run::{Interrupt, RunError, block_on, fresh_salt};

use super::memory::reserve;
use super::processes::{Plan, Processes};
use super::{Measurement, Mode, Setting, Sweep, Trial, baseline};
use crate::sim::{Machines, Profile, WORKER_TABLE_BYTES, simulate};
use crate::{outcome, solve_on};

/// The most that the tables of one run on this machine take together, unless their size is named.
const TABLE_BUDGET_BYTES: u64 = 4 << 30;
/// The share of the host's cores that paced processes are charged for together. With cold caches they use more.
const PACED_LOAD: f64 = 0.5;
/// A paced coordinator stands for a host with this many.
const COORDINATOR_CORES: usize = 4;
/// A paced run is flagged if its workers were denied more than this share of their time.
const TOLERATED_SLIP: f64 = 0.05;

/// Runs a baseline and the trials that are measured against it, except those made earlier.
pub(super) fn group(
    sweep: &Sweep,
    trials: &[Trial],
    earlier: &BTreeMap<&Trial, Measurement>,
    interrupt: &Interrupt,
    made: impl Fn(&Trial, Measurement),
) -> Result<(), RunError> {
    let mut baseline = earlier.get(&trials[0]).cloned();
    for trial in trials.iter().filter(|trial| !earlier.contains_key(trial)) {
        interrupt.check()?;
        let measurement = match (&sweep.mode, &baseline) {
            (Mode::Cluster(url, credentials), _) => on_cluster(url, credentials, sweep.spec(trial), interrupt)?,
            (_, None) => baseline::measure(sweep, trial, interrupt)?,
            (Mode::Sim, Some(baseline)) => simulated(sweep, trial, baseline, interrupt)?,
            (Mode::Real | Mode::Paced, Some(_)) => on_processes(sweep, trial, interrupt)?,
        };
        let (score, expected) = (measurement.score, baseline.get_or_insert_with(|| measurement.clone()).score);
        if sweep.template.exact && score != expected {
            let run = sweep.describe(trial);
            return Err(RunError::Failed(format!(
                "wrong value: {run} gave {score}, and the sequential search {expected}"
            )));
        }
        made(trial, measurement);
    }
    Ok(())
}

/// Roughly, the time that making a run takes, beside that of its baseline.
pub(super) fn relative_time(sweep: &Sweep, setting: Setting) -> f64 {
    let cores = setting.cores() as f64;
    let work = 1.2 * cores.powf(0.25);
    if let Mode::Sim = sweep.mode { work } else { work / cores / pace(sweep, setting).unwrap_or(1.0) }
}

/// The fraction of its cores that every process of a paced run gets.
fn pace(sweep: &Sweep, setting: Setting) -> Option<f64> {
    let fraction = PACED_LOAD * sweep.cores as f64 / (setting.cores() + COORDINATOR_CORES) as f64;
    matches!(sweep.mode, Mode::Paced).then_some(fraction.clamp(0.001, 1.0 / COORDINATOR_CORES as f64))
}

/// The table that each worker stands for.
fn nominal_table_bytes(sweep: &Sweep, setting: Setting) -> u64 {
    sweep.table_bytes.unwrap_or(WORKER_TABLE_BYTES * setting.threads.max(1) as u64)
}

/// As much of that as this machine gives.
fn table_bytes(sweep: &Sweep, setting: Setting) -> u64 {
    let most = sweep.fitting_table_bytes(setting).min(TABLE_BUDGET_BYTES / setting.workers as u64);
    sweep.table_bytes.unwrap_or(nominal_table_bytes(sweep, setting).min(most))
}

fn costs(sweep: &Sweep, setting: Setting) -> Profile {
    let mut costs = sweep.profile.clone();
    costs.node_ns = costs.node_ns_with(nominal_table_bytes(sweep, setting), setting.cores());
    if setting.bandwidth > 0 {
        costs.link_bits_per_second = setting.bandwidth as f64;
    }
    costs
}

fn on_processes(sweep: &Sweep, trial: &Trial, interrupt: &Interrupt) -> Result<Measurement, RunError> {
    let Setting { workers, threads, .. } = trial.setting;
    let costs = costs(sweep, trial.setting);
    let pace = pace(sweep, trial.setting).map(|fraction| (fraction, &costs));
    let plan = Plan { workers, threads: threads.max(1), table_bytes: table_bytes(sweep, trial.setting), pace };
    let _claim = reserve(sweep.run_bytes(trial.setting, plan.table_bytes), interrupt)?;
    let measurement = block_on(async {
        let processes = Processes::start(&sweep.program, &plan, interrupt).await?;
        read(solve_on(processes.client(), sweep.spec(trial), interrupt).await?, interrupt)
    })?;
    let search_seconds = Some(measurement.nodes as f64 * costs.node_ns / 1e9);
    Ok(if plan.pace.is_some() { Measurement { search_seconds, cpu_seconds: None, ..measurement } } else { measurement })
}

/// Four times the entries that a worker can expect to write and be sent. Zeroing more would take longer than the
/// search; a table that is too small could only lower a speedup.
fn usable_bytes(baseline: &Measurement, workers: usize) -> u64 {
    let entries = (3 * baseline.writes + baseline.nodes / 5) / workers as u64;
    (4 * 16 * entries).max(2 << 20)
}

fn simulated(
    sweep: &Sweep,
    trial: &Trial,
    baseline: &Measurement,
    interrupt: &Interrupt,
) -> Result<Measurement, RunError> {
    let Setting { workers, threads, .. } = trial.setting;
    let table_bytes =
        sweep.table_bytes.unwrap_or(table_bytes(sweep, trial.setting).min(usable_bytes(baseline, workers)));
    let _claim = reserve(sweep.run_bytes(trial.setting, table_bytes), interrupt)?;
    // A different salt moves every key, which is all that differs between repeats with no jitter.
    let spec = JobSpec { salt: trial.repeat.into(), ..sweep.spec(trial) };
    let machines = Machines {
        threads: vec![threads.max(1)],
        layout: sweep.layout.clone(),
        profile: costs(sweep, trial.setting),
        seed: trial.repeat.into(),
        ..Machines::new(workers, table_bytes)
    };
    let run = simulate(&spec, &machines, interrupt)?;
    Ok(Measurement {
        table_bytes,
        busy_seconds: run.search_seconds + run.message_seconds,
        search_seconds: Some(run.search_seconds),
        scheduler_seconds: Some(run.scheduler_seconds),
        link_seconds: Some(run.link_seconds),
        ..read(run.job, interrupt)?
    })
}

fn on_cluster(
    url: &str,
    credentials: &Credentials,
    spec: JobSpec,
    interrupt: &Interrupt,
) -> Result<Measurement, RunError> {
    let (wanted, spec) = (spec.max_workers as usize, JobSpec { salt: fresh_salt(), ..spec });
    let (job, status) = block_on(async {
        let client = Client::dial(url, credentials)?;
        Ok((solve_on(&client, spec, interrupt).await?, client.status().await?))
    })?;
    let was_replaced = job.statistics.as_ref().is_some_and(|statistics| statistics.workers.len() > wanted);
    if was_replaced || status.workers.len() < wanted {
        return Err(RunError::Failed(format!(
            "a worker left the cluster during job {}; run the sweep again to resume",
            job.id
        )));
    }
    read(job, interrupt)
}

pub(super) fn read(job: Job, interrupt: &Interrupt) -> Result<Measurement, RunError> {
    let (evaluation, statistics) = outcome(job, interrupt)?;
    let store = statistics.store.unwrap_or_default();
    let busy_seconds = statistics.workers.iter().map(|share| share.busy_seconds).sum();
    let slipped: f64 = statistics.workers.iter().map(|share| share.slipped_seconds).sum();
    let cpu_seconds: f64 = statistics.workers.iter().map(|share| share.cpu_seconds).sum();
    let has_timeline = statistics.workers.iter().any(|share| !share.spans.is_empty());
    Ok(Measurement {
        // An outcome class has a score for each side.
        score: evaluation
            .solution
            .map_or(evaluation.score, |found| found.prospects.iter().fold(0, |all, one| 3 * all + one.score)),
        nodes: statistics.nodes,
        seconds: statistics.seconds,
        busy_seconds,
        cpu_seconds: (cpu_seconds > 0.0).then_some(cpu_seconds),
        critical_path_seconds: Some(statistics.critical_path_seconds).filter(|&seconds| seconds > 0.0),
        table_bytes: statistics.workers.iter().map(|share| share.table_bytes).min().unwrap_or(0),
        threads: statistics.workers.iter().map(|share| share.threads).collect(),
        trace: statistics.trace,
        tasks: statistics.tasks,
        messages: statistics.messages,
        hits: store.hits,
        remote_hits: store.remote_hits,
        writes: store.writes,
        shared: store.shared,
        achieved_latency_us: statistics.latency.map(|latency| latency.mean_us),
        lost_pace: slipped > TOLERATED_SLIP * busy_seconds,
        timeline: statistics.workers.into_iter().filter(|_| has_timeline).map(|share| share.spans).collect(),
        ..Measurement::default()
    })
}
