//! What a few functions need beyond being recorded.

mod cuda;
mod exports;
mod kernels;
mod nvtx;
mod opencl;
mod unknown;
mod work;

use crate::hook::Frame;
use crate::process;
use core::ops::Range;
use gputrace_apis::Api;
use gputrace_ring::Gate;

pub use cuda::{CUPTI_ENTRY_POINTS, is_runtime_code};
pub use nvtx::OpenRanges;
pub use unknown::Unknown;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    None,
    StartsRange,
    StopsRange,
    Cuda(cuda::Action),
    OpenCl(opencl::Action),
    Unknown(Unknown),
}

impl Action {
    pub const YIELDS_CUPTI: Action = Action::Cuda(cuda::Action::YieldsCupti);

    pub fn of(api: Api, name: &str) -> Action {
        let filter = &process::session().filter;
        match (api, name) {
            (Api::Npp, _) => Action::None,
            (_, "cudaProfilerStart" | "cuProfilerStart") if filter.profiler_range => {
                Action::StartsRange
            }
            (_, "cudaProfilerStop" | "cuProfilerStop") if filter.profiler_range => {
                Action::StopsRange
            }
            (Api::Cudart | Api::Cuda, _) => {
                cuda::Action::of(name).map_or(Action::None, Action::Cuda)
            }
            (Api::OpenCl, _) => {
                opencl::Action::of(name, filter.device).map_or(Action::None, Action::OpenCl)
            }
        }
    }

    /// Whether it keeps state that must stay right while recording is paused.
    pub fn ignores_pause(self) -> bool {
        !matches!(
            self,
            Action::None
                | Action::Unknown(_)
                | Action::Cuda(cuda::Action::Launches { .. })
                | Action::OpenCl(opencl::Action::Enqueues(_))
        )
    }

    /// Whether it is wanted even where its function is filtered out.
    pub fn ignores_filter(self) -> bool {
        match self {
            Action::None => false,
            Action::OpenCl(opencl::Action::Enqueues(_)) => process::session().filter.device,
            _ => true,
        }
    }
}

/// Runs before the call is recorded.
pub fn before(frame: &mut Frame) {
    match frame.hook().action {
        Action::StartsRange => process::control().set(Gate::OutsideRange, false),
        Action::Cuda(action) => action.before(),
        Action::OpenCl(action) => action.before(frame),
        Action::Unknown(function) => function.notice(frame),
        Action::None | Action::StopsRange => {}
    }
}

/// Runs once the arguments are recorded, and may change them.
pub fn adjust(frame: &mut Frame) {
    if let Action::OpenCl(action) = frame.hook().action {
        action.adjust(frame);
    }
}

/// Runs before the outcome is recorded, with the clock reading at which the function returned.
pub fn after(frame: &mut Frame, ended: u64) {
    match frame.hook().action {
        Action::StopsRange => process::control().set(Gate::OutsideRange, true),
        Action::Cuda(action) => action.after(frame),
        Action::OpenCl(action) => action.after(frame, ended),
        Action::None | Action::StartsRange | Action::Unknown(_) => {}
    }
}

/// `find` gives the address of a function of the library whose code is `library`.
pub fn library_loaded(api: Api, library: Range<usize>, find: impl Fn(&str) -> Option<usize>) {
    match api {
        Api::Cudart => cuda::runtime_loaded(library),
        Api::Cuda => cuda::driver_loaded(library.start, find),
        Api::OpenCl => opencl::loader_loaded(library.start, find),
        Api::Npp => {}
    }
}

pub fn library_unloaded(code: &Range<usize>) {
    cuda::unloaded(code);
    opencl::unloaded(code);
}

/// In a forked child, whose driver objects are the parent's and unusable.
pub fn forget_parent() {
    cuda::forget_parent();
    opencl::forget_parent();
    kernels::forget_all();
}
