//! NVTX ranges, marks and names. Every copy of NVTX in a process asks the library that
//! `NVTX_INJECTION64_PATH` names to fill in its table of functions.

mod ranges;
mod text;

use super::cuda;
use crate::{process, sys};
use alloc::vec;
use core::ptr;
use gputrace_ring::{Fact, Named};
use ranges::{end, mark, pop, push, start};
use text::{ASCII, ATTRIBUTES, WIDE, register};

pub use ranges::OpenRanges;

/// `NvtxExportTableCallbacks`
#[repr(C)]
struct Callbacks {
    bytes: usize,
    function_table:
        extern "C" fn(module: u32, table: &mut *const *mut usize, length: &mut u32) -> i32,
}

const CALLBACKS: u32 = 1;
const CORE: u32 = 1;
const CUDA: u32 = 2;
const OPENCL: u32 = 3;
const CUDART: u32 = 4;
const DOMAINS: u32 = 5;

const THREAD: u8 = 0;
const CUDA_DEVICE: u8 = 1;
const CUDA_STREAM: u8 = 2;
const OPENCL_DEVICE: u8 = 3;
const OPENCL_QUEUE: u8 = 4;

/// NVTX also looks for this name among the loaded libraries, which serves where no variable is set.
#[unsafe(export_name = "InitializeInjectionNvtx2Preinject")]
extern "C" fn initialize_preloaded(
    export_table: extern "C" fn(u32) -> Option<&'static Callbacks>,
) -> i32 {
    initialize(export_table)
}

#[unsafe(export_name = "InitializeInjectionNvtx2")]
extern "C" fn initialize(export_table: extern "C" fn(u32) -> Option<&'static Callbacks>) -> i32 {
    let Some(callbacks) = export_table(CALLBACKS).filter(|_| process::is_attached()) else {
        return 0;
    };
    // Each function's callback id is its place in the list, counted from the first id given.
    macro_rules! fill {
        ($module:expr, $first:expr, [$($function:expr),*]) => {
            let (mut table, mut length) = (ptr::null(), 0);
            if (callbacks.function_table)($module, &mut table, &mut length) != 0 {
                for (id, function) in ($first..=length as usize).zip([$($function as *const () as usize),*]) {
                    // SAFETY: ids run up to `length`, and each slot points at a function pointer.
                    unsafe { (*table.add(id)).as_mut() }.map(|slot| *slot = function);
                }
            }
        };
    }
    fill!(CORE, 1, [plain_mark::<ATTRIBUTES>, plain_mark::<ASCII>, plain_mark::<WIDE>]);
    fill!(
        CORE,
        4,
        [plain_start::<ATTRIBUTES>, plain_start::<ASCII>, plain_start::<WIDE>, plain_end]
    );
    fill!(CORE, 8, [plain_push::<ATTRIBUTES>, plain_push::<ASCII>, plain_push::<WIDE>, plain_pop]);
    fill!(CORE, 14, [name::<THREAD, ASCII>, name::<THREAD, WIDE>]);
    fill!(DOMAINS, 1, [mark::<ATTRIBUTES>, start::<ATTRIBUTES>, end, push::<ATTRIBUTES>, pop]);
    fill!(
        DOMAINS,
        10,
        [register::<ASCII>, register::<WIDE>, create_domain::<ASCII>, create_domain::<WIDE>]
    );
    fill!(CUDA, 1, [name::<CUDA_DEVICE, ASCII>, name::<CUDA_DEVICE, WIDE>]);
    fill!(CUDA, 5, [name::<CUDA_STREAM, ASCII>, name::<CUDA_STREAM, WIDE>]);
    fill!(
        CUDART,
        1,
        [
            name::<CUDA_DEVICE, ASCII>,
            name::<CUDA_DEVICE, WIDE>,
            name::<CUDA_STREAM, ASCII>,
            name::<CUDA_STREAM, WIDE>
        ]
    );
    fill!(OPENCL, 1, [name::<OPENCL_DEVICE, ASCII>, name::<OPENCL_DEVICE, WIDE>]);
    fill!(OPENCL, 5, [name::<OPENCL_QUEUE, ASCII>, name::<OPENCL_QUEUE, WIDE>]);
    1
}

extern "C" fn plain_mark<const FORM: u8>(message: usize) {
    mark::<FORM>(0, message);
}

extern "C" fn plain_start<const FORM: u8>(message: usize) -> u64 {
    start::<FORM>(0, message)
}

extern "C" fn plain_end(id: u64) {
    end(0, id);
}

extern "C" fn plain_push<const FORM: u8>(message: usize) -> i32 {
    push::<FORM>(0, message)
}

extern "C" fn plain_pop() -> i32 {
    pop(0)
}

extern "C" fn create_domain<const FORM: u8>(name: usize) -> usize {
    register::<FORM>(0, name)
}

extern "C" fn name<const OF: u8, const FORM: u8>(object: usize, name: usize) {
    let (of, id) = match OF {
        THREAD => (Named::Thread, Some(object as u32 as u64)),
        CUDA_DEVICE => (Named::Device, Some(object as u32 as u64)),
        CUDA_STREAM => (Named::Stream, cuda::stream_number(object)),
        OPENCL_DEVICE => (Named::Device, Some(object as u64)),
        _ => (Named::Stream, Some(object as u64)),
    };
    if let Some(id) = id {
        process::tell(vec![Fact::Name {
            of,
            id,
            name: sys::text(text::Label::read::<FORM>(0, name).bytes()),
        }]);
    }
}
