//! `plygrid lab speedup`

mod presets;
mod text;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::{Args, ValueEnum};
use plygrid_jobs::Load;
use plygrid_lab::positions;
use plygrid_lab::sim::{Layout, Profile};
use plygrid_lab::speedup::{Mode, Sweep, SweepProgress};
use plygrid_proto::{JobSpec, StoreMode, Traffic};
use plygrid_run::{Files, Observer};
use serde_json::json;

use super::PositionSet;
use crate::access::AccessOptions;
use crate::failure::{Failure, expected};
use crate::options;
use crate::output::{Output, note};
use crate::process::{COMMIT, interruptibly};
use crate::progress::Progress;
use presets::Preset;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum ModeName {
    /// Worker processes and the wall clock
    Real,
    /// The workers of a running cluster, and the wall clock: --cluster, PLYGRID_CLUSTER or this machine's
    Cluster,
    /// Worker processes, each held to a fraction of a core, so that many fit
    Paced,
    /// The same code under a virtual clock, the same from run to run
    Sim,
}

#[derive(Args)]
#[command(mut_args = presets::set_defaults)]
pub(crate) struct Options {
    /// Run a sweep of the manual's, on positions that ship with plygrid; other options change it
    #[arg(long, value_enum, conflicts_with_all = ["positions", "random", "from"])]
    preset: Option<Preset>,
    /// How times are obtained [default: sim, or cluster with --cluster]
    #[arg(long, value_enum, ignore_case = true)]
    mode: Option<ModeName>,
    /// Use the first workers of a running cluster; its store is salted, never wiped
    #[arg(long, value_name = "URL")]
    cluster: Option<String>,
    /// The costs of a simulated or paced run, from `lab calibrate` [default: the reference cluster]
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// The folder for the report and the runs; a sweep resumes from the runs that it finds there
    #[arg(long, value_name = "DIR", default_value = "plygrid-lab")]
    out: PathBuf,
    /// Make every run again, even if the folder has it
    #[arg(long)]
    fresh: bool,
    /// Write the tasks of the first position's runs, as a trace that Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    #[command(flatten)]
    axes: Axes,
    #[command(flatten)]
    machines: Machines,
    #[command(flatten)]
    positions: PositionSet,
    #[command(flatten)]
    access: AccessOptions,
}

#[derive(Args)]
#[command(next_help_heading = "The sweep (lists take commas)")]
struct Axes {
    /// Numbers of workers [default: 2,4,8,16, but by the wall clock no more than have cores of their own]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = |text: &str| text.trim().parse::<usize>())]
    workers: Vec<usize>,
    /// Cores for each worker, which share its table and its link [default: 1, or what a cluster's workers have]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = |text: &str| text.trim().parse::<usize>())]
    threads: Vec<usize>,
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
    #[arg(long, value_name = "N", value_delimiter = ',', default_value = "10,12,14", value_parser = |text: &str| text.trim().parse::<u32>())]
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
    /// Each worker's table [default: 256MiB for each thread; in sim, as much of that as a run can use]
    #[arg(long, value_name = "SIZE", value_parser = options::table_size)]
    table: Option<u64>,
    /// The sequential search's table [default: sized for each search, up to 4GiB]
    #[arg(long, value_name = "SIZE", value_parser = options::table_size)]
    baseline_table: Option<u64>,
    /// Leave out the one-worker runs, and with them the speedup against one worker
    #[arg(long)]
    skip_one_worker: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Simulated machines")]
struct Machines {
    /// Speeds of each link to sweep, such as 100Mbit,1Gbit [default: the profile's 10Gbit]
    #[arg(long, value_name = "RATE", value_delimiter = ',', value_parser = bandwidth)]
    bandwidth: Vec<u64>,
    /// Speeds that the workers have in turn, beside the sequential search's core, such as 1,1,0.5
    #[arg(long, value_name = "FACTOR", value_delimiter = ',', value_parser = |text: &str| text.trim().parse::<f64>())]
    speeds: Vec<f64>,
    /// Put this many workers in each rack; the coordinator is in the first
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..), requires = "rack_latency")]
    rack_size: Option<u16>,
    /// What a hop between racks takes beyond --latency
    #[arg(long, value_name = "DURATION", value_parser = options::duration, requires = "rack_size")]
    rack_latency: Option<Duration>,
}

/// In bits a second. `MB` is refused, since that would be eight times as much.
fn bandwidth(text: &str) -> Result<u64, Failure> {
    let text = text.trim();
    let number = ["bit/s", "bit", "bps"].into_iter().find_map(|unit| text.strip_suffix(unit));
    let bits = number.and_then(|number| options::count(&number.replace(' ', "")).ok());
    bits.ok_or_else(|| expected("bits a second, such as 100Mbit or 10Gbit"))
}

/// The command as it was typed, without the options that only say where its results go.
fn command() -> String {
    let (mut words, mut typed) = (Vec::new(), std::env::args_os().map(|word| word.to_string_lossy().into_owned()));
    words.extend(typed.next().and_then(|program| Some(PathBuf::from(program).file_name()?.to_str()?.to_owned())));
    while let Some(word) = typed.next() {
        match word.split('=').next() {
            Some("--out" | "--trace") if !word.contains('=') => drop(typed.next()),
            Some("--out" | "--trace" | "--fresh" | "--json") => {}
            _ => words.push(word),
        }
    }
    let is_plain =
        |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_,./:=%".contains(c));
    let quoted =
        |word: &String| if is_plain(word) { word.clone() } else { shlex::try_quote(word).unwrap_or_default().into() };
    Vec::from_iter(words.iter().map(quoted)).join(" ")
}

impl Options {
    fn mode(&self) -> Result<Mode, Failure> {
        let bad = |cause: &str| Err(Failure::BadInput(cause.into()));
        let on_cluster = |url: &str| Ok(Mode::Cluster(url.into(), self.access.credentials()?));
        match (self.mode, &self.cluster, &self.profile) {
            (None | Some(ModeName::Sim), None, _) => Ok(Mode::Sim),
            (Some(ModeName::Paced), None, _) => Ok(Mode::Paced),
            (.., Some(_)) => bad("--profile is for --mode sim or paced"),
            (None | Some(ModeName::Real), Some(url), None) => on_cluster(url),
            (Some(ModeName::Cluster), url, None) => {
                let from_environment = std::env::var("PLYGRID_CLUSTER").ok().filter(|url| !url.is_empty());
                on_cluster(url.as_deref().or(from_environment.as_deref()).unwrap_or(options::LOCAL_CLUSTER))
            }
            (_, Some(_), None) => bad("--cluster is for --mode real or cluster"),
            (Some(ModeName::Real), None, None) => Ok(Mode::Real),
        }
    }

    fn sweep(self, files: &Files) -> Result<Sweep, Failure> {
        let profile = self.profile.as_deref().map(Profile::read).transpose()?.unwrap_or_default();
        let mode = self.mode()?;
        let Options { axes, machines, .. } = self;
        let positions = if self.preset.is_some() { positions::shipped() } else { self.positions.load(files)? };
        let first = files.with_rules(JobSpec { position: positions[0].clone(), ..JobSpec::default() })?;
        let has_depths = first.load()?.has_depths();
        let mut sweep = Sweep {
            mode,
            profile,
            template: JobSpec {
                rules: first.rules,
                blocking_depth: axes.blocking_depth.unwrap_or(0),
                exact: !axes.selective,
                ..self.positions.template()
            },
            workers: axes.workers,
            threads: axes.threads,
            bandwidths: machines.bandwidth,
            layout: Layout {
                speeds: machines.speeds,
                rack_size: machines.rack_size.map_or(0, usize::from),
                rack_latency_us: machines.rack_latency.map_or(0, options::micros),
            },
            latencies_us: axes.latency.into_iter().map(options::micros).collect(),
            jitter: axes.jitter,
            latency_on: axes.latency_on,
            depths: if has_depths { axes.depth } else { vec![0] },
            stores: axes.store,
            schedulers: axes.scheduler,
            repeats: axes.repeats,
            table_bytes: axes.table,
            baseline_table_bytes: axes.baseline_table.unwrap_or(0),
            with_one_worker: !axes.skip_one_worker,
            program: std::env::current_exe().map_err(Failure::failed)?,
            seed: (self.preset.is_none() && self.positions.positions.is_none()).then_some(self.positions.seed),
            trace: self.trace,
            command: command(),
            order_seed: self.positions.seed,
            commit: COMMIT,
            ..Sweep::simulated(positions, 0)
        };
        if sweep.workers.is_empty() {
            sweep.workers = sweep.usual_workers()?;
        }
        Ok(sweep)
    }
}

/// How far it has come, in words.
fn standing(SweepProgress { reused, made, total }: SweepProgress, elapsed: Duration) -> String {
    let done = format!("{} of {total} runs", reused + made);
    if made == 0 {
        return done;
    }
    let seconds_left = elapsed.as_secs_f64() * (total - reused - made) as f64 / made as f64;
    format!("{done}, about {} left", indicatif::HumanDuration(Duration::from_secs_f64(seconds_left)))
}

pub(crate) fn run(options: Options, files: &Files, output: Output) -> Result<(), Failure> {
    let (folder, resumes, is_preset) = (options.out.clone(), !options.fresh, options.preset.is_some());
    let sweep = options.sweep(files)?;
    let foreseen = sweep.warnings();
    let results = interruptibly(|interrupt| {
        if is_preset {
            let minutes = (sweep.estimate(interrupt)?.as_secs_f64() / 60.0).ceil();
            note(&format!(
                "the whole sweep takes about {minutes} min here; after an interrupt, the same command resumes"
            ));
        }
        let progress = Progress::of(1);
        let started = Instant::now();
        sweep.run(&folder, resumes, interrupt, |state| {
            if state.made == 0 {
                foreseen.iter().for_each(|warning| progress.note(&format!("warning: {warning}")));
                if state.reused > 0 {
                    let (reused, total) = (state.reused, state.total);
                    progress.note(&format!(
                        "resuming: {reused} of {total} runs are already made (--fresh makes them again)"
                    ));
                }
            }
            progress.say(|| standing(state, started.elapsed()));
        })
    })??;

    for warning in results.warnings.iter().filter(|warning| !foreseen.contains(warning)) {
        note(&format!("warning: {warning}"));
    }
    let text = format!("{}\nThe report is {}", text::of(&results), folder.join("report.html").display());
    output.print(&json!(results), &text)?;
    if results.complete { Ok(()) } else { Err(Failure::failed("interrupted")) }
}
