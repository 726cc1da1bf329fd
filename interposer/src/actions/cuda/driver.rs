//! Asks the driver about devices and kernels.

use crate::actions::exports::exports;
use crate::actions::kernels::{self, Known, MAX_NAME_BYTES};
use crate::critical::Guarded;
use crate::hook::Frame;
use crate::{process, sys};
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::{string::String, vec, vec::Vec};
use core::ffi::{CStr, c_char};
use gputrace_apis::Api;
use gputrace_ring::{Device, Fact, Kernel, KernelParam};

exports!(Driver {
    device_name = "cuDeviceGetName"(name: *mut u8, length: i32, device: i32);
    device_attribute = "cuDeviceGetAttribute"(value: &mut i32, attribute: i32, device: i32);
    device_memory = "cuDeviceTotalMem_v2"(bytes: &mut usize, device: i32);
    function_name = "cuFuncGetName"(name: &mut *const c_char, function: usize);
    function_attribute = "cuFuncGetAttribute"(value: &mut i32, attribute: i32, function: usize);
    function_param = "cuFuncGetParamInfo"(function: usize, index: usize, offset: &mut usize, bytes: &mut usize);
    kernel_function = "cuKernelGetFunction"(function: &mut usize, kernel: usize);
    version = "cuDriverGetVersion"(version: &mut i32);
});

/// `CUdevice_attribute`s. Clock rates are left out: asking for them takes a millisecond.
const DEVICE_ATTRIBUTES: [(&str, i32); 21] = [
    ("max_threads_per_block", 1),
    ("max_block_x", 2),
    ("max_block_y", 3),
    ("max_block_z", 4),
    ("max_grid_x", 5),
    ("max_grid_y", 6),
    ("max_grid_z", 7),
    ("max_shared_bytes_per_block", 8),
    ("warp_size", 10),
    ("max_pitch", 11),
    ("max_registers_per_block", 12),
    ("texture_alignment", 14),
    ("multiprocessors", 16),
    ("integrated", 18),
    ("surface_alignment", 30),
    ("max_threads_per_multiprocessor", 39),
    ("texture_pitch_alignment", 51),
    ("compute_major", 75),
    ("compute_minor", 76),
    ("pageable_memory_access", 88),
    ("max_shared_bytes_per_block_optin", 97),
];

/// `CUfunction_attribute`s, from zero.
const KERNEL_ATTRIBUTES: [&str; 7] = [
    "max_threads_per_block",
    "static_shared_bytes",
    "constant_bytes",
    "local_bytes",
    "registers",
    "ptx_version",
    "binary_version",
];
const MAX_PARAMS: usize = 1024;

static LOOKED_UP: Guarded<BTreeMap<usize, String>> = Guarded::new(BTreeMap::new());
static DESCRIBED: Guarded<BTreeSet<i32>> = Guarded::new(BTreeSet::new());

/// # Safety
/// `name` is a string.
pub unsafe fn kernel_name(name: *const c_char) -> String {
    // SAFETY: the caller's promise.
    let name = unsafe { CStr::from_ptr(name) }.to_bytes();
    sys::text(&name[..name.len().min(MAX_NAME_BYTES)])
}

fn ask<T: Default + Into<i64>>(
    name: &str,
    query: impl FnOnce(&mut T) -> bool,
) -> Option<(String, i64)> {
    let mut value = T::default();
    query(&mut value).then(|| (name.into(), value.into()))
}

impl Driver {
    pub fn describe_device(&self, device: i32) {
        if !DESCRIBED.with(|described| described.insert(device)) {
            return;
        }
        let (mut name, mut bytes) = (vec![0u8; 256], 0);
        // SAFETY: the program has just opened this device, and the outputs are ours.
        let attributes = unsafe {
            self.device_name(name.as_mut_ptr(), name.len() as i32 - 1, device);
            let memory = self
                .device_memory(&mut bytes, device)
                .then(|| ("memory_bytes".into(), bytes as i64));
            let limits = DEVICE_ATTRIBUTES.iter().filter_map(|(name, attribute)| {
                ask(name, |value| self.device_attribute(value, *attribute, device))
            });
            limits.chain(memory).chain(ask("driver_version", |value| self.version(value))).collect()
        };
        process::tell(vec![Fact::Device(Device {
            api: Api::Cuda,
            id: device as u64,
            name: sys::text_until_null(&name),
            attributes,
        })]);
    }

    /// # Safety
    /// A launch has just accepted `handle`, as a function or as a kernel.
    pub unsafe fn describe_kernel(&self, handle: usize) -> Option<&'static Known> {
        let (mut function, mut name) = (handle, core::ptr::null());
        // SAFETY: the caller's promise. Each call refuses a handle of the other kind.
        unsafe {
            let is_named = self.function_name(&mut name, function)
                || (self.kernel_function(&mut function, handle)
                    && self.function_name(&mut name, function));
            let name = if is_named && !name.is_null() {
                kernel_name(name)
            } else {
                LOOKED_UP.with(|names| names.get(&handle).cloned())?
            };
            let attributes = (0..)
                .zip(KERNEL_ATTRIBUTES)
                .filter_map(|(attribute, name)| {
                    ask(name, |value| self.function_attribute(value, attribute, function))
                })
                .collect();
            let param = |index| {
                let (mut offset, mut bytes) = (0, 0);
                self.function_param(function, index, &mut offset, &mut bytes)
                    .then_some((offset, bytes))
            };
            let layout: Vec<_> = (0..MAX_PARAMS).map_while(param).collect();
            let params = layout
                .iter()
                .map(|(_, bytes)| KernelParam { bytes: *bytes as u32, ..KernelParam::default() })
                .collect();
            Some(kernels::remember(handle, Kernel { id: 0, name, attributes, params }, layout))
        }
    }

    pub fn found_function(&self, frame: &Frame) {
        // SAFETY: the lookup succeeded, so it wrote the handle and read the name.
        unsafe {
            let handle = (frame.argument(0) as *const usize).read_unaligned();
            let name = CStr::from_ptr(frame.argument(2) as _);
            // Some libraries look their kernel up before every launch.
            if kernels::find(handle).is_some_and(|known| known.name.as_bytes() == name.to_bytes()) {
                return;
            }
            kernels::forget(handle);
            // Drivers before CUDA 12.3 cannot name a function later.
            if self.function_name.is_none() {
                LOOKED_UP.with(|names| names.insert(handle, kernel_name(name.as_ptr())));
            }
        }
    }
}
