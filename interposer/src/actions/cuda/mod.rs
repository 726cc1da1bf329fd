//! CUDA's kernels, devices and device timeline. Only the driver is ever asked anything, and only
//! after the program has started it, so the runtime's last error stays as it is.

mod activity;
mod causes;
mod collect;
mod cupti;
mod driver;
mod launch;

use super::exports::PerLibrary;
use super::kernels;
use crate::hook::Frame;
use core::ops::Range;
use driver::Driver;

pub use cupti::{ENTRY_POINTS as CUPTI_ENTRY_POINTS, stream_number};

static DRIVERS: PerLibrary<Driver> = PerLibrary::new();
/// The end of each runtime's code.
static RUNTIMES: PerLibrary<usize> = PerLibrary::new();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Starts,
    /// The argument that is the device.
    OpensDevice(u8),
    /// The arguments that are the function and its parameters. `extra`, if any, follows those.
    Launches {
        function: u8,
        params: u8,
    },
    /// Writes a function's handle, found by the name in the third argument.
    FindsFunction,
    /// After this, handles of kernels may be given out again.
    Unloads,
    /// The program is about to use CUPTI itself.
    YieldsCupti,
}

impl Action {
    pub fn of(name: &str) -> Option<Action> {
        Some(match name.strip_suffix("_ptsz").unwrap_or(name) {
            "cuInit" => Action::Starts,
            "cuDevicePrimaryCtxRetain" => Action::OpensDevice(1),
            "cuCtxCreate" | "cuCtxCreate_v2" => Action::OpensDevice(2),
            "cuCtxCreate_v4" => Action::OpensDevice(3),
            "cuCtxCreate_v3" => Action::OpensDevice(4),
            "cuLaunchKernel" | "cuLaunchCooperativeKernel" => {
                Action::Launches { function: 0, params: 9 }
            }
            "cuLaunchKernelEx" => Action::Launches { function: 1, params: 2 },
            "cuModuleGetFunction" | "cuLibraryGetKernel" => Action::FindsFunction,
            "cuModuleUnload" | "cuLibraryUnload" | "cudaDeviceReset" | "cudaThreadExit" => {
                Action::Unloads
            }
            _ if ["cuCtxDestroy", "cuDevicePrimaryCtxRe"]
                .iter()
                .any(|start| name.starts_with(start)) =>
            {
                Action::Unloads
            }
            _ => return None,
        })
    }

    pub fn before(self) {
        if self == Action::YieldsCupti {
            cupti::give_way();
        }
    }

    pub fn after(self, frame: &Frame) {
        let succeeded = frame.rax as u32 == 0;
        match (self, DRIVERS.get(frame.hook().library.start)) {
            (Action::Starts, _) if succeeded => cupti::start(),
            (Action::OpensDevice(device), Some(driver)) if succeeded => {
                driver.describe_device(frame.argument(device) as i32)
            }
            (Action::Launches { function, params }, Some(driver)) => {
                launch::describe(frame, driver, function, params)
            }
            (Action::FindsFunction, Some(driver)) if succeeded => driver.found_function(frame),
            (Action::Unloads, _) => kernels::forget_all(),
            _ => {}
        }
    }
}

pub fn driver_loaded(library: usize, find: impl Fn(&str) -> Option<usize>) {
    DRIVERS.insert(library, Driver::find(find));
}

pub fn runtime_loaded(code: Range<usize>) {
    RUNTIMES.insert(code.start, code.end);
}

#[inline]
pub fn is_runtime_code(address: usize) -> bool {
    RUNTIMES.iter().any(|(start, end)| (start..*end).contains(&address))
}

pub fn unloaded(code: &Range<usize>) {
    DRIVERS.remove(code);
    RUNTIMES.remove(code);
}

pub fn forget_parent() {
    cupti::forget_parent();
}
