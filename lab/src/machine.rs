//! What a measurement ran on.

use std::time::UNIX_EPOCH;

use plygrid_game::Key;
use plygrid_proto::Machine;
use sysinfo::{CpuRefreshKind, RefreshKind, System};

/// Containers on one Linux host have names of their own, but share this.
const BOOT_ID: &str = "/proc/sys/kernel/random/boot_id";

/// This host, and this program, which was built from `commit`.
pub fn this_machine(commit: Option<&str>) -> Machine {
    let system = System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
    let host = std::fs::read_to_string(BOOT_ID).ok().or_else(System::host_name);
    Machine {
        cpu: system.cpus().first().map(|cpu| cpu.brand().trim().into()).unwrap_or_default(),
        cores: system.cpus().len() as u32,
        kernel: System::kernel_long_version(),
        host: host.map(|host| format!("{:016x}", Key::of_bytes(host.as_bytes()).low)).unwrap_or_default(),
        commit: commit.unwrap_or_default().into(),
        build: build().unwrap_or_default(),
    }
}

/// Hashing the program would slow every start.
fn build() -> Option<String> {
    let file = std::env::current_exe().and_then(std::fs::metadata).ok()?;
    let written = file.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some(format!("{}-{}", file.len(), written.as_secs()))
}
