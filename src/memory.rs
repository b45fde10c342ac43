//! `--memory`, and the default `--table` that follows from it.

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command};
use plygrid_run::memory::VARIABLE;

use crate::failure::Failure;
use crate::options::table_size;

/// These commands have a `--memory` of their own, which bounds one calculation wherever it runs.
const CALCULATIONS: [&str; 3] = ["value", "compare", "genus"];

#[derive(Args)]
pub(crate) struct MemoryOptions {
    /// The most memory for this process [default: the container's limit, or else the machine's memory]
    #[arg(long, global = true, value_name = "SIZE", value_parser = table_size, env = VARIABLE, display_order = 902)]
    memory: Option<u64>,
}

/// Parses the command line, with a default table that fits, and leaves the rest of the memory to the jobs.
pub(crate) fn divide(command: Command) -> Result<ArgMatches, Failure> {
    let matches = command.clone().get_matches();
    let has_its_own = matches.subcommand_name().is_some_and(|name| CALCULATIONS.contains(&name));
    let limit = if has_its_own { None } else { matches.get_one("memory").copied() };
    let (asked, source) = local_table(&matches).unwrap_or((0, ValueSource::DefaultValue));
    let table = plygrid_run::memory::divide(limit, asked, source != ValueSource::DefaultValue)?;
    Ok(if table < asked { with_default_table(command, format!("{table}B").leak()).get_matches() } else { matches })
}

/// The `--table` of the command that is run, unless its searches are a cluster's.
fn local_table(matches: &ArgMatches) -> Option<(u64, ValueSource)> {
    if let Some((_, inner)) = matches.subcommand() {
        return local_table(inner);
    }
    let has = |name| matches.try_contains_id(name).unwrap_or(false);
    let bytes = matches.try_get_one("table").ok()??;
    (!has("cluster") || has("proof")).then_some((*bytes, matches.value_source("table")?))
}

fn with_default_table(command: Command, size: &'static str) -> Command {
    command
        .mut_args(|argument| if argument.get_id() == "table" { argument.default_value(size) } else { argument })
        .mut_subcommands(|inner| with_default_table(inner, size))
}
