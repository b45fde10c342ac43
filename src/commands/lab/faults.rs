//! `plygrid lab faults`

use clap::Args;
use plygrid_lab::sim::{Injected, run_with_faults};
use plygrid_run::Interrupt;
use serde_json::json;
use tracing::level_filters::LevelFilter;

use super::progress_bar;
use crate::failure::Failure;
use crate::output::Output;
use crate::process::LogOptions;

#[derive(Args)]
pub(crate) struct Options {
    /// How many seeds to run; each stands for some jobs, a cluster and its faults
    #[arg(long, value_name = "N", default_value_t = 200)]
    seeds: u32,
    /// The first seed
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u32,
    /// Make workers return wrong results too, to see that the check can fail
    #[arg(long)]
    plant: bool,
}

pub(crate) fn run(options: &Options, output: Output) -> Result<(), Failure> {
    LogOptions::default().start(LevelFilter::OFF);
    let (mut injected, bar) = (Injected::default(), progress_bar(options.seeds as usize, "seeds"));
    for seed in (u64::from(options.seed)..).take(options.seeds as usize) {
        injected += run_with_faults(seed, options.plant, &Interrupt::default()).map_err(|error| {
            let plant = if options.plant { " --plant" } else { "" };
            Failure::Failed(format!("{error}; to replay: plygrid lab faults --seed {seed} --seeds 1{plant}"))
        })?;
        bar.inc(1);
    }
    drop(bar);
    let injected = json!(injected);
    let counts = injected
        .as_object()
        .into_iter()
        .flatten()
        .map(|(fault, count)| format!("{:>10} {}\n", count.to_string(), fault.replace('_', " ")));
    let text = format!(
        "{} seeds ended with the sequential value (simulated), after:\n{}",
        options.seeds,
        counts.collect::<String>()
    );
    output.print(&json!({ "mode": "sim", "seeds": options.seeds, "injected": injected }), &text)
}
