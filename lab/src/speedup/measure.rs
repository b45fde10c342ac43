//! Making one run, in whichever mode.

use std::collections::BTreeMap;

use plygrid_proto::{Client, Credentials, Job, JobSpec};
use plygrid_run::{Interrupt, RunError, block_on, fresh_salt, solve_sequentially};
use plygrid_store::Replica;

use super::processes::Processes;
use super::{Measurement, Mode, Sweep, Trial};
use crate::sim::{Machines, Profile, simulate};
use crate::{outcome, solve_on};

const REFERENCE_TABLE_BYTES: u64 = 256 << 20;
/// The most that the tables of one run on this machine may take together.
const TABLE_BUDGET_BYTES: u64 = 4 << 30;
/// The share of the host's cores that paced processes may ask for together.
const PACED_LOAD: f64 = 0.6;
/// A paced coordinator stands for a host with this many.
const COORDINATOR_CORES: usize = 4;
/// A paced run is flagged if its workers were denied more than this share of their time.
const TOLERATED_SLIP: f64 = 0.05;

pub(super) fn check_cluster(sweep: &Sweep) -> Result<(), RunError> {
    let Mode::Cluster(url, credentials) = &sweep.mode else { return Ok(()) };
    let status = block_on(async { Ok(Client::dial(url, credentials)?.status().await?) })?;
    let (has, needs) = (status.workers.len(), sweep.workers.iter().max().copied().unwrap_or(1));
    if has < needs {
        return Err(RunError::BadInput(format!("the sweep needs {needs} workers, and the cluster at {url} has {has}")));
    }
    if let Some(worker) = status.workers[..needs].iter().find(|worker| worker.threads != 1) {
        let (name, threads) = (&worker.id, worker.threads);
        return Err(RunError::BadInput(format!(
            "worker {name} has {threads} threads; a sweep needs workers with --threads 1"
        )));
    }
    Ok(())
}

/// Runs a baseline and the trials that are measured against it, except those made earlier.
pub(super) fn group(
    sweep: &Sweep,
    trials: &[Trial],
    earlier: &BTreeMap<Trial, Measurement>,
    interrupt: &Interrupt,
    made: impl Fn(&Trial, Measurement),
) -> Result<(), RunError> {
    let mut baseline = earlier.get(&trials[0]).cloned();
    for trial in trials.iter().filter(|trial| !earlier.contains_key(trial)) {
        interrupt.check()?;
        let measurement = match &baseline {
            None => sequential(sweep, trial, interrupt)?,
            Some(baseline) => parallel(sweep, trial, baseline, interrupt)?,
        };
        let expected = baseline.get_or_insert_with(|| measurement.clone()).score;
        if sweep.template.exact && measurement.score != expected {
            return Err(RunError::Failed(format!(
                "wrong value: {trial:?} gave {}, and the sequential search {expected}",
                measurement.score
            )));
        }
        made(trial, measurement);
    }
    Ok(())
}

fn sequential(sweep: &Sweep, trial: &Trial, interrupt: &Interrupt) -> Result<Measurement, RunError> {
    if let Mode::Cluster(url, credentials) = &sweep.mode {
        return on_cluster(url, credentials, sweep.spec(trial), interrupt);
    }
    // A search that sleeps so often runs on cold caches, so the baseline must be paced too for the ratio to hold.
    if let Mode::Paced = sweep.mode {
        return on_processes(sweep, sweep.spec(trial), sweep.baseline_table_bytes, interrupt);
    }
    let table = Replica::open(sweep.baseline_table_bytes, None).map_err(RunError::failed)?.table().clone();
    let job = solve_sequentially(&sweep.spec(trial), table, |_| interrupt.flow())?;
    let mut measurement =
        Measurement { table_bytes: sweep.baseline_table_bytes, timeline: Vec::new(), ..read(job, interrupt)? };
    if let Mode::Sim(profile) = &sweep.mode {
        measurement.seconds = measurement.nodes as f64 * profile.baseline_node_ns / 1e9;
        measurement.busy_seconds = measurement.seconds;
    }
    Ok(measurement)
}

fn parallel(
    sweep: &Sweep,
    trial: &Trial,
    baseline: &Measurement,
    interrupt: &Interrupt,
) -> Result<Measurement, RunError> {
    let (spec, workers) = (sweep.spec(trial), trial.setting.workers);
    let table_bytes = sweep.table_bytes.unwrap_or(REFERENCE_TABLE_BYTES).min(TABLE_BUDGET_BYTES / workers as u64);
    match &sweep.mode {
        Mode::Cluster(url, credentials) => on_cluster(url, credentials, spec, interrupt),
        Mode::Sim(profile) => {
            let table_bytes = if sweep.table_bytes.is_some() {
                table_bytes
            } else {
                table_bytes.min(usable_bytes(baseline, workers))
            };
            simulated(&spec, workers, table_bytes, profile, trial.repeat, interrupt)
        }
        Mode::Real | Mode::Paced => on_processes(sweep, spec, table_bytes, interrupt),
    }
}

/// The fraction of its cores that every process of a paced sweep gets.
pub(super) fn pace(sweep: &Sweep) -> Option<f64> {
    let cores_wanted = sweep.workers.iter().max()? + COORDINATOR_CORES;
    let fraction = (PACED_LOAD * sweep.cores as f64 / cores_wanted as f64).min(1.0 / COORDINATOR_CORES as f64);
    matches!(sweep.mode, Mode::Paced).then_some(fraction)
}

fn on_processes(
    sweep: &Sweep,
    spec: JobSpec,
    table_bytes: u64,
    interrupt: &Interrupt,
) -> Result<Measurement, RunError> {
    block_on(async {
        let processes =
            Processes::start(&sweep.program, spec.max_workers as usize, table_bytes, pace(sweep), interrupt).await?;
        Ok(Measurement { table_bytes, ..read(solve_on(processes.client(), spec, interrupt).await?, interrupt)? })
    })
}

/// Four times the entries that a worker can expect to write and be sent. Zeroing more would take longer than the
/// search; a table that is too small could only lower a speedup.
fn usable_bytes(baseline: &Measurement, workers: usize) -> u64 {
    let entries = (3 * baseline.writes + baseline.nodes / 5) / workers as u64;
    (4 * 16 * entries).max(2 << 20)
}

fn simulated(
    spec: &JobSpec,
    workers: usize,
    table_bytes: u64,
    profile: &Profile,
    repeat: u32,
    interrupt: &Interrupt,
) -> Result<Measurement, RunError> {
    // A different salt moves every key, which is all that differs between repeats with no jitter.
    let spec = JobSpec { salt: repeat.into(), ..spec.clone() };
    let run =
        simulate(&spec, &Machines { workers, table_bytes, profile: profile.clone(), seed: repeat.into() }, interrupt)?;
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
    let job = block_on(async { solve_on(&Client::dial(url, credentials)?, spec, interrupt).await })?;
    if job.statistics.as_ref().is_some_and(|statistics| statistics.workers.len() != wanted) {
        return Err(RunError::Failed(format!(
            "a worker left the cluster during job {}; run the sweep again to resume",
            job.id
        )));
    }
    read(job, interrupt)
}

fn read(job: Job, interrupt: &Interrupt) -> Result<Measurement, RunError> {
    let (evaluation, statistics) = outcome(job, interrupt)?;
    let store = statistics.store.unwrap_or_default();
    let busy_seconds = statistics.workers.iter().map(|share| share.busy_seconds).sum();
    let slipped: f64 = statistics.workers.iter().map(|share| share.slipped_seconds).sum();
    let has_timeline = statistics.workers.iter().any(|share| !share.spans.is_empty());
    Ok(Measurement {
        // An outcome class has a score for each side.
        score: evaluation
            .solution
            .map_or(evaluation.score, |found| found.prospects.iter().fold(0, |all, one| 3 * all + one.score)),
        nodes: statistics.nodes,
        seconds: statistics.seconds,
        busy_seconds,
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
