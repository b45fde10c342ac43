//! A sweep's figures in rows and columns: as CSV, and in its page.

use itertools::Itertools;
use plygrid_run::RunError;
use plygrid_svg::escape;
use serde::Serialize;

use super::notebook::Notebook;
use super::{Curve, Results, Run, Sequential, Setting, Sweep, Trial, Worker, bandwidth_name, latency_name};

pub(super) fn to_csv(rows: &[impl Serialize]) -> Result<Vec<u8>, RunError> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.iter().try_for_each(|row| writer.serialize(row)).map_err(RunError::failed)?;
    writer.into_inner().map_err(RunError::failed)
}

impl Results {
    /// The contents of `runs.csv`.
    pub fn csv(&self) -> Result<Vec<u8>, RunError> {
        to_csv(&self.runs)
    }
}

/// One search of one position.
#[derive(Serialize)]
struct TrialRow<'a> {
    mode: &'static str,
    position: &'a str,
    repeat: u32,
    depth: u32,
    scheduler: &'static str,
    store: &'static str,
    bandwidth: Option<u64>,
    latency_us: u64,
    workers: usize,
    threads: Option<u32>,
    score: i32,
    nodes: u64,
    seconds: f64,
    speedup: f64,
    busy_seconds: f64,
    cpu_seconds: Option<f64>,
    critical_path_seconds: Option<f64>,
    achieved_latency_us: Option<f64>,
    tasks: u64,
    messages: u64,
    table_bytes: u64,
    workers_used: usize,
    round_trip_us: Option<f64>,
}

/// The contents of `trials.csv`.
pub(super) fn trials(sweep: &Sweep, notebook: &Notebook) -> Result<Vec<u8>, RunError> {
    let trials = sweep.trials();
    let rows = trials.iter().filter_map(|trial| {
        let (setting, run) = (trial.setting, notebook.get(trial)?);
        let baseline = notebook.get(&Trial { setting: Setting::baseline(setting.depth), ..trial.clone() })?;
        Some(TrialRow {
            mode: sweep.mode.name(),
            position: &trial.position,
            repeat: trial.repeat + 1,
            depth: setting.depth,
            scheduler: setting.scheduler,
            store: setting.store_name(),
            bandwidth: (setting.bandwidth > 0).then_some(setting.bandwidth),
            latency_us: setting.latency_us,
            workers: setting.workers,
            threads: if setting.workers == 0 { Some(1) } else { run.threads.iter().copied().max() },
            score: run.score,
            nodes: run.nodes,
            seconds: run.seconds,
            speedup: baseline.seconds / run.seconds,
            busy_seconds: run.busy_seconds,
            cpu_seconds: run.cpu_seconds,
            critical_path_seconds: run.critical_path_seconds,
            achieved_latency_us: run.achieved_latency_us,
            tasks: run.tasks,
            messages: run.messages,
            table_bytes: run.table_bytes,
            workers_used: run.workers_used,
            round_trip_us: run.round_trip_us,
        })
    });
    to_csv(&Vec::from_iter(rows))
}

/// A heading, and the text of a row's cell.
pub(super) type Column<T> = (&'static str, fn(&T) -> String);

const UNKNOWN: &str = "–";

/// What tells one run from another.
pub(super) const RUN_SETTINGS: [Column<Run>; 7] = [
    ("depth", |run| run.depth.to_string()),
    ("scheduler", |run| run.scheduler.into()),
    ("store", |run| run.store.into()),
    ("links", |run| run.bandwidth.map_or(UNKNOWN.into(), bandwidth_name)),
    ("latency", |run| latency_name(run.latency_us)),
    ("threads", |run| run.threads.to_string()),
    ("workers", |run| run.workers.to_string()),
];

pub(super) const SPEEDUPS: [Column<Run>; 9] = [
    ("latency achieved", |run| measured(run.achieved_latency_us)),
    ("total latency", |run| measured(run.total_latency_us)),
    ("workers used", |run| run.workers_used.to_string()),
    ("seconds", |run| format!("{:.3}", run.seconds)),
    ("speedup", |run| format!("{:.2}{}", run.speedup, if run.runs_off_pace > 0 { " (off pace)" } else { "" })),
    ("95% interval", |run| interval(run.speedup_low, run.speedup_high)),
    ("least to greatest", |run| interval(Some(run.least_speedup), Some(run.greatest_speedup))),
    ("efficiency", |run| format!("{:.0}%", 100.0 * run.efficiency)),
    ("over one worker", |run| optional(run.speedup_over_one_worker, 2)),
];

pub(super) const WORK: [Column<Run>; 9] = [
    ("work, s", |run| format!("{:.3}", run.work_seconds)),
    ("critical path, s", |run| optional(run.critical_path_seconds, 3)),
    ("CPU, s", |run| optional(run.cpu_seconds, 3)),
    ("nodes ÷ sequential", |run| format!("{:.2}", run.node_ratio)),
    ("tasks", |run| run.tasks.to_string()),
    ("hits", |run| format!("{:.1}%", 100.0 * run.hits_per_node)),
    ("remote", |run| format!("{:.1}%", 100.0 * run.remote_hit_share)),
    ("shared", |run| format!("{:.3}%", 100.0 * run.shared_per_node)),
    ("smallest table", |run| mebibytes(run.smallest_table_bytes)),
];

pub(super) const FIT_SETTINGS: [Column<Curve>; 5] = [
    ("depth", |fit| fit.depth.to_string()),
    ("scheduler", |fit| fit.scheduler.into()),
    ("store", |fit| fit.store.into()),
    ("links", |fit| fit.bandwidth.map_or(UNKNOWN.into(), bandwidth_name)),
    ("latency", |fit| latency_name(fit.latency_us)),
];

pub(super) const FITS: [Column<Curve>; 6] = [
    ("q", |fit| format!("{:.2}", fit.q)),
    ("95% interval", |fit| interval(fit.q_low, fit.q_high)),
    ("q against one worker", |fit| optional(fit.q_over_one_worker, 2)),
    ("a", |fit| optional(fit.intercept.map(f64::exp), 2)),
    ("slope", |fit| optional(fit.slope, 2)),
    ("r²", |fit| optional(fit.r_squared, 3)),
];

pub(super) const BASELINES: [Column<Sequential>; 5] = [
    ("depth", |baseline| baseline.depth.to_string()),
    ("nodes", |baseline| baseline.nodes.to_string()),
    ("seconds", |baseline| format!("{:.3}", baseline.seconds)),
    ("CPU, s", |baseline| optional(baseline.cpu_seconds, 3)),
    ("largest table", |baseline| mebibytes(baseline.table_bytes)),
];

pub(super) const WORKERS: [Column<Worker>; 9] = [
    ("worker", |worker| worker.id.clone()),
    ("threads", |worker| worker.threads.to_string()),
    ("table", |worker| mebibytes(worker.table_bytes)),
    ("round trip", |worker| measured(worker.round_trip_us)),
    ("host", |worker| worker.host.to_string()),
    ("cores", |worker| worker.cores.to_string()),
    ("processor", |worker| worker.cpu.clone()),
    ("kernel", |worker| worker.kernel.clone()),
    ("commit", |worker| if worker.commit.is_empty() { UNKNOWN.into() } else { worker.commit.clone() }),
];

fn measured(micros: Option<f64>) -> String {
    micros.map_or(UNKNOWN.into(), |micros| latency_name(micros.round() as u64))
}

fn optional(figure: Option<f64>, decimals: usize) -> String {
    figure.map_or(UNKNOWN.into(), |figure| format!("{figure:.decimals$}"))
}

fn interval(low: Option<f64>, high: Option<f64>) -> String {
    low.zip(high).map_or(UNKNOWN.into(), |(low, high)| format!("{low:.2} to {high:.2}"))
}

fn mebibytes(bytes: u64) -> String {
    if bytes == 0 { UNKNOWN.into() } else { format!("{} MiB", bytes >> 20) }
}

/// A table, without the `settings` that are the same in every row or the `figures` that no row has.
pub(super) fn to_html<T>(settings: &[Column<T>], figures: &[Column<T>], rows: &[T]) -> String {
    let varied = settings.iter().filter(|(_, cell)| !rows.iter().map(cell).all_equal());
    let known = figures.iter().filter(|(_, cell)| rows.iter().any(|row| cell(row) != UNKNOWN));
    let columns = Vec::from_iter(varied.chain(known));
    let head = String::from_iter(columns.iter().map(|(heading, _)| format!("<th>{heading}</th>")));
    let cells = |row| String::from_iter(columns.iter().map(|(_, cell)| format!("<td>{}</td>", escape(&cell(row)))));
    let rows = String::from_iter(rows.iter().map(|row| format!("<tr>{}</tr>\n", cells(row))));
    format!("<div class=\"scroll\"><table><tr>{head}</tr>\n{rows}</table></div>\n")
}
