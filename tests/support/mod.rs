//! What the integration tests share: building a program, running it, reading its trace.
//!
//! ```ignore
//! let scratch = Scratch::new();
//! let program = scratch.compile("threads.c", ["-lOpenCL"]);
//! let run = scratch.command(program).arg("8").traced().success();
//! assert_eq!(run.trace.report().count("clFinish"), 8);
//! ```

// Each test file is its own crate and uses a different part of this module.
#![allow(dead_code, unused_imports)]

mod command;
mod components;
pub mod findings;
mod scratch;
mod ticks;
mod trace;

pub use command::{Cmd, Outcome, Running, Traced, gputrace};
pub use components::{Cuda, pocl_env, python, tool};
pub use scratch::{Scratch, repo_path};
pub use ticks::{TICK, counts, signal, wait_until};
pub use trace::{Call, CallStats, Counts, Report, Trace, Untraced, Version};

/// The command under test.
pub const GPUTRACE: &str = env!("CARGO_BIN_EXE_gputrace");
