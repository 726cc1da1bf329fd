//! The trace file. `docs/trace-format.md` is its specification.
#![forbid(unsafe_code)]

mod event;
mod frame;
mod source;
pub mod spans;
mod trace;
mod varint;
mod writer;

pub use event::{ClockSync, Ending, Event, Loss, Process, ProcessId, Run, Site, SourceFrame};
pub use gputrace_ring::{
    Clock, Device, Fact, Filter, Kernel, KernelParam, Library, Module, Named, Obstacle, Untraced,
    attachment, work,
};
pub use source::Source;
pub use trace::{Chunk, OpenError, Problem, Trace, TracedProcess};
pub use writer::TraceWriter;

pub const EXTENSION: &str = "gtrace";

/// Whether a file is a trace, of any version, or has the name of one.
pub fn is_trace(path: &std::path::Path) -> bool {
    let mut start = [0; frame::FILE_MAGIC.len()];
    let mut read = || std::io::Read::read_exact(&mut std::fs::File::open(path)?, &mut start);
    path.extension().is_some_and(|ending| ending == EXTENSION)
        || (path.is_file() && read().is_ok() && start == frame::FILE_MAGIC)
}

/// Bytes that do not follow the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed;
