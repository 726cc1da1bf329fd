//! Reads CUPTI's activity records. Each new version of a record adds to its end, so these offsets
//! hold from CUDA 11 on.

use super::driver::kernel_name;
use crate::actions::kernels;

use alloc::{collections::BTreeMap, ffi::CString};
use core::ffi::{CStr, c_char};
use gputrace_apis::Api;
use gputrace_ring::Kernel;
use gputrace_ring::work::{DeviceWork, WorkKind};

const COPY: u32 = 1;
const FILL: u32 = 2;
const KERNEL: u32 = 10;
const PEER_COPY: u32 = 22;
/// The `CUpti_ActivityKind`s that are read.
pub const KINDS: [u32; 4] = [KERNEL, COPY, FILL, PEER_COPY];

pub struct Activity {
    pub correlation: u32,
    pub start: u64,
    pub end: u64,
    pub work: DeviceWork,
}

/// By the address of CUPTI's copy of the name, which it may free and use again.
pub type Names = BTreeMap<usize, (CString, u64)>;

/// # Safety
/// `record` is one of CUPTI's.
pub unsafe fn read(record: *const u8, names: &mut Names) -> Option<Activity> {
    // SAFETY: the caller's promise; the offsets suit the record's kind.
    let (half, word) = unsafe {
        (
            |at| record.add(at).cast::<u32>().read_unaligned(),
            |at| record.add(at).cast::<u64>().read_unaligned(),
        )
    };
    let (kind, device, correlation) = match half(0) {
        KERNEL => (WorkKind::Kernel, 40, 92),
        COPY => (direction(half(4) as u8), 32, 44),
        FILL => (WorkKind::Fill, 32, 44),
        PEER_COPY => (WorkKind::PeerToPeer, 32, 60),
        _ => return None,
    };
    let (kernel, bytes) = if kind == WorkKind::Kernel {
        // SAFETY: a kernel's record points at its name.
        (unsafe { kernel_id(word(104) as _, names) }, 0)
    } else {
        (0, word(8))
    };
    let work = DeviceWork {
        kind,
        api: Api::Cuda,
        device: half(device).into(),
        stream: half(device + 8).into(),
        kernel,
        bytes,
    };
    Some(Activity { correlation: half(correlation), start: word(16), end: word(24), work })
}

/// Of a `CUpti_ActivityMemcpyKind`. An array is device memory.
fn direction(kind: u8) -> WorkKind {
    match kind {
        1 | 3 => WorkKind::HostToDevice,
        2 | 4 => WorkKind::DeviceToHost,
        5..=8 => WorkKind::DeviceToDevice,
        9 => WorkKind::HostToHost,
        10 => WorkKind::PeerToPeer,
        _ => WorkKind::Copy,
    }
}

unsafe fn kernel_id(name: *const c_char, names: &mut Names) -> u64 {
    // SAFETY: a string, or null.
    let text = if name.is_null() { c"(unnamed)" } else { unsafe { CStr::from_ptr(name) } };
    match names.get(&(name as usize)) {
        Some((known, id)) if **known == *text => *id,
        _ => {
            // SAFETY: as above.
            let spelt = unsafe { kernel_name(text.as_ptr()) };
            let id = kernels::announce(Kernel { name: spelt, ..Kernel::default() });
            names.insert(name as usize, (text.into(), id));
            id
        }
    }
}
