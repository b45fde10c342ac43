//! `plygrid lab`

mod calibrate;
mod duel;
mod faults;
mod plot;
mod speedup;
mod strength;
mod tree;

use std::path::PathBuf;

use clap::{Args, Subcommand};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use plygrid_jobs::Load;
use plygrid_lab::positions;
use plygrid_proto::JobSpec;
use plygrid_run::Files;

use crate::failure::Failure;
use crate::output::Output;

#[derive(Subcommand)]
pub(crate) enum Experiment {
    /// Measure speedup against workers and latency, and write a report
    Speedup(Box<speedup::Options>),
    /// Draw several sweeps in one figure, such as a real one beside a simulated one
    Plot(plot::Options),
    /// Measure Elo at draughts against workers and latency, in simulated matches, and plot it
    Strength(Box<strength::Options>),
    /// Play a sequential player against a parallel one
    Duel(duel::Options),
    /// Measure the branching factor, and what pruning, ordering and the table save
    Tree(tree::Options),
    /// Break a simulated cluster at random, heal it, and demand the sequential value
    Faults(faults::Options),
    /// Measure this machine's costs, as a profile for the simulator
    Calibrate(calibrate::Options),
}

pub(crate) fn run(experiment: Experiment, files: &Files, output: Output) -> Result<(), Failure> {
    match experiment {
        Experiment::Speedup(options) => speedup::run(*options, files, output),
        Experiment::Plot(options) => plot::run(&options, output),
        Experiment::Strength(options) => strength::run(*options, files, output),
        Experiment::Duel(options) => duel::run(&options, files, output),
        Experiment::Tree(options) => tree::run(&options, files, output),
        Experiment::Faults(options) => faults::run(&options, output),
        Experiment::Calibrate(options) => calibrate::run(options, files, output),
    }
}

#[derive(Args)]
#[command(next_help_heading = "Positions")]
struct PositionSet {
    /// A file with a position on each line, and # comments
    #[arg(long, value_name = "FILE", conflicts_with_all = ["random", "from"])]
    positions: Option<PathBuf>,
    /// Use this many level positions from random play
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..=10_000))]
    random: u16,
    /// The seed of that play, and of the order of a sweep's runs
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Where that play starts, in any game
    #[arg(long, value_name = "POSITION", default_value = "draughts:start")]
    from: String,
    /// The evaluation of draughts: material, placement, structure or learned
    #[arg(long, value_name = "NAME", default_value = "placement")]
    eval: String,
}

impl PositionSet {
    fn template(&self) -> JobSpec {
        JobSpec { eval: self.eval.clone(), exact: true, ..JobSpec::default() }
    }

    fn load(&self, files: &Files) -> Result<Vec<String>, Failure> {
        let template = files.with_rules(JobSpec { position: self.from.clone(), ..self.template() })?;
        template.load()?;
        match &self.positions {
            Some(path) => positions::read(path, &template, files),
            None => positions::random(self.random.into(), self.seed, &template),
        }
    }
}

/// A bar with an estimate of the time left, on standard error if that is a terminal.
pub(super) fn progress_bar(length: usize, unit: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{{wide_bar}} {{pos}}/{{len}} {unit}, about {{eta}} left"));
    let bar = ProgressBar::new(length as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    bar.with_finish(ProgressFinish::AndClear)
}
