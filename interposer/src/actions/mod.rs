//! What a few functions need beyond being recorded.

mod opencl;

use crate::hook::Frame;
use crate::process;
use gputrace_apis::Api;
use gputrace_ring::Gate;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Action {
    None,
    StartsRange,
    StopsRange,
    /// Returns an extension function; the name is the last argument.
    LooksUp,
    LooksUpForPlatform,
    /// After this the platforms are initialised, so asking about them changes nothing.
    FindsPlatforms,
}

impl Action {
    pub fn of(api: Api, name: &str) -> Action {
        let in_ranges = process::session().filter.profiler_range;
        match (api, name) {
            (Api::Npp, _) => Action::None,
            (_, "cudaProfilerStart" | "cuProfilerStart") if in_ranges => Action::StartsRange,
            (_, "cudaProfilerStop" | "cuProfilerStop") if in_ranges => Action::StopsRange,
            (_, "clGetExtensionFunctionAddress") => Action::LooksUp,
            (_, "clGetExtensionFunctionAddressForPlatform") => Action::LooksUpForPlatform,
            (_, "clGetPlatformIDs" | "clGetDeviceIDs" | "clCreateContextFromType") => {
                Action::FindsPlatforms
            }
            _ => Action::None,
        }
    }

    /// Whether it must run even where its function is filtered out or recording is paused.
    pub fn is_essential(self) -> bool {
        self != Action::None
    }
}

/// Runs ahead of the decision to record the call.
pub fn before(frame: &mut Frame) {
    if frame.hook().action == Action::StartsRange {
        process::control().set(Gate::OutsideRange, false);
    }
}

pub fn before_recorded(_frame: &mut Frame) {}

#[cold]
pub fn after(frame: &mut Frame) {
    match frame.hook().action {
        Action::None | Action::StartsRange => {}
        Action::StopsRange => process::control().set(Gate::OutsideRange, true),
        Action::LooksUp => opencl::wrap_extension(frame, 0),
        Action::LooksUpForPlatform => opencl::wrap_extension(frame, 1),
        Action::FindsPlatforms => opencl::describe_platforms(frame),
    }
}

pub fn library_loaded<'a>(
    api: Api,
    library: usize,
    functions: impl Iterator<Item = (&'a [u8], usize)>,
) {
    if api == Api::OpenCl {
        opencl::loader_loaded(library, functions);
    }
}

pub fn forget_parent() {}
