//! What a process learns once and tells the recorder, which keeps it in the trace.

use alloc::{string::String, vec::Vec};
use gputrace_apis::{Api, Release};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fact {
    Module(Module),
    Library(Library),
    Untraced(Untraced),
    Platform {
        name: String,
        version: String,
    },
    Kernel(Kernel),
    Device(Device),
    /// Why an OpenCL program did not build, without the source lines that the compiler quoted.
    BuildLog {
        program: u64,
        log: String,
    },
    /// A name given through NVTX. `id` is a thread's id, or the number or handle in device work.
    Name {
        of: Named,
        id: u64,
        name: String,
    },
}

/// An executable or shared library in memory, which gives return addresses their meaning.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Module {
    pub path: String,
    /// What the loader added to the addresses in the file.
    pub bias: u64,
    pub start: u64,
    pub end: u64,
}

/// An implementation of an API whose functions were hooked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Library {
    pub api: Api,
    pub path: String,
    pub release: Option<Release>,
    pub hooked: u32,
    /// The code pages that patching made private to the process.
    pub patched_bytes: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Kernel {
    /// What launches and device work refer to it by. Two ids can share a name.
    pub id: u64,
    /// The recorder demangles it.
    pub name: String,
    /// Those that the driver told of: `registers`, `static_shared_bytes`, `constant_bytes`,
    /// `local_bytes` (per thread), `max_threads_per_block`, `binary_version`, `ptx_version`.
    pub attributes: Vec<(String, i64)>,
    pub params: Vec<KernelParam>,
}

/// CUDA knows a parameter's size; OpenCL may know its name and type.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct KernelParam {
    pub bytes: u32,
    pub name: String,
    pub type_name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Device {
    /// `Api::Cuda` or `Api::OpenCl`.
    pub api: Api,
    /// The ordinal, or the `cl_device_id`.
    pub id: u64,
    pub name: String,
    /// Limits and alignments; `docs/trace-format.md` lists them.
    pub attributes: Vec<(String, i64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Named {
    Thread,
    Stream,
    Device,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Untraced {
    pub library: String,
    pub obstacle: Obstacle,
    /// Empty where the obstacle concerns the whole library.
    pub functions: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Obstacle {
    UnknownFunction,
    UnknownRelease,
    Unpatchable,
    PatchingForbidden,
    Unreadable,
    StrippedProgram,
    StrippedLibrary,
    LoaderUnwatched,
    CuptiMissing,
    CuptiRefused,
    CuptiInUse,
    UnknownCalled,
}

impl Obstacle {
    pub fn explanation(self) -> &'static str {
        match self {
            Obstacle::UnknownFunction => "their signatures are unknown; a call of one is reported",
            Obstacle::UnknownCalled => {
                "the program called these, and this version of gputrace does not know their signatures"
            }
            Obstacle::UnknownRelease => {
                "this version of gputrace does not know the library's release; upgrade gputrace"
            }
            Obstacle::Unpatchable => {
                "these functions are too short to patch, or a debugger's breakpoint is in the way"
            }
            Obstacle::PatchingForbidden => {
                "this system forbids patching code (SELinux, PaX or systemd's MemoryDenyWriteExecute); \
                 lift that for this program"
            }
            Obstacle::Unreadable => "its file cannot be read, or was replaced after it was loaded",
            Obstacle::StrippedProgram => {
                "the CUDA runtime is linked in statically and its symbols are stripped, so its calls appear \
                 as driver calls; do not strip, or link with `-cudart shared`"
            }
            Obstacle::StrippedLibrary => {
                "it has a private CUDA runtime without symbols, so its calls appear as driver calls"
            }
            Obstacle::CuptiMissing => {
                "CUDA device work needs libcupti, which was not found; put it on LD_LIBRARY_PATH"
            }
            Obstacle::CuptiRefused => {
                "CUPTI refused to time device work: another profiler holds it, or it does not suit this driver"
            }
            Obstacle::CuptiInUse => {
                "the program uses CUPTI itself, so device work is not timed from that moment on"
            }
            Obstacle::LoaderUnwatched => {
                "the dynamic loader cannot be watched, so libraries loaded after the start are missed"
            }
        }
    }
}
