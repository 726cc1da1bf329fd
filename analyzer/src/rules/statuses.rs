//! What the commonest failures mean.

use super::{capture, driver};
use crate::state::Shape;

/// The library is shutting down, or what was asked for is so already.
const HARMLESS: [&str; 7] = [
    "deinitialized",
    "cudartunloading",
    "contextisdestroyed",
    "peeraccessalreadyenabled",
    "primarycontextactive",
    "setonactiveprocess",
    "graphexecupdatefailure",
];

const HINTS: [(&[&str], &str); 19] = [
    (
        &["memoryallocation", "outofmemory", "memobjectallocationfailure"],
        "there is not enough free memory",
    ),
    (&["invalidvalue"], "an argument is null or out of range"),
    (
        &["invalidresourcehandle", "invalidhandle"],
        "a stream, event or other handle is not valid in this context",
    ),
    (&["invaliddevice"], "there is no such device"),
    (&["nodevice"], "no GPU is visible; check CUDA_VISIBLE_DEVICES"),
    (
        &["invalidcontext", "deviceuninitialized"],
        "the context is missing, or not the one that the objects belong to",
    ),
    (&["invalidconfiguration"], "the grid or the block does not suit the device"),
    (
        &["launchoutofresources"],
        "the block needs more registers or shared memory than the device has",
    ),
    (&["invaliddevicefunction"], "the kernel does not exist, or was not compiled for this device"),
    (&["invalidpitchvalue"], "a pitch is shorter than a row, or too long"),
    (
        &["invalidsymbol"],
        "the symbol is not a device variable; pass the variable, not its name or its device address",
    ),
    (&["buildprogramfailure", "compileprogramfailure"], "the program did not compile"),
    (&["invalidprogramexecutable"], "the program was not built for this device"),
    (&["invalidkernelname"], "the program has no kernel of this name"),
    (&["invalidargsize"], "the size is not that of the kernel's parameter"),
    (&["invalidargindex"], "the kernel has fewer parameters"),
    (&["invalidbuffersize"], "the size is zero, or above the device's largest allocation"),
    (&["invalidmemobject"], "a buffer or image is null or no longer exists"),
    (&["invalidworkgroupsize"], "the local size does not suit the kernel or the device"),
];

pub fn hint(call: &Shape) -> Option<&'static str> {
    HINTS.iter().find(|(keys, _)| call.failed_with(keys)).map(|(_, hint)| *hint)
}

/// Harmless, or one of a flood that another rule reports once.
pub fn needs_no_report(call: &Shape) -> bool {
    call.is_probe()
        || call.reports_fault()
        || call.failed_with(&HARMLESS)
        || call.failed_with(&driver::STATUSES)
        || call.failed_with(&capture::AFTERMATH)
}
