//! `plygrid genus`

use clap::Args;
use plygrid_heaps::{Genus, GenusError};
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::options;
use crate::output::{Output, short_count};
use crate::process::interruptibly;
use crate::progress::Progress;

const GAMMAS: usize = 8;

#[derive(Args)]
pub(crate) struct Options {
    /// A sum of heaps, such as octal/0.77:5,6 or "octal/0.351:9 + nim:2"
    position: String,
    /// The most memory to use
    #[arg(long, value_name = "SIZE", value_parser = options::table_size, default_value = "2GiB")]
    memory: u64,
}

pub(crate) fn run(options: &Options, output: Output) -> Result<(), Failure> {
    let heaps = plygrid_catalog::read_heaps(&options.position).map_err(|error| Failure::BadInput(error.to_string()))?;
    let memory = usize::try_from(options.memory).unwrap_or(usize::MAX).min(plygrid_memory::room());
    let genus = interruptibly(move |interrupt| {
        let progress = Progress::of(1);
        plygrid_heaps::genus(&heaps, memory, |work| {
            progress.say(|| format!("{} steps", short_count(work as f64)));
            interrupt.is_raised()
        })
    })?;
    let explain = |error| match error {
        GenusError::MemoryLimit(_) => Failure::Failed(format!("{error}, which --memory and PLYGRID_MEMORY set")),
        GenusError::Stopped => Failure::failed(error),
    };
    let (json, text) = describe(&genus.map_err(explain)?);
    output.print(&json, &text)
}

/// A genus as JSON and as text.
pub(super) fn describe(genus: &Genus) -> (Value, String) {
    let (gammas, outcome) = (genus.gammas(GAMMAS), genus.outcome().to_string());
    let meaning = crate::report::outcome_meaning(&outcome).unwrap_or_default();
    (
        json!({ "genus": genus.to_string(), "nim_value": genus.nim_value(), "gammas": gammas, "outcome": outcome }),
        format!("Genus      {genus}\nMisère     {outcome}: {meaning}\n"),
    )
}
