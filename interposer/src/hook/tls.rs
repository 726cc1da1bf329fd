//! Per-thread state, in the static TLS block: `__tls_get_addr` is slow and may allocate.

use super::lane::Lane;
use core::arch::{asm, global_asm};
use core::cell::Cell;

/// Inside a recorded runtime call, whose driver calls are folded away.
pub const INSIDE_RUNTIME: u8 = 1;
/// The tracer itself is asking a library something.
pub const INSIDE_TRACER: u8 = 2;

#[repr(C)]
pub struct Thread {
    /// Each function's stub reads this first byte directly.
    pub mute: Cell<u8>,
    pub critical_depth: Cell<u32>,
    pub(super) lane: Cell<*mut Lane>,
    pub ranges: crate::actions::OpenRanges,
}

global_asm!(
    ".pushsection .tbss,\"awT\",@nobits",
    ".p2align 4",
    ".globl gputrace_thread",
    ".hidden gputrace_thread",
    "gputrace_thread: .zero {size}",
    ".popsection",
    size = const size_of::<Thread>(),
);

#[inline(always)]
pub fn get() -> &'static Thread {
    let thread: *const Thread;
    // SAFETY: the block starts as zeros, which is a valid `Thread`, and lives as long as the
    // thread; `Cell` keeps the reference from reaching another.
    unsafe {
        asm!("mov {0}, qword ptr fs:[0]", "add {0}, qword ptr [rip + gputrace_thread@GOTTPOFF]",
            out(reg) thread, options(nostack, pure, nomem));
        &*thread
    }
}

/// Where every thread's block is, counted from its `fs` base.
pub fn offset() -> i32 {
    let offset: isize;
    // SAFETY: this reads what the loader put in our offset table.
    unsafe {
        asm!("mov {}, qword ptr [rip + gputrace_thread@GOTTPOFF]", out(reg) offset, options(nostack, pure, nomem))
    };
    offset as i32
}

/// Runs `work`, whose GPU calls are the tracer's own and so go unrecorded.
pub fn unrecorded<T>(work: impl FnOnce() -> T) -> T {
    let mute = &get().mute;
    let before = mute.replace(mute.get() | INSIDE_TRACER);
    // SAFETY: libc gives each thread a valid `errno`.
    let errno = unsafe { libc::__errno_location() };
    // SAFETY: as above.
    let saved = unsafe { *errno };
    let result = work();
    // SAFETY: as above.
    unsafe { *errno = saved };
    mute.set(before);
    result
}
