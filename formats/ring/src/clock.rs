//! The clock that stamps records.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Clock {
    /// The processor's time-stamp counter.
    Counter,
    /// `CLOCK_MONOTONIC`, for machines whose counter is unreliable.
    Monotonic,
}

impl Clock {
    #[inline(always)]
    pub fn read(self) -> u64 {
        match self {
            // SAFETY: every x86-64 processor has the instruction.
            Clock::Counter => unsafe { core::arch::x86_64::_rdtsc() },
            Clock::Monotonic => monotonic_ns(),
        }
    }
}

#[cold]
pub fn monotonic_ns() -> u64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `now` is writable. The call cannot fail, so `errno` stays as it is.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}
