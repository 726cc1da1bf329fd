//! What a process learns once and tells the recorder, which keeps it in the trace.

use alloc::{string::String, vec::Vec};
use gputrace_apis::{Api, Release};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fact {
    Module(Module),
    Library(Library),
    Untraced(Untraced),
    Platform { name: String, version: String },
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
}

impl Obstacle {
    pub fn explanation(self) -> &'static str {
        match self {
            Obstacle::UnknownFunction => {
                "this version of gputrace does not know these functions' signatures"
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
            Obstacle::LoaderUnwatched => {
                "the dynamic loader cannot be watched, so libraries loaded after the start are missed"
            }
        }
    }
}
