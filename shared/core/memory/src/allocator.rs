//! Makes glibc give freed memory back. It keeps it by thread, where a job on another thread cannot use it.

use std::sync::Once;

/// By default glibc stops unmapping blocks of a size once it has freed one, up to 32 MiB. A process in which no claim
/// ever grows, such as a coordinator of draughts jobs, keeps that default.
pub(crate) fn unmap_large_blocks() {
    static DONE: Once = Once::new();
    DONE.call_once(set_thresholds);
}

fn set_thresholds() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these take no pointer, and change only where later blocks are placed.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 << 20);
    }
}

/// Returns the free pages that lie between small blocks.
pub fn trim() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes no pointer, and touches no block that is in use.
    unsafe {
        libc::malloc_trim(0);
    }
}
