//! Everything in a trace that is not a span. New variants go last: the index is what is stored.

use gputrace_apis::{Catalog, Type};
use gputrace_ring::{Clock, Fact, Filter};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Event {
    Began(Box<Run>),
    /// Comes before the first span that uses it.
    Defined(Catalog),
    Started(ProcessId, Process),
    Learned(ProcessId, Fact),
    Lost(ProcessId, Loss),
    /// Threads waited for room in their rings, outside any measured latency.
    Waited {
        process: ProcessId,
        total_ns: u64,
    },
    Synced(ClockSync),
    /// The flight recorder wrote what it held, having discarded this many older calls.
    Saved {
        discarded_calls: u64,
    },
    CommandEnded(Ending),
    /// The last event of a complete trace.
    Finished {
        at_ns: u64,
    },
    /// What is at a return address in this process. It may come after the spans that use it.
    Located {
        process: ProcessId,
        address: u64,
        site: Site,
    },
    /// The model of the machine's processor, without which latencies cannot be compared.
    Processor(String),
}

impl Event {
    /// At most how much more a reader keeps of it than its encoded size. An entry of a list takes
    /// as little as one byte in the file, so the encoded size alone bounds nothing.
    pub(crate) fn overhead_bytes(&self) -> usize {
        const ITEM_BYTES: usize = 128;
        let members = |ty: &Type| match ty {
            Type::Enum { values, .. } => values.len(),
            Type::Flags { bits, .. } => bits.len(),
            Type::Struct { fields, .. } => fields.len(),
            Type::Choice { cases, .. } => cases.len(),
            _ => 0,
        };
        let items = match self {
            Event::Defined(Catalog { types, functions }) => (types.values().map(members))
                .chain(functions.values().map(|function| function.params.len()))
                .map(|items| 2 + items)
                .sum(),
            Event::Learned(_, Fact::Kernel(it)) => 2 + it.attributes.len() + it.params.len(),
            Event::Learned(_, Fact::Device(it)) => 2 + it.attributes.len(),
            Event::Learned(_, Fact::Untraced(it)) => 2 + it.functions.len(),
            Event::Learned(..) => 2,
            Event::Located { site, .. } => 2 + site.frames.len(),
            Event::Lost(..) | Event::Waited { .. } => 0,
            _ => 1,
        };
        items * ITEM_BYTES
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub gputrace_version: String,
    pub command: Vec<String>,
    pub host: String,
    /// Traces with the same one share a monotonic clock.
    pub boot_id: String,
    pub rank: Option<u32>,
    /// Only the variables that select GPUs or name ranks.
    pub environment: Vec<(String, String)>,
    pub clock: Clock,
    pub filter: Filter,
    pub flight_recorder_bytes: Option<u64>,
    pub recorder_pid: u32,
}

/// One program run by one process: an `exec` starts another under the same pid.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct ProcessId(pub u32);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    pub parent_pid: u32,
    pub executable: String,
    /// The process whose modules and libraries this one inherited.
    pub forked_from: Option<ProcessId>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    pub module: String,
    /// The address as the module's file numbers it.
    pub offset: u64,
    /// More than one where functions were inlined, the innermost first. Never empty.
    pub frames: Vec<SourceFrame>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SourceFrame {
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
}

/// Adds to what the process lost before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Loss {
    pub calls: u64,
    /// Stretches of a ring that the program overwrote, with an unknown number of calls.
    pub damaged_stretches: u64,
    pub untraced_children: u64,
    /// Kernels, copies and fills whose times the driver did not deliver.
    pub device_work: u64,
}

impl std::ops::AddAssign for Loss {
    fn add_assign(&mut self, more: Loss) {
        self.device_work = self.device_work.saturating_add(more.device_work);
        self.calls = self.calls.saturating_add(more.calls);
        self.damaged_stretches = self.damaged_stretches.saturating_add(more.damaged_stretches);
        self.untraced_children = self.untraced_children.saturating_add(more.untraced_children);
    }
}

/// One moment on the trace's clock and on the machine's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClockSync {
    pub trace_ns: u64,
    pub monotonic_ns: u64,
    pub unix_ns: u64,
    /// The kernel's bound on the error of `unix_ns`; none if its clock is not synchronised.
    pub uncertainty_ns: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
}
