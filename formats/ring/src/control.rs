//! The page of switches and counters that each traced process shares with the recorder.

use core::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use crossbeam_utils::CachePadded;

/// A reason for calls to pass through unrecorded.
#[derive(Clone, Copy, Debug)]
#[repr(u32)]
pub enum Gate {
    /// Before the delay or after the duration. The recorder sets and clears it.
    OutsideWindow = 1,
    /// Outside the range that the program marks for capture.
    OutsideRange = 2,
    RecorderGone = 4,
}

#[repr(C)]
pub struct Control {
    /// [`Gate`] bits. The hook reads this first word directly.
    pub gate: AtomicU32,
    /// Calls that should have been recorded and were not.
    pub lost_calls: AtomicU64,
    /// Programs that this process started and that could not be traced.
    pub untraced_children: AtomicU64,
    pub lost_device_work: AtomicU64,
    /// Queued work whose times have not arrived. It is lost if the process ends abruptly.
    pub awaited_cuda_work: CachePadded<AtomicU64>,
    pub awaited_opencl_work: CachePadded<AtomicU64>,
}

impl Control {
    pub const BYTES: usize = 4096;

    pub const fn with_gate(gate: u32) -> Control {
        Control {
            gate: AtomicU32::new(gate),
            lost_calls: AtomicU64::new(0),
            untraced_children: AtomicU64::new(0),
            lost_device_work: AtomicU64::new(0),
            awaited_cuda_work: CachePadded::new(AtomicU64::new(0)),
            awaited_opencl_work: CachePadded::new(AtomicU64::new(0)),
        }
    }

    pub fn set(&self, reason: Gate, closed: bool) {
        if closed {
            self.gate.fetch_or(reason as u32, Ordering::Relaxed);
        } else {
            self.gate.fetch_and(!(reason as u32), Ordering::Relaxed);
        }
    }

    pub fn is_set(&self, reason: Gate) -> bool {
        self.gate.load(Ordering::Relaxed) & reason as u32 != 0
    }
}
