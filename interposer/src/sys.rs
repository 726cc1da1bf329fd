//! The few system calls that `rustix` lacks, and small conveniences over those it has.

use alloc::{ffi::CString, string::String, vec::Vec};
use core::{
    arch::asm,
    ffi::{CStr, c_void},
    ptr,
};
use rustix::fd::BorrowedFd;
use rustix::mm::{self, MapFlags, ProtFlags};

pub const PAGE: usize = 4096;
pub const READ_WRITE: ProtFlags = ProtFlags::READ.union(ProtFlags::WRITE);

/// Returns the kernel's answer: a negative error number on failure.
///
/// # Safety
/// That of the call made.
pub unsafe fn call<const N: usize>(number: libc::c_long, arguments: [usize; N]) -> isize {
    let [a, b, c, d, e] = core::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0));
    let answer;
    // SAFETY: the caller's promise.
    unsafe {
        asm!("syscall", inlateout("rax") number as isize => answer, in("rdi") a, in("rsi") b,
            in("rdx") c, in("r10") d, in("r8") e, lateout("rcx") _, lateout("r11") _, options(nostack));
    }
    answer
}

/// Replaces the thread's signal mask and returns the old one.
pub fn swap_signal_mask(mask: u64) -> u64 {
    let mut old = 0u64;
    let arguments =
        [libc::SIG_SETMASK as usize, &raw const mask as usize, &raw mut old as usize, 8];
    // SAFETY: both sets are eight bytes of our own.
    unsafe { call(libc::SYS_rt_sigprocmask, arguments) };
    old
}

pub fn on_signal_stack() -> bool {
    let mut stack = libc::stack_t { ss_sp: ptr::null_mut(), ss_flags: 0, ss_size: 0 };
    // SAFETY: this only fills `stack`.
    unsafe { call(libc::SYS_sigaltstack, [0, &raw mut stack as usize]) };
    stack.ss_flags & libc::SS_ONSTACK != 0
}

pub fn map_zeros(bytes: usize) -> Option<*mut c_void> {
    // SAFETY: the kernel picks an unused address.
    unsafe { mm::mmap_anonymous(ptr::null_mut(), bytes, READ_WRITE, MapFlags::PRIVATE).ok() }
}

pub fn sleep_us(microseconds: i64) {
    let _ = rustix::thread::nanosleep(&rustix::thread::Timespec {
        tv_sec: 0,
        tv_nsec: microseconds * 1000,
    });
}

pub fn read_link(path: &CStr) -> Option<CString> {
    rustix::fs::readlink(path, Vec::new()).ok()
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

pub fn text_until_null(bytes: &[u8]) -> String {
    text(bytes.split(|byte| *byte == 0).next().unwrap_or_default())
}

/// For what no recorder can be told.
pub fn warn(message: &str) {
    // SAFETY: a closed descriptor only fails the write.
    let stderr = unsafe { BorrowedFd::borrow_raw(2) };
    let _ = rustix::io::write(stderr, alloc::format!("gputrace: {message}\n").as_bytes());
}
