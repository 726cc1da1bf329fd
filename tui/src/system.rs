//! What the viewer asks of the scheduler and the allocator.

/// Lowers the priority of this thread, and of those that it starts, so that keys are answered first.
pub fn give_way(niceness: i32) {
    // On Linux it is the thread's own, not the process's.
    let _ = rustix::process::nice(niceness);
}

/// glibc learns to keep chunk-sized buffers in each thread's arena, where a chunk freed by one
/// thread is of no use to the next. That doubled the viewer's memory.
#[allow(unsafe_code)]
pub fn return_large_buffers() {
    #[cfg(target_env = "gnu")]
    // SAFETY: takes no pointers, and the allocator locks itself.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 256 << 10);
    }
}
