//! Asks about platforms, devices, kernels and failed builds, once each.

use super::loader::{Loader, ask};
use crate::actions::kernels::{self, Known};
use crate::critical::Guarded;
use crate::{hook::Frame, process};
use alloc::collections::BTreeSet;
use alloc::{string::String, vec, vec::Vec};
use gputrace_apis::Api;
use gputrace_ring::{Device, Fact, Kernel, KernelParam};

const PLATFORM_VERSION: u32 = 0x0901;
const PLATFORM_NAME: u32 = 0x0902;
const DEVICE_MAX_WORK_ITEM_SIZES: u32 = 0x1005;
const DEVICE_MEM_BASE_ADDR_ALIGN: u32 = 0x1019;
const DEVICE_NAME: u32 = 0x102b;
const DEVICE_VERSION: u32 = 0x102f;
const QUEUE_DEVICE: u32 = 0x1091;
const PROGRAM_DEVICES: u32 = 0x1163;
const BUILD_STATUS: u32 = 0x1181;
const BUILD_LOG: u32 = 0x1183;
const BUILD_ERROR: i32 = -2;
const KERNEL_FUNCTION_NAME: u32 = 0x1190;
const KERNEL_NUM_ARGS: u32 = 0x1191;
const ARG_TYPE_NAME: u32 = 0x1198;
/// The queries that can show a parameter to be read only: its address space is constant, its image
/// is `read_only`, or its type is const. Each with a mask, and the answer that says so.
const READ_ONLY: [(u32, u64, u64); 3] =
    [(0x1196, !0, 0x119d), (0x1197, !0, 0x11a0), (0x1199, 1, 1)];
const ARG_NAME: u32 = 0x119a;

const DEVICE_ATTRIBUTES: [(&str, u32); 9] = [
    ("multiprocessors", 0x1002),
    ("max_threads_per_block", 0x1004),
    ("max_allocation_bytes", 0x1010),
    ("memory_bytes", 0x101f),
    ("max_shared_bytes_per_block", 0x1023),
    ("integrated", 0x1035),
    ("image_pitch_alignment", 0x104a),
    ("image_base_alignment", 0x104b),
    ("non_uniform_groups", 0x1065),
];
const KERNEL_ATTRIBUTES: [(&str, u32); 3] =
    [("max_threads_per_block", 0x11b0), ("static_shared_bytes", 0x11b2), ("local_bytes", 0x11b4)];
const MAX_LOG_BYTES: usize = 32 << 10;

/// Loaders and devices.
static DESCRIBED: Guarded<BTreeSet<usize>> = Guarded::new(BTreeSet::new());

fn is_new(object: usize) -> bool {
    DESCRIBED.with(|described| described.insert(object))
}

pub fn platforms(frame: &Frame, loader: &Loader) {
    // The loader's own calls come while it is still initialising.
    if frame.hook().library.contains(&frame.return_address())
        || !is_new(core::ptr::from_ref(loader) as usize)
    {
        return;
    }
    let (mut platforms, mut count) = (vec![0; 64], 0);
    // SAFETY: the list is as long as we say.
    unsafe { loader.platform_ids(platforms.len() as u32, platforms.as_mut_ptr(), &mut count) };
    let describe = |platform: usize| Fact::Platform {
        name: ask!(text, loader.platform_info(platform, PLATFORM_NAME)),
        version: ask!(text, loader.platform_info(platform, PLATFORM_VERSION)),
    };
    process::tell(platforms.into_iter().take(count as usize).map(describe).collect());
}

pub fn device(loader: &Loader, device: usize) {
    if !is_new(device) {
        return;
    }
    let limits = DEVICE_ATTRIBUTES
        .into_iter()
        .filter_map(|(name, what)| Some((name, ask!(number, loader.device_info(device, what))?)));
    let sizes = ["max_block_x", "max_block_y", "max_block_z"]
        .into_iter()
        .zip(ask!(words, loader.device_info(device, DEVICE_MAX_WORK_ITEM_SIZES)));
    let alignment = ask!(number, loader.device_info(device, DEVICE_MEM_BASE_ADDR_ALIGN))
        .map(|bits| ("base_alignment", bits / 8));
    // "OpenCL <major>.<minor> ..."
    let version = ask!(text, loader.device_info(device, DEVICE_VERSION));
    let version = ["opencl_major", "opencl_minor"]
        .into_iter()
        .zip(version.split([' ', '.']).skip(1).map_while(|part| part.parse().ok()));
    let attributes = limits
        .chain(sizes)
        .chain(alignment)
        .chain(version)
        .map(|(name, value)| (name.into(), value as i64))
        .collect();
    let name = ask!(text, loader.device_info(device, DEVICE_NAME));
    process::tell(vec![Fact::Device(Device {
        api: Api::OpenCl,
        id: device as u64,
        name,
        attributes,
    })]);
}

pub fn kernel(loader: &Loader, kernel: usize, queue: usize) -> Option<&'static Known> {
    let (device, count) = (
        ask!(number, loader.queue_info(queue, QUEUE_DEVICE))? as usize,
        ask!(number, loader.kernel_info(kernel, KERNEL_NUM_ARGS))?,
    );
    let attribute = |(name, what): (&str, u32)| {
        Some((name.into(), ask!(number, loader.group_info(kernel, device, what))? as i64))
    };
    // A driver of OpenCL 1.1 has no such function for the loader to jump to.
    let has_names =
        !ask!(text, loader.device_info(device, DEVICE_VERSION)).starts_with("OpenCL 1.1");
    let about = |index, what| {
        if has_names {
            ask!(text, loader.argument_info(kernel, index, what))
        } else {
            String::new()
        }
    };
    let type_name = |index| {
        let says = |(what, mask, yes): (u32, u64, u64)| {
            ask!(number, loader.argument_info(kernel, index, what))
                .is_some_and(|answer| answer & mask == yes)
        };
        let is_const = has_names && READ_ONLY.into_iter().any(says);
        [if is_const { "const " } else { "" }, &about(index, ARG_TYPE_NAME)].concat()
    };
    let described = Kernel {
        id: 0,
        name: ask!(text, loader.kernel_info(kernel, KERNEL_FUNCTION_NAME)),
        attributes: KERNEL_ATTRIBUTES.into_iter().filter_map(attribute).collect(),
        params: (0..count as u32)
            .map(|index| KernelParam {
                bytes: 0,
                name: about(index, ARG_NAME),
                type_name: type_name(index),
            })
            .collect(),
    };
    Some(kernels::remember(kernel, described, Vec::new()))
}

pub fn is_build_failure(status: i32) -> bool {
    matches!(status, -11 | -15)
}

pub fn build_logs(loader: &Loader, program: usize) {
    let devices = ask!(words, loader.program_info(program, PROGRAM_DEVICES))
        .into_iter()
        .map(|device| device as usize);
    let failed = devices.filter(|device| {
        ask!(number, loader.build_info(program, *device, BUILD_STATUS))
            .is_some_and(|status| status as i32 == BUILD_ERROR)
    });
    let log = |device| Fact::BuildLog {
        program: program as u64,
        log: without_source(&ask!(text, loader.build_info(program, device, BUILD_LOG))),
    };
    process::tell(failed.map(log).collect());
}

/// Compilers quote a line of source above each line of carets, and traces hold no source.
fn without_source(log: &str) -> String {
    let points =
        |line: &str| line.contains('^') && line.bytes().all(|byte| b" \t^~|".contains(&byte));
    let lines: Vec<_> = log.lines().collect();
    let is_kept = |index: &usize| !lines[*index..].iter().take(2).any(|line| points(line));
    let mut kept =
        (0..lines.len()).filter(is_kept).map(|index| lines[index]).collect::<Vec<_>>().join("\n");
    kept.truncate(kept.floor_char_boundary(MAX_LOG_BYTES));
    kept
}
