//! OpenCL's extension functions, platforms, devices, kernels, builds and device timeline.

mod commands;
mod describe;
mod extensions;
mod loader;
mod profiling;
mod queues;

use super::exports::PerLibrary;
use super::kernels;
use crate::hook::Frame;
use core::ops::Range;
use loader::Loader;

static LOADERS: PerLibrary<Loader> = PerLibrary::new();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// Returns an extension function. The argument that is its name.
    LooksUp(u8),
    /// After this the platforms are initialised, so asking about them changes nothing.
    FindsPlatforms,
    CreatesQueue,
    CreatesQueueFromList,
    CreatesKernel,
    CreatesKernels,
    Builds,
    Links,
    /// An index into `commands::COMMANDS`.
    Enqueues(u8),
    Waits,
    /// The events that we hold must not keep the object alive.
    Releases,
    AsksQueue,
    AsksEvent,
    AsksProfile,
}

impl Action {
    pub fn of(name: &str, times_device: bool) -> Option<Action> {
        Some(match name {
            "clGetExtensionFunctionAddress" => Action::LooksUp(0),
            "clGetExtensionFunctionAddressForPlatform" => Action::LooksUp(1),
            "clGetPlatformIDs" | "clGetDeviceIDs" | "clCreateContextFromType" => {
                Action::FindsPlatforms
            }
            "clCreateCommandQueue" => Action::CreatesQueue,
            "clCreateCommandQueueWithProperties" | "clCreateCommandQueueWithPropertiesKHR" => {
                Action::CreatesQueueFromList
            }
            "clCreateKernel" | "clCloneKernel" => Action::CreatesKernel,
            "clCreateKernelsInProgram" => Action::CreatesKernels,
            "clBuildProgram" | "clCompileProgram" => Action::Builds,
            "clLinkProgram" => Action::Links,
            "clFinish" | "clWaitForEvents" if times_device => Action::Waits,
            "clReleaseCommandQueue" | "clReleaseContext" if times_device => Action::Releases,
            "clGetCommandQueueInfo" if times_device => Action::AsksQueue,
            "clGetEventInfo" if times_device => Action::AsksEvent,
            "clGetEventProfilingInfo" if times_device => Action::AsksProfile,
            _ => Action::Enqueues(commands::index_of(name, times_device)?),
        })
    }

    pub fn before(self, frame: &Frame) {
        match self {
            Action::Releases => queues::collect(None),
            Action::AsksQueue | Action::AsksEvent if profiling::asks_reference_count(frame) => {
                queues::collect(None)
            }
            _ => {}
        }
    }

    pub fn adjust(self, frame: &mut Frame) {
        match self {
            Action::CreatesQueue => profiling::add_flag(frame),
            Action::CreatesQueueFromList => profiling::add_property(frame),
            Action::Enqueues(_) => commands::lend_event(frame),
            _ => {}
        }
    }

    pub fn after(self, frame: &mut Frame, ended: u64) {
        let Some(loader) = LOADERS.get(frame.hook().library.start) else {
            return;
        };
        match self {
            Action::LooksUp(name) => extensions::wrap(frame, name),
            Action::FindsPlatforms => describe::platforms(frame, loader),
            Action::CreatesQueue | Action::CreatesQueueFromList => {
                profiling::created(frame, loader)
            }
            Action::CreatesKernel => kernels::forget(frame.rax as usize),
            Action::CreatesKernels => kernels::forget_all(),
            Action::Builds if describe::is_build_failure(frame.rax as i32) => {
                describe::build_logs(loader, frame.argument(0) as usize)
            }
            Action::Links if frame.rax != 0 => describe::build_logs(loader, frame.rax as usize),
            Action::Enqueues(command) => commands::enqueued(frame, loader, command, ended),
            Action::Waits => queues::collect(None),
            Action::AsksQueue => profiling::hide_from_queue(frame, loader),
            Action::AsksEvent => profiling::hide_reference(frame),
            Action::AsksProfile => profiling::hide_times(frame, loader),
            Action::Builds | Action::Links | Action::Releases => {}
        }
    }
}

pub fn loader_loaded(library: usize, find: impl Fn(&str) -> Option<usize>) {
    LOADERS.insert(library, Loader::find(find));
}

pub fn unloaded(code: &Range<usize>) {
    LOADERS.remove(code);
}

pub fn forget_parent() {
    queues::forget_all();
}
