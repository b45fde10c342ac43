//! Making one run, in whichever mode.

use std::collections::BTreeMap;

use plygrid_proto::{Client, Credentials, Job, JobSpec};
use plygrid_run::{Interrupt, RunError, block_on, fresh_salt};

use super::processes::{Pace, Plan, Processes};
use super::{Measurement, Mode, Setting, Study, Trial, baseline};
use crate::sim::{Machines, Profile, WORKER_TABLE_BYTES, simulate_on};
use crate::{outcome, solve_on};

/// The most that the tables of one run on this machine take together, unless their size is named.
const TABLE_BUDGET_BYTES: u64 = 4 << 30;
/// The share of the host's cores that paced processes are charged for together. With cold caches they use more.
const PACED_LOAD: f64 = 0.5;
/// A paced coordinator stands for a host with this many.
const COORDINATOR_CORES: usize = 4;
/// A paced run is flagged if its workers were denied more than this share of their time.
const TOLERATED_SLIP: f64 = 0.05;

pub(super) fn check_cluster(study: &Study) -> Result<(), RunError> {
    let Mode::Cluster(url, credentials) = &study.sweep.mode else { return Ok(()) };
    let status = block_on(async { Ok(Client::dial(url, credentials)?.status().await?) })?;
    let (has, needs) = (status.workers.len(), study.sweep.workers.iter().max().copied().unwrap_or(1));
    if has < needs {
        return Err(RunError::BadInput(format!("the sweep needs {needs} workers, and the cluster at {url} has {has}")));
    }
    let differs = |threads: u32| study.threads.iter().any(|&asked| asked != threads as usize);
    if let Some(worker) = status.workers[..needs].iter().find(|worker| differs(worker.threads)) {
        let (name, threads) = (&worker.id, worker.threads);
        return Err(RunError::BadInput(format!(
            "worker {name} has {threads} threads, and a sweep cannot change that; leave out --threads"
        )));
    }
    Ok(())
}

/// Runs a baseline and the trials that are measured against it, except those made earlier.
pub(super) fn group(
    study: &Study,
    trials: &[Trial],
    earlier: &BTreeMap<Trial, Measurement>,
    interrupt: &Interrupt,
    made: impl Fn(&Trial, Measurement),
) -> Result<(), RunError> {
    let mut baseline = earlier.get(&trials[0]).cloned();
    for trial in trials.iter().filter(|trial| !earlier.contains_key(trial)) {
        interrupt.check()?;
        let measurement = match (&study.sweep.mode, &baseline) {
            (Mode::Cluster(url, credentials), _) => on_cluster(url, credentials, study.spec(trial), interrupt)?,
            (_, None) => baseline::measure(study, trial, interrupt)?,
            (Mode::Sim(_), Some(baseline)) => simulated(study, trial, baseline, interrupt)?,
            (Mode::Real | Mode::Paced, Some(_)) => on_processes(study, trial, interrupt)?,
        };
        let (score, expected) = (measurement.score, baseline.get_or_insert_with(|| measurement.clone()).score);
        if study.sweep.template.exact && score != expected {
            let run = study.describe(trial);
            return Err(RunError::Failed(format!(
                "wrong value: {run} gave {score}, and the sequential search {expected}"
            )));
        }
        made(trial, measurement);
    }
    Ok(())
}

/// Roughly, the time that making a run takes, beside that of its baseline.
pub(super) fn relative_time(study: &Study, setting: Setting) -> f64 {
    let cores = setting.cores() as f64;
    let work = 1.2 * cores.powf(0.25);
    if let Mode::Sim(_) = study.sweep.mode { work } else { work / cores / pace(study, setting).unwrap_or(1.0) }
}

/// The fraction of its cores that every process of a paced run gets.
fn pace(study: &Study, setting: Setting) -> Option<f64> {
    let fraction = PACED_LOAD * study.sweep.cores as f64 / (setting.cores() + COORDINATOR_CORES) as f64;
    matches!(study.sweep.mode, Mode::Paced).then_some(fraction.clamp(0.001, 1.0 / COORDINATOR_CORES as f64))
}

/// The table that each worker stands for, and as much of it as this machine gives.
fn table_bytes(study: &Study, setting: Setting) -> (u64, u64) {
    if let Some(named) = study.sweep.table_bytes {
        return (named, named);
    }
    let nominal = WORKER_TABLE_BYTES * setting.threads.max(1) as u64;
    (nominal, nominal.min(TABLE_BUDGET_BYTES / setting.workers as u64))
}

fn on_processes(study: &Study, trial: &Trial, interrupt: &Interrupt) -> Result<Measurement, RunError> {
    let (Setting { workers, threads, .. }, (nominal, table_bytes)) = (trial.setting, table_bytes(study, trial.setting));
    let costs =
        Profile { node_ns: study.calibration.node_ns(nominal, trial.setting.cores()), ..study.calibration.profile };
    let (coordinator, worker) = (costs.coordinator_tariff(), costs.worker_tariff());
    let pace = pace(study, trial.setting).map(|fraction| Pace { fraction, coordinator, worker });
    let plan = Plan { workers, threads: threads.max(1), table_bytes, pace };
    let measurement = block_on(async {
        let processes = Processes::start(&study.sweep.program, &plan, interrupt).await?;
        read(solve_on(processes.client(), study.spec(trial), interrupt).await?, interrupt)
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
    study: &Study,
    trial: &Trial,
    baseline: &Measurement,
    interrupt: &Interrupt,
) -> Result<Measurement, RunError> {
    let (Setting { workers, threads, bandwidth, .. }, costs) = (trial.setting, &study.calibration.profile);
    let (nominal, most) = table_bytes(study, trial.setting);
    let table_bytes = if study.sweep.table_bytes.is_some() { most } else { most.min(usable_bytes(baseline, workers)) };
    let link_bits_per_second = if bandwidth > 0 { bandwidth as f64 } else { costs.link_bits_per_second };
    let profile =
        Profile { node_ns: study.calibration.node_ns(nominal, trial.setting.cores()), link_bits_per_second, ..*costs };
    // A different salt moves every key, which is all that differs between repeats with no jitter.
    let spec = JobSpec { salt: trial.repeat.into(), ..study.spec(trial) };
    let machines = Machines { workers, table_bytes, profile, seed: trial.repeat.into() };
    let run = simulate_on(&spec, &machines, threads.max(1), &study.layout, interrupt)?;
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
