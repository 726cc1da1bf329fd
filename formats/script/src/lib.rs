//! Makes a trace from a written list of events, for tests and benchmarks. A mistake in the list,
//! such as an unknown function or parameter, panics.
//!
//! ```
//! use gputrace_formats::work::WorkKind;
//! use gputrace_script::{Script, json};
//!
//! let mut script = Script::new();
//! script.range("step").took(50_000);
//! script.call("cudaMalloc", json!({"devPtr": 0x1000, "size": 64})).line("app.cu", 7);
//! script.call("cudaLaunchKernel", json!({"gridDim": {"x": 4}})).kernel("scale").arguments(&[0x1000]);
//! script.work(WorkKind::Kernel).kernel("scale").on(0, 7).took(9_000);
//! script.call("cudaFree", json!({"devPtr": 0x1000})).thread(101).status(700);
//! assert_eq!(script.trace().chunks.len(), 4);
//! ```
#![forbid(unsafe_code)]

mod payload;
mod step;
mod write;

pub use serde_json::json;
pub use step::Step;

use gputrace_apis::{Api, Catalog, Release};
use gputrace_formats::work::{DeviceWork, RangeKind, WorkKind};
use gputrace_formats::{Clock, ClockSync, Event, Fact, Process, ProcessId, Run, Trace};
use serde_json::Value;
use step::What;

/// The pid, and the tid, of steps that name none.
pub const PID: u32 = 100;
/// Unless told otherwise a step lasts this long, and starts `GAP_NS` after the call before it.
pub const DURATION_NS: u64 = 1_000;
pub const GAP_NS: u64 = 100;

pub struct Script {
    pub run: Run,
    pub sync: ClockSync,
    /// Chooses the signatures of the runtime's and NPP's functions. By default, the newest.
    pub release: Option<Release>,
    /// A chunk ends after this many spans, if it is not full before.
    pub chunk_spans: usize,
    /// False leaves the trace as a killed recorder would.
    pub finished: bool,
    catalog: Catalog,
    events: Vec<Event>,
    steps: Vec<Step>,
    process: ProcessId,
    pid: u32,
}

impl Default for Script {
    fn default() -> Script {
        Script::new()
    }
}

impl Script {
    pub fn new() -> Script {
        let mut script = Script {
            run: Run {
                gputrace_version: "0.0.0".into(),
                command: vec!["./app".into()],
                host: "host".into(),
                boot_id: "boot".into(),
                rank: None,
                environment: Vec::new(),
                clock: Clock::Monotonic,
                filter: Default::default(),
                flight_recorder_bytes: None,
                recorder_pid: 1,
            },
            sync: ClockSync { trace_ns: 0, monotonic_ns: 0, unix_ns: 0, uncertainty_ns: Some(0) },
            release: None,
            chunk_spans: usize::MAX,
            finished: true,
            catalog: Catalog::default(),
            events: Vec::new(),
            steps: Vec::new(),
            process: ProcessId(0),
            pid: PID,
        };
        script.start(PID, None);
        script
    }

    /// What follows happens in a new process.
    pub fn process(&mut self, pid: u32) -> ProcessId {
        self.start(pid, None)
    }

    /// What follows happens in a child of the current process.
    pub fn fork(&mut self, pid: u32) -> ProcessId {
        self.start(pid, Some(self.process))
    }

    fn start(&mut self, pid: u32, forked_from: Option<ProcessId>) -> ProcessId {
        let process = Process {
            pid,
            parent_pid: forked_from.map_or(1, |_| self.pid),
            executable: "/work/app".into(),
            forked_from,
        };
        (self.process, self.pid) = (ProcessId(self.process.0 + 1), pid);
        self.event(Event::Started(self.process, process));
        self.process
    }

    pub fn fact(&mut self, fact: Fact) {
        self.event(Event::Learned(self.process, fact));
    }

    pub fn event(&mut self, event: Event) {
        self.events.push(event);
    }

    /// `args` are as `gputrace dump --format jsonl` shows them, but addresses may be numbers. An
    /// output is the value written. What is left out is zero, or null.
    pub fn call(&mut self, name: &str, args: Value) -> &mut Step {
        let api = Api::of_symbol(name.as_bytes()).unwrap_or(Api::Cudart);
        let newest = (0..=20).rev().map(|major| Release { major, minor: u16::MAX, build: 0 });
        let function = (self.release.into_iter().chain(newest))
            .find_map(|release| gputrace_tables::find(api, name.as_bytes(), release))
            .unwrap_or_else(|| panic!("no function is named {name}"));
        if !self.catalog.functions.contains_key(&function) {
            let new = gputrace_tables::define(function, &self.catalog);
            self.catalog.merge(new);
        }
        self.push(What::Call { function, args })
    }

    /// A pushed and popped range. It starts with the next call and does not delay it.
    pub fn range(&mut self, name: impl AsRef<[u8]>) -> &mut Step {
        self.range_of(RangeKind::Nested, name)
    }

    pub fn range_of(&mut self, kind: RangeKind, name: impl AsRef<[u8]>) -> &mut Step {
        let name = name.as_ref().into();
        let duration_ns = if kind == RangeKind::Mark { 0 } else { DURATION_NS };
        self.push(What::Range { kind, name }).took(duration_ns)
    }

    /// Device work that the last call queued. It does not delay the next call.
    pub fn work(&mut self, kind: WorkKind) -> &mut Step {
        self.push(What::Work(DeviceWork {
            kind,
            api: Api::Cuda,
            device: 0,
            stream: 0,
            kernel: 0,
            bytes: 0,
        }))
    }

    fn push(&mut self, what: What) -> &mut Step {
        self.steps.push_mut(Step::new(what, self.process, self.pid))
    }

    /// The contents of a trace file.
    pub fn bytes(&self) -> Vec<u8> {
        write::trace(self).expect("writing to memory does not fail")
    }

    pub fn trace(&self) -> Trace {
        Trace::open(self.bytes()).expect("a script makes an intact trace")
    }
}
