//! Turns clock readings into nanoseconds since the recording began.
//!
//! One scale serves the whole trace, so order and nesting survive conversion exactly. Its drift
//! from the machine's clocks is what the sync events are for.

use gputrace_formats::{ClockSync, spans::MAX_TIME_NS};
use gputrace_ring::{Clock, monotonic_ns};
use std::time::{SystemTime, UNIX_EPOCH};

/// Over this long the scale is right to about ten parts in a million.
const SHORTEST_BASELINE_NS: u64 = 1_500_000;
const SCALE_BITS: u32 = 32;

/// The counter, unless the processor or the kernel doubts it.
pub fn best_clock() -> Clock {
    const INVARIANT_COUNTER: u32 = 1 << 8;
    let reliable = match std::fs::read_to_string(
        "/sys/devices/system/clocksource/clocksource0/available_clocksource",
    ) {
        Ok(sources) => sources.split_whitespace().any(|source| source == "tsc"),
        Err(_) => core::arch::x86_64::__cpuid(0x8000_0007).edx & INVARIANT_COUNTER != 0,
    };
    if reliable { Clock::Counter } else { Clock::Monotonic }
}

/// The same moment on the recording's clock and on `CLOCK_MONOTONIC`.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub clock: Clock,
    ticks: u64,
    pub monotonic_ns: u64,
}

impl Moment {
    pub fn now(clock: Clock) -> Moment {
        let samples = [(); 8].map(|()| (clock.read(), monotonic_ns(), clock.read()));
        let (before, monotonic_ns, after) = samples
            .into_iter()
            .min_by_key(|(before, _, after)| after.wrapping_sub(*before))
            .unwrap_or_default();
        Moment { clock, ticks: before.midpoint(after), monotonic_ns }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Timebase {
    clock: Clock,
    origin: u64,
    scale: u64,
}

impl Timebase {
    /// Readings that are nanoseconds already.
    pub const IDENTITY: Timebase =
        Timebase { clock: Clock::Monotonic, origin: 0, scale: 1 << SCALE_BITS };

    /// Starting a program takes about as long as the baseline, so this hardly ever waits.
    pub(crate) fn measure(origin: Moment) -> Timebase {
        if origin.clock == Clock::Monotonic {
            return Timebase { origin: origin.ticks, ..Timebase::IDENTITY };
        }
        while monotonic_ns() - origin.monotonic_ns < SHORTEST_BASELINE_NS {
            std::thread::yield_now();
        }
        let now = Moment::now(origin.clock);
        let scale = (u128::from(now.monotonic_ns - origin.monotonic_ns) << SCALE_BITS)
            / u128::from(now.ticks.wrapping_sub(origin.ticks).max(1));
        Timebase { clock: origin.clock, origin: origin.ticks, scale: scale as u64 }
    }

    #[inline(always)]
    pub fn ns(&self, ticks: u64) -> u64 {
        ((u128::from(ticks.saturating_sub(self.origin)) * u128::from(self.scale)) >> SCALE_BITS)
            as u64
            & MAX_TIME_NS
    }

    pub fn now_ns(&self) -> u64 {
        self.ns(self.clock.read())
    }

    pub(crate) fn sync(&self) -> ClockSync {
        let now = Moment::now(self.clock);
        let unix_ns =
            SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64;
        ClockSync {
            trace_ns: self.ns(now.ticks),
            monotonic_ns: now.monotonic_ns,
            unix_ns,
            uncertainty_ns: wall_clock_uncertainty_ns(),
        }
    }
}

fn wall_clock_uncertainty_ns() -> Option<u64> {
    // SAFETY: zeros are a valid request, and one that changes nothing.
    let (state, answer) = unsafe {
        let mut answer: libc::timex = std::mem::zeroed();
        (libc::adjtimex(&mut answer), answer)
    };
    (0..libc::TIME_ERROR).contains(&state).then_some(answer.maxerror as u64 * 1000)
}
