//! Attaches the kernel and its arguments to the call that launched it. Every launch, the
//! runtime's and each library's, passes through the driver's few launch functions.

use super::driver::Driver;
use crate::actions::kernels;
use crate::hook::{self, Frame};
use crate::memory::PageCache;
use gputrace_ring::attachment::{MAX_ARGUMENT_BYTES, Tag};

/// Success, and the failures that blame the launch's shape: invalid value, out of resources, a
/// cooperative launch too large, an invalid cluster size. After others the handle may be wild.
const ACCEPTS_HANDLE: [u32; 5] = [0, 1, 701, 720, 912];
/// `CU_LAUNCH_PARAM_BUFFER_POINTER`
const BUFFER_KEY: u64 = 1;

pub fn describe(frame: &Frame, driver: &Driver, function: u8, params: u8) {
    let (handle, status) = (frame.argument(function) as usize, frame.rax as u32);
    let is_accepted = handle != 0 && ACCEPTS_HANDLE.contains(&status);
    // SAFETY: the driver accepted the handle.
    let describe = || is_accepted.then(|| unsafe { driver.describe_kernel(handle) }).flatten();
    let Some(kernel) = kernels::find(handle).or_else(describe) else {
        return;
    };
    let (list, extra) = (frame.argument(params) as usize, frame.argument(params + 1) as usize);

    hook::attach_to_launcher(frame, Tag::Launch, |pages, push| {
        push(kernel.id);
        let buffer = (status == 0 && list == 0).then(|| argument_buffer(extra, pages)).flatten();
        for (index, (offset, bytes)) in kernel.layout.iter().enumerate().filter(|_| status == 0) {
            let address = buffer
                .map(|buffer| buffer + *offset as u64)
                .or_else(|| pages.integer(list + 8 * index, 8, true));
            let Some(address) = address else { return };
            let kept = (*bytes).min(MAX_ARGUMENT_BYTES);
            for at in (0..kept.max(1)).step_by(8) {
                push(pages.integer(address as usize + at, (kept - at).min(8), true).unwrap_or(0));
            }
        }
    });
}

/// `extra` is a short list of keys and values that ends with a null key.
fn argument_buffer(extra: usize, pages: &mut PageCache) -> Option<u64> {
    let mut word = |index: usize| pages.integer(extra + 8 * index, 8, true);
    let mut keys = (0..8)
        .step_by(2)
        .map_while(|index| word(index).filter(|key| *key != 0).map(|key| (index, key)));
    let (index, _) = keys.find(|(_, key)| *key == BUFFER_KEY)?;
    word(index + 1)
}
