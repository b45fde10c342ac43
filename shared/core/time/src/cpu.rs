//! CPU time, on the systems that report it. Elsewhere it reads as zero.

use std::time::Duration;

/// The CPU time of all this process's threads.
pub fn process_time() -> Duration {
    #[cfg(unix)]
    return read(rustix::time::ClockId::ProcessCPUTime);
    #[cfg(not(unix))]
    Duration::ZERO
}

/// The CPU time of this thread.
pub fn thread_time() -> Duration {
    #[cfg(unix)]
    return read(rustix::time::ClockId::ThreadCPUTime);
    #[cfg(not(unix))]
    Duration::ZERO
}

#[cfg(unix)]
fn read(clock: rustix::time::ClockId) -> Duration {
    rustix::time::clock_gettime(clock).try_into().unwrap_or_default()
}

/// Keeps this thread, and those that it starts, to one of the cores that it may use, counting round. Linux only.
pub fn keep_to_core(number: usize) {
    #[cfg(target_os = "linux")]
    if let Ok(allowed) = rustix::thread::sched_getaffinity(None) {
        use rustix::thread::CpuSet;
        let mut one = CpuSet::new();
        let mut cores = (0..CpuSet::MAX_CPU).filter(|&core| allowed.is_set(core)).cycle();
        cores.nth(number).into_iter().for_each(|core| one.set(core));
        let _ = rustix::thread::sched_setaffinity(None, &one);
    }
    let _ = number;
}
