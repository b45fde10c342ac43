//! `plygrid lab speedup`

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use plygrid_lab::positions;
use plygrid_lab::sim::Profile;
use plygrid_lab::speedup::{Mode, Summary, Sweep, depth_name};
use plygrid_proto::{JobSpec, StoreMode, Traffic};
use serde_json::json;

use super::{PositionSet, progress_bar};
use crate::access::AccessOptions;
use crate::failure::Failure;
use crate::options;
use crate::output::{Output, note, short_count};
use crate::process::{cores, interruptibly};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum ModeName {
    /// Worker processes and the wall clock
    Real,
    /// Worker processes, each held to a fraction of a core, so that many fit
    Paced,
    /// The same code under a virtual clock, the same from run to run
    Sim,
}

#[derive(Args)]
pub(crate) struct Options {
    /// How times are obtained [default: sim, or real with --cluster]
    #[arg(long, value_enum, ignore_case = true)]
    mode: Option<ModeName>,
    /// Use the first workers of a running cluster; its store is salted, never wiped
    #[arg(long, value_name = "URL")]
    cluster: Option<String>,
    /// The simulator's costs, from `lab calibrate` [default: the reference cluster]
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// The folder for the report and the runs; a sweep resumes from the runs that it finds there
    #[arg(long, value_name = "DIR", default_value = "plygrid-lab")]
    out: PathBuf,
    /// Make every run again, even if the folder has it
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    axes: Axes,
    #[command(flatten)]
    positions: PositionSet,
    #[command(flatten)]
    access: AccessOptions,
}

#[derive(Args)]
#[command(next_help_heading = "The sweep (lists take commas)")]
struct Axes {
    /// Numbers of one-thread workers
    #[arg(long, value_name = "N", value_delimiter = ',', default_value = "2,4,8,16", value_parser = |text: &str| text.trim().parse::<usize>())]
    workers: Vec<usize>,
    /// One-way delays on each hop
    #[arg(long, value_name = "DURATION", value_delimiter = ',', default_value = "0us,100us,1ms", value_parser = options::duration)]
    latency: Vec<Duration>,
    /// Which traffic is delayed
    #[arg(long, value_name = "TRAFFIC", value_parser = options::choice(options::TRAFFIC), ignore_case = true, default_value = "both")]
    latency_on: Traffic,
    /// Vary each delay evenly by up to this share of it, such as 20%
    #[arg(long, value_name = "PERCENT", default_value = "0%", value_parser = options::percentage)]
    jitter: f64,
    /// Time the selective search of draughts to each depth, and not the exact one
    #[arg(long)]
    selective: bool,
    /// Search depths; a combinatorial game is solved to its end instead
    #[arg(long, value_name = "N", value_delimiter = ',', default_value = "11,13", value_parser = |text: &str| text.trim().parse::<u32>())]
    depth: Vec<u32>,
    /// Store modes
    #[arg(long, value_name = "MODE", value_delimiter = ',', value_parser = options::choice(options::STORES), ignore_case = true, default_value = "replicated")]
    store: Vec<StoreMode>,
    /// Schedulers
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = options::scheduler(), ignore_case = true, default_value = "adaptive")]
    scheduler: Vec<&'static str>,
    /// With --store blocking, share nodes of this depth or more [default: 9]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    blocking_depth: Option<u32>,
    /// How often to make each run
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    repeats: u32,
    /// Each worker's table [default: 256MiB; in sim, as much of that as a run can use]
    #[arg(long, value_name = "SIZE", value_parser = options::table_size)]
    table: Option<u64>,
    /// The sequential search's table
    #[arg(long, value_name = "SIZE", value_parser = options::table_size, default_value = "64MiB")]
    baseline_table: u64,
    /// Leave out the one-worker runs, and with them the speedup against one worker
    #[arg(long)]
    skip_one_worker: bool,
}

impl Options {
    fn mode(&self) -> Result<Mode, Failure> {
        let bad = |cause: &str| Err(Failure::BadInput(cause.into()));
        match (self.mode, &self.cluster, &self.profile) {
            (None | Some(ModeName::Sim), None, None) => Ok(Mode::Sim(Profile::default())),
            (None | Some(ModeName::Sim), None, Some(path)) => Ok(Mode::Sim(Profile::read(path)?)),
            (.., Some(_)) => bad("--profile is for --mode sim"),
            (None | Some(ModeName::Real), Some(url), None) => {
                Ok(Mode::Cluster(url.clone(), self.access.credentials()?))
            }
            (_, Some(_), None) => bad("--cluster is for --mode real"),
            (Some(ModeName::Real), None, None) => Ok(Mode::Real),
            (Some(ModeName::Paced), None, None) => Ok(Mode::Paced),
        }
    }
}

pub(crate) fn run(options: Options, output: Output) -> Result<(), Failure> {
    let (mode, axes) = (options.mode()?, options.axes);
    let positions = options.positions.load()?;
    let first = positions::with_rules(JobSpec { position: positions[0].clone(), ..JobSpec::default() })?;
    let has_depths = first.load().map_err(Failure::BadInput)?.has_depths();
    let sweep = Sweep {
        mode,
        positions,
        template: JobSpec {
            rules: first.rules,
            blocking_depth: axes.blocking_depth.unwrap_or(0),
            exact: !axes.selective,
            ..options.positions.template()
        },
        workers: axes.workers,
        latencies_us: axes.latency.into_iter().map(options::micros).collect(),
        jitter: axes.jitter,
        latency_on: axes.latency_on,
        depths: if has_depths { axes.depth } else { vec![0] },
        stores: axes.store,
        schedulers: Vec::new(),
        repeats: axes.repeats,
        table_bytes: axes.table,
        baseline_table_bytes: axes.baseline_table,
        with_one_worker: !axes.skip_one_worker,
        program: std::env::current_exe().map_err(Failure::failed)?,
        cores: cores(),
    };
    let sweep = sweep.with_schedulers(axes.scheduler);
    let (folder, foreseen) = (options.out.clone(), sweep.warnings());
    let announced = foreseen.clone();
    let summary = interruptibly(move |interrupt| {
        let bar = progress_bar(1, "runs");
        sweep.run(&folder, !options.fresh, interrupt, |state| {
            if state.made == 0 {
                announced.iter().for_each(|warning| note(&format!("warning: {warning}")));
                if state.reused > 0 {
                    note(&format!(
                        "resuming: {} of {} runs are already made (--fresh makes them again)",
                        state.reused, state.total
                    ));
                }
                bar.set_length((state.total - state.reused) as u64);
            }
            bar.set_position(state.made as u64);
        })
    })??;

    for warning in summary.warnings.iter().filter(|warning| !foreseen.contains(warning)) {
        note(&format!("warning: {warning}"));
    }
    output.print(
        &json!(summary),
        &format!("{}\nThe report is {}", text(&summary), options.out.join("report.html").display()),
    )?;
    if summary.complete { Ok(()) } else { Err(Failure::failed("interrupted")) }
}

fn text(summary: &Summary) -> String {
    let mut text = format!(
        "Mode {}, {} positions. Speedup is against the sequential search.\n",
        summary.mode,
        summary.positions.len()
    );
    for baseline in &summary.baselines {
        text += &format!(
            "\nAt {}: sequential {} nodes in {:.3} s\n",
            depth_name(baseline.depth),
            short_count(baseline.nodes as f64),
            baseline.seconds
        );
        let runs: Vec<_> = summary.runs.iter().filter(|run| run.depth == baseline.depth).collect();
        for (number, line) in runs.chunk_by(|one, next| one.workers < next.workers).enumerate() {
            if number == 0 {
                let heads: String = line.iter().map(|run| format!("{:>8}", format!("p={}", run.workers))).collect();
                text += &format!("{:<21}{:>9}{heads}   q (95% interval)\n", "", "latency");
            }
            let run = line[0];
            let speedups: String = line.iter().map(|run| format!("{:>8.2}", run.speedup)).collect();
            let key = (run.depth, run.scheduler, run.store, run.latency_us);
            let fit = summary.fits.iter().find(|fit| (fit.depth, fit.scheduler, fit.store, fit.latency_us) == key);
            let fit =
                fit.map_or(String::new(), |fit| format!("   {:.2} ({:.2} to {:.2})", fit.q, fit.q_low, fit.q_high));
            text += &format!("{:<9}{:<12}{:>7}us{speedups}{fit}\n", run.scheduler, run.store, run.latency_us);
        }
    }
    text
}
