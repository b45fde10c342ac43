//! The process's memory limit, and its division between the program, the table and the jobs.

use bytesize::ByteSize;
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::RunError;

/// Names the limit.
pub const VARIABLE: &str = "PLYGRID_MEMORY";
const LEAST_LIMIT: u64 = 64 << 20;
/// The code, stacks, messages and the store's journal, which hold no claims, get this and an eighth of the limit.
const PROGRAM_BYTES: u64 = 32 << 20;
const MOST_SLACK: u64 = 256 << 20;
/// What a table, or an embedded cluster, must leave for the jobs.
pub(crate) const LEAST_ROOM: u64 = 4 << 20;

/// Gives the table its size, and leaves the rest to the jobs. A size that `is_named` must fit, and any other shrinks.
/// The default limit is that in [`VARIABLE`], or else the system's.
pub fn divide(limit: Option<u64>, table: u64, is_named: bool) -> Result<u64, RunError> {
    let limit = limit.map_or_else(usual_limit, Ok)?;
    if limit < LEAST_LIMIT {
        return Err(RunError::BadInput(format!("--memory must be at least {}MiB", LEAST_LIMIT >> 20)));
    }
    let usable = limit - PROGRAM_BYTES - MOST_SLACK.min(limit / 8);
    let table = if is_named { table } else { table.min(usable / 2) };
    if table > usable - LEAST_ROOM {
        let [table, limit, most] = [table, limit, usable - LEAST_ROOM].map(ByteSize);
        let cause = format!("--memory is {limit}, which leaves at most {most} for it");
        return Err(RunError::BadInput(format!("a --table of {table} does not fit: {cause}")));
    }
    plygrid_memory::set_room(usize::try_from(usable - table).unwrap_or(usize::MAX));
    Ok(table)
}

fn usual_limit() -> Result<u64, RunError> {
    match std::env::var(VARIABLE).unwrap_or_default().trim() {
        "" => Ok(system_limit().map_or(u64::MAX, |limit| limit.max(LEAST_LIMIT))),
        text => text
            .parse()
            .map(|size: ByteSize| size.0)
            .map_err(|cause| RunError::BadInput(format!("bad {VARIABLE}: {cause}"))),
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
