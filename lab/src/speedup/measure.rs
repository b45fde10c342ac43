//! Making one run, in whichever mode.

use std::collections::BTreeMap;
use std::pin::pin;
use std::time::Duration;

use plygrid_proto::{Client, Credentials, Job, JobSpec, WorkerStatus};
use plygrid_run::{Interrupt, RunError, block_on, fresh_salt};

use super::hosts::{Hosts, kind_of_worker};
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
/// How often a run looks for an interrupt, and for a worker that has gone.
const WATCH_INTERVAL: Duration = Duration::from_millis(500);

/// Makes the runs of one position and depth in order, except those made earlier. A simulated baseline must be first.
pub(super) fn group(
    sweep: &Sweep,
    hosts: &Hosts,
    trials: &[Trial],
    earlier: &BTreeMap<&Trial, Measurement>,
    interrupt: &Interrupt,
    made: impl Fn(&Trial, Measurement),
) -> Result<(), RunError> {
    let mut first = trials.iter().find_map(|trial| Some((trial, earlier.get(trial)?.clone())));
    for trial in trials.iter().filter(|trial| !earlier.contains_key(trial)) {
        interrupt.check()?;
        let measurement = match (&sweep.mode, &first) {
            (Mode::Cluster(url, credentials), _) => on_cluster(url, credentials, hosts, sweep.spec(trial), interrupt)?,
            (Mode::Real | Mode::Paced, _) if trial.setting.workers > 0 => on_processes(sweep, trial, interrupt)?,
            (Mode::Sim, Some((_, baseline))) if trial.setting.workers > 0 => {
                simulated(sweep, trial, baseline, interrupt)?
            }
            _ => baseline::measure(sweep, trial, interrupt)?,
        };
        let (other, expected) = first.get_or_insert_with(|| (trial, measurement.clone()));
        if sweep.template.exact && measurement.score != expected.score {
            let [run, other] = [trial, other].map(|trial| sweep.describe(trial));
            let (score, expected) = (measurement.score, expected.score);
            return Err(RunError::Failed(format!("wrong value: {run} gave {score}, and {other} gave {expected}")));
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
        let workers = processes.client().status().await?.workers;
        on_workers(processes.client(), &workers, sweep.spec(trial), interrupt).await
    })?;
    let search_seconds = Some(measurement.nodes as f64 * costs.node_ns / 1e9);
    Ok(match plan.pace {
        // CPU time and pings are by the wall clock, and not the paced one.
        Some(_) => Measurement { search_seconds, cpu_seconds: None, round_trip_us: None, ..measurement },
        None => measurement,
    })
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
    hosts: &Hosts,
    spec: JobSpec,
    interrupt: &Interrupt,
) -> Result<Measurement, RunError> {
    block_on(async {
        let client = Client::dial(url, credentials)?;
        let mut workers = client.status().await?.workers;
        let wanted = spec.max_workers as usize;
        workers.truncate(wanted);
        if !workers.iter().map(kind_of_worker).eq(hosts.workers.iter().take(wanted).map(kind_of_worker)) {
            return Err(lost_worker());
        }
        on_workers(&client, &workers, JobSpec { salt: fresh_salt(), ..spec }, interrupt).await
    })
}

fn lost_worker() -> RunError {
    RunError::failed("a worker left the cluster")
}

/// Runs a job on a cluster's first workers. It fails if one of them leaves, and is not left waiting for another.
async fn on_workers(
    client: &Client,
    workers: &[WorkerStatus],
    spec: JobSpec,
    interrupt: &Interrupt,
) -> Result<Measurement, RunError> {
    let wanted = spec.max_workers as usize;
    let still_there = async || {
        let mut now = client.status().await?.workers;
        now.truncate(wanted);
        let are_same = now.iter().map(|worker| &worker.id).eq(workers.iter().map(|worker| &worker.id));
        if are_same && now.len() == wanted { Ok(now) } else { Err(lost_worker()) }
    };
    let stop = Interrupt::default();
    let mut solving = pin!(solve_on(client, spec, &stop));
    let job = loop {
        if let Ok(ended) = tokio::time::timeout(WATCH_INTERVAL, &mut solving).await {
            break ended?;
        }
        if let Err(error) = still_there().await.and(interrupt.check()) {
            stop.raise();
            // This cancels the job.
            let _ = solving.await;
            return Err(error);
        }
    };
    let round_trips = Vec::from_iter(still_there().await?.iter().filter_map(|worker| worker.round_trip_us));
    // One that left and came back is listed twice.
    if job.statistics.as_ref().is_some_and(|statistics| statistics.workers.len() > wanted) {
        return Err(lost_worker());
    }
    let round_trip_us = (!round_trips.is_empty()).then(|| round_trips.iter().sum::<f64>() / round_trips.len() as f64);
    Ok(Measurement { round_trip_us, ..read(job, interrupt)? })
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
        workers_used: statistics.workers.iter().filter(|share| share.nodes > 0).count(),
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
