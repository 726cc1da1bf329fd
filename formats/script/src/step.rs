//! One call, range or piece of device work in a script, and what can be said of it.

use gputrace_apis::FunctionId;
use gputrace_formats::spans::Outcome;
use gputrace_formats::work::{DeviceWork, RangeKind};
use gputrace_formats::{ProcessId, SourceFrame};
use serde_json::Value;

pub(crate) enum What {
    Call { function: FunctionId, args: Value },
    Range { kind: RangeKind, name: Vec<u8> },
    Work(DeviceWork),
}

pub struct Step {
    pub(crate) what: What,
    pub(crate) process: ProcessId,
    pub(crate) tid: u32,
    pub(crate) depth: u8,
    pub(crate) start_ns: Option<u64>,
    pub(crate) duration_ns: u64,
    pub(crate) outcome: Outcome,
    pub(crate) status: i32,
    pub(crate) result: Value,
    pub(crate) stack: Vec<SourceFrame>,
    pub(crate) kernel: Option<String>,
    pub(crate) arguments: Vec<u64>,
}

impl Step {
    pub(crate) fn new(what: What, process: ProcessId, tid: u32) -> Step {
        Step {
            what,
            process,
            tid,
            depth: 0,
            start_ns: None,
            duration_ns: crate::DURATION_NS,
            outcome: Outcome::Returned,
            status: 0,
            result: Value::Null,
            stack: Vec::new(),
            kernel: None,
            arguments: Vec::new(),
        }
    }

    pub fn at(&mut self, start_ns: u64) -> &mut Step {
        self.start_ns = Some(start_ns);
        self
    }

    pub fn took(&mut self, duration_ns: u64) -> &mut Step {
        self.duration_ns = duration_ns;
        self
    }

    pub fn thread(&mut self, tid: u32) -> &mut Step {
        self.tid = tid;
        self
    }

    /// A nested call is written after its parent, and by default starts just after it does.
    pub fn depth(&mut self, depth: u8) -> &mut Step {
        self.depth = depth;
        self
    }

    pub fn status(&mut self, code: i32) -> &mut Step {
        self.status = code;
        self
    }

    /// The returned value, where that is not the status.
    pub fn returns(&mut self, result: impl Into<Value>) -> &mut Step {
        self.result = result.into();
        self
    }

    pub fn outcome(&mut self, outcome: Outcome) -> &mut Step {
        self.outcome = outcome;
        self
    }

    /// The call site, in `main`.
    pub fn line(&mut self, file: &str, line: u32) -> &mut Step {
        self.frame("main", file, line)
    }

    /// The call site the first time, then its callers.
    pub fn frame(&mut self, function: &str, file: &str, line: u32) -> &mut Step {
        self.stack.push(SourceFrame {
            function: Some(function.into()),
            file: Some(file.into()),
            line: Some(line),
        });
        self
    }

    /// Makes a call a launch, or names device work. A `Fact::Kernel` of this name describes it.
    pub fn kernel(&mut self, name: &str) -> &mut Step {
        self.kernel = Some(name.into());
        self
    }

    /// A CUDA launch's arguments, of eight bytes each unless a `Fact::Kernel` says otherwise.
    pub fn arguments(&mut self, words: &[u64]) -> &mut Step {
        self.arguments = words.into();
        self
    }

    /// Where device work ran.
    pub fn on(&mut self, device: u64, stream: u64) -> &mut Step {
        let work = self.work();
        (work.device, work.stream) = (device, stream);
        self
    }

    /// How much device work moved.
    pub fn bytes(&mut self, bytes: u64) -> &mut Step {
        self.work().bytes = bytes;
        self
    }

    fn work(&mut self) -> &mut DeviceWork {
        match &mut self.what {
            What::Work(work) => work,
            _ => panic!("only device work has a stream and a size"),
        }
    }
}
