//! `--memory`: the process's limit, and its division between the program, the table and the jobs.

use bytesize::ByteSize;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command};
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::failure::Failure;
use crate::options::table_size;

const VARIABLE: &str = "PLYGRID_MEMORY";
const LEAST_LIMIT: u64 = 64 << 20;
/// The code, stacks, messages and the store's journal, which hold no claims, get this and an eighth of the limit.
const PROGRAM_BYTES: u64 = 32 << 20;
const MOST_SLACK: u64 = 256 << 20;
/// What a table must leave for the jobs.
const LEAST_ROOM: u64 = 4 << 20;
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
    let limit = limit(&matches)?;
    let usable = limit.saturating_sub(PROGRAM_BYTES + MOST_SLACK.min(limit / 8));
    let (table, matches) = match local_table(&matches) {
        Some((bytes, ValueSource::DefaultValue)) if bytes > usable / 2 => {
            let fitting = format!("{}KiB", (usable / 2) >> 10).leak();
            (usable / 2, with_default_table(command, fitting).get_matches())
        }
        Some((bytes, _)) if bytes.saturating_add(LEAST_ROOM) > usable => {
            let [bytes, limit, most] = [bytes, limit, usable.saturating_sub(LEAST_ROOM)].map(ByteSize);
            return Err(Failure::BadInput(format!(
                "a --table of {bytes} does not fit: --memory is {limit}, which leaves at most {most} for it"
            )));
        }
        table => (table.map_or(0, |(bytes, _)| bytes), matches),
    };
    plygrid_memory::set_room(usize::try_from(usable - table).unwrap_or(usize::MAX));
    Ok(matches)
}

fn limit(matches: &ArgMatches) -> Result<u64, Failure> {
    let named = if matches.subcommand_name().is_some_and(|name| CALCULATIONS.contains(&name)) {
        let parsed = std::env::var(VARIABLE)
            .ok()
            .filter(|text| !text.trim().is_empty())
            .map(|text| table_size(&text))
            .transpose();
        parsed.map_err(|cause| Failure::BadInput(format!("bad {VARIABLE}: {cause}")))?
    } else {
        matches.get_one("memory").copied()
    };
    match named {
        Some(..LEAST_LIMIT) => Err(Failure::BadInput(format!("--memory must be at least {}MiB", LEAST_LIMIT >> 20))),
        Some(limit) => Ok(limit),
        None => Ok(system_limit().map_or(u64::MAX, |limit| limit.max(LEAST_LIMIT))),
    }
}

/// The least of the machine's memory and the limits of this process's control groups, where the system tells.
fn system_limit() -> Option<u64> {
    let (mut system, own) = (System::new(), sysinfo::get_current_pid().ok()?);
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let machine = Some(system.total_memory()).filter(|&bytes| bytes > 0)?;
    let details = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, details);
    // A container may see its own group as the root, whatever the path that /proc gives.
    let groups = [system.process(own).and_then(|process| process.cgroup_limits()), system.cgroup_limits()];
    Some(groups.into_iter().flatten().map(|group| group.total_memory).fold(machine, u64::min))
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
