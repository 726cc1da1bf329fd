//! Launches a program, drains its rings, converts their clock and writes the trace file.

mod assembler;
mod daemon;
mod demangle;
mod drain;
mod host;
mod inbox;
mod keeper;
mod launch;
mod locator;
mod mapping;
mod output;
mod preflight;
mod preload;
mod probe;
mod processes;
mod server;
mod signals;
mod sink;
mod timebase;
mod traced;

pub use assembler::{Assembler, Output as Assembled};
pub use daemon::request_save;
pub use launch::{Finished, Launch, LaunchError, serve_unlaunched};
pub use output::OutputError;
pub use preflight::Hindrance;
pub use preload::{PreloadError, unpack_library};
pub use probe::probe;
pub use signals::die_of;
pub use timebase::{Timebase, best_clock};

use gputrace_ring::{Clock, Filter};
use std::{ffi::OsString, time::Duration};

/// How to record.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The trace's name, with `%` patterns. By default a free name is made from the command's.
    pub output: Option<OsString>,
    pub filter: Filter,
    /// By default the best that the machine has.
    pub clock: Option<Clock>,
    pub flight_recorder: Option<FlightRecorder>,
}

/// Keeps only the latest calls, in memory, until there is a reason to save them.
#[derive(Clone, Copy, Debug)]
pub struct FlightRecorder {
    pub bytes: u64,
    pub save_if_slower: Option<Duration>,
}
