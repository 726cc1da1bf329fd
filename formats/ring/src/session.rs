//! The settings of one recording, which reach each process through its environment.

use crate::Clock;
use alloc::{string::String, vec::Vec};
use gputrace_apis::Api;
use serde::{Deserialize, Serialize};
use wildcard::WildcardBuilder;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Session {
    /// Identifies the function tables, whose ids fill the rings.
    pub tables: u64,
    /// The recorder's abstract socket address.
    pub socket: String,
    /// The user who owns that socket. Rings are handed to no one else.
    pub uid: u32,
    /// Any user can connect to an abstract socket, but only the program can read this.
    pub token: [u8; 16],
    pub clock: Clock,
    /// When the recording began, on `CLOCK_MONOTONIC`.
    pub started_ns: u64,
    pub filter: Filter,
}

impl Session {
    pub const VARIABLE: &str = "GPUTRACE_SESSION";
    /// Names the library that NVTX reports to.
    pub const NVTX_VARIABLE: &str = "NVTX_INJECTION64_PATH";

    /// Whether a program with this `PT_INTERP` would fail to start with a library made for glibc.
    pub fn is_foreign_loader(path: &[u8]) -> bool {
        let name = path.rsplit(|byte| *byte == b'/').next().unwrap_or_default();
        name.starts_with(b"ld-musl") || name.starts_with(b"ld64-uClibc")
    }
    /// Starts a recording without `gputrace run`.
    pub const OUTPUT_VARIABLE: &str = "GPUTRACE_OUTPUT";

    pub fn encode(&self) -> String {
        hex::encode(postcard::to_allocvec(self).unwrap_or_default())
    }

    pub fn decode(text: &[u8]) -> Option<Session> {
        postcard::from_bytes(&hex::decode(text).ok()?).ok()
    }

    pub fn is_outside_window(&self, now_ns: u64) -> bool {
        let since_delay = now_ns.saturating_sub(self.started_ns).checked_sub(self.filter.delay_ns);
        since_delay
            .is_none_or(|elapsed| self.filter.duration_ns.is_some_and(|most| elapsed >= most))
    }
}

/// Which calls are recorded.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Filter {
    /// Empty means all.
    pub apis: Vec<Api>,
    /// Name patterns. Empty means all.
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub delay_ns: u64,
    pub duration_ns: Option<u64>,
    /// Only between `cudaProfilerStart` and `cudaProfilerStop`.
    pub profiler_range: bool,
    /// Also the calls that libraries make to themselves, and the runtime to the driver.
    pub nested: bool,
    /// Only inside the NVTX ranges that match this pattern.
    pub nvtx_range: Option<String>,
    /// Also when work ran on the device.
    pub device: bool,
    /// Patterns of the functions whose calls get a whole stack.
    pub backtrace: Vec<String>,
}

impl Filter {
    /// Whether the program decides when recording is on.
    pub fn has_range(&self) -> bool {
        self.profiler_range || self.nvtx_range.is_some()
    }

    /// Whether parts of the run may be left out.
    pub fn pauses(&self) -> bool {
        self.has_range() || self.delay_ns > 0 || self.duration_ns.is_some()
    }

    pub fn selects(&self, api: Api, name: &str) -> bool {
        let matches =
            |patterns: &[String]| patterns.iter().any(|pattern| Self::matches(pattern, name));
        (self.apis.is_empty() || self.apis.contains(&api))
            && (self.include.is_empty() || matches(&self.include))
            && !matches(&self.exclude)
    }

    /// `*` stands for any run of characters and `?` for one. Letter case is ignored.
    pub fn matches(pattern: &str, name: &str) -> bool {
        let pattern = WildcardBuilder::new(pattern.as_bytes())
            .without_escape()
            .case_insensitive(true)
            .build();
        pattern.is_ok_and(|pattern| pattern.is_match(name.as_bytes()))
    }
}
