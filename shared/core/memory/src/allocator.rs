//! Makes glibc give freed memory back. It keeps it by thread, where a job on another thread cannot use it.

use std::sync::Once;

/// Once glibc has freed a large block, of up to 32 MiB, it stops unmapping those of that size, and keeps twice as much
/// free at the top of every thread's heap, where no trimming reaches it.
pub(crate) fn unmap_large_blocks() {
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        // SAFETY: these take no pointer, and change only where later blocks are placed.
        unsafe {
            libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
            libc::mallopt(libc::M_TRIM_THRESHOLD, 2 << 20);
        }
    });
}

/// Returns the free pages that lie between small blocks.
pub fn trim() {
    unmap_large_blocks();
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes no pointer, and touches no block that is in use.
    unsafe {
        libc::malloc_trim(0);
    }
}
