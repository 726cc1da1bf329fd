//! The loader's functions that the tracer calls, and typed ways to ask them.

use crate::actions::exports::exports;
use crate::sys;
use alloc::{string::String, vec, vec::Vec};
use core::ptr;

const MAX_ANSWER_BYTES: usize = 1 << 20;

exports!(Loader {
    platform_ids = "clGetPlatformIDs"(most: u32, platforms: *mut usize, count: &mut u32);
    platform_info = "clGetPlatformInfo"(platform: usize, what: u32, room: usize, answer: *mut u8, bytes: *mut usize);
    device_info = "clGetDeviceInfo"(device: usize, what: u32, room: usize, answer: *mut u8, bytes: *mut usize);
    queue_info = "clGetCommandQueueInfo"(queue: usize, what: u32, room: usize, answer: *mut u8, bytes: *mut usize);
    image_info = "clGetImageInfo"(image: usize, what: u32, room: usize, answer: *mut u8, bytes: *mut usize);
    program_info = "clGetProgramInfo"(program: usize, what: u32, room: usize, answer: *mut u8, bytes: *mut usize);
    build_info = "clGetProgramBuildInfo"(program: usize, device: usize, what: u32, room: usize, answer: *mut u8, bytes: *mut usize);
    kernel_info = "clGetKernelInfo"(kernel: usize, what: u32, room: usize, answer: *mut u8, bytes: *mut usize);
    argument_info = "clGetKernelArgInfo"(kernel: usize, index: u32, what: u32, room: usize, answer: *mut u8, bytes: *mut usize);
    group_info = "clGetKernelWorkGroupInfo"(kernel: usize, device: usize, what: u32, room: usize, answer: *mut u8, bytes: *mut usize);
    event_info = "clGetEventInfo"(event: usize, what: u32, room: usize, answer: *mut u8, bytes: *mut usize);
    profile = "clGetEventProfilingInfo"(event: usize, what: u32, room: usize, answer: *mut u8, bytes: *mut usize);
    retain_event = "clRetainEvent"(event: usize);
    release_event = "clReleaseEvent"(event: usize);
});

/// The last three arguments of every query.
pub trait Query: Fn(usize, *mut u8, *mut usize) -> bool {}
impl<F: Fn(usize, *mut u8, *mut usize) -> bool> Query for F {}

/// Asks `$loader.$query($arguments...)` through `number`, `words` or `text`.
macro_rules! ask {
    ($form:ident, $loader:ident . $query:ident ($($argument:expr),*)) => {
        // SAFETY: the program has just used these objects, and the form supplies the buffer.
        $crate::actions::opencl::loader::$form(|room, answer, bytes| unsafe { $loader.$query($($argument,)* room, answer, bytes) })
    };
}
pub(super) use ask;

/// An answer of four or eight bytes.
pub fn number(query: impl Query) -> Option<u64> {
    let mut answer = 0u64;
    query(8, (&raw mut answer).cast(), ptr::null_mut()).then_some(answer)
}

fn bytes(query: impl Query) -> Vec<u8> {
    let mut length = 0;
    let is_sized = query(0, ptr::null_mut(), &mut length) && length <= MAX_ANSWER_BYTES;
    let mut answer = vec![0; if is_sized { length } else { 0 }];
    if !answer.is_empty() && !query(length, answer.as_mut_ptr(), ptr::null_mut()) {
        answer.clear();
    }
    answer
}

pub fn words(query: impl Query) -> Vec<u64> {
    bytes(query).as_chunks().0.iter().copied().map(u64::from_le_bytes).collect()
}

pub fn text(query: impl Query) -> String {
    sys::text_until_null(&bytes(query))
}
